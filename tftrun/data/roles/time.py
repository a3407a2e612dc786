"""Which columns give the time."""

from typing import cast

import numpy as np
import pandas as pd

from tftrun.data import names
from tftrun.data.columns import Column, listed
from tftrun.data.doubt import Doubt
from tftrun.data.options import Dates
from tftrun.data.roles.keys import Keys
from tftrun.data.times import PARTS, coded_dates, is_even, is_monotonic, part_of_date, read_times

_DATE_FROM = (
    ("year", "month", "day", "hour", "minute"),
    ("year", "week"),
    ("year", "quarter"),
)
"""The ways to make a date of parts, each of which may stop early."""


def find_time(keys: Keys) -> list[Column]:
    """One column, or the parts of a date, or none. Every other column of times is left out."""
    dated = [column for column in keys.free if column.kind == "dates"]
    clocks = [column for column in keys.free if column.kind == "clock"]
    parts = {part: column for column in keys.free if (part := part_of_date(column))}
    counters = [column for column in keys.free if _counts_time(column)]
    indices = [column for column in keys.free if _is_index(column)]
    keys.claim([*dated, *clocks, *parts.values(), *counters, *indices])
    if keys.options.time is not None:
        return keys["time"]

    whole = dated or [each for each in counters if each not in parts.values() and coded_dates(each)]
    if whole:
        date = _finest(whole)
        return [date, *_hour_beside(date, clocks, parts)]
    unending = [column for column in counters if column not in parts.values()]
    if "year" in parts and (len(parts) > 1 or not unending):
        return _parts_of_date(parts, clocks)
    if candidates := [*unending, *clocks, *parts.values()]:
        return [_finest(candidates)]
    _ask_about_numbers(keys)
    return [column for column in indices if _restores_order(column)][:1]


def _counts_time(column: Column) -> bool:
    """A plain name such as `t` needs less proof than one such as `load_time`."""
    if column.kind != "numbers" or not column.ends_in(names.TIME):
        return False
    if column.is_called(names.CALENDAR) and column.is_whole:
        return column.is_called(PARTS)
    if coded_dates(column) or _runs_one_way(column):
        return True
    return column.is_called(names.TIME) and (_restarts(column) or _is_shuffled_count(column))


def _restarts(column: Column) -> bool:
    """Whether it rises but for a few jumps back, as when one arm is listed after another."""
    steps = np.diff(column.numbers())
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    return len(steps) > 5 and min(rises, falls) <= 0.2 * (rises + falls)


def _is_shuffled_count(column: Column) -> bool:
    """Whether it has even steps, each about as often. Seconds spent on a page do not."""
    _, uses = np.unique(column.numbers(), return_counts=True)
    return is_even(column.numbers()) and uses.max() <= 1.5 * np.median(uses)


def _runs_one_way(column: Column) -> bool:
    values = column.numbers()
    return is_monotonic(values) and (len(values) > 5 or column.is_called(names.TIME))


def _is_index(column: Column) -> bool:
    """The rows' own numbers, which pandas and R write with no name."""
    if not column.name or column.words[:1] == ("unnamed",) or column.words == ("rownames",):
        return True
    if not (column.is_called(names.INDEX) and column.is_whole):
        return False
    return is_monotonic(column.numbers()) or is_even(column.numbers())


def _restores_order(index: Column) -> bool:
    """Whether the rows have been moved since they were numbered, or share their numbers."""
    if index.kind != "numbers" or (np.diff(index.numbers()) > 0).all():
        return False
    return not index.mentions(names.ID) or index.cells.is_unique


def _finest(candidates: list[Column]) -> Column:
    """The one that tells most times apart, if its rivals agree with its order.

    A constant is no rival, nor is `signup_date` to `date`, nor `hour` to `step`.
    """
    rivals = candidates
    for is_preferred in (
        lambda column: column.sample.nunique() > 1,
        lambda column: column.is_called(names.TIME),
        lambda column: not part_of_date(column),
    ):
        rivals = list(filter(is_preferred, rivals)) or rivals
    finest = max(rivals, key=lambda column: column.sample.nunique())
    if len(rivals) == 1:
        return finest
    times = {column: _sampled_times(column, finest.sample.index) for column in rivals}
    if not all(_agree(times[finest], each) for each in times.values()):
        likeliest = max(rivals, key=lambda column: (is_monotonic(times[column]), column is finest))
        raise Doubt(
            f"{listed(rivals, 'or')} may be the time",
            {"time": likeliest.name},
            f"take {likeliest}; env.time may name another, or be false to keep the file's order",
        )
    return finest


def _sampled_times(column: Column, rows: pd.Index) -> np.ndarray:
    sample = [Column(column.cells[column.cells.index.isin(rows)])]
    try:
        return read_times(sample, None, []).times
    except Doubt as doubt:
        return read_times(sample, cast(Dates, doubt.settings["dates"]), []).times


def _agree(times: np.ndarray, others: np.ndarray) -> bool:
    return not (np.diff(others[np.lexsort((others, times))]) < 0).any()


def _hour_beside(date: Column, clocks: list[Column], parts: dict[str, Column]) -> list[Column]:
    """The time of day, if the date lacks it."""
    if date.kind != "dates":
        return []
    if date.is_text:
        has_clock = date.sample.str.contains(r"[1-9]\d?:|:\d?[1-9]").any()
    else:
        has_clock = (date.sample != date.sample.dt.normalize()).any()
    if has_clock:
        return []
    return _clock_among(clocks) or _leading(parts, PARTS[-2:])


def _clock_among(clocks: list[Column]) -> list[Column]:
    """Lengths of time are written in the same way, under names such as `avg_duration`."""
    times = [column for column in clocks if not column.mentions(names.QUANTITY | {"on", "spent"})]
    return times[:1]


def _parts_of_date(parts: dict[str, Column], clocks: list[Column]) -> list[Column]:
    ways = [_leading(parts, way) for way in _DATE_FROM]
    found = max(ways, key=len)
    if len(found) == 1 and len(parts) > 1:
        raise Doubt(
            f"{listed(list(parts.values()))} do not make a date",
            {"time": False},
            "keep the file's order; env.time may name one column instead",
        )
    return found + _clock_among(clocks) if len(found) == 3 else found


def _leading(parts: dict[str, Column], wanted: tuple[str, ...]) -> list[Column]:
    """The columns of these parts, up to the first that is missing."""
    count = next((at for at, part in enumerate(wanted) if part not in parts), len(wanted))
    return [parts[part] for part in wanted[:count]]


def _ask_about_numbers(keys: Keys) -> None:
    """Those that are only called a time, or only look like one."""
    numeric = [column for column in keys.free if column.kind == "numbers"]
    if not numeric or len(keys.rewards) + sum(column.is_numeric for column in keys.free) < 2:
        return  # it must be the reward
    for column in numeric:
        if column.is_called(names.TIME):
            raise Doubt(
                f"{column} is named like a time, but is in no order",
                {"time": False},
                "keep the file's order; to sort the rows by it, name it in env.time",
            )
    first = numeric[0]
    has_other_role = first.mentions(names.ID | names.UNIT | names.ARM | names.SUBJECT)
    has_other_role |= first.mentions(names.QUANTITY | names.RANK)
    if not has_other_role and _runs_one_way(first) and first.sample.nunique() > 5:
        raise Doubt(
            f"{first} only ever moves one way, so it may be the time",
            {"time": first.name},
            "take it to be; if it is not, set env.time=false",
        )
