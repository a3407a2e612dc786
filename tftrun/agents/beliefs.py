"""Beliefs about arm means. They differ in how they set the gain."""

import numpy as np

from tftrun.agents.base import Belief, Rule
from tftrun.part import Fraction, NonNegative, Positive, Real, compiled
from tftrun.protocol import Task, Trait

FORGOTTEN = 1e-200
"""A weight this small counts as none, which keeps decaying counts out of the subnormal range."""


@compiled
class FixedGain(Belief):
    """Q-learning: gain = α, or 1/n for sample averages (Sutton and Barto 2018, chapter 2)."""

    def __init__(self, task: Task, explore: Rule, alpha: Fraction | None, initial: Real) -> None:
        super().__init__(task, explore, initial)
        self.alpha = alpha or 0.0

    def gain(self, arm: int) -> float:
        return self.alpha if self.alpha > 0 else 1 / (self.counts[arm] + 1)


@compiled
class Kalman(Belief):
    """gain = U_M/(U_M + σ²), for means that walk with variance q per step from N(0, prior_var).

    At q = 0 this is the Bayesian posterior of a stationary Gaussian bandit.
    """

    provides = Belief.provides | {Trait.VARIANCES}

    def __init__(
        self, task: Task, explore: Rule, sigma: Positive, prior_var: Positive, q: NonNegative = 0.0
    ) -> None:
        super().__init__(task, explore)
        self.q = q
        self.noise_var = sigma**2
        self.variances = np.full(task.actions, prior_var)

    def variance(self, arm: int) -> float:
        return self.variances[arm]

    def gain(self, arm: int) -> float:
        return self.variances[arm] / (self.variances[arm] + self.noise_var)

    def note_pull(self, arm: int) -> None:
        self.counts[arm] += 1
        self.variances[arm] = self.gain(arm) * self.noise_var
        for i in range(len(self.variances)):
            self.variances[i] += self.q


@compiled
class Discounted(Belief):
    """μ̂ = Σ γ^age·r / n with n = Σ γ^age, and U_M = σ²/n (Garivier and Moulines 2008).

    Every arm's evidence ages at every step, pulled or not. The prior is flat.
    """

    provides = Belief.provides | {Trait.VARIANCES}

    def __init__(self, task: Task, explore: Rule, discount: Fraction, sigma: Positive) -> None:
        super().__init__(task, explore)
        self.discount = discount
        self.noise_var = sigma**2
        self.total = 0.0

    def variance(self, arm: int) -> float:
        return self.noise_var / max(self.counts[arm], FORGOTTEN)

    def gain(self, arm: int) -> float:
        return 1 / (self.discount * self.counts[arm] + 1)

    def experience(self) -> float:
        return max(self.total, 1.0)

    def note_pull(self, arm: int) -> None:
        for i in range(len(self.counts)):
            self.counts[i] = self.discount * self.counts[i] if self.counts[i] > FORGOTTEN else 0.0
        self.counts[arm] += 1
        self.total = self.discount * self.total + 1
