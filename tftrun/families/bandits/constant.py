"""An agent that never learns."""

import numpy as np

from tftrun.core.agent import Agent
from tftrun.core.compiled import compiled
from tftrun.core.outcome import ActionFeedback
from tftrun.core.task import Task
from tftrun.core.types import Array, Distribution


@compiled
class Constant(Agent[object, ActionFeedback]):
    """Plays one distribution for ever: the given one, or the uniform one.

    It is renormalised over the available arms, and is uniform if it gives those nothing.
    """

    def __init__(self, task: Task, policy: Distribution | None) -> None:
        weights = np.ones(task.actions) if policy is None else np.array(policy)
        if len(weights) != task.actions:
            raise ValueError(
                f"the policy has {len(weights)} entries, but there are {task.actions} actions"
            )
        self.availability = task.availability
        self.probabilities = weights / weights.sum()
        self.restricted = np.zeros(task.actions)

    def policy(self, cue: object) -> Array:
        return self.availability.restrict(self.probabilities, self.restricted)
