"""Splits cells into jobs, in an order that puts those in the same world next to each other."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice, zip_longest

from tftrun.engine.block_size import block_runs
from tftrun.engine.checks.budget import share_check_seconds
from tftrun.engine.users.workspace import workspace
from tftrun.runners.jobs import Job
from tftrun.store.cell import Cell, digest

MOST_OPEN_BYTES = 2**27
"""For the results of the cells that are played turn about, which wait in memory until they end."""


def schedule(
    cells: Sequence[Cell], played: Mapping[str, int], size_of: Callable[[Cell], float]
) -> Iterator[Job]:
    """The jobs that remain, given how many runs of each cell, by id, have been played."""
    budgets = share_check_seconds([cell.config for cell in cells])
    by_world: defaultdict[tuple[str, int], list[tuple[Cell, float]]] = defaultdict(list)
    for cell, check_seconds in zip(cells, budgets, strict=True):
        by_world[_world_of(cell), block_runs(cell.config)].append((cell, check_seconds))

    for (world, size), members in by_world.items():
        queues: list[Iterator[Job]] = []
        open_bytes = 0.0
        for cell, check_seconds in members:
            open_bytes += size_of(cell)
            if queues and open_bytes > MOST_OPEN_BYTES:
                yield from _turn_about(queues)
                queues, open_bytes = [], size_of(cell)
            queues.append(_split(cell, world, size, played.get(cell.id, 0), check_seconds))
        yield from _turn_about(queues)


def bundles(jobs: Iterable[Job], most: Callable[[], int]) -> Iterator[list[Job]]:
    """Neighbours that meet the same path, up to `most()` of them at a time."""
    for _, neighbours in groupby(jobs, key=lambda job: (job.world, job.runs)):
        while bundle := list(islice(neighbours, most())):
            yield bundle


def _world_of(cell: Cell) -> str:
    """A digest of all that decides the path of a run."""
    config = cell.config
    return digest([config.env, config.drift, config.steps, config.seed, config.compile])


def _split(
    cell: Cell, world: str, size: int, first_run: int, check_seconds: float
) -> Iterator[Job]:
    """Only the cell's first block gets time for checks."""
    total = cell.config.runs
    definitions = workspace().definitions_in(cell.config.specs())
    for start in range(first_run, total, size):
        runs = range(start, min(start + size, total))
        yield Job(cell, runs, world, check_seconds if start == 0 else 0.0, definitions)


def _turn_about(queues: list[Iterator[Job]]) -> Iterator[Job]:
    """A block of each cell at a time. Each round begins with another cell, so that workers compile
    different kernels side by side."""
    for number, jobs in enumerate(zip_longest(*queues)):
        turn = deque(filter(None, jobs))
        turn.rotate(-number)
        yield from turn
