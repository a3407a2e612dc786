"""Reads a user's episodic table, or sequence of tables, from an .npz file."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tftrun.core.files import once_per_version
from tftrun.core.types import Array
from tftrun.families.mdp.files import KERNEL_NAMES, kernels_among, meaning_of_p, read_arrays
from tftrun.families.mdp.planning import check_size

REWARD_NAMES = ("R", "R_seq")
NAMES = (*KERNEL_NAMES, *REWARD_NAMES, "start", "terminal")

Mask = NDArray[np.bool_]


class GivenTables(NamedTuple):
    """Kernels and rewards have a first axis of tables, whose length is 1 if they do not change."""

    base: Array
    """The kernel that `metrics=spectral` measures distances from."""
    kernels: Array
    rewards: Array
    """Tables × states × actions × next states. The last is 1 if the next state does not matter."""
    start: Array

    @property
    def tables(self) -> int:
        return max(len(self.kernels), len(self.rewards))


@once_per_version
def read_tables(path: Path) -> GivenTables:
    arrays = read_arrays(path)
    _check_names(path, arrays)
    terminal = _terminal(arrays)
    _make_absorbing(arrays, terminal)
    base, sequence = kernels_among(arrays)
    states, actions, _ = base.shape
    check_size(states, actions)
    kernels = base[None] if sequence is None else sequence
    rewards = _rewards(arrays, base.shape, terminal)
    if sequence is not None and "R_seq" in arrays and len(kernels) != len(rewards):
        raise ValueError(f"P_seq has {len(kernels)} tables, but R_seq has {len(rewards)}")
    return GivenTables(base, kernels, rewards, _start(arrays.get("start"), terminal))


def _check_names(path: Path, arrays: dict[str, Array]) -> None:
    for name in arrays:
        if name not in NAMES:
            raise ValueError(f"{path} holds {name!r}, which is none of {', '.join(NAMES)}")
    found = ", ".join(arrays) or "nothing"
    if arrays.keys().isdisjoint(KERNEL_NAMES) or len(arrays.keys() & REWARD_NAMES) != 1:
        raise ValueError(f"{path} must hold P or P_seq, and one of R and R_seq; it holds {found}")
    if "P" in arrays and (twin := meaning_of_p(arrays["P"])) in arrays:
        raise ValueError(f"{path} holds both P and {twin}, which are two names for one array")


def _terminal(arrays: dict[str, Array]) -> Mask:
    """`terminal` has a flag for each state, or lists the states."""
    kernel = next(arrays[name] for name in KERNEL_NAMES if name in arrays)
    states = kernel.shape[-1] if kernel.ndim else 0
    given = np.atleast_1d(arrays.get("terminal", np.zeros(0)))
    if given.shape == (states,) and np.isin(given, (0, 1)).all():
        return given == 1
    if given.ndim != 1 or not np.isin(given, range(states)).all():
        raise ValueError(
            f"terminal must list states from 0 to {states - 1}, or have a 0 or a 1 for each state"
        )
    return np.isin(range(states), given)


def _make_absorbing(arrays: dict[str, Array], terminal: Mask) -> None:
    """A terminal state leads to itself, whatever its rows held. They are often left at 0."""
    stays = np.eye(len(terminal))[terminal, None] if terminal.any() else None
    for name in arrays.keys() & KERNEL_NAMES:
        kernel = arrays[name]
        is_shaped = kernel.ndim >= 3 and kernel.shape[-3] == kernel.shape[-1] == len(terminal)
        if stays is not None and is_shaped:  # any other shape is about to be refused
            kernel[..., terminal, :, :] = stays


def _rewards(arrays: dict[str, Array], kernel_shape: tuple[int, ...], terminal: Mask) -> Array:
    name = "R" if "R" in arrays else "R_seq"
    given = arrays[name]
    rewards = given[None] if name == "R" else given
    shapes = [kernel_shape[:axes] for axes in (1, 2, 3)]
    if rewards.shape[1:] not in shapes or not rewards.size:
        each = "it" if name == "R" else "each of its tables"
        raise ValueError(
            f"{name} has shape {given.shape}, but {each} must be {shapes[0]} for states, "
            f"{shapes[1]} for states and actions, or {shapes[2]} for transitions"
        )
    if not np.isfinite(rewards).all():
        raise ValueError(f"{name} holds a value that is not finite")
    if rewards.ndim == 4:
        rewards[:, terminal] = 0
        return rewards
    if rewards[:, terminal].any():
        raise ValueError(
            f"{name} pays in a terminal state, where no move is made; set it to 0 there, or pay "
            f"for arriving, with rewards of shape {kernel_shape}"
        )
    by_action = rewards.reshape(len(rewards), len(terminal), -1, 1)
    return np.broadcast_to(by_action, (len(rewards), *kernel_shape[:2], 1)).copy()


def _start(given: Array | None, terminal: Mask) -> Array:
    """`start` is a state, or a distribution. By default it is uniform over what is not terminal."""
    states = len(terminal)
    if terminal.all():
        raise ValueError("every state is terminal")
    if given is None:
        chances = (~terminal).astype(float)
    elif given.size == 1 and given.item() in range(states):
        chances = (np.arange(states) == given.item()).astype(float)
    elif given.shape == (states,) and given.min() >= 0 and abs(given.sum() - 1) <= 1e-6:
        chances = given
    else:
        raise ValueError(
            f"start must be a state from 0 to {states - 1}, or {states} chances that sum to 1"
        )
    if not chances[~terminal].any():
        raise ValueError("start is a terminal state, so nothing would be played")
    return chances / chances.sum()
