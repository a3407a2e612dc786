"""The figures of the arms themselves: their values and levels over time, and their spectra."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from tftrun.core.types import Array
from tftrun.data.timeline import Timeline
from tftrun.diagnosis.curves import Curve, Curves
from tftrun.report.panels import facets
from tftrun.store.declaration import TWO_COLUMNS
from tftrun.store.findings import Findings, Layer, Panel

_HEIGHT = 2.7
_WIDE_RATIO = 30
"""Arms whose levels differ by this factor get a logarithmic axis."""
_FLATTENED = 25
"""An arm is flattened if the axis is this many times its own range."""


class Jump(NamedTuple):
    """A change, as it is marked."""

    arm: str
    position: float
    """In steps."""
    level: float


def draw_arms(
    arms: Mapping[str, Curves],
    jumps: list[Jump],
    timeline: Timeline,
    ylabel: str,
    note: str,
    findings: Findings,
) -> None:
    """All in one panel, and also each in its own if that one flattens some."""
    findings.stack("series", [_rows(arm, each.means, timeline) for arm, each in arms.items()])
    lines = [_broken(_rows(arm, each.level, timeline)) for arm, each in arms.items()]
    findings.stack("levels", lines)
    marks = pd.DataFrame(jumps, columns=Jump._fields)
    findings.table("jumps", marks.assign(time=axis_times(marks.position.to_numpy(float), timeline)))

    layers = [
        Layer(mark="faint", table="series", x="time", y="value", z="stretch", by="arm"),
        Layer(mark="line", table="levels", x="time", y="value", by="arm"),
        Layer(mark="points", table="jumps", x="time", y="level", by="arm"),
    ]
    panel = Panel(xlabel=time_label(timeline), ylabel=ylabel, layers=layers)
    ranges = {arm: _range(each) for arm, each in arms.items()}
    lows, highs = np.array(list(ranges.values())).T
    low, high = lows.min(), highs.max()
    levels = [np.median(each.level.values) for each in arms.values()]
    is_logarithmic = low > 0 and max(levels) > _WIDE_RATIO * min(levels)

    faint = "local means" if any(each.is_averaged for each in arms.values()) else "values"
    caption = f"Each arm's {faint} (thin) and its fitted level, less any cycles (thick)."
    if len(marks):
        caption += " A marker starts each new level."
    means = np.concatenate([each.means.values for each in arms.values()])
    if means.min() < low or means.max() > high:
        caption += " Outliers run off the scale."
    limits = (low / 1.3, high * 1.3) if is_logarithmic else _with_margins(low, high)
    overlay = panel.model_copy(update={"ylim": limits, "log": "y" if is_logarithmic else ""})
    findings.draw("series", caption + note, overlay, width=TWO_COLUMNS, height=_HEIGHT)

    heights = np.log(highs / lows) if is_logarithmic else highs - lows
    whole = np.log(high / low) if is_logarithmic else high - low
    if ((heights > 1e-12 * whole) & (heights * _FLATTENED < whole)).any():
        panels = facets(panel, "arm", arms)
        for each, (own_low, own_high) in zip(panels, ranges.values(), strict=True):
            each.ylim = _with_margins(own_low, own_high)
        findings.draw("each_arm", "The same, with a scale for each arm.", *panels, share="x")


def _rows(arm: str, curve: Curve, timeline: Timeline) -> pd.DataFrame:
    times = axis_times(curve.times, timeline)
    return pd.DataFrame(
        {"arm": arm, "time": times, "value": curve.values, "stretch": curve.stretches}
    )


def _broken(rows: pd.DataFrame) -> pd.DataFrame:
    """With a NaN after each stretch, at which a line stops."""
    ends = rows.drop_duplicates("stretch", keep="last").iloc[:-1].assign(value=np.nan)
    return pd.concat([rows, ends]).sort_index(kind="stable")


def axis_times(positions: Array, timeline: Timeline) -> np.ndarray:
    """Dates, hours of the day, or the numbers of the file."""
    shown = timeline.times if timeline.clock is None else timeline.clock
    times = np.interp(positions, timeline.positions, shown)
    if timeline.is_dated:
        return (times * 1e6).astype("datetime64[us]")
    return times / 3600 if timeline.is_time_of_day else times


def time_label(timeline: Timeline) -> str:
    if timeline.is_time_of_day:
        return "Hour of the day"
    return "" if timeline.is_dated else timeline.column or "Row"


def _period_unit(timeline: Timeline, main_period: float) -> tuple[str, float]:
    """The unit in which a sentence gives the main period, and how many of it make a step."""
    amount, _, unit = timeline.duration(main_period).partition(" ")
    return unit, float(amount.replace(",", "")) / main_period


def _range(curves: Curves) -> tuple[float, float]:
    """That of the level, and of the local means that are not far outliers from it."""
    means, level = curves.means, curves.level
    distances = abs(means.values - np.interp(means.times, level.times, level.values))
    usual = means.values[distances <= 4 * np.quantile(distances, 0.85, method="lower")]
    values = np.concatenate([usual, level.values])
    return float(values.min()), float(values.max())


def _with_margins(low: float, high: float) -> tuple[float, float] | None:
    margin = 0.05 * (high - low)
    return (low - margin, high + margin) if margin > 1e-12 * abs(high) else None


def draw_spectra(
    spectra: Mapping[str, tuple[Array, Array]],
    periods: list[tuple[str, float]],
    timeline: Timeline,
    findings: Findings,
) -> None:
    """`periods` are those of each arm in steps, the main one first."""
    unit, size = _period_unit(timeline, periods[0][1])
    parts = []
    for arm, (steps, amplitudes) in spectra.items():
        parts.append(pd.DataFrame({"arm": arm, "period": size * steps, "amplitude": amplitudes}))
    findings.stack("spectra", parts)
    shown = [(arm, size * steps) for arm, steps in periods if arm in spectra]
    findings.table("periods", pd.DataFrame(shown, columns=["arm", "period"]))
    layers = [
        Layer(mark="vline", table="periods", x="period", label="Period found"),
        Layer(mark="line", table="spectra", x="period", y="amplitude", by="arm"),
    ]
    panel = Panel(xlabel=f"Period, in {unit}", ylabel="Amplitude", log="xy", layers=layers)
    caption = "The spectra of arms that have a period."
    findings.draw("spectra", caption, panel, width=TWO_COLUMNS, height=_HEIGHT)
