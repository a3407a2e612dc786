"""Plays one block of a cell's runs: the unit of work that a process is given."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tftrun.core.capabilities import Recorded
from tftrun.core.env import previews
from tftrun.core.errors import InputError, suggestion
from tftrun.core.metric import Metric
from tftrun.core.part import is_built_in
from tftrun.core.types import Array
from tftrun.engine.accumulator import Accumulator, add_columns
from tftrun.engine.assemble import Parts, assemble, assemble_world
from tftrun.engine.buffer import MOST_SHARED_VALUES, Buffer, empty_path
from tftrun.engine.changes import MarkingDrift, connect_readers, needs_marking
from tftrun.engine.compiled_world import WithCompiledWorld, can_compile_world
from tftrun.engine.description import describe
from tftrun.engine.errors import PartError, PlayError, Position
from tftrun.engine.in_lanes import InLanes, suits_lanes
from tftrun.engine.jit.lanes import UnsupportedError
from tftrun.engine.jit.layout import NotCompiledError
from tftrun.engine.loop import PathViewer, PathWriter, Player
from tftrun.engine.stages import Compiled, Interpreted, LoopStage, RootT, Watch, unwatched
from tftrun.engine.step_log import StepLog
from tftrun.engine.stopwatch import Stopwatch
from tftrun.engine.streams import StreamPair, streams_of
from tftrun.engine.terms import terms_with_streams
from tftrun.store.cell import Config
from tftrun.store.measurements import Measurements

RunColumns = list[dict[str, float]]
"""What each metric worked out after one run."""


class SharedPath(NamedTuple):
    path: Array
    marks: NDArray[np.bool_]
    compiled: bool
    """Whether a kernel wrote it."""


class Block:
    def __init__(
        self, config: Config, runs: range, watch: Watch = unwatched, users_metrics: bool = True
    ) -> None:
        self.config = config
        self.runs = runs
        self.watch = watch
        self.users_metrics = users_metrics
        self.terms = terms_with_streams(config.drift)
        self.streams = streams_of(config.seed, runs, self.terms)
        self.rngs = {key: stream.rng for key, stream in self.streams.items()}
        parts = self._first_parts = self._assemble()
        self.description = describe(parts)
        self.task = parts.task
        self.buffer = Buffer(config.steps, parts)
        self.marks_changes = needs_marking(parts)
        replayed = Recorded in parts.env.capabilities()
        self.accumulator = Accumulator(config, parts.metrics, runs, replayed, self.buffer)
        self.compiled = config.compile
        """Whether all that has been prepared so far runs compiled."""
        self.opening = np.zeros((0, 0))
        """The gauges of the first run, by step, as far as the buffer holds them."""
        self.seconds = 0.0
        """Spent playing, and not compiling."""
        self._has_path = False

    def path_writer(self) -> PathWriter:
        drift, env = assemble_world(self.config.specs_by_role(), self.config.steps, self.rngs)
        if self.marks_changes:
            drift = MarkingDrift(drift, env, self.buffer)
        stream = reduce(StreamPair, [self.streams[key] for key in ("drift", *self.terms)])
        return PathWriter(drift, stream, self.buffer)

    def player(self, parts: Parts | None = None) -> Player:
        parts = parts or self._assemble()
        connect_readers(parts, self.buffer)
        return Player(parts, self.streams["env"], self.streams["agent"], self.buffer)

    def prepare(self, make: Callable[[], RootT], as_python: bool = False) -> LoopStage[RootT]:
        """A stage of the loop, compiled if it may be and all of its parts can be."""
        root = make()
        if self.config.compile and not as_python:
            with suppress(NotCompiledError):
                return Compiled(root, self.runs, self.watch)
        self.compiled = False
        return Interpreted(root, self.runs, self.watch, make)

    def can_share_path(self) -> bool:
        whole_block = len(self.runs) * self.buffer.steps * self.buffer.dimensions
        fits = max(whole_block, self.buffer.values_per_run()) <= MOST_SHARED_VALUES
        is_in_stretches = self.buffer.stretch < self.buffer.steps
        would_see_more = is_in_stretches and previews(self._first_parts.env)
        return fits and not would_see_more

    def write_whole_path(self) -> SharedPath:
        """The path of every run, which any cell in the same world can take."""
        runs, steps = len(self.runs), self.config.steps
        self.buffer.take_path(*empty_path(runs, steps, self.buffer.dimensions))
        write_path = self.prepare(self.path_writer)
        write_path(0, runs, 1, steps)
        return SharedPath(self.buffer.path, self.buffer.marks, self.compiled)

    def take_path(self, shared: SharedPath) -> None:
        may_change_it = not is_built_in(self._first_parts.env)
        self.buffer.take_path(shared.path.copy() if may_change_it else shared.path, shared.marks)
        self.compiled &= shared.compiled
        self._has_path = True

    def play(self) -> Measurements:
        play = self._in_lanes() or self._one_at_a_time()
        play.stopwatch = stopwatch = Stopwatch()
        write_path = None if self._has_path else self.prepare(self.path_writer)
        accumulate = self.prepare(lambda: self.accumulator)
        slots, _, rows = self.buffer.readings.shape
        runs, steps = len(self.runs), self.config.steps
        has_run_columns = any(metric.has_run_columns for metric in self.accumulator.metrics)
        by_run: list[RunColumns] = []
        log = StepLog(self.config, self.runs)

        began = time.perf_counter()
        for run in range(0, runs, slots):
            for first in range(1, steps + 1, rows):
                batch = run, min(slots, runs - run), first, min(rows, steps + 1 - first)
                if write_path:
                    write_path(*batch)
                play(*batch)
                if run == 0 and first == 1:
                    self.opening = self.buffer.readings[0].copy()
                log.take(self.buffer.readings, *batch)
                accumulate(*batch)
            if has_run_columns:  # then the buffer holds one run at a time
                parts = play.current().parts
                with self._after(run):
                    by_run.append([metric.run_columns(parts.env) for metric in parts.metrics])
        self.seconds = time.perf_counter() - began

        with self._after(runs - 1):
            measured = self._measurements(by_run)
        measured.log = [log.values] if log.values.size else []
        measured.timing = stopwatch.timing(
            compiled=not isinstance(play, Interpreted), in_lanes=isinstance(play, InLanes)
        )
        return measured

    def _in_lanes(self) -> InLanes | None:
        parts = self._first_parts  # which lanes leave as they are
        if self.config.compile and suits_lanes(parts, self.buffer, len(self.runs)):
            with suppress(UnsupportedError):
                return InLanes(self.player(parts), self.runs, self.watch)
        return None

    def _one_at_a_time(self) -> LoopStage[Player]:
        play = self.prepare(self.player)
        has_python_part = self.config.compile and isinstance(play, Interpreted)
        if has_python_part and can_compile_world(play.root.parts):
            return WithCompiledWorld(play.root, self.runs, self.watch, self.player)
        return play

    def check_paths(self) -> None:
        """Show each run's path to an environment that may refuse it, without playing."""
        env = self._assemble().env
        viewer = PathViewer(env, self.streams["env"], self.buffer)
        write_path = self.prepare(self.path_writer)
        show_path = self.prepare(lambda: viewer) if is_built_in(env) else None
        for run in range(len(self.runs)):
            write_path(run, 1, 1, self.config.steps)
            if show_path:
                with suppress(PlayError):  # compiled code does not say why, but Python will
                    show_path(run, 1, 1, self.config.steps)
                    continue
            viewer.start(run)
            try:
                env.preview(self.buffer.path[self.buffer.path_slot()])
            except ValueError as error:
                names = f"env={self.config.env['name']} drift={self.config.drift['name']}"
                raise InputError(f"{names}: {error} in run {run}") from None

    def _assemble(self) -> Parts:
        return assemble(self.config, self.rngs, self.users_metrics)

    def _measurements(self, by_run: list[RunColumns]) -> Measurements:
        measured = self.accumulator.measurements()
        if by_run:
            for at, metric in enumerate(self.accumulator.metrics):
                rows = [run[at] for run in by_run]
                columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
                add_columns(measured.rows[0], columns, metric)
        column_names = list(measured.rows[0])
        for metric in self.accumulator.metrics:
            _check_labels(metric, [*column_names, *measured.curves])
            _check_pairs(metric, "averaged_over", "column", column_names)
            _check_pairs(metric, "waits_for", "curve", measured.curves)
        _check_name("the world's ranked_by", self.description.ranked_by, "column", column_names)
        measured.compiled = self.compiled
        measured.description = self.description
        return measured

    @contextmanager
    def _after(self, run: int) -> Iterator[None]:
        """Places what a metric raises once this run of the block has ended."""
        try:
            yield
        except PartError:
            raise
        except (Exception, SystemExit) as error:
            position = Position(self.runs[run], self.config.steps)
            raise PlayError(error, position, self.accumulator.metrics) from error


def _check_pairs(metric: Metric, attribute: str, kind: str, recorded: list[str]) -> None:
    pairs = getattr(metric, attribute)
    for name in (*pairs, *pairs.values()):
        _check_name(f"{type(metric).__name__}'s {attribute}", name, kind, recorded)


def _check_name(declaration: str, name: str, kind: str, recorded: list[str]) -> None:
    if name not in recorded:
        raise PartError(
            f"{declaration} names '{name}', which is not a {kind}; {suggestion(name, recorded)}"
        )


def _check_labels(metric: Metric, recorded: list[str]) -> None:
    """A mistyped name would silently take its column out of the report."""
    for name in metric.labels or ():
        if name not in recorded:
            raise PartError(
                f"{type(metric).__name__} has a label for '{name}', which is not a column; "
                f"{suggestion(name, recorded)}"
            )
