"""Weighs, for each arm, whether its mean has lately jumped."""

import math

import numpy as np

from tftrun.core.compiled import compiled, routine
from tftrun.core.task import Task
from tftrun.families.bandits.auto.models import Models
from tftrun.families.bandits.auto.population import Population

CLEAR_ODDS = 10.0
"""Above these odds, a jump is taken as a fact."""
MOST_PRIOR_ODDS = 0.3
"""However long an arm has been left alone, only its rewards can make a jump clear."""
JUMP_VAR_IN_SPREADS = 3.0
JUMP_VAR_IN_NOISES = 0.05
"""A jump's variance is the sum of these multiples of the variances of the arms and of the noise."""
FAR_DEVIATIONS = 5.0
DEGREES_OF_FREEDOM = 8
"""It is even, so that the density needs only a whole power and a root."""
MOST_RATIO = 50.0
"""The most by which one reward of many values multiplies the odds."""
LEAST_CHANCE = 0.15
"""No arm is taken to give either of two values less often than this share of the average arm."""


@compiled
class Jumps:
    """Keeps each arm's posterior odds of a jump, and a Gaussian for its level since then.

    The level is a mixture over when the jump came, which is kept as one Gaussian with the same
    moments. The hazard is learned from the jumps found. Rewards have the likelihood of Student's t
    or, while all of them take one of two values, Bernoulli's.
    """

    def __init__(self, task: Task, models: Models, population: Population) -> None:
        self.models = models
        self.population = population
        self.odds = np.zeros(task.actions)
        self.means = np.zeros(task.actions)
        """Each arm's level if it has jumped."""
        self.variances = np.zeros(task.actions)
        self.last_seen = np.zeros(task.actions)
        self.t = 1.0
        self.found = 0.0
        self.lowest = self.highest = 0.0
        """Of all rewards, which are measured from the first."""
        self.is_binary = True

    def tick(self) -> None:
        self.t += 1

    def note_value(self, reward: float) -> None:
        if self.lowest < self.highest and reward != self.lowest and reward != self.highest:
            self.is_binary = False
        self.lowest = min(self.lowest, reward)
        self.highest = max(self.highest, reward)

    @routine
    def add_reward(self, arm: int, reward: float) -> None:
        self._allow_for_new_jump(arm)
        if self.is_binary:
            jumped = self._chance_of(reward, self.means[arm])
            self.odds[arm] *= jumped / self._chance_of(reward, self.models.means[arm])
        else:
            self.odds[arm] *= self._likelihood_ratio(arm, reward)
        self._correct_level(arm, reward)

    def is_clear(self, arm: int) -> bool:
        return self.odds[arm] > CLEAR_ODDS

    def accept(self, arm: int) -> None:
        self.found += 1
        self.dismiss(arm)

    def dismiss(self, arm: int) -> None:
        self.odds[arm] = 0.0

    def mix(self, arm: int, mean: float, variance: float) -> tuple[float, float]:
        """Move an estimate that supposes no jump toward the level after one, and widen it."""
        chance = self.odds[arm] / (1 + self.odds[arm])
        jump = self.means[arm] - self.models.means[arm]
        widening = chance * (self.variances[arm] + (1 - chance) * jump**2)
        return mean + chance * jump, variance + widening

    def _allow_for_new_jump(self, arm: int) -> None:
        """Add the chance of a jump since the arm's last reward.

        The prior is that all arms together jump once in 1,000 steps.
        """
        hazard = (1 + self.found) / (1000 + self.t) / len(self.odds)
        unseen_steps = max(self.t - self.last_seen[arm], 1.0)
        self.last_seen[arm] = self.t
        new_odds = min(hazard * unseen_steps, MOST_PRIOR_ODDS)
        self.odds[arm] += new_odds

        models = self.models
        new_var = models.variances[arm] + JUMP_VAR_IN_SPREADS * self.population.variance
        new_var += JUMP_VAR_IN_NOISES * models.noise_var
        share = new_odds / self.odds[arm]
        gap = models.means[arm] - self.means[arm]
        self.means[arm] += share * gap
        self.variances[arm] = share * new_var + (1 - share) * (self.variances[arm] + share * gap**2)

    def _correct_level(self, arm: int, reward: float) -> None:
        """Kalman's update. Jumps have heavy tails, so the level follows a reward far beyond it."""
        noise_var = self.models.noise_var
        mismatch = reward - self.means[arm]
        variance = self.variances[arm]
        if not self.is_binary and mismatch**2 > FAR_DEVIATIONS**2 * (variance + noise_var):
            variance = mismatch**2
        gain = variance / (variance + noise_var)
        self.means[arm] += gain * mismatch
        self.variances[arm] = gain * noise_var

    def _likelihood_ratio(self, arm: int, reward: float) -> float:
        """Of a jump over no jump. One reward is never proof, since it may be an outlier."""
        models = self.models
        steady = _density(reward - models.means[arm], models.variances[arm] + models.noise_var)
        jumped = _density(reward - self.means[arm], self.variances[arm] + models.noise_var)
        return 1 / (steady / jumped + 1 / MOST_RATIO)

    def _chance_of(self, reward: float, mean: float) -> float:
        """The probability that an arm with this mean gives this one of the two values."""
        span = self.highest - self.lowest
        usual = min(max((self.population.mean - self.lowest) / span, 0.002), 0.998)
        of_highest = (mean - self.lowest) / span
        of_highest = min(max(of_highest, LEAST_CHANCE * usual), 1 - LEAST_CHANCE * (1 - usual))
        return of_highest if reward == self.highest else 1 - of_highest


@compiled
def _density(mismatch: float, variance: float) -> float:
    """Student's t, up to a constant. It is never 0, so that it can be divided by."""
    spread = 1 + mismatch**2 / variance / DEGREES_OF_FREEDOM
    power = (1 / spread) ** (DEGREES_OF_FREEDOM // 2)
    return max(power / math.sqrt(spread * variance), 1e-300)
