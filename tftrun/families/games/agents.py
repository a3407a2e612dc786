"""Project-Newcomb's two experimental agents, for worlds that read the policy."""

import numpy as np

from tftrun.core.agent import Agent
from tftrun.core.compiled import compiled
from tftrun.core.outcome import ActionFeedback
from tftrun.core.policies import draw
from tftrun.core.task import Task
from tftrun.core.types import Array, Count, Fraction, Probability, Reward, Rng
from tftrun.families.bandits.belief import Rule
from tftrun.families.bandits.gains import FixedGain
from tftrun.families.bandits.rules import Schedule
from tftrun.families.games.optimum import Optimiser


@compiled
class Committed(FixedGain):
    """Q-learning that draws its action in private, and publishes it as a one-hot policy.

    Project-Newcomb's experimental agent 1. It sees only the diagonal of the table.
    """

    def __init__(
        self, task: Task, rng: Rng, explore: Rule, alpha: Fraction | None, initial: Reward = 0.0
    ) -> None:
        super().__init__(task, explore, alpha, initial)
        self.rng = rng
        self.published = np.zeros(task.actions)

    def policy(self, cue: object) -> Array:
        self.published.fill(0.0)
        action = draw(self.explore.policy(self), self.rng)
        self.published[action] = 1.0
        return self.published


@compiled
class PayoffTable(Agent[object, ActionFeedback]):
    """Learns the table from policies so peaked that it can guess the prediction.

    Project-Newcomb's experimental agent 2, for any number of actions. With probability ε it peaks
    on a random action; otherwise it plays the best policy for its table. A step counts only if the
    likeliest prediction has a probability p of 0.9 or more. The entry for that prediction and the
    action then moves toward the reward by the gain p·`learning_rate`. Without a learning rate, the
    entry is the mean of its rewards, each weighted by its p.
    """

    PEAK = 21 / 22
    """The probability of the chosen action, in a step that explores."""
    CONFIDENT = 0.9

    def __init__(
        self,
        task: Task,
        rng: Rng,
        epsilon: Probability,
        final: Probability | None,
        decay_steps: Count | None,
        learning_rate: Fraction | None = None,
    ) -> None:
        self.availability = task.availability
        self.optimiser = Optimiser(task.actions, task.availability)
        self.rng = rng
        self.epsilon = Schedule(task, epsilon, final, decay_steps)
        self.unused = self.epsilon.unused
        self.learning_rate = 0.0 if learning_rate is None else learning_rate
        """0 stands for the weighted mean, since compiled code cannot hold None."""
        self.table = np.zeros((task.actions, task.actions))
        """The estimated reward, by prediction and action."""
        self.weights = np.zeros((task.actions, task.actions))
        self.played = np.zeros(task.actions)
        self.t = 1

    def policy(self, cue: object) -> Array:
        actions = self.availability.count()
        if actions > 1 and self.rng.random() < self.epsilon.at(self.t):
            rest = (1 - self.PEAK) / (actions - 1)
            for action in range(len(self.played)):
                self.played[action] = rest if self.availability.includes(action) else 0.0
            chosen = self.availability.nth(int(self.rng.random() * actions))
            self.played[chosen] = self.PEAK
        else:
            best = self.optimiser.solve(self.table)
            for action in range(len(self.played)):
                self.played[action] = best[action]
        return self.played

    def tick(self) -> None:
        self.t += 1

    def learn(self, outcome: ActionFeedback) -> None:
        for prediction, chance in enumerate(self.played):
            if chance >= self.CONFIDENT:
                entry = prediction, outcome.action
                self.weights[entry] += chance
                if self.learning_rate > 0:
                    gain = chance * self.learning_rate
                else:
                    gain = chance / self.weights[entry]
                self.table[entry] += gain * (outcome.reward - self.table[entry])
