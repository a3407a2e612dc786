"""Keeps the raw steps of a cell's first runs, for `log=N`.

A step's action and propensity travel through the buffer as two more gauges, after the metrics'.
Without `log` they are absent, and the loop is as it would be without this module. Where the
functions below test a type, kernels run a version from `jit/step_log.py`.
"""

import math
from numbers import Real

import numpy as np

from tftrun.core.agent import Agent
from tftrun.core.arms import is_integer
from tftrun.core.compiled import compiled
from tftrun.core.env import Env
from tftrun.core.errors import InputError
from tftrun.core.outcome import Feedback
from tftrun.core.types import Array
from tftrun.store.cell import Config
from tftrun.store.measurements import LOG_COLUMNS

MOST_ROWS = 10**7
GAUGE_ROWS = {"reward": 0, "action": -2, "propensity": -1}
"""Where each column lies in the buffer's readings. The score's reward is always the first gauge."""


def log_rows(config: Config) -> int:
    return min(config.log, config.runs) * config.steps


def check_log_size(config: Config) -> None:
    if log_rows(config) > MOST_ROWS:
        fitting = MOST_ROWS // config.steps
        remedy = f"set log={fitting} or less" if fitting else "play fewer steps, or set log=0"
        raise InputError(
            f"log={config.log} would keep {log_rows(config):,} steps of a cell, and the limit is "
            f"{MOST_ROWS:,}; {remedy}"
        )


@compiled
class ActionRecorder:
    """Notes each step's action and propensity, or NaN where the outcome has no action."""

    gauges = ("action", "propensity")

    def __init__(self) -> None:
        self.action = self.propensity = math.nan

    def record(self, env: Env, agent: Agent, policy: Array, outcome: Feedback) -> None:
        self.action = action_of(outcome)
        self.propensity = propensity_of(outcome)
        if math.isnan(self.propensity):
            self.propensity = probability_of(self.action, policy)


@compiled
def action_of(outcome: Feedback) -> float:
    action = getattr(outcome, "action", None)
    return float(action) if is_integer(action) else math.nan


@compiled
def propensity_of(outcome: Feedback) -> float:
    propensity = getattr(outcome, "propensity", None)
    return float(propensity) if isinstance(propensity, Real) else math.nan


@compiled
def probability_of(action: float, policy: Array) -> float:
    """NaN unless the policy is a vector with an entry for the action."""
    if np.ndim(policy) == 1 and 0 <= action < len(policy):
        return float(policy[int(action)])
    return math.nan


class StepLog:
    """The steps of those runs of a block that are logged."""

    def __init__(self, config: Config, runs: range) -> None:
        logged = range(runs.start, min(runs.stop, config.log))
        self.values = np.zeros((len(LOG_COLUMNS), len(logged), config.steps))
        """Columns × runs × steps."""

    def take(self, readings: Array, first_run: int, runs: int, first: int, steps: int) -> None:
        """Copy a batch from the buffer, before the accumulator overwrites it."""
        if first_run >= self.values.shape[1]:
            return
        for name, column in zip(LOG_COLUMNS, self.values, strict=True):
            kept = column[first_run : first_run + runs, first - 1 : first - 1 + steps]
            kept[...] = readings[: len(kept), GAUGE_ROWS[name], :steps]
