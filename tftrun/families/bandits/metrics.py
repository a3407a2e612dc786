"""What is measured in every bandit."""

import numpy as np

from tftrun.core.availability import SleepingArms
from tftrun.core.compiled import compiled
from tftrun.core.metric import Metric
from tftrun.core.outcome import Feedback
from tftrun.core.policies import largest
from tftrun.core.types import Array
from tftrun.families.bandits.capabilities import BestAction


@compiled
class BestRate(Metric[BestAction, object, Feedback]):
    """The probability of playing an action that is best at that step."""

    applies_to = frozenset({BestAction})
    gauges = curves = additive = ("best_rate",)
    labels = {"best_rate": "P(best action)"}

    def __init__(self) -> None:
        self.best_rate = 0.0

    def record(self, env: BestAction, agent: object, policy: Array, outcome: Feedback) -> None:
        total = 0.0
        for action in range(len(policy)):
            if env.gap(action) == 0:
                total += policy[action]
        self.best_rate = total


@compiled
class FixedRegret(Metric[BestAction, object, Feedback]):
    """Regret against the one arm that is best in hindsight. It is negative if switching paid.

    Where arms come and go, the rival plays the first available arm of the best fixed ranking.
    """

    applies_to = frozenset({BestAction})
    gauges = cumulative = additive = ("fixed_regret",)
    labels = {"fixed_regret": "Regret against the best fixed arm"}

    def __init__(self, env: BestAction) -> None:
        self.standings = np.zeros(env.actions)
        """Minus the regret of always playing each arm."""
        self.rival = 0.0
        """The same for the best fixed choice."""
        self.regret = 0.0
        self.fixed_regret = 0.0

    def record(self, env: BestAction, agent: object, policy: Array, outcome: Feedback) -> None:
        self.regret += env.regret(policy)
        if env.best_fixed >= 0:  # then every block of time is measured against the same rival
            self.rival -= env.gap(env.best_fixed)
        else:
            for arm in range(len(self.standings)):
                self.standings[arm] -= env.gap(arm)
            self.rival = largest(self.standings)
        self.fixed_regret = self.regret + self.rival


@compiled
class MisplacedRate(Metric[SleepingArms, object, Feedback]):
    """The probability that the agent gave to unavailable arms, and the engine moved to others."""

    applies_to = frozenset({SleepingArms})
    gauges = additive = ("misplaced_rate",)
    labels = {"misplaced_rate": "P(unavailable arm), moved to others"}

    def __init__(self) -> None:
        self.misplaced_rate = 0.0

    def record(self, env: SleepingArms, agent: object, policy: Array, outcome: Feedback) -> None:
        self.misplaced_rate = env.availability.misplaced
