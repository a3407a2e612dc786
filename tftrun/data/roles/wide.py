"""Which columns are the arms, if no column names them."""

from collections import defaultdict

import numpy as np

from tftrun.core.types import Array
from tftrun.data import names
from tftrun.data.columns import Column, listed, names_of, spread
from tftrun.data.doubt import Doubt
from tftrun.data.roles.keys import Keys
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


def find_arms(keys: Keys) -> Values:
    """Each column of numbers is an arm, unless it tells something about the others."""
    if keys["propensity"]:
        raise ValueError("env.propensity is for a log; name the column of its arms in env.action")
    measures = list(filter(is_measure, keys.free))
    chosen = keys["reward"] + keys["columns"]
    trials = [] if keys.options.trials is False else list(filter(is_trials, measures))
    others = [column for column in measures if column not in trials]
    if not keys["trials"] and (counts := _pair_counts(chosen or others, trials, bool(chosen))):
        return counts
    if len(chosen) > 1:
        if keys["trials"]:
            raise ValueError("env.trials takes one column of rewards, which env.reward names")
        return Values(chosen, [], arms=list(names_of(chosen)))
    if chosen or keys["trials"] or len(measures) < 2 or (trials and any(map(is_outcome, others))):
        values = find_values(keys, has_arms=False)
        return values._replace(arms=[values.rewards[0].name])

    arms = _without_totals(_without_flags(measures), keys)
    _ask_about_quantities(arms)
    _ask_about_strangers(arms, keys)
    return Values(arms, [], arms=list(names_of(arms)))


def _pair_counts(rewards: list[Column], trials: list[Column], is_chosen: bool) -> Values | None:
    """`A_clicks` goes with `A_impressions`: what is left of each name is the arm."""
    trials_of = {_arm_in(column): column for column in trials if _arm_in(column)}
    paired = [column for column in rewards if _arm_in(column) in trials_of]
    if len(trials_of) < 2 or len(paired) < 2 or (is_chosen and paired != rewards):
        return None
    counts = (
        paired
        if is_chosen
        else [
            each
            for each in paired
            if is_outcome(each) or (each.is_whole and not each.mentions(names.QUANTITY))
        ]
    )
    counts = [column for column in counts if not column.mentions(names.RATE)]
    if not counts:
        return None
    by_quantity = _by_quantity(counts)
    if len(by_quantity) > 1:
        likeliest = by_quantity[_quantity(likeliest_reward(counts))]
        raise Doubt(
            f"{listed(counts)} count different things",
            {"columns": names_of(likeliest)},
            f"take {listed(likeliest)}, each out of its trials; env.columns may list others",
        )
    arms = list(map(_arm_in, counts))
    kept = [at for at, arm in enumerate(arms) if arm.casefold() not in names.TOTAL]
    return Values(
        [counts[at] for at in kept],
        [trials_of[arms[at]] for at in kept],
        arms=[arms[at] for at in kept],
    )


def _arm_in(column: Column) -> str:
    """The name without the words for its quantity."""
    return names.without(column.name, names.QUANTITY)


def _quantity(column: Column) -> frozenset[str]:
    return names.QUANTITY.intersection(column.words) - names.TOTAL - {"n"}


def _by_quantity(columns: list[Column]) -> dict[frozenset[str], list[Column]]:
    groups = defaultdict(list)
    for column in columns:
        groups[_quantity(column)].append(column)
    return groups


def _without_flags(measures: list[Column]) -> list[Column]:
    """`is_holiday`, or True and False among other numbers."""
    flags = [
        column
        for column in measures
        if column.is_binary
        and (
            column.kind == "flags" or column.cells.dtype.kind == "b" or column.mentions(names.FLAG)
        )
    ]
    return [column for column in measures if column not in flags] or measures


def _without_totals(measures: list[Column], keys: Keys) -> list[Column]:
    """A column that is called a total must be one, and one that is a total must be called so."""
    named = [column for column in measures if column.mentions(names.DERIVED)]
    arms = [column for column in measures if column not in named]
    if not arms or (
        len(measures) < 3 and not any(column.is_called(names.TOTAL) for column in named)
    ):
        return measures
    rows = spread(np.arange(len(measures[0].cells)))
    table = np.column_stack([column.numbers()[rows] for column in arms])
    suspects = [column for column in named if not _is_derived(column.numbers()[rows], table)]
    if suspects:
        raise Doubt(
            f"{listed(suspects)} may not be an arm",
            keys.ignoring(suspects),
            "leave it out; if it is one, list all the arms in env.columns",
        )
    if len(arms) > 2 and len(rows) >= _LEAST_ROWS:
        half_of_all = np.nansum(table, axis=1) / 2
        for column, values in zip(arms, table.T, strict=True):
            if _matches(values, half_of_all):
                raise Doubt(
                    f"{column} is the sum of the other columns",
                    keys.ignoring([column]),
                    "leave it out; if it is an arm, list all the arms in env.columns",
                )
    return arms


def _is_derived(values: Array, table: Array) -> bool:
    sums = np.nansum(table, axis=1)
    means = sums / np.maximum((~np.isnan(table)).sum(axis=1), 1)
    highest, lowest = np.fmax.reduce(table, axis=1), np.fmin.reduce(table, axis=1)
    if _matches(abs(values), highest - lowest):
        return True
    return any(_matches(values, summary) for summary in (sums, means, highest, lowest))


def _matches(values: Array, expected: Array) -> bool:
    """But for rounding, which is small beside how much the values vary."""
    known = ~np.isnan(values + expected)
    if not known.any():
        return False
    error = abs(values - expected)[known].mean()
    return bool(
        error <= 0.1 * expected[known].std()
        and error
        <= 0.02 * abs(expected[known]).mean()
        + 0.1 * expected[known].std() * (abs(expected[known].mean()) < expected[known].std())
    )


def _ask_about_quantities(arms: list[Column]) -> None:
    """A price and a volume are not two arms."""
    groups = _by_quantity(arms)
    if len(groups) == 1:
        return
    reward = likeliest_reward(arms)
    largest = max(groups.values(), key=len)
    is_outcome_beside_features = (
        is_outcome(reward) and len(groups[_quantity(reward)]) == 1 and len(groups) > 2
    )
    likeliest = largest if len(largest) > 1 and not is_outcome_beside_features else [reward]
    raise Doubt(
        f"{listed(arms)} seem to measure different things",
        {"columns": names_of(likeliest)},
        f"read only {listed(likeliest)}; env.columns may list any arms, or one series",
    )


def _ask_about_strangers(arms: list[Column], keys: Keys) -> None:
    """Whole numbers among fractions may be a counter, a code or a flag that has an unknown name."""
    if len(arms[0].cells) < _LEAST_ROWS:
        return
    fractions = [abs(column.sampled_numbers).max() for column in arms if not column.is_whole]
    counters = [
        column for column in arms if column.is_whole and (np.diff(column.numbers()) == 1).all()
    ]
    strangers = [
        column
        for column in arms
        if column in counters
        or (
            fractions
            and column.is_whole
            and column.sample.nunique() > 1
            and (column.is_binary or np.median(column.sampled_numbers) > 100 * max(fractions))
        )
    ]
    if strangers and len(strangers) < len(arms):
        raise Doubt(
            f"{listed(strangers)} may be a code or a flag, and not an arm",
            keys.ignoring(strangers),
            "leave it out; if it is an arm, list all the arms in env.columns",
        )
