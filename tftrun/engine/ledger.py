"""Reduces a block's gauges as they are read, so that memory does not grow with the steps."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tftrun.cell import Config
from tftrun.engine.views import Attributes
from tftrun.metrics.base import Averages, Metric
from tftrun.part import Array, compiled
from tftrun.store.measurements import Measurements

TIME_BLOCKS = 20


def recorded_steps(steps: int, points: int) -> NDArray[np.int64]:
    """At most `points` evenly spaced steps, ending with the last."""
    count = min(steps, points)
    return np.arange(1, count + 1) * steps // count


@compiled
class Ledger:
    """Sums of every gauge for each run, and the mean and spread of the curves across runs.

    A run is summed in stretches, which end at its half, at its ninth tenth, and before and at the
    last step of each block of time. Each window of `Averages` is a suffix of them. There is one
    block, unless every run replays one recording.
    """

    outlives_run = True

    def __init__(
        self, config: Config, metrics: Sequence[Metric], runs: range, replayed: bool
    ) -> None:
        steps = config.steps
        self.metrics = metrics
        self.places: dict[str, int | slice] = {}
        curves: dict[str, int] = {}
        width = 0
        for metric in metrics:
            for name in metric.gauges:
                shape = np.shape(getattr(metric, name))
                self.places[name] = slice(width, width + shape[0]) if shape else width
                if name in metric.curves:
                    curves |= _spread(name, np.arange(width, width + shape[0]) if shape else width)
                width += shape[0] if shape else 1
        self.curve_names = list(curves)
        self.curve_gauges = np.array(list(curves.values()), dtype=np.uintp)
        self.averaged = np.ones(width)
        for name in (name for metric in metrics for name in metric.cumulative):
            self.averaged[self.places[name]] = 0
        self.pending = np.zeros(width)
        """Each gauge's sum since the last recorded step. Sampling would alias a periodic drift."""

        self.replayed = replayed
        self.block_ends = ends = recorded_steps(steps, TIME_BLOCKS if replayed else 1).tolist()
        self.ends = np.sort([steps // 2, steps * 9 // 10, *ends, *(end - 1 for end in ends)])
        self.sums = np.zeros((len(runs), len(self.ends), width))
        self.recorded = recorded_steps(steps, config.points)
        self.shares = 1 / np.diff(self.recorded, prepend=0)
        self.mean = np.zeros((len(self.recorded), len(curves)))
        self.squares = np.zeros_like(self.mean)
        traced = min(len(runs), max(0, config.traces - runs.start))
        self.traces = np.zeros((traced, *self.mean.shape))
        self.run = self.stretch = self.point = self.steps_played = 0
        self.weight = 1.0

    def open(self, run: int) -> None:
        self.run = run
        self.weight = 1 / (run + 1)
        self.stretch = self.point = self.steps_played = 0

    def enter(self, t: int, gauges: Attributes) -> None:
        self.steps_played = t
        while t > self.ends[self.stretch]:
            self.stretch += 1
        sums, pending = self.sums[self.run, self.stretch], self.pending
        for gauge in range(len(pending)):
            sums[gauge] += gauges[gauge]
            pending[gauge] = pending[gauge] * self.averaged[gauge] + gauges[gauge]
        if t == self.recorded[self.point]:
            self.record(self.point)
            self.point += 1

    def record(self, point: int) -> None:
        mean, squares, share = self.mean[point], self.squares[point], self.shares[point]
        run, weight = self.run, self.weight
        for curve in range(len(mean)):
            gauge = self.curve_gauges[curve]
            value = self.pending[gauge] * (share if self.averaged[gauge] else 1.0)
            surprise = value - mean[curve]  # Welford's update
            mean[curve] += surprise * weight
            squares[curve] += surprise * (value - mean[curve])
            if run < len(self.traces):
                self.traces[run, point, curve] = value
        self.pending.fill(0.0)

    def measurements(self) -> Measurements:
        """What the block adds to its cell."""
        steps = self.ends[-1]
        windows = []
        for skipped in (0, steps // 2, steps * 9 // 10, steps - 1):
            means = self.between(skipped, steps) / (steps - skipped)
            windows.append({name: means[:, place] for name, place in self.places.items()})
        columns: dict[str, Array] = {}
        for metric in self.metrics:
            for name, values in metric.columns(Averages(*windows)).items():
                columns |= _spread(name, values.T) if values.ndim == 2 else {name: values}
        curves = self.recorded, self.curve_names, self.mean, self.squares, self.traces
        return Measurements([columns], *curves, self.blocks() if self.replayed else None)

    def between(self, skipped: int, last: int) -> Array:
        """Each run's sum of each gauge, over these steps."""
        return self.sums[:, (skipped < self.ends) & (self.ends <= last)].sum(axis=1)

    def blocks(self) -> dict[str, Array]:
        """For each column that is a sum over time: what each block would give for the whole."""
        spans = list(pairwise([0, *self.block_ends]))
        sums = np.array([self.between(*span).mean(axis=0) for span in spans])
        reached = np.array([self.between(end - 1, end).mean(axis=0) for _, end in spans])
        lengths = np.diff(spans)
        means, totals = (
            sums / lengths,
            np.diff(reached, axis=0, prepend=0) * self.ends[-1] / lengths,
        )
        return {
            name: (totals if name in metric.cumulative else means)[:, self.places[name]]
            for metric in self.metrics
            for name in metric.additive
        }


def _spread(name: str, values: "NDArray | int") -> dict:
    """Give each element of a vector its own name: `tempo_arm_0`, `tempo_arm_1`, ..."""
    if isinstance(values, int):
        return {name: values}
    return {f"{name}_{index}": value for index, value in enumerate(values)}
