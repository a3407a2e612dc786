"""Making and sampling policies, with no allocation, for use inside a step."""

import math

import numpy as np

from tftrun.core.arms import is_integer
from tftrun.core.compiled import compiled
from tftrun.core.types import Array, Rng


@compiled
def draw(policy: Array | int, rng: Rng) -> int:
    """Sample an index from a distribution, with one random number whatever the distribution is.

    Parameters
    ----------
    policy : array or int
        The probability of each index, or an arm, which has probability 1.
    rng : numpy.random.Generator
        The stream to draw from.

    Examples
    --------
    >>> import numpy as np
    >>> from tftrun import draw
    >>> draw(np.array([0.0, 0.0, 1.0]), np.random.default_rng(0))
    2
    """
    # Kernels make this choice by the policy's type; see `engine/jit/arms.py`.
    if isinstance(policy, np.ndarray) or np.ndim(policy) > 0:
        return draw_from_array(policy, rng)  # type: ignore[arg-type]
    if not is_integer(policy):
        raise ValueError(f"draw takes an array of probabilities or an integer arm, not {policy}")
    return draw_arm(int(policy), rng)


def draw_arm(arm: int, rng: Rng) -> int:
    if arm < 0:
        raise ValueError("an arm cannot be negative")
    rng.random()  # as its array would, so that later draws are the same
    return arm


def draw_from_array(policy: Array, rng: Rng) -> int:
    remaining = rng.random()
    last = 0
    for i in range(len(policy)):
        if policy[i] > 0:
            last = i
            remaining -= policy[i]
            if remaining < 0:
                return i
    if remaining > 1e-5:  # more than rounding leaves
        raise ValueError("the policy's probabilities do not sum to 1")
    return last


@compiled
def largest(values: Array) -> float:
    """The maximum, sought from both ends at once so that half of the comparisons need not wait."""
    last = len(values) - 1
    front, back = values[0], values[last]
    for i in range(1, last // 2 + 1):
        front, back = max(front, values[i]), max(back, values[last - i])
    return max(front, back)


@compiled
def play_best(scores: Array, policy: Array) -> Array:
    """Fill `policy` so that it plays the highest score, and return it. Exact ties share equally.

    Parameters
    ----------
    scores : array
        One for each action.
    policy : array
        Of the same length. It is written into, so that a step allocates nothing.

    Examples
    --------
    >>> import numpy as np
    >>> from tftrun import play_best
    >>> play_best(np.array([2.0, 1.0, 2.0]), np.zeros(3))
    array([0.5, 0. , 0.5])
    """
    best = largest(scores)
    ties = 0.0
    for i in range(len(scores)):
        policy[i] = scores[i] == best
        ties += policy[i]
    if ties > 1:
        for i in range(len(scores)):
            policy[i] /= ties
    return policy


@compiled
def softmax(values: Array, temperature: float, shares: Array) -> Array:
    """Fill `shares` in proportion to exp(values/temperature), without overflow."""
    best = largest(values)
    total = 0.0
    for i in range(len(values)):
        shares[i] = math.exp((values[i] - best) / temperature)
        total += shares[i]
    for i in range(len(values)):
        shares[i] /= total
    return shares
