"""When the rows of a table or a log happened."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from tftrun.core.types import Array

DAY = 86400
_MONTH = 365.2425 * DAY / 12
_SECONDS_IN = {"year": 12 * _MONTH, "day": DAY, "hour": 3600, "minute": 60, "second": 1}
_MOST_STEPS_A_ROW = 6


class _Ticks(NamedTuple):
    """The times, counted from the first in the unit in which they are most even."""

    unit: Literal["month", "business day"] | None
    """None is the unit of the times themselves."""
    counts: Array
    size: float = 1
    """Of the unit, in that of the times."""


@dataclass(frozen=True)
class Timeline:
    """The time of each row. Only a log's rows may share one.

    Steps, positions and labels need the oldest row first, as it is in a `Table` or a `Log`.
    """

    times: np.ndarray
    """Seconds since 1970 if `is_dated`. Else the column's numbers or, with no column, 1, 2, 3…"""
    is_dated: bool = False
    column: str | None = None
    clock: np.ndarray | None = None
    """What the file's own clock showed at those times, if it was ever put back or forward."""
    is_time_of_day: bool = False
    """Whether the times are seconds since the midnight of a day that the file does not name."""

    @classmethod
    def of_rows(cls, count: int) -> "Timeline":
        return cls(np.arange(1, count + 1))

    def take(self, rows: np.ndarray) -> "Timeline":
        clock = None if self.clock is None else self.clock[rows]
        return replace(self, times=self.times[rows], clock=clock)

    @cached_property
    def step(self) -> float:
        """The usual gap between two times that differ.

        Where rows come in bursts it is longer, so that there are at most six steps to a row.
        """
        return self._ticks_a_step * self._ticks.size

    @cached_property
    def positions(self) -> Array:
        """Each row's time in steps since the first, so that a gap in time stays a gap.

        Calendar months are even steps, and so are weekdays if no row falls on a weekend.
        """
        return self._ticks.counts / self._ticks_a_step

    def label(self, row: int) -> str:
        """The time of a row, counted from 0, for a sentence: "2024-03-01", "t = 50" or "row 51"."""
        if self.is_dated or self.is_time_of_day:
            shown = self.times if self.clock is None else self.clock
            stamp = np.datetime64(round(float(shown[row]) * 1000), "ms")
            text = str(np.datetime_as_string(stamp, self._precision)).replace("T", " ")
            return text.partition(" ")[2] if self.is_time_of_day else text
        if self.column is None:
            return f"row {row % len(self.times) + 1:,}"
        time = self.times[row]
        return f"{self.column} = {time if self.times.dtype.kind == 'i' else format(time, '.12g')}"

    def duration(self, steps: float) -> str:
        """A length of time, for a sentence: "7 days" or, without dates, "7 steps"."""
        ticks = steps * self._ticks_a_step
        if self._ticks.unit == "month" and (ticks >= 24 or self._ticks_a_step >= 12):
            return _amount(ticks / 12, "year")
        if self._ticks.unit:
            return _amount(ticks, self._ticks.unit)
        if self.is_dated or self.is_time_of_day:
            fitting = (
                u for u, size in _SECONDS_IN.items() if ticks >= 2 * size or self.step == size
            )
            unit = next(fitting, "second")
            return _amount(ticks / _SECONDS_IN[unit], unit)
        if self.column is None or self.step == 1 or self._is_even:
            return _amount(steps, "step")
        return f"{_amount(ticks, 'unit')} of {self.column}"

    @cached_property
    def _ticks(self) -> _Ticks:
        elapsed = (self.times - self.times[0]).astype(float)  # whole nanoseconds stay exact
        if self.is_dated and elapsed.any():
            calendar = _in_months(elapsed) or _in_business_days(self.times)
            if calendar:
                return calendar
        return _Ticks(None, _without_lone_gap(elapsed))

    @cached_property
    def _ticks_a_step(self) -> float:
        counts = self._ticks.counts
        gaps = _gaps(counts)
        if not len(gaps):
            return 1.0
        usual = np.quantile(gaps, 0.5, method="lower")
        if self.times.dtype.kind == "f" and gaps.max() < 1.001 * gaps.min():
            usual = gaps.mean()  # even steps, but for rounding
        return float(max(usual, counts[-1] / (_MOST_STEPS_A_ROW * len(counts))))

    @cached_property
    def _is_even(self) -> bool:
        """Whether most gaps are one step long."""
        return bool(np.isclose(_gaps(self.positions), 1, atol=0.01).mean() > 0.5)

    @cached_property
    def _precision(self) -> Literal["Y", "M", "D", "m", "s", "ms"]:
        """The coarsest unit that tells all the times."""
        shown = self.times if self.clock is None else self.clock
        if self.is_dated and not (shown % DAY).any():
            days = (shown // DAY).astype("int64").astype("datetime64[D]")
            if self._ticks.unit != "month" or (days != days.astype("datetime64[M]")).any():
                return "D"
            return "Y" if (days == days.astype("datetime64[Y]")).all() else "M"
        if not (shown % 60).any():
            return "m"
        return "ms" if self.step < 1 and (shown % 1).any() else "s"


def _gaps(times: Array) -> Array:
    gaps = np.diff(times)
    return gaps[gaps > 0]


def _in_months(elapsed: Array) -> _Ticks | None:
    """If every time is within five days of a whole number of months after the first."""
    gaps = _gaps(elapsed)
    is_fixed_period = len(gaps) > 3 and gaps.min() == gaps.max()  # such as four weeks
    if gaps.min() < 25 * DAY or is_fixed_period:
        return None
    months = np.round(elapsed / _MONTH)
    return (
        _Ticks("month", months, _MONTH) if abs(elapsed - months * _MONTH).max() < 5 * DAY else None
    )


def _in_business_days(times: Array) -> _Ticks | None:
    """If the rows are daily, and miss every weekend for at least two weeks."""
    gaps = _gaps(times)
    if (gaps % DAY).any() or np.median(gaps) > DAY or gaps.sum() < 14 * DAY:
        return None
    days = (times // DAY).astype("int64").astype("datetime64[D]")
    if not np.is_busday(days).all():
        return None
    return _Ticks("business day", np.busday_count(days[0], days).astype(float), DAY)


def _without_lone_gap(elapsed: Array) -> Array:
    """Shorten a gap that dwarfs all the others together, as one stray date makes, to their sum."""
    gaps = np.diff(elapsed, prepend=0.0)
    longest = gaps.argmax()
    others = elapsed[-1] - gaps[longest]
    if not others or gaps[longest] <= (_MOST_STEPS_A_ROW - 1) * others:
        return elapsed
    gaps[longest] = others
    return gaps.cumsum()


def _amount(count: float, unit: str) -> str:
    number = f"{count:,.0f}" if count >= 100 else f"{count:.3g}"
    return f"{number} {unit}{'' if number == '1' else 's'}"
