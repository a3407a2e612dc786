"""ε-greedy Q-learning as a user would write it, for the benchmarks to play."""

import numpy as np

from tftrun import Agent, compiled


class Greedy(Agent):
    def __init__(self, task):
        self.values = np.zeros(task.actions)

    def policy(self, cue):
        policy = np.full(len(self.values), 0.1 / len(self.values))
        policy[self.values.argmax()] += 0.9
        return policy

    def observe(self, outcome):
        self.values[outcome.action] += 0.1 * (outcome.reward - self.values[outcome.action])


@compiled
class CompiledGreedy(Greedy):
    pass
