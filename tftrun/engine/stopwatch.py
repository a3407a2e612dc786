"""Adds up the CPU time that a stage of the loop spends playing."""

import sys
import time

from tftrun.store.timing import Timing


class NoStopwatch:
    """For a stage that is not timed. Reading the CPU clock is a system call."""

    def start(self) -> None:
        pass

    def stop(self, steps: int) -> None:
        pass


class Stopwatch:
    """It counts this thread alone, so no progress bar or other work of the process shows in it."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.steps = 0
        self._began = 0.0
        self._modules = 0

    def start(self) -> None:
        self._modules = len(sys.modules)
        self._began = time.thread_time()

    def stop(self, steps: int) -> None:
        """These steps have been played. They are left out if a part imported something."""
        ended = time.thread_time()
        if len(sys.modules) == self._modules:
            self.seconds += ended - self._began
            self.steps += steps

    def timing(self, compiled: bool, in_lanes: bool) -> Timing | None:
        if self.steps == 0:
            return None
        return Timing(seconds=self.seconds, steps=self.steps, compiled=compiled, in_lanes=in_lanes)
