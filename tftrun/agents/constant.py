"""An agent that never learns."""

from typing import Any

import numpy as np

from tftrun.agents.base import Agent
from tftrun.part import Array, Distribution, compiled
from tftrun.protocol import Task


@compiled
class Constant(Agent):
    """Plays one distribution for ever: the given one, or the uniform one."""

    def __init__(self, task: Task, policy: Distribution | None) -> None:
        weights = np.ones(task.actions) if policy is None else np.array(policy)
        if len(weights) != task.actions:
            raise ValueError(
                f"the policy has {len(weights)} entries, but there are {task.actions} actions"
            )
        self.probabilities = weights / weights.sum()

    def policy(self, cue: Any) -> Array:
        return self.probabilities
