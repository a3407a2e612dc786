"""Which columns are the arms, if no column names them."""

import re
from collections import defaultdict

import numpy as np

from tftrun.core.types import Array
from tftrun.data import names
from tftrun.data.columns import Column, listed, names_of, spread
from tftrun.data.dates import DATE_LIKE, MONTH
from tftrun.data.doubt import Doubt
from tftrun.data.roles.keys import Keys
from tftrun.data.roles.pairs import find_pairs
from tftrun.data.roles.values import (
    Values,
    find_values,
    is_measure,
    is_outcome,
    is_trials,
    likeliest_reward,
)

_LEAST_ROWS = 5
"""Fewer rows may fit a pattern by chance."""
_TICKER = r"[A-Z]{1,5}([.-][A-Z])?"


def find_arms(keys: Keys) -> Values:
    """Each column of numbers is an arm, unless it tells something about the others."""
    if keys["propensity"]:
        raise ValueError("env.propensity is for a log; name its column of arms in env.action")
    measures = list(filter(is_measure, keys.free))
    if counts := find_pairs(keys, measures):
        return counts
    if len(keys.rewards) > 1:
        if keys["trials"]:
            raise ValueError("env.trials needs a column for each of env.columns")
        return Values(keys.rewards, arms=list(names_of(keys.rewards)))
    are_counts = sum(map(is_trials, measures)) == 1 and any(map(is_outcome, measures))
    if keys.rewards or keys["trials"] or len(measures) < 2 or are_counts:
        values = find_values(keys, has_arms=False)
        return values._replace(arms=[values.rewards[0].name])

    arms = _without_totals(_without_flags(measures))
    if len(arms) > 1:
        _ask_about_times(arms)
        _ask_about_quantities(arms)
        _ask_about_totals(arms, keys)
        _ask_about_strangers(arms, keys)
    return Values(arms, arms=list(names_of(arms)))


def _quantity(column: Column) -> frozenset[str]:
    return names.QUANTITY.intersection(column.words)


def _by_quantity(columns: list[Column]) -> dict[frozenset[str], list[Column]]:
    groups = defaultdict(list)
    for column in columns:
        groups[_quantity(column)].append(column)
    return groups


def _without_flags(measures: list[Column]) -> list[Column]:
    """`is_holiday`, or True and False beside other numbers."""
    flags = [c for c in measures if c.is_flag or (c.mentions(names.FLAG) and c.is_binary)]
    return [column for column in measures if column not in flags] or measures


def _called_derived(columns: list[Column]) -> list[Column]:
    """`total` is, beside `A` and `B`. `total_A` is not, beside `total_B`."""
    words = names.DERIVED - frozenset.intersection(*(frozenset(c.words) for c in columns))
    return [column for column in columns if column.mentions(words)]


def _without_totals(measures: list[Column]) -> list[Column]:
    """Those that are called a sum, a mean or the like of the others, and are."""
    named = _called_derived(measures)
    if not named or named == measures:
        return measures
    table = _sampled([column for column in measures if column not in named])
    sums = np.nansum(table, axis=1)
    means = sums / np.maximum((~np.isnan(table)).sum(axis=1), 1)
    highest, lowest = np.fmax.reduce(table, axis=1), np.fmin.reduce(table, axis=1)
    totals = [
        column
        for column, values in zip(named, _sampled(named).T, strict=True)
        if any(_matches(values, summary) for summary in (sums, means, highest, lowest))
        or _matches(abs(values), highest - lowest)
    ]
    return [column for column in measures if column not in totals]


def _sampled(columns: list[Column]) -> Array:
    rows = spread(np.arange(len(columns[0].cells)))
    return np.column_stack([column.numbers()[rows] for column in columns])


def _matches(values: Array, expected: Array) -> bool:
    """But for rounding, which is small beside how much the values vary."""
    is_known = ~np.isnan(values + expected)
    if not is_known.any():
        return False
    values, expected = values[is_known], expected[is_known]
    return bool(abs(values - expected).mean() <= 0.1 * expected.std() + 1e-4 * abs(expected.mean()))


def _ask_about_times(arms: list[Column]) -> None:
    """A table may have its times across the top."""
    dated = [c for c in arms if re.match(rf"(19|20)\d\d$|{MONTH}$|{DATE_LIKE}", c.name)]
    if len(dated) > max(3, len(arms) / 2):
        raise Doubt(
            f"the columns {listed(dated)} seem to be times, and each time needs a row",
            {"columns": names_of(dated)},
            "take them to be arms; if they are times, turn the table round",
        )


def _ask_about_quantities(arms: list[Column]) -> None:
    """A price and a volume are not two arms. COST and AAPL are."""
    groups = _by_quantity(arms)
    are_tickers = all(re.fullmatch(_TICKER, column.name) for column in arms)
    if len(groups) == 1 or (are_tickers and len(groups) == 2 and len(arms) > 2):
        return
    reward = likeliest_reward(arms)
    likeliest = groups[_quantity(reward)] if _quantity(reward) else [reward]
    if len(groups) == 2 and len(largest := max(groups.values(), key=len)) > len(likeliest):
        likeliest = largest
    raise Doubt(
        f"{listed(arms)} seem to measure different things",
        {"columns": names_of(likeliest)},
        f"read only {listed(likeliest)}; env.columns may list any arms, or one series",
    )


def _ask_about_totals(arms: list[Column], keys: Keys) -> None:
    """Those that are only called derived from the others, or only look it."""
    named = _called_derived(arms)
    if any(column.mentions(names.GREEK) for column in arms):
        named = [column for column in named if column.words != ("delta",)]
    if named and named != arms:
        raise _doubt_of_arms(named, "may be worked out from the other columns", keys)
    table = _sampled(arms)
    if len(arms) > 2 and len(table) >= _LEAST_ROWS:
        sums = np.nansum(table, axis=1)
        for column, values in zip(arms, table.T, strict=True):
            if _matches(values, sums - values):
                raise _doubt_of_arms([column], "is the sum of the other columns", keys)


def _ask_about_strangers(arms: list[Column], keys: Keys) -> None:
    """Counters, flags among fractions, and numbers of quite another size than the rest."""
    if len(arms[0].cells) < _LEAST_ROWS:
        return
    has_fractions = not all(column.is_whole for column in arms)
    sizes = [column.size for column in arms if column.size] or [0]
    usual_size = np.quantile(sizes, 0.5, method="lower")

    all_rise = all(_only_rises(column) for column in arms)

    def is_stranger(column: Column) -> bool:
        if column.sample.nunique() == 1:
            return False
        if column.is_whole and ((_only_rises(column) and not all_rise) or _is_numbering(column)):
            return True
        if column.is_whole and has_fractions:
            return column.is_binary or column.size > 10 * float(usual_size)
        return column.size > 1000 * float(usual_size)

    strangers = list(filter(is_stranger, arms))
    if 0 < len(strangers) < len(arms):
        raise _doubt_of_arms(strangers, "may be a code, a flag or another quantity", keys)


def _only_rises(column: Column) -> bool:
    """Through enough values that this is no accident."""
    values = column.sampled_numbers
    return len(set(values)) > _LEAST_ROWS and bool((np.diff(values) >= 0).all())


def _is_numbering(column: Column) -> bool:
    """Whether it holds consecutive numbers, each once, in any order."""
    return bool((np.diff(np.sort(column.numbers())) == 1).all())


def _doubt_of_arms(suspects: list[Column], cause: str, keys: Keys) -> Doubt:
    subject = f"each of {listed(suspects)}" if len(suspects) > 1 else listed(suspects)
    advice = "to keep it, list all the arms in env.columns"
    return Doubt(f"{subject} {cause}", keys.ignoring(suspects), f"leave it out; {advice}")
