"""Each arm's causal information yield (CIY) under an agent's own belief."""

import math
from typing import Literal

import numpy as np

from tftrun.core.capabilities import UnitRewards
from tftrun.core.compiled import compiled
from tftrun.core.task import Task
from tftrun.core.types import Array, Distribution
from tftrun.families.bandits.capabilities import Estimates
from tftrun.families.information.ciy import reference_weights
from tftrun.stats.divergences import away_from_certainty, bernoulli_kl, gaussian_kl

Reference = Literal["policy", "uniform"] | Distribution
RECENT_GAIN = 0.02
"""The gain of the running averages, which so span about 50 steps."""


@compiled
class BeliefCiy:
    """CIY(a) = Σ_b q(b)·KL(a ‖ b), between the rewards that a belief predicts for arms a and b.

    q is the reference, restricted to the available arms. The reference `policy` is a running
    average of the policies played.

    No pair of arms is compared. In an exponential family CIY(a) = KL(a ‖ c) + CIY(c), exactly,
    where the centre c has the arms' natural parameters averaged under q.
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
        q = self.availability.restrict(self.q, self.restricted_q)
        if self.binary:
            self._measure_bernoulli(belief.means, q)
        else:
            self._measure_gaussian(belief, noise_var, q)
        return self.yields

    def _measure_bernoulli(self, means: Array, q: Array) -> None:
        log_odds = 0.0
        for b in range(len(means)):
            chance = away_from_certainty(means[b])
            log_odds += q[b] * math.log(chance / (1 - chance))
        centre = 1 / (1 + math.exp(-log_odds))

        centre_yield = 0.0
        for b in range(len(means)):
            centre_yield += q[b] * bernoulli_kl(centre, means[b])
        for a in range(len(means)):
            self.yields[a] = bernoulli_kl(means[a], centre) + centre_yield

    def _measure_gaussian(self, belief: Estimates, noise_var: float, q: Array) -> None:
        means = belief.means
        precision = weighted_means = 0.0
        for b in range(len(means)):
            weight = q[b] / (belief.variance(b) + noise_var)
            precision += weight
            weighted_means += weight * means[b]
        centre, centre_var = weighted_means / precision, 1 / precision

        centre_yield = 0.0
        for b in range(len(means)):
            variance = belief.variance(b) + noise_var
            centre_yield += q[b] * gaussian_kl(centre, centre_var, means[b], variance)
        for a in range(len(means)):
            variance = belief.variance(a) + noise_var
            self.yields[a] = gaussian_kl(means[a], variance, centre, centre_var) + centre_yield
