"""The buffer that the loop's three stages share."""

import numpy as np
from numpy.typing import NDArray

from tftrun.core.compiled import compiled
from tftrun.core.metric import Metric
from tftrun.core.types import Array
from tftrun.engine.assemble import Parts
from tftrun.engine.step_log import ActionRecorder
from tftrun.engine.views import Attributes

CACHED_VALUES = 2**15
"""How many floats of a path fit the processor's cache with room to spare."""
MOST_ROWS = 2**12
MOST_SHARED_VALUES = 2**25
"""The most floats of a path that several cells share."""
MOST_IN_LANES = 2**23
"""The most floats of the path, or of the readings, of the whole runs that lanes play at once."""
RUN, STEP = range(2)


@compiled
class Buffer:
    """Holds a few whole runs, one in each slot, or a stretch of one long run.

    Its path may instead have a slot for every run of the block, and serve several cells.
    """

    outlives_run = True

    def __init__(self, steps: int, parts: Parts) -> None:
        self.steps = steps
        self.dimensions, self.width = parts.env.dimensions, len(gauges(parts))
        self.stretch = min(steps, MOST_ROWS, max(1, CACHED_VALUES // max(self.dimensions, 1)))
        """Sums round by stretch, so it must not depend on the metrics, or on the slots."""
        self._has_one_slot = any(metric.has_run_columns for metric in parts.metrics)
        self._has_own_path = True
        if parts.env.needs_whole_path:
            self.stretch = steps
        self.hold_least()
        self.reached = np.array([0, 1], dtype=np.int64)
        """The RUN of the block and the STEP that are being played, for placing a failure."""

    def values_per_run(self) -> int:
        """The floats in a whole run's path or in its readings, whichever are more."""
        return self.steps * max(self.dimensions, self.width)

    def hold_least(self) -> None:
        """Whole runs only if they are short, or if the path has them anyway. Never compiled."""
        if self.stretch < self.steps and self._has_own_path:
            self._allocate(1, self.stretch)
        else:
            self.hold_whole_runs()

    def hold_whole_runs(self, multiple: int = 1) -> None:
        """As many as fit the processor's cache, and a multiple of this. Never compiled."""
        fitting = 2 * CACHED_VALUES // self.values_per_run() // multiple
        self._allocate(1 if self._has_one_slot else max(1, fitting) * multiple, self.steps)

    def take_path(self, path: Array, marks: NDArray[np.bool_]) -> None:
        """One that has a slot for every run. Never compiled."""
        self.path, self.marks, self._has_own_path = path, marks, False
        self.hold_least()

    def _allocate(self, slots: int, rows: int) -> None:
        if self._has_own_path:
            self.path, self.marks = empty_path(slots, rows, self.dimensions)
        self.readings = np.zeros((slots, self.width, rows))
        """Each gauge's value at each step."""

    def begin(self, run: int) -> None:
        self.reached[RUN] = run
        self.reached[STEP] = 1

    def path_slot(self) -> int:
        """That of the run being played. Runs wrap round in the path."""
        return self.reached[RUN] % len(self.path)

    def mark(self, i: int, is_change: bool) -> None:
        slot, row = self._place_reached()
        self.marks[slot, i, row] = is_change

    def is_marked(self, i: int) -> bool:
        slot, row = self._place_reached()
        return self.marks[slot, i, row]

    def _place_reached(self) -> tuple[int, int]:
        slots, _, rows = self.marks.shape
        return self.reached[RUN] % slots, (self.reached[STEP] - 1) % rows


def empty_path(slots: int, rows: int, dimensions: int) -> tuple[Array, NDArray[np.bool_]]:
    """Room for the offsets, and for marks that say whether a move would be a change."""
    return np.zeros((slots, rows, dimensions)), np.ones((slots, dimensions, rows), dtype=np.bool_)


def gauges(parts: Parts) -> Attributes:
    """The metrics' gauges, and then those of the log."""
    owners: list[Metric | ActionRecorder] = [*parts.metrics]
    if parts.for_log:
        owners.append(parts.for_log)
    return Attributes((owner, name) for owner in owners for name in owner.gauges)
