"""Splits cells into jobs, and carries one out."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from tftrun.core.errors import InputError
from tftrun.core.files import portable
from tftrun.engine.block import Block
from tftrun.engine.block_size import block_runs
from tftrun.engine.checks.budget import has_users_code, share_check_seconds
from tftrun.engine.checks.randomness import GeneratorWatch, check_constructors
from tftrun.engine.checks.suite import check_block, check_failed_block
from tftrun.engine.errors import PartError
from tftrun.engine.failures import describe, explain, not_finite, with_classes
from tftrun.engine.fingerprint import data_files, fingerprint
from tftrun.engine.users.definitions import Definition
from tftrun.engine.users.recording import merge_inputs
from tftrun.engine.users.versions import file_version
from tftrun.engine.users.workspace import workspace
from tftrun.store.cell import Cell, Config, Input, is_of_world
from tftrun.store.measurements import Measurements


class Job(NamedTuple):
    """One block of a cell's runs."""

    cell: Cell
    runs: range
    check_seconds: float = 0.0
    """The time that it may spend on checking the user's parts."""
    definitions: Mapping[str, Definition] = {}
    """The classes that a worker cannot import, by target."""


Result = Measurements | str
"""A job's measurements, or why there are none."""

_thread_controller = cache(ThreadpoolController)


def schedule(cells: Sequence[Cell], played: Mapping[str, int]) -> Iterator[Job]:
    """The jobs that remain, given how many runs of each cell, by id, have been played.

    One job for each combination of classes comes first, so that workers compile side by side.
    """
    budgets = share_check_seconds([cell.config for cell in cells])
    seen = set()
    queues = []
    for cell, check_seconds in zip(cells, budgets, strict=True):
        jobs = _split(cell, played.get(cell.id, 0), check_seconds)
        queues.append(jobs)
        classes = tuple(spec["_target_"] for spec in cell.config.specs())
        if classes not in seen:
            seen.add(classes)
            yield from islice(jobs, 1)
    for jobs in queues:
        yield from jobs


def work(job: Job) -> Result:
    """Carry out a job in this process."""
    config = job.cell.config
    workspace().definitions.adopt(job.definitions)
    # One BLAS thread rounds alike in every process. Overflow is caught in the results.
    with _thread_controller().limit(limits=1), np.errstate(all="ignore"):
        try:
            if has_users_code(config):
                result = _play_and_check(job)
            else:
                result = _play(Block(config, job.runs))
        except InputError as error:  # from an import or a constructor that passed when planned
            return str(error)
    if fingerprint(config) != job.cell.fingerprint:
        return "its source or input changed after the command began; run it again"
    if isinstance(result, Measurements):
        result.inputs, _ = merge_inputs(_declared_inputs(config), result.inputs)
    return result


def changed_message(titles: set[str]) -> str:
    """Why a cell fails when these files change while it plays."""
    return f"{' and '.join(sorted(titles))} changed while it played; run the command again"


def _split(cell: Cell, first_run: int, check_seconds: float) -> Iterator[Job]:
    """Only the cell's first block gets time for checks."""
    total = cell.config.runs
    size = block_runs(cell.config)
    definitions = workspace().definitions_in(cell.config.specs())
    for start in range(first_run, total, size):
        runs = range(start, min(start + size, total))
        yield Job(cell, runs, check_seconds if start == 0 else 0.0, definitions)


def _play(block: Block) -> Result:
    try:
        measured = block.play()
    except (Exception, SystemExit) as error:
        return explain(block, error)
    return not_finite(measured, block) or measured


def _play_and_check(job: Job) -> Result:
    """Play a block that has a user's part, record what that code reads, and check it."""
    config = job.cell.config
    with workspace().playing(job.cell) as recording:
        watch = GeneratorWatch()
        block = Block(config, job.runs, watch)
        try:
            check_constructors(block)
            result = _play(block)
            if isinstance(result, str):
                check_failed_block(config)
                return result
            check_block(block, result, watch, job.check_seconds)
        except PartError as error:
            return with_classes(config, str(error))
        except (Exception, SystemExit) as error:
            return f"{describe(error)}, when a run was played again as Python to check it"
    if recording.changed:
        return changed_message(recording.changed)
    result.inputs = recording.inputs()
    return result


def _declared_inputs(config: Config) -> list[Input]:
    """The files that the cell's parts declare that they read."""
    return [
        Input(
            kind="file",
            name=portable(path),
            version=file_version(path),
            title=path.name,
            world=is_of_world(key),
        )
        for key, path in data_files(dict(config.keyed_specs())).items()
    ]
