"""What is measured in every cell."""

from typing import Any

from tftrun.envs.bandit import Bandit
from tftrun.envs.base import Env
from tftrun.metrics.base import Averages, Metric
from tftrun.part import Array, compiled
from tftrun.protocol import Outcome, Trait


@compiled
class Score(Metric):
    """The reward received, and the regret so far, which comes from the truth alone."""

    gauges = curves = ("reward", "regret")

    def __init__(self) -> None:
        self.reward = 0.0
        self.regret = 0.0

    def record(self, env: Env, agent: Any, policy: Array, outcome: Outcome) -> None:
        self.reward = outcome.reward
        self.regret += env.regret(policy)

    def columns(self, mean: Averages) -> dict[str, Array]:
        return {
            "reward": mean.whole["reward"],
            "late_reward": mean.last_tenth["reward"],
            "regret": mean.last_step["regret"],
        }


@compiled
class BestRate(Metric):
    """The probability of playing an action that is best at that step."""

    applies_to = frozenset({Trait.BEST_ACTION})
    gauges = curves = ("best_rate",)

    def __init__(self) -> None:
        self.best_rate = 0.0

    def record(self, env: Bandit, agent: Any, policy: Array, outcome: Outcome) -> None:
        self.best_rate = env.best_rate(policy)
