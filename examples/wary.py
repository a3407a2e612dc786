"""The new agent of paper.yaml."""

import numpy as np

from tftrun import Agent, compiled


@compiled  # without this line it runs as plain Python, and agrees up to rounding
class Wary(Agent):
    """Thompson sampling that forgets slowly, and at once when an arm keeps surprising it.

    It takes the rewards to have unit noise. An arm's `bias` is the running average of its errors.
    When that passes `threshold`, the arm keeps only one reward's worth of evidence.
    """

    def __init__(self, task, rng, memory: float = 1000, threshold: float = 0.8):
        self.rng = rng
        self.discount = 1 - 1 / memory
        self.threshold = threshold
        self.means = np.zeros(task.actions)
        self.counts = np.zeros(task.actions)
        self.bias = np.zeros(task.actions)

    def policy(self, cue):
        draws = self.rng.normal(self.means, 1 / np.sqrt(self.counts + 0.25))
        return np.argmax(draws)

    def observe(self, outcome):
        arm = outcome.action
        error = outcome.reward - self.means[arm]
        self.bias[arm] += 0.1 * (error - self.bias[arm])
        if abs(self.bias[arm]) > self.threshold:
            self.counts[arm] = min(self.counts[arm], 1.0)
            self.bias[arm] = 0.0
        self.counts *= self.discount
        self.counts[arm] += 1
        self.means[arm] += error / self.counts[arm]
