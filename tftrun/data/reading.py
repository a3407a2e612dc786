"""What every shape starts from: the roles of the columns, and the rows as numbers."""

import numpy as np

from tftrun.data.columns import Column, counted, listed
from tftrun.data.doubt import Doubt
from tftrun.data.grid import Grid
from tftrun.data.options import Decimal, ReadOptions
from tftrun.data.records import Layout, Role, Shape
from tftrun.data.roles.arm import find_arm
from tftrun.data.roles.keys import Keys
from tftrun.data.roles.time import find_time
from tftrun.data.roles.values import find_values
from tftrun.data.roles.wide import find_arms
from tftrun.data.rows import MOST_ARMS, Rows, read_arms, read_numbers
from tftrun.data.timeline import Timeline
from tftrun.data.times import may_start_again, read_times
from tftrun.data.totals import drop_totals, without_summaries

_MOST_UNREAD = 0.2
"""If a larger share of a column's cells are not times, the fault is not with a few rows."""
_SENTINELS = (-99.9, -99.99, -999, -999.9, -999.99, -9999, -99999)
"""Each stands for no value, if it is the only number below 0 in its column."""


class Source:
    """A grid's columns, which keep what they have parsed from one reading to the next."""

    def __init__(self, grid: Grid, decimal: Decimal) -> None:
        if grid.cells.empty:
            raise ValueError("it has no rows below its header")
        self.remarks: list[str] = []
        cells = without_summaries(grid.cells, self.remarks)
        self.columns = [Column(column, decimal) for _, column in cells.items()]
        if empty := [column for column in self.columns if column.kind == "empty"]:
            self.remarks.append(f"There is nothing in {listed(empty)}.")
        self.row_numbers = cells.index.to_numpy()
        self.is_european = grid.separator == ";"
        self.empty_rows = grid.empty_rows


class Reading:
    """One attempt to read a source with some options."""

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
        self._blank_sentinels()
        drop_totals(self.rows, bool(self.time), self.has_actions, self.remarks)
        self._drop_unplaced_rows()
        if len(self.rows.arms) > MOST_ARMS:
            raise ValueError(f"it has {len(self.rows.arms):,} arms, and the limit is {MOST_ARMS:,}")
        self._check_order()

    @property
    def has_actions(self) -> bool:
        """Whether a key or the propensities say that each row is a decision."""
        return bool(self.keys["action"] or self.values.propensity)

    def places(self) -> np.ndarray:
        """Where each row that is left stands in the source's columns."""
        return self.source.row_numbers.searchsorted(self.rows.numbers)

    def layout(self, shape: Shape) -> Layout:
        roles: dict[Column | None, Role] = dict.fromkeys(self.time, "time")
        roles |= dict.fromkeys(self.values.rewards, "arm" if shape == "wide" else "reward")
        roles |= dict.fromkeys(self.values.trials, "trials")
        roles[self.values.propensity] = "propensity"
        roles[self.arm] = "action" if shape == "log" else "arm"
        by_name = {column.name: roles.get(column, "ignored") for column in self.source.columns}
        return Layout(shape, by_name, tuple(self.remarks))

    def drop(self, lacking: np.ndarray, column: Column, what: str, may_drop: bool) -> None:
        """Leave out the rows whose cell in this column is not `what` it should be, or ask to."""
        if not lacking.any():
            return
        share = f"{counted(lacking.sum(), 'row')} of {len(self.rows):,}"
        if not may_drop:
            cause = f"{self.first_cell(column, lacking)}, which is not {what}"
            raise Doubt(cause, {"missing": "skip"}, f"leave out {share}; or correct the file")
        self.remarks.append(f"It leaves out {share}, where {column} is not {what}.")
        self.rows.keep(~lacking)

    def first_cell(self, column: Column, where: np.ndarray) -> str:
        """For a message. `where` is a mask of the rows."""
        return column.describe(self.rows.numbers[where.argmax()])

    def _read_rows(self, times: Timeline | None) -> Rows:
        row_numbers = self.source.row_numbers
        if self.arm:
            arms, arm_of_row = read_arms(self.arm)
        else:
            arms, arm_of_row = self.values.arms, np.zeros(len(row_numbers), int)
        numbers = read_numbers(self.values, self.keys, self.source.is_european)
        times = times or Timeline.of_rows(len(row_numbers))
        return Rows(row_numbers, times, arms, arm_of_row, *numbers)

    def _blank_sentinels(self) -> None:
        for column, rewards in zip(self.values.rewards, self.rows.rewards.T, strict=True):
            lowest = np.fmin.reduce(rewards)
            if lowest in _SENTINELS and np.array_equal(rewards < 0, rewards == lowest):
                rewards[rewards < 0] = np.nan
                self.remarks.append(f"In {column}, {lowest:g} is taken to mean no value.")

    def _drop_unplaced_rows(self) -> None:
        """Those that have no time or no arm."""
        rows, may_drop = self.rows, self.options.missing != "error"
        unread = np.isnan(rows.times.times)
        if unread.any():
            hold_nothing = bool(np.isnan(rows.rewards[unread]).all())
            if unread.mean() > _MOST_UNREAD and not hold_nothing:
                raise doubt_of_time(f"{self.first_cell(self.time[0], unread)}, which is not a time")
            self.drop(unread, self.time[0], "a time", may_drop or hold_nothing)
        if self.arm:
            is_nameless = np.array([not arm for arm in rows.arms])
            self.drop(is_nameless[rows.arm_of_row], self.arm, "an arm's name", may_drop)
            rows.forget_unused_arms()

    def _check_order(self) -> None:
        """A file may list one arm after another, so each arm's rows are looked at alone."""
        rows = self.rows
        if not (np.diff(rows.times.times) < 0).any():
            return
        by_arm = rows.arm_of_row.argsort(kind="stable")
        steps = np.diff(rows.times.times[by_arm])[np.diff(rows.arm_of_row[by_arm]) == 0]
        if not (steps < 0).any():
            return
        if not self.keys["time"] and may_start_again(self.time, steps):
            raise doubt_of_time(
                f"{self.time[0]} is out of order, and may start again as a clock does",
                "; to sort the rows by it, name it in env.time",
            )
        self.remarks.append("The rows are sorted by time.")


def doubt_of_time(cause: str, alternative: str = "") -> Doubt:
    return Doubt(cause, {"time": False}, f"keep the file's order{alternative}")
