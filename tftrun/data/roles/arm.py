"""Which column names each row's arm."""

from functools import cached_property

import numpy as np
import pandas as pd

from tftrun.data import names
from tftrun.data.columns import Column, listed
from tftrun.data.doubt import Doubt
from tftrun.data.roles.keys import Keys
from tftrun.data.roles.values import is_measure, is_outcome, is_propensity, is_trials, is_unit
from tftrun.data.rows import MOST_ARMS
from tftrun.data.timeline import DAY, Timeline

_FEW_ROWS = 10
"""A summary has a row for each arm, so its labels need not recur."""


def find_arm(keys: Keys, times: Timeline | None) -> Column | None:
    """None means that each arm has a column of its own."""
    if named := keys["arm"] + keys["action"]:
        arm: Column | None = named[0]
    elif len(keys.rewards) > 1:
        return None
    else:
        search = _Search(keys, times)
        arm = _sole(search.by_name() or search.by_content())
    if arm and arm.distinct > MOST_ARMS + 1:  # one may be the totals
        raise ValueError(f"{arm} names more than the limit of {MOST_ARMS:,} arms")
    keys.claim([arm])
    return arm


class _Search:
    """Each rule gives the columns that pass it."""

    def __init__(self, keys: Keys, times: Timeline | None) -> None:
        self.keys = keys
        self.times = times
        self.measures = keys.rewards + list(filter(is_measure, keys.free))

    def by_name(self) -> list[Column]:
        """`variant` comes before `page_variant`, and both before `campaign` and its like."""
        for vocabulary in (names.ARM, names.SUBJECT):
            named = [column for column in self.keys.free if column.ends_in(vocabulary)]
            if confirmed := list(filter(self._confirms_name, named)):
                if vocabulary is names.SUBJECT:
                    self._ask_if_wide(confirmed)
                return [column for column in confirmed if column.is_called(vocabulary)] or confirmed
        return []

    def by_content(self) -> list[Column]:
        """Labels are arms if they tell apart the rows of one time, or if the file is a log."""
        labels = list(filter(_holds_labels, self.keys.free))
        texts = [column for column in labels if column.kind == "text"]
        codes = [column for column in labels if column not in texts and self._may_be_codes(column)]
        if labels and self._rows_share_times:
            separating = list(filter(self._separates, texts)) or filter(self._separates, codes)
            return list(separating) or texts or list(filter(self._is_beside_decision, codes))
        if not texts:  # as in `t, machine, reward`
            return (
                list(filter(self._is_beside_decision, codes))
                if len(self._others(*codes)) == 1
                else []
            )
        if self._is_beside_decision(texts[0]):
            return texts
        if self.times is None and (self.keys["trials"] or any(map(is_trials, self.measures))):
            return texts  # a summary
        if len(self.measures) > 1 and (self.times is None or self._is_irregular):
            raise Doubt(
                f"{texts[0]} may name each row's arm, or only describe the row",
                {"arm": texts[0].name},
                "take it to name the arms; to leave it out, list it in env.ignore",
            )
        if len(self.measures) == 1 and self._is_daily:
            raise Doubt(
                f"{listed(texts, 'or')} may name each day's action, or only describe the day",
                self.keys.ignoring(texts),
                "read one series; for a log, name its column of arms in env.action",
            )
        return texts if len(self.measures) == 1 else []

    def _ask_if_wide(self, labels: list[Column]) -> None:
        """In `date, A, B, campaign`, no column is named like a reward and no time recurs."""
        others = self._others(*labels)
        has_reward = self.keys.rewards or any(each.mentions(names.QUANTITY) for each in others)
        if len(others) > 1 and not has_reward and self.times and not self._rows_share_times:
            raise Doubt(
                f"{listed(labels, 'or')} may name each row's action, or only describe the row",
                self.keys.ignoring(labels),
                "take the other columns to be the arms; for a log, set env.action and env.reward",
            )

    def _confirms_name(self, column: Column) -> bool:
        """Text does. Numbers must be codes, for `treatment` may also be one arm's rewards."""
        if column.distinct < 2 or column.is_mostly_empty:
            return False
        if column.kind == "text":
            return True
        others = self._others(column)
        if any(
            other.mentions(names.CONTROL) or other.ends_in(column.stem[-1:]) for other in others
        ):
            return False
        is_few = column.distinct <= len(column.cells) / _FEW_ROWS
        if not (self._may_be_codes(column) and (column.is_whole or is_few)):
            return False
        is_beside_outcome = bool(self.keys.rewards) or any(map(is_outcome, others))
        is_plain = column.is_called(names.ARM) and (is_few or len(others) == 1)
        return is_beside_outcome or is_plain or self._rows_share_times

    def _may_be_codes(self, column: Column) -> bool:
        """`ads` and `total_clicks` are counts, and `Variant (A)` is one arm's rewards."""
        is_count = column.is_plural or column.mentions(names.QUANTITY | names.TOTAL)
        return bool(self._others(column)) and not is_count and "(" not in column.name

    def _is_beside_decision(self, column: Column) -> bool:
        """Whether the other columns are such as only a log has."""
        others = self._others(column)
        if self.keys["propensity"] or any(map(is_propensity, others)):
            return True
        is_reward = [other.is_called(names.REWARD) for other in others]
        return any(is_reward) or any(is_outcome(other) and other.is_binary for other in others)

    def _separates(self, column: Column) -> bool:
        """Whether hardly any time has a label twice. Codes must be at most times, too."""
        codes, spellings = column.labels
        slots = len(pd.unique(self._steps * len(spellings) + codes))
        is_filled = slots > 0.5 * (self._steps.max() + 1) * len(spellings)
        return slots > 0.95 * len(codes) and (column.kind == "text" or is_filled)

    def _others(self, *columns: Column) -> list[Column]:
        return [measure for measure in self.measures if measure not in columns]

    @cached_property
    def _steps(self) -> np.ndarray:
        assert self.times
        return pd.factorize(self.times.times)[0]

    @cached_property
    def _rows_share_times(self) -> bool:
        """Whether many do, and not just a stray pair."""
        return self.times is not None and self._steps.max() + 1 < 0.9 * (self._steps >= 0).sum()

    @property
    def _is_irregular(self) -> bool:
        """As the times of events are, and those of readings are not."""
        assert self.times
        gaps = np.diff(np.sort(self.times.times))
        return not self._is_daily and len(pd.unique(gaps.round(3))) > min(len(gaps) / 2, 100)

    @property
    def _is_daily(self) -> bool:
        return bool(self.times and self.times.is_dated and not (self.times.times % DAY > 0).any())


def _holds_labels(column: Column) -> bool:
    """Text or whole numbers that recur, and that are not notes, weekdays, ranks or users."""
    if not (column.kind == "text" or column.is_whole) or column.is_mostly_empty:
        return False
    if column.ends_in(names.NOTE | names.CALENDAR | names.RANK) or is_unit(column):
        return False
    if column.kind == "text" and column.sample.str.fullmatch(names.WEEKDAY).all():
        return False
    rows = len(column.cells)
    is_summary = column.kind == "text" and rows <= _FEW_ROWS
    return 2 <= column.distinct <= (rows if is_summary else min(MOST_ARMS, 0.6 * rows))


def _sole(candidates: list[Column]) -> Column | None:
    """An id and a name that go together are one candidate."""
    playable = [column for column in candidates if column.distinct <= MOST_ARMS] or candidates
    if not playable:
        return None
    likeliest = min(playable, key=lambda c: (c.kind != "text", c.distinct, c.mentions(names.ID)))
    if not all(_go_together(likeliest, other) for other in playable if other is not likeliest):
        raise Doubt(
            f"{listed(playable, 'or')} may name the arms",
            {"arm": likeliest.name},
            f"take {likeliest}; for another, name it in env.arm",
        )
    return likeliest


def _go_together(one: Column, other: Column) -> bool:
    (codes, spellings), (other_codes, other_spellings) = one.labels, other.labels
    pairs = pd.unique(codes.astype(np.int64) * len(other_spellings) + other_codes)
    return len(pairs) == len(spellings) and len(pairs) == len(other_spellings)
