"""The environment interface."""

import dis
from collections.abc import Mapping, Sequence
from functools import lru_cache
from types import CodeType
from typing import Any, Generic

from tftrun.core.capabilities import BestPolicy, Origin, Regret
from tftrun.core.capability import broken_promises
from tftrun.core.compiled import compiled
from tftrun.core.drift import DEVIATIONS, Drift
from tftrun.core.outcome import CueT, OutcomeT
from tftrun.core.part import Part, is_built_in
from tftrun.core.task import Task
from tftrun.core.types import Array
from tftrun.core.units import Units


class Env(Part, Generic[CueT, OutcomeT]):
    """A world that the drift moves and the agent acts in.

    Set `actions`, `dimensions`, `truth` and `provides`, and write `advance` and `step`. Where the
    optimum is known, also write `regret(policy)`, the best policy's expected reward less this
    one's, and `best_policy()`, which `agent=oracle` plays.

    The constructor may ask for `steps` and `rng`, and for `table`: the rows of a drift that
    replaces the base, or None. To keep comparisons paired, draw the same random numbers whatever
    is played.

    Attributes
    ----------
    actions : int
        How many actions there are.
    dimensions : int
        How many parameters drift.
    truth : array
        Those parameters at the present step.
    reward_range : (float, float) or None
        Holds nearly all rewards, drift included. Without it, an agent that needs one is refused.
    units : Units or None
        The scale of its rewards. A user's environment that leaves it out is measured.
    change_points : list of int
        The steps after which it is set to change, in every run. Figures mark them.
    length : int or None
        The steps that it has to give, if they are limited. `steps=null` plays them all.
    sizes : dict of int
        Config keys that a list or a file may overrule, with the values that are in force.
    needs_whole_path : bool
        Whether `preview` must be shown all of a run's drift.
    ranked_by : str
        Where there is no regret, reports and tuning prefer the highest value of this column. It is
        `reward`, or a column of one of its `default_metrics`.

    Examples
    --------
    >>> import numpy as np
    >>> from tftrun import Env, Outcome, Trait, draw
    >>> class Tug(Env):
    ...     provides, actions, dimensions = {Trait.REWARDS}, 2, 1
    ...     def __init__(self, rng):
    ...         self.rng, self.truth = rng, np.zeros(1)
    ...     def advance(self, t, offsets):
    ...         self.truth[0] = offsets[0]
    ...     def step(self, policy):
    ...         action = draw(policy, self.rng)
    ...         return Outcome(action, float(self.truth[0] if action else -self.truth[0]))
    >>> env = Tug(np.random.default_rng(0))
    >>> env.advance(1, np.array([0.5]))
    >>> env.step(np.array([1.0, 0.0])).reward
    -0.5
    """

    actions: int
    dimensions: int
    truth: Array
    reward_range: tuple[float, float] | None = None
    units: Units | None = None
    change_points: Sequence[int] = ()
    length: int | None = None
    sizes: Mapping[str, int] = {}
    needs_whole_path = False
    ranked_by = "reward"

    def capabilities(self) -> frozenset[type]:
        # What it declares, and what follows from the methods that its class has.
        optional = (Regret, BestPolicy, Origin)
        written = {each for each in optional if not broken_promises(type(self), each)}
        return super().capabilities() | written

    def adapt_to(self, drift: Drift) -> None:
        """Set whatever depends on the drift, such as `reward_range`. It is never compiled.

        Parameters
        ----------
        drift : Drift
            The cell's drift, just built. Raise `ValueError` to refuse it.
        """

    @classmethod
    def work_per_step(cls, settings: Mapping[str, Any]) -> int:
        # Roughly how many steps of a small bandit one compiled step is worth. It sizes the jobs.
        return 1

    def can_drift(self) -> bool:
        # An `advance` that never mentions its offsets would silently ignore the drift.
        if self.dimensions == 0:
            return False
        return self.needs_whole_path or _reads_offsets(type(self).advance.__code__)

    def can_delay(self) -> bool:
        """Whether it takes `env.delay` and `env.batch`. A `Bandit` does, and by default no other.

        Return True only if an `Outcome` is all that an agent is told.
        """
        return False

    def task(self, steps: int) -> Task:
        """What agents are told. Return a subclass of `Task` to tell them more.

        Parameters
        ----------
        steps : int
            The length of a run.
        """
        return Task(self.actions, steps, self.reward_range, self.capabilities())

    def start(self) -> None:
        """Draw whatever stays fixed for a run."""

    def preview(self, path: Array) -> None:
        """See the run's drift before the first step.

        Parameters
        ----------
        path : array
            Steps × dimensions. It covers the whole run only with `needs_whole_path`.
        """

    def advance(self, t: int, offsets: Array) -> None:
        """Move the truth to a step.

        Parameters
        ----------
        t : int
            The step, counted from 1.
        offsets : array
            The drift's value in each dimension, to be added to the environment's base.
        """
        raise NotImplementedError

    def cue(self) -> CueT | None:
        """What the agent is shown before it acts. By default, nothing."""
        return None

    def accepts(self, policy: Array) -> bool:
        """Whether a policy is valid. By default it must be a distribution over the actions.

        Parameters
        ----------
        policy : array
            What the agent published.
        """
        return is_distribution(policy) and len(policy) == self.actions

    def takes_arms(self) -> bool:
        """Whether an integer from an agent stands for probability 1 on that action.

        By default it does, unless you have written `accepts`, which then gets it as it is.
        """
        return is_built_in(type(self).accepts)

    def describe_policy(self) -> str:
        """What `accepts` asks for, in words for a message."""
        return f"a distribution over {self.actions} actions"

    def step(self, policy: Array) -> OutcomeT:
        """Play the policy, and return an `Outcome`, or a named tuple of your own with a `reward`.

        Parameters
        ----------
        policy : array
            The agent's own array, which must be left as it is.
        """
        raise NotImplementedError


def previews(env: Env) -> bool:
    return type(env).preview is not Env.preview


@compiled
def is_distribution(policy: Array) -> bool:
    total = least = 0.0
    for i in range(len(policy)):
        total += policy[i]
        least = min(least, policy[i])
    return least >= 0 and abs(total - 1) < 1e-6


def nominal_range(base: Array, drift: Drift, deviation: float) -> tuple[float, float] | None:
    """A range for base + path + Gaussian noise that holds nearly all of it."""
    extent = drift.extent()
    if extent is None:
        return None
    low, high = extent
    margin = DEVIATIONS * deviation
    return float(base.min() + low - margin), float(base.max() + high + margin)


@lru_cache(maxsize=32)
def _reads_offsets(advance: CodeType) -> bool:
    if advance.co_argcount < 3:  # it takes *args, so there is no name to look for
        return True
    offsets = advance.co_varnames[2]
    for instruction in dis.get_instructions(advance):
        names = instruction.argval  # from Python 3.13, one instruction may load two
        if offsets in (names if isinstance(names, tuple) else [names]):
            return True
    return False
