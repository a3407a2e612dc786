"""The steps of one reading: the roles, the rows, the shape, and the table or the log."""

from difflib import get_close_matches

import numpy as np
import pandas as pd

from tftrun.core.types import Array
from tftrun.data import names
from tftrun.data.columns import Column, counted, listed
from tftrun.data.doubt import Doubt
from tftrun.data.grid import MOST_CELLS, Grid
from tftrun.data.holes import lifetimes, say_lifetimes, settle_holes
from tftrun.data.options import ReadOptions
from tftrun.data.records import Layout, Log, Role, Shape, Table
from tftrun.data.roles.arm import MOST_ARMS, find_arm
from tftrun.data.roles.keys import Keys
from tftrun.data.roles.time import find_time
from tftrun.data.roles.values import find_values
from tftrun.data.roles.wide import find_arms
from tftrun.data.rows import (
    Rows,
    drop_incomplete,
    drop_totals,
    read_arms,
    read_values,
    without_summaries,
)
from tftrun.data.timeline import Timeline
from tftrun.data.times import Times, part_of_date, read_times, unfold


class Source:
    """A grid's columns, which keep what they have parsed from one reading to the next."""

    def __init__(self, grid: Grid) -> None:
        if grid.cells.empty:
            raise ValueError("it has no rows below its header")
        self.remarks: list[str] = []
        cells = without_summaries(grid.cells, self.remarks)
        self.columns = [Column(column) for _, column in cells.items()]
        self.numbers = cells.index.to_numpy()
        self.is_european = grid.separator == ";"
        self.empty_rows = grid.empty_rows


class Reader:
    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.source = source
        self.options = options
        self.remarks = list(source.remarks)
        self.keys = Keys(source.columns, options)
        self.time = find_time(self.keys)
        times = read_times(self.time, options.dates, self.remarks) if self.time else None
        self.arm = find_arm(self.keys, times)
        self.values = find_values(self.keys, has_arms=True) if self.arm else find_arms(self.keys)
        self.rows = self._read_rows(times)

    def read(self) -> Table | Log:
        drop_totals(self.rows, bool(self.time), self.remarks)
        self._drop_unplaced_rows()
        if len(self.rows.arms) > MOST_ARMS:
            raise ValueError(f"it has {len(self.rows.arms):,} arms, and the limit is {MOST_ARMS:,}")
        self._check_order()
        if self.values.trials:
            return self._counts()
        if not self.arm:
            return self._wide_table()
        return self._log() if self._is_log() else self._long_table()

    # The rows

    def _read_rows(self, times: Times | None) -> Rows:
        numbers = self.source.numbers
        if self.arm:
            arms, arm_of_row = read_arms(self.arm)
        else:
            arms, arm_of_row = self.values.arms or [], np.zeros(len(numbers), int)
        values = read_values(self.values, self.keys.free, self.options, self.source.is_european)
        return Rows(
            numbers, times or Times(np.arange(1, len(numbers) + 1)), arms, arm_of_row, *values
        )

    def _drop_unplaced_rows(self) -> None:
        """Those with no time or no arm."""
        rows, allowed = self.rows, self.options.missing != "error"
        unread = np.isnan(rows.times.times)
        if unread.mean() > 0.2:
            cell = self.time[0].describe(np.isin(self.source.numbers, rows.numbers[unread]))
            raise self._doubt_of_time(f"{cell}, which is not a time")
        if unread.any():
            is_empty = np.isnan(rows.rewards[unread]).all()
            drop_incomplete(rows, unread, self.time[0], "a time", allowed or is_empty, self.remarks)
        if self.arm:
            nameless = np.array([not arm for arm in rows.arms])[rows.arm_of_row]
            drop_incomplete(rows, nameless, self.arm, "an arm", allowed, self.remarks)
            rows.forget_unused_arms()

    def _check_order(self) -> None:
        """Rows are sorted only by times that do not start again, as hours and months do."""
        rows = self.rows
        by_arm = rows.arm_of_row.argsort(kind="stable")
        steps = np.diff(rows.times.times[by_arm])[np.diff(rows.arm_of_row[by_arm]) == 0]
        self.is_sorted = not (steps < 0).any()
        if self.is_sorted or not (steps > 0).any() or self.keys["time"] or len(self.time) > 1:
            return
        if rows.times.is_time_of_day or part_of_date(self.time[0]) in names.CYCLES:
            raise self._doubt_of_time(
                f"{self.time[0]} is out of order, and may start again as a clock does",
                "; to sort the rows by it, name it in env.time",
            )

    def _doubt_of_time(self, cause: str, alternative: str = "") -> Doubt:
        return Doubt(cause, {"time": False}, f"keep the file's order{alternative}")

    def _steps(self) -> tuple[np.ndarray, np.ndarray]:
        """The first row at each distinct time, oldest first, and the step of each row."""
        _, first_rows, steps = np.unique(
            self.rows.times.times, return_index=True, return_inverse=True
        )
        return first_rows, steps

    def _layout(self, shape: Shape) -> Layout:
        roles: dict[Column | None, Role] = dict.fromkeys(self.time, "time")
        roles |= dict.fromkeys(self.values.rewards, "arm" if shape == "wide" else "reward")
        roles |= dict.fromkeys(self.values.trials, "trials")
        roles[self.values.propensity] = "propensity"
        roles[self.arm] = "action" if shape == "log" else "arm"
        if not self.is_sorted:
            self.remarks.append("The rows are sorted by time.")
        named = {column.name: roles.get(column, "ignored") for column in self.source.columns}
        return Layout(shape, named, tuple(self.remarks))

    # Tables

    def _wide_table(self) -> Table:
        rows = self.rows
        rows.times = unfold(rows.times, rows.arm_of_row, self.remarks)
        if not self.time:
            self._restore_empty_rows()
        first_rows, steps = self._steps()
        if len(first_rows) < len(rows):
            cause = f"{_first_repeat(rows, steps)} have the same time"
            raise self._doubt_of_time(
                cause, "; for a long table or a log, name its arms in env.arm"
            )
        if not self.is_sorted:
            rows.keep(first_rows)
        row_numbers = np.broadcast_to(rows.numbers[:, None], rows.rewards.shape)
        shape: Shape = "wide" if len(rows.arms) > 1 else "series"
        return self._table(shape, rows.times, rows.rewards, row_numbers)

    def _restore_empty_rows(self) -> None:
        """Without times, an empty row may be a step at which nothing was recorded."""
        if not self.source.empty_rows:
            return
        rows = self.rows
        numbers = np.union1d(rows.numbers, self.source.empty_rows)
        rewards = pd.DataFrame(rows.rewards, rows.numbers).reindex(numbers).to_numpy()
        times = Times(np.arange(1, len(numbers) + 1))
        self.rows = rows
        rows.numbers, rows.times, rows.rewards = numbers, times, rewards
        rows.arm_of_row = np.zeros(len(numbers), int)

    def _long_table(self) -> Table:
        rows = self.rows
        first_rows, steps = self._steps()
        slots = self._slots(steps, len(first_rows))
        if pd.Index(slots).has_duplicates:
            assert self.arm
            raise Doubt(
                f"{_first_repeat(rows, slots)} have the same time and arm",
                {"arm": None, "action": self.arm.name}
                if self.keys["arm"]
                else {"action": self.arm.name},
                "read the file as a log; for a table, remove one of them",
            )
        size = len(first_rows), len(rows.arms)
        values, row_numbers = np.full(size, np.nan), np.zeros(size, int)
        values.flat[slots], row_numbers.flat[slots] = rows.rewards[:, 0], rows.numbers
        self._refuse_mistyped_arm(row_numbers)
        shape: Shape = "long" if len(rows.arms) > 1 else "series"
        return self._table(shape, rows.times.take(first_rows), values, row_numbers)

    def _slots(self, steps: np.ndarray, step_count: int) -> np.ndarray:
        """Each row's place in a table of steps × arms."""
        if step_count * len(self.rows.arms) > MOST_CELLS:
            raise ValueError(f"as a table, it is past the limit of {MOST_CELLS:,} cells")
        return steps * len(self.rows.arms) + self.rows.arm_of_row

    def _refuse_mistyped_arm(self, row_numbers: np.ndarray) -> None:
        """An arm of a row or two, which fill the only holes of another arm."""
        is_present = row_numbers > 0
        uses = is_present.sum(axis=0)
        holes = lifetimes(is_present) & ~is_present
        arms = np.array(self.rows.arms)
        for odd in np.flatnonzero(uses <= 2):
            fitting = holes[is_present[:, odd]].all(axis=0) & (uses > 2 * uses[odd])
            is_only_hole = fitting & (holes.sum(axis=0) == uses[odd])
            meant = get_close_matches(arms[odd], arms[fitting].tolist(), 1) or arms[is_only_hole]
            if len(meant):
                row = row_numbers[is_present[:, odd], odd][0]
                raise ValueError(
                    f"row {row} names the arm '{arms[odd]}', which has only "
                    f"{counted(uses[odd], 'row')}; did you mean '{meant[0]}'?"
                )

    def _table(self, shape: Shape, times: Times, values: Array, row_numbers: np.ndarray) -> Table:
        """`row_numbers` tells where in the file each value is from, and is 0 if from nowhere."""
        columns = self.values.rewards * (len(self.rows.arms) if self.arm else 1)
        is_garbled = np.zeros(values.shape, bool)
        for arm in np.flatnonzero(np.isnan(values).any(axis=0)):
            written = self.source.numbers[~columns[arm].blank]
            is_garbled[:, arm] = np.isnan(values[:, arm]) & np.isin(row_numbers[:, arm], written)

        def describe(step: int, arm: int) -> str:
            row = row_numbers[step, arm]
            if not row:
                other = row_numbers[step].max()
                return f"'{self.rows.arms[arm]}' has no value at the time of row {other}"
            if row in self.source.empty_rows:
                return f"row {row} is empty, or holds only errors such as #N/A"
            return f"{columns[arm].describe(self.source.numbers == row)}, which is not a number"

        self._refuse_arms_without_values(values)
        values, kept = settle_holes(
            values, is_garbled, self.options.missing, describe, self.remarks
        )
        return self._finish(shape, times, values, kept)

    def _refuse_arms_without_values(self, values: Array) -> None:
        is_empty = np.isnan(values).all(axis=0)
        if is_empty.any():
            raise ValueError(
                f"the arm '{self.rows.arms[is_empty.argmax()]}' has no value at any time"
            )

    def _finish(
        self,
        shape: Shape,
        times: Times,
        values: Array,
        kept: np.ndarray,
        trials: Array | None = None,
    ) -> Table:
        is_empty = kept & np.isnan(values).all(axis=1)
        if is_empty.any():
            self.remarks.append(
                f"Left out, as no arm has a value: {counted(int(is_empty.sum()), 'row')}."
            )
        kept = kept & ~is_empty
        if not kept.all():
            values, trials = values[kept], None if trials is None else trials[kept]
        timeline = times.timeline(kept)
        say_lifetimes(values, self.rows.arms, timeline, self.remarks)
        return Table(
            self._layout(shape), self.rows.arms, timeline, np.ascontiguousarray(values), trials
        )

    def _counts(self) -> Table:
        rows = self.rows
        assert rows.trials is not None
        if (rows.trials < 0).any():
            column = self.values.trials[(rows.trials < 0).any(axis=0).argmax()]
            raise ValueError(
                f"{column.describe(column.numbers() < 0)}, which is no count of trials"
            )
        if self.arm and not self.time:
            rows.times = Times(self._times_of_summary())
        rows.times = unfold(rows.times, rows.arm_of_row, self.remarks)
        first_rows, steps = self._steps()
        size = len(first_rows), len(rows.arms)
        slots = self._slots(steps, size[0])[:, None] + np.arange(rows.rewards.shape[1])
        is_known = self._known_counts(slots, size)
        rewards, trials = (
            np.bincount(slots[is_known], each[is_known], np.prod(size)).reshape(size)
            for each in (rows.rewards, rows.trials)
        )
        if pd.Index(slots[:, 0]).has_duplicates:
            self.remarks.append("The rows of one time and arm are summed.")
        if (rewards[trials == 0] != 0).any():
            self.remarks.append("Rewards that came with no trials are left out.")
        values = rewards / np.where(trials > 0, trials, np.nan)
        self._refuse_arms_without_values(values)
        if self.arm:
            row_numbers = np.zeros(size, int)
            row_numbers.flat[slots[:, 0]] = rows.numbers
            self._refuse_mistyped_arm(row_numbers)
        idle = int((lifetimes(trials > 0) & (trials == 0))[trials.any(axis=1)].sum())
        if idle:
            self.remarks.append(
                f"An arm is unavailable where it has no trials: {counted(idle, 'time')}."
            )
        return self._finish(
            "counts", rows.times.take(first_rows), values, np.ones(size[0], bool), trials
        )

    def _times_of_summary(self) -> np.ndarray:
        if len(self.rows) > len(self.rows.arms):
            self.remarks.append("With no column of times, all the rows count as one time.")
        return np.ones(len(self.rows), int)

    def _known_counts(self, slots: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """A count without its trials, or trials without their count, is a hole."""
        rows = self.rows
        assert rows.trials is not None
        is_known = ~np.isnan(rows.rewards + rows.trials)
        holes = ~is_known & ((rows.trials > 0) | (abs(rows.rewards) > 0))
        if holes.any() and self.options.missing in ("error", "previous"):
            row, arm = np.argwhere(holes)[0]
            column = (
                self.values.rewards if np.isnan(rows.rewards[row, arm]) else self.values.trials
            )[arm]
            raise Doubt(
                f"{column.describe(self.source.numbers == rows.numbers[row])}, not a number",
                {"missing": "unavailable"},
                f"leave out {counted(int(holes.sum()), 'count')}; if a blank means 0, write 0",
            )
        if holes.any():
            self.remarks.append(
                f"Left out for want of a number: {counted(int(holes.sum()), 'count')}."
            )
        return is_known

    # Logs

    def _is_log(self) -> bool:
        """A long table has one row for most of its arms at most of its times."""
        assert self.arm
        rows = self.rows
        if self.keys["action"] or self.values.propensity or not self.time:
            return True
        if len(rows.arms) == 1:
            return False
        step_count = len(pd.unique(rows.times.times))
        if step_count == len(rows):
            return True
        steps = pd.factorize(rows.times.times, sort=True)[0]
        slot_count = len(pd.unique(steps * len(rows.arms) + rows.arm_of_row))
        if slot_count < 0.95 * len(rows) and len(rows) - slot_count > 1:
            return True
        is_full = slot_count > 0.75 * step_count * len(rows.arms)
        if self.arm.ends_in(names.ACTION) or self.values.rewards[0].is_binary:
            is_table = is_full and slot_count == len(rows)
        else:
            spans = pd.Series(steps).groupby(rows.arm_of_row).agg(np.ptp) + 1
            is_table = slot_count > 0.75 * spans.sum() or (
                slot_count == len(rows) and step_count < 0.75 * len(rows)
            )
        if is_table:
            rows.times = unfold(rows.times, rows.arm_of_row, self.remarks)
        return not is_table

    def _log(self) -> Log:
        rows = self.rows
        allowed = self.options.missing in ("skip", "unavailable")
        reward = self.values.rewards[0]
        drop_incomplete(
            rows, np.isnan(rows.rewards[:, 0]), reward, "a number", allowed, self.remarks
        )
        rows.forget_unused_arms()
        if len(rows.arms) < 2:
            raise ValueError(f"as a log it has no choice, since its only arm is '{rows.arms[0]}'")
        self._check_propensities()
        self._say_odd_arms()
        times = rows.times.times
        if (np.diff(times) < 0).any():
            order = np.arange(len(rows))
            if (np.diff(times) <= 0).all():  # newest first, and so too the rows that share a time
                order = order[::-1]
            rows.keep(order[times[order].argsort(kind="stable")])
            self.is_sorted = False
        timeline = Timeline(*rows.times)
        if not self.time and np.count_nonzero(np.diff(rows.arm_of_row)) == len(rows.arms) - 1:
            self.remarks.append(
                "The rows are grouped by arm and have no times, so they count as one time."
            )
            timeline = Timeline(np.ones(len(rows), int))
        propensities = None if rows.propensities is None else rows.propensities[:, 0]
        return Log(
            self._layout("log"),
            rows.arms,
            timeline,
            rows.arm_of_row,
            rows.rewards[:, 0],
            propensities,
        )

    def _check_propensities(self) -> None:
        column, chances = self.values.propensity, self.rows.propensities
        if column is None or chances is None:
            return
        invalid = ~((chances > 0) & (chances <= 1))[:, 0]
        if invalid.any():
            cell = column.describe(self.source.numbers == self.rows.numbers[invalid.argmax()])
            unset = {"propensity": None} if self.keys["propensity"] else {}
            raise Doubt(
                f"{cell}, which is not a probability in (0, 1]",
                unset | self.keys.ignoring([column]),
                "read the log without propensities; to use them, correct the file",
            )

    def _say_odd_arms(self) -> None:
        rows = self.rows
        uses = np.bincount(rows.arm_of_row)
        odd = [
            arm
            for arm, count in zip(rows.arms, uses, strict=True)
            if 100 * count <= np.median(uses[uses > 2] if (uses > 2).any() else 0) and count <= 2
        ]
        if odd:
            self.remarks.append(f"Perhaps mistyped, with only a row or two: {listed(odd)}.")
        for column in self.source.columns:
            if column.is_called(("run", "seed")) and column is not self.arm and column.distinct > 1:
                self.remarks.append(f"The {column.distinct:,} values of {column} are pooled.")


def _first_repeat(rows: Rows, keys: np.ndarray) -> str:
    first, second = rows.numbers[keys == keys[pd.Index(keys).duplicated().argmax()]][:2]
    return f"rows {first} and {second}"
