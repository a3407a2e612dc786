"""Splits cells into jobs, and carries one out."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from tftrun.cell import Cell, Config, digest
from tftrun.engine.block import Block
from tftrun.engine.failures import explain, not_finite
from tftrun.engine.parameters import part_class
from tftrun.engine.source import source_digest
from tftrun.inputs import file_digest, once_per_version
from tftrun.part import COMPILED
from tftrun.store.measurements import Measurements

COMPILED_STEPS = 2**20
INTERPRETED_STEPS = 2**12
MOST_RUNS = 2**12


class Job(NamedTuple):
    cell: Cell
    runs: range


Result = Measurements | str
"""A job's measurements, or why there are none."""


def fingerprint(config: Config) -> str:
    """A digest of all that decides a cell's results, other than its config."""
    source = source_digest(map(part_class, config.specs()))
    files = [_input_digest(path) for path in config.inputs()]
    return digest([source, files]) if files else source


_input_digest = once_per_version(file_digest)
_threads = cache(ThreadpoolController)


def schedule(cells: Iterable[Cell]) -> Iterator[Job]:
    """Every job. Those that need a new kernel come first, so that workers compile side by side."""
    seen, queues = set(), []
    for cell in cells:
        queues.append(_split(cell))
        if (classes := tuple(spec["_target_"] for spec in cell.config.specs())) not in seen:
            seen.add(classes)
            yield next(queues[-1])
    yield from chain.from_iterable(queues)


def block_runs(config: Config) -> int:
    """Enough runs to hide a block's set-up. It does not depend on the worker count."""
    fast = config.compile and all(part_class(spec) in COMPILED for spec in config.specs())
    budget = COMPILED_STEPS if fast else INTERPRETED_STEPS
    budget *= min(max(1, config.runs * config.steps // (8 * budget)), 4)  # a large cell has plenty
    return min(max(1, budget // config.steps), MOST_RUNS, config.runs)


def _split(cell: Cell) -> Iterator[Job]:
    runs, size = cell.config.runs, block_runs(cell.config)
    return (Job(cell, range(start, min(start + size, runs))) for start in range(0, runs, size))


def work(job: Job) -> Result:
    if fingerprint(job.cell.config) != job.cell.source:
        return "its source or input changed after the command began; run it again"
    # One BLAS thread rounds alike in every process. Overflow is caught in the results.
    with _threads().limit(limits=1), np.errstate(all="ignore"):
        block = Block(job.cell.config, job.runs)
        try:
            measured = block.play()
        except (Exception, SystemExit) as error:
            return explain(block, error)
    return not_finite(measured, block) or measured
