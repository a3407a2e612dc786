"""Reads each row's time from the columns that give it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tftrun.core.types import Array
from tftrun.data import dates, names
from tftrun.data.columns import Column, listed
from tftrun.data.doubt import Doubt
from tftrun.data.options import Dates
from tftrun.data.timeline import DAY, Timeline

PARTS = ("year", *names.CYCLES)
_HOUR = 3600
_FEW_DAYS = 6
"""So few dates may be evenly spaced by chance."""
_EPOCHS = {"seconds": 1, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}
_EPOCH_RANGE = 3e8, 4e9
"""In seconds: from 1979 to 2096."""
_SHEET_DAYS = 20_000, 70_000
_SHEET_DAY_OF_1970 = 25_569
_INT64 = r"-?\d{1,18}|[0-8]\d{18}"
"""Whole numbers that are sure to fit in 64 bits."""


def read_times(columns: Sequence[Column], order: Dates, remarks: list[str]) -> Timeline:
    """From one column, or from several that are the parts of a date.

    The rows keep the file's order, and a time that was not read is NaN.
    """
    first, *others = columns
    name = " ".join(column.name for column in columns) or "index"
    if first.kind == "dates":
        stamps = _read_stamps(first, order, remarks)
        if not isinstance(stamps, dates.Stamps):
            return Timeline(stamps)
        return _dated(stamps._replace(clock=stamps.clock + _time_of_day(others)), name)
    if others:
        return Timeline(_from_parts(columns), True, name)
    if first.kind == "clock":
        return Timeline(dates.read_clock(first.cells), column=name, is_time_of_day=True)
    if coded := coded_dates(first):
        seconds, code = coded
        remarks += [f"{first} is read as {code}."] if code else []
        return Timeline(seconds, True, name)
    return Timeline(
        _part_numbers(first) if first.kind == "text" else _exact_numbers(first), column=name
    )


def part_of_date(column: Column) -> str | None:
    """Which of `PARTS` it is called, if its values suit that."""
    if not column.is_called(PARTS) or column.kind in ("dates", "empty"):
        return None
    values = _part_numbers(Column(column.sample))
    lowest, highest = (
        (1000, 9999) if column.stem[0] == "year" else (0, names.CYCLES[column.stem[0]])
    )
    suits = (values >= lowest) & (values <= highest) & (values % 1 == 0)
    return column.stem[0] if suits.all() else None


def coded_dates(column: Column) -> tuple[Array, str] | None:
    """The seconds that numbers such as 2024, 20240131 or 1706659200 stand for, and their code."""
    if column.kind != "numbers":
        return None
    lowest, highest = column.sampled_numbers.min(), column.sampled_numbers.max()
    is_date = column.ends_in(("date", "day", "month", "period"))
    if is_date and column.is_text and column.sample.str.fullmatch(r"\d\d?\.(19|20)\d\d").all():
        return dates.read_dates(column.cells)["day_first"].clock, "months and years"
    values = column.numbers()
    if column.is_whole and column.ends_in(("year", "date")) and 1000 <= lowest <= highest <= 9999:
        return dates.from_parts(values), ""
    if column.is_whole and 1e7 <= lowest <= highest < 2.2e7:
        seconds = dates.from_parts(values // 10_000, values // 100 % 100, values % 100)
        return (seconds, "") if _all_read(seconds, values) else None
    if column.is_whole and is_date and 1e5 <= lowest <= highest < 2.2e5:
        seconds = dates.from_parts(values // 100, values % 100)
        return (seconds, "") if _all_read(seconds, values) else None
    has_clock = column.ends_in(("timestamp", "datetime")) and not column.is_whole
    may_be_days = column.ends_in(("date",)) or (has_clock and highest - lowest < 400)
    if may_be_days and _SHEET_DAYS[0] < lowest <= highest < _SHEET_DAYS[1]:
        return np.round((values - _SHEET_DAY_OF_1970) * DAY), "a spreadsheet's numbers for days"
    for unit, in_a_second in _EPOCHS.items():
        if _EPOCH_RANGE[0] < lowest / in_a_second <= highest / in_a_second < _EPOCH_RANGE[1]:
            seconds = values / in_a_second
            if unit == "nanoseconds" and _merges(_exact_numbers(column), seconds):
                return None
            return seconds, f"{unit} since 1970, in UTC"
    return None


def unfold(times: Timeline, arm_of_row: np.ndarray, remarks: list[str]) -> Timeline:
    """Put the hour that repeats when daylight saving ends after its first showing.

    Such times come twice for an arm, within one hour of a weekend's night, in rows that are at
    most an hour apart.
    """
    if not times.is_dated or times.clock is not None:
        return times
    clock = times.times
    keep = "last" if clock[0] > clock[-1] else "first"
    is_repeat = pd.DataFrame({"arm": arm_of_row, "time": clock}).duplicated(keep=keep).to_numpy()
    hours = np.unique(clock[is_repeat] // _HOUR) * _HOUR
    gaps = np.diff(np.unique(clock))
    if not len(hours) or not len(gaps) or np.median(gaps) > _HOUR:
        return times
    stamps = pd.to_datetime(hours, unit="s")
    at_night = (stamps.day_of_week == 6) & (stamps.hour <= 3) | (stamps.day_of_week == 5) & (
        stamps.hour == 23
    )
    in_autumn = stamps.month.isin([2, 3, 4, 9, 10, 11])  # of either hemisphere
    if not (at_night & in_autumn).all() or (np.diff(hours) < 300 * DAY).any():
        return times
    shown = listed(stamps.strftime("%Y-%m-%d %H:%M").tolist())
    remarks.append(f"The hour from {shown} comes twice, as when daylight saving ends; both count.")
    hours_gained = np.searchsorted(hours + _HOUR, clock, side="right") + is_repeat
    return replace(times, times=clock + _HOUR * hours_gained, clock=clock)


def may_start_again(columns: Sequence[Column], steps: np.ndarray) -> bool:
    """Whether times that take these steps from row to row may wrap round, as hours and days do.

    Days or months that go back as often as forward have only been shuffled.
    """
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    if len(columns) > 1 or not rises or not falls:
        return False
    part = part_of_date(columns[0])
    is_shuffled = min(rises, falls) > max(2, 0.3 * (rises + falls))
    if columns[0].kind == "clock" or part in ("hour", "minute"):
        return True
    return part in names.CYCLES and not is_shuffled


def is_monotonic(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return not (steps > 0).any() or not (steps < 0).any()


def is_even(values: np.ndarray, share: float = 0.9) -> bool:
    """Whether the distinct values fill this share of the equal steps from the first to the last."""
    gaps = np.diff(np.unique(values[~np.isnan(values)]))
    return len(gaps) > 0 and bool(len(gaps) * gaps.min() >= share * gaps.sum())


def _read_stamps(column: Column, order: Dates, remarks: list[str]) -> dates.Stamps | np.ndarray:
    """The dates or, if only their order is certain, their ranks."""
    if not column.is_text:
        return dates.read_timestamps(column.cells)
    readings = dates.read_dates(column.cells)
    if order:
        return readings[order]
    unread = {name: np.isnan(reading.clock).sum() for name, reading in readings.items()}
    clocks = {
        name: readings[name].clock for name in readings if unread[name] == min(unread.values())
    }
    first = next(iter(clocks))
    if all(np.array_equal(clocks[first], clock, equal_nan=True) for clock in clocks.values()):
        return readings[first]

    cell = column.describe(column.cells.index[(np.ptp(list(clocks.values()), axis=0) > 0).argmax()])
    even = [name for name, clock in clocks.items() if is_even(clock // DAY, share=0.5)]
    if len(even) == 1 and len(np.unique(clocks[first] // DAY)) > _FEW_DAYS:
        remarks.append(
            f"{column} is read {_in_words(even[0])}, since only then are its dates evenly spaced."
        )
        return readings[even[0]]
    ranks = [pd.Series(clock).rank(method="dense").to_numpy() for clock in clocks.values()]
    choices = " or ".join(clocks)
    if all(np.array_equal(ranks[0], each, equal_nan=True) for each in ranks):
        remarks.append(
            f"{column} gives the order of the rows, but their dates only with env.dates={choices}."
        )
        return ranks[0]
    likeliest = max(clocks, key=lambda name: is_monotonic(clocks[name]))
    raise Doubt(
        f"{cell}, which may be {' or '.join(map(_in_words, clocks))}",
        {"dates": likeliest},
        f"read it {_in_words(likeliest)}; env.dates may be {choices}",
    )


def _in_words(order: str) -> str:
    return order.replace("_", " ")


def _dated(stamps: dates.Stamps, name: str) -> Timeline:
    """Times count as they elapsed, unless the rows are whole days on the file's own clock."""
    read = ~np.isnan(stamps.clock)
    offsets = np.broadcast_to(stamps.offsets, read.shape)
    if not read.any() or not np.ptp(offsets[read]) or not np.ptp(stamps.clock[read] % DAY):
        return Timeline(stamps.clock, True, name)
    elapsed = stamps.clock - offsets
    return Timeline(elapsed + offsets[np.nanargmin(elapsed)], True, name, stamps.clock)


def _from_parts(columns: Sequence[Column]) -> Array:
    days = [column for column in columns if column.kind != "clock"]
    parts = {part_of_date(column): _part_numbers(column) for column in days}
    if None in parts or "year" not in parts:
        raise ValueError(
            f"{listed(columns)} do not make a time, as a date and an hour do, or a year and a month"
        )
    if "week" in parts:
        fourth = dates.from_parts(parts["year"], 1, 4)  # always in week 1
        monday = fourth - (fourth // DAY + 3) % 7 * DAY
        return monday + (parts["week"] - 1) * 7 * DAY
    month = parts.get("month", 3 * parts.get("quarter", 1) - 2)
    return dates.from_parts(parts["year"], month, parts.get("day", 1)) + _time_of_day(columns)


def _time_of_day(columns: Sequence[Column]) -> Array | float:
    seconds: Array | float = 0.0
    for column in columns:
        if column.kind == "clock":
            seconds = seconds + dates.read_clock(column.cells)
        elif size := {"hour": _HOUR, "minute": 60}.get(str(part_of_date(column))):
            seconds = seconds + size * column.numbers()
    return seconds


def _part_numbers(column: Column) -> Array:
    """As in 3, March or Q3."""
    if column.kind != "text":
        return column.numbers()
    numbers = {name: at for at, name in enumerate(dates.MONTHS, 1)}
    numbers |= {f"q{quarter}": quarter for quarter in range(1, 5)}
    codes, spellings = column.labels
    return np.array([numbers.get(spelling[:3].lower(), np.nan) for spelling in spellings])[codes]


def _exact_numbers(column: Column) -> np.ndarray:
    """Floats would round a count of nanoseconds."""
    values = column.numbers()
    if not (abs(values) > 2**53).any() or np.isnan(values).any():
        return values
    is_int = (
        column.cells.str.fullmatch(_INT64).all()
        if column.is_text
        else column.cells.dtype.kind in "iu"
    )
    return column.cells.astype("int64[pyarrow]").to_numpy("int64") if is_int else values


def _merges(exact: np.ndarray, rounded: Array) -> bool:
    return len(pd.unique(rounded)) < len(pd.unique(exact))


def _all_read(seconds: Array, values: Array) -> bool:
    return np.array_equal(np.isnan(seconds), np.isnan(values))
