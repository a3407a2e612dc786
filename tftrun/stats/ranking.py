"""Paired comparison of agents, with the run as the unit."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from tftrun.core.types import Array
from tftrun.stats.intervals import Estimate, Sample

LEVEL = 0.05


def p_value(sample: Sample) -> float:
    """Student's two-sided test that the mean is 0."""
    mean = sample.runs.mean()
    sem, count = sample.error()
    if count < 2 or mean == 0:
        return 1.0
    if sem == 0:
        return 0.0
    return float(2 * stdtr(count - 1, -abs(mean) / sem))


def holm(p_values: Sequence[float]) -> Array:
    """Holm's adjusted p-values, which hold the chance of any false positive to the level."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted


class Standing(NamedTuple):
    """One sample's place in a ranking."""

    position: int
    """Where the sample stood in the input."""
    loss: Estimate
    behind: Estimate
    """The paired difference from the leader."""
    p: float
    """The adjusted p-value of that difference."""

    @property
    def clear(self) -> bool:
        """Whether it is significantly behind the leader."""
        return self.p < LEVEL and self.behind.mean > 0


def ranking(losses: Sequence[Sample]) -> list[Standing]:
    """Order samples from the lowest mean, and test each against the leader.

    The leader is chosen by the data, so the correction covers every pair, not only its own.
    """
    order = sorted(range(len(losses)), key=lambda position: losses[position].runs.mean())
    pairs = list(combinations(order, 2))
    p_values = holm([p_value(losses[first] - losses[second]) for first, second in pairs])
    p_of_pair = dict(zip(pairs, p_values, strict=True))
    leader = order[0]
    return [
        Standing(
            position=position,
            loss=losses[position].interval(),
            behind=(losses[position] - losses[leader]).interval(),
            p=1.0 if position == leader else p_of_pair[leader, position],
        )
        for position in order
    ]
