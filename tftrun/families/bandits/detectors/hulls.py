"""The convex hulls of running sums, on whose corners the best split of a series lies."""

import numpy as np

from tftrun.core.compiled import compiled
from tftrun.core.types import Array

SIDES = 2
UPPER, LOWER = range(SIDES)


@compiled
class Hulls:
    """For each arm, the hull of the points (n, sums[arm, n]) at n = 0, every, 2·every, …

    Each side is a stack of corners from left to right. A new point pops those that it hides, so
    adding one takes constant time on average.
    """

    def __init__(self, sums: Array, every: int) -> None:
        arms, room = sums.shape
        self.sums = sums
        self.every = every
        self.corners = np.zeros((arms, SIDES, room // every + 1), dtype=np.int64)
        """The n of each. Both sides start at 0, and end at the last point added."""
        self.sizes = np.ones((arms, SIDES), dtype=np.int64)

    def clear(self, arm: int) -> None:
        for side in range(SIDES):
            self.sizes[arm, side] = 1

    def extend(self, arm: int, n: int) -> None:
        """Add the points that it lacks, up to n."""
        point = self.corners[arm, UPPER, self.sizes[arm, UPPER] - 1]
        while point + self.every <= n:
            point += self.every
            for side in range(SIDES):
                self._add(arm, side, point)

    def _add(self, arm: int, side: int, point: int) -> None:
        size = self.sizes[arm, side]
        while size > 1 and not self._stays(arm, side, size - 1, point):
            size -= 1
        self.corners[arm, side, size] = point
        self.sizes[arm, side] = size + 1

    def _stays(self, arm: int, side: int, corner: int, point: int) -> bool:
        """Whether the corner juts out of the line from the one before it to the new point."""
        left = self.corners[arm, side, corner - 1]
        middle = self.corners[arm, side, corner]
        rise_before = self.sums[arm, middle] - self.sums[arm, left]
        rise_after = self.sums[arm, point] - self.sums[arm, middle]
        bend = rise_after * (middle - left) - rise_before * (point - middle)
        return bend < 0 if side == UPPER else bend > 0
