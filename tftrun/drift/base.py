"""The drift interface, and the reflection that keeps drifting parameters valid."""

from tftrun.part import Array, compiled
from tftrun.protocol import Part

DEVIATIONS = 3
"""How far a Gaussian is taken to reach, where a range is needed."""


class Drift(Part):
    """A path with one value per step and dimension, added to the environment's base.

    The constructor may ask for `dimensions`, `steps` and `rng`.
    """

    amplitude: float | None = None
    """A bound on the path's size or, where there is none, one that holds nearly all of it."""

    def extent(self) -> tuple[float, float] | None:
        """The range of the path, if it is declared."""
        return None if self.amplitude is None else (-self.amplitude, self.amplitude)

    def start(self) -> None:
        """Draw whatever stays fixed for a run."""

    def offset(self, t: int, i: int) -> float:
        """Dimension `i` at step `t`. Called once for each, in order, with `t` counted from 1."""
        raise NotImplementedError


class Table(Drift):
    """A path that replaces the environment's base, and sets its number of dimensions."""

    rows: Array

    def extent(self) -> tuple[float, float]:
        return self.rows.min(), self.rows.max()


@compiled
def reflect(x: float, low: float, high: float) -> float:
    """Fold `x` into [low, high], as between two mirrors."""
    if low <= x <= high:
        return x
    width = high - low
    return high - abs((x - low) % (2 * width) - width)


def fold(x: Array) -> Array:
    """`reflect` into [−1, 1], for arrays."""
    return x if abs(x).max() <= 1 else 1 - abs((x + 1) % 4 - 2)
