"""A bonus for the information that a pull gives about its own arm."""

import math
from typing import Annotated

from tftrun.core.compiled import compiled
from tftrun.core.task import Task
from tftrun.core.types import Array, Index, NonNegative
from tftrun.core.units import NOISE
from tftrun.families.bandits.belief import Belief
from tftrun.families.bandits.capabilities import Variances
from tftrun.families.information.rules.priced import PricedRule


@compiled
class InformationGain(PricedRule):
    """arg max μ̂ + precision·½·ln(1 + U_M/U_o): active inference's expected free energy.

    μ̂ is an arm's estimate, U_M the variance of that estimate, and U_o the variance of the noise.
    Before that, each arm is pulled `first_pulls` times.
    """

    needs = frozenset({Variances})

    def __init__(
        self, task: Task, precision: Annotated[NonNegative, NOISE], first_pulls: Index = 0
    ) -> None:
        super().__init__(task, first_pulls)
        self.precision = precision

    def policy(self, belief: Belief) -> Array:
        if self.takes_turns(belief):
            return self.next_in_turn(belief)
        for arm in range(len(self.scores)):
            information = math.log1p(belief.variance(arm) / belief.noise_var) / 2
            self.scores[arm] = belief.means[arm] + self.precision * information
        return self.availability.play_best(self.scores, self.probabilities)
