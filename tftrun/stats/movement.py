"""Takes a series apart into cycles, changes, a gradual drift and noise."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from tftrun.core.types import Array
from tftrun.stats.changes import Account, find_changes
from tftrun.stats.level import Level, fit_walk, still_deviance
from tftrun.stats.periods import Cycle, find_cycles
from tftrun.stats.series import LEAST_VARIANCE, Series, without_outliers
from tftrun.stats.steps import SHORTEST, Shares, StepTest, likeliest_step

LEAST_VALUES = 8
MOST_BINS = 8000
_LATEST = 50_000
"""How many values a walk is fitted to, if it is too fast for bins."""
_LATEST_SHARE = 0.2
"""The share of the false alarms that a search in bins leaves for its last few bins."""
_TREND_GAIN = 7.0
"""How far a trend must lower a walk's deviance to be told from it."""
_CYCLE_PRICE = 10.0
_SLOW_CYCLE = 8 * SHORTEST
"""A cycle of more values than this may really be a level that changes back and forth."""


class Step(NamedTuple):
    start: int
    """The first index of the new level."""
    before: float
    after: float
    is_doubtful: bool
    """Whether a gradual movement explains it about as well."""


class Movement(NamedTuple):
    """The noise and the drift are what the cycles and the steps leave."""

    sigma: float
    """The noise of a value of average weight."""
    q: float
    slope: float
    """This and `q` are for one unit of time, and are 0 unless they are significant."""
    cycles: list[Cycle]
    steps: list[Step]
    levels: Series
    """The smoothed level without the cycles, at some of the times."""
    wave: Array
    """The sum of the cycles, at all the times."""
    may_be_steps: bool = False
    """Whether several steps explain the drift about as well."""


def no_movement(series: Series) -> Movement:
    """Of a series that is constant, or in which nothing can be sought."""
    levels = series.binned(np.array([0]))
    return Movement(0.0, 0.0, 0.0, [], [], levels, np.zeros(len(series.values)))


def find_movement(
    series: Series, level: float, are_shares: bool = False, most_bins: int = MOST_BINS
) -> Movement:
    """`level` is the chance of any false change, and that of a false cycle or a false drift.

    With `are_shares`, the values are successes over trials, and the weights are those trials. A
    series of more than `most_bins` values is searched in bins, and its changes are then placed
    exactly.
    """
    if series.values.min() == series.values.max():
        return no_movement(series)
    tamed = without_outliers(series)
    centre = tamed.mean()
    scale = float(tamed.values.std() or series.values.std())
    scaled = tamed._replace(values=(tamed.values - centre) / scale)
    shares = Shares(none=-centre / scale, all=(1 - centre) / scale) if are_shares else None
    search = _Search(level, shares, _is_sparse(series.values), most_bins)

    cycles, wave, account = search.cycles_and_changes(scaled)
    stairs = account.staircase(len(wave))
    rest = scaled.minus(wave + stairs)
    starts = _bin_starts(len(wave), most_bins, account.changes)
    drift = _drift(rest, starts, level)
    levels = Series(series.times, stairs, series.weights).binned(starts).minus(-drift.smoothed)

    noise = rest.minus(np.repeat(drift.smoothed, np.diff(starts, append=len(wave))))
    excess = (series.values - tamed.values) / scale
    variance, shifts = _with_outliers(noise, excess, drift.sigma, account.changes)
    levels = levels._replace(values=centre + scale * (levels.values + shifts[starts]))

    steps = []
    for change, first in zip(account.changes, starts.searchsorted(account.changes), strict=True):
        before, after = levels.values[first - 1 : first + 1].tolist()
        steps.append(Step(change, before, after, change in account.doubtful))
    return Movement(
        sigma=scale * math.sqrt(variance) if variance > 10 * LEAST_VARIANCE else 0.0,
        q=scale**2 * drift.q,
        slope=scale * drift.slope,
        cycles=[cycle._replace(amplitude=scale * cycle.amplitude) for cycle in cycles],
        steps=steps,
        levels=levels,
        wave=scale * wave,
        may_be_steps=account.may_be_steps,
    )


def _with_outliers(
    noise: Series, excess: Array, sigma: float, changes: list[int]
) -> tuple[float, Array]:
    """Put back what was taken off the outliers: the noise's variance, and the shift of each level.

    No one value may shift a level by more than about its standard error.
    """
    added = max(float(noise.weights @ (excess * (excess + 2 * noise.values))) / len(excess), 0.0)
    limits = sigma * math.sqrt(noise.weights.sum()) / noise.weights
    shifts = noise._replace(values=excess.clip(-limits, limits)).steps(changes)
    return (sigma**2 + added) / noise.weights.mean(), shifts


def _is_sparse(values: Array) -> bool:
    sample = values[:: 1 + len(values) // MOST_BINS]
    return bool(np.mean(sample == np.median(sample)) > 0.5)


def _bin_starts(length: int, most_bins: int, changes: list[int]) -> np.ndarray:
    """Bins of about one size, none of which straddles a change."""
    width = math.ceil(length / most_bins)
    edges = [0, *changes, length]
    starts = []
    for start, stop in pairwise(edges):
        count = min(max(round((stop - start) / width), SHORTEST), stop - start)
        starts.append(start + np.arange(count) * (stop - start) // count)
    return np.concatenate(starts)


class _Search(NamedTuple):
    """How to look for the cycles and the changes of a series that has a variance of 1."""

    level: float
    shares: Shares | None
    is_sparse: bool
    most_bins: int

    def cycles_and_changes(self, series: Series) -> tuple[list[Cycle], Array, Account]:
        """Each hides the other, so the cycles are sought again without the changes."""
        cycles, wave = find_cycles(series, self.level)
        account = self._changes(series.minus(wave))
        if account.changes:
            stairs = account.staircase(len(wave))
            had_cycles = bool(cycles)
            cycles, wave = find_cycles(series.minus(stairs), self.level)
            if cycles or had_cycles:
                account = self._changes(series.minus(wave))

        values_a_step = len(wave) / (series.times[-1] - series.times[0])
        if cycles and cycles[0].period * values_a_step > _SLOW_CYCLE:
            without_cycles = self._changes(series)
            if without_cycles.changes and without_cycles.deviance < account.deviance + _CYCLE_PRICE:
                return [], np.zeros(len(wave)), without_cycles
        return cycles, wave, account

    def _changes(self, series: Series) -> Account:
        length = len(series.values)
        if length <= self.most_bins:
            return find_changes(StepTest(series, self.level, self.shares), self.is_sparse)
        account = self._in_bins(series, [])
        if account.changes:  # a bin that straddles a change looks like a level of its own
            account = self._in_bins(series, account.changes)
        return self._with_latest_change(series, account)

    def _in_bins(self, series: Series, edges: list[int]) -> Account:
        starts = _bin_starts(len(series.values), self.most_bins, edges)
        test = StepTest(series.binned(starts), (1 - _LATEST_SHARE) * self.level, self.shares)
        account = find_changes(test, self.is_sparse)
        bounds = np.append(starts, len(series.values))
        places = {}
        for change in account.changes:
            start, stop = int(bounds[change - 1]), int(bounds[change + 1])
            is_exact = starts[change] in edges
            offset = (
                starts[change] - start if is_exact else likeliest_step(series.part(start, stop))
            )
            places[change] = start + int(offset)
        doubtful = tuple(places[change] for change in account.doubtful)
        return account._replace(changes=list(places.values()), doubtful=doubtful)

    def _with_latest_change(self, series: Series, account: Account) -> Account:
        """Bins are too coarse for a change in the last few of them, so look at the values."""
        length = len(series.values)
        blind = math.ceil(2 * SHORTEST * length / self.most_bins)
        start = max([0, length - 100 - 4 * blind, *account.changes])
        if length - start < LEAST_VALUES:
            return account
        test = StepTest(series.part(start), _LATEST_SHARE * self.level, self.shares)
        latest = find_changes(test, self.is_sparse)
        if not latest.changes or latest.doubtful or start + latest.changes[-1] < length - blind:
            return account
        change = start + latest.changes[-1]
        sizes = np.append(account.sizes, latest.sizes[-1])
        return account._replace(changes=[*account.changes, change], sizes=sizes)


def _drift(series: Series, starts: np.ndarray, level: float) -> Level:
    """The walk or the trend, if either is significant. It is smoothed in the bins."""
    bins = series.binned(starts)
    # Each of the two has half the level, and Bartlett's correction for a short series.
    threshold = chdtri(1, level / 2) * (1 + 2 / len(starts))
    still = still_deviance(bins)
    fit = fit_walk(bins)
    line = still_deviance(bins.minus(bins.trend()))
    if still - min(fit.deviance, line) < threshold:
        sigma = float(series.residuals().std(ddof=1))
        return fit._replace(q=0.0, sigma=sigma, smoothed=np.full(len(starts), bins.mean()))

    sloped = fit_walk(bins, has_trend=True)
    if line < fit.deviance and line - sloped.deviance < threshold:
        trend = bins.trend()
        slope = (trend[-1] - trend[0]) / (bins.times[-1] - bins.times[0])
        sigma = float(series.minus(series.trend()).residuals().std(ddof=2))
        return fit._replace(q=0.0, sigma=sigma, slope=float(slope), smoothed=trend)
    has_trend = fit.deviance - sloped.deviance > _TREND_GAIN
    fit = sloped if has_trend else fit
    if len(starts) == len(series.values):
        return fit

    # A mean over a bin hides the noise of one value, and part of a fast walk.
    latest = fit_walk(series.part(-_LATEST), has_trend=has_trend)
    drift_a_bin = fit.q * np.diff(bins.times).mean()
    is_fast = drift_a_bin > fit.sigma**2 / bins.weights.mean()
    return fit._replace(q=latest.q if is_fast else fit.q, sigma=latest.sigma)
