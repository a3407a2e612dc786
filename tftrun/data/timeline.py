"""When the rows of a table or a log happened."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tftrun.core.types import Array

_SECONDS_IN = {"days": 86400, "hours": 3600, "minutes": 60}


@dataclass(frozen=True)
class Timeline:
    """The time of each row, oldest first. Only a log's rows may share one."""

    times: np.ndarray
    """Seconds since 1970 if `is_dated`. Else the column's numbers or, with no column, 1, 2, 3…"""
    is_dated: bool = False
    column: str | None = None

    @cached_property
    def step(self) -> float:
        """The usual gap between two times that differ."""
        gaps = np.diff(self.times)
        return float(np.median(gaps[gaps > 0])) if gaps.any() else 1.0

    @cached_property
    def positions(self) -> Array:
        """Each row's time in steps since the first, so that a gap in time stays a gap."""
        return (self.times - self.times[0]) / self.step

    def label(self, row: int) -> str:
        """The time of a row, counted from 0, for a sentence: "2024-03-01", "t = 50" or "row 51"."""
        if self.is_dated:
            return str(pd.Timestamp(self.times[row], unit="s")).removesuffix(" 00:00:00")
        return f"{self.column} = {self.times[row]:.10g}" if self.column else f"row {row + 1:,}"

    def duration(self, steps: float) -> str:
        """A length of time, for a sentence: "7 days" or, without dates, "7 steps"."""
        if not self.is_dated:
            return f"{steps:.4g} steps"
        seconds = steps * self.step
        for unit, size in _SECONDS_IN.items():
            if seconds >= 2 * size:
                return f"{seconds / size:.3g} {unit}"
        return f"{seconds:.3g} seconds"
