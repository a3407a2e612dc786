"""The one loop, as parts like any other: it runs compiled or interpreted from this source.

A `Mover` writes the drift's path onto the tape, and a `Player` then plays it. They are compiled
apart, so the number of kernels is drifts plus agents, not drifts times agents.
"""

from typing import Any

import numpy as np

from tftrun.drift.base import Drift
from tftrun.engine.assemble import Parts
from tftrun.engine.ledger import Ledger
from tftrun.engine.streams import Stream
from tftrun.engine.views import Attributes
from tftrun.part import Array, compiled


@compiled
class Tape:
    """The path of a few short runs, or a stretch of one long one. Sized to stay in cache."""

    outlives_run = True
    VALUES = 2**15

    def __init__(self, steps: int, parts: Parts) -> None:
        dimensions = parts.env.dimensions
        rows = steps if parts.env.needs_whole_path else max(1, self.VALUES // dimensions)
        runs = 1 if any(metric.surveys for metric in parts.metrics) else max(1, rows // steps)
        self.path = np.zeros((runs, min(rows, steps), dimensions))


@compiled
class Mover:
    def __init__(self, drift: Drift, stream: Stream, tape: Tape) -> None:
        self.drift = drift
        self.stream = stream
        self.tape = tape

    def start(self, run: int) -> None:
        self.stream.rewind(run)
        self.drift.start()

    def play(self, slot: int, first: int, steps: int) -> None:
        path = self.tape.path[slot]
        for row in range(steps):
            for i in range(path.shape[1]):
                path[row, i] = self.drift.offset(first + row, i)


@compiled
class Both:
    """Two metrics as one. Compiled code cannot loop over a list of different classes."""

    def __init__(self, first: Any, second: Any) -> None:
        self.first = first
        self.second = second

    def record(self, env: Any, agent: Any, policy: Array, outcome: Any) -> None:
        self.first.record(env, agent, policy, outcome)
        self.second.record(env, agent, policy, outcome)


@compiled
class Player:
    def __init__(
        self, parts: Parts, env_stream: Stream, agent_stream: Stream, tape: Tape, ledger: Ledger
    ) -> None:
        self.parts = parts
        self.env = parts.env
        self.agent = parts.agent
        self.actor = parts.actor
        self.metrics: Any = parts.metrics[0]
        for metric in parts.metrics[1:]:
            self.metrics = Both(self.metrics, metric)
        self.gauges = Attributes((m, name) for m in parts.metrics for name in m.gauges)
        self.env_stream = env_stream
        self.agent_stream = agent_stream
        self.tape = tape
        self.ledger = ledger

    def start(self, run: int) -> None:
        self.env_stream.rewind(run)
        self.agent_stream.rewind(run)
        self.ledger.open(run)
        self.env.start()

    def play(self, slot: int, first: int, steps: int) -> None:
        env, actor, path = self.env, self.actor, self.tape.path[slot]
        if first == 1:
            env.preview(path)
        for row in range(steps):
            env.advance(first + row, path[row])
            policy = actor.policy(env.cue())
            if not env.accepts(policy):
                raise PolicyError
            outcome = env.step(policy)
            self.metrics.record(env, self.agent, policy, outcome)
            actor.observe(outcome)
            self.ledger.enter(first + row, self.gauges)


class PolicyError(Exception):
    """The agent's policy is not a distribution over the actions."""
