"""Reduces an arm to the few hundred points that its figures need."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tftrun.core.types import Array
from tftrun.diagnosis.arms import Observed
from tftrun.stats.movement import Movement
from tftrun.stats.periods import Periodogram

_POINTS = 400
"""About the most on a line."""
_LONG_GAP = 0.02
"""A line breaks at a gap of this share of the whole time, if that is unusual for the arm."""
_EVENTS_A_POINT = 12
_LEAST_POINTS = 4


class Curve(NamedTuple):
    """Times are in steps. A line is broken between one stretch and the next."""

    times: Array
    values: Array
    stretches: np.ndarray


class Curves(NamedTuple):
    means: Curve
    """Local means of the values."""
    level: Curve
    """The fitted level, without its cycles."""
    is_averaged: bool


def stretch_starts(arm: Observed, span: float, is_logged: bool) -> np.ndarray:
    """The index of the first value, and of each that follows a long gap or an absence."""
    gaps = np.diff(arm.series.times)
    if not len(gaps):
        return np.array([0])
    sample = slice(None, None, 1 + len(gaps) // _POINTS)
    # A log's arm is pulled at random, so its gaps vary far more than a table's.
    unusual = 20 * gaps.mean() if is_logged else 4 * np.median(gaps[sample])
    breaks = gaps > max(_LONG_GAP * span, unusual)
    if not is_logged:
        skips = np.diff(arm.rows)
        breaks |= (skips > 1.5 * np.median(skips[sample])) & (gaps > span / _POINTS)
    return np.append(0, np.flatnonzero(breaks) + 1)


def levels_at(times: Array, arm: Observed, movement: Movement, starts: np.ndarray) -> Array:
    """With the cycles. It is NaN outside the stretches that begin at `starts`."""
    seen = arm.series.times
    levels = np.interp(times, movement.levels.times, movement.levels.values)
    levels += np.interp(times, seen, movement.wave)
    stretches = seen[starts].searchsorted(times, side="right") - 1
    ends = seen[np.append(starts[1:], len(seen)) - 1]
    return np.where((stretches >= 0) & (times <= ends[stretches]), levels, np.nan)


def curves(arm: Observed, movement: Movement, starts: np.ndarray, is_logged: bool) -> Curves:
    series = arm.series._replace(weights=arm.trials)
    width = _values_a_point(arm, movement, is_logged)
    edges = np.unique([*starts, *(step.start for step in movement.steps), len(series.values)])
    pieces = [(start, series.times[start:stop]) for start, stop in pairwise(edges)]
    firsts = np.concatenate([start + _bins(times, width, is_logged) for start, times in pieces])
    stretches = starts.searchsorted(firsts, side="right")
    binned = series.binned(firsts)
    means = Curve(binned.times, binned.values, stretches)

    if is_logged and not (movement.steps or movement.q or movement.slope):
        # One flat line would compare arms by pulls that fell at different times.
        level = means
    elif movement.cycles and movement.q:
        # The walk takes up what is left of the cycles, which would alias unless it is averaged.
        walk = np.interp(series.times, movement.levels.times, movement.levels.values)
        level = means._replace(values=series._replace(values=walk).binned(firsts).values)
    else:
        level = _sampled_level(series.times, movement, edges, starts)
    return Curves(means, level, is_averaged=len(firsts) < arm.trials.sum())


def _bins(times: Array, width: float, is_logged: bool) -> np.ndarray:
    """The first value of each. A log's bins are even in time, since its pulls may not be."""
    count = max(round(len(times) / width), 1)
    if is_logged:
        return np.unique(times.searchsorted(np.linspace(times[0], times[-1], count, False)))
    return np.arange(count) * len(times) // count


def _sampled_level(seen: Array, movement: Movement, edges: np.ndarray, starts: np.ndarray) -> Curve:
    """With a point on each side of every edge, so that a change is drawn as a step."""
    times, stretches = [], []
    for start, stop in pairwise(edges):
        points = 2 + _POINTS * (stop - start) // len(seen)
        times.append(np.linspace(seen[start], seen[stop - 1], points))
        stretches.append(np.full(points, starts.searchsorted(start, side="right")))
    joined = np.concatenate(times)
    values = np.interp(joined, movement.levels.times, movement.levels.values)
    return Curve(joined, values, np.concatenate(stretches))


def _values_a_point(arm: Observed, movement: Movement, is_logged: bool) -> float:
    """Enough that noise does not hide the level, and that a short cycle does not alias."""
    series = arm.series
    length = len(series.values)
    width = max(length / _POINTS, 1)
    if arm.are_shares or 0 < arm.events < length / 2:
        points = max(min(arm.events / _EVENTS_A_POINT, 3 * arm.events**0.4), _LEAST_POINTS)
        width = max(width, length / points)
    elif is_logged or length > _POINTS:
        signal = np.ptp(movement.levels.values) + np.ptp(movement.wave)
        needed = (8 * movement.sigma / signal) ** 2 if signal else math.inf
        width = max(width, min(needed, math.sqrt(length) / 2))
    if movement.cycles and width > 1:
        period = movement.cycles[0].period * length / (series.times[-1] - series.times[0])
        if period < 4 * width:
            return period * math.ceil(width / period)
    return math.ceil(width)


def spectrum(arm: Observed) -> tuple[Array, Array]:
    """Periods in steps, evenly spread on a log scale, and the greatest amplitude near each."""
    periodogram = Periodogram(arm.series.minus(arm.series.trend()))
    starts = np.unique(np.geomspace(4, len(periodogram.power) - 1, _POINTS).astype(int))
    power = np.maximum.reduceat(periodogram.power, starts)
    return 2 * periodogram.span / starts, 2 * np.sqrt(power / periodogram.cells)
