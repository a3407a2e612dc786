"""The one loop. It runs compiled or as Python, from this same source.

It has three stages, which share a buffer. A `PathWriter` writes the drift's path, a `Player` plays
it and writes down the gauges, and the `Accumulator` reduces those. They are compiled apart, so the
number of kernels is drifts plus agents, and not drifts times agents.
"""

from functools import reduce
from typing import Protocol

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
        path, reached = self.buffer.path[slot], self.buffer.reached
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
        self.env.start()

    def play(self, slot: int, first: int, steps: int) -> None:
        self.env.preview(self.buffer.path[slot])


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
        env, actor = self.env, self.actor
        path, readings = self.buffer.path[slot], self.buffer.readings[slot]
        if first == 1:
            env.preview(path)
        for row in range(steps):
            self.buffer.reached[STEP] = first + row
            self.availability.update(env, first + row)  # type: ignore[arg-type]
            env.advance(first + row, path[row])
            published = actor.policy(env.cue())
            check_policy(env, self.agent, published)
            policy = self.availability.enforce(published)
            outcome = with_propensity(env.step(policy), policy)
            self.metrics.record(env, self.agent, policy, outcome)
            actor.observe(outcome)
            for gauge in range(len(self.gauges)):
                readings[gauge, row] = self.gauges[gauge]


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
