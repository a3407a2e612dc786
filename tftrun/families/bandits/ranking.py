"""The best fixed choice in hindsight, where arms come and go.

No one arm can then be played throughout. A fixed choice is a ranking of the arms, which plays the
first of them that is available. With every arm available, that is one fixed arm.
"""

import numpy as np
from numpy.typing import NDArray

from tftrun.core.types import Array

ROUNDING = 1e-12
"""A gain of this share of the sums in play counts as none."""


def best_ranking(rewards: Array) -> list[int]:
    """From steps × arms, with NaN where an arm is unavailable.

    There are too many rankings to try them all. The search starts from the arms' mean shortfall
    from each step's best, and moves one arm at a time until no move earns more.
    """
    if not np.isnan(rewards).any():
        return np.argsort(-rewards.sum(axis=0), kind="stable").tolist()
    search = _Search(rewards)
    while True:
        moves = [search.move(arm) for arm in range(rewards.shape[1])]
        if not any(moves):
            return search.ranking


class _Search:
    """It works on stretches of steps over which the same arms are available."""

    def __init__(self, rewards: Array) -> None:
        available = ~np.isnan(rewards)
        set_changes = (available[1:] != available[:-1]).any(axis=1)
        starts = np.flatnonzero(np.append(True, set_changes))
        self.available = available[starts]
        self.totals = np.add.reduceat(rewards, starts)
        """Stretches × arms."""
        shortfalls = np.nanmax(self.totals, axis=1, keepdims=True) - self.totals
        mean_shortfalls = np.nansum(shortfalls, axis=0) / np.maximum(available.sum(axis=0), 1)
        self.ranking: list[int] = np.argsort(mean_shortfalls, kind="stable").tolist()
        self.leaders = _first_available(self.available, self.ranking)
        """The arm that the ranking plays in each stretch."""
        self.has_choice = self.available.sum(axis=1) > 1

    def move(self, arm: int) -> bool:
        """Put the arm in its best place among the others, and say whether that is a new one."""
        others = [other for other in self.ranking if other != arm]
        stretches = np.flatnonzero(self.available[:, arm] & self.has_choice)
        rivals = self.leaders[stretches]
        is_leader = rivals == arm
        rivals[is_leader] = _first_available(self.available[stretches[is_leader]], others)

        # In any place, the arm takes over the stretches whose rivals are ranked below it.
        advantages = self.totals[stretches, arm] - self.totals[stretches, rivals]
        by_rival = np.bincount(rivals, advantages, minlength=len(self.ranking))[others]
        gains = np.append(np.cumsum(by_rival[::-1])[::-1], 0.0)
        place = int(gains.argmax())
        if gains[place] - gains[self.ranking.index(arm)] <= ROUNDING * np.abs(advantages).sum():
            return False
        self.ranking = [*others[:place], arm, *others[place:]]
        self.leaders[stretches] = np.where(np.isin(rivals, others[place:]), arm, rivals)
        return True


def _first_available(available: NDArray[np.bool_], ranking: list[int]) -> NDArray[np.intp]:
    return np.array(ranking)[available[:, ranking].argmax(axis=1)]
