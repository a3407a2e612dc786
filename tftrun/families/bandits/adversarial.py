"""Agents that keep a weight for each arm, and no estimate of its mean.

π is the policy over the k arms. Arm a was pulled, and paid the reward r.

π is spread over the available arms alone. The others keep their share of the total weight, so an
arm that starts late has the average weight, and is not taken to have paid nothing until then.
"""

import math
from typing import Annotated

import numpy as np

from tftrun.core.agent import Agent
from tftrun.core.compiled import compiled
from tftrun.core.outcome import ActionFeedback
from tftrun.core.policies import softmax
from tftrun.core.task import Task
from tftrun.core.types import Array, Count, Fraction, NonNegative, Positive, Real
from tftrun.core.units import PER_SPREAD

MOST_LOG_WEIGHT = 500.0
"""A weight's exponential overflows not far above this."""

_Range = tuple[Real, Real] | None


@compiled
class Exp3(Agent[object, ActionFeedback]):
    """π = (1 − γ)·w/Σw + γ/k, and ln wₐ ← ln wₐ + γ·x/(k·πₐ) (Auer et al. 2002).

    w are the weights, and γ is `mixing`. x is the reward, scaled from `reward_range` to [0, 1] and
    clipped to that. For a late outcome, πₐ is its propensity: the probability at the draw.
    """

    def __init__(self, task: Task, mixing: Fraction, reward_range: _Range) -> None:
        if reward_range and reward_range[0] >= reward_range[1]:
            raise ValueError("reward_range must be [low, high], with low below high")
        low, high = reward_range or task.reward_range
        self.low = low
        self.span = 1.0 if high == low else high - low
        self.mixing = mixing
        self.availability = task.availability
        self.log_weights = np.zeros(task.actions)
        self.probabilities = np.zeros(task.actions)

    def policy(self, cue: object) -> Array:
        policy = self.availability.softmax(self.log_weights, 1.0, self.probabilities)
        self.availability.mix_uniform(policy, self.mixing, into=policy)
        return policy

    def learn(self, outcome: ActionFeedback) -> None:
        self._reweigh(outcome, outcome.propensity)

    def observe(self, outcome: ActionFeedback) -> None:
        """For the step just played, πₐ is its own policy's, before any wrapper has mixed it."""
        self._reweigh(outcome, self.probabilities[outcome.action])
        self.tick()

    def _reweigh(self, outcome: ActionFeedback, probability: float) -> None:
        if not probability > 0:
            raise ValueError("EXP3 needs the outcome's propensity, and one above 0")
        scaled = (outcome.reward - self.low) / self.span
        clipped = min(max(scaled, 0.0), 1.0)
        estimate = clipped / probability
        log_total = self.availability.log_total(self.log_weights)
        self.log_weights[outcome.action] += self.mixing * estimate / len(self.log_weights)
        self.availability.keep_total(self.log_weights, log_total)


@compiled
class Exp3S(Exp3):
    """EXP3, after which every weight gains e·sharing/k of the earlier total (Auer et al. 2002)."""

    def __init__(
        self, task: Task, mixing: Fraction, sharing: NonNegative | None, reward_range: _Range
    ) -> None:
        super().__init__(task, mixing, reward_range)
        if sharing is None:
            sharing = 1 / task.steps_or_else("sharing")
        self.share = math.e * sharing / task.actions
        self.log_weights -= math.log(task.actions)

    def learn_late(self, outcome: ActionFeedback, age: int) -> None:
        self.learn(outcome)
        excess = self.log_weights[outcome.action] - MOST_LOG_WEIGHT
        if excess > 0:  # only a large batch gets here, or a log's tiny propensity
            for arm in range(len(self.log_weights)):
                self.log_weights[arm] -= max(excess, MOST_LOG_WEIGHT / 2)

    def tick(self) -> None:
        # The weights summed to 1 before this step, and are normalised so that they do again.
        weights = self.log_weights  # between the two loops, it holds the weights themselves
        total = 0.0
        for arm in range(len(weights)):
            weights[arm] = math.exp(self.log_weights[arm]) + self.share
            total += weights[arm]
        for arm in range(len(weights)):
            self.log_weights[arm] = math.log(max(weights[arm] / total, 1e-300))


@compiled
class Rexp3(Exp3):
    """EXP3, restarted every `batch` steps (Besbes, Gur and Zeevi 2014).

    By default γ = min(1, √(k·ln k / ((e − 1)·batch))).

    A reward that was drawn before a restart and arrives after it counts toward the new weights,
    since nothing fresher is known.
    """

    def __init__(
        self, task: Task, batch: Count, mixing: Fraction | None, reward_range: _Range
    ) -> None:
        k = task.actions
        default_mixing = min(1.0, math.sqrt(k * math.log(k) / ((math.e - 1) * batch)))
        super().__init__(task, mixing or default_mixing, reward_range)
        self.batch = batch
        self.t = 0

    def tick(self) -> None:
        self.t += 1
        if self.t % self.batch == 0:
            self.log_weights.fill(0.0)


@compiled
class Gradient(Agent[object, ActionFeedback]):
    """π = softmax(H), and Hₐ ← Hₐ + α·(r − r̄)·(1[a was played] − πₐ) (Sutton and Barto 2018, 2.8).

    H are the preferences. The baseline r̄ is the mean of the earlier rewards, or with
    `baseline_gain` a running average of them.

    A late reward was drawn from an earlier policy. Its step is scaled by πₐ over its propensity,
    so that on average it still follows the gradient at the present π.
    """

    def __init__(
        self, task: Task, alpha: Annotated[Positive, PER_SPREAD], baseline_gain: Fraction | None
    ) -> None:
        self.alpha = alpha
        self.availability = task.availability
        self.least_gain = baseline_gain or 0.0
        self.preferences = np.zeros(task.actions)
        self.probabilities = np.zeros(task.actions)
        self.baseline = 0.0
        self.pulls = 0.0

    def policy(self, cue: object) -> Array:
        return self.availability.softmax(self.preferences, 1.0, self.probabilities)

    def learn(self, outcome: ActionFeedback) -> None:
        self._ascend(outcome, self.alpha)

    def learn_late(self, outcome: ActionFeedback, age: int) -> None:
        if not outcome.propensity > 0:
            raise ValueError("a late outcome needs its propensity, and one above 0")
        preferences = self.availability.masked(self.preferences)
        preferences[outcome.action] = self.preferences[outcome.action]  # it may have left since
        present = softmax(preferences, 1.0, self.probabilities)
        importance = present[outcome.action] / outcome.propensity
        self._ascend(outcome, self.alpha * importance)

    def _ascend(self, outcome: ActionFeedback, rate: float) -> None:
        mismatch = outcome.reward - self.baseline
        if self.pulls > 0:  # the first reward only sets the baseline
            log_total = self.availability.log_total(self.preferences)
            for arm in range(len(self.preferences)):
                played = 1.0 if arm == outcome.action else 0.0
                self.preferences[arm] += rate * mismatch * (played - self.probabilities[arm])
            self.availability.keep_total(self.preferences, log_total)
        self.pulls += 1
        gain = max(1 / self.pulls, self.least_gain)
        self.baseline += gain * mismatch
