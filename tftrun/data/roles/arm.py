"""Which column names each row's arm."""

from functools import cached_property

import numpy as np
import pandas as pd

from tftrun.data import names
from tftrun.data.columns import Column, listed
from tftrun.data.doubt import Doubt
from tftrun.data.roles.keys import Keys
from tftrun.data.roles.values import is_measure, is_outcome, is_propensity
from tftrun.data.timeline import DAY
from tftrun.data.times import Times

MOST_ARMS = 1000


def find_arm(keys: Keys, times: Times | None) -> Column | None:
    """None means that each arm has a column of its own."""
    if named := keys["arm"] + keys["action"]:
        return named[0]
    if len(keys["columns"]) > 1:
        return None
    search = _Search(keys, times)
    arm = search.by_name() or search.by_content()
    keys.claim([arm])
    return arm


class _Search:
    def __init__(self, keys: Keys, times: Times | None) -> None:
        self.keys = keys
        self.times = times
        self.chosen = keys["reward"] + keys["columns"]
        self.measures = self.chosen + list(filter(is_measure, keys.free))

    def by_name(self) -> Column | None:
        """`variant` comes before `page_variant`, and both before `campaign` and its like."""
        labels = [column for column in self.keys.free if self._may_be_named(column)]
        for vocabulary in (names.ARM, names.SUBJECT):
            for has_name in (Column.is_called, Column.ends_in):
                if named := [column for column in labels if has_name(column, vocabulary)]:
                    return self._sole(named)
        return None

    def by_content(self) -> Column | None:
        """Labels are arms if they tell apart the rows of one time, or if the file is a log."""
        labels = [column for column in self.keys.free if _holds_labels(column)]
        texts = [column for column in labels if column.kind == "text"]
        if self._rows_share_times:
            separating = [column for column in labels if self._separates(column)]
            codes = [
                each for each in labels if self._is_beside_outcome(each) and not is_outcome(each)
            ]
            return self._sole(separating or texts or codes)
        if len(self.measures) == 2 and not texts:  # t, machine, reward
            return self._sole([each for each in labels if self._is_beside_reward(each)])
        if not texts:
            return None
        has_propensity = self.keys["propensity"] or any(map(is_propensity, self.keys.free))
        if has_propensity or any(is_outcome(each) and each.is_binary for each in self.measures):
            return self._sole(texts)
        if self.times is None or (len(self.measures) == 1 and self._is_daily):
            if self.times is None and len(self.measures) == 1:
                return self._sole(texts)
            raise Doubt(
                f"{texts[0]} may name each row's arm, or only describe the row",
                self.keys.ignoring(texts) if self.times else {"action": texts[0].name},
                "leave it out; for a log, name it in env.action"
                if self.times
                else "read a log of its arms; to leave it out, list it in env.ignore",
            )
        return self._sole(texts) if len(self.measures) == 1 else None

    def _may_be_named(self, column: Column) -> bool:
        """Whether the content confirms the name. `treatment` may also be a column of values."""
        if not column.ends_in(names.ARM | names.SUBJECT) or column.distinct < 2:
            return False
        if column.kind == "text":
            return not column.blank.mean() > 0.5
        siblings = [each for each in self.measures if each is not column]
        if any(
            each.mentions(names.CONTROL) or each.stem[-1:] == column.stem[-1:] for each in siblings
        ):
            return False
        is_plain = column.is_called(names.ARM) or column.words != column.stem
        if not (column.is_whole and siblings) or "(" in column.name:
            return False
        return is_plain or self._rows_share_times or self._is_beside_outcome(column)

    def _is_beside_outcome(self, column: Column) -> bool:
        others = [each for each in self.measures if each is not column]
        return any(each in self.chosen or is_outcome(each) for each in others)

    def _is_beside_reward(self, codes: Column) -> bool:
        if codes.mentions(names.QUANTITY):
            return False
        others = [each for each in self.measures if each is not codes]
        return any(
            each.is_called(names.REWARD) or (is_outcome(each) and each.is_binary) for each in others
        )

    def _sole(self, candidates: list[Column]) -> Column | None:
        """An id and a name that go together are one candidate."""
        if not candidates:
            return None
        playable = [column for column in candidates if column.distinct <= MOST_ARMS] or candidates
        first = min(
            playable, key=lambda column: (column.kind != "text", column.words[-1:] == ("id",))
        )
        if not all(_go_together(first, other) for other in playable if other is not first):
            first = min(playable, key=lambda column: (column.kind != "text", column.distinct))
            raise Doubt(
                f"any of {listed(playable, 'or')} may name the arms",
                {"arm": first.name},
                f"take {first}; for another, name it in env.arm",
            )
        return first

    @cached_property
    def _steps(self) -> np.ndarray:
        assert self.times
        return pd.factorize(self.times.times)[0]

    @cached_property
    def _rows_share_times(self) -> bool:
        """Whether many do, and not just a stray pair."""
        return self.times is not None and self._steps.max() + 1 < 0.9 * (self._steps >= 0).sum()

    @property
    def _is_daily(self) -> bool:
        return bool(self.times and self.times.is_dated and not (self.times.times % DAY > 0).any())

    def _separates(self, column: Column) -> bool:
        """Whether nearly every time has each of its labels once, and most labels at that."""
        codes, spellings = column.labels
        slots = len(pd.unique(self._steps * len(spellings) + codes))
        is_filled = slots > 0.5 * (self._steps.max() + 1) * len(spellings)
        is_value = column.kind != "text" and (column.mentions(names.QUANTITY) or not is_filled)
        return slots > 0.95 * len(codes) and not is_value and self.measures != [column]


def _holds_labels(column: Column) -> bool:
    """Text or codes that recur, and that are not notes, weekdays or the ids of users."""
    if column.kind != "text" and not column.is_whole:
        return False
    if (
        column.ends_in(names.NOTE | names.CALENDAR | names.UNIT | names.RANK)
        or column.blank.mean() > 0.1
    ):
        return False
    if column.ends_in(names.ID) and column.ends_in({f"{of}id" for of in names.UNIT}):
        return False
    if column.is_text and column.sample.str.fullmatch(names.WEEKDAY).all():
        return False
    if column.kind == "text" and len(column.cells) < 10:  # as in a summary, with a row for each arm
        return column.distinct > 1
    return (
        2
        <= column.distinct
        <= min(MOST_ARMS, len(column.cells) - 1, max(0.6 * len(column.cells), 2))
    )


def _go_together(one: Column, other: Column) -> bool:
    pairs = one.labels[0].astype(np.int64) * len(other.labels[1]) + other.labels[0]
    return len(pd.unique(pairs)) == len(one.labels[1]) == len(other.labels[1])
