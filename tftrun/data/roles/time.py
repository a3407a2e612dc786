"""Which columns give the time."""

import numpy as np

from tftrun.data import names
from tftrun.data.columns import Column, listed, names_of
from tftrun.data.doubt import Doubt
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
    if "year" in parts:
        return _parts_of_date(parts, clocks)
    if candidates := list(dict.fromkeys([*counters, *clocks, *parts.values()])):
        return [_finest(candidates)]
    _ask_about_numbers(keys)
    return [column for column in indices if _restores_order(column)][:1]


def _counts_time(column: Column) -> bool:
    """A plain name such as `t` needs less proof than one such as `load_time`."""
    if column.kind != "numbers" or not column.ends_in(names.TIME):
        return False
    if column.is_called(names.CALENDAR) and column.is_whole:
        return not column.is_called(("weekday", "dow", "dayofweek", "weekend"))
    if coded_dates(column) or _runs_one_way(column):
        return True
    if not column.is_called(names.TIME):
        return False
    steps = np.diff(column.numbers())
    share_rising = (steps > 0).sum() / max(
        np.count_nonzero(steps), 1
    )  # it may restart for each arm
    return is_even(column.numbers()) or (len(steps) > 10 and not 0.1 < share_rising < 0.9)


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
    """The one that tells most times apart, if the others agree with its order."""
    candidates = [column for column in candidates if column.sample.nunique() > 1] or candidates[:1]
    if len(candidates) == 1:
        return candidates[0]
    named = [column for column in candidates if column.is_called(names.TIME)]
    unending = [column for column in named or candidates if not part_of_date(column)]
    finest = max(unending or named or candidates, key=lambda column: column.sample.nunique())
    rivals = [column for column in unending or named or candidates if column is not finest]
    if not all(_agrees(finest, rival) for rival in rivals):
        raise Doubt(
            f"any of {listed(candidates, 'or')} may be the time",
            {"time": finest.name},
            f"take {finest}; env.time may name another, or be false to keep the file's order",
        )
    return finest


def _agrees(finest: Column, other: Column) -> bool:
    rows = finest.sample.index
    try:
        times, others = (
            read_times([Column(c.cells[rows])], None, []).times for c in (finest, other)
        )
    except Doubt:
        return False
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
    return [
        column for column in clocks if len(column.stem) == 1 and not column.mentions(names.QUANTITY)
    ][:1]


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
    """Numbers that are only called a time, or only look like one."""
    numeric = [column for column in keys.free if column.kind == "numbers"]
    for column in numeric:
        if column.is_called(names.TIME) and (
            len(keys.free) > 1 or keys["reward"] or keys["columns"]
        ):
            raise Doubt(
                f"{column} is named like a time, but is in no order",
                {"time": False},
                f"keep the file's order; to sort the rows by it, set env.time={column.name}",
            )
    for column in numeric[:1]:
        is_known = column.mentions(names.ID | names.UNIT | names.ARM | names.SUBJECT)
        has_company = len(keys.free) > 1 or keys["reward"] or keys["columns"]
        if has_company and not is_known and _runs_one_way(column) and column.sample.nunique() > 5:
            raise Doubt(
                f"{column} only ever moves one way, so it may be the time",
                {"time": names_of([column])[0]},
                "take it to be; if it is not, set env.time=false",
            )
