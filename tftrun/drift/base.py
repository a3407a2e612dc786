"""The drift interface, and the reflection that keeps drifting parameters valid."""

from tftrun.part import Array, compiled
from tftrun.protocol import Part


class Drift(Part):
    """A path with one value per step and dimension, added to the environment's base.

    The constructor may ask for `dimensions`, `steps` and `rng`.
    """

    def start(self) -> None:
        """Draw whatever stays fixed for a run."""

    def offset(self, t: int, i: int) -> float:
        """Dimension `i` at step `t`. Called once for each, in order, with `t` counted from 1."""
        raise NotImplementedError


class Table(Drift):
    """A path that replaces the environment's base, and sets its number of dimensions."""

    rows: Array


@compiled
def reflect(x: float, low: float, high: float) -> float:
    """Fold `x` into [low, high], as between two mirrors."""
    if low <= x <= high:
        return x
    width = high - low
    return high - abs((x - low) % (2 * width) - width)
