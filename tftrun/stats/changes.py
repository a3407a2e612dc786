"""Decides which steps in a series are changes, by comparing the accounts that can be given of it.

A plain test finds steps in any level that moves. So its steps are listed only if they explain the
series better than a random walk, a trend and noise with a memory do. An account's cost is its
deviance, plus a price for each thing that it fits.
"""

from typing import NamedTuple

import numpy as np
from scipy.signal import find_peaks
from scipy.special import chdtri

from tftrun.core.types import Array
from tftrun.stats.level import Level, fit_walk, still_deviance
from tftrun.stats.noise import Memory, fit_memory
from tftrun.stats.series import LEAST_VARIANCE, Series
from tftrun.stats.steps import SHORTEST, StepTest

_CHANGE_PRICE = 13.0
_WEAK_CHANGE_PRICE = 3.0
"""One change to a still level gets this price instead, and is in doubt if it needs to."""
_TREND_PRICE = 5.0
"""For a trend on top of a walk. A trend alone is free, as a walk alone is."""
_MEMORY_PRICE = 5.0
_NOISIER = 1.5
"""A variance this many times the pooled one is taken to be really higher."""
_JUMP_ROUNDS = 5
_LEAST_JUMP_SCORE = 2.5
_NEARBY = 15
"""The values on each side of a change that show how noisy the series is there."""


class Account(NamedTuple):
    """An explanation of a series."""

    changes: list[int]
    """The first index of each new level."""
    sizes: Array
    deviance: float
    """It includes the price of all but the changes."""
    doubtful: tuple[int, ...] = ()
    """The changes that a gradual movement explains about as well."""
    may_be_steps: bool = False
    """Whether several steps explain its gradual movement about as well."""

    @property
    def cost(self) -> float:
        return self.deviance + _CHANGE_PRICE * len(self.changes)

    def staircase(self, length: int) -> Array:
        """At each index, the sum of the jumps so far."""
        return _staircase(self.changes, self.sizes, length)


def find_changes(test: StepTest, is_sparse: bool) -> Account:
    """A sparse series is mostly one value, so its variance has to follow its mean."""
    series = test.series
    steps = test.find()
    if not steps:
        return Account([], np.zeros(0), still_deviance(series))
    gradual = _gradual_account(test)
    steps, memory = _beyond_the_noise(series, steps, test.threshold, is_sparse)
    if not steps:
        return gradual

    levels = series.steps(steps)
    deviance = still_deviance(series.minus(levels)) - max(memory.gain - _MEMORY_PRICE, 0)
    stepwise = Account(steps, np.diff(levels)[np.array(steps) - 1], deviance)
    shortfall = stepwise.cost - gradual.cost
    if memory.gain > _MEMORY_PRICE:
        shortfall = max(shortfall, _shortfall_to_walk_with_memory(series, stepwise, gradual))
    if shortfall <= 0:
        return stepwise
    if shortfall > _CHANGE_PRICE - _WEAK_CHANGE_PRICE:
        return gradual
    weak = [step for step in steps if _is_far(step, gradual.changes)]
    if len(weak) > 1:
        return gradual._replace(may_be_steps=True)
    return stepwise._replace(doubtful=tuple(weak))


def _shortfall_to_walk_with_memory(series: Series, stepwise: Account, gradual: Account) -> float:
    """Steps must not win just because they alone may have AR(1) noise, so filter it from both."""
    length = len(series.values)
    noise = series.minus(stepwise.staircase(length))
    residuals = noise.residuals()
    correlation = residuals[1:] @ residuals[:-1] / (residuals @ residuals)

    def filtered(each: Series) -> Series:
        return each.part(1).minus(correlation * each.values[:-1])

    walk = fit_walk(filtered(series.minus(gradual.staircase(length))))
    extra_changes = len(stepwise.changes) - len(gradual.changes)
    return still_deviance(filtered(noise)) + _CHANGE_PRICE * extra_changes - walk.deviance


def _staircase(changes: list[int], sizes: Array, length: int) -> Array:
    return np.repeat(np.append(0, sizes.cumsum()), np.diff([0, *changes, length]))


def _beyond_the_noise(
    series: Series, steps: list[int], threshold: float, is_sparse: bool
) -> tuple[list[int], Memory]:
    """Drop the steps that a memory in the noise explains, or more noise on one side."""
    while steps:
        residuals = series.minus(series.steps(steps)).residuals()
        if residuals @ residuals < LEAST_VARIANCE * series.weights.sum():
            break
        memory = fit_memory(residuals)
        starts = np.array([0, *steps])
        levels = series.binned(starts)
        squares = np.add.reduceat(residuals**2, starts)
        counts = np.diff(starts, append=len(residuals))

        pooled = _pair_sums(squares) / (_pair_sums(counts) - 2) * _pair_sums(1 / levels.weights)
        variances = pooled * memory.inflation if memory.gain > _MEMORY_PRICE / 2 else 0 * pooled
        if not is_sparse:
            own = squares / (counts - 1)
            nearby = np.array([_mean_square_near(step, residuals) for step in steps])
            welch = _pair_sums(own / levels.weights)
            welch = np.maximum(welch, nearby * _pair_sums(1 / levels.weights))
            variances = np.maximum(variances, np.where(welch > _NOISIER * pooled, welch, 0))
        scores = np.diff(levels.values) ** 2 / np.maximum(variances, LEAST_VARIANCE)
        weakest, _ = find_peaks(np.pad(-scores, 1, constant_values=-np.inf), height=-threshold)
        if not len(weakest):
            return steps, memory
        steps = np.delete(steps, weakest - 1).tolist()
    return steps, Memory(gain=0.0, inflation=1.0)


def _pair_sums(values: Array) -> Array:
    return values[1:] + values[:-1]


def _gradual_account(test: StepTest) -> Account:
    """The best account with a level that moves, and any jumps that stand out even from that."""
    series = test.series
    changes, sloped = _jumps(series, test.level)
    sizes = _sizes(series, changes, sloped)
    if changes:  # skewed noise must not pass for a jump
        stairs = _staircase(changes, sizes, len(series.values))
        at_rest = series.minus(sloped.smoothed - stairs)
        confirmed = StepTest(at_rest, test.level).settled(changes)
        if confirmed != changes:
            changes = [change for change in changes if not _is_far(change, confirmed)]
            sloped = fit_walk(series, changes, has_trend=True)
            sizes = _sizes(series, changes, sloped)

    rest = series.minus(_staircase(changes, sizes, len(series.values)))
    deviances = [
        fit_walk(series, changes).deviance,
        sloped.deviance + _TREND_PRICE,
        still_deviance(rest.minus(rest.trend())),
        still_deviance(rest) - fit_memory(rest.residuals()).gain + _MEMORY_PRICE / 2,
    ]
    return Account(changes, sizes, min(deviances))


def _sizes(series: Series, changes: list[int], fit: Level) -> Array:
    moves = np.diff(fit.smoothed) - fit.slope * np.diff(series.times)
    return moves[np.array(changes, int) - 1]


def _jumps(series: Series, level: float) -> tuple[list[int], Level]:
    """Those that a walk with a trend does not explain, and the fit with them."""
    threshold = chdtri(1, level / len(series.values))  # Bonferroni's correction
    changes: list[int] = []
    fit = fit_walk(series, has_trend=True)
    for _ in range(_JUMP_ROUNDS):  # a large jump inflates the fitted walk, and hides smaller ones
        scores = np.append(0, fit.jumps**2)
        for edge in (0, *changes, len(scores)):
            scores[max(edge - SHORTEST + 1, 0) : edge + SHORTEST] = 0
        if scores.max() < _LEAST_JUMP_SCORE**2:
            break
        peaks, _ = find_peaks(scores, threshold, prominence=threshold, distance=SHORTEST)
        candidates = peaks.tolist() or [int(scores.argmax())]
        trial = fit_walk(series, sorted(changes + candidates), has_trend=True)
        if len(candidates) == 1:
            scores[candidates] = fit.deviance - trial.deviance
        new = []
        for candidate in candidates:
            noise_there = _mean_square_near(candidate, trial.innovations)
            if scores[candidate] > threshold * max(noise_there, 1):
                new.append(candidate)
        if not new:
            break
        changes = sorted(changes + new)
        fit = trial if new == candidates else fit_walk(series, changes, has_trend=True)
    return changes, fit


def _mean_square_near(index: int, errors: Array) -> float:
    nearby = errors[max(index - _NEARBY, 0) : index + _NEARBY]
    return float(nearby @ nearby / len(nearby))


def _is_far(index: int, changes: list[int]) -> bool:
    return all(abs(index - change) >= SHORTEST for change in changes)
