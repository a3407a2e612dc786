"""How a mean grows with a setting: the straight line through both of their logarithms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tftrun.core.types import Array
from tftrun.stats.intervals import Estimate, t_radius


class PowerLaw(NamedTuple):
    """y = factor · x^exponent."""

    factor: float
    exponent: Estimate


def fit_power_law(x: Array, runs: Sequence[Array]) -> PowerLaw | None:
    """Least squares of log mean on log x, or None without two x's or unless all are positive.

    `runs[i]` has each run's value at `x[i]`. Run r meets the same noise at every x, so the interval
    is the delta method's with the run as the unit. It covers the error of simulation, and not how
    far the means are from a straight line.
    """
    means = np.array([values.mean() for values in runs])
    if len(np.unique(x)) < 2 or x.min() <= 0 or means.min() <= 0:
        return None
    centred = np.log(x) - np.log(x).mean()
    weights = centred / (centred @ centred)
    slope = float(weights @ np.log(means))
    factor = float(np.exp(np.log(means).mean() - slope * np.log(x).mean()))

    fewest = min(map(len, runs))
    if fewest < 2:
        return PowerLaw(factor, Estimate(slope, -np.inf, np.inf))
    influence = np.zeros(max(map(len, runs)))  # of each run on the slope
    for weight, values, mean in zip(weights, runs, means, strict=True):
        count = len(values)
        influence[:count] += weight * (values / mean - 1) / np.sqrt(count * (count - 1))
    radius = float(t_radius(np.linalg.norm(influence), fewest))
    return PowerLaw(factor, Estimate(slope, slope - radius, slope + radius))
