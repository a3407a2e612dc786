"""Bayesian model averaging over the ways in which means may drift smoothly."""

import math

import numpy as np

from tftrun.core.compiled import compiled, routine
from tftrun.core.policies import largest
from tftrun.core.task import Task
from tftrun.families.bandits.auto.cycles import MOST_SEASONS, Cycles
from tftrun.families.bandits.auto.filters import FILTERS, FLAT_PRIOR_VAR, STILL, Filters

DRIFT_PENALTY = 2.0
"""The nats by which each model of drift starts behind the still one."""
MOST_BEHIND = 6.0
"""No model trails by more nats, so any can take over if the kind of drift changes."""
OUTLIER_DEVIATIONS = 3.0
"""A reward that is further off sways the weights no more than one that is this far."""
NOISE_DISCOUNT = 0.999
"""The discount, at each reward, of the evidence about the noise."""
LEAST_MISMATCHES = 3
WILD_DEVIATIONS = 100.0
"""In standard deviations of all rewards so far, once there are `LEAST_TO_TAME` of them."""
LEAST_TO_TAME = 30


@compiled
class Models:
    """Weights each model by how well it has predicted the rewards of all arms.

    The models are the `Filters`, and then the sums of the first one, two and three `Cycles`. Each
    gives variances in units of the noise, which it estimates from its own mismatches, so its
    predictions are Student's t.
    """

    def __init__(self, task: Task) -> None:
        # A row for each model, and a column for each arm.
        models = FILTERS + MOST_SEASONS
        self.model_means = np.zeros((models, task.actions))
        self.model_vars = np.full((models, task.actions), FLAT_PRIOR_VAR)
        self.filters = Filters(self.model_means, self.model_vars)
        self.cycles = Cycles(task)

        # An entry for each model.
        self.log_weights = np.full(models, -DRIFT_PENALTY)
        """The log-probability, less the leader's."""
        self.log_weights[STILL] = 0.0
        self.log_weights[FILTERS + 1 :] = -math.inf
        self.weights = np.zeros(models)
        self.weights[STILL] = 1.0
        self.squares = np.zeros(models)
        """The discounted sum of squared mismatches, each over its predicted variance."""
        self.noise_vars = np.zeros(models)
        """Each model's estimate of the noise, as it was last averaged."""
        self.mismatches = 0.0
        """The discounted count of the terms in `squares`."""

        # The average of the models.
        self.means = np.zeros(task.actions)
        self.variances = np.zeros(task.actions)
        self.noise_var = 0.0
        self.is_current = False
        """Whether all forecasts are for the coming step, and allow for all that is known."""

        # The moments of the rewards of all arms.
        self.reward_count = 0.0
        self.reward_mean = 0.0
        self.reward_var = 0.0

    def look_back(self, arm: int, age: int) -> None:
        """Set an arm's forecasts to those for a reward that was drawn `age` steps ago."""
        if age == 0 and self.is_current:
            return
        self.is_current = False
        self._forecast_seasons(arm, arm + 1, age)
        if self.reward_var > 0:
            self._average(arm, arm + 1)

    def add_reward(self, arm: int, reward: float, age: int, is_first: bool) -> None:
        """Learn from a reward, after `look_back`. No model can predict an arm's first."""
        self.is_current = False
        self._update_moments(reward)
        if not is_first:
            if self.reward_var > 0:
                self._reweigh(arm, reward)
            self.mismatches = (self.mismatches + 1) * NOISE_DISCOUNT
        self.filters.add_reward(arm, reward)
        self.cycles.add_reward(0, arm, reward, age)
        if not is_first:
            for season in range(1, self.cycles.seasons):
                unexplained = reward - self.model_means[FILTERS + season - 1, arm]
                self.cycles.add_reward(season, arm, unexplained, age)

    def tick(self) -> None:
        self.filters.tick()
        self.cycles.tick()
        if self.reward_var == 0:
            return
        if self.cycles.is_search_due():
            self._search_seasons()
        self._forecast_seasons(0, len(self.means), 0)
        self._settle_weights()
        self._average(0, len(self.means))
        self.is_current = True

    def restart(self, arm: int, mean: float, weight: float) -> None:
        """Move an arm to a new level, which is as sure as the mean of `weight` rewards."""
        self.is_current = False
        self.filters.restart(arm, mean, 1 / weight)
        self.cycles.shift(arm, mean - self.model_means[FILTERS, arm])

    def forget(self, arm: int) -> None:
        self.is_current = False
        self.filters.restart(arm, 0.0, FLAT_PRIOR_VAR)
        self.cycles.forget(arm)

    def tamed(self, reward: float) -> float:
        """Clip a wild reward, such as a timeout, which would swamp the noise for ever after.

        Each one widens the bounds, so a new level that lasts is soon let through.
        """
        if self.reward_count < LEAST_TO_TAME or self.reward_var == 0:
            return reward
        reach = WILD_DEVIATIONS * math.sqrt(self.reward_var)
        return min(max(reward, self.reward_mean - reach), self.reward_mean + reach)

    def knows_noise(self) -> bool:
        """Whether it has seen enough to call a reward surprising."""
        return self.noise_var > 0 and self.mismatches >= LEAST_MISMATCHES

    def _in_play(self) -> int:
        """How many of the models have any weight. It is bounded, since routines check no index."""
        return min(FILTERS + self.cycles.seasons, len(self.weights))

    def _noise_var_under(self, model: int) -> float:
        """Its prior is the variance of all rewards, with the weight of one mismatch."""
        return (self.squares[model] + self.reward_var) / (self.mismatches + 1)

    def _update_moments(self, reward: float) -> None:
        """Welford's running mean and variance."""
        self.reward_count += 1
        gap = reward - self.reward_mean
        self.reward_mean += gap / self.reward_count
        square = gap * (reward - self.reward_mean)
        self.reward_var += (square - self.reward_var) / self.reward_count

    @routine
    def _reweigh(self, arm: int, reward: float) -> None:
        """Bayes' rule: add the log-density of each model's Student's t, less shared terms."""
        log_weights = self.log_weights
        sway = self._sway(arm, reward)
        for model in range(self._in_play()):
            predicted_var = self.model_vars[model, arm] + 1
            past_squares = self.squares[model] + self.reward_var
            square = (reward - self.model_means[model, arm]) ** 2 / predicted_var
            surprise = (self.mismatches + 2) * math.log(1 + square / past_squares)
            log_weights[model] -= sway * (math.log(predicted_var * past_squares) + surprise) / 2
            self.squares[model] = (self.squares[model] + square) * NOISE_DISCOUNT
        best = largest(log_weights)
        for model in range(self._in_play()):
            log_weights[model] = max(log_weights[model] - best, -MOST_BEHIND)

    def _sway(self, arm: int, reward: float) -> float:
        """The power to which a reward's likelihood is raised. It is 1 for all but outliers."""
        square = (reward - self.means[arm]) ** 2
        limit = OUTLIER_DEVIATIONS**2 * (self.variances[arm] + self.noise_var)
        return limit / square if self.knows_noise() and square > limit else 1.0

    def _search_seasons(self) -> None:
        """Find each season's period. Seek one more season while all those found so far help."""
        cycles = self.cycles
        for season in range(cycles.seasons):
            without_it = FILTERS + season - 1 if season > 0 else STILL
            cycles.search(season, self._noise_var_under(without_it))
        cycles.end_search()

        last = self._in_play() - 1
        if self.log_weights[last] > -1 and cycles.seasons < MOST_SEASONS:
            cycles.add_season()
            self.log_weights[last + 1] = self.log_weights[last] - DRIFT_PENALTY
            self.squares[last + 1] = self.squares[last]
        elif cycles.seasons > 1 and largest(self.log_weights[FILTERS:]) <= -MOST_BEHIND:
            cycles.seasons -= 1
            self.log_weights[last] = -math.inf

    def _forecast_seasons(self, first_arm: int, end_arm: int, age: int) -> None:
        for season in range(self.cycles.seasons):
            cos, sin = self.cycles.regressors(season, age)
            self._forecast_season(season, first_arm, end_arm, cos, sin)

    @routine
    def _forecast_season(
        self, season: int, first_arm: int, end_arm: int, cos: float, sin: float
    ) -> None:
        """Its model adds it to the seasons before."""
        model = FILTERS + season
        for arm in range(first_arm, end_arm):
            mean, variance = self.cycles.forecast(season, arm, cos, sin)
            if season > 0:
                mean += self.model_means[model - 1, arm]
                variance += self.model_vars[model - 1, arm]
            self.model_means[model, arm] = mean
            self.model_vars[model, arm] = variance

    @routine
    def _settle_weights(self) -> None:
        """Turn the log-weights into weights, and take the noise from the leader."""
        leader, total = 0, 0.0
        for model in range(self._in_play()):
            self.weights[model] = math.exp(self.log_weights[model])
            total += self.weights[model]
            if self.log_weights[model] > self.log_weights[leader]:
                leader = model
        for model in range(len(self.weights)):
            self.weights[model] = self.weights[model] / total if model < self._in_play() else 0.0
        self.noise_var = self._noise_var_under(leader)

    @routine
    def _average(self, first_arm: int, end_arm: int) -> None:
        """Average the models' means, and their precisions about that average.

        An average of variances would be ruled by fast drifts that scant evidence has yet to rule
        out, and the agent would never stop exploring for long enough to rule them out.
        """
        for model in range(self._in_play()):
            self.noise_vars[model] = self._noise_var_under(model)
        for arm in range(first_arm, end_arm):
            mean = precision = 0.0
            for model in range(self._in_play()):
                mean += self.weights[model] * self.model_means[model, arm]
            for model in range(self._in_play()):
                variance = self.model_vars[model, arm] * self.noise_vars[model]
                square_error = variance + (self.model_means[model, arm] - mean) ** 2
                precision += self.weights[model] / square_error
            self.means[arm] = mean
            self.variances[arm] = 1 / precision
