"""Exponential weights, which assume nothing about how rewards come about."""

from typing import Any

import numpy as np

from tftrun.agents.base import Agent
from tftrun.part import Array, Fraction, Real, compiled
from tftrun.protocol import Outcome, Task
from tftrun.theory.numerics import softmax


@compiled
class Exp3(Agent):
    """π = (1 − γ)·w/Σw + γ/k, and ln wₐ ← ln wₐ + γ·x/(k·πₐ) (Auer et al. 2002).

    x is the reward scaled from `reward_range` to [0, 1], and clipped to it.
    """

    def __init__(
        self, task: Task, mixing: Fraction, reward_range: tuple[Real, Real] | None
    ) -> None:
        if reward_range and reward_range[0] >= reward_range[1]:
            raise ValueError("reward_range must be [low, high], with low below high")
        self.low, high = reward_range or task.reward_range
        self.span = high - self.low or 1.0
        self.mixing = mixing
        self.log_weights, self.probabilities = np.zeros((2, task.actions))

    def policy(self, cue: Any) -> Array:
        policy = softmax(self.log_weights, 1.0, self.probabilities)
        for arm in range(len(policy)):
            policy[arm] = (1 - self.mixing) * policy[arm] + self.mixing / len(policy)
        return policy

    def observe(self, outcome: Outcome) -> None:
        scaled = min(max((outcome.reward - self.low) / self.span, 0.0), 1.0)
        estimate = scaled / self.probabilities[outcome.action]
        self.log_weights[outcome.action] += self.mixing * estimate / len(self.log_weights)
