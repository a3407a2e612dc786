"""What always playing one arm would have paid over a log's rows, from that arm's own pulls.

A pull that had the propensity p gets the weight w = 1/p. `blocks` are the first rows of some short
stretches of time, followed by the end of the last.
"""

import math

import numpy as np

from tftrun.core.types import Array
from tftrun.stats.means import Mean, overdispersion, share
from tftrun.stats.weighted import Weighted

_LEAST_MEMORY = 50
"""The reward model remembers at least this many pulls."""
_PRIOR_PULLS = 5


def self_normalised(pulls: Weighted, is_binary: bool, blocks: np.ndarray | None = None) -> Mean:
    """Σw·r/Σw. Without `blocks`, its variance counts the arm's drift as noise."""
    value = pulls.mean()
    return _with_variance(value, pulls, pulls.rewards - value, is_binary, blocks)


def doubly_robust(pulls: Weighted, is_binary: bool, blocks: np.ndarray) -> Mean:
    """A model's mean over all rows, plus the weighted mean of its errors on the pulls.

    The model is the mean of the arm's latest rewards before each row. The errors are
    self-normalised, where Dudík, Langford and Li (2011) divide them by the number of rows.
    """
    predictions = _recent_means(pulls.rewards)
    rows_served = np.diff(pulls.rows + 1, prepend=blocks[0], append=blocks[-1])
    modelled = predictions @ rows_served / rows_served.sum()
    errors = pulls._replace(rewards=pulls.rewards - predictions[:-1])
    correction = errors.mean()
    value = float(modelled + correction)
    return _with_variance(value, pulls, errors.rewards - correction, is_binary, blocks)


def _recent_means(rewards: Array) -> Array:
    """The prediction before each pull, and after the last. It starts from the mean of all."""
    memory = max(_LEAST_MEMORY, len(rewards) // 20)
    totals = np.append(0, (rewards - rewards.mean()).cumsum())
    seen = np.arange(len(totals))
    forgotten = np.maximum(seen - memory, 0)
    return rewards.mean() + (totals - totals[forgotten]) / (seen - forgotten + _PRIOR_PULLS)


def _with_variance(
    value: float, pulls: Weighted, residuals: Array, is_binary: bool, blocks: np.ndarray | None
) -> Mean:
    size = pulls.effective_size()
    if len(residuals) < 2:
        return share(value, 0.0, size) if is_binary else Mean(value, 0.0, freedom=0)
    shares = pulls.weights / pulls.weights.sum()
    terms = shares * residuals
    if not is_binary:
        terms /= np.sqrt(1 - shares)  # a heavy pull draws the mean to itself, and hides its error
    variance = float(terms @ terms) if blocks is None else _scatter(terms, pulls.rows, blocks)
    if is_binary:
        return share(value, variance, size)
    pulls_behind_variance = pulls._replace(weights=shares**2).effective_size()
    return Mean(value, variance, freedom=max(pulls_behind_variance - 1, 1))


def _scatter(terms: Array, rows: np.ndarray, blocks: np.ndarray) -> float:
    """The variance of a sum over rows, of which the others add 0, about each block's own mean.

    The drift from block to block is part of what is estimated, and so is no error.
    """
    sizes = np.diff(blocks)
    block = blocks.searchsorted(rows, side="right") - 1
    totals = np.bincount(block, terms, len(sizes))
    squares = np.bincount(block, terms**2, len(sizes))
    return max(float(((sizes * squares - totals**2) / np.maximum(sizes - 1, 1)).sum()), 0.0)


def clustering(arms: list[Weighted], units: np.ndarray | None) -> tuple[float, float]:
    """The `overdispersion` of one arm's value, or of the gap between two, where users recur.

    `units` has a code for each row of the log. The rows of one unit are summed before squaring.
    """
    if units is None:
        return 1.0, math.inf
    errors = [each.weights * (each.rewards - each.mean()) / each.weights.sum() for each in arms]
    terms = np.concatenate([errors[0], *(-each for each in errors[1:])])
    _, unit = np.unique(units[np.concatenate([each.rows for each in arms])], return_inverse=True)
    sums = np.bincount(unit, terms)
    if len(sums) <= len(arms):
        return 1.0, 0.0  # which gives no interval
    freedom = len(sums) - len(arms)
    clustered = Mean(0.0, float(sums @ sums) * len(sums) / freedom, freedom)
    return overdispersion(clustered, float(terms @ terms))
