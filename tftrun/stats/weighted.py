"""Rewards that were seen in some of a file's rows, each with a weight."""

import math
from typing import NamedTuple

import numpy as np

from tftrun.core.types import Array

_LEAST_ROWS = 5
"""Each side of a cut needs about this effective size."""
_FAR = 4
"""In standard errors."""
_ROUNDING = 1e-9


class Shifts(NamedTuple):
    """For each cut, the mean after it less the mean before, and the variance of that."""

    sizes: Array
    variances: Array

    def less(self, other: "Shifts") -> "Shifts":
        """Those of the gap to an independent series."""
        return Shifts(self.sizes - other.sizes, self.variances + other.variances)

    def scores(self) -> Array:
        return abs(self.sizes) / np.sqrt(self.variances)


class Weighted(NamedTuple):
    rows: np.ndarray
    """Counted from 0, in order."""
    rewards: Array
    weights: Array

    def since(self, row: int) -> "Weighted":
        first = self.rows.searchsorted(row)
        return Weighted(self.rows[first:], self.rewards[first:], self.weights[first:])

    def mean(self) -> float:
        return float(self.weights @ self.rewards / self.weights.sum())

    def effective_size(self) -> float:
        """(Σw)²/Σw², the number of equal weights that would be as precise."""
        return float(self.weights.sum() ** 2 / (self.weights @ self.weights))

    def outlying_end(self) -> int | None:
        """The first of the last one to four rows, if those stand far apart from all before."""
        scores = {}
        for count in range(1, min(_LEAST_ROWS, len(self.rows) - _LEAST_ROWS + 1)):
            past, latest = self.rewards[:-count], self.rewards[-count:]
            error = past.std(ddof=1) / math.sqrt(count) + np.finfo(float).eps * abs(past).max()
            scores[int(self.rows[-count])] = abs(latest.mean() - past.mean()) - _FAR * error
        return max(scores, key=scores.__getitem__) if max(scores.values(), default=0) > 0 else None

    def shifts(self, cuts: np.ndarray) -> Shifts:
        """A side's noise is its own or that of both, whichever is more. So neither an outlier nor
        a stretch without events passes for a shift. A side that is too short gives no evidence."""
        deviations = self.rewards - self.mean()
        squares = self.weights**2
        terms = (self.weights, self.weights * deviations, squares)
        terms += (squares * deviations, squares * deviations**2)  # type: ignore[assignment]
        ends = np.append(self.rows.searchsorted(cuts), len(self.rows))
        running = np.array([np.append(0, term.cumsum())[ends] for term in terms])
        before, after = running[:, :-1], running[:, -1:] - running[:, :-1]
        weight, total, square, first_moment, second_moment = np.stack([before, after], axis=1)

        with np.errstate(divide="ignore", invalid="ignore"):  # a side may be empty
            means = total / weight
            scatter = second_moment - 2 * means * first_moment + means**2 * square
            noise = np.maximum(scatter / square, scatter.sum(axis=0) / square.sum(axis=0))
            sizes = weight**2 / square
            variances = (noise / (sizes - 1)).sum(axis=0)
        rounding = (_ROUNDING * abs(self.rewards).max()) ** 2 + np.finfo(float).tiny
        is_testable = (sizes.round() >= _LEAST_ROWS).all(axis=0)
        return Shifts(
            np.where(is_testable, means[1] - means[0], 0.0),
            np.where(is_testable, np.maximum(variances, rounding), np.inf),
        )
