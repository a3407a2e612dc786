"""Splits cells into jobs, and carries one out."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from tftrun.cell import Cell, Config
from tftrun.engine.block import Block
from tftrun.engine.failures import explain, not_finite
from tftrun.engine.parameters import part_class
from tftrun.engine.source import source_digest
from tftrun.part import COMPILED
from tftrun.store.measurements import Measurements

COMPILED_STEPS = 2**20
INTERPRETED_STEPS = 2**12
MOST_RUNS = 2**12


class Job(NamedTuple):
    cell: Cell
    runs: range


def fingerprint(config: Config) -> str:
    """A digest of all that decides a cell's results, other than its config."""
    return source_digest(map(part_class, config.specs()))


def schedule(cells: Iterable[Cell]) -> Iterator[Job]:
    """Every job. Those that need a new kernel come first, so that workers compile side by side."""
    seen, queues = set(), []
    for cell in cells:
        queues.append(_split(cell))
        if (classes := tuple(spec["_target_"] for spec in cell.config.specs())) not in seen:
            seen.add(classes)
            yield next(queues[-1])
    yield from chain.from_iterable(queues)


def _split(cell: Cell) -> Iterator[Job]:
    """Blocks that are long enough to hide their set-up, and do not depend on the worker count."""
    config = cell.config
    fast = config.compile and all(part_class(spec) in COMPILED for spec in config.specs())
    budget = COMPILED_STEPS if fast else INTERPRETED_STEPS
    size = min(max(1, budget // config.steps), MOST_RUNS)
    for start in range(0, config.runs, size):
        yield Job(cell, range(start, min(start + size, config.runs)))


def work(job: Job) -> Measurements | str:
    """The job's results, or why there are none."""
    if fingerprint(job.cell.config) != job.cell.source:
        return "its source changed after the command began; run it again"
    with np.errstate(all="ignore"):  # as in compiled code: what matters is caught in the results
        block = Block(job.cell.config, job.runs)
        try:
            measured = block.play()
        except (Exception, SystemExit) as error:
            return explain(block, error)
    return not_finite(measured, job.runs) or measured
