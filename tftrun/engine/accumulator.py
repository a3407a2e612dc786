"""Reduces a block's gauges as they are played, so that memory does not grow with the steps."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tftrun.core.compiled import compiled
from tftrun.core.metric import Averages, Metric
from tftrun.core.types import Array
from tftrun.engine.buffer import Buffer
from tftrun.engine.errors import PartError
from tftrun.store.cell import Config
from tftrun.store.measurements import Measurements

TIME_BLOCKS = 20
"""How many equal parts a recording is split into, for its intervals."""
INDEX_COLUMNS = ("cell", "study", "stage", "world", "label", "run")


def add_columns(columns: dict[str, Array], new: Mapping[str, Array], metric: Metric) -> None:
    """Add a metric's columns, unless one has a name that results already use."""
    taken = new.keys() & {*columns, *Config.model_fields, *INDEX_COLUMNS}
    if taken:
        raise PartError(
            f"{type(metric).__name__} needs another name for '{min(taken)}', which results have"
        )
    columns.update(new)


@compiled
class Accumulator:
    """Sums of every gauge for each run, and the mean and spread of the curves across runs.

    A run is summed in segments, cut so that whatever is needed later is a sum of whole segments:
    each window of `Averages`, each block of time, and the last step of each block. There is one
    block of time, unless every run replays one recording.

    `start`, `play` and what they call are compiled. The other methods run as Python.
    """

    outlives_run = True
    gains_by_unrolling = False

    def __init__(
        self, config: Config, metrics: Sequence[Metric], runs: range, replayed: bool, buffer: Buffer
    ) -> None:
        steps = config.steps
        self.buffer = buffer
        self.metrics = metrics
        self.gauge_rows, width = _gauge_rows(metrics)
        self.width = width
        """How many of the buffer's rows are the metrics'."""
        curves = _curve_rows(metrics, self.gauge_rows)
        self.curve_names = list(curves)
        self.curve_rows = np.array(list(curves.values()), dtype=np.uintp)
        self.is_averaged = np.ones(width)
        """By row: 1 if a curve shows the gauge's mean, and 0 if it shows its latest value."""
        for metric in metrics:
            for name in metric.cumulative:
                self.is_averaged[self.gauge_rows[name]] = 0

        self.replayed = replayed
        self.block_ends = _evenly_spaced(steps, TIME_BLOCKS if replayed else 1).tolist()
        before_block_ends = [end - 1 for end in self.block_ends]
        cuts = [steps // 2, steps * 9 // 10, *self.block_ends, *before_block_ends]
        self.segment_ends = np.sort(cuts)
        self.sums = np.zeros((len(runs), len(self.segment_ends), width))

        self.recorded_steps = _evenly_spaced(steps, config.points)
        self.records_every_step = len(self.recorded_steps) == steps
        self.steps_per_point = np.diff(self.recorded_steps, prepend=0)
        self.pending = np.zeros(len(curves))
        """Each curve's sum since the last recorded step. Sampling would alias a periodic drift."""
        self.mean = np.zeros((len(curves), len(self.recorded_steps)))
        self.squares = np.zeros_like(self.mean)
        """The summed squared deviations from `mean`."""
        traces_left = max(0, config.traces - runs.start)
        self.traces = np.zeros((min(len(runs), traces_left), *self.mean.shape))
        self.run = 0
        self.next_point = 0

    def start(self, run: int) -> None:
        self.run = run
        self.next_point = 0

    def play(self, slot: int, first: int, steps: int) -> None:
        """Take in the readings that a slot of the buffer holds, which begin at step `first`."""
        for start in range(0, steps, self.buffer.stretch):
            length = min(self.buffer.stretch, steps - start)
            self._take_stretch(self.buffer.readings[slot], start, first - 1 + start, length)

    def _take_stretch(self, readings: Array, start: int, steps_before: int, steps: int) -> None:
        begin = 0
        for segment in range(len(self.segment_ends)):
            end = min(self.segment_ends[segment] - steps_before, steps)
            if end > begin:
                for row in range(self.width):
                    values = readings[row][start + begin : start + end]
                    self.sums[self.run, segment, row] += _sum(values)
                begin = end

        points = 0
        for curve in range(len(self.mean)):
            values = readings[self.curve_rows[curve]][start:]
            if self.records_every_step:
                points = steps
            else:
                points = self._downsample(curve, values[:steps], steps_before)
            self._update_curve(curve, values[:points])
        self.next_point += points

    def _downsample(self, curve: int, values: Array, steps_before: int) -> int:
        """Overwrite the front of `values` with the curve's next points, and return how many."""
        is_averaged = self.is_averaged[self.curve_rows[curve]]
        points = 0
        begin = 0
        for point in range(self.next_point, len(self.recorded_steps)):
            end = self.recorded_steps[point] - steps_before
            self.pending[curve] += _sum(values[begin:end])
            if end > len(values):  # the rest of this point's steps come in a later call
                break
            mean = self.pending[curve] / self.steps_per_point[point]
            values[points] = mean if is_averaged else values[end - 1]
            self.pending[curve] = 0.0
            points += 1
            begin = end
        return points

    def _update_curve(self, curve: int, values: Array) -> None:
        """Welford's update of the curve's next points."""
        mean = self.mean[curve][self.next_point :]
        squares = self.squares[curve][self.next_point :]
        weight = 1 / (self.run + 1)
        for i in range(len(values)):
            deviation = values[i] - mean[i]
            mean[i] += deviation * weight
            squares[i] += deviation * (values[i] - mean[i])
        if self.run < len(self.traces):
            for i in range(len(values)):
                self.traces[self.run, curve, self.next_point + i] = values[i]

    def measurements(self) -> Measurements:
        """What the block adds to its cell."""
        return Measurements(
            rows=[self._columns()],
            steps=self.recorded_steps,
            curves=self.curve_names,
            mean=self.mean.T,
            squares=self.squares.T,
            traces=self.traces.swapaxes(1, 2),
            blocks=self._columns_by_time_block() if self.replayed else None,
        )

    def _columns(self) -> dict[str, Array]:
        steps = self.segment_ends[-1]
        averages = Averages(
            whole=self._means_after(0),
            second_half=self._means_after(steps // 2),
            last_tenth=self._means_after(steps * 9 // 10),
            last_step=self._means_after(steps - 1),
        )
        columns: dict[str, Array] = {}
        for metric in self.metrics:
            for name, values in metric.columns(averages).items():
                if values.ndim == 2:
                    new = {_element_name(name, i): column for i, column in enumerate(values.T)}
                else:
                    new = {name: values}
                add_columns(columns, new, metric)
        # A view would keep all the averages in memory.
        return {name: np.array(values) for name, values in columns.items()}

    def _means_after(self, step: int) -> dict[str, Array]:
        """By gauge, each run's mean over the steps that follow this one."""
        steps = self.segment_ends[-1]
        means = self._sums_between(step, steps) / (steps - step)
        return {name: means[:, rows] for name, rows in self.gauge_rows.items()}

    def _sums_between(self, after: int, last: int) -> Array:
        """Each run's sum of each gauge, from step `after + 1` to step `last`."""
        is_within = (after < self.segment_ends) & (self.segment_ends <= last)
        return self.sums[:, is_within].sum(axis=1)

    def _columns_by_time_block(self) -> dict[str, Array]:
        """For each additive column, what each block of time would give if it were the whole run."""
        steps = self.segment_ends[-1]
        spans = list(pairwise([0, *self.block_ends]))
        lengths = np.diff(spans)
        sums = np.array([self._sums_between(after, last).mean(axis=0) for after, last in spans])
        means = sums / lengths
        at_ends = np.array([self._sums_between(last - 1, last).mean(axis=0) for _, last in spans])
        totals = np.diff(at_ends, axis=0, prepend=0) * steps / lengths

        columns = {}
        for metric in self.metrics:
            for name in metric.additive:
                values = totals if name in metric.cumulative else means
                columns[name] = values[:, self.gauge_rows[name]]
        return columns


@compiled
def _sum(values: Array) -> float:
    """Four sums side by side, so that no addition waits for the one before."""
    a = b = c = d = 0.0
    fours = len(values) // 4
    for i in range(fours):
        a += values[4 * i]
        b += values[4 * i + 1]
        c += values[4 * i + 2]
        d += values[4 * i + 3]
    for i in range(4 * fours, len(values)):
        a += values[i]
    return (a + b) + (c + d)


def _evenly_spaced(steps: int, most: int) -> NDArray[np.int64]:
    """At most this many evenly spaced steps, ending with the last."""
    count = min(steps, most)
    return np.arange(1, count + 1) * steps // count


def _gauge_rows(metrics: Sequence[Metric]) -> tuple[dict[str, int | slice], int]:
    """Each gauge's row in the buffer's readings, or rows if it is a vector; and their number."""
    rows: dict[str, int | slice] = {}
    width = 0
    for metric in metrics:
        for name in metric.gauges:
            value = getattr(metric, name)
            if np.ndim(value) == 0:
                rows[name] = width
                width += 1
            else:
                rows[name] = slice(width, width + len(value))
                width += len(value)
    return rows, width


def _curve_rows(metrics: Sequence[Metric], gauge_rows: Mapping[str, int | slice]) -> dict[str, int]:
    """Each curve's row in the buffer's readings. A vector gives a curve for each element."""
    curves = {}
    for metric in metrics:
        for name in metric.gauges:
            if name not in metric.curves:
                continue
            rows = gauge_rows[name]
            if isinstance(rows, slice):
                for index, row in enumerate(range(rows.start, rows.stop)):
                    curves[_element_name(name, index)] = row
            else:
                curves[name] = rows
    return curves


def _element_name(vector: str, index: int) -> str:
    return f"{vector}_{index}"
