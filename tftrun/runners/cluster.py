"""Plays jobs on a Slurm cluster, through submitit.

The blocks of all cells are dealt out to the tasks of one job array. A task leaves each block in
the spool, and skips any that is there already, so a task or a command that is cut short resumes.
The command gathers the blocks and stores the cells, exactly as it does on one machine.
"""

import math
import os
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tftrun.core.errors import InputError
from tftrun.engine.users.workspace import workspace
from tftrun.runners import interrupts
from tftrun.runners.capacity import check_disk, check_room, check_time, usable_memory
from tftrun.runners.jobs import Job, Result
from tftrun.runners.pool import MOST_BUNDLED, Pool
from tftrun.runners.runner import Runner
from tftrun.runners.scheduling import bundles
from tftrun.store.cell import Cell
from tftrun.store.spool import Spool

if TYPE_CHECKING:
    from submitit import Job as SubmittedTask

SLOWEST_POLL_SECONDS = 10
IDLE_ROUNDS = 2
"""Tasks that end early are submitted again, until this many rounds in a row finish no block."""
_BUNDLES_PER_TASK = 4
"""At least, where there are jobs enough, so that slow cells are spread among the tasks."""

JobsByCell = dict[str, list[Job]]


class Launcher(NamedTuple):
    """Where and how to submit tasks."""

    cluster: str
    """`slurm`, or `local` for submitit's stand-in on this machine."""
    folder: str
    """For submitit's scripts and logs."""
    scratch: Path
    """Holds that folder by default. Logs name hosts and paths, and results get shared, so it is
    removed unless a message points to it."""
    tasks: int
    """The most that run at once."""
    cores: int
    """The workers of each task."""
    memory_gb: int | None
    """The memory of each task, if it was set."""
    parameters: dict[str, object]
    """For submitit's executor."""


class Cluster(Runner):
    """Submits the jobs as an array of tasks, and collects their blocks from the spool."""

    def __init__(self, launcher: Launcher, out: Path) -> None:
        super().__init__()
        self.launcher = launcher
        self.spool = Spool(out)
        self.running: list[SubmittedTask] = []
        self.keep_logs = False

    def admit(self, cells: Sequence[Cell], out: Path) -> None:
        launcher = self.launcher
        needs = self.total_needs(cells)
        check_room("memory", needs.parent, usable_memory())
        if launcher.memory_gb:
            needed = launcher.cores * needs.worker
            available = launcher.memory_gb * 2**30
            check_room("memory in each job", needed, available, "raise hydra.launcher.mem_gb")
        check_disk(2 * needs.disk, out)
        check_time(cells, launcher.tasks * launcher.cores)

    def map(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, Result]]:
        """Submit whatever is missing, round after round, while that makes progress."""
        from tftrun.runners.slurm import final_state  # submitit is optional

        waiting: defaultdict[str, list[Job]] = defaultdict(list)
        for job in jobs:
            waiting[job.cell.id].append(job)
        idle_rounds = 0
        reason = "its cluster jobs left no results"
        while waiting and idle_rounds < IDLE_ROUNDS:
            missing = self._missing(waiting)
            with interrupts.deferred():  # until the tasks are known, and so can be cancelled
                tasks = self._submit(missing) if missing else []
                self.running = tasks
            yield from self._watch(waiting)

            states = [final_state(task) for task in tasks]
            for task, state in zip(tasks, states, strict=True):
                returned = _returned_by(task)
                if returned is None:
                    reason = f"its cluster job ended early ({state}); see {task.paths.folder}"
                elif isinstance(returned, OSError):
                    raise returned
                else:
                    yield from _fail_cells(waiting, returned)

            still_missing = self._missing(waiting)
            if missing and len(still_missing) >= len(missing):
                idle_rounds += 1
            else:
                idle_rounds = 0
            if waiting and any(state.startswith("CANCELLED") for state in states):
                break  # someone cancelled them on purpose
        if waiting:
            self.keep_logs = True
        for cell_jobs in waiting.values():
            yield cell_jobs[0], reason

    def _watch(self, waiting: JobsByCell) -> Iterator[tuple[Job, Result]]:
        """Gather until the tasks end, looking less often as time goes by."""
        began = time.monotonic()
        yield from self._gather(waiting)
        while self.running:
            elapsed = time.monotonic() - began
            time.sleep(min(0.1 + elapsed / 30, SLOWEST_POLL_SECONDS))
            self.running = [task for task in self.running if not task.done()]
            yield from self._gather(waiting)

    def _missing(self, waiting: JobsByCell) -> list[Job]:
        """The jobs whose blocks are not in the spool."""
        return _unplayed(self.spool, chain.from_iterable(waiting.values()))

    def _gather(self, waiting: JobsByCell) -> Iterator[tuple[Job, Result]]:
        """The blocks of each cell that has them all. One cell at a time is held in memory."""
        unfinished = {job.cell.id for job in self._missing(waiting)}
        finished = [cell_id for cell_id in waiting if cell_id not in unfinished]
        for cell_id in finished:
            jobs = waiting[cell_id]
            while jobs:
                block = self.spool.read(cell_id, jobs[0].runs)
                if not block:
                    break
                yield jobs.pop(0), block
            # Jobs are left only if a block was damaged. Reading deletes such a block, so read
            # the rest too, and the next round will replace all the damaged ones.
            for job in jobs:
                self.spool.read(cell_id, job.runs)
            if not jobs:
                del waiting[cell_id]

    def _submit(self, jobs: list[Job]) -> list["SubmittedTask"]:
        from tftrun.runners.slurm import submit

        launcher = self.launcher
        count = min(launcher.tasks, math.ceil(len(jobs) / launcher.cores))
        shares = [Share(dealt, self.spool, launcher.cores) for dealt in _deal(jobs, count)]
        try:
            return submit(shares, launcher.folder, launcher.cluster, launcher.parameters)
        except (RuntimeError, NameError) as error:  # the second for an unknown key in a YAML file
            raise InputError(f"cannot submit the jobs: {str(error)[:300]}") from None

    def stop(self) -> None:
        for task in self.running:
            task.cancel(check=False)
        self.running = []
        if not self.keep_logs:
            shutil.rmtree(self.launcher.scratch, ignore_errors=True)


class Share:
    """What one task plays. It returns the cells that failed, with the reasons."""

    def __init__(self, jobs: list[Job], spool: Spool, cores: int) -> None:
        self.jobs = jobs
        self.spool = spool
        self.cores = cores
        self.folder = Path.cwd()
        self.search_path = workspace().search_path

    def __call__(self) -> dict[str, str] | OSError:
        try:
            with interrupts.interruptible():
                return self.play()
        except OSError as error:  # such as a full disk, which is for the command to report
            return error

    def play(self) -> dict[str, str]:
        os.chdir(self.folder)
        sys.path[:] = dict.fromkeys([*self.search_path, *sys.path])
        failures: dict[str, str] = {}
        jobs = (job for job in _unplayed(self.spool, self.jobs) if job.cell.id not in failures)
        # In other processes, since submitit ends a preempted task by raising in any running code.
        with Pool(self.cores, isolated=True) as pool:
            for job, result in pool.map(jobs):
                if isinstance(result, str):
                    failures.setdefault(job.cell.id, result)
                else:
                    self.spool.write(job.cell.id, job.runs, result)
        return failures


def _deal(jobs: list[Job], tasks: int) -> list[list[Job]]:
    """Each task gets some of every world. Within its hand, jobs that meet one path are together."""
    together = sorted(jobs, key=lambda job: (job.world, job.runs.start))
    most = max(1, min(MOST_BUNDLED, len(jobs) // (_BUNDLES_PER_TASK * tasks)))
    dealt = list(bundles(together, lambda: most))
    return [list(chain.from_iterable(dealt[first::tasks])) for first in range(tasks)]


def _fail_cells(waiting: JobsByCell, failures: dict[str, str]) -> Iterator[tuple[Job, Result]]:
    """Stop waiting for each failed cell, and give its reason as the result of one of its jobs."""
    for cell_id, reason in failures.items():
        if cell_id in waiting:
            yield waiting.pop(cell_id)[0], reason


def _unplayed(spool: Spool, jobs: Iterable[Job]) -> list[Job]:
    present = spool.blocks()
    return [job for job in jobs if (job.cell.id, job.runs) not in present]


def _returned_by(task: "SubmittedTask") -> dict[str, str] | OSError | None:
    """What a task returned, or None if it ended early."""
    with suppress(RuntimeError):
        if task.paths.result_pickle.exists():  # or submitit would wait for it
            return task.result()
    return None
