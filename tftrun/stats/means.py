"""Estimated means, the intervals that suit them, and the gap between two of them."""

import math
from typing import NamedTuple

from scipy.special import stdtrit

from tftrun.stats.intervals import Estimate


class Mean(NamedTuple):
    """An estimate with its variance, and the degrees of freedom behind that."""

    value: float
    variance: float
    freedom: float = math.inf
    trials: float | None = None
    """If it is a share of trials that each gave 0 or 1, their effective number."""

    def interval(self, level: float = 0.95) -> Estimate:
        """Student's interval or, for a share, Wilson's, which holds when events are rare."""
        if self.freedom <= 0:
            return Estimate(self.value, -math.inf, math.inf)
        quantile = float(stdtrit(self.freedom, (1 + level) / 2))
        if self.trials is None:
            radius = quantile * math.sqrt(self.variance)
            return Estimate(self.value, self.value - radius, self.value + radius)
        pull = quantile**2 / self.trials  # towards a half
        centre = (self.value + pull / 2) / (1 + pull)
        radius = math.sqrt(pull * self.value * (1 - self.value) + pull**2 / 4) / (1 + pull)
        return Estimate(self.value, max(centre - radius, 0.0), min(centre + radius, 1.0))

    def widened(self, factor: float, freedom: float) -> "Mean":
        """The same estimate with `factor` times the variance."""
        trials = None if self.trials is None else self.trials / factor
        return Mean(self.value, self.variance * factor, min(self.freedom, freedom), trials)


def overdispersion(observed: Mean, independent_variance: float) -> tuple[float, float]:
    """How many times the variance of independent trials is observed, and its degrees of freedom.

    Only the excess is estimated, so the degrees of freedom are Satterthwaite's.
    """
    excess = observed.variance - independent_variance
    if excess <= 0 or independent_variance == 0:
        return 1.0, math.inf
    factor = observed.variance / independent_variance
    return factor, observed.freedom * (observed.variance / excess) ** 2


def share(value: float, variance: float, trials: float) -> Mean:
    """A share, with as many trials as would give this variance. At 0 or 1 it keeps its own."""
    value = min(max(value, 0.0), 1.0)
    spread = value * (1 - value)
    return Mean(value, variance, trials=spread / variance if spread and variance else trials)


def difference(first: Estimate, second: Estimate) -> Estimate:
    """The gap between two independent estimates, from their intervals, which may be lopsided.

    Each end joins the two margins on its side in quadrature. For shares it is Newcombe's interval.
    """
    gap = first.mean - second.mean
    below = math.hypot(first.mean - first.low, second.high - second.mean)
    above = math.hypot(first.high - first.mean, second.mean - second.low)
    return Estimate(gap, gap - below, gap + above)
