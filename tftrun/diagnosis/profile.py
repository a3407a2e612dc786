"""What is found in one arm, in the terms of its file."""

import math
from typing import NamedTuple

import numpy as np

from tftrun.core.types import Array
from tftrun.data.records import Log, Table
from tftrun.data.timeline import Timeline
from tftrun.diagnosis.arms import Observed, movement_of
from tftrun.diagnosis.curves import curves, levels_at, spectrum, stretch_starts
from tftrun.diagnosis.tracking import best_tracker
from tftrun.stats.periods import Cycle
from tftrun.stats.shared_shift import shift_scores
from tftrun.stats.spectra import LEAST_STEPS, drift_entropy, unpredictability

_COMPARED_TIMES = 601
_MOST_PERIODS = 3
"""How many an arm's row lists."""
_CALENDAR_SECONDS = (3600, 86400, 7 * 86400, 365.2425 * 86400)
_LATEST_VALUES = 2**16
"""SD and unpredictability are those of this many."""


class Change(NamedTuple):
    arm: str
    row: int
    """The first of the new level, counted from 1."""
    time: str
    before: float
    after: float


class Period(NamedTuple):
    arm: str
    steps: float
    duration: str


class ArmProfile:
    """It keeps nothing that grows with the file."""

    def __init__(self, name: str, seen: Observed, data: Table | Log, times: Array) -> None:
        """`times` are those at which the arms are compared."""
        timeline = data.timeline
        is_logged = isinstance(data, Log)
        movement = movement_of(seen, len(data.arms))
        self.name = name
        self.lack = seen.lack
        self.movement = movement._replace(wave=np.zeros(0))
        self.cycles = [_rounded(each, movement.sigma, seen, timeline) for each in movement.cycles]
        self.changes = []
        for step in movement.steps:
            row = int(seen.rows[step.start])
            self.changes.append(Change(name, row + 1, timeline.label(row), step.before, step.after))

        starts = stretch_starts(seen, timeline.positions[-1], is_logged)
        self.levels = levels_at(times, seen, movement, starts)
        self.curves = curves(seen, movement, starts, is_logged)
        self.shift_scores = shift_scores(seen.series, times) if is_logged else None
        self.spectrum = spectrum(seen) if self.cycles else None

        # A log's pull is one of its rows, and a pull of counts is all of one row's trials.
        self.pulls = int(seen.trials.sum()) if is_logged else len(seen.rows)
        self.span = max(float(np.ptp(seen.series.times)), 1.0)
        self.sigma = movement.sigma * math.sqrt(self.pulls / len(seen.rows))
        is_shared = isinstance(data, Table) and data.trials is None
        pulls_a_step = max(self.pulls - 1, 1) / self.span / (len(data.arms) if is_shared else 1)
        self.tracker = best_tracker(movement, self.sigma, pulls_a_step)
        self.values_columns = _values_columns(seen) if is_shared else {}

    @property
    def drifts(self) -> bool:
        return bool(self.movement.q or self.movement.slope)

    def moves(self) -> str:
        """In a word or two."""
        movement = self.movement
        kinds = {
            "rises": movement.slope > 0,
            "falls": movement.slope < 0,
            "wanders": movement.q > 0,
            "cycles": bool(self.cycles),
            "jumps": bool(self.changes),
        }
        found = ", ".join(kind for kind, is_found in kinds.items() if is_found)
        return self.lack or found or "still"

    def row(self, data: Table | Log, gap: float | None) -> dict[str, object]:
        """`gap` is the typical one between the two best arms, where there is one."""
        row: dict[str, object] = {"arm": self.name, "moves": self.moves()}
        is_logged = isinstance(data, Log)
        pull_rate = self.pulls / len(data.values)
        if is_logged:
            row |= {"pulls": self.pulls, "pull rate": pull_rate}
        if not self.lack:
            row |= {"noise σ": self.sigma, "drift q": self.movement.q}
        if self.tracker:
            row |= {"gain": self.tracker.gain, "window": self.tracker.window}
            row["error"] = self.tracker.error
        if is_logged and self.tracker:
            row["drift rate ρ"] = math.hypot(math.sqrt(self.movement.q), self.movement.slope)
            row["tempo"] = pull_rate * self.tracker.gain
        if is_logged and not self.lack and gap is not None:
            row["persists"] = "no" if self.tracker and self.tracker.error > gap else "yes"
        if self.cycles:
            lengths = [data.timeline.duration(cycle.period) for cycle in self.cycles]
            row["periods"] = ", ".join(lengths[:_MOST_PERIODS])
        return row | self.values_columns


def compared_rows(data: Table | Log) -> np.ndarray:
    """Those at whose times the arms are compared."""
    return np.linspace(0, len(data.values) - 1, _COMPARED_TIMES).astype(int)


def _rounded(cycle: Cycle, sigma: float, seen: Observed, timeline: Timeline) -> Cycle:
    """With the period of the calendar, or of whole steps, if it cannot be told from that."""
    standard_error = 0.8 * sigma / cycle.amplitude / math.sqrt(len(seen.rows))  # in cycles
    span = np.ptp(seen.series.times)
    calendar = [each / timeline.step for each in _CALENDAR_SECONDS] if timeline.is_dated else []
    for period in [*calendar, round(cycle.period)]:
        if abs(span / period - span / cycle.period) < min(3 * standard_error + 0.05, 0.4):
            return cycle._replace(period=round(float(period), 9))
    return cycle


def _values_columns(seen: Observed) -> dict[str, object]:
    """What is measured on a table's values as they are."""
    values = seen.series.values
    columns: dict[str, object] = {"mean": float(values.mean())}
    if len(values) >= LEAST_STEPS and not seen.lack:
        latest = values[-_LATEST_VALUES:, None]
        from_start = (latest - latest[0]) / (latest.std() or 1)
        columns["SD"] = drift_entropy(abs(from_start))
        columns["unpredictability"] = unpredictability(from_start)
    return columns
