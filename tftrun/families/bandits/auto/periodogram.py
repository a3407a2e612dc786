"""Sweeps over all frequencies of one arm's regressions on [1, cos ωt, sin ωt].

Variances are in units of the noise's, which is therefore 1.
"""

import math

import numpy as np

from tftrun.core.compiled import compiled, routine
from tftrun.core.types import Array
from tftrun.families.bandits.auto.filters import FLAT_PRIOR_VAR

FREQUENCIES = 1000
LEAST_COUNT = 0.1
"""An arm with less weight forgets no more, so one that is left alone keeps its last estimate."""
COUNT_AFTER_JUMP = 50.0
"""The most weight that an arm's rewards keep through a jump, whose size is known only roughly."""
GROUP = 4
"""How many pulls one sweep adds."""
ARMS_TO_A_LOGARITHM = 20
"""The product of this many arms' determinants cannot overflow."""

# Rows lie end to end in one array. Loops over them vectorise, since the compiler sees the distance.
SUMS = 8
N, R, C, S, CC, CS, RC, RS = range(0, SUMS * FREQUENCIES, FREQUENCIES)
"""Where each row of sums starts: of 1, the reward r, c = cos ωt, s = sin ωt, and their products."""
COS, SIN = 0, FREQUENCIES
"""Where each row of the phasors exp(iωt) starts."""


Sums = tuple[float, float, float, float, float, float, float, float]
"""Those of one frequency, in the order of the rows."""
Group = tuple[Array, Array, Array, Array]


@routine
def add_pulls(sums: Array, phasors: Array, turns: Group, rewards: Array, count: int) -> None:
    """Each pull's phasors are those of the pull before, or at first `phasors`, times its turns.

    Spare places in the group have turns and rewards of 0.
    """
    # A tuple stays in registers, since no write to `sums` can change it.
    paid = rewards[0], rewards[1], rewards[2], rewards[3]
    total = rewards.sum()
    for f in range(FREQUENCIES):
        sum_c, sum_s, sum_cc = sums[C + f], sums[S + f], sums[CC + f]
        sum_cs, sum_rc, sum_rs = sums[CS + f], sums[RC + f], sums[RS + f]
        c, s = phasors[COS + f], phasors[SIN + f]
        for pull in range(GROUP):
            c, s = turned(c, s, turns[pull], f)
            sum_c += c
            sum_s += s
            sum_cc += c * c
            sum_cs += c * s
            sum_rc += paid[pull] * c
            sum_rs += paid[pull] * s
        sums[C + f], sums[S + f], sums[CC + f] = sum_c, sum_s, sum_cc
        sums[CS + f], sums[RC + f], sums[RS + f] = sum_cs, sum_rc, sum_rs
        sums[N + f] += count
        sums[R + f] += total


@routine
def set_phasors(phasors: Array, omegas: Array, t: int) -> None:
    for f in range(FREQUENCIES):
        phasors[COS + f] = math.cos(omegas[f] * t)
        phasors[SIN + f] = math.sin(omegas[f] * t)


@routine
def turn(phasors: Array, turns: Array) -> None:
    for f in range(FREQUENCIES):
        c, s = phasors[COS + f], phasors[SIN + f]
        phasors[COS + f], phasors[SIN + f] = turned(c, s, turns, f)


@routine
def search_and_age(
    sums_by_arm: Array, prior_var: float, noise_var: float, forgetting: Array, elapsed: int
) -> int:
    """The frequency with the most evidence: Σ explained squares/noise − ln det(precision).

    Each sum is aged by the `elapsed` steps once it is read, which spares fetching it again.
    """
    evidence = np.zeros(FREQUENCIES)
    determinants = np.ones(FREQUENCIES)  # whose logarithm has yet to leave the evidence
    noise_precision = 1 / noise_var
    for arm in range(len(sums_by_arm)):
        if arm > 0 and arm % ARMS_TO_A_LOGARITHM == 0:
            for f in range(FREQUENCIES):
                evidence[f] -= math.log(determinants[f])
                determinants[f] = 1.0
        sums = sums_by_arm[arm]
        for f in range(FREQUENCIES):
            cc, ss, cs, rc, rs = centred(sums_at(sums, f), prior_var)
            determinant = cc * ss - cs * cs
            explained = (ss * rc * rc - 2 * cs * rc * rs + cc * rs * rs) / determinant
            evidence[f] += explained * noise_precision
            determinants[f] *= determinant
            discount = 1 / (1 + forgetting[f] * elapsed)
            _discount(sums, f, discount if sums[N + f] > LEAST_COUNT else 1.0)
    return _argmax_less_log(evidence, determinants)


@routine
def shift_rewards(sums: Array, jump: float) -> None:
    for f in range(FREQUENCIES):
        sums[R + f] += jump * sums[N + f]
        sums[RC + f] += jump * sums[C + f]
        sums[RS + f] += jump * sums[S + f]
        _discount(sums, f, COUNT_AFTER_JUMP / max(sums[N + f], COUNT_AFTER_JUMP))


@compiled
def sums_at(sums: Array, f: int) -> Sums:
    n, r, c, s = sums[N + f], sums[R + f], sums[C + f], sums[S + f]
    return n, r, c, s, sums[CC + f], sums[CS + f], sums[RC + f], sums[RS + f]


@compiled
def centred(sums: Sums, prior_var: float) -> tuple[float, float, float, float, float]:
    """The sums of products about their means, with the prior added to cc and ss.

    [[cc, cs], [cs, ss]] is then the posterior precision of the two coefficients.
    """
    count, sum_r, sum_c, sum_s, sum_cc, sum_cs, sum_rc, sum_rs = sums
    n = max(count, 1 / FLAT_PRIOR_VAR)
    share = 1 / n
    mean_c, mean_s = sum_c * share, sum_s * share
    cc = sum_cc - sum_c * mean_c + 1 / prior_var
    ss = n - sum_cc - sum_s * mean_s + 1 / prior_var  # as sin² = 1 − cos²
    cs = sum_cs - sum_c * mean_s
    rc = sum_rc - sum_r * mean_c
    rs = sum_rs - sum_r * mean_s
    return cc, ss, cs, rc, rs


@compiled
def turned(c: float, s: float, turns: Array, f: int) -> tuple[float, float]:
    """The complex product of c + i·s and the turn of frequency f."""
    turn_cos, turn_sin = turns[COS + f], turns[SIN + f]
    return c * turn_cos - s * turn_sin, s * turn_cos + c * turn_sin


@compiled
def _argmax_less_log(values: Array, divisors: Array) -> int:
    """arg max of value − ln divisor.

    ln d ≥ ln d₀ + 1 − d₀/d, where d₀ is the last divisor whose logarithm was taken. Neighbours are
    alike, so that bound rules out most of them.
    """
    best, highest = 0, -math.inf
    known, log_known = 1.0, 0.0
    for f in range(len(values)):
        if values[f] - (log_known + 1 - known / divisors[f]) > highest:
            known, log_known = divisors[f], math.log(divisors[f])
            if values[f] - log_known > highest:
                best, highest = f, values[f] - log_known
    return best


@compiled
def _discount(sums: Array, f: int, discount: float) -> None:
    for row in range(SUMS):
        sums[row * FREQUENCIES + f] *= discount
