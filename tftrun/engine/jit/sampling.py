"""The methods of `rng` that pick from a collection or draw a vector.

Each takes the same words from the stream as NumPy does, and so gives the same result.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.core import types
from numba.core.extending import overload
from numba.np.numpy_support import is_nonelike
from numba.np.random.random_methods import random_interval

from tftrun.core.compiled import compiled
from tftrun.core.types import Array, Rng
from tftrun.engine.jit.draws import binomial, require, standard_gamma, unchecked_beta, up_to

Size = int | tuple[int, ...] | None
Population = int | Sequence[Any] | np.ndarray

INLINE = {"forceinline": True}
LARGE_POPULATION = 10_000
LARGE_SHARE = 50
"""To take more than one in this many from a large population, NumPy shuffles it."""
SMALL_CONCENTRATION = 0.1
"""Below this, Gamma draws may all be 0, so NumPy draws from a Dirichlet by breaking a stick."""


def choice(
    rng: Rng, a: Population, size: Size = None, replace: bool = True, p: Array | None = None
) -> object:
    if p is not None:
        _check_probabilities(np.asarray(p), _count(a))
    return _choose(rng, a, size, replace, p)


def _choose(rng: Rng, a: Population, size: Size, replace: bool, p: Array | None) -> Any:
    """One member, or an array of them."""


@overload(_choose, strict=False, inline="always")
def _compiled_choose(rng: Any, a: Any, size: Any, replace: Any, p: Any) -> Any:
    if is_nonelike(size):
        return lambda rng, a, size, replace, p: _member(a, _pick(rng, _count(a), p))
    return lambda rng, a, size, replace, p: _choose_many(rng, a, size, replace, p)


@compiled
def _choose_many(
    rng: Rng, a: Population, size: int | tuple[int, ...], replace: bool, p: Array | None
) -> np.ndarray:
    count = _count(a)
    picks = np.empty(size, np.int64)
    flat = picks.reshape(picks.size)
    if replace:
        _pick_many(rng, count, p, flat)
    else:
        require(len(flat) <= count)
        _pick_distinct(rng, count, p, flat)
    return _members(a, picks)


@compiled
def shuffle(rng: Rng, x: Any) -> None:
    for i in range(len(x) - 1, 0, -1):
        j = np.int64(random_interval(rng.bit_generator, i))
        x[i], x[j] = _copy(x[j]), _copy(x[i])


def permutation(rng: Rng, x: Population) -> np.ndarray:
    order = np.arange(_count(x))
    shuffle(rng, order)
    return _members(x, order)


def dirichlet(rng: Rng, alpha: Array, size: Size = None) -> Array:
    concentrations = np.asarray(alpha)
    drawn = np.zeros(_shape_of_rows(size, len(alpha)))
    for row in _rows(drawn):
        largest = 0.0
        for concentration in concentrations:
            require(not concentration < 0)
            largest = max(largest, concentration)
        if largest < SMALL_CONCENTRATION:
            _break_stick(rng, concentrations, row)
        else:
            _normalise_gammas(rng, concentrations, row)
    return drawn


def multinomial(rng: Rng, n: int, pvals: Array, size: Size = None) -> np.ndarray:
    chances = np.asarray(pvals)
    require(n >= 0 and len(chances) > 0)
    for chance in chances:
        require(0 <= chance <= 1)
    require(_total(chances[:-1]) <= 1 + 1e-12)

    drawn = np.zeros(_shape_of_rows(size, len(chances)), np.int64)
    for row in _rows(drawn):
        trials_left, chance_left = n, 1.0
        for i in range(len(row) - 1):
            if trials_left > 0:
                row[i] = binomial(rng, trials_left, min(chances[i] / chance_left, 1.0))
                trials_left -= row[i]
                chance_left -= chances[i]
        row[-1] = trials_left
    return drawn


def multivariate_normal(rng: Rng, mean: Array, cov: Array, size: Size = None) -> Array:
    centre, covariance = np.asarray(mean), np.asarray(cov).astype(np.float64)
    count = len(centre)
    require(covariance.shape == (count, count))
    directions, variances, _ = np.linalg.svd(covariance)
    drawn = np.zeros(_shape_of_rows(size, count))
    for row in _rows(drawn):
        for j in range(count):
            shock = rng.standard_normal() * math.sqrt(variances[j])
            for i in range(count):
                row[i] += shock * directions[i, j]
        for i in range(count):
            row[i] += centre[i]
    return drawn


METHODS = (choice, dirichlet, multinomial, multivariate_normal, permutation, shuffle)


@compiled
def _check_probabilities(p: Array, count: int) -> None:
    require(len(p) == count)
    for chance in p:
        require(chance >= 0)
    precision = 2.0**-23 if p.itemsize == 4 else 2.0**-52
    require(abs(_total(p) - 1) <= math.sqrt(precision))


@compiled
def _total(values: Array) -> float:
    total = 0.0
    for value in values:
        total += value
    return total


@compiled
def _cumulative(weights: Array) -> Array:
    """It ends in exactly 1."""
    cumulative = np.empty(len(weights))
    total, so_far = _total(weights), 0.0
    for i in range(len(weights)):
        so_far += weights[i]
        cumulative[i] = so_far / total
    return cumulative


@compiled
def _first_above(cumulative: Array, level: float) -> int:
    low, high = 0, len(cumulative) - 1
    while low < high:
        middle = (low + high) // 2
        if cumulative[middle] > level:
            high = middle
        else:
            low = middle + 1
    return low


@compiled
def _pick(rng: Rng, count: int, p: Array | None) -> int:
    if p is None:
        require(count > 0)
        return up_to(rng, count - 1)
    return _first_above(_cumulative(p), rng.random())


@compiled
def _pick_many(rng: Rng, count: int, p: Array | None, picks: np.ndarray) -> None:
    if p is None:
        for i in range(len(picks)):
            picks[i] = _pick(rng, count, None)
    else:
        cumulative = _cumulative(p)
        for i in range(len(picks)):
            picks[i] = _first_above(cumulative, rng.random())


@compiled
def _pick_distinct(rng: Rng, count: int, p: Array | None, picks: np.ndarray) -> None:
    if p is None:
        _pick_distinct_evenly(rng, count, picks)
    else:
        _pick_distinct_by_weight(rng, p, picks)


@compiled
def _pick_distinct_evenly(rng: Rng, count: int, picks: np.ndarray) -> None:
    first = count - len(picks)
    if count > LARGE_POPULATION and len(picks) > count // LARGE_SHARE:
        order = np.arange(count)
        _shuffle_tail(rng, order, first)
        for i in range(len(picks)):
            picks[i] = order[first + i]
        return
    for i in range(len(picks)):  # Floyd's algorithm
        picks[i] = up_to(rng, first + i)
        for earlier in range(i):
            if picks[earlier] == picks[i]:
                picks[i] = first + i
    _shuffle_tail(rng, picks, 0)


@compiled
def _pick_distinct_by_weight(rng: Rng, p: Array, picks: np.ndarray) -> None:
    """Draws as many as are missing, drops the repeats, and does so again without those found."""
    weights = np.empty(len(p))
    possible = 0
    for i in range(len(p)):
        weights[i] = p[i]
        possible += p[i] > 0
    require(possible >= len(picks))
    found = 0
    while found < len(picks):
        cumulative = _cumulative(weights)
        for _ in range(len(picks) - found):
            pick = _first_above(cumulative, rng.random())
            if weights[pick] > 0:
                weights[pick] = 0
                picks[found] = pick
                found += 1


@compiled
def _shuffle_tail(rng: Rng, values: np.ndarray, first: int) -> None:
    """As `shuffle`, but NumPy draws these indices by another method."""
    for i in range(len(values) - 1, first - 1, -1):
        j = up_to(rng, i)
        values[i], values[j] = values[j], values[i]


@compiled
def _normalise_gammas(rng: Rng, alpha: Array, shares: Array) -> None:
    for i in range(len(alpha)):
        shares[i] = standard_gamma(rng, alpha[i] + 0.0)
    scale = 1 / _total(shares)
    for i in range(len(alpha)):
        shares[i] *= scale


@compiled
def _break_stick(rng: Rng, alpha: Array, shares: Array) -> None:
    if _total(alpha) == 0:
        return
    stick = 1.0
    for i in range(len(alpha) - 1):
        later = _total(alpha[:i:-1])
        fraction = unchecked_beta(rng, alpha[i] + 0.0, later)
        shares[i] = stick * fraction
        stick *= 1 - fraction
        if later == 0:
            break
    shares[-1] = stick


@compiled
def _rows(drawn: np.ndarray) -> np.ndarray:
    width = drawn.shape[-1]
    return drawn.reshape(drawn.size // max(width, 1), width)


def _shape_of_rows(size: Size, width: int) -> Any:
    """`size`, and then an axis of this length."""


@overload(_shape_of_rows, strict=False, jit_options=INLINE)
def _compiled_shape_of_rows(size: Any, width: Any) -> Any:
    if is_nonelike(size):
        return lambda size, width: (width,)
    if isinstance(size, types.Integer):
        return lambda size, width: (size, width)
    return lambda size, width: (*size, width)


def _count(population: Population) -> Any:
    """Its size. An integer stands for a range, here and below."""


@overload(_count, strict=False, jit_options=INLINE)
def _compiled_count(population: Any) -> Any:
    if isinstance(population, types.Integer):
        return lambda population: np.int64(population)
    return lambda population: len(population)


def _member(population: Population, index: int) -> Any:
    """`population[index]`, with a row copied."""


@overload(_member, strict=False, jit_options=INLINE)
def _compiled_member(population: Any, index: Any) -> Any:
    if isinstance(population, types.Integer):
        return lambda population, index: index
    if isinstance(population, types.RangeType):
        return lambda population, index: population.start + index * population.step
    return lambda population, index: _copy(population[index])


def _members(population: Population, indices: np.ndarray) -> Any:
    """`population[indices]`."""


@overload(_members, strict=False, jit_options=INLINE)
def _compiled_members(population: Any, indices: Any) -> Any:
    if isinstance(population, types.Integer):
        return lambda population, indices: indices
    if isinstance(population, types.RangeType):
        return lambda population, indices: population.start + indices * population.step
    return lambda population, indices: np.asarray(population)[indices]


def _copy(item: object) -> Any:
    """A number as it is, and a row as a new array."""


@overload(_copy, strict=False, jit_options=INLINE)
def _compiled_copy(item: Any) -> Any:
    return (lambda item: item.copy()) if isinstance(item, types.Array) else lambda item: item
