"""Kullback–Leibler divergences, in nats, and the confidence bound that inverts one."""

import math

from tftrun.core.compiled import compiled

FLOOR = 1e-6
"""How near to 0 or 1 an estimated probability is taken to be, which keeps divergences finite."""


@compiled
def gaussian_kl(mean: float, variance: float, other_mean: float, other_variance: float) -> float:
    """KL(N(mean, variance) ‖ N(other_mean, other_variance))."""
    excess = variance / other_variance - 1
    shape = excess - math.log(variance / other_variance) if excess != 0 else 0.0
    return (max(shape, 0.0) + (mean - other_mean) ** 2 / other_variance) / 2


@compiled
def bernoulli_entropy(p: float) -> float:
    if 0 < p < 1:
        return -p * math.log(p) - (1 - p) * math.log(1 - p)
    return 0.0


@compiled
def away_from_certainty(p: float) -> float:
    return min(max(p, FLOOR), 1 - FLOOR)


@compiled
def bernoulli_kl(p: float, q: float) -> float:
    p, q = away_from_certainty(p), away_from_certainty(q)
    return max(p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q)), 0.0)


@compiled
def kl_upper_bound(p: float, level: float) -> float:
    """The largest q with kl(p, q) ≤ level, by Newton's method from above."""
    if p >= 1 or level <= 0:
        return p
    target = level + bernoulli_entropy(p)  # kl(p, q) is the cross entropy less the entropy of p
    pinsker_bound = p + math.sqrt(level / 2)
    q = min(pinsker_bound, 1 - math.exp(-target / (1 - p)))
    while p < q < 1:
        cross_entropy = -p * math.log(q) - (1 - p) * math.log(1 - q)
        step = (cross_entropy - target) * q * (1 - q) / (q - p)
        q -= step
        if step < 1e-4 * (q - p):
            break
    return q
