"""An exploration rule that gives up on no arm."""

import math

import numpy as np

from tftrun.core.compiled import compiled
from tftrun.core.outcome import ActionFeedback
from tftrun.core.policies import largest
from tftrun.core.task import Task
from tftrun.core.types import Array, NonNegative
from tftrun.families.bandits.belief import Belief, Rule
from tftrun.families.bandits.capabilities import Variances

PATIENCE = 3.6
HEAD_START = 1000
"""Steps that are added to t, so that the first revisits do not come in a rush."""
_NO_ARM = -1


@compiled
class Revisiting(Rule):
    """arg max μ̂ + width·√U_M + gap·(idle/interval)², where idle is the steps since the arm's pull.

    gap is the best μ̂ less the average one. So the average arm is revisited after one interval, at
    the cost of a step of uniform play. The interval grows as √(arms·t), which balances that cost
    against the loss from a change that goes unseen. Only the available arms count.

    A pull whose reward is still on its way counts as a visit, and narrows U_M as its reward will.
    """

    needs = frozenset({Variances})

    def __init__(self, task: Task, width: NonNegative) -> None:
        super().__init__(task)
        self.width = width
        self.last_pulled = np.zeros(task.actions)
        self.unanswered = np.zeros(task.actions)
        """Each arm's pulls since its last reward arrived."""
        self.choice = _NO_ARM
        self.chosen_at = 0

    def policy(self, belief: Belief) -> Array:
        if self.choice != _NO_ARM and belief.t > self.chosen_at:
            self.last_pulled[self.choice] = self.chosen_at
            self.unanswered[self.choice] += 1

        gap = self._average_gap(belief.means)
        interval = self._interval(belief, gap)
        for arm in range(len(self.scores)):
            variance = belief.variance(arm)
            variance /= 1 + self.unanswered[arm] * variance / belief.noise_var
            overdue = (belief.t - self.last_pulled[arm]) / interval
            bonus = self.width * math.sqrt(variance) + gap * overdue**2
            self.scores[arm] = belief.means[arm] + bonus

        policy = self.availability.play_best(self.scores, self.probabilities)
        best = int(policy.argmax())
        self.choice = best if policy[best] == 1 else _NO_ARM
        self.chosen_at = belief.t
        return policy

    def notice(self, belief: Belief, outcome: ActionFeedback) -> None:
        self.last_pulled[outcome.action] = belief.t
        self.unanswered[outcome.action] = 0
        if outcome.action == self.choice:
            self.choice = _NO_ARM

    def _average_gap(self, means: Array) -> float:
        best = largest(self.availability.masked(means))
        total = 0.0
        for arm in range(len(means)):
            if self.availability.includes(arm):
                total += best - means[arm]
        return total / self.availability.count()

    def _interval(self, belief: Belief, gap: float) -> float:
        """It is up to three times shorter where one pull would show a change through the noise."""
        clarity = gap**2 / (gap**2 + 10 * belief.noise_var)
        arms = self.availability.count()
        return PATIENCE * math.sqrt(arms * (belief.t + HEAD_START)) / (1 + 2 * clarity)
