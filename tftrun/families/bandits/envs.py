"""Multi-armed bandits whose means drift. An arm with the mean μ pays a reward r."""

import math
from collections.abc import Mapping, Set
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from tftrun.core.availability import Availability, ChangingAvailability, SleepingArms
from tftrun.core.capabilities import DiscreteRewards, Rewards, UnitRewards
from tftrun.core.compiled import compiled, refuse
from tftrun.core.drift import Drift
from tftrun.core.env import Env, nominal_range
from tftrun.core.outcome import ActionFeedback, Outcome
from tftrun.core.part import has
from tftrun.core.policies import draw
from tftrun.core.types import Array, Index, NonNegative, Probability, Rng, Size, Vector
from tftrun.drift.bounds import reflect
from tftrun.drift.capabilities import SizedMoves
from tftrun.families.bandits.capabilities import (
    ActionValues,
    ArmMeans,
    BestAction,
    GaussianArms,
    NoisyArms,
)
from tftrun.families.bandits.metrics import BestRate, FixedRegret, MisplacedRate


class Bandit(Env[None, ActionFeedback]):
    """Arms whose true means are a base plus the drift's path.

    Write `pay` and, unless the means are given, `draw_mean`. Regret, the best policy and the
    bandit's default metrics then come with it. If some arms cannot be played at some steps, also
    write `is_available`.

    Parameters
    ----------
    rng : numpy.random.Generator
        The environment's random stream.
    table : array or None
        The rows of a drift that replaces the base, such as `drift=piecewise`. Ask for `table` in
        your constructor and pass it on, or pass None to refuse such drifts.
    arms : int
        How many arms to draw, if neither `table` nor `means` says.
    means : list of float or None
        The base. With None, each run draws it.

    Attributes
    ----------
    means : array
        The true means at the present step.

    Examples
    --------
    >>> import numpy as np
    >>> from tftrun import Bandit
    >>> class Counts(Bandit):
    ...     def pay(self, mean):
    ...         return float(self.rng.poisson(mean))
    >>> env = Counts(np.random.default_rng(0), table=None, arms=2, means=[1.0, 3.0])
    >>> env.advance(1, np.zeros(2))
    >>> print(env.regret(np.array([0.5, 0.5])))
    1.0
    """

    provides: Set[type] = frozenset({Rewards, ArmMeans, BestAction, ActionValues})
    default_metrics: tuple[type, ...] = (BestRate, FixedRegret, MisplacedRate)
    sigma = 0.0
    best_fixed = -1

    def __init__(self, rng: Rng, table: Array | None, arms: int, means: list[float] | None) -> None:
        self.rng = rng
        self.random_base = table is None and means is None
        if table is not None:
            self.base = np.zeros(table.shape[1])
        elif means is not None:
            self.base = np.array(means)
        else:
            self.base = np.zeros(arms)
        self.actions = self.dimensions = len(self.base)
        self.sizes = {"arms": self.actions}
        self.has_table = table is not None
        if self.has_table:
            self.unused = {"means": "the drift's table replaces them"}
        self.means = self.truth = np.zeros(self.actions)
        self.best = 0.0
        self.optimum = np.zeros(self.actions)
        self.availability = Availability(self.actions)
        if self.has_sleeping_arms():
            self.availability = ChangingAvailability(self.actions)
            if self.best_fixed < 0:  # the best ranking cannot be found as the run goes
                metrics = self.default_metrics
                self.default_metrics = tuple(each for each in metrics if each is not FixedRegret)

    @classmethod
    def work_per_step(cls, settings: Mapping[str, Any]) -> int:
        arms = settings.get("arms")
        return max(1, math.ceil(arms / 4)) if isinstance(arms, int) else 1

    def has_sleeping_arms(self) -> bool:
        # The constructor asks, before the first step.
        return type(self).is_available is not Bandit.is_available

    def capabilities(self) -> frozenset[type]:
        return super().capabilities() | ({SleepingArms} if self.has_sleeping_arms() else set())

    def is_available(self, t: int, arm: int) -> bool:
        """Whether an arm can be played. It is asked of each arm before the step's `advance`.

        Regret is then against the best available arm. At least one must be available.

        Parameters
        ----------
        t : int
            The step, counted from 1.
        arm : int
            The arm.
        """
        return True

    def draw_mean(self) -> float:
        """One arm's base mean for a run, drawn from `self.rng`."""
        refuse("its means are not given, so it needs a draw_mean method")
        return math.nan  # gives the method its type in a kernel

    def bound(self, mean: float) -> float:
        """Bring a drifting mean into its valid range. By default it has none.

        Parameters
        ----------
        mean : float
            The base plus the drift's offset.
        """
        return mean

    def pay(self, mean: float) -> float:
        """A reward, drawn from `self.rng`.

        Parameters
        ----------
        mean : float
            The true mean of the arm that was pulled.
        """
        raise NotImplementedError

    def can_delay(self) -> bool:
        # A `step` that neither makes an `Outcome` nor defers to ours has a type of its own.
        names_in_step = type(self).step.__code__.co_names
        tells_outcome = "Outcome" in names_in_step or "step" in names_in_step
        has_cue = type(self).cue is not Env.cue
        return tells_outcome and not has_cue

    def start(self) -> None:
        self.draw_base()

    def draw_base(self) -> None:
        if self.random_base:
            for arm in range(self.actions):
                self.base[arm] = self.draw_mean()

    def advance(self, t: int, offsets: Array) -> None:
        self.move_means(offsets)

    def move_means(self, offsets: Array) -> None:
        best = -math.inf
        for arm in range(len(self.means)):
            mean = self.bound(self.base[arm] + offsets[arm])
            self.means[arm] = mean
            if self.availability.includes(arm):
                best = max(best, mean)
        self.best = best

    def step(self, policy: Array) -> ActionFeedback:
        arm = draw(policy, self.rng)
        return Outcome(arm, self.pay(self.means[arm]), policy[arm])

    def gap(self, action: int) -> float:
        return self.best - self.means[action] if self.availability.includes(action) else math.inf

    def regret(self, policy: Array) -> float:
        total = 0.0
        for action in range(len(policy)):
            if self.availability.includes(action):
                total += policy[action] * self.gap(action)
        return total

    def origin(self) -> Array | None:
        return None if self.has_table else self.base

    def best_policy(self) -> Array:
        return self.availability.play_best(self.means, self.optimum)

    def action_value(self, policy: Array, action: int) -> float:
        return self.means[action] if self.availability.includes(action) else -math.inf


@compiled
class GaussianBandit(Bandit):
    """r ~ N(μ, σ²). Unless they are listed, the base means are drawn from N(0, 1) in each run."""

    def __init__(
        self, rng: Rng, table: Array | None, arms: Size, sigma: NonNegative, means: Vector | None
    ) -> None:
        super().__init__(rng, table, arms, means)
        self.sigma = sigma
        if sigma > 0:
            self.provides |= {GaussianArms, NoisyArms}

    def adapt_to(self, drift: Drift) -> None:
        self.reward_range = nominal_range(self.base, drift, self.reward_deviation())

    def reward_deviation(self) -> float:
        """A bound on the deviation of a reward about `base`, before a run has drawn that."""
        base_deviation = 1.0 if self.random_base else 0.0
        return self.sigma + base_deviation

    def draw_mean(self) -> float:
        return self.rng.standard_normal()

    def pay(self, mean: float) -> float:
        return mean + self.sigma * self.rng.standard_normal()


@compiled
class Switching(GaussianBandit):
    """Arm 0 has mean 1 and the rest 0, until it swaps with the last arm after `switch_at` steps."""

    def __init__(
        self, rng: Rng, arms: Annotated[Size, Field(ge=2)], sigma: NonNegative, switch_at: Index
    ) -> None:
        super().__init__(rng, None, arms, sigma, [1.0] + [0.0] * (arms - 1))
        self.switch_at = switch_at
        self.change_points = [switch_at]
        self.provides -= {GaussianArms}  # its means do more than follow the drift

    def origin(self) -> Array:
        return np.eye(self.actions)[0]

    def advance(self, t: int, offsets: Array) -> None:
        if t == self.switch_at + 1:
            self.base[0] = 0.0
            self.base[-1] = 1.0
        self.move_means(offsets)


@compiled
class BernoulliBandit(Bandit):
    """r ~ Bernoulli(μ), with μ reflected into [0, 1]. Unless listed, base means are U(0, 1)."""

    provides = Bandit.provides | {DiscreteRewards, UnitRewards, NoisyArms}

    def __init__(
        self,
        rng: Rng,
        table: Array | None,
        arms: Size,
        means: Annotated[list[Probability], Field(min_length=1, max_length=10_000)] | None,
    ) -> None:
        if table is not None and not (table.min() >= 0 and table.max() <= 1):
            raise ValueError("the drift's means must lie in [0, 1] for Bernoulli arms")
        super().__init__(rng, table, arms, means)

    def adapt_to(self, drift: Drift) -> None:
        """A drift that keeps its own moves within [0, 1] must know where the means start. So if
        they are not listed, it draws them."""
        if has(drift, SizedMoves):
            if self.random_base:
                self.base.fill(0.5)
            drift.confine(-self.base, 1 - self.base, starts_anywhere=self.random_base)
            self.random_base = False

    def draw_mean(self) -> float:
        return self.rng.random()

    def bound(self, mean: float) -> float:
        return reflect(mean, 0.0, 1.0)

    def pay(self, mean: float) -> float:
        return 1.0 if self.rng.random() < mean else 0.0
