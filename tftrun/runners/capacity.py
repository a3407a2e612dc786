"""What cells will need of a machine, and what this one has."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import loky
import numpy as np
import psutil

from tftrun.core.errors import InputError
from tftrun.core.part import parts_within
from tftrun.engine.assemble import Parts, assemble_idle
from tftrun.engine.block_size import block_runs
from tftrun.engine.buffer import MOST_IN_LANES, MOST_SHARED_VALUES, gauges
from tftrun.engine.fingerprint import data_files
from tftrun.engine.jit.lanes import LANES
from tftrun.engine.step_log import log_rows
from tftrun.store.cell import Cell, Config

PROCESS_BYTES = 250e6
"""The bytes of a process that has imported everything and compiled a kernel."""
READING_FACTOR = 12
"""The peak bytes that reading a data file takes, for each of its own."""
MOST_STEPS_PER_SECOND = 1e8
"""About what the simplest agent plays on a fast core."""
MOST_DAYS = 30
SECONDS_PER_DAY = 86_400


class Needs(NamedTuple):
    """Estimates, in bytes."""

    disk: float
    parent: float
    """The memory to gather and store a cell."""
    worker: float
    """The memory to play one of its blocks."""
    shared_path: float = 0.0
    """What a worker needs besides, if other cells meet the same world."""


def usable_cores() -> int:
    """The cores that affinity masks, container quotas and a Slurm allocation leave."""
    cores = loky.cpu_count()
    allocated = os.environ.get("SLURM_CPUS_PER_TASK")
    return min(cores, int(allocated)) if allocated else cores


def usable_memory() -> float:
    """The machine's memory, or the limit of a container or a Slurm job if that is less."""
    return min([psutil.virtual_memory().total, *_cgroup_memory_limits()])


def needs(config: Config) -> Needs:
    parts = assemble_idle(config)
    gauge_count = len(gauges(parts))
    row_values = config.runs * (gauge_count + 2)
    values_per_point = 3 + min(config.traces, config.runs)  # a mean, an interval and the traces
    curve_values = min(config.points, config.steps) * _curve_count(parts) * values_per_point
    block_sums = 14 * block_runs(config) * gauge_count  # four segments, four windows, and copies
    log_values = 3 * log_rows(config)  # an action, a reward and a propensity
    block_log_values = min(log_values, 3 * block_runs(config) * config.steps)
    block_values = block_sums + 2 * curve_values + 3 * block_log_values  # it is copied when sent

    path_per_run = config.steps * parts.env.dimensions
    shared_path = min(block_runs(config) * path_per_run, MOST_SHARED_VALUES)
    in_lanes = min(LANES * (path_per_run + config.steps * gauge_count), 2 * MOST_IN_LANES)

    files = data_files(dict(config.keyed_specs())).values()
    base = PROCESS_BYTES + READING_FACTOR * sum(path.stat().st_size for path in files)
    return Needs(
        disk=8 * (row_values + curve_values + log_values),
        # A value of a curve or of the log is stored with its run and its step.
        parent=base + 20 * row_values + 64 * curve_values + 32 * log_values,
        worker=base + 4 * _array_bytes(parts) + 8 * (block_values + in_lanes),
        shared_path=8 * shared_path,
    )


def check_room(what: str, needed: float, available: float, remedy: str = "") -> None:
    """Refuse work that needs more bytes of memory or disk than there are."""
    if needed > available:
        remedy = remedy or "ask for fewer runs, points, traces or metrics, or a smaller log"
        raise InputError(
            f"this needs about {needed / 1e9:,.2f} GB of {what}, and there is "
            f"{available / 1e9:,.2f} GB; {remedy}"
        )


def check_disk(needed: float, out: Path) -> None:
    nearest_existing = next(path for path in (out, *out.absolute().parents) if path.exists())
    check_room(f"disk for {out}", needed, shutil.disk_usage(nearest_existing).free)


def check_time(cells: Sequence[Cell], cores: int) -> None:
    steps = sum(cell.config.runs * cell.config.steps for cell in cells)
    days = steps / MOST_STEPS_PER_SECOND / cores / SECONDS_PER_DAY
    if days > MOST_DAYS:
        raise InputError(
            f"{steps:.1e} steps would take at least {days:,.0f} days on {cores} cores, and the "
            f"limit is {MOST_DAYS}; ask for fewer runs or steps, or use a cluster"
        )


def _cgroup_memory_limits() -> list[int]:
    """Those of this process's control groups, and of the groups above them."""
    membership = Path("/proc/self/cgroup")
    if not membership.exists():
        return []
    limits = []
    for line in membership.read_text().splitlines():
        _, controller, group = line.split(":", 2)
        name = "memory.limit_in_bytes" if controller else "memory.max"  # cgroup v1, or v2
        for level in (Path(group), *Path(group).parents):
            with suppress(OSError, ValueError):  # no such file, or "max"
                limits.append(int(Path(f"/sys/fs/cgroup/{controller}/{level}/{name}").read_text()))
    return limits


def _curve_count(parts: Parts) -> int:
    count = 0
    for metric in parts.metrics:
        count += sum(np.size(getattr(metric, name)) for name in metric.curves)
    return count


def _array_bytes(parts: Parts) -> int:
    total = 0
    for part in parts_within(parts.drift, parts.env, parts.actor, *parts.metrics):
        total += sum(value.nbytes for value in vars(part).values() if isinstance(value, np.ndarray))
    return total
