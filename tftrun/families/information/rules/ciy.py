"""Temporal Feedback Theory's unified objective: value + λ·causal information yield (CIY)."""

import math
from typing import Annotated

import numpy as np
from pydantic import StrictBool

from tftrun.core.compiled import compiled
from tftrun.core.outcome import ActionFeedback
from tftrun.core.policies import largest
from tftrun.core.task import Task
from tftrun.core.types import Array, Index, NonNegative
from tftrun.core.units import NOISE
from tftrun.families.bandits.belief import Belief
from tftrun.families.bandits.capabilities import Variances
from tftrun.families.bandits.rules import UpperConfidence
from tftrun.families.information.belief_ciy import RECENT_GAIN, BeliefCiy, Reference
from tftrun.families.information.capabilities import Gate
from tftrun.families.information.ciy_metrics import Fallbacks
from tftrun.families.information.rules.priced import PricedRule


@compiled
class CausalYield(PricedRule):
    """arg max μ̂ + λ·CIY, for an arm's estimate μ̂ (Temporal Feedback Theory, TF-08).

    λ is `price`, times the factors that are switched on:

    - `by_uncertainty`: the mean variance U_M of the estimates, over the noise variance U_o = σ².
    - `by_horizon`: the share of the run that is left.
    - `by_drift`: 1 + ρ/σ, where ρ is the size of a step of the drift that the belief assumes.
    - `by_mismatch`: the square of each arm's recent mean mismatch, summed, over what chance would
      make it; at least 1. Noise cancels in those means, unlike a mismatch that keeps its sign.

    The theory says only which way λ should move, so these formulas are ours. None has units.

    The theory's gate has four checks. An agent's pulls are interventions and its reference is
    stated, so two always pass. If variation or stationarity fails, the step falls back to UCB.
    Before all this, each arm is pulled `first_pulls` times.
    """

    provides = frozenset({Gate})
    default_metrics = (Fallbacks,)
    MOST_SHARE = 0.99
    """Actions do not vary if one has had this share of the recent policies."""
    MOST_SURPRISE = 2.5
    """The world is not stationary if recent squared mismatches are this many times the expected."""
    CHANCE_BIAS = RECENT_GAIN / (2 - RECENT_GAIN)
    """The mean sum of the squared `biases` under a belief that is right, whatever is pulled."""

    def __init__(
        self,
        task: Task,
        price: Annotated[NonNegative, NOISE],
        by_uncertainty: StrictBool,
        by_horizon: StrictBool,
        by_drift: StrictBool,
        reference: Reference,
        gate: StrictBool,
        fallback_c: Annotated[NonNegative, NOISE] = 1.0,
        by_mismatch: StrictBool = False,
        first_pulls: Index = 0,
    ) -> None:
        super().__init__(task, first_pulls)
        if by_uncertainty or by_drift or by_mismatch:
            self.needs = frozenset({Variances})
        self.price = price
        self.gate = gate
        self.by_uncertainty = by_uncertainty
        self.by_horizon = by_horizon
        self.by_drift = by_drift
        self.by_mismatch = by_mismatch
        self.steps = task.steps if by_horizon else 0
        self.ciy = BeliefCiy(task, reference)
        self.fallback = UpperConfidence(task, fallback_c)
        self.fallbacks = 0
        self.surprise = 1.0
        """A running average of the squared mismatch, over what the belief expected of it."""
        self.biases = np.zeros(task.actions)
        """Each arm's recent mean mismatch, in predicted deviations. No pull counts as 0."""

    def reads_variances(self, belief: Belief) -> bool:
        return not self.ciy.binary or self.gate or Variances in self.needs

    def _current_price(self, belief: Belief) -> float:
        price = self.price
        if self.by_uncertainty:
            total = 0.0
            for arm in range(len(self.scores)):
                if self.availability.includes(arm):
                    total += belief.variance(arm)
            mean_variance = total / self.availability.count()
            price *= mean_variance / belief.noise_var
        if self.by_horizon:
            price *= max(1 - belief.t / self.steps, 0.0)
        if self.by_drift:
            price *= 1 + math.sqrt(belief.q / belief.noise_var)
        if self.by_mismatch:
            price *= max(self._persistence(), 1.0)
        return price

    def _persistence(self) -> float:
        total = 0.0
        for arm in range(len(self.biases)):
            total += self.biases[arm] ** 2
        return total / self.CHANCE_BIAS

    def policy(self, belief: Belief) -> Array:
        lacks_variation = largest(self.ciy.recent_policy) > self.MOST_SHARE
        lacks_stationarity = self.surprise > self.MOST_SURPRISE
        if self.takes_turns(belief):
            policy = self.next_in_turn(belief)
        elif self.gate and (lacks_variation or lacks_stationarity):
            self.fallbacks += 1
            policy = self.fallback.policy(belief)
        else:
            yields = self.ciy.measure(belief, belief.noise_var)
            price = self._current_price(belief)
            for arm in range(len(self.scores)):
                self.scores[arm] = belief.means[arm] + price * yields[arm]
            policy = self.availability.play_best(self.scores, self.probabilities)
        self.ciy.add_policy(policy)
        return policy

    def notice(self, belief: Belief, outcome: ActionFeedback) -> None:
        mismatch = outcome.reward - belief.means[outcome.action]
        predicted_var = belief.variance(outcome.action) + belief.noise_var
        self.surprise += RECENT_GAIN * (mismatch**2 / predicted_var - self.surprise)
        if self.by_mismatch:
            for arm in range(len(self.biases)):
                self.biases[arm] *= 1 - RECENT_GAIN
                if abs(self.biases[arm]) < 1e-100:  # subnormal numbers are slow
                    self.biases[arm] = 0.0
            self.biases[outcome.action] += RECENT_GAIN * mismatch / math.sqrt(predicted_var)
