"""Runs jobs on worker processes, and outlives any one of them."""

import math
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from itertools import chain, islice
from multiprocessing import connection, resource_tracker
from pathlib import Path

import loky

from tftrun.engine.block_size import block_runs
from tftrun.engine.users.workspace import workspace
from tftrun.runners import interrupts
from tftrun.runners.capacity import (
    PROCESS_BYTES,
    check_disk,
    check_room,
    check_time,
    usable_cores,
    usable_memory,
)
from tftrun.runners.collector import scan_seldom
from tftrun.runners.jobs import Job, Result, work
from tftrun.runners.runner import Runner
from tftrun.runners.scheduling import bundles
from tftrun.store.cell import Cell

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
POLL_SECONDS = 0.5
"""How often to look for dead workers, while no job finishes."""
SOLO_ATTEMPTS = 3
MOST_BUNDLED = 16
"""The jobs that a worker is given at once."""
BUNDLE_SECONDS = 2.0
"""After this long, a worker starts no more of them. It hands back its results, to be saved."""

_Pending = Future[list[Result]]


class Pool(Runner):
    """Workers start when first needed. Unless told how many, it uses the cores that memory allows.

    What needs only one process is played in this one, unless the pool is `isolated`.
    """

    def __init__(self, workers: int | None, isolated: bool = False) -> None:
        super().__init__()
        self.requested_workers = workers
        self.workers = workers or usable_cores()
        self.isolated = isolated
        self._executor: loky.ProcessPoolExecutor | None = None

    def admit(self, cells: Sequence[Cell], out: Path) -> None:
        needs = self.total_needs(cells)
        memory = usable_memory()
        check_room("memory", needs.parent + needs.worker - PROCESS_BYTES, memory)
        fitting = max(1, int((memory - needs.parent) / needs.worker))
        blocks = sum(math.ceil(cell.config.runs / block_runs(cell.config)) for cell in cells)
        if self.requested_workers:
            busy = min(self.requested_workers, blocks)
            if busy > fitting:
                total = needs.parent + busy * needs.worker
                check_room("memory", total, memory, f"set workers={fitting} or fewer")
        if fitting < self.workers:
            self.stop()
            self.workers = fitting
        check_disk(needs.disk, out)
        check_time(cells, min(self.workers, usable_cores()))

    def map(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, Result]]:
        """Only a few bundles of jobs are in flight at a time."""
        queue = _Queue(jobs, self.workers)
        if min(len(queue.ahead), self.workers) == 1 and not self.isolated:
            for bundle in bundles(queue, lambda: sys.maxsize):
                yield from zip(bundle, work(bundle), strict=True)
            return
        pending = bundles(queue, queue.fair_share)
        in_flight = {self._submit(bundle): bundle for bundle in islice(pending, 2 * self.workers)}
        while in_flight:
            done = self._first_done(in_flight)
            if any(map(_lost_its_worker, done)):
                done = wait(in_flight).done  # a dead worker takes every unfinished job with it
                self.stop()
            unstarted = []
            for future in done:
                bundle = in_flight.pop(future)
                if _lost_its_worker(future):
                    yield from ((job, self._retry_alone(job)) for job in bundle)
                    continue
                results = future.result()
                yield from zip(bundle, results, strict=False)
                if rest := bundle[len(results) :]:
                    unstarted.append(rest)
            for bundle in islice(chain(unstarted, pending), len(done)):
                in_flight[self._submit(bundle)] = bundle

    def _first_done(self, futures: Collection[_Pending]) -> set[_Pending]:
        """loky would wait for ever for the rest of a result whose worker died while sending it.
        Closing every end that writes to its pipe makes it give up."""
        while True:
            done = wait(futures, POLL_SECONDS, FIRST_COMPLETED).done
            if done:
                return done
            assert self._executor is not None  # it has unfinished jobs
            workers = list(self._executor._processes.values())
            dead = connection.wait([worker.sentinel for worker in workers], timeout=0)
            if dead:
                for worker in workers:
                    with suppress(ProcessLookupError):
                        os.kill(worker.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
                self._executor._result_queue._writer.close()
                return wait(futures, return_when=FIRST_COMPLETED).done

    def _retry_alone(self, job: Job) -> Result:
        """A worker died. This job is to blame only if that happens again while it runs alone."""
        for _ in range(SOLO_ATTEMPTS):
            (future,) = self._first_done([self._submit([job])])
            if not _lost_its_worker(future):
                return future.result()[0]
            self.stop()
        return f"its worker process died each time it played runs {job.runs[0]} to {job.runs[-1]}"

    def _submit(self, bundle: list[Job]) -> _Pending:
        if self._executor is None:
            # loky renews a worker that has grown by compiling many kernels. No result is lost.
            warnings.filterwarnings("ignore", "A worker was restarted", module="loky")
            # With one hash seed, a loop over a set takes the same order in every worker.
            hash_seed = {"PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED", "0")}
            self._executor = loky.ProcessPoolExecutor(
                self.workers,
                initializer=_set_up_worker,
                initargs=(os.getpid(), workspace().search_path),
                env=ONE_THREAD | hash_seed,
            )
        if sys.platform != "win32":
            resource_tracker.ensure_running()  # starting it would lift the workers' mask
        try:
            with interrupts.deferred(), interrupts.hidden_from_children():
                return self._executor.submit(_work_for, BUNDLE_SECONDS, bundle)
        except loky.BrokenProcessPool as error:
            broken: _Pending = Future()
            broken.set_exception(error)
            return broken

    def stop(self) -> None:
        if self._executor is not None:
            feeder = self._executor._call_queue._thread
            self._executor.shutdown(kill_workers=True)
            self._executor = None
            if feeder:  # it frees semaphores, and loky warns of a leak if our exit cuts that short
                feeder.join(POLL_SECONDS)


class _Queue:
    """Jobs, of which enough are drawn ahead to see the end coming."""

    def __init__(self, jobs: Iterable[Job], workers: int) -> None:
        self._jobs = iter(jobs)
        self._shares = 2 * workers
        self.ahead = deque(islice(self._jobs, self._shares * MOST_BUNDLED))

    def __iter__(self) -> Iterator[Job]:
        while self.ahead:
            yield self.ahead.popleft()
            self.ahead.extend(islice(self._jobs, 1))

    def fair_share(self) -> int:
        """Bundles shrink toward the end, so that the workers finish together."""
        return 1 + len(self.ahead) // self._shares


def _work_for(seconds: float, bundle: list[Job]) -> list[Result]:
    """The results of the bundle's first jobs: one at least, and all if there is time."""
    deadline = time.monotonic() + seconds
    results = []
    for result in work(bundle):
        results.append(result)
        if time.monotonic() >= deadline:
            break
    return results


def _lost_its_worker(future: _Pending) -> bool:
    return isinstance(future.exception(), loky.BrokenProcessPool)


def _set_up_worker(parent: int, search_path: list[str]) -> None:
    """In a worker: leave Ctrl-C to the parent, and exit when the parent is gone."""

    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    sys.path[:] = search_path  # without what the user's modules have added in the parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    scan_seldom()
    threading.Thread(target=exit_with_parent, daemon=True).start()
