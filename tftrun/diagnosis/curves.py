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
    length = len(series.values)
    width = _values_a_point(arm, movement, is_logged)
    changes = [step.start for step in movement.steps]
    edges = np.unique([*starts, *changes, length])

    bins, level_times, level_values, level_starts = [], [], [], []
    for start, stop in pairwise(edges):
        count = max(round((stop - start) / width), 1)
        bins.append(start + np.arange(count) * (stop - start) // count)
        points = 2 + _POINTS * (stop - start) // length
        times = np.linspace(series.times[start], series.times[stop - 1], points)
        level_times.append(times)
        level_values.append(np.interp(times, movement.levels.times, movement.levels.values))
        level_starts.append(np.full(points, start))

    firsts = np.concatenate(bins)
    means = series.binned(firsts)
    level_stretches = starts.searchsorted(np.concatenate(level_starts), side="right")
    return Curves(
        Curve(means.times, means.values, starts.searchsorted(firsts, side="right")),
        Curve(np.concatenate(level_times), np.concatenate(level_values), level_stretches),
        is_averaged=len(firsts) < arm.trials.sum(),
    )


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
