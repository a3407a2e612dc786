"""What environments, agents and metrics know of each other."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from tftrun.part import Array, Rng, compiled


class Trait(Enum):
    """Something that one part provides and another needs. The value is the group that provides
    it, then its name in messages."""

    RANDOM_WALK = "drift", "an unbounded random walk"

    REWARDS = "env", "a reward for each action taken"
    ARM_MEANS = "env", "arms with a true mean each"
    BEST_ACTION = "env", "a best single action"
    GAUSSIAN_ARMS = "env", "unbounded arms with Gaussian noise"
    DISCRETE_REWARDS = "env", "rewards from a fixed set of values"
    PREDICTIONS = "env", "a predictor"
    CATASTROPHES = "env", "catastrophes"

    ESTIMATES = "agent", "an estimate of each arm's mean"
    VARIANCES = "agent", "a variance for each estimate"

    def __init__(self, group: str, description: str) -> None:
        self.group = group
        self.description = description


class Part:
    """A pairing is refused unless the other parts provide all that each part needs."""

    needs: frozenset[Trait] = frozenset()
    provides: frozenset[Trait] = frozenset()


@dataclass(frozen=True)
class Task:
    """All that an agent is told about its environment."""

    actions: int
    steps: int
    reward_range: tuple[float, float]
    """Bounds on the rewards or, where there are none, a range that holds nearly all of them."""
    traits: frozenset[Trait]
    """What the environment provides."""


class Outcome(NamedTuple):
    """What the agent sees after a step."""

    action: int
    reward: float


class Play(NamedTuple):
    """An outcome against a predictor. Only an agent with hypotheses about it reads `prediction`."""

    action: int
    reward: float
    prediction: int


@compiled
def draw(policy: Array, rng: Rng) -> int:
    """Sample an index from a distribution, with one uniform number whatever it is."""
    remaining = rng.random()
    last = 0
    for i in range(len(policy)):
        if policy[i] > 0:
            last = i
            remaining -= policy[i]
            if remaining < 0:
                break
    return last
