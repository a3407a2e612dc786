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
from tftrun.stats.off_policy import clustering, doubly_robust, self_normalised
from tftrun.stats.weighted import Weighted

_STRETCHES = 20
"""Without propensities, the arms' shares of the rows are compared over this many."""
_SHARES_LEVEL = 0.01
_BLOCK_ROWS = 20
_MOST_BLOCKS = 1000
_MISSED_PULLS = 7
"""An arm was absent if it misses this many pulls in a row more than chance would make it."""
_MISMATCH_SCORE = 4
_MISMATCH_SHARE = 0.03
"""An arm's weights should sum to its rows. They fail if both of these are passed."""


class LogEvidence:
    """Weights each pull by the inverse of its propensity, where that is known."""

    def __init__(self, log: Log, randomised: bool) -> None:
        self.arms = log.arms
        self.timeline = log.timeline
        self._is_binary = holds_shares(log.values, None)
        ones = round(log.values.sum())
        self.events = min(ones, len(log.values) - ones) if self._is_binary else None

        self._units = log.units
        self._knows_chances = randomised or log.propensities is not None
        propensities, self.method = _propensities(log, randomised)
        self.pulls = [
            Weighted(rows, log.values[rows], 1 / propensities[rows]) for rows in rows_by_arm(log)
        ]
        self.spans, self._first_offered = [], []
        for pulls in self.pulls:
            offered = self._offered(pulls)
            start, stop = offered[-1]  # an arm that was paused is compared from its return
            self.spans.append(Span(start, stop, len(pulls.since(start).rows)))
            self._first_offered.append(offered[0][0])
        self.obstacle = self._find_obstacle(log)

    def value(self, arm: int) -> Estimate:
        pulls = self.pulls[arm]
        mean = self_normalised(pulls, self._is_binary, self._blocks(arm))
        return mean.widened(*clustering([pulls], self._units)).interval()

    def details(self, arm: int) -> dict[str, object]:
        pulls = self.pulls[arm]
        if not self._knows_chances:
            return {"pulls": len(pulls.rows)}
        robust = doubly_robust(pulls, self._is_binary, self._blocks(arm))
        interval = robust.widened(*clustering([pulls], self._units)).interval()
        sizes = {"pulls": len(pulls.rows), "effective size": pulls.effective_size()}
        return interval.columns("doubly robust") | sizes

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
        widening = clustering(pair, self._units)
        return difference(*(mean.widened(*widening).interval(level) for mean in means))

    def shift_scores(self, arm: int, others: list[int], start: int, cuts: np.ndarray) -> Array:
        own = self.pulls[arm].since(start)
        own_shifts = own.shifts(cuts)
        scores = []
        for theirs in (self.pulls[other].since(start) for other in others):
            factor, _ = clustering([own, theirs], self._units)
            scores.append(own_shifts.less(theirs.shifts(cuts)).scores() / math.sqrt(factor))
        return np.array(scores)

    def sudden_shifts(self, arm: int, others: list[int], start: int) -> list[int]:
        return []  # a few pulls show nothing

    def _offered(self, pulls: Weighted) -> list[tuple[int, int]]:
        """The start and stop of each stretch of rows, between absences too long to be chance."""
        times = self.timeline.times
        absent_from = np.append(0, times.searchsorted(times[pulls.rows], side="right"))
        absent_until = np.append(times.searchsorted(times[pulls.rows]), len(times))
        longest_by_chance = (_MISSED_PULLS + math.log(len(pulls.rows))) * pulls.weights.max()
        is_long = absent_until - absent_from > longest_by_chance
        starts = np.append(0, absent_until[is_long]).tolist()
        stops = np.append(absent_from[is_long], len(times)).tolist()
        return [(start, stop) for start, stop in zip(starts, stops, strict=True) if start < stop]

    def _blocks(self, arm: int) -> np.ndarray:
        start, stop = self._first_offered[arm], self.spans[arm].stop
        size = max(_BLOCK_ROWS, (stop - start) // _MOST_BLOCKS)
        rows = np.arange(start, max(stop - size, start) + 1, size)
        return np.append(first_rows_of_times(self.timeline, rows), stop)

    def _find_obstacle(self, log: Log) -> str | None:
        if not self._knows_chances:
            return (
                "The log does not say how its actions were chosen, so the differences between "
                "its arms may be confounded. Give it a column of propensities or, if the actions "
                "were drawn at random, add --randomised (in Python, randomised=True)."
            )
        *_, shared_until, rows = [0, *sorted(span.stop for span in self.spans)]
        if log.propensities is not None and (fault := self._fault(log.propensities[:shared_until])):
            return fault
        if 0 < shared_until < rows:
            return (
                f"After {self.timeline.label(shared_until - 1)} the log has only one arm, so it "
                "cannot say which is best now. To compare them until then, remove the later rows."
            )
        return None

    def _fault(self, propensities: Array) -> str | None:
        """What is wrong with those of the rows that have more than one arm on offer."""
        if np.count_nonzero(propensities == 1) > len(propensities) / 2:
            return (
                "Most of the propensities are 1, so no other arm had a chance in those rows, and "
                "the differences between the arms may be confounded."
            )
        heaviest = max(float(pulls.weights.max()) for pulls in self.pulls)
        arms = zip(self.arms, self.pulls, self.spans, strict=True)
        mismatched = [name for name, pulls, span in arms if _is_mismatched(pulls, span, heaviest)]
        if not mismatched:
            return None
        return (
            f"The propensities do not match how often the log has {first_few(mismatched)}, so its "
            "values may be confounded. Each must be the chance of the action in its own row, no "
            "rows may be lost, and every arm must be offered to every kind of row."
        )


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
    return shares[log.actions], "Its rewards are not weighted."


def _shares_change(counts: Array) -> bool:
    """Pearson's test of stretches × arms."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    statistic = ((counts - expected) ** 2 / expected).sum()
    return bool(freedom and chdtrc(freedom, statistic) < _SHARES_LEVEL)


def _is_mismatched(pulls: Weighted, span: Span, heaviest: float) -> bool:
    """The error allows for one pull of the log's heaviest weight, which the arm may just lack."""
    rows = span.stop - span.start
    weights = pulls.since(span.start).weights
    miss = abs(weights.sum() - rows)
    error = math.sqrt(weights @ (weights - 1) + heaviest**2)
    return bool(miss > _MISMATCH_SCORE * error and miss > _MISMATCH_SHARE * rows)


def _with_pooled_noise(means: list[Mean], sizes: list[float]) -> list[Mean]:
    """Give each mean at least the noise of both arms together.

    A small arm that has had none of the rare large rewards looks both poor and steady.
    """
    pairs = list(zip(means, sizes, strict=True))
    noise = sum(mean.variance * size**2 for mean, size in pairs) / sum(sizes)
    return [mean._replace(variance=max(mean.variance, noise / size)) for mean, size in pairs]
