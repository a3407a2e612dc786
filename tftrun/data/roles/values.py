"""Which columns hold the rewards, the trials and the propensities, if a row is about one arm."""

from enum import IntEnum
from typing import NamedTuple

from tftrun.data import names
from tftrun.data.columns import Column, listed
from tftrun.data.doubt import Doubt
from tftrun.data.roles.keys import Keys

_MANY_TRIALS = 20
"""With this many in a row, rewards of only 0 and 1 are counts of a rare event."""


class Values(NamedTuple):
    """There are several columns of rewards or of trials only if each arm has its own."""

    rewards: list[Column]
    trials: list[Column] = []
    propensity: Column | None = None
    arms: list[str] = []
    """Their names, unless a column gives them."""


class _Claim(IntEnum):
    """How well a name claims to be the reward, best first."""

    REWARD = 0
    OUTCOME = 1
    QUANTITY = 2
    NONE = 3
    OTHER_ROLE = 4


def is_unit(column: Column) -> bool:
    """Whether it says who a row is about, as `user_id` does and `users` does not."""
    return column.ends_in(names.UNIT | names.UNIT_ID) and not column.is_plural


def is_measure(column: Column) -> bool:
    """Numbers that measure something, unlike ids, ranks and weekdays."""
    is_id = names.ID.intersection(column.words[-1:]) or (is_unit(column) and len(column.stem) == 1)
    is_day = column.mentions(names.CALENDAR) and set(column.stem) <= names.CALENDAR | {"of"}
    is_code = is_id or is_day or column.mentions(names.RANK)
    return column.is_numeric and not (is_code and column.is_whole)


def is_outcome(column: Column) -> bool:
    return _claim(column) <= _Claim.OUTCOME


def is_propensity(column: Column) -> bool:
    """`action_prob` is one, if it holds probabilities. `click_prob` is not."""
    if column.kind != "numbers":
        return False
    if column.mentions(names.PROPENSITY):
        return True
    is_named = column.mentions(names.CHANCE) and set(column.words) <= names.OF_THE_DRAW
    return is_named and column.sampled_numbers.min() > 0 and column.sampled_numbers.max() <= 1


def is_trials(column: Column) -> bool:
    """`impressions` and `A_visitors` are, if they hold counts. `clicks_per_user` is not."""
    is_named = (
        column.mentions(names.TRIALS) or column.is_called(names.FAILURE) or column.words == ("n",)
    )
    is_other = column.mentions(names.MEASURED | names.NOT_OBSERVED | names.TIME)
    if not is_named or is_other or is_unit(column) or not is_measure(column):
        return False
    return column.is_count and not column.is_binary


def likeliest_reward(measures: list[Column]) -> Column:
    return min(measures, key=lambda column: (_claim(column), not column.is_binary))


def find_values(keys: Keys, has_arms: bool) -> Values:
    if len(keys.rewards) > 1:
        raise ValueError(f"with a column of arms, env.columns takes one of {listed(keys.rewards)}")
    measures = list(filter(is_measure, keys.free))
    propensity = _find_propensity(keys, measures) if has_arms else None
    measures = [column for column in measures if column is not propensity]
    reward = keys.rewards[0] if keys.rewards else _find_reward(measures, keys)
    if propensity or keys["action"] or keys.options.trials is False:
        return Values([reward], [], propensity)
    others = [column for column in measures if column is not reward]
    return Values([reward], _find_trials(keys, reward, others))


def _claim(column: Column) -> _Claim:
    if column.mentions(names.NOT_OBSERVED) or is_trials(column):
        return _Claim.OTHER_ROLE
    if column.is_called(names.REWARD):
        return _Claim.REWARD
    is_named = column.mentions(names.REWARD | names.EVENT) or column.ends_in(names.AMOUNT)
    if (
        is_named
        and not column.mentions(names.RATE | names.CHANCE)
        and not column.ends_in(names.TIME)
    ):
        return _Claim.OUTCOME
    is_quantity = column.mentions(names.RATE | {"price", "score", "latency"})
    return _Claim.QUANTITY if is_quantity else _Claim.NONE


def _find_propensity(keys: Keys, measures: list[Column]) -> Column | None:
    if keys["propensity"]:
        return keys["propensity"][0]
    named = list(filter(is_propensity, measures))
    leaves_no_reward = named == measures and not keys.rewards
    if not named or keys["trials"] or leaves_no_reward:
        return None
    if len(named) > 1:
        raise Doubt(
            f"{listed(named, 'or')} may be the propensity",
            {"propensity": named[0].name},
            f"take {named[0]}; for another, name it in env.propensity",
        )
    return named[0]


def _find_reward(measures: list[Column], keys: Keys) -> Column:
    """The one with the best claim, if that is at least an outcome's, or else the only one."""
    if not measures:
        raise ValueError(
            f"none of its columns holds rewards: it has {listed(keys.columns)}, "
            "as split by commas, semicolons, bars or tabs"
        )
    likeliest = likeliest_reward(measures)
    best = _claim(likeliest)
    weakest_rival = best if best <= _Claim.OUTCOME else max(best, _Claim.NONE)
    rivals = [column for column in measures if _claim(column) <= weakest_rival]
    if len(rivals) == 1:
        return likeliest
    if all(column.is_count and not column.is_binary for column in rivals):
        likeliest = min(rivals, key=lambda column: (_claim(column), column.size))
    raise Doubt(
        f"{listed(rivals, 'or')} may be the reward",
        {"reward": likeliest.name},
        f"take {likeliest}; for another, name it in env.reward",
    )


def _find_trials(keys: Keys, reward: Column, others: list[Column]) -> list[Column]:
    """A reward is divided without a question only if it counts or sums what the trials gave."""
    named = keys["trials"] or list(filter(is_trials, others))
    if named and reward.mentions(names.RATE):
        raise Doubt(
            f"{reward} seems to be a rate already, so it must not be divided by {named[0]}",
            {"trials": False},
            "take it as it is; to weigh each row by its trials, name the counts in env.reward",
        )
    if len(keys["trials"]) > 1:
        raise ValueError(f"with one column of rewards, env.trials takes one of {listed(named)}")
    if keys["trials"]:
        return named
    is_about_users = any(is_unit(column) and column.distinct > 1 for column in keys.free)
    if reward.is_binary and (is_about_users or reward.is_flag):
        return []  # one user's sessions are not trials
    if not named:
        may_be_events = reward.mentions(names.EVENT) or not reward.mentions(names.QUANTITY)
        unnamed = [column for column in others if is_out_of(reward, column)]
        if unnamed and may_be_events and not reward.is_binary and not is_about_users:
            raise _doubt_of_trials(reward, unnamed, is_likely=True)
        return []

    named = [column for column in named if not column.is_called(names.FAILURE)] or named
    if named[0].is_called(names.FAILURE):
        return named[:1] if reward.is_count and reward.mentions(names.EVENT) else []
    is_likely = is_out_of(reward, named[0]) or reward.mentions(names.SUMMED)
    if reward.is_binary and named[0].size < _MANY_TRIALS:
        is_likely = False
    if len(named) > 1 or is_about_users or not is_likely:
        raise _doubt_of_trials(reward, named, is_likely and not is_about_users)
    return named


def is_out_of(events: Column, trials: Column) -> bool:
    """Whether both are counts, with no more events than trials but for a few late ones."""
    if not (events.is_count and trials.is_count):
        return False
    return bool((events.numbers() > trials.numbers()).mean() <= 0.05)


def _doubt_of_trials(reward: Column, candidates: list[Column], is_likely: bool) -> Doubt:
    cause = f"{reward} may be a sum over {listed(candidates, 'or')}"
    if not is_likely:
        advice = "if it is, name the column to divide it by in env.trials"
        return Doubt(cause, {"trials": False}, f"do not divide it; {advice}")
    largest = max(candidates, key=lambda column: column.size)
    advice = "env.trials may name another column, or be false for none"
    return Doubt(cause, {"trials": largest.name}, f"divide it by {largest}; {advice}")
