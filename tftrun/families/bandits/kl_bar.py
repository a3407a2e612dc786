"""Rules out the arms that cannot have the highest klUCB index, without solving for any."""

import math

import numpy as np

from tftrun.core.compiled import compiled
from tftrun.core.task import Task
from tftrun.families.bandits.belief import Belief
from tftrun.stats.divergences import bernoulli_entropy

MOST_MOVES = 4
"""Of the bar, at one step."""
MOST_LOG_ODDS = 12.0
"""The bar stays this far from 0 and 1, beyond which indices are too close to tell apart."""
NEAR_TIE = 1e-6
"""In log-odds. The bar is not put between two indices that may differ only by rounding."""


@compiled
class Bar:
    """A height q that is kept between the highest index and the next.

    An arm's index reaches q if its mean p does, or if n·kl(p, q) ≤ level. With θ for the log-odds
    of q, kl(p, q) = ln(1 + e^θ) − p·θ − entropy(p). So the test takes no logarithm, but for the bar
    when it moves and for an arm when its mean does.

    Where the bar stands affects only the speed: the best arm is always listed.
    """

    def __init__(self, task: Task) -> None:
        self.availability = task.availability
        self.height = 0.5
        self.log_odds = 0.0
        self.log_partition = math.log(2)
        """ln(1 + e^θ)."""
        self.means = np.zeros(task.actions)
        """The belief's, moved to within [0, 1]."""
        self.entropies = np.zeros(task.actions)
        self.guesses = np.zeros(task.actions)
        """Of the log-odds of each index."""
        self.listed = np.zeros(task.actions)
        """1 for each available arm that may have the highest index, and 0 for the others."""

    def shortlist(self, belief: Belief, level: float) -> float:
        """Fill `listed`, and return how many arms it has."""
        self._read_means(belief)
        count = self._list_those_above(belief, level)
        leaders = 1
        for _ in range(MOST_MOVES):
            if 0 < count <= leaders:
                break
            leaders = self._move_below_leaders(belief, level)
            count = self._list_those_above(belief, level)
        if count == 0:
            for arm in range(len(self.listed)):
                self.listed[arm] = 1.0 if self.availability.includes(arm) else 0.0
                count += self.listed[arm]
        return count

    def _read_means(self, belief: Belief) -> None:
        for arm in range(len(self.means)):
            mean = min(max(belief.means[arm], 0.0), 1.0)
            if mean != self.means[arm]:
                self.means[arm] = mean
                self.entropies[arm] = bernoulli_entropy(mean)

    def _divergence(self, arm: int) -> float:
        return self.log_partition - self.means[arm] * self.log_odds - self.entropies[arm]

    def _list_those_above(self, belief: Belief, level: float) -> float:
        count = 0.0
        for arm in range(len(self.listed)):
            divergence = self._divergence(arm) if self.means[arm] < self.height else 0.0
            is_above = belief.counts[arm] * divergence <= level
            self.listed[arm] = 1.0 if is_above and self.availability.includes(arm) else 0.0
            count += self.listed[arm]
        return count

    def _move_below_leaders(self, belief: Belief, level: float) -> int:
        """Go halfway from the best guess to the next. Returns how many arms tie for the best."""
        best = -MOST_LOG_ODDS
        for arm in range(len(self.guesses)):
            self.guesses[arm] = self._guess(arm, belief.counts[arm], level)
            best = max(best, self.guesses[arm])
        leaders = 0
        runner_up = best - 2.0
        for arm in range(len(self.guesses)):
            if self.guesses[arm] > best - NEAR_TIE:
                leaders += 1
            else:
                runner_up = max(runner_up, self.guesses[arm])
        self.log_odds = (best + runner_up) / 2
        odds = math.exp(self.log_odds)
        self.height = odds / (1 + odds)
        self.log_partition = math.log(1 + odds)
        return leaders

    def _guess(self, arm: int, n: float, level: float) -> float:
        """One step of Newton's method from the bar, on ±√kl, which is nearly linear in θ."""
        if not self.availability.includes(arm):
            return -math.inf
        if n <= 0 or self.means[arm] == 1:
            return MOST_LOG_ODDS
        gap = self.height - self.means[arm]
        divergence = max(self._divergence(arm), 0.0)
        reach = math.sqrt(divergence * level / n)
        shortfall = reach - divergence if gap > 0 else reach + divergence
        step = 2 * shortfall / max(abs(gap), 1e-9)
        return min(self.log_odds + step, MOST_LOG_ODDS)
