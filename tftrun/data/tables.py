"""Puts the rows of a series, a wide table or a long one into a table of times × arms."""

from difflib import get_close_matches

import numpy as np
import pandas as pd

from tftrun.core.types import Array
from tftrun.data.columns import counted
from tftrun.data.doubt import Doubt
from tftrun.data.grid import MOST_CELLS
from tftrun.data.holes import lifetimes, say_lifetimes, settle_holes
from tftrun.data.reading import Reading, doubt_of_time
from tftrun.data.records import Shape, Table
from tftrun.data.timeline import Timeline
from tftrun.data.times import unfold


class Slots:
    """Where each row of the file belongs in the table."""

    def __init__(self, reading: Reading) -> None:
        rows = self._rows = reading.rows
        times = unfold(rows.times, rows.arm_of_row, reading.remarks)
        _, first_rows, steps = np.unique(times.times, return_index=True, return_inverse=True)
        self.times = times.take(first_rows)
        self.shape = len(first_rows), len(rows.arms)
        if len(first_rows) * len(rows.arms) > MOST_CELLS:
            raise ValueError(f"as a table, it is past the limit of {MOST_CELLS:,} cells")
        self.steps = steps
        self.of_row = steps * len(rows.arms) + rows.arm_of_row
        """The flat index of each row's first value."""

    def place(self, entries: np.ndarray, absent: float) -> np.ndarray:
        """A table of the rows' entries, if a column names the arms."""
        table = np.full(self.shape, absent, entries.dtype)
        table.flat[self.of_row] = entries
        return table

    def refuse_mistyped_arm(self) -> None:
        """An arm of a row or two, which fill holes in an arm of like name, or its only holes."""
        row_numbers = self.place(self._rows.numbers, 0)
        is_present = row_numbers > 0
        uses = is_present.sum(axis=0)
        holes = lifetimes(is_present) & ~is_present
        arms = np.array(self._rows.arms)
        for odd in np.flatnonzero(uses <= 2):
            has_room = holes[is_present[:, odd]].all(axis=0) & (uses > 2 * uses[odd])
            is_made_whole = has_room & (holes.sum(axis=0) == uses[odd])
            alike = get_close_matches(arms[odd], arms[has_room].tolist(), n=1)
            if meant := alike or arms[is_made_whole].tolist():
                raise ValueError(
                    f"row {row_numbers[is_present[:, odd], odd][0]} names the arm '{arms[odd]}', "
                    f"which has only {counted(uses[odd], 'row')}; did you mean '{meant[0]}'?"
                )


def wide_table(reading: Reading) -> Table:
    rows, slots = reading.rows, Slots(reading)
    if repeat := rows.first_repeat(slots.steps):
        alternative = "; for a long table or a log, name its column of arms in env.arm"
        raise doubt_of_time(f"{repeat} have the same time", alternative)
    if (np.diff(slots.steps) < 0).any():
        rows.keep(slots.steps.argsort())
    times, values, numbers = slots.times, rows.rewards, rows.numbers
    if not reading.time and reading.source.empty_rows:  # each may be a step that was not recorded
        numbers = np.union1d(numbers, reading.source.empty_rows)
        values = pd.DataFrame(values, rows.numbers).reindex(numbers).to_numpy()
        times = Timeline.of_rows(len(numbers))
    row_numbers = np.broadcast_to(numbers[:, None], values.shape)
    return _settled(reading, "wide", times, values, row_numbers)


def long_table(reading: Reading) -> Table:
    assert reading.arm
    rows, slots = reading.rows, Slots(reading)
    if repeat := rows.first_repeat(slots.of_row):
        raise Doubt(
            f"{repeat} have the same time and arm",
            reading.keys.unsetting("arm") | {"action": reading.arm.name},
            "read the file as a log; for a table, remove one of them",
        )
    slots.refuse_mistyped_arm()
    values = slots.place(rows.rewards[:, 0], np.nan)
    return _settled(reading, "long", slots.times, values, slots.place(rows.numbers, 0))


def finished(
    reading: Reading, shape: Shape, times: Timeline, values: Array, trials: Array | None = None
) -> Table:
    """Without the times at which no arm is available."""
    arms = reading.rows.arms
    is_known = ~np.isnan(values)
    if not is_known.any(axis=0).all():
        raise ValueError(f"the arm '{arms[is_known.any(axis=0).argmin()]}' has no value at all")
    kept = np.asarray(is_known.any(axis=1))
    if not kept.all():
        count = counted((~kept).sum(), "time")
        reading.remarks.append(f"It leaves out {count} at which no arm has a value.")
        values, trials = values[kept], None if trials is None else trials[kept]
    timeline = times.take(kept)
    say_lifetimes(values, arms, timeline, reading.remarks)
    layout = reading.layout("series" if len(arms) == 1 and trials is None else shape)
    return Table(layout, arms, timeline, np.ascontiguousarray(values), trials)


def _settled(
    reading: Reading, shape: Shape, times: Timeline, values: Array, row_numbers: np.ndarray
) -> Table:
    """`row_numbers` says where in the file each value is from, and is 0 if from nowhere."""
    source, arms = reading.source, reading.rows.arms
    columns = reading.values.rewards * (len(arms) if reading.arm else 1)

    def describe(step: int, arm: int) -> str:
        row = row_numbers[step, arm]
        if not row:
            return f"'{arms[arm]}' has no value at the time of row {row_numbers[step].max()}"
        if row in source.empty_rows:
            return f"row {row} is empty, or holds only errors such as #N/A"
        fault = "is not a number" if row in columns[arm].garbled_rows else "gives no value"
        return f"{columns[arm].describe(row)}, which {fault}"

    is_garbled = np.isnan(values)
    for arm in np.flatnonzero(is_garbled.any(axis=0)):
        is_garbled[:, arm] &= np.isin(row_numbers[:, arm], columns[arm].garbled_rows)
    missing = reading.options.missing
    values, kept = settle_holes(values, is_garbled, missing, describe, reading.remarks)
    if not kept.all():
        times, values = times.take(kept), values[kept]
    return finished(reading, shape, times, values)
