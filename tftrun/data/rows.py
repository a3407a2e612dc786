"""The file's rows as numbers."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tftrun.core.types import Array
from tftrun.data.columns import Column
from tftrun.data.grid import plain_name
from tftrun.data.numbers import decimal_style, refuse_mixed_units
from tftrun.data.roles.keys import Keys
from tftrun.data.roles.values import Values
from tftrun.data.timeline import Timeline

MOST_ARMS = 1000


@dataclass
class Rows:
    """In the file's order. Each array has an entry, or a row of entries, for every row."""

    numbers: np.ndarray
    """As an editor would show them."""
    times: Timeline
    arms: list[str]
    arm_of_row: np.ndarray
    """All 0 if each arm has a column of its own."""
    rewards: Array
    """A column for each column of rewards in the file. So too the next two, which may have none."""
    trials: Array
    propensities: Array

    def __len__(self) -> int:
        return len(self.numbers)

    def keep(self, rows: np.ndarray) -> None:
        """These rows, by a mask or in the order of their indices."""
        self.times = self.times.take(rows)
        for field in ("numbers", "arm_of_row", "rewards", "trials", "propensities"):
            setattr(self, field, getattr(self, field)[rows])
        if not len(self):
            raise ValueError("none of its rows is complete")

    def forget_unused_arms(self) -> None:
        is_used = np.bincount(self.arm_of_row, minlength=len(self.arms)) > 0
        self.arms = [arm for arm, used in zip(self.arms, is_used, strict=True) if used]
        self.arm_of_row = (is_used.cumsum() - 1)[self.arm_of_row]

    def first_repeat(self, keys: np.ndarray) -> str | None:
        """The first two rows that have the same key, for a message."""
        is_repeat = pd.Index(keys).duplicated()
        if not is_repeat.any():
            return None
        first, second = self.numbers[keys == keys[is_repeat.argmax()]][:2]
        return f"rows {first} and {second}"


def read_arms(column: Column) -> tuple[list[str], np.ndarray]:
    """The arms in order of name, and the index of each row's arm. An empty cell names ""."""
    codes, spellings = column.labels
    arm_of_spelling, arms = pd.factorize(pd.Index(list(map(plain_name, spellings))), sort=True)
    arm_of_row = arm_of_spelling[codes]
    _refuse_second_spellings(dict(zip(arms, np.bincount(arm_of_row), strict=True)))
    return arms.tolist(), arm_of_row


def _refuse_second_spellings(uses: dict[str, int]) -> None:
    """Names that differ only in letter case or, if one is rare, in their punctuation."""
    usual: dict[str, str] = {}
    for arm in sorted(filter(None, uses), key=uses.__getitem__, reverse=True):
        letters = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", arm).casefold())
        other = usual.setdefault(letters, arm)
        is_rare = letters and uses[arm] <= 2 and uses[other] >= 10
        if other != arm and (is_rare or other.casefold() == arm.casefold()):
            raise ValueError(f"the arm {arm!r} seems to be another spelling of {other!r}")


def read_numbers(values: Values, keys: Keys, is_european: bool) -> list[Array]:
    """The rewards, the trials and the propensities, all with one decimal mark."""
    groups = values.rewards, values.trials, [values.propensity] if values.propensity else []
    used = [column for group in groups for column in group]
    for column in used:
        if not column.is_numeric:
            example = column.describe(column.cells.index[column.blank.argmin()])
            raise ValueError(f"{column} is not a column of numbers: {example}")
    written = [column.cells for column in used if column.spells_numbers]
    refuse_mixed_units([c.cells for c in used if c.spells_numbers and not c.is_plain])
    style: str | None = keys.options.decimal
    if style is None and any(column.is_grouped_by(",") for column in values.trials):
        style = "point"  # trials are whole, so 1,234 of them are over a thousand
    if style is None:
        is_european |= any(column.is_grouped_by(".") for column in values.trials)
        others = [column.sample for column in keys.free if column.spells_numbers]
        style = decimal_style(written, others, is_european)

    no_columns = np.empty((len(used[0].cells), 0))
    return [np.column_stack([no_columns, *(c.numbers(style) for c in group)]) for group in groups]
