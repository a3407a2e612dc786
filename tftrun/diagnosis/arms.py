"""Each arm of a table or a log as a series of its own, and how that series moves."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tftrun.core.types import Array
from tftrun.data.records import Log, Table
from tftrun.stats.movement import LEAST_VALUES, MOST_BINS, Movement, find_movement, no_movement
from tftrun.stats.series import Series, effective_trials

SIGNIFICANCE = 0.01
"""The chance that still arms show any change. That of any period, and of any drift, is the same."""
LEAST_EVENTS = 10
_RARE = 0.2
"""Fewer events than `LEAST_EVENTS` are still enough if they are this share of the pulls."""
_LEAST_PULLS = 20
_BINS_IN_ALL = 400_000
_LEAST_BINS = 500


class Observed(NamedTuple):
    """What was seen of one arm. The pulls that share a time make one value of the series."""

    series: Series
    rows: np.ndarray
    """For each value, the first row of the file that has its time."""
    trials: Array
    """For each value, the trials or the pulls behind it."""
    events: float
    """Of 0/1 outcomes, how many are the rarer. Of others, how many are not 0."""
    are_shares: bool = False
    """Whether the values are successes over trials."""

    @property
    def lack(self) -> str:
        """Why nothing can be said of how it moves, if that is so."""
        values = self.series.values
        is_rare = self.events < min(LEAST_EVENTS, _RARE * self.trials.sum())
        if len(values) and is_rare and (self.events or self.are_shares):
            return "too few events"
        if len(values) < LEAST_VALUES or self.trials.sum() < _LEAST_PULLS:
            return "too few times"
        return ""


def observed_arms(data: Table | Log) -> Iterator[Observed]:
    """One at a time, since each may be large."""
    return _logged_arms(data) if isinstance(data, Log) else _table_arms(data)


def movement_of(arm: Observed, arms: int) -> Movement:
    """`arms` is how many share the chance of a false alarm, and the time that a search takes."""
    if arm.lack:
        return no_movement(arm.series)
    most_bins = int(np.clip(_BINS_IN_ALL // arms, _LEAST_BINS, MOST_BINS))
    has_trials = arm.are_shares and arm.trials.max() > 1
    return find_movement(arm.series, SIGNIFICANCE / arms, has_trials, most_bins)


def _table_arms(table: Table) -> Iterator[Observed]:
    are_shares = holds_shares(table.values, table.trials)
    for index in range(len(table.arms)):
        column = np.ascontiguousarray(table.values[:, index], dtype=float)
        rows = np.flatnonzero(~np.isnan(column))
        values = column[rows]
        trials = np.ones(len(rows)) if table.trials is None else table.trials[rows, index] * 1.0
        series = Series(table.timeline.positions[rows], values, effective_trials(values, trials))
        yield Observed(series, rows, trials, _events(values, trials, are_shares), are_shares)


def rows_by_arm(log: Log) -> list[np.ndarray]:
    order = np.argsort(log.actions.astype(np.min_scalar_type(len(log.arms))), kind="stable")
    ends = np.bincount(log.actions, minlength=len(log.arms)).cumsum()
    return np.split(order, ends[:-1])


def _logged_arms(log: Log) -> Iterator[Observed]:
    are_shares = holds_shares(log.values, None)
    positions = log.timeline.positions
    has_ties = bool((positions[1:] == positions[:-1]).any())
    for rows in rows_by_arm(log):
        series = Series(positions[rows], log.values[rows].astype(float), np.ones(len(rows)))
        trials = series.weights
        events = _events(series.values, trials, are_shares)
        if has_ties:
            series = series.binned(np.flatnonzero(np.diff(series.times, prepend=-1)))
            rows = positions.searchsorted(positions[rows][series.weights.cumsum().astype(int) - 1])
            trials = series.weights
            series = Series(positions[rows], series.values, effective_trials(series.values, trials))
        yield Observed(series, rows, trials, events, are_shares)


def holds_shares(values: Array, trials: Array | None) -> bool:
    """Whether they are successes over trials. A reward for each trial may also be money."""
    if ((values < 0) | (values > 1)).any():
        return False
    successes = values if trials is None else values * trials
    return not (abs(successes - successes.round()) > 1e-6).any()


def _events(values: Array, trials: Array, are_shares: bool) -> float:
    if are_shares:
        return round(float(min(values @ trials, (1 - values) @ trials)))
    return int(np.count_nonzero(values))
