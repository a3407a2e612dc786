"""What a column is called and what it holds: the evidence from which its role is told."""

from collections.abc import Collection
from functools import cached_property
from typing import Literal, SupportsInt

import numpy as np
import pandas as pd

from tftrun.core.types import Array
from tftrun.data import names
from tftrun.data.dates import CLOCK, DATE_LIKE
from tftrun.data.grid import TEXT, describe_cell, is_typed
from tftrun.data.numbers import BLANKS, FLAGS, likelier_style, plain_floats, to_floats
from tftrun.data.options import Decimal

Kind = Literal["empty", "numbers", "flags", "dates", "clock", "text"]
_SAMPLE_ROWS = 1000


class Column:
    """Its kind is that of most cells in a sample, which is spread over the whole file."""

    def __init__(self, cells: pd.Series, decimal: Decimal = None) -> None:
        self.cells = cells
        self.name = str(cells.name)
        self.words = names.words_of(self.name)
        self.stem = names.stem_of(self.words)
        self._decimal = decimal
        self._numbers: dict[str, Array] = {}

    def __repr__(self) -> str:
        return f"'{self.name}'"

    def describe(self, row: int) -> str:
        """What it holds in the row of this number, for a message."""
        return describe_cell(self.cells, row)

    # Its name

    def is_called(self, vocabulary: Collection[str]) -> bool:
        """Whether its name is one of these words, as `Item ID` is "item"."""
        return len(self.stem) == 1 and self.stem[0] in vocabulary

    def ends_in(self, vocabulary: Collection[str]) -> bool:
        """Whether its name ends in one of these words, as `test_group` does in "group"."""
        return bool(self.stem) and self.stem[-1] in vocabulary

    def mentions(self, vocabulary: Collection[str]) -> bool:
        return any(word in vocabulary for word in self.words)

    @property
    def is_plural(self) -> bool:
        return bool(self.stem) and f"{self.stem[-1]}s" in self.name.casefold()

    # Its kind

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
        rows = spread(np.flatnonzero(~self.blank))
        if len(rows) == len(self.cells):
            return self.cells
        is_sampled = np.zeros(len(self.cells), bool)
        is_sampled[rows] = True
        return self.cells[is_sampled]  # by positions, pyarrow would first copy the whole column

    @cached_property
    def kind(self) -> Kind:
        sample = self.sample
        if sample.empty:
            return "empty"
        if sample.dtype.kind in "Mb":
            return "dates" if sample.dtype.kind == "M" else "flags"
        numbers = self.sampled_numbers
        if not self.is_text:
            return "numbers" if len(numbers) else "empty"
        is_varied = len(set(numbers)) > max(5, sample.nunique() / 2)  # the rest may say "closed"
        if len(numbers) >= len(sample) / 2 or is_varied:
            return "numbers"
        if sample.str.lower().isin(FLAGS).mean() > 0.9:
            return "flags"
        if sample.str.fullmatch(CLOCK).mean() > 0.5:
            return "clock"
        return "dates" if sample.str.match(DATE_LIKE).mean() > 0.5 else "text"

    # As numbers

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("numbers", "flags")

    @property
    def spells_numbers(self) -> bool:
        return self.is_text and self.kind == "numbers"

    @property
    def is_plain(self) -> bool:
        """Whether it spells them with no units, thousands marks or decimal commas."""
        return self._plain_numbers is not None

    def numbers(self, style: str | None = None) -> Array:
        """Its values, with NaN for any that is not a finite number. True and yes are 1.

        The default is the likelier decimal mark, which is good enough to tell a role.
        """
        style = style or self._likelier_style
        if style not in self._numbers:
            values = self._parse(style)
            is_infinite = np.isinf(values)
            self._numbers[style] = (
                np.where(is_infinite, np.nan, values) if is_infinite.any() else values
            )
        return self._numbers[style]

    @cached_property
    def garbled_rows(self) -> np.ndarray:
        """The numbers of the rows that hold something other than a number."""
        return self.cells.index[np.isnan(self.numbers()) & ~self.blank].to_numpy()

    @cached_property
    def sampled_numbers(self) -> Array:
        """Those cells of the sample that are finite numbers."""
        if not self.is_text:
            values = self.sample.to_numpy(float)
        elif self._likelier_style == "point" and self._plain_sample is not None:
            values = self._plain_sample
        else:
            values = to_floats(self.sample, self._likelier_style)
        return values[np.isfinite(values)]

    @cached_property
    def is_whole(self) -> bool:
        return self.is_flag or (self.kind == "numbers" and not (self.sampled_numbers % 1).any())

    @property
    def is_count(self) -> bool:
        return self.is_whole and not (self.sampled_numbers < 0).any()

    @cached_property
    def is_binary(self) -> bool:
        if not self.is_count or (self.sampled_numbers > 1).any():
            return False
        return not (self.numbers() > 1).any()

    @property
    def is_flag(self) -> bool:
        """Whether it says true and false, or yes and no."""
        return self.kind == "flags"

    @cached_property
    def size(self) -> float:
        """How far its numbers usually are from 0."""
        return float(np.nanmean(abs(self.numbers() if self.is_flag else self.sampled_numbers)))

    def is_grouped_by(self, mark: str) -> bool:
        """Whether it could be whole numbers with this mark between their thousands."""
        if not self.is_text or not self.sample.str.contains(mark, regex=False).any():
            return False
        return self.sample.str.fullmatch(rf"0|[1-9]\d{{0,2}}([{mark}]\d{{3}})*").all()

    def _parse(self, style: str) -> Array:
        if not self.is_text:
            return self.cells.to_numpy(float, na_value=np.nan)
        if self.kind == "flags":
            codes, spellings = self.labels
            return np.array([FLAGS.get(spelling.lower(), np.nan) for spelling in spellings])[codes]
        if style == "point" and self._plain_numbers is not None:
            return self._plain_numbers
        return to_floats(self.cells, style)

    @cached_property
    def _plain_numbers(self) -> Array | None:
        return plain_floats(self.cells)

    @cached_property
    def _plain_sample(self) -> Array | None:
        return plain_floats(self.sample)

    @cached_property
    def _likelier_style(self) -> str:
        if self._decimal or not self.is_text:
            return self._decimal or "point"
        if self.mentions(names.TRIALS) and self.is_grouped_by("."):
            return "comma"
        return "point" if self._plain_sample is not None else likelier_style(self.sample)

    # As labels

    @cached_property
    def labels(self) -> tuple[np.ndarray, list[str]]:
        """The index of each cell's spelling, and the spellings. An empty cell is spelled ""."""
        codes, distinct = pd.factorize(self.cells, use_na_sentinel=False)
        spellings = pd.Series(distinct).astype(TEXT).fillna("")
        if not self.is_text:
            spellings = spellings.str.replace(r"\.0$", "", regex=True)
        return codes.astype(np.int32), spellings.tolist()

    @cached_property
    def distinct(self) -> int:
        """How many labels it has. If they hardly recur in a full sample, they are not counted."""
        if self.sample.nunique() > 0.9 * _SAMPLE_ROWS and len(self.cells) > 2 * _SAMPLE_ROWS:
            return len(self.cells)
        return len(self.labels[1]) - ("" in self.labels[1])

    @property
    def is_mostly_empty(self) -> bool:
        """As notes are. "None" and "NA" may be labels."""
        return (self.cells == "" if self.is_text else self.blank).mean() > 0.5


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


def counted(count: SupportsInt, noun: str) -> str:
    return f"{int(count):,} {noun}{'' if int(count) == 1 else 's'}"
