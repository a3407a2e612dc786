"""How each arm of a table or a log moves: its noise, drift, cycles and changes."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from tftrun.core.types import Array
from tftrun.data.records import Log, Table
from tftrun.data.timeline import Timeline
from tftrun.diagnosis.arms import SIGNIFICANCE, Observed, movement_of, observed_arms
from tftrun.diagnosis.curves import curves, levels_at, spectrum, stretch_starts
from tftrun.diagnosis.figures import Jump, draw_arms, draw_spectra
from tftrun.diagnosis.tracking import best_tracker, typical_gap
from tftrun.diagnosis.wording import first_few, from_to
from tftrun.report.panels import MOST_LINES
from tftrun.stats.periods import Cycle
from tftrun.stats.spectra import LEAST_STEPS, drift_entropy, unpredictability
from tftrun.store.findings import Findings

_COMPARED_TIMES = 601
"""The arms' levels are compared at this many times."""
_MOST_NAMED = 3
"""The changes or trends that a sentence spells out, and the periods that an arm lists."""
_SAME_PERIOD = 0.02
"""Two periods count as one if they differ by less than this share."""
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


class Motion(NamedTuple):
    changes: list[Change]
    """In order of time."""
    periods: list[Period]
    """Strongest first."""
    main_period: float | None
    """In steps."""


class _Arm:
    """What was found in one arm. It keeps nothing that grows with the file."""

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
            row["periods"] = ", ".join(lengths[:_MOST_NAMED])
        return row | self.values_columns


_COLUMNS = [
    *("arm", "mean", "pulls", "pull rate", "moves", "noise σ", "drift q", "drift rate ρ"),
    *("gain", "window", "error", "tempo", "persists", "SD", "unpredictability", "periods"),
]


def describe(data: Table | Log, sign: int, findings: Findings) -> Motion:
    """Add the sentences, tables and figures about the arms. `sign` is −1 if lower is better."""
    timeline = data.timeline
    times = timeline.positions[np.linspace(0, len(data.values) - 1, _COMPARED_TIMES).astype(int)]
    arms = []
    for name, seen in zip(data.arms, observed_arms(data), strict=True):
        if len(seen.rows):
            arms.append(_Arm(name, seen, data, times))
    changes = sorted((each for arm in arms for each in arm.changes), key=lambda each: each.row)
    cycles = [(arm.name, cycle) for arm in arms for cycle in arm.cycles]
    cycles.sort(key=lambda each: -each[1].amplitude)
    periods = [Period(arm, each.period, timeline.duration(each.period)) for arm, each in cycles]
    gap = typical_gap(sign * np.column_stack([arm.levels for arm in arms]))

    for sentence in _sentences(arms, changes, periods, gap, data):
        findings.say(sentence)
    _add_arms_table(arms, data, gap, findings)
    _add_changes_table(arms, findings)
    _add_figures(arms, periods, data, sign, findings)
    return Motion(changes, periods, periods[0].steps if periods else None)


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


def _sentences(
    arms: list[_Arm],
    changes: list[Change],
    periods: list[Period],
    gap: float | None,
    data: Table | Log,
) -> Iterator[str]:
    for lack in ("too few events", "too few times"):
        if names := [arm.name for arm in arms if arm.lack == lack]:
            yield f"There are {lack} to say how {_do(names, 'move')}."
    described = [arm for arm in arms if not arm.lack]
    if changes:
        yield _changes_sentence(described, changes, data.timeline)
    yield from _drift_sentences(described, data.timeline)
    if periods:
        main = periods[0]
        sharing = [each.arm for each in periods if abs(each.steps / main.steps - 1) < _SAME_PERIOD]
        yield f"The main period is {main.duration}, in {_listed(sharing, 'and')}."

    drifts = any(arm.drifts for arm in described)
    kinds = {"abrupt change": changes, "drift": drifts, "period": periods}
    absent = [kind for kind, found in kinds.items() if not found]
    if described and absent:
        others = " in the others" if len(described) < len(arms) else ""
        yield f"No {_listed(absent, 'or')} was found{others}."
    errors = {arm.name: arm.tracker.error for arm in arms if arm.tracker}
    if errors and gap is not None:
        yield _keeping_up_sentence(errors, gap, data)


def _do(names: list[str], verb: str) -> str:
    """Such as "a moves" and "a and b move"."""
    return f"{first_few(names)} {verb}s" if len(names) == 1 else f"{_listed(names, 'and')} {verb}"


def _listed(names: list[str], conjunction: str) -> str:
    if not 1 < len(names) <= 5:
        return first_few(names)
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}"


def _changes_sentence(arms: list[_Arm], changes: list[Change], timeline: Timeline) -> str:
    clauses = []
    for change in changes[-_MOST_NAMED:]:
        verb = "jumps" if change.after > change.before else "drops"
        when = f"{'on' if timeline.is_dated else 'at'} {change.time}"
        clauses.append(f"{change.arm} {verb} {from_to(change.before, change.after)} {when}")
    text = "; ".join(clauses) + "."
    if len(changes) > _MOST_NAMED:
        text = f"There are {len(changes):,} abrupt changes. The latest: {text}"
    doubted = [arm.name for arm in arms if any(step.is_doubtful for step in arm.movement.steps)]
    if doubted:
        text += f" In {_listed(doubted, 'and')}, a step cannot be told apart from a gradual drift."
    return text


def _drift_sentences(arms: list[_Arm], timeline: Timeline) -> Iterator[str]:
    trending = [arm for arm in arms if arm.movement.slope]
    trending.sort(key=lambda arm: -abs(arm.movement.slope))
    clauses = []
    for arm in trending[:_MOST_NAMED]:
        rise = arm.movement.slope * arm.span
        verb = "rises" if rise > 0 else "falls"
        amount = f"{abs(rise):,.0f}" if abs(rise) >= 100 else f"{abs(rise):.3g}"
        clauses.append(f"{arm.name} {verb} gradually, by {amount} in {timeline.duration(arm.span)}")
    if others := [arm.name for arm in trending[_MOST_NAMED:]]:
        clauses.append(f"{_do(others, 'trend')} too")
    if walking := [arm.name for arm in arms if arm.movement.q and not arm.movement.slope]:
        clauses.append(f"{_do(walking, 'wander')} like a random walk")
    if not clauses:
        return
    text = "; ".join(clauses) + "."
    if stepping := [arm.name for arm in arms if arm.drifts and arm.movement.may_be_steps]:
        text += f" In {_listed(stepping, 'and')}, that cannot be told apart from a few steps."
    yield text


def _how_pulled(data: Table | Log) -> str:
    if isinstance(data, Log):
        return "at the logged pull rates"
    if data.trials is not None:
        return "with a row's trials as one pull"
    return "pulling all arms in turn" if len(data.arms) > 1 else "seeing every row"


def _keeping_up_sentence(errors: dict[str, float], gap: float, data: Table | Log) -> str:
    """Tracking keeps up with an arm if its error is under the gap that it has to resolve."""
    behind = [arm for arm, error in errors.items() if error > gap]
    verdict = f"cannot keep up with {_listed(behind, 'or')}" if behind else "can keep up"
    return (
        f"Tracking {verdict}: {_how_pulled(data)}, its error is up to {max(errors.values()):.3g}, "
        f"and the two best arms are typically {gap:.3g} apart."
    )


def _add_arms_table(
    arms: list[_Arm], data: Table | Log, gap: float | None, findings: Findings
) -> None:
    found = {arm.name: arm.row(data, gap) for arm in arms}
    unseen = {"moves": "never seen"} | ({"pulls": 0} if isinstance(data, Log) else {})
    table = pd.DataFrame([found.get(name, {"arm": name} | unseen) for name in data.arms])
    caption = "How each arm moves. Its noise and drift are what its cycles and changes leave"
    caption += (
        f", and q is a variance for each step of {data.timeline.duration(1)}."
        if data.timeline.is_dated
        else "."
    )
    if "gain" in table:
        caption += f" The best gain, its window in pulls and its RMS error are {_how_pulled(data)}."
    if "tempo" in table:
        caption += " Tempo is pull rate × gain."
    if "persists" in table:
        caption += " An arm persists unless its drift leaves more error than parts the two best."
    findings.table("arms", table[[column for column in _COLUMNS if column in table]], caption)


def _add_changes_table(arms: list[_Arm], findings: Findings) -> None:
    rows = []
    for arm in arms:
        for change, step in zip(arm.changes, arm.movement.steps, strict=True):
            rows.append((*change, "or a drift" if step.is_doubtful else "clear"))
    table = pd.DataFrame(rows, columns=[*Change._fields, "step"])
    caption = (
        f"The first row of each new level. Still arms show any in {SIGNIFICANCE:.0%} of files."
    )
    findings.table("changes", table.sort_values("row", kind="stable"), caption if rows else None)


def _add_figures(
    arms: list[_Arm], periods: list[Period], data: Table | Log, sign: int, findings: Findings
) -> None:
    by_last_level = sorted(arms, key=lambda arm: -sign * arm.curves.level.values[-1])
    leading = sorted(by_last_level, key=lambda arm: bool(arm.lack))[:MOST_LINES]
    shown = {arm.name: arm.curves for arm in arms if arm in leading}
    note = ""
    if len(shown) < len(arms):
        note = f" Of {len(arms):,} arms, only the {len(shown)} that end best appear."
    positions = data.timeline.positions
    jumps = [
        Jump(arm.name, positions[change.row - 1], change.after)
        for arm in leading
        for change in arm.changes
    ]
    is_counts = isinstance(data, Table) and data.trials is not None
    ylabel = "Value a trial" if is_counts else "Value"
    draw_arms(shown, jumps, data.timeline, ylabel, note, findings)

    if periods:
        strongest = list(dict.fromkeys(period.arm for period in periods))[: MOST_LINES // 2]
        spectra = {arm.name: arm.spectrum for arm in arms if arm.spectrum and arm.name in strongest}
        draw_spectra(spectra, [(each.arm, each.steps) for each in periods], data.timeline, findings)
