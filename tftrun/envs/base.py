"""The environment interface."""

from typing import Any

from tftrun.drift.base import DEVIATIONS, Drift
from tftrun.part import Array
from tftrun.protocol import Part, Task


class Env(Part):
    """A world that the drift moves and the agent acts in.

    The constructor may ask for `steps` and `rng`, and for `table`: the rows of a drift that
    replaces the base, or None. To keep comparisons paired, an environment draws the same random
    numbers whatever is played.
    """

    actions: int
    dimensions: int
    """How many parameters drift."""
    reward_range = (0.0, 1.0)

    def meet(self, drift: Drift) -> None:
        """Settle whatever depends on the drift, such as the range of the rewards."""

    def task(self, steps: int) -> Task:
        """What agents are told."""
        return Task(self.actions, steps, self.reward_range, self.provides)

    def start(self) -> None:
        """Draw this run's base."""

    def advance(self, t: int, offsets: Array) -> None:
        """Move the truth to step `t`: bound(base + offsets)."""
        raise NotImplementedError

    def cue(self) -> Any:
        """What the agent sees before it acts."""
        return None

    def step(self, policy: Array) -> Any:
        """Play the policy, and return an outcome that has at least a `reward`."""
        raise NotImplementedError

    def regret(self, policy: Array) -> float:
        """The best policy's expected reward now, less this one's."""
        raise NotImplementedError


def nominal_range(base: Array, drift: Drift, deviation: float) -> tuple[float, float]:
    """A range for base + path + Gaussian noise that holds nearly all of it."""
    low, high = drift.extent()
    margin = DEVIATIONS * deviation
    return float(base.min() + low - margin), float(base.max() + high + margin)
