"""Reads numbers from text. Where two readings would differ, it asks."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tftrun.core.types import Array
from tftrun.data.doubt import Doubt
from tftrun.data.grid import SAMPLE_ROWS, describe_cell

BLANKS = ["", "NA", "N/A", "n/a", "na", "#N/A", "NaN", "nan", "null", "NULL", "None", "-", "."]
"""The ways of writing that a cell has no value."""
FLAGS = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_CURRENCIES = "$€£¥"
_MARKS = {"point": (".", ","), "comma": (",", ".")}
"""The decimal mark, and the mark between thousands."""


def _number_pattern(decimal_mark: str, thousands_mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}([{thousands_mark} ']\d{{3}})+"
    with_whole_part = rf"({grouped}|\d+)([{decimal_mark}]\d*)?"
    fraction_alone = rf"[{decimal_mark}]\d+"
    return rf"[-+]?({with_whole_part}|{fraction_alone})([eE][-+]?\d+)?"


_NUMBER = {style: _number_pattern(*marks) for style, marks in _MARKS.items()}


def to_floats(text: pd.Series, style: str) -> Array:
    """The cells as numbers, with this decimal mark. A cell that is not a number is NaN."""
    if style == "point":
        with suppress(pa.ArrowInvalid):  # most columns need no cleaning
            return _cast(text)
    decimal_mark, thousands_mark = _MARKS[style]
    bare = _without_units(text)
    bare = bare.where(bare.str.fullmatch(_NUMBER[style]), "")
    bare = bare.str.replace(f"[{thousands_mark} '+]", "", regex=True)
    values = _cast(bare.str.replace(decimal_mark, "."))
    return np.where(text.str.endswith("%").to_numpy(bool), values / 100, values)


def likelier_style(text: pd.Series) -> str:
    """The decimal mark with which more of the cells are numbers."""
    return max(_MARKS, key=lambda style: np.isfinite(to_floats(text, style)).sum())


def refuse_mixed_units(columns: Sequence[pd.Series]) -> None:
    """Rewards are in one currency, and a column has percentages throughout or not at all."""
    currencies = set()
    for text in filter(_needs_cleaning, columns):
        currencies |= {sign for sign in _CURRENCIES if text.str.contains(sign, regex=False).any()}
        has_sign = text.str.endswith("%")
        lacks_sign = ~has_sign & text.str.contains("[1-9]")
        if has_sign.any() and lacks_sign.any():
            raise ValueError(f"{describe_cell(text, lacks_sign.idxmax())}, among percentages")
    if len(currencies) > 1:
        raise ValueError(f"it mixes the currencies {' and '.join(sorted(currencies))}")


def decimal_style(columns: Sequence[pd.Series], others: Sequence[pd.Series], european: bool) -> str:
    """The mark that a cell proves. Only 1,234 and its like can be read both ways.

    The file's `others` are heard only if the `columns` that are to be read prove nothing.
    """
    if not any(text.str.contains(",", regex=False).any() for text in columns):
        if "point" in _proofs([text.head(SAMPLE_ROWS) for text in columns]):
            return "point"
        if not european and not any(map(_has_hundreds, columns)):
            return "point"  # nothing suggests that 1.012 is a thousand and twelve
    marked = [text[text.str.contains("[.,]")] for text in columns]
    if all(text.empty for text in marked):
        return "point"
    proofs = _proofs(marked) or _proofs(others)
    if len(proofs) == 1:
        return next(iter(proofs))

    numbers = [text[_fits(text, "point")] for text in marked]
    unclear = [describe_cell(text, text.index[0]) for text in numbers if len(text)]
    if not proofs and not unclear:
        return "point"
    cause = " but ".join(proofs.values()) or unclear[0]
    likelier, other = ("comma", "point") if european else ("point", "comma")
    raise Doubt(
        f"the decimal mark is unclear: {cause}",
        {"decimal": likelier},
        f"take it to be a {likelier}; if it is not, set env.decimal={other}",
    )


def _proofs(columns: Sequence[pd.Series]) -> dict[str, str]:
    """For each decimal mark, a cell that is a number with that mark alone."""
    proofs: dict[str, str] = {}
    for text in columns:
        point, comma = _fits(text, "point"), _fits(text, "comma")
        for style, cells in (("point", point & ~comma), ("comma", comma & ~point)):
            if cells.any():
                proofs.setdefault(style, describe_cell(text, cells.idxmax()))
    return proofs


def _fits(text: pd.Series, style: str) -> pd.Series:
    return _without_units(text).str.fullmatch(_NUMBER[style]).astype(bool)


def _has_hundreds(text: pd.Series) -> bool:
    return (
        _without_units(text[~text.str.contains(".", regex=False)]).str.fullmatch(r"-?\d{3}").any()
    )


def _needs_cleaning(text: pd.Series) -> bool:
    try:
        _cast(text)
    except pa.ArrowInvalid:
        return True
    return False


def _cast(text: pd.Series) -> Array:
    blank = text.isin(BLANKS)
    cells = pa.array(text.mask(blank) if blank.any() else text)
    return np.asarray(pc.cast(cells, pa.float64()))


def _without_units(text: pd.Series) -> pd.Series:
    """Drop currency and percent signs, and make spaces, minus signs and (losses) plain."""
    if not text.str.contains(r"[^-+0-9.,eE]").any():
        return text
    text = text.str.replace("[\u00a0\u202f’]", " ", regex=True).str.replace("−", "-")
    text = text.str.replace(f" ?[{_CURRENCIES}] ?| ?%$", "", regex=True)
    return text.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
