"""The value of each arm in a log, where each row shows one arm and says nothing of the others."""

import math

import numpy as np
from scipy.special import chdtrc

from tftrun.core.types import Array
from tftrun.data.records import Log
from tftrun.diagnosis.arms import holds_shares, rows_by_arm
from tftrun.diagnosis.evidence import Span, first_rows_of_times
from tftrun.diagnosis.wording import first_few
from tftrun.stats.intervals import Estimate
from tftrun.stats.means import Mean, difference
from tftrun.stats.off_policy import doubly_robust, self_normalised
from tftrun.stats.weighted import Weighted

_STRETCHES = 20
"""Without propensities, the arms' shares of the rows are compared over this many."""
_SHARES_LEVEL = 0.01
_BLOCK_ROWS = 20
_MOST_BLOCKS = 1000
_MISSED_PULLS = 12
"""An arm counts as absent from either end of the log if it misses as many pulls as this there."""
_MISMATCH_SCORE = 4
_MISMATCH_SHARE = 0.1
"""An arm's weights should sum to its rows. They fail if both of these are passed."""


class LogEvidence:
    """Weights each pull by the inverse of its propensity, where that is known."""

    def __init__(self, log: Log, randomised: bool) -> None:
        self.arms = log.arms
        self.timeline = log.timeline
        self._is_binary = holds_shares(log.values, None)
        ones = round(log.values.sum())
        self.events = min(ones, len(log.values) - ones) if self._is_binary else None

        self._knows_chances = randomised or log.propensities is not None
        propensities, self.method = _propensities(log, randomised)
        self.pulls = [
            Weighted(rows, log.values[rows], 1 / propensities[rows]) for rows in rows_by_arm(log)
        ]
        self.spans = [self._span(pulls) for pulls in self.pulls]
        self.obstacle = self._find_obstacle()

    def value(self, arm: int) -> Estimate:
        return self_normalised(self.pulls[arm], self._is_binary, self._blocks(arm)).interval()

    def details(self, arm: int) -> dict[str, object]:
        pulls = self.pulls[arm]
        if not self._knows_chances:
            return {"pulls": len(pulls.rows)}
        robust = doubly_robust(pulls, self._is_binary, self._blocks(arm)).interval()
        sizes = {"pulls": len(pulls.rows), "effective size": pulls.effective_size()}
        return robust.columns("doubly robust") | sizes

    def mean_since(self, arm: int, start: int) -> float:
        pulls = self.pulls[arm].since(start)
        return pulls.mean() if len(pulls.rows) else math.nan

    def gap(self, arm: int, other: int, start: int, level: float) -> Estimate:
        pair = [self.pulls[each].since(start) for each in (arm, other)]
        if not all(len(pulls.rows) for pulls in pair):
            return Estimate(math.nan, -math.inf, math.inf)
        means = [self_normalised(pulls, self._is_binary) for pulls in pair]
        if not self._is_binary:
            means = _with_pooled_noise(means, [pulls.effective_size() for pulls in pair])
        return difference(*(mean.interval(level) for mean in means))

    def shift_scores(self, arm: int, others: list[int], start: int, cuts: np.ndarray) -> Array:
        own, *theirs = (self.pulls[each].since(start).shifts(cuts) for each in (arm, *others))
        return np.array([own.less(shifts).scores() for shifts in theirs])

    def _span(self, pulls: Weighted) -> Span:
        """The whole log, but for a stretch at either end that is too long to be chance."""
        times = self.timeline.times
        start = int(times.searchsorted(times[pulls.rows[0]]))
        stop = int(times.searchsorted(times[pulls.rows[-1]], side="right"))
        longest_by_chance = _MISSED_PULLS * pulls.weights.max()
        if start < longest_by_chance:
            start = 0
        if len(times) - stop < longest_by_chance:
            stop = len(times)
        return Span(start, stop, len(pulls.rows))

    def _blocks(self, arm: int) -> np.ndarray:
        start, stop, _ = self.spans[arm]
        size = max(_BLOCK_ROWS, (stop - start) // _MOST_BLOCKS)
        rows = np.arange(start, max(stop - size, start) + 1, size)
        return np.append(first_rows_of_times(self.timeline, rows), stop)

    def _find_obstacle(self) -> str | None:
        if not self._knows_chances:
            return (
                "The log does not say how its actions were chosen, so the differences between "
                "its arms may be confounded. Give it a column of propensities or, if the actions "
                "were drawn at random, add --randomised (in Python, randomised=True)."
            )
        arms = zip(self.arms, self.pulls, self.spans, strict=True)
        mismatched = [name for name, pulls, span in arms if _is_mismatched(pulls, span)]
        if mismatched:
            return (
                f"The chances do not match how often the log has {first_few(mismatched)}, so its "
                "values may be confounded. A propensity must be the chance of the action in its "
                "own row, and every arm must have had some chance throughout."
            )
        *_, next_to_last, last = [0, *sorted(span.stop for span in self.spans)]
        if 0 < next_to_last < last:
            return (
                f"After {self.timeline.label(next_to_last - 1)} the log has only one arm, so it "
                "cannot say which is best now. To compare them until then, remove the later rows."
            )
        return None


def _stretches(log: Log) -> np.ndarray:
    """For each row, which of about twenty stretches of whole times it is in."""
    rows = len(log.values)
    count = int(np.clip(rows // (10 * len(log.arms)), 1, _STRETCHES))
    starts = first_rows_of_times(log.timeline, np.arange(count) * rows // count)
    return np.repeat(np.arange(len(starts)), np.diff(starts, append=rows))


def _propensities(log: Log, randomised: bool) -> tuple[Array, str]:
    """The log's own, or else the arms' shares of the rows; and what to say of the values."""
    if log.propensities is not None:
        return log.propensities, "Each reward is weighted by the inverse of its propensity."
    stretch = _stretches(log)
    counts = np.zeros((stretch[-1] + 1, len(log.arms)))
    np.add.at(counts, (stretch, log.actions), 1)
    if randomised and _shares_change(counts):
        shares = counts / counts.sum(axis=1, keepdims=True)
        return shares[stretch, log.actions], (
            "The arms' shares of the rows change, so each reward is weighted by the inverse of its "
            f"arm's share in one of {len(counts)} stretches of time."
        )
    shares = counts.sum(axis=0) / counts.sum()
    return shares[log.actions], "Each value is the plain mean of the arm's rewards."


def _shares_change(counts: Array) -> bool:
    """Pearson's test of stretches × arms."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    statistic = ((counts - expected) ** 2 / expected).sum()
    return bool(freedom and chdtrc(freedom, statistic) < _SHARES_LEVEL)


def _is_mismatched(pulls: Weighted, span: Span) -> bool:
    rows = span.stop - span.start
    miss = abs(pulls.weights.sum() - rows)
    error = math.sqrt(pulls.weights @ (pulls.weights - 1))
    return bool(miss > _MISMATCH_SCORE * error and miss > _MISMATCH_SHARE * rows)


def _with_pooled_noise(means: list[Mean], sizes: list[float]) -> list[Mean]:
    """Give each mean at least the noise of both arms together.

    A small arm that has had none of the rare large rewards looks both poor and steady.
    """
    pairs = list(zip(means, sizes, strict=True))
    noise = sum(mean.variance * size**2 for mean, size in pairs) / sum(sizes)
    return [mean._replace(variance=max(mean.variance, noise / size)) for mean, size in pairs]
