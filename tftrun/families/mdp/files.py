"""Reads a user's MDP, or sequence of kernels, from an .npz file."""

import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tftrun.core.files import once_per_version
from tftrun.core.types import Array
from tftrun.families.mdp.planning import check_kernels

MOST_BYTES = 2**29
KERNEL_NAMES = ("P", "P_base", "P_seq")


class GivenMdp(NamedTuple):
    base: Array
    rewards: Array
    sequence: Array | None


@once_per_version
def read_mdp(path: Path) -> GivenMdp:
    arrays = read_arrays(path)
    if "R" not in arrays or arrays.keys().isdisjoint(KERNEL_NAMES):
        found = ", ".join(arrays) or "nothing"
        raise ValueError(f"{path} must hold R, with P_base or P_seq or both; it holds {found}")
    base, sequence = kernels_among(arrays)
    rewards = arrays["R"]
    if rewards.shape not in (base.shape[:1], base.shape[:2]):
        raise ValueError(f"R has shape {rewards.shape}, not {base.shape[:1]} or {base.shape[:2]}")
    if not np.isfinite(rewards).all():
        raise ValueError("R holds a value that is not finite")
    return GivenMdp(base, rewards, sequence)


def kernels_among(arrays: dict[str, Array]) -> tuple[Array, Array | None]:
    """The base kernel and the sequence, checked. The base defaults to the sequence's first."""
    base_name = _name_in_file("P_base", arrays)
    sequence_name = _name_in_file("P_seq", arrays)
    sequence = arrays.get(sequence_name)
    check_kernels(arrays.get(base_name), sequence, base_name, sequence_name)
    base = arrays[base_name] if base_name in arrays else arrays[sequence_name][0]
    for kernel in (base, sequence):  # rows saved in single precision are only near distributions
        if kernel is not None:
            np.maximum(kernel, 0, out=kernel)
            kernel /= kernel.sum(axis=-1, keepdims=True)
    return base, sequence


def meaning_of_p(kernel: Array) -> str:
    """An array named P stands for whichever of P_base and P_seq it is shaped like."""
    return "P_seq" if kernel.ndim == 4 else "P_base"


def _name_in_file(name: str, arrays: dict[str, Array]) -> str:
    is_called_p = name not in arrays and "P" in arrays and meaning_of_p(arrays["P"]) == name
    return "P" if is_called_p else name


def read_arrays(path: Path) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise ValueError(f"it unpacks to more than {MOST_BYTES // 2**20} MB")
        with np.load(path, allow_pickle=False) as file:
            return {name: file[name].astype(float, "C", "same_kind") for name in file}
    except (zipfile.BadZipFile, ValueError, TypeError, AttributeError, EOFError) as error:
        raise ValueError(f"{path} cannot be read as an .npz of numbers: {error}") from None
