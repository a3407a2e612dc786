"""The one loop. It runs compiled or as Python, from this same source.

It has three stages, which share a buffer. A `PathWriter` writes the drift's path, a `Player` plays
it and writes down the gauges, and the `Accumulator` reduces those. They are compiled apart, so the
number of kernels is drifts plus agents, and not drifts times agents.
"""

from functools import reduce
from typing import Any, Protocol

import numpy as np

from tftrun.core.agent import Agent
from tftrun.core.compiled import compiled
from tftrun.core.drift import Drift
from tftrun.core.env import Env
from tftrun.core.errors import PolicyError
from tftrun.core.outcome import Feedback, with_propensity
from tftrun.core.part import is_built_in
from tftrun.core.types import Array
from tftrun.engine.assemble import Parts
from tftrun.engine.buffer import STEP, Buffer, gauges
from tftrun.engine.streams import Stream


@compiled
class PathWriter:
    def __init__(self, drift: Drift, stream: Stream, buffer: Buffer) -> None:
        self.drift = drift
        self.stream = stream
        self.buffer = buffer

    def start(self, run: int) -> None:
        self.stream.rewind(run)
        self.buffer.begin(run)
        self.drift.start()

    def play(self, slot: int, first: int, steps: int) -> None:
        path, reached = self.buffer.path[self.buffer.path_slot()], self.buffer.reached
        for row in range(steps):
            reached[STEP] = first + row
            for i in range(path.shape[1]):
                path[row, i] = self.drift.offset(first + row, i)


@compiled
class PathViewer:
    """Stands in for the `Player`, to learn whether the environment refuses a run's path."""

    def __init__(self, env: Env, stream: Stream, buffer: Buffer) -> None:
        self.env = env
        self.stream = stream
        self.buffer = buffer

    def start(self, run: int) -> None:
        self.stream.rewind(run)
        self.buffer.begin(run)
        self.env.start()

    def play(self, slot: int, first: int, steps: int) -> None:
        self.env.preview(self.buffer.path[self.buffer.path_slot()])


@compiled
class Player:
    def __init__(
        self, parts: Parts, env_stream: Stream, agent_stream: Stream, buffer: Buffer
    ) -> None:
        self.parts = parts
        self.env = parts.env
        self.actor = parts.actor
        self.agent = parts.agent
        self.availability = parts.task.availability
        recorders: list[Recorder] = [
            metric if is_built_in(metric) else WithPolicyCopy(metric) for metric in parts.metrics
        ]
        if parts.for_log:
            recorders.append(parts.for_log)
        self.metrics = reduce(RecorderPair, recorders)
        self.gauges = gauges(parts)
        self.env_stream = env_stream
        self.agent_stream = agent_stream
        self.buffer = buffer

    def start(self, run: int) -> None:
        self.env_stream.rewind(run)
        self.agent_stream.rewind(run)
        self.buffer.begin(run)
        self.env.start()

    def play(self, slot: int, first: int, steps: int) -> None:
        path_slot = self.buffer.path_slot()
        if first == 1:
            self.preview(path_slot)
        for row in range(steps):
            cue = self.advance(first + row, path_slot, row)
            policy = self.admit(self.actor.policy(cue))
            outcome = self.step(policy)
            self.metrics.record(self.env, self.agent, policy, outcome)
            self.actor.observe(outcome)
            self.write_gauges(slot, row)

    def preview(self, path_slot: int) -> None:
        self.env.preview(self.buffer.path[path_slot])

    def advance(self, t: int, path_slot: int, row: int) -> Any:
        """Move the world to a step, and return what it shows the agent."""
        self.buffer.reached[STEP] = t
        self.availability.update(self.env, t)  # type: ignore[arg-type]
        self.env.advance(t, self.buffer.path[path_slot, row])
        return self.env.cue()

    def admit(self, published: Array) -> Array:
        """What is played when the agent publishes this."""
        check_policy(self.env, self.agent, published)
        return self.availability.enforce(published)

    def step(self, policy: Array) -> Feedback:
        return with_propensity(self.env.step(policy), policy)

    def write_gauges(self, slot: int, row: int) -> None:
        for gauge in range(len(self.gauges)):
            self.buffer.readings[slot, gauge, row] = self.gauges[gauge]


def check_policy(env: Env, agent: Agent, policy: Array) -> None:
    """Kernels run a version of this that raises with no details; see `jit/substitutes.py`."""
    try:
        is_valid = env.accepts(policy)
    except (TypeError, ValueError, AttributeError, LookupError):  # it is not even an array
        is_valid = False
    if not is_valid:
        raise PolicyError(policy, env.describe_policy(), agent.policy_author())


class Recorder(Protocol):
    def record(self, env: Env, agent: Agent, policy: Array, outcome: Feedback) -> None: ...


@compiled
class RecorderPair:
    """Two metrics as one. Compiled code cannot loop over a list of different classes."""

    def __init__(self, first: Recorder, second: Recorder) -> None:
        self.first = first
        self.second = second

    def record(self, env: Env, agent: Agent, policy: Array, outcome: Feedback) -> None:
        self.first.record(env, agent, policy, outcome)
        self.second.record(env, agent, policy, outcome)


@compiled
class WithPolicyCopy:
    """Gives a user's metric a copy of the policy, which is often the agent's own array."""

    def __init__(self, metric: Recorder) -> None:
        self.metric = metric

    def record(self, env: Env, agent: Agent, policy: Array, outcome: Feedback) -> None:
        self.metric.record(env, agent, np.copy(policy), outcome)
