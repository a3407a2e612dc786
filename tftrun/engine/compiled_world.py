"""Keeps a built-in world and its metrics compiled, while the agent runs as Python."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tftrun.core.agent import Agent
from tftrun.core.availability import SleepingArms
from tftrun.core.capability import declaration
from tftrun.core.compiled import COMPILED, compiled
from tftrun.core.env import Env
from tftrun.core.errors import PolicyError
from tftrun.core.outcome import Feedback
from tftrun.core.part import has, is_built_in, parts_within
from tftrun.core.types import Array
from tftrun.engine.assemble import Parts
from tftrun.engine.jit.memory import MemoryImage
from tftrun.engine.loop import Player, check_policy
from tftrun.engine.stages import Interpreted, Watch

_FLOAT = np.dtype(float)


def can_compile_world(parts: Parts) -> bool:
    """Compiled code keeps the world's numbers to itself. So neither side may read the other's, as
    an oracle does, or a metric of the agent's estimates, or an agent among sleeping arms."""
    world = parts_within(parts.env, *parts.metrics)
    is_built_in_world = all(is_built_in(part) and type(part) in COMPILED for part in world)
    needs = [need for metric in parts.metrics for need in (*metric.needs, *metric.applies_to)]
    reads_agent = any(declaration(need).provider == "agent" for need in needs)
    is_oracle = any(getattr(part, "sees_truth", False) for part in parts.by_key.values())
    reads_world = is_oracle or has(parts.env, SleepingArms)
    has_shape = parts.task.policy_shape() is not None
    return is_built_in_world and has_shape and not reads_agent and not reads_world


class WithCompiledWorld(Interpreted[Player]):
    """Plays the loop as Python, with kernels in place of the methods that play the world.

    Each run has a newly built agent. The world is the first run's, restored to its first state.
    """

    def __init__(self, root: Player, runs: range, watch: Watch, make: Callable[[], Player]) -> None:
        from tftrun.engine.jit.kernel import method_kernel  # numba is slow to import

        parts = replace(root.parts, agent=_Absent(), actor=_Absent())
        self._world = _World(parts, root.env_stream, root.agent_stream, root.buffer)
        self._image = image = MemoryImage(self._world)
        axes = len(parts.task.policy_shape() or ())

        def kernel(name: str) -> Callable[..., Any]:
            return partial(method_kernel(image.layout, name, axes), image.address)

        replaced = "start", "preview", "advance", "write_gauges"
        self._kernels = {name: kernel(name) for name in replaced}
        self._carry_out = kernel("carry_out")
        super().__init__(root, runs, watch, make)

    def _take(self, root: Player) -> None:
        super()._take(root)
        self._image.restore()
        policies = _Policies(self._world.env, root.agent, self._carry_out)
        vars(root).update(
            self._kernels, admit=policies.admit, step=policies.step, metrics=_Absent()
        )

    def current(self) -> Player:
        self._image.write_back()
        return self._world


@compiled
class _World(Player):
    def carry_out(self, published: Array) -> Feedback:
        """Three parts of a step in one call, since each call of a kernel costs time."""
        policy = self.admit(published)
        outcome = self.step(policy)
        self.metrics.record(self.env, self.agent, policy, outcome)
        return outcome


class _Policies:
    """The kernel takes only contiguous floats, and cannot say what is wrong with a policy."""

    def __init__(self, env: Env, agent: Agent, carry_out: Callable[[Array], Feedback]) -> None:
        self.env = env
        self.agent = agent
        self.carry_out = carry_out

    def admit(self, published: Array) -> Array:
        is_floats = type(published) is np.ndarray and published.dtype is _FLOAT
        if is_floats and published.flags.c_contiguous:
            return published
        check_policy(self.env, self.agent, published)
        return np.array(published, dtype=float, order="C")

    def step(self, policy: Array) -> Feedback:
        try:
            return self.carry_out(policy)
        except (PolicyError, TypeError):  # the second, if it has too few or too many axes
            wanted = self.env.describe_policy()
            raise PolicyError(policy, wanted, self.agent.policy_author()) from None


@compiled
class _Absent(Agent):
    """Holds the place of the agent in the kernels, and that of the metrics in Python."""

    def record(self, env: Env, agent: Agent, policy: Array, outcome: Feedback) -> None:
        pass
