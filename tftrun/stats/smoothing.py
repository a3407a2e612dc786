"""Moving averages of curves, with a width that the curves themselves choose."""

from collections.abc import Sequence

import numpy as np

from tftrun.core.types import Array

_WIDEST = 1 / 40
"""How far an average may reach on either side, as a share of the curve."""


def moving_average(values: Array, reach: int) -> Array:
    """The mean of each point and up to `reach` others on either side.

    It reaches no further ahead than it can behind, so that a curve starts where it really does.
    """
    points = np.arange(len(values))
    reaches = np.minimum(points, reach)
    begins = points - reaches
    ends = np.minimum(points + reaches + 1, len(values))
    totals = np.concatenate([[0], np.cumsum(values)])
    return (totals[ends] - totals[begins]) / (ends - begins)


def best_reach(curves: Sequence[Array]) -> int:
    """The reach with which a point's neighbours best predict it, or 0 if the nearest two do.

    This is leave-one-out cross-validation. It averages noise away, and leaves alone a curve whose
    wiggles are real, such as a period, or whose noise is cumulative.
    """
    most = int(_WIDEST * min(map(len, curves)))
    if most < 2:
        return 0
    reaches = np.unique(np.geomspace(1, most, 12).round().astype(int))
    errors = [sum(_held_out_error(curve, reach, most) for curve in curves) for reach in reaches]
    rounding = 1e-18 * sum(curve @ curve for curve in curves)
    if errors[0] <= rounding or np.argmin(errors) == 0:
        return 0
    return int(reaches[np.argmin(errors)])


def _held_out_error(curve: Array, reach: int, margin: int) -> float:
    """Summed over the points that are at least `margin` from both ends."""
    neighbours = (moving_average(curve, reach) * (2 * reach + 1) - curve) / (2 * reach)
    misses = (curve - neighbours)[margin:-margin]
    return float(misses @ misses)
