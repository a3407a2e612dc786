"""The classical exploration rules.

π is the policy at step t. An arm has had n pulls, and its estimate μ̂ has the variance U_M.
Each rule chooses among the arms that are available.
"""

import math
from typing import Annotated

import numpy as np

from tftrun.core.capabilities import UnitRewards
from tftrun.core.compiled import compiled
from tftrun.core.task import Task
from tftrun.core.types import Array, Count, Noise, NonNegative, Positive, Probability, Rng
from tftrun.core.units import NOISE
from tftrun.families.bandits.belief import Belief, PosteriorRule, Rule
from tftrun.families.bandits.capabilities import Variances
from tftrun.families.bandits.kl_bar import Bar
from tftrun.stats.divergences import kl_upper_bound

CACHED_STEPS = 4095
"""The steps for which UCB works out its widths in advance."""


@compiled
class Schedule:
    """start + (final − start)·min(t/decay_steps, 1). By default it decays over the whole run."""

    def __init__(
        self, task: Task, start: float, final: float | None, decay_steps: int | None
    ) -> None:
        self.start = start
        self.final = start if final is None else final
        self.unused = {}
        if final is None:
            self.decay_steps = 1
            self.unused = {"decay_steps": "nothing decays without final"}
        else:
            self.decay_steps = decay_steps or task.steps_or_else("decay_steps")

    def at(self, t: int) -> float:
        if t >= self.decay_steps:
            return self.final
        return self.start + (self.final - self.start) * t / self.decay_steps


@compiled
class EpsilonGreedy(Rule):
    """π = (1 − ε)·greedy + ε·uniform."""

    def __init__(
        self,
        task: Task,
        epsilon: Probability,
        final: Probability | None,
        decay_steps: Count | None,
    ) -> None:
        super().__init__(task)
        self.epsilon = Schedule(task, epsilon, final, decay_steps)
        self.unused = self.epsilon.unused

    def policy(self, belief: Belief) -> Array:
        policy = self.availability.play_best(belief.means, self.probabilities)
        self.availability.mix_uniform(policy, self.epsilon.at(belief.t), into=policy)
        return policy


@compiled
class Greedy(Rule):
    """arg max μ̂."""

    def policy(self, belief: Belief) -> Array:
        return self.availability.play_best(belief.means, self.probabilities)


@compiled
class Uniform(Rule):
    """Every arm equally often, whatever is believed."""

    def policy(self, belief: Belief) -> Array:
        return self.availability.fill_uniform(self.probabilities)


@compiled
class Softmax(Rule):
    """π ∝ exp(μ̂/temperature)."""

    def __init__(
        self, task: Task, temperature: Noise, final: Positive | None, decay_steps: Count | None
    ) -> None:
        super().__init__(task)
        self.temperature = Schedule(task, temperature, final, decay_steps)
        self.unused = self.temperature.unused

    def policy(self, belief: Belief) -> Array:
        temperature = self.temperature.at(belief.t)
        return self.availability.softmax(belief.means, temperature, self.probabilities)


@compiled
class UpperConfidence(Rule):
    """arg max μ̂ + c·√(ln t / n), untried arms first (Auer, Cesa-Bianchi and Fischer 2002).

    Roots and logarithms are slow, so the bonus is the product of two factors that are cached:
    the width c·√(ln t), and the standard error 1/√n.
    """

    def __init__(self, task: Task, c: Annotated[NonNegative, NOISE]) -> None:
        super().__init__(task)
        self.c = c
        steps = np.arange(task.at_most(CACHED_STEPS) + 1)
        self.widths = c * np.sqrt(np.log(np.maximum(steps, 1)))
        self.widths.flags.writeable = False  # so that it is not copied afresh for each run
        self.cached_counts = np.zeros(task.actions)
        self.errors = np.zeros(task.actions)
        self.untried_bonus = np.full(task.actions, math.inf)

    def policy(self, belief: Belief) -> Array:
        width = self._width(belief.experience())
        for arm in range(len(self.scores)):
            if belief.counts[arm] != self.cached_counts[arm]:
                self._cache_count(arm, belief.counts[arm])
            bonus = width * self.errors[arm]
            self.scores[arm] = belief.means[arm] + self.untried_bonus[arm] + bonus
        return self.availability.play_best(self.scores, self.probabilities)

    def _width(self, t: float) -> float:
        step = int(min(t, len(self.widths) - 1))
        return self.widths[step] if step == t else self.c * math.sqrt(math.log(t))

    def _cache_count(self, arm: int, n: float) -> None:
        self.cached_counts[arm] = n
        self.errors[arm] = 1 / math.sqrt(n) if n > 0 else 0.0
        self.untried_bonus[arm] = 0.0 if n > 0 else math.inf


@compiled
class KullbackLeibler(Rule):
    """klUCB: arg max of the largest q with n·kl(μ̂, q) ≤ c·ln t (Garivier and Cappé 2011).

    kl is the Kullback–Leibler divergence between two Bernoulli distributions. That q, the arm's
    index, is slow to solve for, and only the arg max matters. So a `Bar` first rules out the arms
    that cannot win, and indices are solved for only if several are left.
    """

    needs = frozenset({UnitRewards})

    def __init__(self, task: Task, c: NonNegative) -> None:
        super().__init__(task)
        self.c = c
        self._bar = Bar(task)

    def policy(self, belief: Belief) -> Array:
        level = self.c * math.log(belief.experience())
        contenders = self._bar.shortlist(belief, level)
        if contenders == 1:
            for arm in range(len(self.scores)):
                self.probabilities[arm] = self._bar.listed[arm]
            return self.probabilities
        for arm in range(len(self.scores)):
            is_listed = self._bar.listed[arm] > 0
            self.scores[arm] = self._index(belief, arm, level) if is_listed else -math.inf
        return self.availability.play_best(self.scores, self.probabilities)

    def _index(self, belief: Belief, arm: int, level: float) -> float:
        n = belief.counts[arm]
        return kl_upper_bound(self._bar.means[arm], level / n) if n > 0 else math.inf


@compiled
class Credible(Rule):
    """arg max μ̂ + width·√U_M."""

    needs = frozenset({Variances})

    def __init__(self, task: Task, width: NonNegative) -> None:
        super().__init__(task)
        self.width = width

    def policy(self, belief: Belief) -> Array:
        for arm in range(len(self.scores)):
            self.scores[arm] = belief.means[arm] + self.width * math.sqrt(belief.variance(arm))
        return self.availability.play_best(self.scores, self.probabilities)


@compiled
class Thompson(PosteriorRule):
    """arg max of one posterior draw per arm, Gaussian or Beta (Thompson 1933).

    The draw is private: the policy that the environment reads is one-hot.
    """

    def __init__(self, task: Task, rng: Rng) -> None:
        super().__init__(task)
        self.rng = rng

    def policy(self, belief: Belief) -> Array:
        for arm in range(len(self.scores)):
            if self.availability.includes(arm):
                self.scores[arm] = belief.sample(arm, self.rng)
        return self.availability.play_best(self.scores, self.probabilities)
