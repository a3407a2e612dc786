"""Reads `hydra/launcher=` and `hydra.launcher.*`, as Hydra's submitit plugin defines them."""

import re
import uuid
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from tftrun.config.hydra_adapter import ConfigLoader, submitit_plugin
from tftrun.config.trees import Tree
from tftrun.core.errors import InputError
from tftrun.runners.capacity import usable_cores
from tftrun.runners.cluster import Launcher

CLUSTERS = {"SlurmLauncher": "slurm", "LocalLauncher": "local"}
"""submitit's name for the cluster of each of the plugin's classes."""
SIGNAL_SECONDS = 10
"""How long before its time is up a job is told to end. It has nothing to save."""
_EQUIVALENTS = "use workers=, or hydra/launcher=submitit_slurm"


def read_launcher(
    loader: ConfigLoader, overrides: Sequence[str], out: Path, workers: int | None
) -> Launcher | None:
    """The cluster that these overrides of Hydra's config ask for, or None for this machine."""
    if not overrides:
        return None
    for text in overrides:
        _check_override(text)
    scratch = out.absolute() / f".jobs-{uuid.uuid4().hex[:8]}"
    keys = loader.launcher_keys(overrides, scratch)
    kind = keys.pop("_target_").rpartition(".")[2]
    if kind == "BasicLauncher":
        return None
    if kind not in CLUSTERS:
        raise InputError(f"{kind} is not supported: {_EQUIVALENTS}")
    cluster = CLUSTERS[kind]
    _check_sizes(keys)

    folder = keys.pop("submitit_folder")
    if "%" in str(scratch) and folder.startswith(str(scratch)):
        raise InputError(f"Slurm reads the % in {out.absolute()} as a pattern; choose another out=")
    if keys.pop("max_num_timeout", 0):
        raise InputError(
            "hydra.launcher.max_num_timeout has no effect: jobs that run out of time are "
            "submitted again for as long as they finish blocks; drop it"
        )
    if cluster == "slurm":
        keys["signal_delay_s"] = _signal_delay(keys, overrides)
    cpus = keys["cpus_per_task"] or workers or 1
    keys["cpus_per_task"] = cpus
    return Launcher(
        cluster=cluster,
        folder=folder,
        scratch=scratch,
        tasks=keys.get("array_parallelism") or max(1, usable_cores() // cpus),
        cores=min(cpus, workers or cpus),
        memory_gb=keys["mem_gb"],
        parameters=_executor_parameters(keys, cluster),
    )


def _check_override(text: str) -> None:
    if re.match(r"\+*hydra/launcher=(joblib|ray|rq)", text):
        raise InputError(f"{text} is not supported: {_EQUIVALENTS}")
    if re.match(r"\++hydra\.launcher\.\w+=", text):
        raise InputError(f"'{text}': a launcher takes only its own keys, so drop the +")
    if "=submitit" in text and not find_spec("submitit"):
        raise InputError(f"{text} needs the slurm extra: pip install '.[slurm]'")


def _check_sizes(keys: Tree) -> None:
    for key in ("nodes", "tasks_per_node"):
        if keys[key] != 1:
            raise InputError(f"hydra.launcher.{key} must be 1; tftrun spreads the jobs itself")
    for key in ("cpus_per_task", "array_parallelism", "timeout_min", "mem_gb"):
        if keys.get(key) is not None and keys[key] < 1:
            raise InputError(f"hydra.launcher.{key} must be at least 1")


def _signal_delay(keys: Tree, overrides: Sequence[str]) -> int:
    """The plugin's default would take two minutes from every job, and all of a short one."""
    delay = keys["signal_delay_s"]
    typed = any("launcher.signal_delay_s=" in text for text in overrides)
    if delay == submitit_plugin().default_signal_delay and not typed:
        return SIGNAL_SECONDS
    if delay < 0 or delay >= 60 * keys["timeout_min"]:
        raise InputError(
            f"hydra.launcher.signal_delay_s={delay} must lie within "
            f"timeout_min={keys['timeout_min']}, or jobs have no time to play"
        )
    return delay


def _executor_parameters(keys: Tree, cluster: str) -> dict[str, object]:
    """submitit wants a prefix on each key that only one kind of cluster has."""
    shared = submitit_plugin().shared_keys
    return {key if key in shared else f"{cluster}_{key}": value for key, value in keys.items()}
