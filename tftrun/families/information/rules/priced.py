"""What the rules that add a price × information to each estimate have in common."""

from tftrun.core.compiled import compiled
from tftrun.core.task import Task
from tftrun.core.types import Array
from tftrun.families.bandits.belief import Belief, Rule


@compiled
class PricedRule(Rule):
    """A rule that first pulls each available arm `first_pulls` times, in turn.

    It so starts from a belief that is less uncertain, and rightly so, in the same world.
    """

    def __init__(self, task: Task, first_pulls: int) -> None:
        super().__init__(task)
        self.first_pulls = first_pulls

    def takes_turns(self, belief: Belief) -> bool:
        return belief.t <= self.first_pulls * self.availability.count()

    def next_in_turn(self, belief: Belief) -> Array:
        turn = self.availability.nth((belief.t - 1) % self.availability.count())
        for arm in range(len(self.probabilities)):
            self.probabilities[arm] = 1.0 if arm == turn else 0.0
        return self.probabilities
