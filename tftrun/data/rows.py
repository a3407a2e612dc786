"""The file's rows as numbers, without those that are no steps: totals, footnotes and blanks."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tftrun.core.types import Array
from tftrun.data.columns import Column, counted
from tftrun.data.dates import DATE_LIKE
from tftrun.data.doubt import Doubt
from tftrun.data.numbers import decimal_style, refuse_mixed_units
from tftrun.data.options import ReadOptions
from tftrun.data.roles.arm import MOST_ARMS
from tftrun.data.roles.values import Values
from tftrun.data.times import Times

_TOTAL = r"(?i)(grand[ _]?|sub-?)?totals?( ?[:(].*)?"
_SUMMARY = rf"{_TOTAL}|sum|mean|average|avg|median|min|max|overall"


@dataclass
class Rows:
    """In the file's order. Each array has an entry, or a row of them, for every row."""

    numbers: np.ndarray
    """As an editor would show them."""
    times: Times
    arms: list[str]
    arm_of_row: np.ndarray
    """All 0 in a wide table."""
    rewards: Array
    trials: Array | None
    propensities: Array | None

    def __len__(self) -> int:
        return len(self.numbers)

    def keep(self, rows: np.ndarray) -> None:
        """These rows, by a mask or in the order of their indices."""
        self.times = self.times.take(rows)
        for field in ("numbers", "arm_of_row", "rewards", "trials", "propensities"):
            if (values := getattr(self, field)) is not None:
                setattr(self, field, values[rows])
        if not len(self):
            raise ValueError("none of its rows is complete")

    def forget_unused_arms(self) -> None:
        is_used = np.bincount(self.arm_of_row, minlength=len(self.arms)) > 0
        self.arms = [arm for arm, used in zip(self.arms, is_used, strict=True) if used]
        self.arm_of_row = (is_used.cumsum() - 1)[self.arm_of_row]


def without_summaries(cells: pd.DataFrame, remarks: list[str]) -> pd.DataFrame:
    """Leave out totals at the top or the bottom, and footnotes."""
    for end, rest in ((-1, slice(None, -1)), (0, slice(1, None))):
        while len(cells) > 1 and (text := _summary_text(cells, end)):
            remarks.append(f"Row {cells.index[end]}, '{text[:40]}', is left out.")
            cells = cells.iloc[rest]
    return cells


def _summary_text(cells: pd.DataFrame, row: int) -> str | None:
    filled = cells.iloc[row].dropna().loc[lambda cell: cell != ""]
    if filled.empty or not isinstance(text := filled.iloc[0], str):
        return None
    is_sentence = re.search(r"[^\W\d]{3}.* ", text) and not re.match(DATE_LIKE, text)
    is_footnote = is_sentence and len(filled) == 1
    if not (is_footnote or re.fullmatch(_SUMMARY, text)):
        return None
    return text if (cells[filled.index[0]] == text).sum() == 1 else None  # an arm may be `mean`


def read_values(
    values: Values, others: list[Column], options: ReadOptions, european: bool
) -> tuple[Array, Array | None, Array | None]:
    """The rewards, the trials and the propensities, all under one decimal mark."""
    propensity = [values.propensity] if values.propensity else []
    used = values.rewards + values.trials + propensity
    for column in used:
        if not column.is_numeric:
            raise ValueError(f"{column} holds no numbers: {column.describe(~column.blank)}")
    texts = [column.cells for column in used if column.is_text and column.kind == "numbers"]
    refuse_mixed_units(texts)
    style = options.decimal or _style_of_counts(values.trials)
    if style is None:
        witnesses = [each.sample for each in others if each.is_text and each.kind == "numbers"]
        style = decimal_style(texts, witnesses, european)

    def table(columns: list[Column]) -> Array | None:
        return np.column_stack([column.numbers(style) for column in columns]) if columns else None

    rewards = table(values.rewards)
    assert rewards is not None
    return rewards, table(values.trials), table(propensity)


def _style_of_counts(trials: list[Column]) -> str | None:
    """Trials are whole, so in 1,234 of them the comma marks thousands."""
    for column in trials:
        for style, mark in (("point", ","), ("comma", r"\.")):
            if (
                column.is_text
                and column.sample.str.fullmatch(rf"[1-9]\d{{0,2}}({mark}\d{{3}})+").any()
            ):
                return style if (np.nan_to_num(column.numbers(style)) % 1 == 0).all() else None
    return None


def read_arms(column: Column) -> tuple[list[str], np.ndarray]:
    """The arms in order of name, and the index of each row's arm. A blank cell names the arm ""."""
    codes, spellings = column.labels
    if len(spellings) > 2 * MOST_ARMS:
        raise ValueError(f"{column} names {len(spellings):,} arms, and the limit is {MOST_ARMS:,}")
    composed = pd.Index(spellings).str.normalize("NFC")
    arm_of_spelling, arms = pd.factorize(composed, sort=True)
    alike = arms.str.casefold().duplicated(keep=False)
    if alike.any():
        uses = np.bincount(arm_of_spelling[codes])
        rarest = arms[alike][uses[alike].argmin()]
        raise ValueError(f"the arm '{rarest}' is also spelled in another letter case")
    return arms.tolist(), arm_of_spelling[codes]


def drop_totals(rows: Rows, has_times: bool, remarks: list[str]) -> None:
    """An arm that is called Total, and a last row that has no time and sums up the others."""
    is_total = np.array([bool(re.fullmatch(_TOTAL, arm)) for arm in rows.arms])
    if rows.rewards.shape[1] == 1 and is_total[rows.arm_of_row].any() and not is_total.all():
        remarks.append(f"The rows of '{rows.arms[is_total.argmax()]}' are left out.")
        rows.keep(~is_total[rows.arm_of_row])
    last, earlier = rows.rewards[-1], rows.rewards[:-1]
    if len(earlier) < 2 or (has_times and not np.isnan(rows.times.times[-1])):
        return
    is_nameless = rows.arms[rows.arm_of_row[-1]] == ""
    stands_out = len(earlier) >= 5 and (abs(last) > 2 * np.fmax.reduce(abs(earlier))).any()
    if (is_nameless or stands_out) and np.allclose(last, np.nansum(earlier, axis=0), rtol=0.005):
        remarks.append(f"Row {rows.numbers[-1]} sums up the others, and is left out.")
        rows.keep(np.arange(len(earlier)))


def drop_incomplete(
    rows: Rows, lacking: np.ndarray, column: Column, what: str, allowed: bool, remarks: list[str]
) -> None:
    """Leave out the rows whose cell in this column is not `what` it should be, or ask."""
    if not lacking.any():
        return
    count = counted(int(lacking.sum()), "row")
    if not allowed:
        cell = column.describe(column.cells.index == rows.numbers[lacking.argmax()])
        raise Doubt(
            f"{cell}, which is not {what}",
            {"missing": "skip"},
            f"leave out {count} of {len(rows):,}; or correct the file",
        )
    remarks.append(f"Left out for want of {what} in {column}: {count} of {len(rows):,}.")
    rows.keep(~lacking)
