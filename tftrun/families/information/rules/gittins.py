"""Plays the arm with the highest Gittins index."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from tftrun.core.capabilities import UnitRewards
from tftrun.core.compiled import compiled
from tftrun.core.task import Task
from tftrun.core.types import Array, Positive
from tftrun.families.bandits.belief import Belief, PosteriorRule
from tftrun.families.information.gittins import (
    BETA_SIZE,
    FIRST_LOG_COUNT,
    LOG_COUNT_GAP,
    MOST_DISCOUNT,
    beta_table,
    gaussian_table,
)
from tftrun.stats.numerics import interpolate


@compiled
class Gittins(PosteriorRule):
    """arg max of the Gittins index (Weber 1992), interpolated in a table.

    It takes each arm to stand still. A Beta posterior has its own index until it leaves the table,
    and then a Gaussian's.
    """

    def __init__(self, task: Task, discount: Annotated[Positive, Field(le=MOST_DISCOUNT)]) -> None:
        super().__init__(task)
        self.gaussian_bonuses = gaussian_table(discount)
        if UnitRewards in task.capabilities:
            self.beta_indices = beta_table(discount)
        else:
            self.beta_indices = np.zeros((0, 0))  # never read, but compiled code needs its type

    def policy(self, belief: Belief) -> Array:
        for arm in range(len(self.scores)):
            mean = belief.means[arm]
            n = belief.counts[arm]
            if belief.is_beta:
                index = self._beta_index(n * mean, n * (1 - mean))
            else:
                index = self._gaussian_index(mean, belief.variance(arm), belief.noise_var)
            self.scores[arm] = index
        return self.availability.play_best(self.scores, self.probabilities)

    def _gaussian_index(self, mean: float, variance: float, noise_var: float) -> float:
        n = noise_var / variance  # the pulls that the posterior is worth
        place = (math.log(n) - FIRST_LOG_COUNT) / LOG_COUNT_GAP
        last = len(self.gaussian_bonuses) - 1
        fading = math.exp(min(last - place, 0.0) * LOG_COUNT_GAP / 2)  # past the table, as 1/√n
        return mean + math.sqrt(variance) * interpolate(self.gaussian_bonuses, place) * fading

    def _beta_index(self, wins: float, losses: float) -> float:
        if max(wins, losses) >= BETA_SIZE - 1:
            mean = (wins + 1) / (wins + losses + 2)
            noise_var = mean * (1 - mean)
            variance = noise_var / (wins + losses + 3)
            return self._gaussian_index(mean, variance, noise_var)
        row = int(wins)
        below = interpolate(self.beta_indices[row], losses)
        above = interpolate(self.beta_indices[row + 1], losses)
        return below + (wins - row) * (above - below)
