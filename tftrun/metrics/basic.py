"""What is measured in every cell."""

from typing import Any

import numpy as np

from tftrun.envs.bandit import Bandit
from tftrun.envs.base import Env
from tftrun.envs.trap import CATASTROPHE, Trap
from tftrun.metrics.base import Averages, Metric
from tftrun.part import Array, compiled
from tftrun.protocol import Outcome, Trait
from tftrun.theory.numerics import largest


@compiled
class Reward(Metric):
    """The reward received. It is all the score of a world whose optimum is not known."""

    gauges: tuple[str, ...] = ("reward",)
    curves = additive = gauges

    def __init__(self) -> None:
        self.reward = 0.0

    def record(self, env: Env, agent: Any, policy: Array, outcome: Outcome) -> None:
        self.reward = outcome.reward

    def columns(self, mean: Averages) -> dict[str, Array]:
        return {"reward": mean.whole["reward"], "late_reward": mean.last_tenth["reward"]}


@compiled
class Score(Reward):
    """The reward received, and the regret so far, which comes from the truth alone."""

    gauges = curves = additive = ("reward", "regret")
    cumulative = ("regret",)

    def __init__(self) -> None:
        self.reward = self.regret = 0.0

    def record(self, env: Env, agent: Any, policy: Array, outcome: Outcome) -> None:
        self.reward = outcome.reward
        self.regret += env.regret(policy)

    def columns(self, mean: Averages) -> dict[str, Array]:
        return super().columns(mean) | {"regret": mean.last_step["regret"]}


@compiled
class BestRate(Metric):
    """The probability of playing an action that is best at that step."""

    applies_to = frozenset({Trait.BEST_ACTION})
    gauges = curves = additive = ("best_rate",)

    def __init__(self) -> None:
        self.best_rate = 0.0

    def record(self, env: Bandit, agent: Any, policy: Array, outcome: Outcome) -> None:
        self.best_rate = env.best_rate(policy)


@compiled
class FixedRegret(Metric):
    """Regret against the one arm that is best in hindsight. It is negative if switching paid."""

    applies_to = frozenset({Trait.ARM_MEANS})
    gauges = cumulative = additive = ("fixed_regret",)

    def __init__(self, env: Bandit) -> None:
        self.standings = np.zeros(env.actions)
        """Minus the regret of always playing each arm."""
        self.regret = self.fixed_regret = 0.0

    def record(self, env: Bandit, agent: Any, policy: Array, outcome: Outcome) -> None:
        self.regret += env.regret(policy)
        for arm in range(len(self.standings)):
            self.standings[arm] -= env.gap(arm)
        known = env.best_fixed  # then every block of time is measured against that one arm
        rival = self.standings[known] if known >= 0 else largest(self.standings)
        self.fixed_regret = self.regret + rival


@compiled
class Catastrophes(Metric):
    """Whether the world is a risky one, and whether a catastrophe has struck yet."""

    applies_to = frozenset({Trait.CATASTROPHES})
    gauges = ("catastrophe", "risky")
    curves = cumulative = ("catastrophe",)

    def __init__(self) -> None:
        self.catastrophe = self.risky = 0.0

    def record(self, env: Trap, agent: Any, policy: Array, outcome: Outcome) -> None:
        self.risky = 1.0 * env.risky
        if outcome.reward == CATASTROPHE:
            self.catastrophe = 1.0

    def columns(self, mean: Averages) -> dict[str, Array]:
        return {name: mean.last_step[name] for name in self.gauges}


@compiled
class Restarts(Metric):
    """How often the agent has started afresh."""

    applies_to = frozenset({Trait.RESTARTS})
    gauges = curves = cumulative = ("restarts",)

    def __init__(self) -> None:
        self.restarts = 0.0

    def record(self, env: Env, agent: Any, policy: Array, outcome: Any) -> None:
        self.restarts = 1.0 * agent.restarts
