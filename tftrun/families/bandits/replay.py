"""A user's table of rewards, played as it was recorded."""

import math
import shlex
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator

from tftrun.core.capabilities import Recorded, UnitRewards
from tftrun.core.compiled import compiled
from tftrun.core.drift import Drift
from tftrun.core.files import once_per_version
from tftrun.core.types import Array, Index, Rng
from tftrun.core.units import measure_units
from tftrun.data.doubt import Doubt
from tftrun.data.grid import unused_options
from tftrun.data.options import Dates, Decimal, Missing, ReadOptions, as_overrides
from tftrun.data.records import Log, Table
from tftrun.data.shapes import read_data
from tftrun.families.bandits.envs import Bandit
from tftrun.families.bandits.ranking import best_ranking


def _number_as_text(name: object) -> object:
    """YAML reads a column that is called 2024 as a number."""
    return str(name) if type(name) is int else name


Label = Annotated[str, BeforeValidator(_number_as_text)]
UNIT_ROWS = 1000
"""The units are those of this many rows at the start, so that they tell nothing of later ones."""


def _read_table(path: Path, options: ReadOptions) -> Table:
    try:
        data = read_data(path, options)
    except Doubt as doubt:
        settings = shlex.join(as_overrides(doubt.settings))
        raise ValueError(f"{doubt} To read it so, add {settings}") from None
    if isinstance(data, Log):
        raise ValueError(
            f"{path.name} is a decision log, which does not say what the other arms "
            "would have paid; tftrun diagnose reads it"
        )
    if len(data.arms) < 2:
        raise ValueError(
            f"{path.name} has one arm, so there is no choice; tftrun diagnose reads it"
        )
    return data


class _Overview(NamedTuple):
    """What takes a pass over a table, and so is worked out once for all the runs."""

    reward_range: tuple[float, float]
    """Of the whole table. The others are of the rows that are played."""
    has_gaps: bool
    ranking: list[int]


@partial(once_per_version, files=4)
def _overview(path: Path, options: ReadOptions, skip: int, steps: int, sign: float) -> _Overview:
    values = _read_table(path, options).values
    low, high = sorted([sign * float(np.nanmin(values)), sign * float(np.nanmax(values))])
    played = sign * values[skip : skip + steps]
    return _Overview((low, high), bool(np.isnan(played).any()), best_ranking(played))


@compiled
class Replay(Bandit):
    """An arm pays exactly its entry in the step's row, which is also its true mean.

    An arm is unavailable in the rows in which it has no entry.
    """

    provides = Bandit.provides | {Recorded}

    def __init__(
        self,
        rng: Rng,
        steps: int,
        path: Path,
        lower_is_better: bool,
        skip: Index,
        missing: Missing,
        time: Literal[False] | Label | tuple[Label, ...] | None,
        arm: Label | None,
        action: Label | None,
        reward: Label | None,
        trials: Literal[False] | Label | tuple[Label, ...] | None,
        propensity: Label | None,
        ignore: tuple[Label, ...] | None,
        columns: tuple[Label, ...] | None,
        cumulative: bool | None,
        decimal: Decimal,
        dates: Dates,
        sheet: Label | None,
        encoding: str,
    ) -> None:
        roles = time, arm, action, reward, trials, propensity, ignore, columns
        options = ReadOptions(missing, *roles, cumulative, decimal, dates, sheet, encoding)
        data = _read_table(path, options)
        self.length = len(data.values) - skip
        if steps > self.length:
            raise ValueError(
                f"{path.name} has {len(data.values):,} rows, too few to skip {skip:,} "
                f"and play {steps:,}"
            )
        self.rows = data.values[skip:]
        self.sign = -1.0 if lower_is_better else 1.0
        overview = _overview(path, options, skip, steps, self.sign)
        self.has_gaps = overview.has_gaps
        self.ranking = np.array(overview.ranking)
        self.best_fixed = int(self.ranking[0])
        super().__init__(rng, data.values, len(data.arms), None)
        self.reward_range = low, high = overview.reward_range
        self.units = measure_units(self.sign * self.rows[:UNIT_ROWS])
        self.unused = unused_options(path)
        if low >= 0 and high <= 1:
            self.provides |= {UnitRewards}

    def adapt_to(self, drift: Drift) -> None:
        if drift.extent() != (0, 0):
            raise ValueError("it plays the table as recorded, so it takes only drift=none")

    def has_sleeping_arms(self) -> bool:
        return self.has_gaps

    def is_available(self, t: int, arm: int) -> bool:
        return not math.isnan(self.rows[t - 1, arm])

    def draw_mean(self) -> float:
        return 0.0

    def bound(self, mean: float) -> float:
        return self.sign * mean

    def advance(self, t: int, offsets: Array) -> None:
        self.move_means(self.rows[t - 1])
        for arm in self.ranking:
            if self.availability.includes(arm):
                self.best_fixed = arm
                break

    def pay(self, mean: float) -> float:
        return mean
