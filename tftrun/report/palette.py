"""One colour-blind-safe look for each series, kept throughout a report."""

from collections.abc import Iterable
from itertools import count
from typing import Any, NamedTuple

COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),  # Okabe and Ito
    *("#332288", "#999933", "#882255", "#777777"),  # Tol
)
MARKERS = "osD^vPX*<>"
DASHES = ("-", (0, (6, 1.5)), (0, (1, 1)), (0, (4, 1, 1, 1)))


class Look(NamedTuple):
    colour: str
    marker: str
    dashes: Any


def looks(figures: Iterable[list[str]]) -> dict[str, Look]:
    """Given each figure's series, give every series the first look that none beside it has."""
    neighbours: dict[str, set[str]] = {}
    for series in figures:
        for name in series:
            neighbours.setdefault(name, set()).update(series)
    chosen: dict[str, int] = {}
    for name, others in neighbours.items():
        taken = {chosen[other] for other in others if other in chosen}
        chosen[name] = next(index for index in count() if index not in taken)
    size = len(COLOURS)
    return {
        name: Look(COLOURS[i % size], MARKERS[(i + i // size) % size], DASHES[i // size % 4])
        for name, i in chosen.items()
    }
