"""Rules that price what a pull would teach about a belief with variances."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from tftrun.agents.base import Belief, Rule
from tftrun.part import Array, Count, NonNegative, Positive, Rng, compiled
from tftrun.protocol import Task, Trait, check_history
from tftrun.theory.gittins import BETA_SIZE, LOG_COUNTS, beta_table, gaussian_table
from tftrun.theory.numerics import interpolate, play_best

FIRST_LOG_COUNT, LOG_COUNT_GAP = float(LOG_COUNTS[0]), float(LOG_COUNTS[1] - LOG_COUNTS[0])


@compiled
class InformationGain(Rule):
    """arg max μ̂ + precision·½·ln(1 + U_M/U_o): active inference's expected free energy."""

    needs = frozenset({Trait.VARIANCES})

    def __init__(self, task: Task, precision: NonNegative) -> None:
        super().__init__(task)
        self.precision = precision

    def policy(self, belief: Belief) -> Array:
        for arm in range(len(self.scores)):
            information = math.log1p(belief.variance(arm) / belief.noise_var) / 2
            self.scores[arm] = belief.means[arm] + self.precision * information
        return play_best(self.scores, self.probabilities)


@compiled
class KnowledgeGradient(Rule):
    """arg max μ̂ + (steps left)·E[rise in the best mean] (Ryzhov, Powell and Frazier 2012)."""

    needs = frozenset({Trait.VARIANCES})

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.steps = task.steps

    def policy(self, belief: Belief) -> Array:
        first = second = -math.inf
        for mean in belief.means:
            first, second = max(first, mean), max(second, min(first, mean))
        for arm in range(len(self.scores)):
            mean, variance = belief.means[arm], belief.variance(arm)
            move = variance / math.sqrt(variance + belief.noise_var)
            z = min(abs(mean - (second if mean == first else first)) / move, 30.0)
            density, tail = math.exp(-z * z / 2) / math.sqrt(2 * math.pi), math.erfc(z / 2**0.5) / 2
            self.scores[arm] = mean + max(self.steps - belief.t, 0) * move * (density - z * tail)
        return play_best(self.scores, self.probabilities)


@compiled
class Gittins(Rule):
    """arg max of the Gittins index, interpolated in a table. It takes each arm to stand still.

    A Beta posterior has its own index until it leaves the table, and then a Gaussian's.
    """

    needs = frozenset({Trait.VARIANCES})

    def __init__(self, task: Task, discount: Annotated[Positive, Field(le=0.995)]) -> None:
        super().__init__(task)
        self.bonuses = gaussian_table(discount)
        self.indices = beta_table(discount) if Trait.UNIT_REWARDS in task.traits else np.eye(0)

    def gaussian_index(self, mean: float, variance: float, noise_var: float) -> float:
        place = (math.log(noise_var / variance) - FIRST_LOG_COUNT) / LOG_COUNT_GAP
        last = len(self.bonuses) - 1
        fading = math.exp(min(last - place, 0.0) * LOG_COUNT_GAP / 2)  # past the table, as 1/√n
        return mean + math.sqrt(variance) * interpolate(self.bonuses, place) * fading

    def beta_index(self, wins: float, losses: float) -> float:
        if max(wins, losses) >= BETA_SIZE - 1:
            mean = (wins + 1) / (wins + losses + 2)
            noise_var = mean * (1 - mean)
            return self.gaussian_index(mean, noise_var / (wins + losses + 3), noise_var)
        row = int(wins)
        low = interpolate(self.indices[row], losses)
        return low + (wins - row) * (interpolate(self.indices[row + 1], losses) - low)

    def policy(self, belief: Belief) -> Array:
        for arm in range(len(self.scores)):
            mean, n = belief.means[arm], belief.counts[arm]
            if belief.is_beta:
                self.scores[arm] = self.beta_index(n * mean, n * (1 - mean))
            else:
                self.scores[arm] = self.gaussian_index(mean, belief.variance(arm), belief.noise_var)
        return play_best(self.scores, self.probabilities)


@compiled
class InformationDirected(Rule):
    """The mixture of two arms with the least Δ²/v (Russo and Van Roy 2018).

    Δ is an arm's expected regret, and v the variance of its mean's expectation given the best arm.
    Both come from Gaussian posterior samples, drawn once in opposite pairs and rescaled each step.
    """

    needs = frozenset({Trait.VARIANCES})

    def __init__(self, task: Task, rng: Rng, samples: Count) -> None:
        super().__init__(task)
        check_history(samples + task.actions, task.actions, "sampling")
        self.rng = rng
        self.normals = np.zeros((samples + samples % 2, task.actions))
        self.drawn = False
        self.deviations, self.wins, self.regrets, self.gains = np.zeros((4, task.actions))
        self.sums = np.zeros((task.actions, task.actions))
        """Of the normals, over the samples in which each arm is best."""

    def draw_normals(self) -> None:
        self.drawn = True
        for sample in range(0, len(self.normals), 2):
            for arm in range(len(self.scores)):
                self.normals[sample, arm] = self.rng.standard_normal()
                self.normals[sample + 1, arm] = -self.normals[sample, arm]

    def appraise(self, belief: Belief) -> None:
        arms, samples = len(self.scores), len(self.normals)
        for arm in range(arms):
            self.deviations[arm] = math.sqrt(belief.variance(arm))
        self.wins.fill(0.0)
        self.sums.fill(0.0)
        optimum = 0.0
        for sample in range(samples):
            best, top = 0, -math.inf
            for arm in range(arms):
                mean = belief.means[arm] + self.deviations[arm] * self.normals[sample, arm]
                best, top = arm if mean > top else best, max(mean, top)
            optimum += top / samples
            self.wins[best] += 1
            for arm in range(arms):
                self.sums[best, arm] += self.normals[sample, arm]
        for arm in range(arms):
            spread = 0.0
            for best in range(arms):
                spread += self.sums[best, arm] ** 2 / max(self.wins[best], 1.0) / samples
            self.regrets[arm] = max(optimum - belief.means[arm], 0.0)
            self.gains[arm] = self.deviations[arm] ** 2 * spread

    def policy(self, belief: Belief) -> Array:
        if not self.drawn:
            self.draw_normals()
        self.appraise(belief)
        policy = play_best(belief.means, self.probabilities)
        if self.wins.max() == len(self.normals):  # there is nothing left to learn
            return policy
        regrets, gains, least = self.regrets, self.gains, math.inf
        for a in range(len(policy)):
            for b in range(len(policy)):
                cost, gain, share = regrets[b] - regrets[a], gains[b] - gains[a], 0.0
                if cost > 0 and gain > 0:
                    share = min(max(regrets[a] / cost - 2 * gains[a] / gain, 0.0), 1.0)
                ratio = (regrets[a] + share * cost) ** 2 / (gains[a] + share * gain + 1e-300)
                if ratio < least:
                    least = ratio
                    policy.fill(0.0)
                    policy[a] += 1 - share
                    policy[b] += share
        return policy
