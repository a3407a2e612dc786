"""Leaves out the rows that are no steps, because they sum up the others or comment on them."""

import re

import numpy as np
import pandas as pd

from tftrun.data.columns import Column, counted, listed
from tftrun.data.dates import DATE_LIKE
from tftrun.data.rows import Rows

_TOTAL = r"(?i:(grand[ _]?|sub-?)?totals?( ?[:(].*)?|overall)"
_SUMMARY = rf"{_TOTAL}|(?i:sum|mean|average|avg|median|min|max)"


def without_summaries(cells: pd.DataFrame, remarks: list[str]) -> pd.DataFrame:
    """Those that say what they are: totals and footnotes at either end, and subtotals."""
    for end, rest in ((-1, slice(None, -1)), (0, slice(1, None))):
        while len(cells) > 1 and (text := _summary_text(cells, end)):
            remarks.append(f"It leaves out row {cells.index[end]}, '{text[:40]}'.")
            cells = cells.iloc[rest]
    first = Column(cells.iloc[:, 0])
    if first.is_text and first.kind != "text":
        is_subtotal = first.cells.str.contains("(?i)total")
        if 0 < is_subtotal.sum() < len(cells):
            remarks.append(f"It leaves out {counted(is_subtotal.sum(), 'row')} of totals.")
            cells = cells[~is_subtotal]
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


def drop_totals(rows: Rows, has_times: bool, are_decisions: bool, remarks: list[str]) -> None:
    """Those that only the roles show: an arm that is a total, and a sum in the last row."""
    if rows.rewards.shape[1] == 1 and len(rows.arms) > 1 and not are_decisions:
        is_total = _are_totals(rows)
        if 0 < is_total.sum() < len(is_total):
            totals = [arm for arm, total in zip(rows.arms, is_total, strict=True) if total]
            remarks.append(f"It leaves out the totals in the rows of {listed(totals)}.")
            rows.keep(~is_total[rows.arm_of_row])
    is_timed = has_times and not np.isnan(rows.times.times[-1])
    if not is_timed and _ends_in_sum(rows):
        remarks.append(f"It leaves out row {rows.numbers[-1]}, which is the sum of the others.")
        rows.keep(np.arange(len(rows) - 1))


def _are_totals(rows: Rows) -> np.ndarray:
    """Arms that are called so or, in counts, have just the trials and rewards of all the rest."""
    arms = set(rows.arms)
    is_total = np.array([_is_called_total(arm, arms) for arm in rows.arms])
    if rows.trials.size and len(arms) > 2:
        sums = [np.bincount(rows.arm_of_row, each[:, 0]) for each in (rows.trials, rows.rewards)]
        is_half = np.all([2 * each == each.sum() for each in sums], axis=0)
        is_total |= is_half & np.isin(np.char.lower(rows.arms), ["all", "both", "sum"])
    return is_total


def _is_called_total(arm: str, arms: set[str]) -> bool:
    """`Total`, or `East Total` beside `East`."""
    part, _, last_word = arm.rpartition(" ")
    return bool(re.fullmatch(_TOTAL, last_word if part and part in arms else arm))


def _ends_in_sum(rows: Rows) -> bool:
    last, earlier = rows.rewards[-1], rows.rewards[:-1]
    if len(earlier) < 2:
        return False
    is_nameless = rows.arms[rows.arm_of_row[-1]] == ""
    stands_out = (abs(last) > 2 * np.fmax.reduce(abs(earlier))).any()
    is_close = np.allclose(last, np.nansum(earlier, axis=0), rtol=0.005)
    is_several = len(last) > 1 and len(earlier) >= 5 and last.all()  # too many to agree by chance
    return bool(is_close and (is_nameless or stands_out or is_several))
