"""An agent that learns a game's table from any policies, by Bayesian least squares."""

import math

import numpy as np

from tftrun.core.agent import Agent
from tftrun.core.compiled import compiled
from tftrun.core.outcome import ActionFeedback
from tftrun.core.task import Task
from tftrun.core.types import Array, Fraction, Rng
from tftrun.families.games.optimum import Optimiser
from tftrun.stats.numerics import cholesky, solve_lower, solve_upper


@compiled
class PolicyRegression(Agent[object, ActionFeedback]):
    """E[r | π, a] = Σₚ πₚ·M[p][a] is linear in π, so least squares learns M from any policies.

    r is the reward of action a under the policy π, and M the table, by prediction p and action.

    Each step draws a table from the posterior and plays its optimum. The units of reward do not
    matter: the prior is centred on the range of the rewards so far and scales with it, and the
    noise is estimated from the residuals. Until it has seen a range, it plays uniformly.
    """

    WARM_UP = 6
    """Uniform steps for each action."""
    PRIOR_WIDTH = 0.75
    """The prior's deviation, as a share of the range."""
    DRAW_WIDTH = 0.85
    """A draw's deviation, as a share of the posterior's. These three were tuned on seed 100."""

    def __init__(self, task: Task, rng: Rng, discount: Fraction) -> None:
        k = task.actions
        self.availability = task.availability
        self.optimiser = Optimiser(k, task.availability)
        self.rng = rng
        self.discount = discount
        self.played = np.full(k, 1 / k)
        self.t = 0

        # Sums for each action, over the steps on which it was taken.
        self.moments = np.zeros((k, k, k))  # Σ π·πᵀ
        self.policy_sums = np.zeros((k, k))  # Σ π
        self.reward_sums = np.zeros((k, k))  # Σ π·r

        self.origin = 0.0
        """The first reward. Others are measured from it, so that a shift costs no precision."""
        self.low = self.high = 0.0
        self.count = self.total = self.squares = 0.0  # Σ 1, Σ r and Σ r², over all steps
        self.ridge = 1.0
        """The noise variance, over the prior variance."""

        # Workspaces, so that a step allocates nothing.
        self.factor = np.zeros((k, k))
        self.column = np.zeros(k)
        self.table = np.zeros((k, k))

    def policy(self, cue: object) -> Array:
        actions = len(self.played)
        if self.t < self.WARM_UP * actions or self.low == self.high:
            return self.availability.fill_uniform(self.played)
        self._draw_table()
        best = self.optimiser.solve(self.table)
        for action in range(actions):
            self.played[action] = best[action]
        return self.played

    def _draw_table(self) -> None:
        """Draw `table`, less the prior's centre, and estimate the noise from the residuals.

        With L·Lᵀ = Σ π·πᵀ + ridge·I, an action's column is L⁻ᵀ·(L⁻¹·Σ π·(r − centre) + noise).
        """
        actions = len(self.played)
        column = self.column
        centre = (self.low + self.high) / 2
        prior_var = (self.PRIOR_WIDTH * (self.high - self.low)) ** 2
        deviation = self.DRAW_WIDTH * math.sqrt(self.ridge * prior_var)
        residual = self.squares - 2 * centre * self.total + centre**2 * self.count
        for action in range(actions):
            cholesky(self.moments[action], self.ridge, self.factor)
            for p in range(actions):
                column[p] = self.reward_sums[action, p] - centre * self.policy_sums[action, p]
            solve_lower(self.factor, column)
            for p in range(actions):
                residual -= column[p] ** 2
                column[p] += deviation * self.rng.standard_normal()
            solve_upper(self.factor, column)
            for p in range(actions):
                self.table[p, action] = column[p]
        self.ridge = (max(residual, 0.0) / prior_var + 1) / (self.count + 1)

    def learn(self, outcome: ActionFeedback) -> None:
        if self.t == 0:
            self.origin = outcome.reward
        if self.discount < 1:
            self._discount_sums()
        action = outcome.action
        reward = outcome.reward - self.origin
        for p, share in enumerate(self.played):
            self.policy_sums[action, p] += share
            self.reward_sums[action, p] += share * reward
            for other in range(len(self.played)):
                self.moments[action, p, other] += share * self.played[other]
        self.low = min(self.low, reward)
        self.high = max(self.high, reward)
        self.count += 1
        self.total += reward
        self.squares += reward**2
        self.t += 1

    def _discount_sums(self) -> None:
        for action in range(len(self.played)):
            for p in range(len(self.played)):
                self.policy_sums[action, p] *= self.discount
                self.reward_sums[action, p] *= self.discount
                for other in range(len(self.played)):
                    self.moments[action, p, other] *= self.discount
        self.count *= self.discount
        self.total *= self.discount
        self.squares *= self.discount
