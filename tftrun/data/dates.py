"""Reads dates and times of day from text, as seconds."""

import re
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tftrun.core.types import Array
from tftrun.data.grid import TEXT
from tftrun.data.names import WEEKDAY

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = rf"(?i:(?:{'|'.join(MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?)"
CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\W?[AaPp]\.?[Mm]\.?)?"
_ZONE = r"Z|UTC|GMT|(?:UTC|GMT)?[-+]\d\d(?::?\d\d)?"
_STAMP = rf"^(?P<day>.*?)(?:[T ,]+(?P<clock>{CLOCK}) ?(?P<zone>{_ZONE}|[A-Z]{{3,4}})?)?$"
DATE_LIKE = (
    rf"\d+[-/.] ?\d+[-/.] ?\d|\d{{4}}[-/]\d\d?$|\d\d?[-/]\d{{4}}$|\d{{4}}\W?[QWM]\d|Q\d\W?\d{{4}}"
    rf"|(\w+\W+)?{MONTH}\W+\d"
)
"""The start of 31/01/2024, 2024-01, 01/2024, 2024-Q1, Q1 2024 or 31 Jan 2024."""

_ORDERS = {
    "day_first": ["%d %m %Y", "%d %m %y"],
    "month_first": ["%m %d %Y", "%m %d %y"],
    "year_first": ["%y %m %d"],
}
_PLAIN = ["%Y %m %d", "%Y %m", "%m %Y", "%Y M%m", "%YM%m", "%d %b %Y", "%b %d %Y", "%Y %b %d"]
_PLAIN += ["%b %Y", "%Y %b", "%d %b %y", "%b %d %y", "%b %y"]
"""Formats that can be read in one way only, once their marks are made spaces."""
_LAST_SHORT_YEAR = 2040
"""A year of two digits is taken to be no later."""


class Stamps(NamedTuple):
    """NaN wherever a cell was not read."""

    clock: Array
    """Seconds since 1970 on the file's own clock."""
    offsets: Array | float = 0.0
    """The seconds by which that is ahead of UTC, if that varies."""


def read_dates(text: pd.Series) -> dict[str, Stamps]:
    """The reading under each order of day, month and year. Most dates read alike in all."""
    with suppress(pa.ArrowInvalid):  # most files have ISO 8601 in one zone
        return dict.fromkeys(_ORDERS, Stamps(_iso_seconds(text)))
    rows, spellings = pd.factorize(text)
    parts = pc.extract_regex(pa.array(pd.Series(spellings, dtype=TEXT)), _STAMP)
    days, clocks, zones = (pd.Series(pc.struct_field(parts, at), dtype=TEXT) for at in range(3))
    time_of_day = read_clock(clocks.where(clocks != "", "0:00"))
    zone_codes, zone_names = pd.factorize(zones.fillna(""))
    offsets = np.array([_offset(zone) for zone in zone_names])[zone_codes][rows]
    day_codes, day_names = pd.factorize(days.fillna(""))
    plain = [_plain(day) for day in day_names]
    readings = {}
    for order, formats in _ORDERS.items():
        if order == "year_first" and "-" not in day_names[0]:
            formats = []  # 24/01/31 is too rare to put every 24/01/24 in doubt
        midnights = _midnights(plain, formats + _PLAIN)
        readings[order] = Stamps((midnights[day_codes] + time_of_day)[rows], offsets)
    return readings


def read_timestamps(stamps: pd.Series) -> Stamps:
    """For a column that the file has typed."""
    clock = _seconds(stamps.dt.tz_localize(None))
    if stamps.dt.tz is None:
        return Stamps(clock)
    return Stamps(clock, np.round(clock - _seconds(stamps.dt.tz_convert(None))))


def read_clock(text: pd.Series) -> Array:
    """Seconds since midnight, of times such as 23:59:59.5 or 11:59 PM."""
    pattern = r"^(?P<h>\d+):(?P<m>[0-5]\d)(?::(?P<s>[0-6]\d[.,]?\d*))?\W?(?P<half>[ap]?)[.m]*$"
    parts = pc.extract_regex(pc.utf8_lower(pa.array(text)), pattern)
    hours, minutes, seconds, half = (pc.struct_field(parts, at) for at in range(4))
    seconds = pc.utf8_lpad(pc.replace_substring(seconds, ",", "."), 1, "0")
    hour, minute, second = (np.asarray(pc.cast(x, "float64")) for x in (hours, minutes, seconds))
    half = np.asarray(pc.index_in(half, pa.array(["", "a", "p"], half.type)))
    hour = np.where(half > 0, hour % 12 + 12 * (half - 1), hour)
    return 3600 * hour + 60 * minute + second


def from_parts(year: Array, month: Array | int = 1, day: Array | int = 1) -> Array:
    """Seconds at the start of each day, or NaN if there is no such day."""
    months = np.nan_to_num((year - 1970) * 12 + month - 1).astype("int64").astype("datetime64[M]")
    days = months.astype("datetime64[D]") + np.nan_to_num(day - 1).astype("timedelta64[D]")
    exists = (month >= 1) & (month <= 12) & (days.astype(months.dtype) == months)
    exists &= ~np.isnan(year + day)
    return np.where(exists, days.astype("datetime64[s]").astype(float), np.nan)


def _iso_seconds(text: pd.Series) -> Array:
    cells = pa.array(text)
    zone = re.search(rf":\d\d(?:\.\d+)?( ?(?:{_ZONE}))$", text.iloc[0])
    if zone and text.str.endswith(zone[1]).all():
        cells = pc.utf8_slice_codeunits(cells, 0, -len(zone[1]))
    return _seconds(pc.cast(cells, pa.timestamp("us")).to_pandas())


def _seconds(stamps: pd.Series) -> Array:
    return (stamps.to_numpy("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def _offset(zone: str) -> float:
    """A zone's name alone, such as EST, is taken as the file's own clock."""
    found = re.search(r"([-+])(\d\d):?(\d\d)?", zone)
    if not found:
        return 0.0
    return float(f"{found[1]}{3600 * int(found[2]) + 60 * int(found[3] or 0)}")


def _plain(day: str) -> str:
    """`Monday, January 1st, 2024` is "Jan 1 2024". A quarter or a week is its first day."""
    day = re.sub(rf"^{WEEKDAY}\W+|(?<=\d)(st|nd|rd|th)\b", "", day)
    day = re.sub(
        rf"{MONTH}(?![a-z])", lambda month: month[0][:3], " ".join(re.findall(r"\w+", day))
    )
    if (quarter := re.search(r"Q([1-4])", day)) and (
        year := re.search(r"\d{4}", day.replace(quarter[0], ""))
    ):
        return f"{year[0]} {3 * int(quarter[1]) - 2}"
    if week := re.fullmatch(r"(\d{4}) ?W(\d\d?)", day):
        with suppress(ValueError):
            return f"{datetime.fromisocalendar(int(week[1]), int(week[2]), 1):%Y %m %d}"
    return day


def _midnights(days: list[str], formats: list[str]) -> Array:
    """Each day is read by the first of the formats that fits it."""
    text = pd.Series(days)
    seconds = np.full(len(days), np.nan)
    for form in formats:
        unread = np.isnan(seconds)
        stamps = pd.to_datetime(text[unread], format=form, errors="coerce")
        if "%y" in form:
            stamps = stamps.mask(
                stamps.dt.year > _LAST_SHORT_YEAR, stamps - pd.DateOffset(years=100)
            )
        if form == "%b %y" and stamps.dt.year.nunique() > stamps.dt.month.nunique():
            continue  # Jan 5, Jan 6, Jan 7 are days of no year
        seconds[unread] = _seconds(stamps)
    return seconds
