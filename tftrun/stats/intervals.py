"""Confidence intervals, with the run as the unit."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import getitem
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, stdtrit

RESAMPLES = 1000
MOST_RESAMPLED_RUNS = 2000
MOST_CORRELATION = 0.8
_VALUES_IN_A_BATCH = 2**16


class Estimate(NamedTuple):
    """A value and its 95% interval, which is unbounded when the data cannot give one.

    It prints as `mean ± radius`, to two figures of the radius, or as `mean [low, high]` if the
    interval is lopsided.

    Parameters
    ----------
    mean : float
        The estimated value.
    low : float
        The lower end of the interval.
    high : float
        The upper end of the interval.

    Examples
    --------
    >>> from tftrun.study import Estimate
    >>> print(Estimate(2.0, 1.5, 2.5))
    2.00 ± 0.50
    >>> print(Estimate(2.0, 1.8, 3.0))
    2.00 [1.80, 3.00]
    """

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        radius = (self.high - self.low) / 2
        is_more_than_rounding = radius > 1e-12 * abs(self.mean)
        if not (math.isfinite(radius) and is_more_than_rounding):
            return f"{self.mean:.4g}"
        decimals = 1 - math.floor(math.log10(radius))  # for two figures of the radius
        if decimals < -4 or decimals > 7:
            return f"{self.mean:.4g} ± {radius:.2g}"
        style = f"z.{max(decimals, 0)}f"
        is_lopsided = abs(self.low + radius - self.mean) > 0.1 * radius
        if is_lopsided:
            return f"{self.mean:{style}} [{self.low:{style}}, {self.high:{style}}]"
        return f"{self.mean:{style}} ± {radius:{style}}"

    def columns(self, name: str) -> dict[str, object]:
        """The three columns that tables and figures read.

        Parameters
        ----------
        name : str
            The column of the value.

        Returns
        -------
        dict
            `name`, `name_low` and `name_high`, to be merged into a table's row.

        Examples
        --------
        >>> from tftrun.study import Estimate
        >>> Estimate(2.0, 1.5, 2.5).columns("regret")
        {'regret': 2.0, 'regret_low': 1.5, 'regret_high': 2.5}
        """
        return {name: self.mean, f"{name}_low": self.low, f"{name}_high": self.high}


def t_radius(sem: ArrayLike, count: int, level: float = 0.95) -> np.ndarray:
    """Half the width of Student's interval for a mean.

    Parameters
    ----------
    sem : array_like
        The standard error of the mean, or several.
    count : int
        How many values each mean is of.
    level : float, default 0.95
        The chance that the interval covers the truth.

    Returns
    -------
    numpy.ndarray
        The radius for each standard error.

    Examples
    --------
    >>> from tftrun.stats.intervals import t_radius
    >>> t_radius([1.0, 0.5], count=10).round(2).tolist()
    [2.26, 1.13]
    """
    return np.asarray(sem) * stdtrit(count - 1, (1 + level) / 2)


def mean_interval(values: ArrayLike) -> Estimate:
    """Student's interval for the mean of independent runs.

    Parameters
    ----------
    values : array_like
        One value for each run.

    Returns
    -------
    Estimate
        The mean and its 95% interval, which is unbounded for a single run.

    Examples
    --------
    >>> from tftrun.study import mean_interval
    >>> print(mean_interval([1, 2, 3]))
    2.0 ± 2.5
    """
    return Sample(np.asarray(values, dtype=float)).interval()


@dataclass(frozen=True)
class Sample:
    """A measurement by run and, if every run replays one recording, by block of time too.

    Its variance is that of resampling both, in closed form. The blocks' share is widened by
    (1 + ρ)/(1 − ρ), where ρ is the correlation of neighbours, kept between 0 and 0.8.

    `a - b` is the paired difference, over the runs that both have: run r meets the same world in
    every cell. `-a` turns a reward into a loss.

    Parameters
    ----------
    runs : numpy.ndarray
        The value of each run.
    blocks : numpy.ndarray, optional
        The same measurement from each block of time alone, averaged over the runs.

    Examples
    --------
    Pairing shows a gap that is small beside the spread of the runs.

    >>> import numpy as np
    >>> from tftrun.stats.intervals import Sample
    >>> first = Sample(np.array([11.0, 21.2, 30.8]))
    >>> second = Sample(np.array([10.0, 20.0, 30.0]))
    >>> print(first.interval())
    21 ± 25
    >>> print((first - second).interval())
    1.00 ± 0.50
    """

    runs: np.ndarray
    blocks: np.ndarray | None = None

    def __neg__(self) -> "Sample":
        return Sample(-self.runs, None if self.blocks is None else -self.blocks)

    def __sub__(self, other: "Sample") -> "Sample":
        shared = min(len(self.runs), len(other.runs))
        runs = self.runs[:shared] - other.runs[:shared]
        if self.blocks is None or other.blocks is None:
            return Sample(runs)
        return Sample(runs, self.blocks - other.blocks)

    def error(self) -> tuple[float, int]:
        """The standard error of the mean.

        Returns
        -------
        sem : float
            The standard error.
        count : int
            The number of units behind it: blocks if there are any, or else runs.
        """
        sem, count = standard_errors(self.runs, self.blocks)
        return float(sem), count

    def interval(self, level: float = 0.95) -> Estimate:
        """Student's interval for the mean.

        Parameters
        ----------
        level : float, default 0.95
            The chance that the interval covers the truth.

        Returns
        -------
        Estimate
            The mean of the runs, and its interval.
        """
        mean = float(self.runs.mean())
        sem, count = self.error()
        radius = float(t_radius(sem, count, level)) if count > 1 else math.inf
        return Estimate(mean, mean - radius, mean + radius)


def standard_errors(runs: np.ndarray, blocks: np.ndarray | None) -> tuple[np.ndarray, int]:
    """`Sample.error`, for one sample or for a row of both arrays for each of several."""
    count = runs.shape[-1]
    variance = runs.var(axis=-1, ddof=1) / count if count > 1 else np.zeros(runs.shape[:-1])
    if blocks is None:
        return np.sqrt(variance), count
    count = blocks.shape[-1]
    deviations = blocks - blocks.mean(axis=-1, keepdims=True)
    squares = np.vecdot(deviations, deviations)
    neighbours = np.vecdot(deviations[..., 1:], deviations[..., :-1])
    with np.errstate(divide="ignore", invalid="ignore"):
        rho = np.clip(neighbours / squares, 0, MOST_CORRELATION)
        of_blocks = squares / (count * (count - 1)) * (1 + rho) / (1 - rho)
    return np.sqrt(variance + np.where(squares == 0, 0, of_blocks)), count


def mean_intervals(samples: np.ndarray) -> list[Estimate]:
    """`mean_interval` for each row."""
    means = samples.mean(axis=1)
    sems, count = standard_errors(samples, None)
    radii = t_radius(sems, count) if count > 1 else math.inf
    ends = np.column_stack([means, means - radii, means + radii])
    return [Estimate(*row) for row in ends.tolist()]


def ratio_interval(numerators: ArrayLike, denominators: ArrayLike) -> Estimate:
    """The ratio of two paired means, with an interval by the delta method.

    Parameters
    ----------
    numerators : array_like
        One value for each run.
    denominators : array_like
        One value for each of the same runs.

    Returns
    -------
    Estimate
        The ratio and its 95% interval. It is NaN and unbounded if the denominators' mean is 0.

    Examples
    --------
    >>> from tftrun.study import ratio_interval
    >>> print(ratio_interval([2.1, 3.9, 6.0], [1, 2, 3]))
    2.00 ± 0.12
    """
    top = np.asarray(numerators, dtype=float)
    bottom = np.asarray(denominators, dtype=float)
    if bottom.mean() == 0:
        return Estimate(math.nan, -math.inf, math.inf)
    return mean_interval(_linearised_ratio(top, bottom))


def _linearised_ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """A value for each run. Their mean is the ratio of means, and their spread gives its error."""
    ratio = top.mean() / bottom.mean()
    return ratio + (top - ratio * bottom) / bottom.mean()


def pooled_sample(means: np.ndarray, counts: np.ndarray) -> Sample:
    """A sample whose mean is that of all events, given each run's mean of them and their count.

    Runs are still the units, since the events of one run are not independent.
    """
    if not counts.any():
        return Sample(np.full(len(counts), np.nan))
    totals = np.where(counts > 0, means, 0.0) * counts
    return Sample(_linearised_ratio(totals, counts))


def proportion(events: ArrayLike) -> Estimate:
    """The share of runs in which something happened, with Clopper and Pearson's exact interval.

    Parameters
    ----------
    events : array_like
        For each run, true or 1 if it happened.

    Returns
    -------
    Estimate
        The share and its 95% interval. With no runs, it is NaN, between 0 and 1.

    References
    ----------
    Clopper and Pearson (1934). The use of confidence or fiducial limits illustrated in the case
    of the binomial.

    Examples
    --------
    >>> from tftrun.study import proportion
    >>> print(proportion([True] * 7 + [False] * 43))
    0.14 [0.06, 0.27]
    """
    hits = int(np.sum(events))
    count = np.size(events)
    if count == 0:
        return Estimate(math.nan, 0.0, 1.0)
    low = betaincinv(hits, count - hits + 1, 0.025) if hits else 0.0
    high = betaincinv(hits + 1, count - hits, 0.975) if hits < count else 1.0
    return Estimate(hits / count, float(low), float(high))


def bootstrap(statistic: Callable[..., float], *strata: np.ndarray) -> Estimate:
    """The percentile interval of any statistic, from 1,000 resamples with a fixed seed.

    Parameters
    ----------
    statistic : callable
        Takes one array for each stratum, and returns a number.
    *strata : numpy.ndarray
        Arrays with a row for each run. Each is resampled on its own, so put paired values in the
        columns of one array.

    Returns
    -------
    Estimate
        `statistic(*strata)` and its 95% interval. That is unbounded if a stratum has under two
        rows, or if any resample gives a value that is not finite.

    References
    ----------
    Efron and Tibshirani (1993). An Introduction to the Bootstrap.

    Examples
    --------
    >>> import numpy as np
    >>> from tftrun.study import bootstrap
    >>> print(bootstrap(np.median, np.arange(101.0)))
    50.0 ± 9.5
    """
    rng = np.random.default_rng(0)
    equally_long = [list(group) for _, group in groupby(strata, key=len)]

    def resample() -> Iterator[np.ndarray]:
        for group in equally_long:
            rows = len(group[0])
            drawn = rng.integers(rows, size=(len(group), rows))
            yield from map(getitem, group, drawn)

    with np.errstate(all="ignore"):
        value = float(statistic(*strata))
        resampled = [statistic(*resample()) for _ in range(RESAMPLES)]
    return _percentile_interval(value, resampled, fewest_rows=min(map(len, strata)))


def _percentile_interval(value: float, resampled: list[float], fewest_rows: int) -> Estimate:
    if fewest_rows < 2 or not np.isfinite([value, *resampled]).all():
        return Estimate(value, -math.inf, math.inf)
    low, high = np.quantile(resampled, [0.025, 0.975])
    return Estimate(value, float(low), float(high))


def interquartile_mean(scores: Sequence[np.ndarray]) -> Estimate:
    """The mean of the middle half of several worlds' scores, with a stratified bootstrap interval.

    Parameters
    ----------
    scores : sequence of numpy.ndarray
        For each world, a score for each run. Each world gives the same number of its first runs,
        at most 2,000, so that none outweighs another.

    Returns
    -------
    Estimate
        The interquartile mean and its 95% interval.

    References
    ----------
    Agarwal et al. (2021). Deep Reinforcement Learning at the Edge of the Statistical Precipice.

    Examples
    --------
    One wild run does not move it.

    >>> import numpy as np
    >>> from tftrun.stats.intervals import interquartile_mean
    >>> interquartile_mean([np.array([1.0, 2, 3, 4]), np.array([5.0, 6, 7, 800])]).mean
    4.5
    """
    runs = min(MOST_RESAMPLED_RUNS, *map(len, scores))
    pooled = np.concatenate([world[:runs] for world in scores])
    world_starts = np.arange(len(pooled)) // runs * runs
    batch = max(1, _VALUES_IN_A_BATCH // len(pooled))
    rng = np.random.default_rng(0)
    resampled: list[float] = []
    with np.errstate(all="ignore"):
        value = float(_middle_means(pooled))
        while len(resampled) < RESAMPLES:
            shape = min(batch, RESAMPLES - len(resampled)), len(pooled)
            drawn = world_starts + rng.integers(runs, size=shape)
            resampled += _middle_means(pooled[drawn]).tolist()
    return _percentile_interval(value, resampled, fewest_rows=runs)


def _middle_means(rows: np.ndarray) -> np.ndarray:
    count = rows.shape[-1]
    quarter = count // 4
    return np.sort(rows)[..., quarter : count - quarter].mean(axis=-1)
