"""Each arm's causal information yield (CIY) under an agent's own belief."""

from typing import Literal

import numpy as np

from tftrun.core.capabilities import UnitRewards
from tftrun.core.compiled import compiled
from tftrun.core.task import Task
from tftrun.core.types import Array, Distribution
from tftrun.families.bandits.capabilities import Estimates
from tftrun.families.information.ciy import reference_weights
from tftrun.stats.divergences import bernoulli_kl, gaussian_kl

Reference = Literal["policy", "uniform"] | Distribution
RECENT_GAIN = 0.02
"""The gain of the running averages, which so span about 50 steps."""


@compiled
class BeliefCiy:
    """CIY(a) = Σ_b q(b)·KL(a ‖ b), between the rewards that a belief predicts for arms a and b.

    q is the reference, restricted to the available arms. The reference `policy` is a running
    average of the policies played.
    """

    def __init__(self, task: Task, reference: Reference) -> None:
        self.recent_policy = np.full(task.actions, 1 / task.actions)
        # For the reference `policy`, q is that very array, and so keeps up with it.
        self.q = reference_weights(reference, task.actions, self.recent_policy)
        self.availability = task.availability
        self.restricted_q = np.zeros(task.actions)
        self.binary = UnitRewards in task.capabilities
        self.yields = np.zeros(task.actions)

    def add_policy(self, policy: Array) -> None:
        recent = self.recent_policy
        for arm in range(len(recent)):
            recent[arm] += RECENT_GAIN * (policy[arm] - recent[arm])
            recent[arm] = max(recent[arm], 1e-100)  # subnormal numbers are slow

    def measure(self, belief: Estimates, noise_var: float) -> Array:
        """Fill `yields`, and return it."""
        means = belief.means
        q = self.availability.restrict(self.q, self.restricted_q)
        for a in range(len(means)):
            self.yields[a] = 0.0
            for b in range(len(means)):
                if self.binary:
                    divergence = bernoulli_kl(means[a], means[b])
                else:
                    variance_a = belief.variance(a) + noise_var
                    variance_b = belief.variance(b) + noise_var
                    divergence = gaussian_kl(means[a], variance_a, means[b], variance_b)
                self.yields[a] += q[b] * divergence
        return self.yields
