"""A bank of Kalman filters, each for one way that a mean may move.

Variances are in units of the noise's, which is therefore 1.
"""

from itertools import product

import numpy as np

from tftrun.core.compiled import compiled, routine
from tftrun.core.types import Array

FLAT_PRIOR_VAR = 1e8
WALKS = (1e-6, 1e-5, 1e-4, 5e-4, 2e-3, 1e-2, 5e-2, 0.3, 3.0)
"""For each filter for a random walk, q: the variance of a step."""
SWINGS = list(product((4, 15, 100, 700), (0.25, 2.0, 20.0)))
"""For each filter for a mean that reverts, the steps in which its swing decays by a factor of e,
and the swing's stationary variance."""

FIRST_SWING = 1 + len(WALKS)
FILTERS = FIRST_SWING + len(SWINGS)
"""The still filter comes first, then the walks, and then the swings."""
STILL = 0
"""The row of the filter for means that never move."""


@compiled
class Filters:
    """The mean is μ = level + swing. Either the level is a random walk, or the swing is AR(1).

    Each array of estimates has a row for each filter and a column for each arm, and describes the
    coming step. The filters keep their estimates of μ in the first rows of `means` and `variances`.
    """

    def __init__(self, means: Array, variances: Array) -> None:
        arms = means.shape[1]
        memory, swing_var = np.array(SWINGS).T
        self.stationary_var = np.concatenate([np.zeros(FIRST_SWING), swing_var])
        self.q = _for_each_arm(np.array([0.0, *WALKS]), arms)
        correlation = np.exp(-1 / memory)
        self.correlation = _for_each_arm(correlation, arms)
        """Of the swing, from one step to the next."""
        self.innovation_var = _for_each_arm(swing_var * (1 - correlation**2), arms)

        self.means = means
        self.variances = variances
        self.swings = np.zeros((FILTERS, arms))
        self.swing_vars = self.swings + self.stationary_var[:, None]
        self.covariances = self.swing_vars.copy()
        """Between μ and the swing."""

    @routine
    def add_reward(self, arm: int, reward: float) -> None:
        for row in range(FILTERS):
            self._correct(row, arm, reward)

    @routine
    def tick(self) -> None:
        """Kalman's time update: a level takes a random step, and a swing decays and takes one.

        Its loops take the rows end to end, so that they vectorise even with few arms.
        """
        level_vars = self.variances.flat
        for i in range(len(self.q)):
            level_vars[i] += self.q[i]
        self._predict_means()
        self._predict_variances()

    @routine
    def restart(self, arm: int, mean: float, variance: float) -> None:
        """Forget an arm's past, and give every filter this estimate of it."""
        for row in range(FILTERS):
            self.means[row, arm] = mean
            self.variances[row, arm] = variance
            self.swings[row, arm] = self.covariances[row, arm] = 0.0
            self.swing_vars[row, arm] = self.stationary_var[row]

    def _correct(self, row: int, arm: int, reward: float) -> None:
        """Kalman's measurement update."""
        mean, variance = self.means[row, arm], self.variances[row, arm]
        precision = 1 / (variance + 1)  # of the predicted reward
        mismatch = reward - mean
        gain = variance * precision
        self.variances[row, arm] = gain  # times the noise variance, which is 1
        self.means[row, arm] = mean + gain * mismatch
        if row >= FIRST_SWING:
            covariance = self.covariances[row, arm]
            swing_gain = covariance * precision
            self.covariances[row, arm] = swing_gain
            self.swings[row, arm] += swing_gain * mismatch
            self.swing_vars[row, arm] -= covariance**2 * precision

    def _predict_means(self) -> None:
        means, swings = self.means[FIRST_SWING:].flat, self.swings[FIRST_SWING:].flat
        for i in range(len(self.correlation)):
            correlation, swing = self.correlation[i], swings[i]
            means[i] -= (1 - correlation) * swing
            swings[i] = correlation * swing

    def _predict_variances(self) -> None:
        variances = self.variances[FIRST_SWING:].flat
        swing_vars = self.swing_vars[FIRST_SWING:].flat
        covariances = self.covariances[FIRST_SWING:].flat
        for i in range(len(self.correlation)):
            correlation, innovation_var = self.correlation[i], self.innovation_var[i]
            swing_var, covariance = swing_vars[i], covariances[i]
            decay = 1 - correlation
            variances[i] += decay * (decay * swing_var - 2 * covariance) + innovation_var
            swing_vars[i] = correlation**2 * swing_var + innovation_var
            covariances[i] = correlation * (covariance - decay * swing_var) + innovation_var


def _for_each_arm(by_filter: Array, arms: int) -> Array:
    """A read-only table in the order of the flattened estimates."""
    table = np.repeat(by_filter, arms)
    table.flags.writeable = False
    return table
