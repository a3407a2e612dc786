"""Reads counts: for each time and arm, a number of trials and the reward that they gave in all."""

import numpy as np

from tftrun.core.types import Array
from tftrun.data import names
from tftrun.data.columns import counted
from tftrun.data.doubt import Doubt
from tftrun.data.holes import lifetimes, zeroed
from tftrun.data.reading import Reading
from tftrun.data.records import Table
from tftrun.data.roles.values import is_measure
from tftrun.data.tables import Slots, finished
from tftrun.data.timeline import Timeline

_LEAST_TIMES_TO_RUN = 5
"""Fewer counts may all rise by chance."""
_MOST_SEGMENTS = 100


def counts_table(reading: Reading) -> Table:
    rows, remarks = reading.rows, reading.remarks
    for at, column in enumerate(reading.values.trials):
        if (is_negative := rows.trials[:, at] < 0).any():
            raise ValueError(f"{reading.first_cell(column, is_negative)}, which is not a count")
        if column.mentions(names.FAILURE):
            rows.trials[:, at] += rows.rewards[:, at]
            remarks.append(f"The trials are {reading.values.rewards[at]} plus {column}.")
    if reading.arm and not reading.time:  # a summary
        rows.times = Timeline(np.ones(len(rows), int))
    slots = Slots(reading)
    if reading.arm:
        slots.refuse_mistyped_arm()
    is_known = _known_counts(reading)
    if rows.first_repeat(slots.of_row):
        remarks.append("The rows of one time and arm are summed.")
        if reading.arm:
            _ask_about_mixes(reading, is_known[:, 0])

    places = (slots.of_row[:, None] + np.arange(is_known.shape[1]))[is_known]

    def summed(counts: Array) -> Array:
        sums = np.bincount(places, counts[is_known], minlength=np.prod(slots.shape))
        return sums.reshape(slots.shape).astype(float)

    rewards, trials = summed(rows.rewards), summed(rows.trials)
    if _are_running_totals(rewards, trials, reading.options.cumulative):
        rewards, trials = _increments(rewards, trials)
        remarks.append("The counts are running totals, so each time has what was added then.")
    _remark_on(rewards, trials, remarks)
    values = rewards / np.where(trials > 0, trials, np.nan)
    return finished(reading, "counts", slots.times, values, trials)


def _known_counts(reading: Reading) -> np.ndarray:
    """A reward without its trials is a hole, and so are trials without their reward."""
    rows = reading.rows
    lack_rewards = np.isnan(rows.rewards) & (rows.trials > 0)
    if reading.options.missing == "zero" and lack_rewards.any():
        rows.rewards = zeroed(rows.rewards, lack_rewards, reading.remarks)
    is_known = ~np.isnan(rows.rewards + rows.trials)
    holes = ~is_known & ((rows.trials > 0) | (abs(rows.rewards) > 0))
    if not holes.any():
        return is_known
    amount = counted(holes.sum(), "incomplete count")
    if reading.options.missing in ("error", "previous"):
        row, at = np.argwhere(holes)[0]
        lacks_reward = np.isnan(rows.rewards[row, at])
        column = (reading.values.rewards if lacks_reward else reading.values.trials)[at]
        raise Doubt(
            f"{column.describe(rows.numbers[row])}, which is not a number",
            {"missing": "unavailable"},
            f"leave out {amount}; if a blank reward means 0, set env.missing=zero",
        )
    reading.remarks.append(f"It leaves out {amount}.")
    return is_known


def _ask_about_mixes(reading: Reading, is_known: np.ndarray) -> None:
    """Simpson's paradox: the sums mislead if an arm had more of the segments that pay well."""
    rows = reading.rows
    places = reading.places()[is_known]
    for column in reading.keys.free:
        if not 1 < column.distinct <= _MOST_SEGMENTS or is_measure(column):
            continue
        segments, spellings = column.labels
        rewards, trials = np.zeros((2, len(spellings), len(rows.arms)))
        cells = segments[places], rows.arm_of_row[is_known]
        np.add.at(rewards, cells, rows.rewards[is_known, 0])
        np.add.at(trials, cells, rows.trials[is_known, 0])
        if _mix_makes_the_gaps(rewards, trials):
            raise Doubt(
                f"the arms had different mixes of {column}, and that explains much of the gap "
                "between their sums",
                reading.keys.ignoring([column]),
                "sum them all the same; for a fair comparison, put each of its values in a file of "
                "its own",
            )


def _mix_makes_the_gaps(rewards: Array, trials: Array) -> bool:
    """Segments × arms. It compares the sums' rates with those under one mix for all arms."""
    is_shared = (trials > 0).all(axis=1)
    if trials[is_shared].sum() <= trials.sum() / 2:
        return False
    summed = rewards.sum(axis=0) / trials.sum(axis=0)
    rates = rewards[is_shared] / trials[is_shared]
    fair = np.average(rates, axis=0, weights=trials[is_shared].sum(axis=1))
    noise = np.sqrt(abs(summed) / trials.sum(axis=0)).max()
    return bool(np.ptp(summed - fair) > max(np.ptp(summed) / 2, 2 * noise))


def _are_running_totals(rewards: Array, trials: Array, declared: bool | None) -> bool:
    if declared is not None:
        return declared
    growth = np.diff(trials, axis=0)[trials[:-1] > 0]
    never_fall = (growth >= 0).all() and (np.diff(rewards, axis=0) >= 0).all()
    if len(trials) >= _LEAST_TIMES_TO_RUN and never_fall and (growth > 0).sum() > len(growth) / 2:
        raise Doubt(
            "the counts only rise, so they may be running totals",
            {"cumulative": True},
            "take what was added at each time; if each is new, set env.cumulative=false",
        )
    return False


def _increments(rewards: Array, trials: Array) -> tuple[Array, Array]:
    """A time without a row adds nothing."""
    latest = np.maximum.accumulate((trials > 0) * np.arange(len(trials))[:, None])
    new_rewards, new_trials = (
        np.diff(np.take_along_axis(totals, latest, axis=0), axis=0, prepend=0)
        for totals in (rewards, trials)
    )
    if (new_trials < 0).any():
        raise ValueError("its trials sometimes fall, so they are not running totals")
    return new_rewards, new_trials


def _remark_on(rewards: Array, trials: Array, remarks: list[str]) -> None:
    is_tried = trials > 0
    if rewards[~is_tried].any():
        remarks.append("It leaves out the rewards that came with no trials.")
    idle = (lifetimes(is_tried) & ~is_tried)[is_tried.any(axis=1)].sum()
    if idle:
        remarks.append(
            f"An arm has no trials in {counted(idle, 'place')}, and is unavailable there."
        )
