"""Which columns hold the rewards, the trials and the propensities, if a row is about one arm."""

from typing import NamedTuple

import numpy as np

from tftrun.data import names
from tftrun.data.columns import Column, listed
from tftrun.data.doubt import Doubt
from tftrun.data.roles.keys import Keys

_USER_IDS = {f"{unit}id" for unit in names.UNIT}


class Values(NamedTuple):
    """Only a wide table has more than one column of rewards or of trials."""

    rewards: list[Column]
    trials: list[Column]
    propensity: Column | None = None
    arms: list[str] | None = None
    """Their names, if the columns are the arms."""


def is_measure(column: Column) -> bool:
    """Numbers that measure something, unlike ids, ranks and weekdays."""
    if not column.is_numeric:
        return False
    is_id = bool(column.words) and column.words[-1] in names.ID and column.name != "ID"
    is_code = is_id or (
        column.is_called(names.UNIT | names.ID) and not column.name.lower().endswith("s")
    )
    is_place = (
        column.mentions(names.RANK)
        or column.is_called(names.CALENDAR)
        or column.words == ("day", "of", "week")
    )
    return not (column.is_whole and (is_code or is_place))


def is_outcome(column: Column) -> bool:
    return _outcome_rank(column) < 2


def is_propensity(column: Column) -> bool:
    if column.kind != "numbers":
        return False
    if column.mentions(names.PROPENSITY):
        return True
    is_of_the_draw = set(column.words) <= names.CHANCE | names.OF_THE_DRAW | {"score"}
    if not (column.mentions(names.CHANCE) and is_of_the_draw):
        return False
    return bool(((column.sampled_numbers > 0) & (column.sampled_numbers <= 1)).all())


def is_trials(column: Column) -> bool:
    """As `impressions`, `n_users` or `A_visitors` are, but not `clicks_per_user`."""
    other_quantities = names.QUANTITY - names.TRIALS - {"count"}
    if not column.mentions(names.TRIALS) or column.mentions(other_quantities | names.NOT_OBSERVED):
        return False
    if column.mentions(names.TIME) or (
        column.words[0] == "n"
        and len(column.words) > 1
        and not set(column.words[1:]) & names.TRIALS
    ):
        return False
    return (
        is_measure(column)
        and column.is_whole
        and column.sampled_numbers.min() >= 0
        and not column.is_binary
    )


def find_values(keys: Keys, has_arms: bool) -> Values:
    measures = list(filter(is_measure, keys.free))
    chosen = keys["reward"] + keys["columns"]
    if len(chosen) > 1:
        raise ValueError(
            f"with a column of arms, env.columns takes one column, not {listed(chosen)}"
        )
    propensity = _find_propensity(keys, measures, chosen) if has_arms else None
    measures = [column for column in measures if column is not propensity]
    reward = chosen[0] if chosen else _find_reward(measures)
    if propensity or (keys["action"] and not keys["trials"]):
        return Values([reward], [], propensity)
    others = [column for column in measures if column is not reward]
    return Values([reward], _find_trials(keys, reward, others))


def likeliest_reward(measures: list[Column]) -> Column:
    return min(measures, key=lambda column: (_outcome_rank(column), not column.is_binary))


def _outcome_rank(column: Column) -> int:
    """0 for a name that can only be the reward, 1 for one that often is, and more for the rest."""
    if column.mentions(names.NOT_OBSERVED) or is_trials(column):
        return 4
    if column.mentions(names.RATE):
        return 2
    if column.is_called(names.REWARD):
        return 0
    if column.mentions(names.REWARD | names.EVENT) or column.ends_in(names.AMOUNT):
        return 3 if column.mentions(names.TIME | names.ID) else 1
    return 2 if column.mentions(("price", "score", "latency")) else 3


def _find_propensity(keys: Keys, measures: list[Column], chosen: list[Column]) -> Column | None:
    if keys["propensity"]:
        return keys["propensity"][0]
    named = list(filter(is_propensity, measures))
    if keys["trials"] or not named or (len(named) == len(measures) and not chosen):
        return None
    if len(named) > 1:
        raise Doubt(
            f"any of {listed(named, 'or')} may be the propensity",
            {"propensity": named[0].name},
            f"take {named[0]}; for another, name it in env.propensity",
        )
    return named[0]


def _find_reward(measures: list[Column]) -> Column:
    if not measures:
        raise ValueError("it has no column of numbers that could be the rewards")
    likeliest = likeliest_reward(measures)
    rank = _outcome_rank(likeliest)
    rivals = [
        column
        for column in measures
        if _outcome_rank(column) <= (rank if rank < 2 else max(rank, 3))
    ]
    if len(rivals) > 1:
        if all(column.mentions(names.EVENT) and not column.is_binary for column in rivals):
            likeliest = min(rivals, key=lambda column: column.sampled_numbers.sum())
        raise Doubt(
            f"any of {listed(rivals, 'or')} may be the reward",
            {"reward": likeliest.name},
            f"take {likeliest}; for another, name it in env.reward",
        )
    return likeliest


def _find_trials(keys: Keys, reward: Column, others: list[Column]) -> list[Column]:
    """A reward is divided without a question only if it counts or sums what the trials gave."""
    if keys.options.trials is False:
        return []
    if keys["trials"]:
        if reward.mentions(names.RATE):
            raise _doubt_of_rate(reward, keys["trials"][0])
        return keys["trials"]

    named = list(filter(is_trials, others))
    is_count = reward.is_whole and reward.sampled_numbers.min() >= 0
    if named and (reward.mentions(names.RATE) or not (is_count or is_outcome(reward))):
        raise _doubt_of_rate(reward, named[0])
    if not named and is_count and not reward.is_binary and not reward.is_called(names.REWARD):
        unnamed = [each for each in others if each.is_whole and _bounds(each, reward)]
        if unnamed and (reward.mentions(names.EVENT) or not reward.mentions(names.QUANTITY)):
            raise _doubt_of_trials(reward, unnamed)
    if len(named) > 1:
        raise _doubt_of_trials(reward, named)
    is_sum = reward.mentions(("revenue", "profit", "sale", "earning", "total", "sum"))
    if named and not is_sum and not (is_count and _bounds(named[0], reward)):
        raise _doubt_of_rate(reward, named[0])
    return named


def _bounds(trials: Column, events: Column) -> bool:
    """Whether there are no more events than trials, but for a few late ones."""
    return bool((events.numbers() > trials.numbers()).mean() <= 0.05)


def _doubt_of_rate(reward: Column, trials: Column) -> Doubt:
    advice = f"if it is a sum over them, set env.trials to {trials}"
    if reward.mentions(names.RATE):
        advice = "to weigh each row by its trials, give a column of counts in env.reward"
    return Doubt(
        f"{reward} may already be a rate for each of {trials}",
        {"trials": False},
        f"do not divide it; {advice}",
    )


def _doubt_of_trials(reward: Column, candidates: list[Column]) -> Doubt:
    likeliest = max(candidates, key=lambda column: np.nansum(column.numbers()))
    return Doubt(
        f"{reward} may be a count out of {listed(candidates, 'or')}",
        {"trials": likeliest.name},
        f"divide it by {likeliest}; env.trials may name another column, or be false for none",
    )
