"""The generalised likelihood ratio (GLR) test."""

import math

import numpy as np

from tftrun.core.agent import Agent
from tftrun.core.compiled import compiled
from tftrun.core.part import check_history
from tftrun.core.task import Task
from tftrun.core.types import Count, Fraction, Noise, Probability
from tftrun.families.bandits.detectors.base import SIGMA_IS_IMPLIED, Detector, Keep, Scope
from tftrun.families.bandits.detectors.hulls import SIDES, Hulls
from tftrun.stats.divergences import bernoulli_entropy

LEAST_HISTORY = 10_000
"""The rewards of each arm that a test has room for, where play has no fixed end."""


@compiled
class Glr(Detector):
    """Alarms when splitting an arm's n rewards in two gains ln(3n^1.5/δ) of log-likelihood.

    The likelihood is Bernoulli for rewards in [0, 1], and otherwise Gaussian. δ is `delta`, the
    test's level. For K arms, T steps and Υ `changes`, the defaults are δ = 1/√(KΥT) and
    forced = 0.05·√(KΥ·ln T/T), without the K if restarts are global (Besson 2019, chapter 6).
    With contexts, the signals that are tested at each step share δ equally.

    The gain is convex in the split and the sum of the rewards before it, so the best split is a
    corner of their convex hull (Romano, Eckley, Fearnhead and Rigaill 2023). Only those are tried.
    While the mean stands still there are about 2·ln n of them.

    The defaults of `agent=glr_klucb` depart from the thesis in four ways:

    1. At an alarm, the test and the learner keep the arm's rewards after the best split. The thesis
       discards them, as `keep=nothing` does.
    2. klUCB's level is ln t. The thesis prints ln t + 3·ln ln t, and its code uses 3·ln t, as
       `agent.explore.c=3` does.
    3. A local restart does not reset that t. In the thesis, it is the time since the arm's restart.
    4. Exploration is forced at random, and not on a schedule.

    In a live agent, an arm's history may fill. The test then drops the older half of it.
    """

    takes_all_signals = True

    def __init__(
        self,
        task: Task,
        agent: Agent,
        changes: Count,
        delta: Fraction | None,
        sigma: Noise,
        every: Count,
        forced: Probability | None,
        restart: Scope,
        keep: Keep = "since_change",
    ) -> None:
        super().__init__(task, agent, forced or 0.0, restart)
        self.bernoulli = self._signals.in_unit_range
        if self.bernoulli:
            self._note_unused("sigma", SIGMA_IS_IMPLIED)
        if delta is not None and forced is not None:
            self._note_unused("changes", "it only sets a delta or a forced that is left null")

        expected_restarts = changes * task.actions if self.local else changes
        if forced is None:
            steps = task.steps_or_else("forced and delta")
            self.forced = min(0.05 * math.sqrt(expected_restarts * math.log(steps) / steps), 1.0)
        if delta is None:
            delta = 1 / math.sqrt(expected_restarts * task.steps_or_else("delta"))

        history = task.at_most(max(task.horizon or 0, LEAST_HISTORY))
        check_history(history, self._signals.count, "the GLR test")
        self.delta = delta / self._signals.at_once
        self.noise_var = sigma**2
        self.every = every
        self.keeps_rewards = keep == "since_change" and self._applies_to_arms("keep")
        self.sums = np.zeros((self._signals.count, history + 1))
        """The sum of each arm's first n rewards."""
        self.hulls = Hulls(self.sums, every)

    def test(self, arm: int, n: int, reward: float) -> None:
        if n == 1:  # the arm has just been restarted, by its own alarm or another's
            self.hulls.clear(arm)
        if n == self.sums.shape[1]:
            n = self._drop_older_half(arm)
        self.sums[arm, n] = self.sums[arm, n - 1] + reward
        if n % self.every != 0:
            return
        self.hulls.extend(arm, n)
        split = self._best_split(arm, n)
        if split > 0:
            self.restart(arm)
            if self.keeps_rewards:
                self._keep_rewards_after(arm, split, n)

    def _best_split(self, arm: int, n: int) -> int:
        """The earliest of the splits that gain most, or 0 if none gains enough to alarm."""
        total = self.sums[arm, n]
        mean = total / n
        threshold = math.log(3 * n**1.5 / self.delta)
        to_beat = self._log_likelihood(total, n, mean) + threshold
        best_split = 0
        for side in range(SIDES):
            for corner in range(1, self.hulls.sizes[arm, side] - 1):
                split = self.hulls.corners[arm, side, corner]
                if self._may_gain(threshold, arm, split, n, mean):
                    before = self._log_likelihood(self.sums[arm, split], split, mean)
                    after = self._log_likelihood(total - self.sums[arm, split], n - split, mean)
                    fit = before + after
                    if fit > to_beat or (fit == to_beat and split < best_split):
                        to_beat = fit
                        best_split = split
        return best_split

    def _may_gain(self, threshold: float, arm: int, split: int, n: int, mean: float) -> bool:
        """No split gains more than its χ², which takes no logarithm."""
        variance = mean * (1 - mean) if self.bernoulli else self.noise_var
        surplus = self.sums[arm, split] - split * mean
        return surplus**2 * n > threshold * variance * split * (n - split)

    def _log_likelihood(self, total: float, n: int, overall_mean: float) -> float:
        """Of n rewards with this total, at their own mean, up to terms that every split has."""
        if self.bernoulli:
            return -n * bernoulli_entropy(total / n)
        return (total - n * overall_mean) ** 2 / (2 * n * self.noise_var)

    def _drop_older_half(self, arm: int) -> int:
        """Returns the arm's new count, which includes the reward that is about to be added."""
        room = self.sums.shape[1]
        dropped = room // 2
        dropped_sum = self.sums[arm, dropped]
        for i in range(room - dropped):
            self.sums[arm, i] = self.sums[arm, dropped + i] - dropped_sum
        self.hulls.clear(arm)
        self.counts[arm] -= dropped
        return self.counts[arm]

    def _keep_rewards_after(self, arm: int, split: int, n: int) -> None:
        """Make them the start of the arm's history, and teach them to the restarted learner."""
        for i in range(1, n - split + 1):
            reward = self.sums[arm, split + i] - self.sums[arm, split + i - 1]
            self.sums[arm, i] = self.sums[arm, i - 1] + reward
            self.estimates.recall(arm, reward)
        self.hulls.clear(arm)
        self.counts[arm] = n - split
