"""Wide counts: a column of rewards and one of trials for each arm."""

from collections import defaultdict
from itertools import product

from tftrun.data import names
from tftrun.data.columns import Column, listed, names_of
from tftrun.data.doubt import Doubt
from tftrun.data.roles.keys import Keys
from tftrun.data.roles.values import Values, is_out_of, is_outcome, is_trials

_Pair = tuple[list[Column], list[Column]]
"""The rewards of some arms, and their trials."""


def find_pairs(keys: Keys, measures: list[Column]) -> Values | None:
    """`A_clicks` goes with `A_impressions`, and what is left of either name is the arm."""
    if keys.options.trials is False or len(keys.rewards) == 1 or len(keys["trials"]) == 1:
        return None
    if keys["trials"]:
        if len(keys["trials"]) != len(keys.rewards):
            raise ValueError("env.trials needs a column for each of env.columns, in the same order")
        return _counts(keys.rewards, keys["trials"])

    candidates = [pair for pair in _pairs(keys.rewards, measures) if _may_be_counts(*pair)]
    named = [pair for pair in candidates if _is_named(*pair, is_chosen=bool(keys.rewards))]
    if len(named) == 1:
        return _counts(*named[0])
    if not candidates or (keys.rewards and not named):
        return None
    rewards, trials = min(named or candidates, key=lambda pair: _size(pair[0]) / _size(pair[1]))
    raise Doubt(
        f"{listed(rewards)} may be counts out of {listed(trials)}",
        {"columns": names_of(rewards), "trials": names_of(trials)},
        "divide each by its own; env.columns and env.trials may list others, and env.trials=false "
        "divides none",
    )


def _pairs(chosen: list[Column], measures: list[Column]) -> list[_Pair]:
    """Every two families of columns that have the same arms. The first has all that are chosen."""
    families = _families(chosen + measures)
    counts = [family for family in families if all(each.is_count for each in family.values())]
    pairs = {}
    for rewards, trials in product(families, counts):
        if rewards is trials or rewards.keys() != trials.keys():
            continue
        arms = [arm for arm in rewards if rewards[arm] in chosen] or list(rewards)
        pair = [rewards[arm] for arm in arms], [trials[arm] for arm in arms]
        if not chosen or set(pair[0]) == set(chosen):
            pairs[tuple(pair[0]), tuple(pair[1])] = pair  # a name may be cut in several places
    return list(pairs.values())


def _families(columns: list[Column]) -> list[dict[str, Column]]:
    """The columns whose names start or end alike, by the rest of the name."""
    families: dict[tuple[str, str], dict[str, Column]] = defaultdict(dict)
    for column in columns:
        words = names.pieces_of(column.name)
        for cut in range(1, len(words)):
            start, end = " ".join(words[:cut]).casefold(), " ".join(words[cut:]).casefold()
            if end not in names.TOTAL:
                families[start, ""][end] = column
            if start not in names.TOTAL:
                families["", end][start] = column
    return [family for family in families.values() if len(family) > 1]


def _may_be_counts(rewards: list[Column], trials: list[Column]) -> bool:
    if rewards[0].mentions(names.RATE):
        return False
    if _is_named(rewards, trials, is_chosen=False):
        return True
    is_share = all(map(is_out_of, rewards, trials)) and _size(rewards) < _size(trials) / 2
    return is_share and not is_trials(rewards[0])


def _is_named(rewards: list[Column], trials: list[Column], is_chosen: bool) -> bool:
    return all(map(is_trials, trials)) and (is_chosen or all(map(is_outcome, rewards)))


def _size(columns: list[Column]) -> float:
    return sum(column.size for column in columns)


def _counts(rewards: list[Column], trials: list[Column]) -> Values:
    shared = set.intersection(*(set(names.pieces_of(column.name)) for column in rewards))
    arms = [names.without(column.name, shared) for column in rewards]
    if not all(arms) or len(set(arms)) < len(arms):
        arms = list(names_of(rewards))
    return Values(rewards, trials, arms=arms)
