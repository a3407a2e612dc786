"""What a user's file holds, once it has been read."""

from typing import Literal, NamedTuple

import numpy as np

from tftrun.core.types import Array
from tftrun.data.timeline import Timeline

Shape = Literal["series", "wide", "long", "counts", "log"]
Role = Literal["time", "arm", "action", "reward", "trials", "propensity", "ignored"]


class Layout(NamedTuple):
    """How the file was read."""

    shape: Shape
    roles: dict[str, Role]
    """Of every column, in the file's order. Each of a wide table's columns of rewards is an arm."""
    remarks: tuple[str, ...] = ()
    """A sentence for each thing that was left out, filled in or assumed."""


class Table(NamedTuple):
    """What each arm paid in each row, oldest first. A row is one time."""

    layout: Layout
    arms: list[str]
    timeline: Timeline
    values: Array
    """Rows × arms. NaN where an arm is unavailable. In counts, it is the reward for each trial."""
    trials: Array | None = None
    """In counts, how many trials stand behind each value: 0 where that is NaN."""


class Log(NamedTuple):
    """What the one action that was taken paid in each row, oldest first."""

    layout: Layout
    arms: list[str]
    timeline: Timeline
    actions: np.ndarray
    """Indices into `arms`."""
    values: Array
    propensities: Array | None = None
    """The probability with which each action was drawn, if the file says."""
    units: np.ndarray | None = None
    """A code for the user or the session that each row is about, if those recur."""
