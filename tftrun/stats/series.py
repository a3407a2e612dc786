"""A series of weighted observations at uneven times, and what prepares one for analysis."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from tftrun.core.types import Array

LEAST_VARIANCE = 1e-10
"""In a series that was scaled to a variance of 1, any less than this is rounding."""
_MEDIAN_WINDOW = 7
"""Up to three wild values in a row are outliers, and more are a level."""
_SAMPLE = 20_000
"""About how many values an estimate of scale is taken from."""


class Series(NamedTuple):
    """The times increase, and a value's noise has a variance in proportion to 1/weight."""

    times: Array
    values: Array
    weights: Array

    def part(self, start: int, stop: int | None = None) -> "Series":
        return Series(self.times[start:stop], self.values[start:stop], self.weights[start:stop])

    def minus(self, values: Array | float) -> "Series":
        return self._replace(values=self.values - values)

    def mean(self) -> float:
        return float(self.values @ self.weights / self.weights.sum())

    def residuals(self) -> Array:
        """The distances from the mean, scaled so that all have one variance."""
        return (self.values - self.mean()) * np.sqrt(self.weights)

    def trend(self) -> Array:
        """The straight line that fits best."""
        times = self.times - self.times @ self.weights / self.weights.sum()
        weighted_times = self.weights * times
        return self.mean() + times * (weighted_times @ self.values / (weighted_times @ times))

    def binned(self, starts: np.ndarray) -> "Series":
        """The means from each start to the next, and from the last to the end."""
        if len(starts) == len(self.values):
            return self
        weights = np.add.reduceat(self.weights, starts)
        times = np.add.reduceat(self.weights * self.times, starts) / weights
        values = np.add.reduceat(self.weights * self.values, starts) / weights
        return Series(times, values, weights)

    def steps(self, changes: Sequence[int]) -> Array:
        """At each index, the mean between the changes on either side of it."""
        starts = np.array([0, *changes])
        return np.repeat(self.binned(starts).values, np.diff(starts, append=len(self.values)))


def effective_trials(values: Array, trials: Array) -> Array:
    """The weights of means of unequally many trials: trials/(1 + κ·trials).

    What the trials of one time have in common does not average out. Its variance, as a share κ of
    one trial's, is fitted to the differences between neighbours, which a moving level spares.
    """
    stride = 1 + len(values) // _SAMPLE
    squares = np.diff(values)[::stride] ** 2
    if not squares.any() or trials.min() == trials.max():
        return trials
    own = (1 / trials[1:] + 1 / trials[:-1])[::stride]

    def deviance(shared: float) -> float:
        variances = own + 2 * shared
        return np.log(variances).sum() + len(squares) * np.log(np.mean(squares / variances))

    shares = [0.0, *np.geomspace(0.1 / trials.max(), 10 / trials.min(), 12)]
    return trials / (1 + min(shares, key=deviance) * trials)


def without_outliers(series: Series) -> Series:
    """Pull in the values that lie far beyond every level that a running median reaches.

    The margin is about three deviations of Gaussian noise. It is set by the values that differ from
    the median, so that rare events are not outliers, and it spares nine tenths of those. Limits
    that followed the median would spare only the wild values that come together, and those would
    then look like a level.
    """
    medians = median_filter(series.values, _MEDIAN_WINDOW, mode="mirror")
    roots = np.sqrt(series.weights)
    distances = abs(series.values - medians) * roots
    distances = distances[distances > 0]
    if not len(distances):
        return series
    typical, large = np.quantile(distances[:: 1 + len(distances) // _SAMPLE], [0.5, 0.9])
    margins = max(4 * typical, large) / roots
    lowest, highest = medians.min() - margins, medians.max() + margins
    return series._replace(values=series.values.clip(lowest, highest))
