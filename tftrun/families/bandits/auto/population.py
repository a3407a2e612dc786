"""What the arms say about each other."""

from tftrun.core.compiled import compiled, routine
from tftrun.core.types import Array
from tftrun.families.bandits.auto.models import Models

PRIOR_SPREAD = 0.1
"""A share of the variance of all rewards, which keeps the arms from being taken as all alike."""


@compiled
class Population:
    """Empirical Bayes: the arms' levels are draws from one Gaussian, which is fitted to them.

    With many arms and much noise, this spares the agent from measuring every arm well.
    """

    def __init__(self) -> None:
        self.mean = 0.0
        self.variance = 0.0

    @routine
    def fit(self, models: Models, counts: Array) -> None:
        """Take one damped step of the fixed-point iteration for the likeliest Gaussian."""
        if self.variance == 0:
            self.variance = models.reward_var
        total_trust = trusted_sum = 0.0
        for arm in range(len(counts)):
            trust = self._trust(counts[arm], models.noise_var)
            total_trust += trust
            trusted_sum += trust * models.means[arm]
        if total_trust == 0:  # a detector has made it forget every arm
            return
        self.mean = trusted_sum / total_trust

        squares = PRIOR_SPREAD * models.reward_var
        for arm in range(len(counts)):
            trust = self._trust(counts[arm], models.noise_var)
            squares += (trust * (models.means[arm] - self.mean)) ** 2
        degrees_of_freedom = max(total_trust - 1, 0.5)
        self.variance = (self.variance + squares / degrees_of_freedom) / 2

    def shrink(self, models: Models, arm: int, count: float) -> tuple[float, float]:
        """An arm's mean and variance, with the population as their prior.

        The prior removes uncertainty that comes from having few rewards, and not from drift.
        """
        trust = self._trust(count, models.noise_var)
        mean = self.mean + trust * (models.means[arm] - self.mean)
        removed = (1 - trust) * min(models.noise_var / count, models.variances[arm])
        return mean, models.variances[arm] - removed

    def _trust(self, count: float, noise_var: float) -> float:
        """The weight of an arm's own rewards, against the population's mean."""
        return count * self.variance / (count * self.variance + noise_var)
