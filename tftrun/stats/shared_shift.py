"""A shift that several series share, and that each is too short to show alone.

It is a CUSUM test within strata. Each series is compared only with itself, so it is no shift if
one comes to be observed more often than another.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tftrun.core.types import Array
from tftrun.stats.series import Series

_THRESHOLD = 13.0
"""The squared score that the best of the central cuts exceeds in about 1% of still series."""
_CENTRAL = 0.36
"""A cut needs this share of the most information. With even weights, that trims each tenth."""


class Scores(NamedTuple):
    """For a rise in one series at each of some times: the likelihood's slope and curvature."""

    slopes: Array
    information: Array


def shift_scores(series: Series, times: Array) -> Scores:
    earlier = series.times.searchsorted(times)
    weights = series.weights / (series.residuals().var() or np.inf)
    excess = np.append(0, np.cumsum(weights * (series.values - series.mean())))[earlier]
    before = np.append(0, weights.cumsum())[earlier]
    return Scores(-excess, before * (1 - before / (weights.sum() or 1)))


def shared_shift(scores: Sequence[Scores]) -> tuple[int, float] | None:
    """The index of its time, and its size, if it is significant."""
    slopes, information = np.sum(scores, axis=0)
    central = np.flatnonzero(information > _CENTRAL * information.max())
    squares = slopes[central] ** 2 / information[central]
    if not (squares > _THRESHOLD).any():
        return None
    best = int(central[squares.argmax()])
    return best, float(slopes[best] / information[best])
