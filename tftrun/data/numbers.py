"""Reads numbers from text. Where two readings would differ, it asks."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tftrun.core.types import Array
from tftrun.data.doubt import Doubt
from tftrun.data.grid import SAMPLE_ROWS, describe_cell

BLANKS = ["", "NA", "N/A", "n/a", "na", "#N/A", "NaN", "nan", "null", "NULL", "None", "<NA>"]
BLANKS += ["-", "--", "–", "—", ".", "..", "?"]
"""The ways of writing that a cell has no value."""
FLAGS = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_CURRENCIES = "$€£¥"
_MARKS = {"point": (".", ","), "comma": (",", ".")}
"""The decimal mark, and the mark between thousands."""


def _number_pattern(decimal_mark: str, thousands_mark: str) -> str:
    fraction = f"([{decimal_mark}][0-9]*)?"
    grouped = f"[1-9][0-9]{{0,2}}([{thousands_mark} '][0-9]{{3}})+{fraction}"
    plain = f"([0-9]+{fraction}|[{decimal_mark}][0-9]+)([eE][-+]?[0-9]+)?"
    return f"[-+]?({grouped}|{plain})"


_NUMBER = {style: _number_pattern(*marks) for style, marks in _MARKS.items()}


def plain_floats(text: pd.Series) -> Array | None:
    """The cells as numbers, if each is blank or written as a program would write it."""
    try:
        return _cast(text)
    except pa.ArrowInvalid:
        return None


def to_floats(text: pd.Series, style: str) -> Array:
    """The cells as numbers, with this decimal mark. A cell that is not a number is NaN."""
    decimal_mark, thousands_mark = _MARKS[style]
    bare = _without_units(text)
    bare = bare.where(bare.str.fullmatch(_NUMBER[style]), "")
    bare = bare.str.replace(f"[{thousands_mark} '+]", "", regex=True)
    values = _cast(bare.str.replace(decimal_mark, "."))
    return np.where(text.str.endswith("%").to_numpy(bool), values / 100, values)


def likelier_style(text: pd.Series) -> str:
    """The decimal mark with which more of the cells are numbers."""
    if not text.str.contains(",", regex=False).any():
        return "point"
    return max(_MARKS, key=lambda style: _fits(text, style).sum())


def refuse_mixed_units(columns: Sequence[pd.Series]) -> None:
    """Rewards are in one currency, and a column has percentages throughout or not at all."""
    currencies = set()
    for text in columns:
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
        if any("point" in _proofs([text.head(SAMPLE_ROWS)]) for text in columns[:3]):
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


def _cast(text: pd.Series) -> Array:
    blank = text.isin(BLANKS)
    cells = pa.array(text.mask(blank) if blank.any() else text)
    return np.asarray(pc.cast(cells, pa.float64()))


def _without_units(text: pd.Series) -> pd.Series:
    """Drop currency and percent signs, and make spaces and the ways to write a minus plain."""
    if not text.str.contains(r"[^-+0-9.,eE]|.-$").any():
        return text
    text = text.str.replace("[\u00a0\u202f’]", " ", regex=True).str.replace("−", "-")
    text = text.str.replace(f" ?[{_CURRENCIES}] ?| ?%$", "", regex=True)
    return text.str.replace(r"^\((.*)\)$", r"\1-", regex=True).str.replace(
        r"^(.+)-$", r"-\1", regex=True
    )
