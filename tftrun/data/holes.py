"""What becomes of the entries of a table that have no value."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from tftrun.core.types import Array
from tftrun.data.columns import counted
from tftrun.data.doubt import Doubt
from tftrun.data.options import Missing
from tftrun.data.timeline import Timeline

_LONGEST_HOLE_AT_AN_END = 2
_MOST_REMARKS = 5


def lifetimes(is_known: np.ndarray) -> np.ndarray:
    """Whether each arm has started and not retired. It must miss three rows to do either."""
    rows = len(is_known)
    first, after_last = is_known.argmax(axis=0), rows - is_known[::-1].argmax(axis=0)
    first[first <= _LONGEST_HOLE_AT_AN_END] = 0
    after_last[rows - after_last <= _LONGEST_HOLE_AT_AN_END] = rows
    row = np.arange(rows)[:, None]
    return (row >= first) & (row < after_last)


def settle_holes(
    values: Array,
    is_garbled: np.ndarray,
    missing: Missing,
    describe: Callable[[int, int], str],
    remarks: list[str],
) -> tuple[Array, np.ndarray]:
    """The values, filled if that is asked for, and which rows to keep.

    A garbled cell holds something other than a number, so it is a hole wherever it is.
    """
    is_known = ~np.isnan(values)
    is_alive = lifetimes(is_known | is_garbled)
    holes = is_alive & ~is_known
    if not holes.any():
        return values, np.ones(len(values), bool)
    if missing == "error":
        raise _doubt(holes, is_known, describe)
    if missing == "unavailable":
        places = counted(holes.sum(), "place")
        remarks.append(f"An arm has no value in {places}, and is unavailable there.")
        return values, np.ones(len(values), bool)
    if missing == "zero":
        return zeroed(values, holes, remarks), np.ones(len(values), bool)
    if missing == "previous":
        values = np.where(holes, pd.DataFrame(values).ffill().to_numpy(), values)
        filled = holes & ~np.isnan(values)
        if filled.any():
            remarks.append(f"It fills {counted(filled.sum(), 'hole')} with the value before.")
        holes &= ~filled
    dropped = holes.any(axis=1)
    if not is_known[~dropped].any(axis=0).all():
        raise Doubt(
            "without the rows that have a hole, some arm has no value left",
            {"missing": "unavailable"},
            "keep every row, with an arm unavailable where it has no value",
        )
    if dropped.any():
        remarks.append(f"It leaves out {counted(dropped.sum(), 'row')} with a missing value.")
    return values, ~dropped


def zeroed(values: Array, holes: np.ndarray, remarks: list[str]) -> Array:
    remarks.append(f"It fills {counted(holes.sum(), 'hole')} with 0.")
    return np.where(holes, 0.0, values)


def _doubt(holes: np.ndarray, is_known: np.ndarray, describe: Callable[[int, int], str]) -> Doubt:
    row, arm = np.unravel_index(holes.argmax(), holes.shape)
    holed = holes.any(axis=1)
    if holed.mean() <= 0.1 or not is_known[holed].any():
        rows = f"{counted(holed.sum(), 'row')} of {len(holes):,}"
        setting, reading = "skip", f"leave out {rows}; env.missing may also be unavailable"
    else:
        setting = "unavailable"
        reading = "make an arm unavailable where it has no value; env.missing may also be skip"
    cause = describe(int(row), int(arm))
    return Doubt(cause, {"missing": setting}, f"{reading}, zero or previous")


def say_lifetimes(values: Array, arms: list[str], timeline: Timeline, remarks: list[str]) -> None:
    """Give the dates of each arm that starts late or retires."""
    is_alive = lifetimes(~np.isnan(values))
    partial = np.flatnonzero(~is_alive.all(axis=0))
    for arm in partial[:_MOST_REMARKS]:
        first, last = np.flatnonzero(is_alive[:, arm])[[0, -1]]
        limits = [f"before {timeline.label(first)}"] if first else []
        limits += [f"after {timeline.label(last)}"] if last < len(values) - 1 else []
        remarks.append(f"'{arms[arm]}' is unavailable {' and '.join(limits)}.")
    if len(partial) > _MOST_REMARKS:
        remarks.append(f"In all, {len(partial):,} arms start late or retire.")
