"""Reads counts: for each time and arm, a number of trials and the reward that they gave in all."""

import numpy as np

from tftrun.core.types import Array
from tftrun.data import names
from tftrun.data.columns import counted
from tftrun.data.doubt import Doubt
from tftrun.data.holes import lifetimes
from tftrun.data.reading import Reading
from tftrun.data.records import Table
from tftrun.data.tables import Slots, finished
from tftrun.data.times import Times

_LEAST_TIMES_TO_RUN = 10
"""Fewer counts may all rise by chance."""


def counts_table(reading: Reading) -> Table:
    rows, remarks = reading.rows, reading.remarks
    for at, column in enumerate(reading.values.trials):
        if (is_negative := rows.trials[:, at] < 0).any():
            raise ValueError(f"{reading.first_cell(column, is_negative)}, which is not a count")
        if column.mentions(names.FAILURE):
            rows.trials[:, at] += rows.rewards[:, at]
            remarks.append(f"The trials are {reading.values.rewards[at]} plus {column}.")
    if reading.arm and not reading.time:  # a summary
        rows.times = Times(np.ones(len(rows), int))
    slots = Slots(reading)
    if reading.arm:
        slots.refuse_mistyped_arm()
    if rows.first_repeat(slots.of_row):
        remarks.append("The rows of one time and arm are summed.")

    is_known = _known_counts(reading)
    places = (slots.of_row[:, None] + np.arange(is_known.shape[1]))[is_known]

    def summed(counts: Array) -> Array:
        sums = np.bincount(places, counts[is_known], minlength=np.prod(slots.shape))
        return sums.reshape(slots.shape).astype(float)

    rewards, trials = summed(rows.rewards), summed(rows.trials)
    _remark_on(rewards, trials, remarks)
    values = rewards / np.where(trials > 0, trials, np.nan)
    return finished(reading, "counts", slots.times, values, trials)


def _known_counts(reading: Reading) -> np.ndarray:
    """A reward without its trials is a hole, and so are trials without their reward."""
    rows = reading.rows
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
            f"leave out {amount}; if a blank cell means 0, write 0 there",
        )
    reading.remarks.append(f"It leaves out {amount}.")
    return is_known


def _remark_on(rewards: Array, trials: Array, remarks: list[str]) -> None:
    is_tried = trials > 0
    if rewards[~is_tried].any():
        remarks.append("It leaves out the rewards that came with no trials.")
    idle = (lifetimes(is_tried) & ~is_tried)[is_tried.any(axis=1)].sum()
    if idle:
        remarks.append(
            f"An arm has no trials in {counted(idle, 'place')}, and is unavailable there."
        )
    only_rise = (np.diff(trials, axis=0) > 0).all() and (np.diff(rewards, axis=0) >= 0).all()
    if only_rise and len(trials) >= _LEAST_TIMES_TO_RUN:
        remarks.append("The counts only rise. Each is taken to be new, and not a running total.")
