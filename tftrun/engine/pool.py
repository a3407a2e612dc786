"""Runs jobs on worker processes, and outlives any one of them."""

import os
import signal
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import chain, islice
from typing import Any, Self

import loky

from tftrun.engine.jobs import Job, work
from tftrun.store.measurements import Measurements

Result = Measurements | str
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def usable_cores() -> int:
    """The cores that affinity masks and container quotas leave to this process."""
    return loky.cpu_count()


class Pool:
    """Workers start when first needed, and serve every stage of a command."""

    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._executor: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._stop()

    def map(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, Result]]:
        """Each job with its result, as they finish. Only a few are in flight at a time."""
        pending = iter(jobs)
        first = list(islice(pending, 1 if self.workers == 1 else 2 * self.workers))
        if len(first) == 1:
            yield from ((job, work(job)) for job in chain(first, pending))
            return
        flight = {self._submit(job): job for job in first}
        while flight:
            done = wait(flight, return_when=FIRST_COMPLETED).done
            if any(map(_lost, done)):  # a dead worker takes every unfinished job with it
                done = wait(flight).done
                self._stop()
            for future in done:
                job = flight.pop(future)
                yield job, self._alone(job) if _lost(future) else future.result()
            flight |= {self._submit(job): job for job in islice(pending, len(done))}

    def _alone(self, job: Job) -> Result:
        """A worker died. This job is to blame only if that happens again while it runs alone."""
        for _ in range(3):
            if not _lost(future := self._submit(job)):
                return future.result()
            self._stop()
        return f"its worker process died each time it played runs {job.runs[0]} to {job.runs[-1]}"

    def _submit(self, job: Job) -> Future[Result]:
        if self._executor is None:
            self._executor = loky.ProcessPoolExecutor(
                self.workers, initializer=_attend, initargs=(os.getpid(),), env=ONE_THREAD
            )
        try:
            return self._executor.submit(work, job)
        except loky.BrokenProcessPool as error:
            broken: Future[Result] = Future()
            broken.set_exception(error)
            return broken

    def _stop(self) -> None:
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._executor = None


def _lost(future: Future[Result]) -> bool:
    return isinstance(future.exception(), loky.BrokenProcessPool)


def _attend(parent: int) -> None:
    """In a worker: leave Ctrl-C to the parent, and exit when the parent is gone."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
