"""The local level model: a mean that walks with variance q a step, seen through noise σ.

The differences between rewards have a tridiagonal covariance, so all of this takes linear time.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpttrf, dpttrs
from scipy.optimize import minimize_scalar

from tftrun.core.types import Array
from tftrun.stats.series import LEAST_VARIANCE, Series

_JUMP_VARIANCE = 1e12
"""The variance, in units of the noise, of a step at which the level may jump."""
_HIGHEST_LOG_RATIO = 12.0
_GRID_STEP = 3.0
"""Of a coarse search in ln(q/σ²). The deviance is flat at both ends, which misleads a fine one."""


class Level(NamedTuple):
    """The fitted model."""

    q: float
    sigma: float
    """The noise of a value whose weight is 1."""
    slope: float
    deviance: float
    """−2 ln likelihood, on the scale of `still_deviance`."""
    smoothed: Array
    """The mean at each step, given all the rewards."""
    innovations: Array
    """The Kalman filter's errors of prediction, each over its standard deviation."""
    jumps: Array
    """For each step but the first, the z-score of a jump just before it."""


class _Solution(NamedTuple):
    """With the covariance of the moves as σ²·C, and C = L·D·Lᵀ."""

    pivots: Array
    """The diagonal of D."""
    weighted: Array
    """C⁻¹·(moves − slope·gaps)."""
    weighted_gaps: Array | None
    slope: float
    squares: float


def fit_level(values: Array) -> Level:
    """Fit by exact maximum likelihood. The values are one step apart."""
    if len(values) < 3 or values.min() == values.max():
        no_scores = np.zeros(max(len(values) - 1, 0))
        return Level(0.0, 0.0, 0.0, -math.inf, values, no_scores, no_scores)
    times = np.arange(len(values), dtype=float)
    return fit_walk(Series(times, values, np.ones(len(values))), least_variance=1e-300)


def still_deviance(series: Series) -> float:
    """That of a level which does not move."""
    residuals = series.residuals()
    moves = len(residuals) - 1
    variance = max(residuals @ residuals / moves, LEAST_VARIANCE * series.weights.mean())
    return math.log(series.weights.sum()) + moves * math.log(variance)


def fit_walk(
    series: Series,
    changes: Sequence[int] = (),
    has_trend: bool = False,
    least_variance: float = LEAST_VARIANCE,
) -> Level:
    """The level is free to jump just before each index in `changes`."""
    moves = np.diff(series.values)
    gaps = np.diff(series.times)
    freedom = len(moves) - len(changes) - has_trend
    typical_weight = series.weights.mean()
    unit_gaps = gaps / gaps.mean()

    # In units of σ², a move has the noise of both its ends, and shares one with each neighbour.
    noise = typical_weight / series.weights
    noise_diagonal = noise[1:] + noise[:-1]
    off_diagonal = -noise[1:-1]
    free_diagonal = noise_diagonal.copy()
    free_diagonal[np.array(changes, int) - 1] = _JUMP_VARIANCE

    def solve(ratio: float) -> _Solution:
        pivots, subdiagonal, _ = dpttrf(free_diagonal + ratio * unit_gaps, off_diagonal)
        weighted, _ = dpttrs(pivots, subdiagonal, moves)
        if not has_trend:
            return _Solution(pivots, weighted, None, 0.0, moves @ weighted)
        weighted_gaps, _ = dpttrs(pivots, subdiagonal, gaps)
        slope = moves @ weighted_gaps / (gaps @ weighted_gaps)
        weighted -= slope * weighted_gaps
        return _Solution(pivots, weighted, weighted_gaps, slope, (moves - slope * gaps) @ weighted)

    def restricted_deviance(log_ratio: float) -> float:
        found = solve(math.exp(log_ratio))
        variance = max(found.squares / freedom, least_variance)
        return np.log(found.pivots).sum() + freedom * math.log(variance)

    lowest = -2 * math.log(len(moves)) - _GRID_STEP  # so slow a walk never leaves the noise
    best = min(np.arange(lowest, _HIGHEST_LOG_RATIO, _GRID_STEP), key=restricted_deviance)
    ratio = 0.0
    if best > lowest:
        bounds = (best - _GRID_STEP, best + _GRID_STEP)
        search = minimize_scalar(restricted_deviance, bounds=bounds, options={"xatol": 0.03})
        ratio = math.exp(search.x)
    found = solve(ratio)
    variance = max(found.squares / freedom, least_variance)

    # Factorising from both ends gives the precision of each move, given all the others.
    diagonal = free_diagonal + ratio * unit_gaps
    reversed_pivots, _, _ = dpttrf(diagonal[::-1], off_diagonal[::-1])
    precisions = 1 / (found.pivots + reversed_pivots[::-1] - diagonal)
    if found.weighted_gaps is not None:
        shared_with_slope = found.weighted_gaps**2 / (gaps @ found.weighted_gaps)
        precisions = np.maximum(precisions - shared_with_slope, 1 / _JUMP_VARIANCE)
    errors = found.pivots * found.weighted + np.append(off_diagonal * found.weighted[1:], 0)

    # Models with different changes are compared with the jumps at their likeliest sizes.
    pivots, _, _ = dpttrf(noise_diagonal + ratio * unit_gaps, off_diagonal)
    likeliest_variance = max(found.squares / len(moves), least_variance) * typical_weight
    log_determinant = np.log(pivots / typical_weight).sum() + np.log(series.weights).sum()
    return Level(
        q=float(ratio * variance / gaps.mean()),
        sigma=math.sqrt(variance * typical_weight) if variance > least_variance else 0.0,
        slope=float(found.slope),
        deviance=float(log_determinant + len(moves) * math.log(likeliest_variance)),
        smoothed=series.values + noise * np.diff(found.weighted, prepend=0, append=0),
        innovations=errors / np.sqrt(found.pivots) / math.sqrt(variance),
        jumps=found.weighted / np.sqrt(precisions) / math.sqrt(variance),
    )
