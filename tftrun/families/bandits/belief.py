"""Most bandit agents are a belief about the arms, played by an exploration rule."""

import math
from collections.abc import Set
from typing import Protocol, TypeVar, runtime_checkable

import numpy as np

from tftrun.core.agent import Agent
from tftrun.core.arms import PolicyPart, accept_arms
from tftrun.core.compiled import compiled
from tftrun.core.outcome import ActionFeedback
from tftrun.core.part import Part
from tftrun.core.task import Task
from tftrun.core.types import Array, Rng
from tftrun.families.bandits.capabilities import Estimates, Variances

PullT = TypeVar("PullT", bound=ActionFeedback)


class Belief(Agent[object, PullT]):
    """An estimate of each arm's mean, updated by mean ← mean + gain·(reward − mean).

    Write `gain`. The belief then works with every rule of `agent/explore` that needs no
    variances. For the others, also write `variance` and provide `Trait.VARIANCES`.

    Parameters
    ----------
    task : Task
        Gives the number of arms.
    explore : Rule
        Turns the belief into a policy.
    initial : float
        Every arm's first estimate.

    Attributes
    ----------
    means, counts : array
        Each arm's estimate, and how many pulls stand behind it.
    t : int
        The step, counted from 1.
    noise_var, q : float
        The variance that it assumes for the noise, and for one step of the drift.
    is_beta : bool
        Whether its means and counts stand for Beta posteriors.

    Examples
    --------
    >>> from tftrun import Belief, Outcome, Task
    >>> class Halfway(Belief):
    ...     def gain(self, arm):
    ...         return 0.5
    >>> belief = Halfway(Task(actions=2), explore=None)
    >>> belief.add_reward(arm=1, reward=4.0)
    >>> belief.means
    array([0., 2.])

    References
    ----------
    Sutton and Barto (2018), Reinforcement Learning: An Introduction, chapter 2.
    """

    provides: Set[type] = frozenset({Estimates})
    noise_var = 1.0
    q = 0.0
    is_beta = False

    def __init__(self, task: Task, explore: "Rule", initial: float = 0.0) -> None:
        accept_arms(explore, (task.actions,))
        self.explore = explore
        self.initial = initial
        self.means = np.full(task.actions, initial)
        self.counts = np.zeros(task.actions)
        self.t = 1

    def gain(self, arm: int) -> float:
        """The share of the mismatch, reward − mean, that an arm's next pull would correct.

        Parameters
        ----------
        arm : int
            The arm.
        """
        raise NotImplementedError

    def variance(self, arm: int) -> float:
        """The uncertainty of an estimate, for a belief that provides `Trait.VARIANCES`.

        Parameters
        ----------
        arm : int
            The arm.
        """
        return 0.0

    def add_reward(self, arm: int, reward: float) -> None:
        """Update the arm's estimate and its count.

        Parameters
        ----------
        arm : int
            The arm that was pulled.
        reward : float
            What it paid.
        """
        self.means[arm] += self.gain(arm) * (reward - self.means[arm])
        self.count_pull(arm)

    def age_evidence(self) -> None:
        """Make all that it knows one step older. A belief that forgets with time does so here."""

    def forget(self, arm: int) -> None:
        """Drop all that is known of one arm, as a detector's local restart does.

        Parameters
        ----------
        arm : int
            The arm.
        """
        self.means[arm] = self.initial
        self.counts[arm] = 0.0

    def count_pull(self, arm: int) -> None:
        # All that a pull changes, other than the mean.
        self.counts[arm] += 1

    def beta_posterior(self, arm: int) -> tuple[float, float]:
        # The a and b of Beta(a, b), for a belief that `is_beta`.
        mean = self.means[arm]
        n = self.counts[arm]
        return 1 + n * mean, 1 + n * (1 - mean)

    def sample(self, arm: int, rng: Rng) -> float:
        # A draw from the posterior of the arm's mean.
        return self.means[arm] + math.sqrt(self.variance(arm)) * rng.standard_normal()

    def experience(self) -> float:
        # The t of a confidence bonus: the step, unless the belief forgets its counts.
        return float(self.t)

    def recall(self, arm: int, reward: float) -> None:
        # Relearn a pull that a detector kept through a restart. Schedules do not move.
        self.add_reward(arm, reward)
        self.age_evidence()

    def policy(self, cue: object) -> Array:
        return self.explore.policy(self)

    def learn(self, outcome: PullT) -> None:
        self.explore.notice(self, outcome)
        self.add_reward(outcome.action, outcome.reward)

    def tick(self) -> None:
        self.age_evidence()
        self.t += 1

    def policy_author(self) -> Part:
        return self.explore if type(self).policy is Belief.policy else self


@compiled
def posterior_mean(belief: Belief, arm: int) -> float:
    """The arm's estimate, with the uniform prior counted in if the posterior is Beta."""
    if belief.is_beta:
        a, b = belief.beta_posterior(arm)
        return a / (a + b)
    return belief.means[arm]


@runtime_checkable
class VarianceReader(Protocol):
    """A rule or a metric that can say whether a belief's `sigma` has any effect on it."""

    def reads_variances(self, belief: Belief) -> bool:
        """Whether this part uses the variances that the belief works out from its `sigma`."""


class Rule(PolicyPart):
    """An exploration rule, which turns a belief into a policy. Its options are `agent/explore`.

    Write `policy`. The constructor may also ask for `rng`.

    Parameters
    ----------
    task : Task
        Gives the number of arms.

    Attributes
    ----------
    scores, probabilities : array
        One entry for each arm, to work in, so that a step allocates nothing.
    availability : object
        The task's, which says which arms can be played.

    Examples
    --------
    >>> from tftrun import Rule, Task, build_agent, play_best
    >>> class LeastPulled(Rule):
    ...     def policy(self, belief):
    ...         return play_best(-belief.counts, self.probabilities)
    >>> task = Task(actions=3)
    >>> belief = build_agent("agent=q_learning", task)
    >>> belief.add_reward(arm=0, reward=1.0)
    >>> LeastPulled(task).policy(belief)
    array([0. , 0.5, 0.5])
    """

    def __init__(self, task: Task) -> None:
        self.availability = task.availability
        self.scores = np.zeros(task.actions)
        self.probabilities = np.zeros(task.actions)

    def policy(self, belief: Belief) -> Array:
        """A probability for each arm. Yours may return an arm instead, as an agent's may.

        Parameters
        ----------
        belief : Belief
            The agent that holds this rule.
        """
        raise NotImplementedError

    def notice(self, belief: Belief, outcome: ActionFeedback) -> None:
        """See an outcome before the belief learns from it.

        Parameters
        ----------
        belief : Belief
            The agent that holds this rule.
        outcome : Outcome
            The pull and its reward.
        """

    def reads_variances(self, belief: Belief) -> bool:
        return Variances in self.needs


class PosteriorRule(Rule):
    """A rule that works on the whole posterior: Beta where the belief is, and else Gaussian."""

    needs = frozenset({Variances})

    def reads_variances(self, belief: Belief) -> bool:
        return not belief.is_beta
