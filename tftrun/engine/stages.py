"""The two ways to play any stage of the loop: as Python, or through its kernel."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Generic, Protocol, TypeVar

from tftrun.core.arms import release_arms
from tftrun.core.part import parts_within
from tftrun.engine.buffer import RUN, STEP, Buffer
from tftrun.engine.errors import PartError, PlayError, Position
from tftrun.engine.jit.memory import MemoryImage
from tftrun.engine.stopwatch import NoStopwatch, Stopwatch


class Root(Protocol):
    """A stage of the loop, which is the root of a tree of parts."""

    buffer: Buffer

    def start(self, run: int) -> None: ...

    def play(self, slot: int, first: int, steps: int) -> None: ...


RootT = TypeVar("RootT", bound=Root)

RunWatcher = Callable[[int], AbstractContextManager[object]]
"""Surrounds each stretch that a root plays, given the run's place in the block."""
Watch = Callable[[Root, bool], RunWatcher]
"""Gives the watcher of a root, which is compiled or not."""


def unwatched(root: Root, compiled: bool) -> RunWatcher:
    return nullcontext


class LoopStage(Generic[RootT]):
    def __init__(self, root: RootT, runs: range) -> None:
        self.root = root
        self.runs = runs
        self.stopwatch: Stopwatch | NoStopwatch = NoStopwatch()

    def __call__(self, first_run: int, runs: int, first: int, steps: int) -> None:
        """Play `steps` steps from step `first`, in `runs` of the block's runs from `first_run`."""
        try:
            self._play(first_run, runs, first, steps)
        except PartError as error:
            raise PartError(f"{error} ({self.position()})") from error
        except (Exception, SystemExit) as error:
            raise PlayError(error, self.position(), parts_within(self.root)) from error

    def position(self) -> Position:
        reached = self.root.buffer.reached
        return Position(self.runs[reached[RUN]], int(reached[STEP]))

    def current(self) -> RootT:
        """The root, with its parts as playing has left them."""
        return self.root

    def _play(self, first_run: int, runs: int, first: int, steps: int) -> None:
        raise NotImplementedError


class Interpreted(LoopStage[RootT]):
    """Plays a root as Python, and constructs it afresh for each run."""

    def __init__(self, root: RootT, runs: range, watch: Watch, make: Callable[[], RootT]) -> None:
        super().__init__(root, runs)
        self.make = make
        self.watch = watch
        self._take(root)
        self.is_fresh = True

    def _take(self, root: RootT) -> None:
        self.root = root
        self.watcher = self.watch(root, False)

    def _play(self, first_run: int, runs: int, first: int, steps: int) -> None:
        for slot in range(runs):
            if first == 1 and not self.is_fresh:
                release_arms(parts_within(self.root))
                self._take(self.make())
            self.is_fresh = False
            with self.watcher(first_run + slot):
                self.stopwatch.start()
                if first == 1:
                    self.root.start(first_run + slot)
                self.root.play(slot, first, steps)
                self.stopwatch.stop(steps)


class Compiled(LoopStage[RootT]):
    """Plays a root through its kernel, which restores its first state for each run."""

    def __init__(self, root: RootT, runs: range, watch: Watch) -> None:
        super().__init__(root, runs)
        self.image = MemoryImage(root)
        self.watcher = watch(root, True)
        from tftrun.engine.jit.kernel import kernel  # numba is slow to import

        self.kernel = kernel(self.image.layout)

    def _play(self, first_run: int, runs: int, first: int, steps: int) -> None:
        with self.watcher(first_run):
            self.stopwatch.start()
            self.kernel(self.image.address, self.image.snapshot, first_run, runs, first, steps)
            self.stopwatch.stop(runs * steps)

    def current(self) -> RootT:
        self.image.write_back()
        return self.root
