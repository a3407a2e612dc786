"""A bonus for how much one more pull would improve the choice of arm."""

import math

import numpy as np

from tftrun.core.compiled import compiled
from tftrun.core.task import Task
from tftrun.core.types import Array
from tftrun.families.bandits.belief import Belief, PosteriorRule, posterior_mean


@compiled
class KnowledgeGradient(PosteriorRule):
    """arg max μ̂ + (steps left)·E[rise in the best μ̂] (Ryzhov, Powell and Frazier 2012).

    μ̂ is an arm's posterior mean. Its rival is the best μ̂ among the other available arms.
    """

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.steps = task.steps
        self.means = np.zeros(task.actions)

    def policy(self, belief: Belief) -> Array:
        best = second_best = -math.inf
        for arm in range(len(self.means)):
            mean = posterior_mean(belief, arm)
            self.means[arm] = mean
            if self.availability.includes(arm):
                second_best = max(second_best, min(best, mean))
                best = max(best, mean)
        steps_left = max(self.steps - belief.t, 0)
        for arm in range(len(self.scores)):
            rival = second_best if self.means[arm] == best else best
            if belief.is_beta:
                rise = _beta_rise(belief, arm, rival)
            else:
                rise = _gaussian_rise(belief, arm, rival)
            self.scores[arm] = self.means[arm] + steps_left * rise
        return self.availability.play_best(self.scores, self.probabilities)


@compiled
def _beta_rise(belief: Belief, arm: int, rival: float) -> float:
    """The pull pays 1 or 0, so the mean moves to one of two places."""
    a, b = belief.beta_posterior(arm)
    mean = a / (a + b)
    after_win = (a + 1) / (a + b + 1)
    after_loss = a / (a + b + 1)
    if mean > rival:
        return (1 - mean) * max(rival - after_loss, 0.0)
    return mean * max(after_win - rival, 0.0)


@compiled
def _gaussian_rise(belief: Belief, arm: int, rival: float) -> float:
    """The pull moves the mean by a Gaussian amount, and the rival is z deviations away."""
    variance = belief.variance(arm)
    deviation = variance / math.sqrt(variance + belief.noise_var)
    z = min(abs(belief.means[arm] - rival) / deviation, 30.0)
    density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    tail = math.erfc(z / 2**0.5) / 2
    return deviation * (density - z * tail)
