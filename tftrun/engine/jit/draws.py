"""One draw from each of NumPy's common distributions, with NumPy's names, defaults and refusals.

Each takes the same words from the stream as NumPy does, and so gives the same number.
`broadcasting.py` adds arrays and `size` to all of them, and reads the types from the annotations.
"""

import math

from numba import int64, uint64
from numba.np.random import distributions, random_methods
from numba.np.random.generator_core import next_uint32, next_uint64

from tftrun.core.compiled import compiled
from tftrun.core.types import Rng

LARGEST_32_BITS = 2**32 - 1
LARGEST_POISSON_MEAN = 2**63 - 10 * math.sqrt(2**63)
TINY_BETA = 3e-103
"""With both parameters below this, NumPy takes a Beta distribution for a coin."""


@compiled
def require(holds: bool) -> None:
    """A run that fails is played again as Python, so the user reads NumPy's own words."""
    if not holds:
        raise ValueError("the arguments of a draw are not valid")


@compiled
def _require_positive(value: float) -> None:
    require(not value <= 0)  # NumPy lets a NaN through


@compiled
def _require_non_negative(value: float) -> None:
    require(math.isnan(value) or math.copysign(1.0, value) > 0)


def normal(rng: Rng, loc: float = 0.0, scale: float = 1.0) -> float:
    _require_non_negative(scale)
    return loc + scale * rng.standard_normal()


def lognormal(rng: Rng, mean: float = 0.0, sigma: float = 1.0) -> float:
    _require_non_negative(sigma)
    return math.exp(mean + sigma * rng.standard_normal())


def uniform(rng: Rng, low: float = 0.0, high: float = 1.0) -> float:
    width = high - low
    require(math.isfinite(width))
    _require_non_negative(width)
    return low + width * rng.random()


def beta(rng: Rng, a: float, b: float) -> float:
    _require_positive(a)
    _require_positive(b)
    return unchecked_beta(rng, a, b)


@compiled
def unchecked_beta(rng: Rng, a: float, b: float) -> float:
    """numba's own rejects a draw that underflows, as it does for small parameters."""
    if not (a <= 1 and b <= 1):
        first = distributions.random_standard_gamma(rng.bit_generator, a)
        second = distributions.random_standard_gamma(rng.bit_generator, b)
        return first / (first + second)
    if a < TINY_BETA and b < TINY_BETA:
        return 1.0 if (a + b) * rng.random() < a else 0.0
    while True:  # Jöhnk's method
        u, v = rng.random(), rng.random()
        x, y = u ** (1 / a), v ** (1 / b)
        if x + y <= 1 and u + v > 0:
            break
    if x > 0 and y > 0:
        return x / (x + y)
    log_odds = math.log(u) / a - math.log(v) / b
    return math.exp(min(log_odds, 0.0) - math.log1p(math.exp(-abs(log_odds))))


@compiled
def standard_gamma(rng: Rng, shape: float) -> float:
    _require_non_negative(shape)
    return distributions.random_standard_gamma(rng.bit_generator, shape)


def gamma(rng: Rng, shape: float, scale: float = 1.0) -> float:
    _require_non_negative(scale)
    return scale * standard_gamma(rng, shape)


def exponential(rng: Rng, scale: float = 1.0) -> float:
    _require_non_negative(scale)
    return distributions.random_exponential(rng.bit_generator, scale)


def chisquare(rng: Rng, df: float) -> float:
    _require_positive(df)
    return distributions.random_chisquare(rng.bit_generator, df)


def f(rng: Rng, dfnum: float, dfden: float) -> float:
    _require_positive(dfnum)
    _require_positive(dfden)
    return distributions.random_f(rng.bit_generator, dfnum, dfden)


def standard_t(rng: Rng, df: float) -> float:
    _require_positive(df)
    return distributions.random_standard_t(rng.bit_generator, df)


def laplace(rng: Rng, loc: float = 0.0, scale: float = 1.0) -> float:
    _require_non_negative(scale)
    return distributions.random_laplace(rng.bit_generator, loc, scale)


def logistic(rng: Rng, loc: float = 0.0, scale: float = 1.0) -> float:
    _require_non_negative(scale)
    return distributions.random_logistic(rng.bit_generator, loc, scale)


def gumbel(rng: Rng, loc: float = 0.0, scale: float = 1.0) -> float:
    _require_non_negative(scale)
    u = 1.0
    while u == 1:
        u = 1 - rng.random()
    return loc - scale * math.log(-math.log(u))


def pareto(rng: Rng, a: float) -> float:
    _require_positive(a)
    return distributions.random_pareto(rng.bit_generator, a)


def power(rng: Rng, a: float) -> float:
    _require_positive(a)
    return distributions.random_power(rng.bit_generator, a)


def weibull(rng: Rng, a: float) -> float:
    _require_non_negative(a)
    return distributions.random_weibull(rng.bit_generator, a)


def rayleigh(rng: Rng, scale: float = 1.0) -> float:
    _require_non_negative(scale)
    return distributions.random_rayleigh(rng.bit_generator, scale)


def wald(rng: Rng, mean: float, scale: float) -> float:
    _require_positive(mean)
    _require_positive(scale)
    return distributions.random_wald(rng.bit_generator, mean, scale)


def triangular(rng: Rng, left: float, mode: float, right: float) -> float:
    require(not (left > mode or mode > right or left == right))
    return distributions.random_triangular(rng.bit_generator, left, mode, right)


@compiled
def binomial(rng: Rng, n: int, p: float) -> int:
    require(n >= 0)
    require(0 <= p <= 1)
    return distributions.random_binomial(rng.bit_generator, n, p)


@compiled
def poisson(rng: Rng, lam: float = 1.0) -> int:
    require(0 <= lam <= LARGEST_POISSON_MEAN)
    return distributions.random_poisson(rng.bit_generator, lam)


def negative_binomial(rng: Rng, n: float, p: float) -> int:
    require(n > 0)
    require(0 < p <= 1)
    return poisson(rng, (1 - p) / p * standard_gamma(rng, n))


def geometric(rng: Rng, p: float) -> int:
    require(0 < p <= 1)
    return int(distributions.random_geometric(rng.bit_generator, p))


def zipf(rng: Rng, a: float) -> int:
    require(a > 1)
    return int(distributions.random_zipf(rng.bit_generator, a))


def integers(rng: Rng, low: int, high: int | None = None, *, endpoint: bool = False) -> int:
    if high is None:
        first, stop = 0, low
    else:
        first, stop = low, high
    require(first < stop or (endpoint and first == stop))
    return first + up_to(rng, stop - first - (0 if endpoint else 1))


@compiled
def up_to(rng: Rng, largest: int) -> int:
    """From 0 to `largest`, by Lemire's method. Both are unsigned, so -1 is 2⁶⁴ - 1."""
    bits = rng.bit_generator
    if largest == 0:
        return 0
    if largest == LARGEST_32_BITS:
        return int64(next_uint32(bits))
    if largest == -1:
        return int64(next_uint64(bits))
    if 0 < largest < LARGEST_32_BITS:
        return int64(random_methods.buffered_bounded_lemire_uint32(bits, uint64(largest)))
    return int64(random_methods.bounded_lemire_uint64(bits, uint64(largest)))


ELEMENTWISE = (
    *(beta, binomial, chisquare, exponential, f, gamma, geometric, gumbel, integers, laplace),
    *(logistic, lognormal, negative_binomial, normal, pareto, poisson, power, rayleigh),
    *(standard_gamma, standard_t, triangular, uniform, wald, weibull, zipf),
)
