"""The value of each arm in a table, where the arms can be compared row by row."""

import math

import numpy as np

from tftrun.core.types import Array
from tftrun.data.holes import lifetimes
from tftrun.data.records import Table
from tftrun.diagnosis.arms import holds_shares
from tftrun.diagnosis.evidence import Span
from tftrun.stats.intervals import Estimate, Sample
from tftrun.stats.means import Mean, difference, overdispersion
from tftrun.stats.weighted import Weighted

_BLOCKS = 20


class TableEvidence:
    """In counts, a row weighs as much as all its trials, whichever arm had them. So an arm gains
    nothing from having had more of the traffic in good times."""

    obstacle: str | None = None

    def __init__(self, table: Table) -> None:
        self.arms = table.arms
        self.timeline = table.timeline
        self._columns = np.ascontiguousarray(table.values.T)
        self._has_counts = table.trials is not None
        self._trials = ~np.isnan(self._columns) if table.trials is None else table.trials.T
        self._weights = np.ones(len(table.values)) if table.trials is None else table.trials.sum(1)
        self.spans = _spans(self._trials)
        self.events = self._count_events() if holds_shares(table.values, table.trials) else None
        self.method = "Intervals allow for neighbouring rows being alike."
        if self._has_counts:
            self.method = f"Each row weighs as much as all its trials. {self.method}"

    def value(self, arm: int) -> Estimate:
        seen = self._seen(self._columns[arm], start=0)
        observed = _mean_over_time(seen)
        if self.events is None:
            return observed.interval()
        binomial = self._binomial(arm, seen.rows)
        return binomial.widened(*overdispersion(observed, binomial.variance)).interval()

    def details(self, arm: int) -> dict[str, object]:
        return {"trials" if self._has_counts else "rows": self.spans[arm].rewards}

    def mean_since(self, arm: int, start: int) -> float:
        seen = self._seen(self._columns[arm, start:], start)
        return seen.mean() if len(seen.rows) else math.nan

    def gap(self, arm: int, other: int, start: int, level: float) -> Estimate:
        gaps = self._gaps(arm, other, start)
        if not len(gaps.rows):
            return Estimate(math.nan, -math.inf, math.inf)
        observed = _mean_over_time(gaps)
        if self.events is None:
            return observed.interval(level)
        shares = [self._binomial(each, gaps.rows) for each in (arm, other)]
        widening = overdispersion(observed, sum(each.variance for each in shares))
        return difference(*(each.widened(*widening).interval(level) for each in shares))

    def shift_scores(self, arm: int, others: list[int], start: int, cuts: np.ndarray) -> Array:
        return np.array([self._gaps(arm, other, start).shifts(cuts).scores() for other in others])

    def sudden_shifts(self, arm: int, others: list[int], start: int) -> list[int]:
        rows = (self._gaps(arm, other, start).outlying_end() for other in others)
        return [row for row in rows if row is not None]

    def _gaps(self, arm: int, other: int, start: int) -> Weighted:
        return self._seen(self._columns[arm, start:] - self._columns[other, start:], start)

    def _seen(self, values: Array, start: int) -> Weighted:
        """`values` are those from this row on."""
        known = np.flatnonzero(~np.isnan(values))
        return Weighted(start + known, values[known], self._weights[start + known])

    def _binomial(self, arm: int, rows: np.ndarray) -> Mean:
        """The arm's share over these rows, if its trials were independent."""
        parts = self._weights[rows] / self._weights[rows].sum()
        value = min(float(parts @ self._columns[arm, rows]), 1.0)
        trials = 1 / float((parts**2 / self._trials[arm, rows]).sum())
        return Mean(value, value * (1 - value) / trials, trials=trials)

    def _count_events(self) -> int:
        successes = round(np.nansum(self._columns * self._trials))
        return min(successes, round(self._trials.sum()) - successes)


def _spans(trials: np.ndarray) -> list[Span]:
    """From arms × rows."""
    spans = []
    for is_alive, own_trials in zip(lifetimes(trials.T > 0).T, trials, strict=True):
        start = int(is_alive.argmax())
        spans.append(Span(start, start + int(is_alive.sum()), round(own_trials.sum())))
    return spans


def _mean_over_time(seen: Weighted) -> Mean:
    """Its variance is from blocks of rows, as for a replay."""
    value = seen.mean()
    terms = (seen.rewards - value) * seen.weights / seen.weights.mean()
    if len(terms) < 2:
        return Mean(value, 0.0, freedom=0)
    blocks = [block.mean() for block in np.array_split(terms, min(_BLOCKS, len(terms)))]
    error, count = Sample(np.array([value]), np.array(blocks)).error()
    return Mean(value, error**2, freedom=count - 1)
