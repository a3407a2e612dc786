"""A world's units of reward, and the marks of the parameters that are measured in them.

Defaults are written for the built-in worlds, where rewards lie near 0 and their noise is near 1.
A marked parameter that the user leaves alone is converted for a world in other units.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

LEAST_NOISE = 0.01
"""As a share of the spread. A filter that is told of no noise at all never corrects itself."""


class Units(NamedTuple):
    """The scale of an environment's rewards, to which agents' default settings are converted.

    Parameters
    ----------
    centre : float
        The mean of all rewards.
    spread : float
        Their standard deviation.
    noise : float
        The standard deviation of one action's rewards from step to step.

    Examples
    --------
    >>> from tftrun import Bandit, Units
    >>> class Temperatures(Bandit):
    ...     units = Units(centre=60, spread=10, noise=2)
    >>> Temperatures.units.noise
    2
    """

    centre: float
    spread: float
    noise: float


def measure_units(streaks: NDArray[np.float64]) -> Units | None:
    """From columns of consecutive rewards of one action each. Rewards of 0 and 1 need none.

    A NaN, where an action was unavailable, is passed over.
    """
    columns = [column[~np.isnan(column)] for column in streaks.T]
    rewards = np.concatenate(columns)
    changes = np.concatenate([np.diff(column) for column in columns])
    if len(changes) == 0 or np.isin(rewards, (0, 1)).all():
        return None
    spread = float(rewards.std()) or 1.0
    noise = float(np.sqrt((changes**2).mean() / 2))  # a change holds the noise of two steps
    return Units(float(rewards.mean()), spread, max(noise, LEAST_NOISE * spread))


@dataclass(frozen=True)
class Scale:
    """Marks a parameter, as in `Annotated[float, NOISE]`."""

    convert: Callable[[float, Units], float]


LEVEL = Scale(lambda value, units: units.centre + value * units.spread)
SPREAD_SQUARED = Scale(lambda value, units: value * units.spread**2)
PER_SPREAD = Scale(lambda value, units: value / units.spread)
NOISE = Scale(lambda value, units: value * units.noise)
NOISE_SQUARED = Scale(lambda value, units: value * units.noise**2)
