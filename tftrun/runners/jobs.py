"""Carries out jobs. Those that meet the same path share the work of writing it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from tftrun.core.errors import InputError
from tftrun.core.files import portable
from tftrun.engine.block import Block, SharedPath
from tftrun.engine.checks.budget import has_users_code
from tftrun.engine.checks.randomness import GeneratorWatch, check_constructors
from tftrun.engine.checks.suite import check_block, check_failed_block
from tftrun.engine.errors import PartError
from tftrun.engine.failures import describe, explain, not_finite, with_classes
from tftrun.engine.fingerprint import data_files, fingerprint
from tftrun.engine.users.definitions import Definition
from tftrun.engine.users.recording import Recording, merge_inputs
from tftrun.engine.users.versions import file_version
from tftrun.engine.users.workspace import workspace
from tftrun.store.cell import Cell, Config, Input, is_of_world
from tftrun.store.measurements import Measurements


class Job(NamedTuple):
    """One block of a cell's runs."""

    cell: Cell
    runs: range
    world: str = ""
    """Jobs with the same runs of the same world meet the same path."""
    check_seconds: float = 0.0
    """The time that it may spend on checking the user's parts."""
    definitions: Mapping[str, Definition] = {}
    """The classes that a worker cannot import, by target."""


Result = Measurements | str
"""A job's measurements, or why there are none."""

_thread_controller = cache(ThreadpoolController)


class _Paths:
    """What a bundle's first job writes, for the others to take."""

    def __init__(self, is_wanted: bool) -> None:
        self.is_wanted = is_wanted
        self._written: dict[tuple[bool, int], SharedPath] = {}

    def supply(self, block: Block) -> None:
        if self.is_wanted and block.can_share_path():
            form = block.marks_changes, block.buffer.dimensions
            if form not in self._written:
                self._written[form] = block.write_whole_path()
            block.take_path(self._written[form])

    def discard(self) -> None:
        self._written = {}


def work(bundle: Sequence[Job]) -> Iterator[Result]:
    """Carry out, in this process, jobs that meet the same path."""
    paths = _Paths(is_wanted=len(bundle) > 1)
    for job in bundle:
        result = _carry_out(job, paths)
        if isinstance(result, str):  # if its drift is to blame, the next cell must find that too
            paths.discard()
        yield result


def _carry_out(job: Job, paths: _Paths) -> Result:
    config = job.cell.config
    workspace().definitions.adopt(job.definitions)
    # One BLAS thread rounds alike in every process. Overflow is caught in the results.
    with _thread_controller().limit(limits=1), np.errstate(all="ignore"):
        try:
            if has_users_code(config):
                result = _play_and_check(job, paths)
            else:
                result = _play(Block(config, job.runs), paths.supply)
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


def _play(block: Block, supply_path: Callable[[Block], None]) -> Result:
    try:
        supply_path(block)
        measured = block.play()
    except (Exception, SystemExit) as error:
        return explain(block, error)
    return not_finite(measured, block) or measured


def _play_and_check(job: Job, paths: _Paths) -> Result:
    """Play a block that has a user's part, record what that code reads, and check it."""
    config = job.cell.config
    with workspace().playing(job.cell) as recording:
        watch = GeneratorWatch()
        block = Block(config, job.runs, watch)
        try:
            check_constructors(block)
            result = _play(block, partial(_supply_recorded, paths, recording))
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


def _supply_recorded(paths: _Paths, recording: Recording, block: Block) -> None:
    """Each cell must record for itself what the world reads, so such a path is not passed on."""
    uses = recording.uses
    paths.supply(block)
    if recording.uses > uses:
        paths.discard()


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
