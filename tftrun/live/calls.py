"""The calls into an agent's parts. They run compiled or as Python, from this same source."""

import numpy as np

from tftrun.core.agent import Agent
from tftrun.core.availability import ChangingAvailability
from tftrun.core.compiled import compiled
from tftrun.core.env import is_distribution
from tftrun.core.outcome import Outcome
from tftrun.core.policies import draw
from tftrun.core.types import Rng

INVALID = -1
"""In place of an action, where the policy is not a distribution over the arms."""


@compiled
class Calls:
    """Its methods take and return plain numbers, which cost little to pass to compiled code."""

    def __init__(self, actor: Agent, availability: ChangingAvailability, rng: Rng) -> None:
        self.actor = actor
        self.availability = availability
        self.rng = rng
        self.offered = availability.mask.copy()
        """Whether each arm is available, from the next call of `offer`."""
        self.published = np.zeros(len(self.offered))
        """The policy of the last choice."""

    def offer(self) -> None:
        self.availability.update(self, 0)

    def is_available(self, t: int, arm: int) -> bool:
        return self.offered[arm]

    def choose(self) -> int:
        policy = self.actor.policy(None)
        if len(policy) != len(self.published) or not is_distribution(policy):
            return INVALID
        played = self.availability.enforce(policy)
        for arm in range(len(played)):
            self.published[arm] = played[arm]
        return draw(self.published, self.rng)

    def observe(self, action: int, reward: float, probability: float) -> None:
        self.actor.observe(Outcome(action, reward, probability))

    def learn_late(self, action: int, reward: float, probability: float, age: int) -> None:
        self.actor.learn_late(Outcome(action, reward, probability), age)

    def tick(self) -> None:
        self.actor.tick()
