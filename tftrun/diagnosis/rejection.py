"""Turns a randomised log into a table on which any learner can be replayed.

In rejection replay (Li et al. 2011) a learner chooses an arm, the log's rows are rejected until
one has that arm, and the learner gets its reward. Here the log is first cut into rounds, each just
long enough to hold every arm. A step is a round, so all learners meet the same steps and can be
compared in pairs.
"""

import numpy as np

from tftrun.diagnosis.contest import Steps
from tftrun.diagnosis.log_evidence import LogEvidence
from tftrun.stats.weighted import Weighted

_THINNED_PULLS = 200
"""Propensities are evened out over this many pulls of an arm at a time."""


def rounds(evidence: LogEvidence, arms: list[int], seed: int) -> Steps:
    """Each arm's first reward in each round, from when all these arms were on offer."""
    rng = np.random.default_rng(seed)
    start = max(evidence.spans[arm].start for arm in arms)
    times = evidence.timeline.times
    # Rows that share a time may be sorted by arm or by reward, so they are shuffled.
    place_of_row = np.empty(len(times), int)
    place_of_row[np.lexsort((rng.random(len(times)), times))] = np.arange(len(times))

    places, rewards = [], []
    for arm in arms:
        pulls = evidence.pulls[arm].since(start)
        kept = _thinned(pulls, rng)
        order = place_of_row[pulls.rows[kept]].argsort()
        places.append(place_of_row[pulls.rows[kept]][order])
        rewards.append(pulls.rewards[kept][order])

    starts = _round_starts(places, start, len(times))
    columns = [paid[at.searchsorted(starts)] for at, paid in zip(places, rewards, strict=True)]
    return Steps([evidence.arms[arm] for arm in arms], starts, np.column_stack(columns))


def _thinned(pulls: Weighted, rng: np.random.Generator) -> np.ndarray:
    """Which pulls to keep, so that each row had the same chance of giving one as its neighbours.

    Propensities may have depended on who the row was about.
    """
    group = np.arange(len(pulls.rows)) // _THINNED_PULLS
    heaviest = np.zeros(len(pulls.rows) // _THINNED_PULLS + 1)
    np.maximum.at(heaviest, group, pulls.weights)
    return rng.random(len(group)) * heaviest[group] < pulls.weights


def _round_starts(places: list[np.ndarray], start: int, end: int) -> np.ndarray:
    """`places` has the rows of each arm. The rows after the last whole round are left out."""
    # A round from row i lasts until the next pull of whichever arm comes latest.
    last_row = np.zeros(end + 1, int)
    for rows in places:
        np.maximum.at(last_row, np.append(0, rows + 1), np.append(rows, end))
    last_row = np.maximum.accumulate(last_row)

    starts = []
    while last_row[start] < end:
        starts.append(start)
        start = int(last_row[start]) + 1
    return np.array(starts, int)
