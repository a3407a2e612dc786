"""Finds the cycles in a series that may also wander, and may have gaps in time.

A cycle is a peak of the periodogram that stands above its neighbours, whatever mix of white noise,
AR(1) noise and a walk they come from. The strongest is taken out with its harmonics, which also
takes out the aliases that gaps give it, and the search is repeated.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.fft import next_fast_len, rfft
from scipy.signal import find_peaks
from scipy.special import softmax

from tftrun.core.types import Array
from tftrun.stats.noise import spectral_shapes
from tftrun.stats.series import LEAST_VARIANCE, Series

_LEAST_CYCLES = 2.9
"""A period must fit into the series about three times."""
_FIRST_PEAK = math.ceil(2 * _LEAST_CYCLES)
_RED = 8
"""A series moves slowly if its longest periods have this many times the median power."""
_FAINTEST = 0.01
"""A cycle with less than this share of the series' deviation is not listed."""
_MOST_ROUNDS = 5
_MOST_HARMONICS = 12
_MOST_CELLS = 2**20
_NEIGHBOURS = 40
"""The frequencies on each side that a peak is compared with."""
_CANDIDATES = 6
_HARMONIC_LEVEL = 0.01
_FUNDAMENTAL_LEVEL = 0.001
"""These two are for single tests, at frequencies that a cycle points to."""
_WEAKEST_FUNDAMENTAL = 0.05
"""As a share of the power of its strongest harmonic."""
_SAME_CYCLE = 0.25
"""A weaker peak within this share of a cycle's frequency only shows that the cycle is uneven."""
_PHASES = 4096
_FIT_ROUNDS = 4
_LONG = 100_000
"""A series this long places a frequency well enough in two rounds."""


class Cycle(NamedTuple):
    period: float
    amplitude: float
    """That of a sine with the same variance."""


def find_cycles(series: Series, level: float) -> tuple[list[Cycle], Array]:
    """The cycles, strongest first, and their sum. `level` is the chance of any false one."""
    rest = series.minus(series.trend())
    waves = np.zeros(len(series.values))
    cycles: list[Cycle] = []
    for _ in range(_MOST_ROUNDS):
        periodogram = Periodogram(rest)
        peak = periodogram.strongest_peak(level)
        if peak is None:
            break
        frequency, harmonics = periodogram.family(peak)
        frequency, wave = _fit_wave(rest, frequency / periodogram.span, harmonics)
        waves += wave
        rest = rest.minus(wave)
        rest = rest.minus(rest.trend())
        cycle = Cycle(period=1 / frequency, amplitude=math.sqrt(2) * float(wave.std()))
        is_new = not any(_belongs_to(cycle, earlier) for earlier in cycles)
        if is_new and cycle.amplitude > _FAINTEST * series.values.std():
            cycles.append(cycle)
    return sorted(cycles, key=lambda cycle: -cycle.amplitude), waves - waves.mean()


def _belongs_to(cycle: Cycle, earlier: Cycle) -> bool:
    ratio = earlier.period / cycle.period
    is_harmonic = ratio > 1 and abs(ratio / round(ratio) - 1) < 0.02
    is_faint = cycle.amplitude < earlier.amplitude / 3
    is_beside = abs(ratio - 1) < _SAME_CYCLE and cycle.amplitude < 0.8 * earlier.amplitude
    return is_beside or (is_harmonic and is_faint)


class Periodogram:
    """Frequencies are in cycles over the whole span. Power is known at every half of one."""

    def __init__(self, series: Series) -> None:
        cell = _cell_width(series.times)
        cells = np.rint((series.times - series.times[0]) / cell).astype(int)
        count = int(cells[-1]) + 1
        self.cells = next_fast_len(count, real=True) if count > _PHASES else count
        self.span = cell * self.cells
        weighted = series.weights * (series.values - series.mean())
        self.power = self._power_of(np.bincount(cells, weighted) * count / series.weights.sum())

        # Gaps and uneven weights copy a slow movement to their own frequencies. Bridging them by
        # straight lines prevents that, at some cost in noise.
        is_even = count == len(cells) and np.ptp(series.weights) == 0
        if not is_even and self.power[:_FIRST_PEAK].max() > _RED * np.median(self.power):
            means = series.binned(np.flatnonzero(np.diff(cells, prepend=-1)))
            grid = series.times[0] + cell * np.arange(count)
            self.power = self._power_of(np.interp(grid, means.times, means.values))

    def _power_of(self, values: Array) -> Array:
        transform = rfft(values - values.mean(), 2 * self.cells)[: self.cells]
        return (transform.real**2 + transform.imag**2) / len(values) + LEAST_VARIANCE

    def strongest_peak(self, level: float) -> float | None:
        """The frequency of the most powerful of the peaks that are significant."""
        if len(self.power) < 2 * _FIRST_PEAK:
            return None
        chance = level / len(self.power)  # Bonferroni's correction
        ratios = self.power / self._rough_background()
        peaks, _ = find_peaks(self.power)
        peaks = peaks[(peaks >= _FIRST_PEAK) & (ratios[peaks] > -math.log(chance) / 2)]
        clearest = peaks[np.argsort(-ratios[peaks])[:_CANDIDATES]]
        strongest = peaks[np.argsort(-self.power[peaks])[:_CANDIDATES]]
        for peak in sorted({*clearest, *strongest}, key=lambda peak: -self.power[peak]):
            before, top, after = np.sqrt(self.power[peak - 1 : peak + 2])
            frequency = (peak + (after - before) / (4 * top - 2 * before - 2 * after)) / 2
            if self._p_value(frequency, frequency) < chance:
                return float(frequency)
        return None

    def family(self, peak: float) -> tuple[float, list[int]]:
        """The fundamental of which the peak is a harmonic, and the harmonics that it has."""
        order = 1
        for divisor in range(2, min(int(peak / _LEAST_CYCLES), _MOST_HARMONICS) + 1):
            # A week is not the fundamental of a day, unless the harmonics between them show.
            multiples = {1, divisor - 1} if divisor > 3 else {1}
            base = peak / divisor
            if self._power_at(base) < _WEAKEST_FUNDAMENTAL * self._power_at(peak):
                continue
            if all(self._p_value(base * each, base) < _FUNDAMENTAL_LEVEL for each in multiples):
                order = divisor
        base = peak / order
        harmonics = list(range(1, order + 1))
        for multiple in range(order + 1, _MOST_HARMONICS + 1):
            if multiple > harmonics[-1] + 2 or base * multiple > self.cells / 2 + 0.25:
                break
            if self._p_value(base * multiple, base) < _HARMONIC_LEVEL:
                harmonics.append(multiple)
        return base, harmonics

    def _power_at(self, frequency: float) -> float:
        return self.power[min(round(2 * frequency), len(self.power) - 1)]

    def _rough_background(self) -> Array:
        """From the medians of blocks, which a peak does not raise."""
        width = min(4 * _NEIGHBOURS, len(self.power))
        blocks = self.power[: len(self.power) // width * width].reshape(-1, width)
        means = np.median(blocks[:, ::2], axis=1) / math.log(2)
        return np.pad(np.repeat(means, width), (0, len(self.power) % width), mode="edge")

    def _p_value(self, frequency: float, fundamental: float) -> float:
        """Fisher's F test against the neighbours, averaged over their likely spectra."""
        centre = round(frequency)
        others = np.arange(max(centre - _NEIGHBOURS, 1), centre + _NEIGHBOURS + 1)
        others = others[2 * others + 1 < len(self.power)]
        harmonics = np.maximum(np.round(others / fundamental), 1) * fundamental
        leak = min(1 + frequency / 10, 3.5)
        others = others[
            (abs(others + 0.25 - frequency) > leak) & (abs(others + 0.25 - harmonics) > 0.9)
        ]
        if len(others) < 3:
            return 1.0

        frequencies = np.append(others + 0.25, frequency) / self.cells
        knees = np.pi * frequencies[-1] * np.array([0.03, 0.3, 0.6, 1.2, 2.5])
        shapes = spectral_shapes(frequencies, knees, heights=np.geomspace(1, 1e5, 11))
        # The series' ends may leak into only the whole frequencies, or only the halves.
        powers = (self.power[2 * others] + self.power[2 * others + 1]) / 2
        totals = (powers / shapes[:, :-1]).sum(axis=1)
        log_likelihoods = -np.log(shapes[:, :-1]).sum(axis=1) - len(others) * np.log(totals)
        log_likelihoods[0] += math.log(len(shapes))  # white noise is as likely as all the rest
        p_values = (1 + self._power_at(frequency) / shapes[:, -1] / totals) ** -len(others)
        return float(softmax(log_likelihoods) @ p_values)


def _cell_width(times: Array) -> float:
    """The usual gap, unless that would make too many cells of time."""
    stride = 1 + len(times) // _PHASES
    usual_gap = float(np.median(times[1::stride] - times[:-1:stride]))
    return max(usual_gap, 1.0, (times[-1] - times[0]) / min(_MOST_CELLS, 8 * len(times)))


def _fit_wave(series: Series, frequency: float, harmonics: list[int]) -> tuple[float, Array]:
    """Fit the harmonics by least squares, and refine the frequency by Gauss and Newton's method."""
    times = series.times - series.times.mean()
    largest_step = 0.25 / (times[-1] - times[0]) / harmonics[-1]
    for remaining in reversed(range(_FIT_ROUNDS if len(times) < _LONG else 2)):
        wave, slopes = _fit_phases(series, times * frequency, harmonics)
        series = series.minus(series.minus(wave).trend())  # a slow wave has a slope of its own
        change_with_frequency = slopes * times
        weighted = series.weights * change_with_frequency
        step = weighted @ (series.values - wave) / (weighted @ change_with_frequency + 1e-300)
        if remaining:
            frequency += float(np.clip(step, -largest_step, largest_step))
    return frequency, wave


def _fit_phases(series: Series, turns: Array, harmonics: list[int]) -> tuple[Array, Array]:
    """The wave at each value, and its slope a turn. Values of nearly one phase are pooled."""
    phases = np.rint(turns * _PHASES).astype(int) % _PHASES
    weights = np.bincount(phases, series.weights, _PHASES)
    sums = np.bincount(phases, series.weights * series.values, _PHASES)
    seen = np.flatnonzero(weights)
    rates = 2 * np.pi * np.array(harmonics)
    angles = np.outer(seen / _PHASES, rates)
    basis = np.hstack([np.cos(angles), np.sin(angles), np.ones((len(seen), 1))])
    gram = basis.T @ (weights[seen, None] * basis)
    # With gaps, such as weekends, some harmonics cannot be told from each other.
    fitted = np.linalg.lstsq(gram, basis.T @ sums[seen], rcond=1e-4)[0]
    cosines, sines = np.split(fitted[:-1], 2)
    wave, slopes = np.zeros((2, _PHASES))
    wave[seen] = basis @ fitted
    slopes[seen] = basis[:, :-1] @ np.concatenate([rates * sines, -rates * cosines])
    return wave[phases], slopes[phases]
