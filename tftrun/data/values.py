"""Reads numbers and times from text. Where two readings would differ, it asks."""

from contextlib import suppress
from datetime import datetime

import numpy as np
import pandas as pd

from tftrun.data.grid import SAMPLE, TEXT
from tftrun.data.options import Dates, Decimal

CURRENCY = "[$€£¥]"
MARKS = {"point": (".", ","), "comma": (",", ".")}
"""The decimal mark, and the mark between thousands."""
NUMBER = {
    name: rf"[-+]?(([1-9]\d{{0,2}}([{group} ']\d{{3}})+|\d+)([{mark}]\d*)?|[{mark}]\d+)"
    r"([eE][-+]?\d+)?"
    for name, (mark, group) in MARKS.items()
}
DAYS = {
    "day_first": [f"%d{s}%m{s}{year}" for s in "/.-" for year in ("%Y", "%y")],
    "month_first": [f"%m{s}%d{s}{year}" for s in "/.-" for year in ("%Y", "%y")],
}
CLOCKS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE_LIKE = rf"\d+[-/.]\d+[-/.]\d|\d{{4}}-\d\d|\d+:\d\d|(.*\W)?{MONTH}\W+\d"


def cell(column: pd.Series, row: int) -> str:
    return f"row {row}, column '{column.name}' holds '{str(column[row])[:40]}'"


def is_numeric(column: pd.Series) -> bool:
    """Whether most of the first cells that hold anything are numbers."""
    if column.dtype.kind in "biufM":
        return column.dtype.kind != "M"
    sample = _bare(column[column != ""].head(SAMPLE))
    return len(sample) == 0 or sample.str.fullmatch(f"({'|'.join(NUMBER.values())})").mean() > 0.5


def is_dated(column: pd.Series) -> bool:
    if column.dtype.kind in "biufM":
        return column.dtype.kind == "M"
    return not is_numeric(column) and column.head(SAMPLE).str.match(DATE_LIKE).mean() > 0.5


def numbers(grid: pd.DataFrame, decimal: Decimal) -> pd.DataFrame:
    """The columns as floats, under one decimal mark. Whatever is not a finite number is NaN."""
    texts = {name: grid[name] for name in grid if grid[name].dtype.kind not in "biufM"}
    symbols = {
        s for t in texts.values() for s in CURRENCY[1:-1] if t.str.contains(s, regex=False).any()
    }
    if len(symbols) > 1:
        raise ValueError(f"it mixes the currencies {' and '.join(sorted(symbols))}")
    bare = {name: _bare(text) for name, text in texts.items()}
    style = decimal or _decimal(bare, grid.attrs.get("separator") == ";")
    mark, group = MARKS[style]
    found = {}
    for name in grid:
        if name in bare:
            text = bare[name].where(bare[name].str.fullmatch(NUMBER[style]))
            text = text.str.replace(f"[{group} '+]", "", regex=True).str.replace(mark, ".")
            values = text.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
            if (percent := texts[name].str.endswith("%").to_numpy(bool)).any():
                if (plain := ~percent & (abs(values) > 0)).any():
                    raise ValueError(
                        f"{cell(grid[name], grid.index[plain.argmax()])}, among percentages"
                    )
                values = values / 100
        else:
            values = grid[name].to_numpy(float, na_value=np.nan)
        found[name] = np.where(np.isfinite(values), values, np.nan)
    return pd.DataFrame(found, index=grid.index)


def _bare(text: pd.Series) -> pd.Series:
    text = text.str.replace("[\u00a0\u202f’]", " ", regex=True).str.replace("−", "-")
    return text.str.replace(f" ?{CURRENCY} ?| ?%$", "", regex=True)


def _decimal(texts: dict[str, pd.Series], semicolons: bool) -> str:
    """The mark that some value proves. Only 1,234 and its like can be read both ways."""
    proofs: dict[str, str] = {}
    doubt = ""
    # A point is a decimal point, unless the file is European or sets 1.012 beside 987.
    wary = semicolons or any(text.str.fullmatch(r"-?\d{3}").any() for text in texts.values())
    for text in texts.values():
        point, comma = (text.str.fullmatch(NUMBER[name]).astype(bool) for name in MARKS)
        for name, proof in (("point", point & ~comma), ("comma", comma & ~point)):
            if proof.any():
                proofs.setdefault(name, cell(text, proof.idxmax()))
        either = point & comma & text.str.contains("[.,]" if wary else ",").astype(bool)
        doubt = doubt or (cell(text, either.idxmax()) if either.any() else "")
    if len(proofs) == 2 or (doubt and not proofs):
        cause = " but ".join(proofs.values()) or doubt
        raise ValueError(f"the decimal mark is unclear: {cause}; set env.decimal=point or comma")
    return next(iter(proofs), "point")


def times(column: pd.Series, decimal: Decimal, dates: Dates) -> tuple[np.ndarray, bool]:
    """Values that sort as the times do, and whether they are known to be seconds."""
    if column.dtype.kind == "M":
        return _whole(column, _seconds(pd.to_datetime(column, utc=True))), True
    if is_numeric(column):
        if column.astype(TEXT).fillna("").str.fullmatch(r"-?\d{1,18}|[0-8]\d{18}").all():
            return column.astype("int64[pyarrow]").to_numpy(), False  # nanoseconds overflow floats
        return _whole(column, numbers(column.to_frame(), decimal).iloc[:, 0].to_numpy()), False
    codes, spellings = pd.factorize(column)
    text = pd.Series(spellings).str.replace(r",? +", " ", regex=True)
    readings = [_parsed(text, DAYS[order]) for order in ([dates] if dates else DAYS)]
    if np.isnan(readings).all():
        readings = [_unambiguous(text)]
    readings = [found[codes] for found in readings]
    whole = [found for found in readings if not np.isnan(found).any()]
    if len(whole) == 2 and (differ := whole[0] != whole[1]).any():
        if not np.array_equal(whole[0].argsort(kind="stable"), whole[1].argsort(kind="stable")):
            raise ValueError(
                f"{cell(column, column.index[differ.argmax()])}, which may be day or month first; "
                "set env.dates=day_first or month_first"
            )
        return whole[0], False
    return _whole(column, min(readings, key=lambda found: np.isnan(found).sum())), True


def _seconds(stamps: pd.Series) -> np.ndarray:
    return (stamps - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy(float, na_value=np.nan)


def _parsed(text: pd.Series, days: list[str]) -> np.ndarray:
    """Dates in the first form of day that fits, with any form of clock."""
    found = np.full(len(text), np.nan)
    for day in days:
        with suppress(ValueError):
            datetime.strptime(text[0].partition(" ")[0], day)
            for clock in CLOCKS:
                left = np.isnan(found)
                stamps = pd.to_datetime(text[left], format=day + clock, errors="coerce", utc=True)
                found[left] = _seconds(stamps)
            break
    return found


def _unambiguous(text: pd.Series) -> np.ndarray:
    """Dates that lead with the year or name the month, and times of day alone."""
    if text.head(1).str.fullmatch(r"\d+:\d\d(:[\d.]+)?").all():
        clocks = text.str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True)
        return pd.to_timedelta(clocks, errors="coerce").dt.total_seconds().to_numpy(float)
    found = _seconds(pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)).copy()
    safe = r"\d{4}[-/.].*|.*[A-Za-z]{3}.*\d{4}.*|\d\d?-[A-Za-z]{3}-\d\d\b.*"
    left = np.isnan(found) & text.str.fullmatch(safe).to_numpy(bool)
    found[left] = _seconds(pd.to_datetime(text[left], format="mixed", errors="coerce", utc=True))
    return found


def _whole(column: pd.Series, found: np.ndarray) -> np.ndarray:
    if (unread := np.isnan(found)).any():
        raise ValueError(
            f"{cell(column, column.index[unread.argmax()])}, which is not a time like the others; "
            "correct it, or set env.time=false to keep the file's order"
        )
    return found
