"""Generated drifts. x is the offset at step t, and A the amplitude.

Dimensions move independently.
"""

import cmath
import math
from typing import Annotated

import numpy as np
from pydantic import Field

from tftrun.core.compiled import compiled
from tftrun.core.drift import DEVIATIONS, Drift
from tftrun.core.types import NonNegative, Positive, Probability, Real, Rng
from tftrun.drift.bounds import reflect
from tftrun.drift.capabilities import Abrupt, Seasons, Skips, UnboundedWalk

MOST_TURNS = 256
"""How often a phasor is turned before it is set afresh, so that its rounding cannot build up."""


@compiled
class Still(Drift):
    """x = 0: a random walk whose steps have no variance."""

    provides = frozenset({UnboundedWalk, Abrupt})
    amplitude = q = 0.0

    def offset(self, t: int, i: int) -> float:
        return 0.0


@compiled
class Linear(Drift):
    """x = ±rate·t, with a random sign."""

    def __init__(self, dimensions: int, steps: int, rng: Rng, rate: NonNegative) -> None:
        self.amplitude = rate * steps
        self.rng = rng
        self.slopes = np.full(dimensions, rate)

    def start(self) -> None:
        for i in range(len(self.slopes)):
            if self.rng.random() < 0.5:
                self.slopes[i] *= -1

    def offset(self, t: int, i: int) -> float:
        return self.slopes[i] * t


@compiled
class RandomWalk(Drift):
    """x ← x + N(0, q) from 0, reflected at ±A if there is one."""

    amplitude: float

    def __init__(
        self, dimensions: int, steps: int, rng: Rng, q: NonNegative, amplitude: Positive | None
    ) -> None:
        self.rng = rng
        self.q = q
        self.deviation = math.sqrt(q)
        self.is_bounded = amplitude is not None
        self.amplitude = amplitude or DEVIATIONS * math.sqrt(q * steps)
        self.x = np.zeros(dimensions)
        if amplitude is None:
            self.provides = frozenset({UnboundedWalk})

    def offset(self, t: int, i: int) -> float:
        moved = self.x[i] + self.deviation * self.rng.standard_normal()
        if self.is_bounded:
            moved = reflect(moved, -self.amplitude, self.amplitude)
        self.x[i] = moved
        return moved


@compiled
class Tones(Drift):
    """x = A·mean over the periods of sin(2πt/period + a random phase).

    sin(ωt + phase) = Im(exp(iωt)·exp(i·phase)). All dimensions share the phasor exp(iωt), which
    one multiplication turns to the next step that is read.
    """

    provides = frozenset({Seasons, Skips})
    amplitude: float

    def __init__(
        self,
        dimensions: int,
        rng: Rng,
        periods: Annotated[list[Positive], Field(min_length=1, max_length=100)],
        amplitude: NonNegative,
    ) -> None:
        self.rng = rng
        self.amplitude = amplitude
        self.frequencies = 2 * np.pi / np.array(periods)
        self.coefficients = np.zeros((dimensions, len(periods)), dtype=complex)
        """exp(i·phase), times each tone's share of A."""
        self.phasors = np.zeros(len(periods), dtype=complex)
        self.step = 0
        """The t of the phasors."""
        self.turns_left = 0
        self.read_every(1)

    def read_every(self, steps: int) -> None:
        self.every = steps
        self.turns = np.exp(1j * self.frequencies * steps)

    def start(self) -> None:
        share = self.amplitude / len(self.frequencies)
        for i in range(len(self.coefficients)):
            for tone in range(len(self.frequencies)):
                phase = 2 * math.pi * self.rng.random()
                self.coefficients[i, tone] = cmath.rect(share, phase)
        self._set_phasors(1)

    def _wave(self, t: int, i: int) -> float:
        if t != self.step:
            if self.step < t < self.step + self.every:
                return 0.0
            self._move_phasors(t)
        total = 0.0
        for tone in range(len(self.frequencies)):
            total += (self.phasors[tone] * self.coefficients[i, tone]).imag
        return total

    def _move_phasors(self, t: int) -> None:
        if t == self.step + self.every and self.turns_left > 0:
            for tone in range(len(self.frequencies)):
                self.phasors[tone] *= self.turns[tone]
            self.step = t
            self.turns_left -= 1
        else:
            self._set_phasors(t)

    def _set_phasors(self, t: int) -> None:
        for tone in range(len(self.frequencies)):
            self.phasors[tone] = cmath.rect(1.0, self.frequencies[tone] * t)
        self.step = t
        self.turns_left = MOST_TURNS

    def offset(self, t: int, i: int) -> float:
        return self._wave(t, i)


@compiled
class Periodic(Tones):
    """x = A·sin(2πt/period + a random phase)."""

    def __init__(self, dimensions: int, rng: Rng, period: Positive, amplitude: NonNegative) -> None:
        super().__init__(dimensions, rng, [period], amplitude)


@compiled
class Mixed(Tones):
    """x = (1 − noise)·sinusoid + noise·U(−A, A)."""

    def __init__(
        self,
        dimensions: int,
        rng: Rng,
        period: Positive,
        noise: Probability,
        amplitude: NonNegative,
    ) -> None:
        super().__init__(dimensions, rng, [period], amplitude)
        self.noise = noise

    def offset(self, t: int, i: int) -> float:
        shock = self.rng.uniform(-self.amplitude, self.amplitude)
        return (1 - self.noise) * self._wave(t, i) + self.noise * shock


@compiled
class Autoregressive(Drift):
    """A stationary AR(1) with deviation A/2.5. Its output is clipped to ±A; its state is not."""

    amplitude: float

    def __init__(
        self,
        dimensions: int,
        rng: Rng,
        correlation: Annotated[Real, Field(gt=-1, lt=1)],
        amplitude: NonNegative,
    ) -> None:
        self.rng = rng
        self.correlation = correlation
        self.amplitude = amplitude
        self.innovation = math.sqrt(1 - correlation**2)
        self.z = np.zeros(dimensions)
        """The state, which has variance 1."""

    def start(self) -> None:
        for i in range(len(self.z)):
            self.z[i] = self.rng.standard_normal()

    def offset(self, t: int, i: int) -> float:
        self.z[i] = self.correlation * self.z[i] + self.innovation * self.rng.standard_normal()
        clipped = min(max(self.z[i] / 2.5, -1.0), 1.0)
        return self.amplitude * clipped


@compiled
class Jumps(Drift):
    """x ~ U(−A, A), redrawn with probability `rate` at each step. At rate 1 it is i.i.d."""

    amplitude: float

    def __init__(
        self, dimensions: int, rng: Rng, amplitude: NonNegative, rate: Probability = 1.0
    ) -> None:
        self.rng = rng
        self.rate = rate
        if rate < 1:
            self.provides |= {Abrupt}
        self.amplitude = amplitude
        self.x = np.zeros(dimensions)

    def offset(self, t: int, i: int) -> float:
        if t == 1 or self.rng.random() < self.rate:
            self.x[i] = self.rng.uniform(-self.amplitude, self.amplitude)
        return self.x[i]
