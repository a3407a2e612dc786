"""What a column is called and what it holds: the evidence from which its role is told."""

from collections.abc import Collection
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from tftrun.core.types import Array
from tftrun.data import names
from tftrun.data.dates import CLOCK, DATE_LIKE
from tftrun.data.grid import TEXT, describe_cell, is_typed
from tftrun.data.numbers import BLANKS, FLAGS, likelier_style, to_floats

Kind = Literal["empty", "numbers", "flags", "dates", "clock", "text"]
_SAMPLE_ROWS = 1000


class Column:
    """Its kind is that of most cells in a sample, which is spread over the whole file."""

    def __init__(self, cells: pd.Series) -> None:
        self.cells = cells
        self.name = str(cells.name)
        self.words = names.words_of(self.name)
        self.stem = names.stem_of(self.words)
        self._numbers: dict[str, Array] = {}

    def __repr__(self) -> str:
        return f"'{self.name}'"

    def is_called(self, vocabulary: Collection[str]) -> bool:
        """Whether its name is one of these words, as `Item ID` is "item"."""
        return len(self.stem) == 1 and self.stem[0] in vocabulary

    def ends_in(self, vocabulary: Collection[str]) -> bool:
        """Whether its name ends in one of these words, as `test_group` does in "group"."""
        return bool(self.stem) and self.stem[-1] in vocabulary

    def mentions(self, vocabulary: Collection[str]) -> bool:
        return any(word in vocabulary for word in self.words)

    def describe(self, where: np.ndarray) -> str:
        """The first cell at which `where` is true, for a message."""
        return describe_cell(self.cells, self.cells.index[where.argmax()])

    @property
    def is_text(self) -> bool:
        """Whether the file stores it as text, whatever that spells."""
        return not is_typed(self.cells)

    @cached_property
    def blank(self) -> np.ndarray:
        return (self.cells.isin(BLANKS) if self.is_text else self.cells.isna()).to_numpy(bool)

    @cached_property
    def sample(self) -> pd.Series:
        """Of the cells that are not blank."""
        return self.cells.iloc[spread(np.flatnonzero(~self.blank))]

    @cached_property
    def kind(self) -> Kind:
        sample = self.sample
        if sample.empty:
            return "empty"
        if not self.is_text:
            return "dates" if sample.dtype.kind == "M" else "numbers"
        if np.isfinite(to_floats(sample, self._likelier_style)).mean() >= 0.5:
            return "numbers"
        if sample.str.lower().isin(FLAGS).mean() > 0.9:
            return "flags"
        if sample.str.fullmatch(CLOCK).mean() > 0.5:
            return "clock"
        return "dates" if sample.str.match(DATE_LIKE).mean() > 0.5 else "text"

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("numbers", "flags")

    def numbers(self, style: str | None = None) -> Array:
        """Its values, with NaN for any that is not a finite number. True and yes are 1.

        The likelier decimal mark, which is the default, is good enough to tell a role.
        """
        style = style or self._likelier_style
        if style not in self._numbers:
            if not self.is_text:
                values = self.cells.to_numpy(float, na_value=np.nan)
            elif self.kind == "flags":
                codes, spellings = self.labels
                values = np.array([FLAGS.get(each.lower(), np.nan) for each in spellings])[codes]
            else:
                values = to_floats(self.cells, style)
            self._numbers[style] = np.where(np.isfinite(values), values, np.nan)
        return self._numbers[style]

    @cached_property
    def sampled_numbers(self) -> Array:
        values = Column(self.sample).numbers(self._likelier_style)
        return values[~np.isnan(values)]

    @cached_property
    def is_whole(self) -> bool:
        return self.is_numeric and not (self.sampled_numbers % 1).any()

    @cached_property
    def is_binary(self) -> bool:
        return self.is_whole and not (abs(self.numbers() - 0.5) > 0.5).any()

    @cached_property
    def labels(self) -> tuple[np.ndarray, list[str]]:
        """The index of each cell's spelling, and the spellings. A blank cell is spelled ""."""
        codes, distinct = pd.factorize(self.cells, use_na_sentinel=False)
        spellings = pd.Series(distinct).astype(TEXT).fillna("")
        if self.kind == "numbers":
            spellings = spellings.str.replace(r"\.0$", "", regex=True)
        return codes.astype(np.int32), spellings.tolist()

    @cached_property
    def distinct(self) -> int:
        """How many different values it holds, if no more than the sample is large."""
        in_sample = self.sample.nunique()
        if in_sample > 0.9 * _SAMPLE_ROWS:  # too many to be worth counting
            return len(self.cells)
        return len(self.labels[1]) - ("" in self.labels[1])

    @cached_property
    def _likelier_style(self) -> str:
        return likelier_style(self.sample) if self.is_text else "point"


def spread(rows: np.ndarray) -> np.ndarray:
    """A sample of the rows, in order. Its steps are uneven, so that it keeps pace with no cycle."""
    if len(rows) <= _SAMPLE_ROWS:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), _SAMPLE_ROWS, replace=False))]


def names_of(columns: Collection[Column]) -> tuple[str, ...]:
    return tuple(column.name for column in columns)


def listed(items: Collection[object], conjunction: str = "and") -> str:
    """Up to six of them, for a sentence."""
    shown = [repr(item) for item in items]
    if len(shown) > 6:
        shown = [*shown[:5], f"{len(shown) - 5:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
