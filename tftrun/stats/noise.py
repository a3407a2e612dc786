"""Noise with a memory: white noise plus an AR(1) process, fitted by Whittle's likelihood."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tftrun.core.types import Array

_BANDS = 80


class Memory(NamedTuple):
    """What a memory adds to the account of a series as white noise."""

    gain: float
    """How far it lowers the deviance."""
    inflation: float
    """The factor by which it raises the variance of a long mean."""


def spectral_shapes(frequencies: Array, knees: Array, heights: Array) -> Array:
    """Shapes × frequencies, which are in cycles a step. The first shape is flat.

    Each of the others is level up to a knee, and then falls as a walk's spectrum does. It ends on
    a floor of 1, above which it starts by one of the `heights`.
    """
    falls = 1 / (1 + (np.sin(np.pi * frequencies) / knees[:, None]) ** 2)
    shapes = 1 + heights[:, None, None] * falls
    return np.vstack([np.ones(len(frequencies)), shapes.reshape(-1, len(frequencies))])


def fit_memory(residuals: Array) -> Memory:
    """The residuals are taken to be evenly spaced."""
    starts, inverse_shapes, log_determinants, inflations = _models(len(residuals))
    power = abs(np.fft.rfft(residuals)[1 : (len(residuals) + 1) // 2]) ** 2
    if not power.any():
        return Memory(gain=0.0, inflation=1.0)
    squares = inverse_shapes @ np.add.reduceat(power, starts)
    deviances = 2 * (log_determinants + len(power) * np.log(squares))
    best = deviances.argmin()
    return Memory(float(deviances[0] - deviances[best]), float(inflations[best]))


@lru_cache(maxsize=4)
def _models(steps: int) -> tuple[np.ndarray, Array, Array, Array]:
    """The start of each band of frequencies, and what the likelihood needs of each shape."""
    count = (steps - 1) // 2
    starts = np.unique(np.geomspace(1, count, _BANDS).astype(int)) - 1
    widths = np.diff(starts, append=count)
    frequencies = (starts + (widths + 1) / 2) / steps
    knees = np.geomspace(np.pi / steps, 3, 30)
    shapes = spectral_shapes(frequencies, knees, heights=np.geomspace(0.3, 1e5, 30))
    inflations = shapes[:, 0] / (shapes @ widths / count)
    return starts, 1 / shapes, np.log(shapes) @ widths, inflations
