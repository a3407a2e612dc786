"""The adaptive window (ADWIN) test."""

import math
from typing import Literal

import numpy as np

from tftrun.core.agent import Agent
from tftrun.core.compiled import compiled
from tftrun.core.task import Task
from tftrun.core.types import Count, Fraction, Noise, Probability
from tftrun.families.bandits.detectors.base import SIGMA_IS_IMPLIED, Detector, Keep, Scope

BUCKETS_OF_A_SIZE = 5
"""The paper's M. The more there are, the nearer to a change a cut can fall."""
SIZES = 40
"""Buckets of 1, 2, 4, … rewards, which together hold over 10¹² of them."""


@compiled
class Histograms:
    """Each arm's rewards, summed in buckets that run from the oldest and largest to the newest.

    A reward arrives as a bucket of its own. When there are too many buckets of one size, the two
    oldest of them merge. So n rewards need about 5·log₂(n/5) buckets.
    """

    def __init__(self, arms: int) -> None:
        shape = (arms, BUCKETS_OF_A_SIZE * SIZES + 1)
        self.sizes = np.zeros(shape, dtype=np.int64)
        self.sums = np.zeros(shape)
        self.squares = np.zeros(shape)
        self.buckets = np.zeros(arms, dtype=np.int64)
        """How many each arm has in use."""

    def add(self, arm: int, reward: float) -> None:
        newest = self.buckets[arm]
        self.buckets[arm] += 1
        self.sizes[arm, newest] = 1
        self.sums[arm, newest] = reward
        self.squares[arm, newest] = reward**2
        oldest = newest - BUCKETS_OF_A_SIZE
        while oldest >= 0 and self.sizes[arm, oldest] == self.sizes[arm, newest]:
            self._merge_with_next(arm, oldest)
            newest = oldest  # of the next size up
            oldest = newest - BUCKETS_OF_A_SIZE

    def remove(self, arm: int, first: int, count: int) -> None:
        """Drop `count` buckets, starting with the one at `first`."""
        self.buckets[arm] -= count
        for bucket in range(first, self.buckets[arm]):
            self.sizes[arm, bucket] = self.sizes[arm, bucket + count]
            self.sums[arm, bucket] = self.sums[arm, bucket + count]
            self.squares[arm, bucket] = self.squares[arm, bucket + count]

    def clear(self, arm: int) -> None:
        self.buckets[arm] = 0

    def totals(self, arm: int) -> tuple[float, float]:
        """The sum of the arm's rewards, and of their squares."""
        total = squares = 0.0
        for bucket in range(self.buckets[arm]):
            total += self.sums[arm, bucket]
            squares += self.squares[arm, bucket]
        return total, squares

    def _merge_with_next(self, arm: int, bucket: int) -> None:
        self.sizes[arm, bucket] += self.sizes[arm, bucket + 1]
        self.sums[arm, bucket] += self.sums[arm, bucket + 1]
        self.squares[arm, bucket] += self.squares[arm, bucket + 1]
        self.remove(arm, bucket + 1, 1)


@compiled
class Adwin(Detector):
    """Alarms when an arm's n₀ older and n₁ newer rewards differ in mean by over ε.

    The n = n₀ + n₁ rewards are cut only between the buckets of a histogram, so memory and time a
    step are logarithmic in n (Bifet and Gavaldà 2007). With δ for `delta`, the `bound` sets ε:

    - `bernstein`, from that paper: √(2·v·L/m) + 2L/(3m). Here v is the variance of the n rewards,
      L = ln(2·ln n/δ) and 1/m = 1/n₀ + 1/n₁.
    - `hoeffding`, from the adaptive resetting (ADR) bandit: √(2·v·L)·(1/√n₀ + 1/√n₁), with v = ¼
      and L = ln(1/δ) (Komiyama, Fouché and Honda 2021).

    It departs from those papers in five ways:

    1. Both take rewards in [0, 1]. For others, v is `sigma` squared, and 2L/(3m) is left out.
    2. Both test after each reward, as `every=1` does. Their authors' programs test less often, and
       so do the defaults: δ is the level of one test, so fewer tests raise fewer false alarms.
    3. ADWIN drops its oldest bucket until no cut alarms, which leaves some rewards from before the
       change. `keep=since_change` drops all before the cut that fits best, and the learner relearns
       each of the rest as the mean of its bucket.
    4. ADR tries every cut, and not only those between buckets.
    5. ADR's last version gives one or two steps in every K, for K arms, to a monitoring arm: one
       that it has pulled most. There is none here.

    With contexts, the signals that are tested at each step share δ equally.
    """

    takes_all_signals = True
    gains_by_unrolling = False
    keeps_in_step = False
    """Runs merge their buckets and test at different steps, so lanes would mostly wait."""

    def __init__(
        self,
        task: Task,
        agent: Agent,
        bound: Literal["bernstein", "hoeffding"],
        delta: Fraction,
        sigma: Noise,
        every: Count,
        forced: Probability,
        restart: Scope,
        keep: Keep,
    ) -> None:
        super().__init__(task, agent, forced, restart)
        self.hoeffding = bound == "hoeffding"
        self.unit_rewards = self._signals.in_unit_range
        if self.unit_rewards:
            sigma = 0.5
            self._note_unused("sigma", SIGMA_IS_IMPLIED)
        self.noise_var = sigma**2
        self.delta = delta / self._signals.at_once
        self.every = every
        self.keeps_rewards = keep == "since_change" and self._applies_to_arms("keep")
        self.histograms = Histograms(self._signals.count)

    def test(self, arm: int, n: int, reward: float) -> None:
        if n == 1:  # the arm has just been restarted, by its own alarm or another's
            self.histograms.clear(arm)
        self.histograms.add(arm, reward)
        if n == 1 or n % self.every != 0:
            return
        cut = self._best_cut(arm, n)
        if cut > 0:
            self.restart(arm)
            if self.keeps_rewards:
                self._keep_rewards_after(arm, cut)

    def _best_cut(self, arm: int, n: int) -> int:
        """Of the cuts that alarm, the one that explains most variance, as the buckets before it.

        It is 0 if none alarms.
        """
        histograms = self.histograms
        total, squares = histograms.totals(arm)
        mean = total / n
        variance = self.noise_var
        if self.unit_rewards and not self.hoeffding:
            variance = max(squares / n - mean**2, 0.0)
        level = math.log((1.0 if self.hoeffding else 2 * math.log(n)) / self.delta)

        best_cut = 0
        to_beat = 2 * variance * level  # no cut that explains less can pass either bound
        older = surplus = 0.0
        for cut in range(1, histograms.buckets[arm]):
            size = histograms.sizes[arm, cut - 1]
            older += size
            surplus += histograms.sums[arm, cut - 1] - size * mean
            newer = n - older
            if surplus**2 * n > to_beat * older * newer:
                gap = abs(surplus) * n / (older * newer)
                if gap > self._threshold(older, newer, variance, level):
                    best_cut = cut
                    to_beat = gap * abs(surplus)
        return best_cut

    def _threshold(self, older: float, newer: float, variance: float, level: float) -> float:
        if self.hoeffding:
            return math.sqrt(2 * variance * level) * (1 / math.sqrt(older) + 1 / math.sqrt(newer))
        m = 1 / (1 / older + 1 / newer)
        range_term = 2 * level / (3 * m) if self.unit_rewards else 0.0
        return math.sqrt(2 * variance * level / m) + range_term

    def _keep_rewards_after(self, arm: int, cut: int) -> None:
        """Make them the start of the arm's history, and teach them to the restarted learner."""
        histograms = self.histograms
        histograms.remove(arm, 0, cut)
        for bucket in range(histograms.buckets[arm]):
            size = histograms.sizes[arm, bucket]
            self.counts[arm] += size
            for _ in range(size):
                self.estimates.recall(arm, histograms.sums[arm, bucket] / size)
