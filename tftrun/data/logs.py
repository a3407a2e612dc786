"""Tells a decision log from a long table, and reads it."""

import numpy as np
import pandas as pd

from tftrun.data import names
from tftrun.data.columns import listed
from tftrun.data.doubt import Doubt
from tftrun.data.holes import zeroed
from tftrun.data.reading import Reading
from tftrun.data.records import Log
from tftrun.data.roles.values import is_unit
from tftrun.data.rows import Rows
from tftrun.data.timeline import Timeline
from tftrun.data.times import unfold

_MOSTLY = 0.75
_MANY_HOLES = 0.2
_LEAST_UNITS = 10
_MOSTLY_NEW = 0.95
"""With more units than this share of the rows, the few that recur do not matter."""


def is_log(reading: Reading) -> bool:
    """A long table has one row for most of its arms at most of its times. A log need not."""
    assert reading.arm
    rows = reading.rows
    if reading.has_actions or not reading.time:
        return True
    if len(rows.arms) == 1:
        return False
    steps, distinct = pd.factorize(unfold(rows.times, rows.arm_of_row, []).times, sort=True)
    if len(distinct) == len(rows):
        return True
    slots = len(pd.unique(steps * len(rows.arms) + rows.arm_of_row))
    repeats = len(rows) - slots
    if reading.arm.ends_in(names.ACTION) or reading.values.rewards[0].is_binary:
        return repeats > 0 or slots <= _MOSTLY * len(distinct) * len(rows.arms)
    if repeats > max(1, 0.05 * len(rows)):  # fewer are mistakes in a table
        return True
    steps_of_arms = pd.Series(steps).groupby(rows.arm_of_row)
    lifetimes = steps_of_arms.max() - steps_of_arms.min() + 1
    shares_most_times = not repeats and len(distinct) < _MOSTLY * len(rows)
    return not (slots > _MOSTLY * lifetimes.sum() or shares_most_times)


def decision_log(reading: Reading) -> Log:
    rows = reading.rows
    _settle_holes(reading)
    rows.forget_unused_arms()
    _check_propensities(reading)
    _remark_on_arms(reading)

    _sort(rows)
    if not reading.time:
        rows.times = Timeline.of_rows(len(rows))
        if np.count_nonzero(np.diff(rows.arm_of_row)) == len(rows.arms) - 1:
            reading.remarks.append("The rows are grouped by arm, so they count as one time.")
            rows.times = Timeline(np.ones(len(rows), int))
    propensities = rows.propensities[:, 0] if reading.values.propensity else None
    units = _units(reading)
    layout = reading.layout("log")
    rewards = rows.rewards[:, 0]
    return Log(layout, rows.arms, rows.times, rows.arm_of_row, rewards, propensities, units)


def _settle_holes(reading: Reading) -> None:
    """A column of sales that has many blanks and never a 0 leaves out its zeros."""
    rows, missing, column = reading.rows, reading.options.missing, reading.values.rewards[0]
    holes = np.isnan(rows.rewards[:, 0])
    if missing == "zero" and holes.any():
        rows.rewards = zeroed(rows.rewards, holes[:, None], reading.remarks)
    elif missing == "error" and holes.mean() > _MANY_HOLES and (rows.rewards[~holes] > 0).all():
        raise Doubt(
            f"{column} has no number in {holes.mean():.0%} of the rows, and is never 0",
            {"missing": "zero"},
            "take those rows to have paid 0; env.missing=skip leaves them out",
        )
    else:
        reading.drop(holes, column, "a number", may_drop=missing in ("skip", "unavailable"))


def _units(reading: Reading) -> np.ndarray | None:
    """From the coarsest column such as `user_id` whose values recur. Each blank is a unit."""
    places = reading.places()
    found = []
    for column in filter(is_unit, reading.keys.free):
        ranks = column.cells.rank(method="dense")  # hashing millions of ids takes far more memory
        codes = ranks.fillna(0).to_numpy(int, copy=True)
        codes[column.blank] = codes.max() + 1 + np.arange(column.blank.sum())
        count = np.count_nonzero(np.bincount(codes[places]))
        if _LEAST_UNITS <= count < _MOSTLY_NEW * len(places):
            found.append((count, column, codes[places]))
    if not found:
        return None
    count, column, units = min(found, key=lambda each: each[0])
    reading.remarks.append(
        f"The rows come from {count:,} values of {column}, so intervals allow for the rows of one "
        "being alike."
    )
    return units


def _sort(rows: Rows) -> None:
    steps = np.diff(rows.times.times)
    if not (steps < 0).any():
        return
    if (steps <= 0).all():  # newest first, and so too the rows that share a time
        rows.keep(np.arange(len(rows))[::-1])
    else:
        rows.keep(rows.times.times.argsort(kind="stable"))


def _check_propensities(reading: Reading) -> None:
    column, chances = reading.values.propensity, reading.rows.propensities
    is_valid = ((chances > 0) & (chances <= 1)).ravel()
    if column and not is_valid.all():
        raise Doubt(
            f"{reading.first_cell(column, ~is_valid)}, which is not a probability in (0, 1]",
            reading.keys.unsetting("propensity") | reading.keys.ignoring([column]),
            "read the log without propensities; to use them, correct the file",
        )


def _remark_on_arms(reading: Reading) -> None:
    rows = reading.rows
    uses = np.bincount(rows.arm_of_row)
    is_odd = uses <= 2
    if is_odd.any() and not is_odd.all() and uses[~is_odd].min() >= 30:
        odd = [arm for arm, flag in zip(rows.arms, is_odd, strict=True) if flag]
        reading.remarks.append(f"An arm with only a row or two may be mistyped: {listed(odd)}.")
    for column in reading.keys.free:
        if column.is_called(("run", "seed")) and column.distinct > 1:
            reading.remarks.append(f"The rows of every value of {column} are pooled.")
