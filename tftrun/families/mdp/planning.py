"""Discounted MDPs. A kernel is [state][action][next state], and rewards are [state][action]."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tftrun.core.compiled import compiled, routine
from tftrun.core.linalg import (
    add_scaled,
    copy,
    matvec,
    max_norm,
    normalise_rows,
    row_dots,
    solve,
    vecmat,
)
from tftrun.core.types import Array, Rng

MOST_ENTRIES = 2_000_000


class Solution(NamedTuple):
    """Each state's best action, and its optimal value."""

    actions: NDArray[np.intp]
    values: Array


@compiled
def random_mdp(states: int, actions: int, rng: Rng) -> tuple[Array, Array]:
    """Dirichlet(1) rows, which are normalised exponentials, and a U(0, 1) reward for each state."""
    kernel = rng.standard_exponential((states, actions, states))
    normalise_rows(kernel)
    return kernel, rng.random((states,))


def check_size(states: int, actions: int) -> None:
    if states * actions * states > MOST_ENTRIES:
        raise ValueError(f"states × actions × states may be at most {MOST_ENTRIES:,}")


def check_kernels(
    base: Array | None,
    sequence: Array | None = None,
    base_name: str = "P_base",
    sequence_name: str = "P_seq",
) -> None:
    """Raise unless `base` is a kernel and `sequence` holds kernels of its shape, where given."""
    if sequence is not None:
        _check_kernel(sequence, sequence_name, "steps × states × actions × states")
    if base is not None:
        _check_kernel(base, base_name, "states × actions × states")
        if sequence is not None and sequence.shape[1:] != base.shape:
            raise ValueError(
                f"{sequence_name} has shape {sequence.shape}, but {base_name} has {base.shape}"
            )


def _check_kernel(kernel: Array, name: str, axes: str) -> None:
    shape = kernel.shape
    if len(shape) != len(axes.split("×")) or shape[-1] != shape[-3] or not kernel.size:
        raise ValueError(f"{name} has shape {shape}, but must be {axes}")
    valid = (kernel.min(axis=-1) >= -1e-9) & (abs(kernel.sum(axis=-1) - 1) <= 1e-6)
    if not valid.all():
        at = np.argwhere(~valid)[0].tolist()
        row = kernel[tuple(at)]
        raise ValueError(
            f"{name}{at} is not a distribution: it sums to {row.sum():g}, "
            f"and its least entry is {row.min():g}"
        )


@compiled
class PolicyIteration:
    """Finds the exact optimum of one kernel after another, for the same rewards.

    It starts from its plan for the last kernel, so for a nearby one, one or two solves do.
    """

    def __init__(self, states: int, actions: int) -> None:
        self.rewards = np.zeros((states, actions))
        self.discount = 0.0
        self.policy = np.zeros((states, actions))
        """Probability 1 on each state's best action."""
        self.actions = np.zeros(states, dtype=np.int64)
        self.values = np.zeros(states)
        self.identity = np.eye(states)
        self.transitions = np.zeros((states, states))
        self.system = np.zeros((states, states))
        self.next_values = np.zeros((states, actions))
        self.q = np.zeros((states, actions))

    @routine
    def start(self, rewards: Array, discount: float) -> None:
        """Take the rewards, and begin with the policy that is greedy for them."""
        copy(rewards, self.rewards)
        self.discount = discount
        for state in range(len(self.policy)):
            self._choose(state, 0)
        self._improve(self.rewards, 0.0)

    @routine
    def plan(self, kernel: Array) -> None:
        """Set `policy` and `values` to the optimal ones."""
        while True:
            self.evaluate(kernel, self.policy, self.values)
            matvec(kernel, self.values, self.next_values)
            add_scaled(self.rewards, self.discount, self.next_values, self.q)
            if not self._improve(self.q, 1e-12 * max_norm(self.values)):
                return

    @routine
    def evaluate(self, kernel: Array, policy: Array, values: Array) -> None:
        """values ← (I − γP)⁻¹·r, where P and r are the policy's transitions and rewards."""
        vecmat(policy, kernel, self.transitions)
        add_scaled(self.identity, -self.discount, self.transitions, self.system)
        row_dots(policy, self.rewards, values)
        solve(self.system, values)

    def _improve(self, q: Array, tolerance: float) -> bool:
        """Switch each state to its best action, if that gains more than the tolerance."""
        has_switched = False
        for state in range(len(q)):
            best = int(q[state].argmax())
            if q[state, best] - q[state, self.actions[state]] > tolerance:
                self._choose(state, best)
                has_switched = True
        return has_switched

    def _choose(self, state: int, action: int) -> None:
        self.policy[state, self.actions[state]] = 0.0
        self.policy[state, action] = 1.0
        self.actions[state] = action


@compiled
def value_iteration(
    kernel: Array, rewards: Array, discount: float = 0.9, tolerance: float = 1e-10
) -> Solution:
    """Solve a discounted Markov decision process by value iteration.

    Parameters
    ----------
    kernel : array
        The chances of each move, states × actions × next states.
    rewards : array
        A reward for each state, or for each state and action.
    discount : float
        The discount of each later reward, at least 0 and below 1.
    tolerance : float
        How far the values may be from the optimal ones. It must be positive.

    Returns
    -------
    named tuple
        `actions` has each state's best action, and `values` its optimal value.

    Examples
    --------
    Action 0 stays, action 1 moves to the other state, and only state 1 pays:

    >>> import numpy as np
    >>> from tftrun import value_iteration
    >>> kernel = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]]])
    >>> solution = value_iteration(kernel, np.array([0, 1]), discount=0.9)
    >>> solution.actions, solution.values.round(6)
    (array([1, 0]), array([ 9., 10.]))

    References
    ----------
    Shah (2025), Spectral Drift Entropy: A New Axis of Difficulty for Non-Stationary
    Reinforcement Learning. Its README names this function.
    """
    if not (0 <= discount < 1 and tolerance > 0):  # or it would never stop
        raise ValueError("value iteration needs a discount in [0, 1), and a positive tolerance")
    moves = np.ascontiguousarray(np.asarray(kernel, dtype=np.float64))
    states, actions, next_states = moves.shape
    if next_states != states:
        raise ValueError("a kernel must be states × actions × states")
    paid = np.asarray(rewards, dtype=np.float64).copy().reshape(states, -1)
    values, next_values = np.zeros(states), np.zeros((states, actions))
    matvec(moves, np.ones(states), next_values)
    if moves.min() < -1e-9 or next_values.max() > 1 + 1e-6:
        raise ValueError("a kernel's rows must be chances, which sum to at most 1")
    error_bound = max_norm(paid) / (1 - discount)
    while True:
        matvec(moves, values, next_values)
        q = paid + discount * next_values
        values = q[:, 0].copy()
        for action in range(1, actions):  # compiled code has no `max(axis=1)`
            values = np.maximum(values, q[:, action])
        error_bound *= discount
        if error_bound <= tolerance:
            return Solution(q.argmax(axis=1), values)
