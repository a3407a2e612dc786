"""Finds the steps in a level that is otherwise still, by CUSUM tests and binary segmentation.

The likelihood is that of the series' own distribution, tilted exponentially to each mean. That is
the binomial likelihood for 0/1 values, and close to the Gaussian one for Gaussian values. For rare
events and skewed noise it keeps the rate of false alarms, which a z-score does not.
"""

import math
from collections import deque
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtri, ndtr, rel_entr

from tftrun.core.types import Array
from tftrun.stats.series import LEAST_VARIANCE, Series

SHORTEST = 3
"""The fewest values that a level lasts for."""
_MOST_STEPS = 200
_BUMP_SHARE = 0.25
"""The share of the false alarms that is spent on levels which come back."""
_TILTS = np.sinh(np.linspace(-7, 7, 41)) / 20
_HISTOGRAM_BARS = 128


class Shares(NamedTuple):
    """For a series of successes over trials: the values that stand for none and all of them."""

    none: float
    all: float
    dispersion: float = 1.0
    """A value's variance over the binomial one, with its weight as the number of trials."""

    def fitted(self, series: Series) -> "Shares":
        """With the dispersion of the differences between neighbours, or 1 if that is less."""
        inverse_trials = 1 / series.weights[1:] + 1 / series.weights[:-1]
        variance = float(np.mean(np.diff(series.values) ** 2 / inverse_trials))
        mean = series.mean()
        binomial = max((mean - self.none) * (self.all - mean), LEAST_VARIANCE)
        return self._replace(dispersion=max(variance / binomial, 1.0))


class StepTest:
    """The evidence for steps in a series. `level` is the chance of any false one."""

    def __init__(self, series: Series, level: float, shares: Shares | None = None) -> None:
        self.series = series
        self.level = level
        self.shares = shares.fitted(series) if shares else None
        self.threshold = _cusum_threshold(len(series.values), (1 - _BUMP_SHARE) * level)

    def find(self) -> list[int]:
        """The first index of each new level."""
        size = len(self.series.values)
        bump_threshold = chdtri(1, _BUMP_SHARE * self.level / max(len(_bumps(size)[0]), 1))
        found: list[int] = []
        segments = deque([(0, size)])
        while segments and len(found) < _MOST_STEPS:
            start, stop = segments.popleft()
            if stop - start < 2 * SHORTEST:
                continue
            segment = _Segment(self.series.part(start, stop), self.shares)
            cuts, evidence = segment.best_step()
            if evidence < self.threshold:
                cuts, evidence = segment.best_bump()
                if evidence < bump_threshold:
                    continue
            edges = [start, *(start + cut for cut in cuts), stop]
            found += edges[1:-1]
            segments += pairwise(edges)
        return self.settled(sorted(found)) if len(found) > 1 else found

    def settled(self, changes: list[int]) -> list[int]:
        """Move each to its best place between its neighbours, or drop it if it has none."""
        kept = [0]
        for stop in [*changes, len(self.series.values)][1:]:
            segment = _Segment(self.series.part(kept[-1], stop), self.shares)
            (cut,), evidence = segment.best_step()
            if evidence >= self.threshold:
                kept.append(kept[-1] + cut)
        return kept[1:] if len(kept) > len(changes) else self.settled(kept[1:])


def likeliest_step(series: Series) -> int:
    """The index at which a new level fits best, however weakly."""
    cuts = np.arange(1, len(series.values))
    return int(cuts[_Segment(series, None).deviances(np.zeros_like(cuts), cuts).argmax()])


class _Segment:
    """A stretch of a series, and the evidence that part of it has a mean of its own."""

    def __init__(self, series: Series, shares: Shares | None) -> None:
        self.size = len(series.values)
        self.shares = shares
        self.mean = series.mean()
        centred = series.values - self.mean
        self.sums = np.concatenate([[0], np.cumsum(centred * series.weights)])
        self.weights = np.concatenate([[0], np.cumsum(series.weights)])
        residuals = centred * np.sqrt(series.weights)
        self.variance = residuals @ residuals / self.size
        self.is_constant = self.variance * self.size < LEAST_VARIANCE * self.weights[-1]
        if not self.is_constant:
            self.means, self.roots = _tilted(residuals / math.sqrt(self.variance))

    def best_step(self) -> tuple[list[int], float]:
        cuts = np.arange(SHORTEST, self.size - SHORTEST + 1)
        deviances = self.deviances(np.zeros_like(cuts), cuts)
        return [int(cuts[deviances.argmax()])], deviances.max()

    def best_bump(self) -> tuple[list[int], float]:
        starts, stops = _bumps(self.size)
        if not len(starts):
            return [], 0.0
        deviances = self.deviances(starts, stops)
        best = deviances.argmax()
        return [int(starts[best]), int(stops[best])], deviances[best]

    def deviances(self, starts: np.ndarray, stops: np.ndarray) -> Array:
        """Twice the log likelihood ratio, for each interval against the rest of the segment."""
        if self.is_constant:
            return np.zeros(len(starts))
        excess = self.sums[stops] - self.sums[starts]
        weight_inside = self.weights[stops] - self.weights[starts]
        weight_outside = self.weights[-1] - weight_inside
        scores = excess / np.sqrt(self.variance * weight_inside * weight_outside / self.weights[-1])

        # The total of the residuals that gives such a score, if their weights are equal.
        inside = stops - starts
        outside = self.size - inside
        total = scores * np.sqrt(inside * outside / self.size)
        deviances = inside * np.interp(total / inside, self.means, self.roots) ** 2
        deviances += outside * np.interp(-total / outside, self.means, self.roots) ** 2
        deviances *= 1 - 2 / self.size  # Bartlett's correction, for the fitted variance
        if self.shares:
            binomial = self._binomial(self.shares, excess, weight_inside)
            binomial += self._binomial(self.shares, -excess, weight_outside)
            deviances = np.minimum(deviances, binomial / self.shares.dispersion)
        return deviances

    def _binomial(self, shares: Shares, excess: Array, trials: Array) -> Array:
        span = shares.all - shares.none
        overall = min(max((self.mean - shares.none) / span, 1e-12), 1 - 1e-12)
        own = (overall + excess / trials / span).clip(0, 1)
        return 2 * trials * (rel_entr(own, overall) + rel_entr(1 - own, 1 - overall))


def _tilted(residuals: Array) -> tuple[Array, Array]:
    """The means that tilting reaches, and the signed root of one value's deviance at each."""
    values = residuals - residuals.sum() / len(residuals)
    counts: np.ndarray = np.ones(len(values))
    if len(values) > _HISTOGRAM_BARS:
        lowest = values.min()
        bars = ((values - lowest) * (_HISTOGRAM_BARS / (values.max() - lowest))).astype(int)
        counts = np.bincount(bars)
        values = np.bincount(bars, values)[counts > 0] / counts[counts > 0]
        counts = counts[counts > 0]
    peaks = _TILTS * np.where(_TILTS > 0, values.max(), values.min())
    masses = np.exp(_TILTS[:, None] * values - peaks[:, None])
    totals = masses @ counts
    means = masses @ (counts * values) / totals
    divergences = _TILTS * means - peaks - np.log(totals / len(residuals))
    return means, np.sign(_TILTS) * np.sqrt(2 * abs(divergences))


@lru_cache(maxsize=256)
def _bumps(size: int) -> tuple[np.ndarray, np.ndarray]:
    """The starts and stops of inner intervals, enough to come close to any."""
    starts, stops = [np.zeros(0, int)], [np.zeros(0, int)]
    width = SHORTEST + 1
    while width <= size - 2 * SHORTEST:
        starts.append(np.arange(SHORTEST, size - SHORTEST - width + 1, 1 + width // 5))
        stops.append(starts[-1] + width)
        width += 1 + width // 3
    return np.concatenate(starts), np.concatenate(stops)


@lru_cache(maxsize=256)
def _cusum_threshold(size: int, level: float) -> float:
    """The deviance that the best of all cuts exceeds with this chance, in white noise.

    The chance is Siegmund's approximation: the expected number of clusters of cuts over it.
    """
    cuts = np.arange(SHORTEST, size - SHORTEST + 1)
    spacings = size / (cuts * (size - cuts))

    def density(z: Array | float) -> Array:
        return np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)

    def excess_chance(z: float) -> float:
        half = z * np.sqrt(spacings) / 2
        overshoots = (ndtr(half) - 0.5) / half / (half * ndtr(half) + density(half))
        return 2 * ndtr(-z) + z * density(z) * (spacings @ overshoots) - level

    return brentq(excess_chance, 1, 10, xtol=0.005) ** 2
