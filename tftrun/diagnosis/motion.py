"""How each arm of a table or a log moves: its noise, drift, cycles and changes."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tftrun.data.records import Layout, Log, Table
from tftrun.diagnosis.arms import SIGNIFICANCE, observed_arms
from tftrun.diagnosis.figures import Jump, draw_arms, draw_spectra
from tftrun.diagnosis.motion_sentences import how_pulled, sentences
from tftrun.diagnosis.profile import ArmProfile, Change, Period, compared_rows
from tftrun.diagnosis.tracking import typical_gap
from tftrun.report.panels import MOST_LINES
from tftrun.store.findings import Findings

_COLUMNS = [
    *("arm", "mean", "pulls", "pull rate", "moves", "noise σ", "drift q", "drift rate ρ"),
    *("gain", "window", "error", "tempo", "persists", "SD", "unpredictability", "periods"),
]


class Motion(NamedTuple):
    changes: list[Change]
    """In order of time."""
    periods: list[Period]
    """Strongest first."""
    main_period: float | None
    """In steps."""


def describe(data: Table | Log, sign: int, findings: Findings) -> Motion:
    """Add the sentences, tables and figures about the arms. `sign` is −1 if lower is better."""
    timeline = data.timeline
    times = timeline.positions[compared_rows(data)]
    arms = []
    for name, seen in zip(data.arms, observed_arms(data), strict=True):
        if len(seen.rows):
            arms.append(ArmProfile(name, seen, data, times))
    changes = sorted((each for arm in arms for each in arm.changes), key=lambda each: each.row)
    cycles = [(arm.name, cycle) for arm in arms for cycle in arm.cycles]
    cycles.sort(key=lambda each: -each[1].amplitude)
    periods = [Period(arm, each.period, timeline.duration(each.period)) for arm, each in cycles]
    gap = typical_gap(sign * np.column_stack([arm.levels for arm in arms]))

    for sentence in sentences(arms, changes, periods, gap, data):
        findings.say(sentence)
    _add_arms_table(arms, data, gap, findings)
    _add_changes_table(arms, findings)
    _add_figures(arms, periods, data, sign, findings)
    return Motion(changes, periods, periods[0].steps if periods else None)


def _add_arms_table(
    arms: list[ArmProfile], data: Table | Log, gap: float | None, findings: Findings
) -> None:
    found = {arm.name: arm.row(data, gap) for arm in arms}
    unseen = {"moves": "never seen"} | ({"pulls": 0} if isinstance(data, Log) else {})
    table = pd.DataFrame([found.get(name, {"arm": name} | unseen) for name in data.arms])
    caption = "How each arm moves. Its noise and drift are what its cycles and changes leave."
    if data.timeline.is_dated and "drift q" in table:
        caption += f" Drift q is a variance for each {data.timeline.duration(1)}."
    if "gain" in table:
        caption += f" The best gain, its window in pulls and its RMS error are {how_pulled(data)}."
    if "SD" in table:
        caption += " SD is Spectral Drift Entropy, from 0 for a regular cycle to 1 for noise."
    if "tempo" in table:
        caption += " Tempo is pull rate × gain."
    if "persists" in table:
        caption += " An arm persists unless its error is over the gap between the two best."
    findings.table("arms", table[[column for column in _COLUMNS if column in table]], caption)


def _add_changes_table(arms: list[ArmProfile], findings: Findings) -> None:
    rows = []
    for arm in arms:
        for change, step in zip(arm.changes, arm.movement.steps, strict=True):
            rows.append((*change, "or a drift" if step.is_doubtful else "clear"))
    table = pd.DataFrame(rows, columns=[*Change._fields, "certainty"])
    caption = f"Where each new level starts. Up to {SIGNIFICANCE:.0%} of still files show one."
    findings.table("changes", table.sort_values("row", kind="stable"), caption if rows else None)


def _add_figures(
    arms: list[ArmProfile], periods: list[Period], data: Table | Log, sign: int, findings: Findings
) -> None:
    by_last_level = sorted(arms, key=lambda arm: -sign * arm.curves.level.values[-1])
    leading = sorted(by_last_level, key=lambda arm: bool(arm.lack))[:MOST_LINES]
    shown = {arm.name: arm.curves for arm in arms if arm in leading}
    note = ""
    if len(shown) < len(arms):
        note = f" Of {len(arms):,} arms, only the {len(shown)} that end best appear."
    if isinstance(data, Log):
        note += " Each is from the arm's own pulls. One with no clear movement has only its means."
    positions = data.timeline.positions
    jumps = [
        Jump(arm.name, positions[change.row - 1], change.after)
        for arm in leading
        for change in arm.changes
    ]
    draw_arms(shown, jumps, data.timeline, _value_label(data.layout), note, findings)

    if periods:
        strongest = list(dict.fromkeys(period.arm for period in periods))[: MOST_LINES // 2]
        spectra = {arm.name: arm.spectrum for arm in arms if arm.spectrum and arm.name in strongest}
        draw_spectra(spectra, [(each.arm, each.steps) for each in periods], data.timeline, findings)


def _value_label(layout: Layout) -> str:
    """Such as "clicks / impressions", if one column has each of those roles."""
    columns = [
        name for role in ("reward", "trials") for name, its in layout.roles.items() if its == role
    ]
    is_named = len(columns) == (2 if layout.shape == "counts" else 1)
    return " / ".join(columns) if is_named else "Value"
