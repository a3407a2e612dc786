"""A belief that is told nothing about the drift, the noise or the units of reward."""

import numpy as np

from tftrun.core.compiled import compiled, routine
from tftrun.core.outcome import ActionFeedback
from tftrun.core.task import Task
from tftrun.families.bandits.auto.filters import FLAT_PRIOR_VAR
from tftrun.families.bandits.auto.jumps import Jumps
from tftrun.families.bandits.auto.models import Models
from tftrun.families.bandits.auto.population import Population
from tftrun.families.bandits.belief import Belief, Rule
from tftrun.families.bandits.capabilities import Variances


@compiled
class Auto(Belief):
    """Estimates each arm in three steps.

    1. `Models` averages rival models of smooth drift by how well each has predicted.
    2. `Population` draws the arms of which little is known toward the others.
    3. `Jumps` mixes in the chance that the arm has jumped, and restarts it once that is clear.

    Every scale is learned from the rewards, so scaling or shifting them changes no decision.
    """

    provides = Belief.provides | {Variances}
    gains_by_unrolling = False

    def __init__(self, task: Task, explore: Rule) -> None:
        super().__init__(task, explore)
        self.models = Models(task)
        self.population = Population()
        self.jumps = Jumps(task, self.models, self.population)
        self.variances = np.full(task.actions, FLAT_PRIOR_VAR)
        self.has_origin = False
        self.origin = 0.0
        """The first reward. Others are measured from it, so that a shift costs no precision."""

    def variance(self, arm: int) -> float:
        return self.variances[arm]

    def gain(self, arm: int) -> float:
        return self.variances[arm] / (self.variances[arm] + self.noise_var)

    def add_reward(self, arm: int, reward: float) -> None:
        self._add_late_reward(arm, reward, 0)

    def learn_late(self, outcome: ActionFeedback, age: int) -> None:
        self.explore.notice(self, outcome)
        self._add_late_reward(outcome.action, outcome.reward, age)

    def age_evidence(self) -> None:
        self.models.tick()
        self.jumps.tick()
        if self.models.reward_var > 0:
            self.noise_var = self.models.noise_var
            self.population.fit(self.models, self.counts)
        self._estimate_all()

    def forget(self, arm: int) -> None:
        self.counts[arm] = 0
        self.models.forget(arm)
        self.jumps.dismiss(arm)
        self._estimate(arm)

    def _add_late_reward(self, arm: int, reward: float, age: int) -> None:
        if not self.has_origin:
            self.origin = reward
            self.has_origin = True
        reward = reward - self.origin
        models, jumps = self.models, self.jumps
        is_first = self.counts[arm] == 0
        models.look_back(arm, age)
        jumps.note_value(reward)
        if not jumps.is_binary:
            reward = models.tamed(reward)
        if models.knows_noise() and not is_first:
            jumps.add_reward(arm, reward)
        if jumps.is_clear(arm):
            weight = models.noise_var / jumps.variances[arm]
            models.restart(arm, jumps.means[arm], weight)
            self.counts[arm] = max(weight, 1.0)
            jumps.accept(arm)
        else:
            models.add_reward(arm, reward, age, is_first)
            self.counts[arm] += 1

    @routine
    def _estimate_all(self) -> None:
        for arm in range(len(self.means)):
            self._estimate(arm)

    def _estimate(self, arm: int) -> None:
        count = self.counts[arm]
        if count == 0 or self.population.variance == 0:
            # Untried arms come first. So do the least tried, while all rewards are alike.
            self.means[arm] = self.origin + self.population.mean
            self.variances[arm] = FLAT_PRIOR_VAR * self.noise_var / (1 + count)
            return
        mean, variance = self.population.shrink(self.models, arm, count)
        mean, variance = self.jumps.mix(arm, mean, variance)
        self.means[arm] = self.origin + mean
        self.variances[arm] = variance
