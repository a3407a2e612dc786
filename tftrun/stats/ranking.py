"""Paired comparison of agents, with the run as the unit."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from tftrun.core.types import Array
from tftrun.stats.intervals import Estimate, Sample, standard_errors

LEVEL = 0.05


def _p_values(runs: Array, blocks: Array | None) -> Array:
    """Student's two-sided test that the mean is 0. Each sample has a row of both arrays."""
    means = runs.mean(axis=-1)
    sems, count = standard_errors(runs, blocks)
    if count < 2:
        return np.ones_like(means)
    with np.errstate(divide="ignore", invalid="ignore"):  # with no error, t is infinite
        t = np.abs(means) / sems
    return np.where(means == 0, 1.0, 2 * stdtr(count - 1, -t))


def pairwise_p_values(samples: Sequence[Sample]) -> Array:
    """The p-value of each pair's difference, in the order of `itertools.combinations`."""
    table = np.ones((len(samples), len(samples)))
    for members in _alike(samples):
        runs = np.array([samples[member].runs for member in members])
        has_blocks = samples[members[0]].blocks is not None
        blocks = np.array([samples[member].blocks for member in members]) if has_blocks else None
        for first, sample in enumerate(samples[: members[-1]]):
            later = slice(bisect_right(members, first), None)
            shared = min(len(sample.runs), runs.shape[1])
            by_run = sample.runs[:shared] - runs[later, :shared]
            by_block = None
            if sample.blocks is not None and blocks is not None:
                by_block = sample.blocks - blocks[later]
            table[first, members[later]] = _p_values(by_run, by_block)
    return table[np.triu_indices(len(samples), 1)]


def _alike(samples: Sequence[Sample]) -> list[list[int]]:
    """The positions of the samples of each shape, which can be stacked."""
    positions = defaultdict(list)
    for position, sample in enumerate(samples):
        positions[len(sample.runs), sample.blocks is None].append(position)
    return list(positions.values())


def holm(p_values: Sequence[float] | Array) -> Array:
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
    adjusted = holm(pairwise_p_values([losses[position] for position in order]))
    against_leader = [1.0, *adjusted[: len(order) - 1]]
    leader = order[0]
    return [
        Standing(
            position=position,
            loss=losses[position].interval(),
            behind=(losses[position] - losses[leader]).interval(),
            p=p,
        )
        for position, p in zip(order, against_leader, strict=True)
    ]
