"""Confidence intervals, with the run as the unit."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, stdtrit


class Estimate(NamedTuple):
    """A value and its 95% interval, which is unbounded when the data cannot give one."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        radius = (self.high - self.low) / 2
        if not 1e-12 * abs(self.mean) < radius < math.inf:
            return f"{self.mean:.4g}"
        digits = 1 - math.floor(math.log10(radius))
        if not -4 <= digits <= 7:
            return f"{self.mean:.4g} ± {radius:.2g}"
        mean, low, high, spread = (f"{value:z.{max(digits, 0)}f}" for value in (*self, radius))
        lopsided = abs(self.low + radius - self.mean) > 0.1 * radius
        return f"{mean} [{low}, {high}]" if lopsided else f"{mean} ± {spread}"

    def columns(self, name: str) -> dict[str, Any]:
        """The three columns that tables and figures read."""
        return {name: self.mean, f"{name}_low": self.low, f"{name}_high": self.high}

    @classmethod
    def exact(cls, value: float) -> "Estimate":
        return cls(value, value, value)


def t_radius(sem: ArrayLike, count: int, level: float = 0.95) -> np.ndarray:
    """Half the width of Student's interval for a mean of `count` values."""
    return np.asarray(sem) * stdtrit(count - 1, (1 + level) / 2)


def mean_interval(values: ArrayLike, level: float = 0.95) -> Estimate:
    sample = np.asarray(values, dtype=float)
    mean = float(sample.mean())
    if len(sample) < 2:
        return Estimate(mean, -math.inf, math.inf)
    radius = float(t_radius(sample.std(ddof=1) / math.sqrt(len(sample)), len(sample), level))
    return Estimate(mean, mean - radius, mean + radius)


def ratio_interval(numerators: ArrayLike, denominators: ArrayLike) -> Estimate:
    """The ratio of two paired means, by the delta method."""
    top, bottom = np.asarray(numerators, dtype=float), np.asarray(denominators, dtype=float)
    if bottom.mean() == 0:
        return Estimate(math.nan, -math.inf, math.inf)
    ratio = top.mean() / bottom.mean()
    return mean_interval(ratio + (top - ratio * bottom) / bottom.mean())


def proportion(events: ArrayLike) -> Estimate:
    """The share of runs in which something happened, with Clopper and Pearson's exact interval."""
    hits, count = int(np.sum(events)), np.size(events)
    if count == 0:
        return Estimate(math.nan, 0.0, 1.0)
    low = betaincinv(hits, count - hits + 1, 0.025) if hits else 0.0
    high = betaincinv(hits + 1, count - hits, 0.975) if hits < count else 1.0
    return Estimate(hits / count, float(low), float(high))


def bootstrap(statistic: Callable[..., float], *strata: np.ndarray, draws: int = 1000) -> Estimate:
    """The percentile interval of `statistic(*strata)`, resampling each stratum's rows apart."""
    rng = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        value = float(statistic(*strata))
        values = [
            statistic(*(rows[rng.integers(len(rows), size=len(rows))] for rows in strata))
            for _ in range(draws)
        ]
    if min(map(len, strata)) < 2 or not np.isfinite([value, *values]).all():
        return Estimate(value, -math.inf, math.inf)
    return Estimate(value, *map(float, np.quantile(values, [0.025, 0.975])))
