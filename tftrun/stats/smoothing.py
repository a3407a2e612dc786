"""Moving averages of a curve, as wide as its noise allows."""

from collections.abc import Sequence

import numpy as np

from tftrun.core.types import Array

_WIDEST = 1 / 40
"""How far an average may reach on either side, as a share of the curve."""
_SLACK = 1.2
"""For the chance that pure noise comes out above its variance."""
_LEAST_GAIN = 1.5
"""How many times shorter the curve's path must become, for it to count as noisy."""


def moving_average(values: Array, reach: int, breaks: Sequence[int] = ()) -> Array:
    """The mean of each point and up to `reach` others on either side.

    The curve starts afresh at each index in `breaks`. An average reaches no further ahead than it
    can behind, so that a curve starts where it really does.
    """
    averages = []
    for piece in np.split(values, breaks):
        points = np.arange(len(piece))
        reaches = np.minimum(points, reach)
        begins = points - reaches
        ends = np.minimum(points + reaches + 1, len(piece))
        totals = np.concatenate([[0], np.cumsum(piece)])
        averages.append((totals[ends] - totals[begins]) / (ends - begins))
    return np.concatenate(averages)


def widest_reach(values: Array, errors: Array, breaks: Sequence[int] = ()) -> int:
    """The most that moves the curve by no more than its standard errors, in root mean square.

    So wiggles that stand out from the noise are kept. It is 0 for a curve that is not jagged. A
    single run has no errors, and its noise is judged from its differences instead.
    """
    most = int(_WIDEST * len(values))
    if most < 1:
        return 0
    has_errors = np.isfinite(errors).all()
    variance = np.mean(errors**2) if has_errors else np.mean(np.diff(values) ** 2) / 2
    reach = 0
    smoothed = values
    for wider in np.unique(np.geomspace(1, most, 12).round().astype(int)):
        average = moving_average(values, wider, breaks)
        if np.mean((average - values) ** 2) >= _SLACK * variance:
            break
        reach, smoothed = int(wider), average
    return reach if _length(values) > _LEAST_GAIN * _length(smoothed) else 0


def _length(values: Array) -> float:
    return float(np.abs(np.diff(values)).sum())
