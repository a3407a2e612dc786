"""What an agent sees of an MDP, before and after a step."""

from typing import NamedTuple

import numpy as np

from tftrun.core.task import Task
from tftrun.core.types import Array


class MdpTask(Task):
    """A policy is a distribution over the `actions` for each state."""

    states: int

    def policy_shape(self) -> tuple[int, ...] | None:
        return (self.states, self.actions) if self.takes_arms else None


class MdpObservation(NamedTuple):
    """An MDP's cue: the base kernel and the rewards, and under preview the coming step's kernel."""

    base: Array
    rewards: Array
    discount: float
    preview: Array | None


class MdpFeedback(NamedTuple):
    """An MDP's outcome: an estimate of the step's kernel, and the samples behind each row."""

    reward: float
    kernel: Array
    counts: Array
    """States × actions × 1. A row with no samples is all zeros."""
    exact: bool

    @classmethod
    def from_transitions(cls, reward: float, transitions: Array) -> "MdpFeedback":
        counts = transitions.sum(axis=-1, keepdims=True)
        return cls(reward, transitions / np.maximum(counts, 1), counts, exact=False)

    @classmethod
    def from_kernel(cls, reward: float, kernel: Array) -> "MdpFeedback":
        states, actions, _ = kernel.shape
        return cls(reward, kernel, np.ones((states, actions, 1)), exact=True)

    def filled_from(self, model: Array) -> Array:
        """The estimate, with the model's rows where nothing was seen."""
        return np.where(self.counts > 0, self.kernel, model)
