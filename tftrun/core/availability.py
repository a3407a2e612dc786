"""Which arms can be played at the present step.

A cell has one such object, as `task.availability`. The engine updates it before each step, and
agents read it, however deep in wrappers they are. Its class says whether an arm can be unavailable
at all, so that the kernels of other worlds hold no test for it.
"""

import math
from collections.abc import Sequence
from typing import Protocol, Self

import numpy as np

from tftrun.core.capability import capability
from tftrun.core.compiled import compiled, refuse
from tftrun.core.policies import largest, play_best, softmax
from tftrun.core.types import Array


@capability("env", "arms that can be unavailable")
class SleepingArms(Protocol):
    """A `Bandit` has it if it writes `is_available`."""

    availability: "ChangingAvailability"

    def is_available(self, t: int, arm: int) -> bool:
        """Whether the arm can be played at step t. It is asked before `advance`."""


def check_all_available(env: object, purpose: str) -> None:
    """Refuses the few measures that need every arm's mean at every step."""
    if isinstance(getattr(env, "availability", None), ChangingAvailability):
        raise ValueError(
            f"{purpose} needs every arm's mean at every step, and some arms are unavailable; "
            "drop this metric, or play only arms and steps that have no gaps"
        )


@compiled
class Availability:
    """What an agent may ask about the available arms. In this class, that is always all of them."""

    def __init__(self, arms: int) -> None:
        self.mask = np.ones(arms, dtype=np.bool_)
        """Whether each arm is available. It is read-only, and always up to date."""
        self.mask.flags.writeable = False

    def __deepcopy__(self, memo: object) -> Self:
        """It belongs to the world, so a copy of an agent must go on reading the same one."""
        return self

    def includes(self, arm: int) -> bool:
        return True

    def count(self) -> int:
        return len(self.mask)

    def nth(self, n: int) -> int:
        """The available arm that has n others before it."""
        return n

    def masked(self, scores: Array) -> Array:
        """The scores, with −∞ for unavailable arms. The next call may overwrite the result."""
        return scores

    def play_best(self, scores: Array, policy: Array) -> Array:
        """Fill `policy` so that it plays the available arm with the highest score."""
        return play_best(scores, policy)

    def softmax(self, scores: Array, temperature: float, policy: Array) -> Array:
        """Fill `policy` in proportion to exp(scores/temperature), over the available arms."""
        return softmax(scores, temperature, policy)

    def restrict(self, policy: Array, into: Array) -> Array:
        """The policy renormalised over the available arms, or uniform if it gives them nothing.

        The result may be written in `into`.
        """
        return policy

    def fill_uniform(self, policy: Array) -> Array:
        for arm in range(len(policy)):
            policy[arm] = 1 / self.count() if self.includes(arm) else 0.0
        return policy

    def mix_uniform(self, policy: Array, share: float, into: Array) -> None:
        """Fill `into` with (1 − share)·policy + share·uniform."""
        for arm in range(len(policy)):
            uniform_part = share / self.count() if self.includes(arm) else 0.0
            into[arm] = (1 - share) * policy[arm] + uniform_part

    def log_total(self, log_weights: Array) -> float:
        """For `keep_total`: ln Σw over the available arms, or 0 if that is all of them."""
        return 0.0

    def keep_total(self, log_weights: Array, log_total: float) -> None:
        """Scale the available arms' weights back to the total that they had before an update.

        An unavailable arm so keeps its share of the weight, and is not taken to have paid nothing.
        """

    def update(self, env: SleepingArms, t: int) -> None:
        """Ask the environment about each arm."""

    def enforce(self, policy: Array) -> Array:
        """What is played when an agent publishes this policy."""
        return policy


@compiled
class ChangingAvailability(Availability):
    """Any arms may be unavailable at a step, but not all of them."""

    def __init__(self, arms: int) -> None:
        self._mask = np.ones(arms, dtype=np.bool_)
        self._count = arms
        self._scores = np.zeros(arms)
        self._played = np.zeros(arms)
        self.mask = self._mask.view()
        self.mask.flags.writeable = False
        self.misplaced = 0.0
        """The probability that the last policy given to `enforce` put on unavailable arms."""

    def set(self, mask: Sequence[bool]) -> None:
        """Say which arms are available from now on, in a loop that has no environment."""
        flags = np.asarray(mask)
        if flags.dtype != np.bool_ or flags.shape != self._mask.shape:
            raise ValueError(f"give True or False for each of the {len(self._mask)} arms")
        count = int(np.count_nonzero(flags))
        if count == 0:
            raise ValueError("at least one arm must be available")
        self._mask[:] = flags
        self._count = count

    def update(self, env: SleepingArms, t: int) -> None:
        self._count = 0
        for arm in range(len(self._mask)):
            self._mask[arm] = env.is_available(t, arm)
            if self._mask[arm]:
                self._count += 1
        if self._count == 0:
            refuse("is_available must leave at least one arm at every step")

    def includes(self, arm: int) -> bool:
        return self._mask[arm]

    def count(self) -> int:
        return self._count

    def nth(self, n: int) -> int:
        arm = -1
        for _ in range(n + 1):
            arm += 1
            while not self._mask[arm]:
                arm += 1
        return arm

    def masked(self, scores: Array) -> Array:
        for arm in range(len(self._scores)):
            self._scores[arm] = scores[arm] if self._mask[arm] else -math.inf
        return self._scores

    def play_best(self, scores: Array, policy: Array) -> Array:
        return play_best(self.masked(scores), policy)

    def softmax(self, scores: Array, temperature: float, policy: Array) -> Array:
        return softmax(self.masked(scores), temperature, policy)

    def restrict(self, policy: Array, into: Array) -> Array:
        kept, misplaced = self._split(policy)
        if kept == 0:
            return self.fill_uniform(into)
        total = kept if misplaced > 0 else 1.0  # so that a valid policy is not even rounded
        for arm in range(len(into)):
            into[arm] = policy[arm] / total if self._mask[arm] else 0.0
        return into

    def enforce(self, policy: Array) -> Array:
        _, self.misplaced = self._split(policy)
        return self.restrict(policy, self._played)

    def log_total(self, log_weights: Array) -> float:
        if self._count == len(self._mask):
            return 0.0
        available = self.masked(log_weights)
        highest = largest(available)
        total = 0.0
        for arm in range(len(available)):
            total += math.exp(available[arm] - highest)
        return highest + math.log(total)

    def keep_total(self, log_weights: Array, log_total: float) -> None:
        growth = self.log_total(log_weights) - log_total
        for arm in range(len(log_weights)):
            if self._mask[arm]:
                log_weights[arm] -= growth

    def _split(self, policy: Array) -> tuple[float, float]:
        """The policy's probability of the available arms, and of the others."""
        kept = misplaced = 0.0
        for arm in range(len(self._mask)):
            if self._mask[arm]:
                kept += policy[arm]
            else:
                misplaced += policy[arm]
        return kept, misplaced
