"""What an arm's noise and drift imply for a learner that follows it."""

import math
from typing import NamedTuple

import numpy as np

from tftrun.core.types import Array
from tftrun.families.bandits.tracking import best_gain, linear_rule, steady_error
from tftrun.stats.movement import Movement
from tftrun.stats.periods import Cycle

_GAINS = np.geomspace(1e-8, 1, 180).tolist()


class Tracker(NamedTuple):
    """The fixed gain that follows an arm best, and the RMS error that it leaves."""

    gain: float
    error: float

    @property
    def window(self) -> float:
        """That of a plain average whose pulls have the same mean age."""
        return 2 / self.gain - 1 if self.gain else math.inf


def best_tracker(movement: Movement, sigma: float, pulls_a_step: float) -> Tracker | None:
    """For an arm that has a walk, a trend or a cycle. `sigma` is the noise of one pull."""
    if not (movement.q or movement.slope or movement.cycles):
        return None

    def squared_error(gain: float) -> float:
        walk_and_noise = steady_error(gain, movement.q, sigma, pulls_a_step)
        lag = linear_rule(movement.slope, tempo=pulls_a_step * gain)
        missed = sum(_missed_variance(cycle, gain, pulls_a_step) for cycle in movement.cycles)
        return walk_and_noise + lag**2 + missed

    if movement.slope or movement.cycles:
        gain = min(_GAINS, key=squared_error)
    else:
        gain = best_gain(movement.q, sigma, pulls_a_step)
    is_futile = gain == _GAINS[0]  # a cycle may be too quick to follow at all
    return Tracker(0.0 if is_futile else gain, math.sqrt(squared_error(gain)))


def _missed_variance(cycle: Cycle, gain: float, pulls_a_step: float) -> float:
    """Of the part of a cycle that an exponential average does not foresee at the next pull."""
    turn = 2 * math.pi / (cycle.period * pulls_a_step)
    move = 2 - 2 * math.cos(min(turn, math.pi))
    return cycle.amplitude**2 / 2 * move / (gain**2 + (1 - gain) * move)


def typical_gap(levels: Array) -> float | None:
    """The median of the best arm's lead, over the times (rows) at which two are available."""
    contested = levels[(~np.isnan(levels)).sum(axis=1) > 1]
    if not len(contested):
        return None
    ranked = np.sort(-contested, axis=1)  # NaN comes last
    return float(np.median(ranked[:, 1] - ranked[:, 0]))
