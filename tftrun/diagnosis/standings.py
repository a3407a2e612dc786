"""Which arm is best now: over the latest rows in which the gaps between the arms hold steady."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from tftrun.diagnosis.evidence import Evidence, current_arms, first_rows_of_times
from tftrun.stats.intervals import Estimate

GAP_LEVEL = 0.97
_SHIFT_LEVEL = 0.01
"""With the 3% that the gaps leave, this keeps false winners between equal arms under 5%."""
_LEAST_REWARDS = 10
"""An arm with fewer is not judged, so that it cannot hold up a decision among the others."""
_FAST_CYCLES = 10
"""A cycle that fits fewer times is so slow that "now" may be a part of it."""


class Standings(NamedTuple):
    """Arms are given by index."""

    start: int
    """The first of the rows that count as now."""
    leader: int
    values: dict[int, float]
    leads: dict[int, Estimate]
    """By how much the leader is better than each other arm."""
    have_gaps_moved: bool = False

    @property
    def rivals(self) -> list[int]:
        """The arms that the leader does not clearly beat."""
        return [arm for arm, lead in self.leads.items() if not lead.low > 0]


def contenders(evidence: Evidence) -> list[int]:
    """The arms that have not retired, and have enough rewards to judge."""
    return [arm for arm in current_arms(evidence) if evidence.spans[arm].rewards >= _LEAST_REWARDS]


def find_standings(
    evidence: Evidence, sign: int, period: float | None = None, changes: Sequence[int] = ()
) -> Standings:
    """Start from the rows that all contenders share, and drop those before each shift in a gap.

    A shift that is too small or too late to prove can still reverse the order. So a clear winner
    must also lead in the last quarter of those rows, from each row in `changes`, and after any
    sudden shift. If it does not, the arms are judged from there.
    """
    arms = contenders(evidence)
    standings = _rank(evidence, arms, sign, max(evidence.spans[arm].start for arm in arms))
    while True:
        cuts = _cuts(evidence, standings.start, period)
        changed = np.array([row for row in changes if row > standings.start], int)
        cut = _clearest_shift(evidence, standings, np.union1d(cuts, changed))
        if cut is None:
            break
        standings = _rank(evidence, arms, sign, cut)._replace(have_gaps_moved=True)
    if standings.rivals:
        return standings

    start, leader = standings.start, standings.leader
    quarter_from = (start + 3 * len(evidence.timeline.times)) / 4
    checks = sorted(cuts.tolist(), key=lambda cut: abs(cut - quarter_from))[:1]
    checks += changed.tolist()
    checks += evidence.sudden_shifts(leader, list(standings.leads), start)
    for row in sorted(set(checks)):
        lead = sign * evidence.mean_since(leader, row)
        if any(sign * evidence.mean_since(arm, row) > lead for arm in standings.leads):
            return _rank(evidence, arms, sign, row)._replace(have_gaps_moved=True)
    return standings


def _rank(evidence: Evidence, arms: list[int], sign: int, start: int) -> Standings:
    """The leader's gaps need no correction for the number of arms, since it must beat them all."""
    values = {arm: evidence.mean_since(arm, start) for arm in arms}
    leader = arms[np.nan_to_num([sign * values[arm] for arm in arms], nan=-np.inf).argmax()]
    leads = {}
    for arm in arms:
        if arm != leader:
            better, worse = (leader, arm) if sign > 0 else (arm, leader)
            leads[arm] = evidence.gap(better, worse, start, GAP_LEVEL)
    return Standings(int(start), leader, values, leads)


def _clearest_shift(evidence: Evidence, standings: Standings, cuts: np.ndarray) -> int | None:
    """The cut at which a gap to the leader shifts most, if that is more than chance."""
    others = [arm for arm, lead in standings.leads.items() if not np.isnan(lead.mean)]
    if not others or not len(cuts):
        return None
    scores = evidence.shift_scores(standings.leader, others, standings.start, cuts)
    tests = int(np.count_nonzero(scores)) or 1
    if scores.max() < ndtri(1 - _SHIFT_LEVEL / (2 * tests)):  # Bonferroni's correction
        return None
    return int(cuts[scores.max(axis=0).argmax()])


def _cuts(evidence: Evidence, start: int, period: float | None) -> np.ndarray:
    """Rows that lie ever closer together towards the end. They leave whole cycles after them."""
    positions = evidence.timeline.positions
    rows = len(positions)
    halvings = np.arange(1, 2 * math.log2(rows - start)) / 2
    kept = (rows - start) * np.append([0.9, 0.8], 0.5**halvings)
    cuts = rows - np.ceil(kept).astype(int)
    if period:
        end = positions[-1] + 0.5
        cycles = (end - positions[cuts]) / period
        is_slow = _FAST_CYCLES * period > end
        whole_cycles = positions.searchsorted(end - np.maximum(cycles.round(), 1) * period)
        cuts = np.where(is_slow & (cycles < 1), cuts, whole_cycles)
    cuts = first_rows_of_times(evidence.timeline, cuts)
    return cuts[cuts > start]
