"""Looks for periods that the arms share, and forecasts by them.

Variances are in units of the noise's, which is therefore 1.
"""

import math

import numpy as np

from tftrun.core.compiled import compiled
from tftrun.core.part import check_history
from tftrun.core.task import Task
from tftrun.families.bandits.auto.filters import FLAT_PRIOR_VAR
from tftrun.families.bandits.auto.periodogram import (
    COS,
    FREQUENCIES,
    GROUP,
    SIN,
    SUMS,
    add_pulls,
    centred,
    search_and_age,
    set_phasors,
    shift_rewards,
    turn,
    turned,
)

MOST_SEASONS = 3
SHORTEST_PERIOD = 4
LONGEST_PERIOD = 8000
AMPLITUDE_VAR = 0.4
"""The prior variance of the coefficients of cos ωt and sin ωt."""
SPAN = 48
"""The steps for which one set of phasors serves."""
NO_PULL = SPAN + 1
"""In place of a gap, for a spare place in a group."""


@compiled
class Cycles:
    """Regresses each arm on [1, cos ωt, sin ωt] at every frequency ω, and keeps the likeliest ω.

    It does so for each of a few seasons. The first is given the rewards, and each further one what
    those before it leave unexplained.

    The grid of frequencies is even in √ω. Each ω forgets in the time over which its neighbours
    slip two radians from it, since the true one may lie between them.

    Between searches, only the chosen frequency is read. So a pull is added to that one at once, and
    waits for a group of its arm's pulls before it is added to them all.
    """

    def __init__(self, task: Task) -> None:
        check_history(SUMS * FREQUENCIES, task.actions, "the search for cycles")
        roots = np.linspace(LONGEST_PERIOD**-0.5, SHORTEST_PERIOD**-0.5, FREQUENCIES)
        self.omegas = 2 * np.pi * roots**2
        self.forgetting = np.gradient(self.omegas) / 2
        angles = np.outer(np.arange(SPAN + 2), self.omegas)
        self.turns = np.hstack([np.cos(angles), np.sin(angles)])
        """exp(iω·lag), with a row for each lag."""
        self.turns[NO_PULL] = 0.0
        self.turns.flags.writeable = False  # so that it is not copied afresh for each run
        self.phasors = self.turns[0].copy()
        self.phase_step = 0
        """The t of the phasors. A pull's lag is counted from it."""

        shape = MOST_SEASONS, task.actions
        self.sums = np.zeros((*shape, SUMS * FREQUENCIES))
        self.waiting = np.zeros(shape, dtype=np.int64)
        """How many pulls have yet to be added to `sums`."""
        self.waiting_gaps = np.full((*shape, GROUP), NO_PULL)
        """The steps to each from the one before it, or from the phasors."""
        self.last_lags = np.zeros(shape, dtype=np.int64)
        self.waiting_rewards = np.zeros((*shape, GROUP))
        self.chosen_sums = np.zeros((*shape, SUMS))
        """Those at the chosen frequency, with the waiting pulls counted in."""

        self.seasons = 1
        self.chosen = np.zeros(MOST_SEASONS, dtype=np.int64)
        """The index of each season's likeliest frequency."""
        self.t = 0
        self.last_search = 0

    def add_reward(self, season: int, arm: int, reward: float, age: int) -> None:
        step = self.t - age
        if not 0 <= step - self.phase_step < SPAN:
            self._move_phasors_near(step)
        lag = step - self.phase_step
        if lag < self.last_lags[season, arm]:
            self._add_waiting(season, arm)
        f = self.chosen[season]
        c, s = turned(self.phasors[COS + f], self.phasors[SIN + f], self.turns[lag], f)
        terms = 1.0, reward, c, s, c * c, c * s, reward * c, reward * s
        for row in range(SUMS):
            self.chosen_sums[season, arm, row] += terms[row]

        place = self.waiting[season, arm]
        self.waiting_gaps[season, arm, place] = lag - self.last_lags[season, arm]
        self.last_lags[season, arm] = lag
        self.waiting_rewards[season, arm, place] = reward
        self.waiting[season, arm] += 1
        if self.waiting[season, arm] == GROUP:
            self._add_waiting(season, arm)

    def tick(self) -> None:
        self.t += 1

    def add_season(self) -> None:
        self.sums[self.seasons].fill(0.0)
        self.chosen_sums[self.seasons].fill(0.0)
        self.chosen[self.seasons] = 0
        self.seasons += 1

    def forget(self, arm: int) -> None:
        for season in range(self.seasons):
            self._clear_waiting(season, arm)
            self.sums[season, arm].fill(0.0)
            self._copy_chosen(season, arm)

    def shift(self, arm: int, jump: float) -> None:
        """Add a jump to the arm's past rewards, so that its seasons outlive it."""
        self._add_waiting(0, arm)
        shift_rewards(self.sums[0, arm], jump)
        self._copy_chosen(0, arm)

    def regressors(self, season: int, age: int) -> tuple[float, float]:
        """cos ωt and sin ωt, `age` steps before the coming one."""
        phase = self.omegas[self.chosen[season]] * (self.t - age)
        return math.cos(phase), math.sin(phase)

    def forecast(self, season: int, arm: int, cos: float, sin: float) -> tuple[float, float]:
        """One season's mean and variance at these regressors.

        The uncertainty of the arm's level counts in the first season alone.
        """
        row = self.chosen_sums[season, arm]
        sums = row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7]
        count, sum_r, sum_c, sum_s = sums[:4]
        share = 1 / max(count, 1 / FLAT_PRIOR_VAR)
        cc, ss, cs, rc, rs = centred(sums, AMPLITUDE_VAR)
        # (c, s) are the centred regressors, and (a, b) = precision⁻¹·(c, s).
        c = cos - sum_c * share
        s = sin - sum_s * share
        determinant = cc * ss - cs * cs
        a = (ss * c - cs * s) / determinant
        b = (cc * s - cs * c) / determinant
        level_var = share if season == 0 else 0.0
        return sum_r * share + a * rc + b * rs, level_var + a * c + b * s

    def is_search_due(self) -> bool:
        """A search is slow, so they grow rarer with time, and with more than eight arms."""
        interval = min(8 + self.t // 16, 48) * max(self.sums.shape[1] / 8, 1.0)
        return self.t - self.last_search >= interval

    def search(self, season: int, noise_var: float) -> None:
        """Choose the season's likeliest frequency, and age its sums since the last search."""
        arms = self.sums.shape[1]
        for arm in range(arms):
            self._add_waiting(season, arm)
        elapsed = self.t - self.last_search
        self.chosen[season] = search_and_age(
            self.sums[season], AMPLITUDE_VAR, noise_var, self.forgetting, elapsed
        )
        for arm in range(arms):
            self._copy_chosen(season, arm)

    def end_search(self) -> None:
        self.last_search = self.t

    def _copy_chosen(self, season: int, arm: int) -> None:
        f = self.chosen[season]
        for row in range(SUMS):
            self.chosen_sums[season, arm, row] = self.sums[season, arm, row * FREQUENCIES + f]

    def _add_waiting(self, season: int, arm: int) -> None:
        count = self.waiting[season, arm]
        if count == 0:
            return
        gaps, rewards = self.waiting_gaps[season, arm], self.waiting_rewards[season, arm]
        turns = self.turns[gaps[0]], self.turns[gaps[1]], self.turns[gaps[2]], self.turns[gaps[3]]
        add_pulls(self.sums[season, arm], self.phasors, turns, rewards, count)
        self._clear_waiting(season, arm)

    def _clear_waiting(self, season: int, arm: int) -> None:
        self.waiting[season, arm] = self.last_lags[season, arm] = 0
        for place in range(GROUP):
            self.waiting_gaps[season, arm, place] = NO_PULL
            self.waiting_rewards[season, arm, place] = 0.0

    def _move_phasors_near(self, step: int) -> None:
        """Rewards mostly come in order, and a turn is much quicker than a cosine."""
        for season in range(self.seasons):
            for arm in range(self.sums.shape[1]):
                self._add_waiting(season, arm)
        if SPAN <= step - self.phase_step < 2 * SPAN:
            turn(self.phasors, self.turns[SPAN])
            self.phase_step += SPAN
        else:
            set_phasors(self.phasors, self.omegas, step)
            self.phase_step = step
