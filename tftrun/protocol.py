"""What environments, agents and metrics know of each other."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from tftrun.part import COMPILED, Array, Rng, compiled

MOST_HISTORY = 20_000_000


class Trait(Enum):
    """Something that one part provides and another needs. The value is the group that provides
    it, then its name in messages."""

    RANDOM_WALK = "drift", "an unbounded random walk"

    ABRUPT = "drift", "means that stand still between changes"
    REWARDS = "env", "a reward for each action taken"
    REGRET = "env", "a known optimum to measure regret from"
    BEST_POLICY = "env", "a known best policy"
    ARM_MEANS = "env", "arms with a true mean each"
    BEST_ACTION = "env", "a best single action"
    GAUSSIAN_ARMS = "env", "unbounded arms with Gaussian noise"
    NOISY_ARMS = "env", "arms with Gaussian or Bernoulli noise"
    UNIT_REWARDS = "env", "rewards in [0, 1]"
    RECORDED = "env", "one recorded path, which every run replays"
    SOURCES = "env", "sources to ask"
    DISCRETE_REWARDS = "env", "rewards from a fixed set of values"
    PREDICTIONS = "env", "a predictor"
    CATASTROPHES = "env", "catastrophes"
    KERNELS = "env", "states and a transition kernel"

    ESTIMATES = "agent", "an estimate of each arm's mean"
    VARIANCES = "agent", "a variance for each estimate"
    VALUES = "agent", "a model and its value function"
    RESTARTS = "agent", "a count of its restarts"
    ALARMS = "agent", "a change detector"
    FALLBACKS = "agent", "an identifiability gate"
    TRUST = "agent", "trust in each source"

    def __init__(self, group: str, description: str) -> None:
        self.group = group
        self.description = description


class Part:
    """A pairing is refused unless the other parts provide all that each part needs."""

    needs: frozenset[Trait] = frozenset()
    provides: frozenset[Trait] = frozenset()
    caveat = ""
    """What a reader must be told wherever this part's results appear."""
    unused: Mapping[str, str] = {}
    """The keys that its other settings leave without effect, each with the reason."""

    def reads_variances(self, belief: Any) -> bool:
        """Whether it uses the variances that the belief works out from its `sigma`."""
        return False


def is_part(value: object) -> bool:
    """Whether a value is a part, or a compiled helper of one."""
    return isinstance(value, Part) or type(value) in COMPILED


def parts_within(*roots: object) -> list[Any]:
    """The roots and the parts that they lead to, the nearest first."""
    parts = list(roots)
    for part in parts:  # grows as it is read
        parts += [value for value in vars(part).values() if is_part(value) and value not in parts]
    return parts


@dataclass
class Task:
    """All that an agent is told about its environment."""

    actions: int
    states: int
    steps: int
    declared_range: tuple[float, float] | None
    traits: frozenset[Trait]
    """What the environment provides."""
    sources: int = 0
    """How many queries may follow the actions in a policy."""
    query_cost: float = 0.0
    relies_on_range: bool = False
    """Whether an agent has read `reward_range`."""

    @property
    def reward_range(self) -> tuple[float, float]:
        """Bounds on the rewards or, where there are none, a range that holds nearly all of them."""
        if self.declared_range is None:
            raise ValueError(
                "it needs the range of the rewards, which this world does not declare; set "
                "reward_range in your environment's class, and amplitude in your drift's"
            )
        self.relies_on_range = True
        return self.declared_range


class Outcome(NamedTuple):
    """What the agent sees after a step."""

    action: int
    reward: float


class Play(NamedTuple):
    """An outcome against a predictor. Only an agent with hypotheses about it reads `prediction`."""

    action: int
    reward: float
    prediction: int


class Advice(NamedTuple):
    """An outcome where there are sources. `answer` is new only if the action was a query."""

    action: int
    reward: float
    answer: Array


class Briefing(NamedTuple):
    """An MDP's cue: P₀ and the rewards, and under preview the kernel of the coming step."""

    base: Array
    rewards: Array
    discount: float
    preview: Array | None


class Sighting(NamedTuple):
    """An MDP's outcome: an estimate of the step's kernel, and the samples behind each row."""

    reward: float
    kernel: Array
    counts: Array
    """States × actions × 1. A row with no samples is all zeros."""
    exact: bool

    @classmethod
    def of(cls, reward: float, transitions: Array) -> "Sighting":
        counts = transitions.sum(axis=-1, keepdims=True)
        return cls(reward, transitions / np.maximum(counts, 1), counts, False)

    @classmethod
    def exactly(cls, reward: float, kernel: Array) -> "Sighting":
        return cls(reward, kernel, np.ones((*kernel.shape[:2], 1)), True)

    def or_else(self, model: Array) -> Array:
        """The estimate, with the model's rows where nothing was seen."""
        return np.where(self.counts, self.kernel, model)


def check_history(steps: int, width: int, purpose: str) -> None:
    """For the few parts whose memory grows with the steps."""
    if steps * width > MOST_HISTORY:
        raise ValueError(
            f"{purpose} keeps {steps:,} steps × {width:,} numbers; the limit is {MOST_HISTORY:,}"
        )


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
