"""What any file says of the value of its arms. Rows count from 0, and values are the file's own."""

from typing import NamedTuple, Protocol

import numpy as np

from tftrun.core.types import Array
from tftrun.data.timeline import Timeline
from tftrun.diagnosis.arms import LEAST_EVENTS
from tftrun.stats.intervals import Estimate


class Span(NamedTuple):
    """The last stretch of rows in which an arm was on offer, and how many rewards it has there."""

    start: int
    stop: int
    rewards: int


class Evidence(Protocol):
    arms: list[str]
    timeline: Timeline
    spans: list[Span]
    events: int | None
    """If every trial gave 0 or 1, how many gave the rarer of the two."""
    obstacle: str | None
    """Why the arms cannot be compared, if they cannot."""
    method: str
    """How the values are estimated, for a caption."""

    def value(self, arm: int) -> Estimate:
        """What always playing the arm would have paid on average, over the rows that offer it."""

    def details(self, arm: int) -> dict[str, object]:
        """Further columns for the arm's row in the table of estimates."""

    def mean_since(self, arm: int, start: int) -> float:
        """NaN if the arm has no reward from this row on."""

    def gap(self, arm: int, other: int, start: int, level: float) -> Estimate:
        """The arm's value less the other's, from this row on."""

    def shift_scores(self, arm: int, others: list[int], start: int, cuts: np.ndarray) -> Array:
        """Others × cuts: by how many standard errors the gap differs across the cut."""

    def sudden_shifts(self, arm: int, others: list[int], start: int) -> list[int]:
        """The rows from which a gap is far from its past, though too late for a cut to test."""


def current_arms(evidence: Evidence) -> list[int]:
    """Those that are still on offer at the end."""
    rows = len(evidence.timeline.times)
    return [arm for arm, span in enumerate(evidence.spans) if span.stop == rows]


def first_rows_of_times(timeline: Timeline, rows: np.ndarray) -> np.ndarray:
    """Move each row back to the first that has its time, since tied rows are in no order."""
    return np.unique(timeline.times.searchsorted(timeline.times[rows]))


def has_too_few_events(evidence: Evidence) -> bool:
    return evidence.events is not None and evidence.events < LEAST_EVENTS
