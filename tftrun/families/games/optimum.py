"""The best policy, and the ratifiable ones, against a predictor who reads the policy.

A table M is indexed [prediction][action], and there are k actions. Against a perfect predictor a
policy π is worth πᵀMπ, and an imperfect one only changes the table.
"""

import math
from itertools import combinations

import numpy as np

from tftrun.core.availability import Availability
from tftrun.core.compiled import compiled
from tftrun.core.types import Array

MOST_ACTIONS = 12
"""Supports are enumerated, and there may be 2ᵏ of them."""
ROUNDING = 1e-12
"""Relative differences this small count as none."""


def reading_weight(accuracy: float, actions: int) -> float:
    """λ in P(prediction) = λπ + (1 − λ)/k, which names a pure policy with that accuracy."""
    return (actions * accuracy - 1) / (actions - 1)


@compiled
def fold_accuracy(payoffs: Array, weight: float, table: Array) -> Array:
    """Fill `table` with what a perfect predictor would have to pay to match this one."""
    for action in range(len(payoffs)):
        blind = 0.0
        for prediction in range(len(payoffs)):
            blind += payoffs[prediction, action] / len(payoffs)
        for prediction in range(len(payoffs)):
            table[prediction, action] = weight * payoffs[prediction, action] + (1 - weight) * blind
    return table


@compiled
def bilinear(table: Array, prediction: Array, policy: Array) -> float:
    """The expected payoff when the prediction and the action are drawn from these distributions."""
    total = 0.0
    for p in range(len(policy)):
        for action in range(len(policy)):
            total += prediction[p] * table[p, action] * policy[action]
    return total


@compiled
def policy_value(table: Array, policy: Array) -> float:
    return bilinear(table, policy, policy)


@compiled
class Optimiser:
    """Finds the exact maximum of πᵀMπ over distributions on the available actions.

    Some maximum lies inside a face of the simplex on which the value is strictly concave, and all
    faces of such a face are so too. So supports are grown one action at a time, extending a
    Cholesky factor, and dropped as soon as it fails.
    """

    def __init__(self, actions: int, availability: Availability | None = None) -> None:
        if actions > MOST_ACTIONS:
            raise ValueError(f"games are solved exactly for at most {MOST_ACTIONS} actions")
        self.availability = availability or Availability(actions)
        self.policy = np.zeros(actions)
        self.value = 0.0
        self.mixing_pays = False
        """Whether the policy is better than every single action."""
        self.support = np.zeros(actions + 1, dtype=np.int64)
        """The actions of the face being tried, in order. The rest are measured from the first."""
        self.factor = np.zeros((actions, actions))
        """L, where L·Lᵀ is the face's curvature, with concave as positive."""
        self.slopes = np.zeros(actions)
        """L⁻¹ times half the gradient of the value at the first action."""
        self.peaks = np.zeros(actions)
        """The highest value on the plane through the first 1, 2, ... actions of the support."""
        self.weights = np.zeros(actions)
        """The policy at such a peak, over the support."""

    @property
    def keeps_in_step(self) -> bool:
        """With more actions, runs search such different faces that lanes would mostly wait."""
        return len(self.policy) <= 3

    def solve(self, table: Array) -> Array:
        """Set `policy` and `value`, and return the policy."""
        self._start_from_best_action(table)
        # A depth-first search: the face has `size` actions, and `support[size]` is the next to try.
        support = self.support
        size = 0
        support[0] = 0
        while size > 0 or support[0] < len(table):
            if support[size] == len(table):  # none is left, so backtrack
                size -= 1
                support[size] += 1
            elif self.availability.includes(support[size]) and self._extend(table, size):
                support[size + 1] = support[size] + 1
                size += 1
            else:
                support[size] += 1
        return self.policy

    def _start_from_best_action(self, table: Array) -> None:
        """Tied actions share the policy, if mixing them costs nothing."""
        best = self.availability.nth(0)
        ties = 0
        for action in range(len(table)):
            if not self.availability.includes(action):
                continue
            if table[action, action] > table[best, best]:
                best = action
                ties = 0
            if table[action, action] == table[best, best]:
                ties += 1
        self.value = table[best, best]
        self.mixing_pays = False
        for action in range(len(table)):
            is_tied = self.availability.includes(action) and table[action, action] == self.value
            self.policy[action] = 1 / ties if is_tied else 0.0
        if ties > 1 and policy_value(table, self.policy) < self.value - ROUNDING * abs(self.value):
            for action in range(len(table)):
                self.policy[action] = 1.0 if action == best else 0.0

    def _extend(self, table: Array, row: int) -> bool:
        """Add `support[row]` to the face. False if the value is not strictly concave on it."""
        base = self.support[0]
        new = self.support[row]
        if row == 0:
            self.peaks[0] = table[base, base]
            return True
        slope = (table[new, base] + table[base, new]) / 2 - table[base, base]
        for column in range(1, row + 1):
            old = self.support[column]
            edges = table[new, base] + table[base, new] + table[old, base] + table[base, old]
            curvature = (edges - table[new, old] - table[old, new]) / 2 - table[base, base]
            scale = abs(curvature) + abs(table[base, base])
            for earlier in range(1, column):
                curvature -= self.factor[row, earlier] * self.factor[column, earlier]
            if column < row:
                self.factor[row, column] = curvature / self.factor[column, column]
                slope -= self.factor[row, column] * self.slopes[column]
            elif curvature <= ROUNDING * scale:
                return False
            else:
                self.factor[row, row] = math.sqrt(curvature)
        self.slopes[row] = slope / self.factor[row, row]
        self.peaks[row] = self.peaks[row - 1] + self.slopes[row] ** 2
        if self.peaks[row] > self.value:
            self._keep_if_feasible(row)
        return True

    def _keep_if_feasible(self, last: int) -> None:
        """Find the peak of the face's plane, and keep it if it is a distribution."""
        self.weights[0] = 1.0
        for row in range(last, 0, -1):
            weight = self.slopes[row]
            for later in range(row + 1, last + 1):
                weight -= self.factor[later, row] * self.weights[later]
            self.weights[row] = weight / self.factor[row, row]
            self.weights[0] -= self.weights[row]
            if self.weights[row] < 0 or self.weights[0] < 0:
                return
        self.value = self.peaks[last]
        self.mixing_pays = True
        self.policy.fill(0.0)
        for row in range(last + 1):
            self.policy[self.support[row]] = self.weights[row]


def optimal_policy(table: Array) -> tuple[Array, float]:
    """The best policy against a perfect predictor, who draws its prediction from that policy.

    Parameters
    ----------
    table : array
        The payoffs, predictions × actions. It is square, with at most 12 actions.

    Returns
    -------
    policy : array
        A probability for each action.
    value : float
        Its expected payoff.

    Examples
    --------
    In Newcomb's problem, it is best always to take one box:

    >>> import numpy as np
    >>> from tftrun import optimal_policy
    >>> policy, value = optimal_policy(np.array([[10.0, 15.0], [0.0, 5.0]]))
    >>> print(policy, value)
    [1. 0.] 10.0

    References
    ----------
    Project-Newcomb, Infrabayesian Reinforcement Learning Experiment, which has the games.
    """
    optimiser = Optimiser(len(table))
    return optimiser.solve(table), optimiser.value


def ratifiable_policies(table: Array) -> list[Array]:
    """The policies whose every played action is a best reply to the policy itself.

    These are where a learner of action values can settle.

    Parameters
    ----------
    table : array
        The payoffs against a perfect predictor, predictions × actions. It is square.

    Returns
    -------
    list of array
        The policies, those that play the fewest actions first. Of a continuum, it gives only
        those that no other policy shares its actions with.

    Examples
    --------
    In Newcomb's problem, the only one takes both boxes:

    >>> import numpy as np
    >>> from tftrun import ratifiable_policies
    >>> ratifiable_policies(np.array([[10.0, 15.0], [0.0, 5.0]]))
    [array([0., 1.])]

    References
    ----------
    Bell, Linsefors, Oesterheld and Skalse (2021), Reinforcement Learning in Newcomblike
    Environments.
    """
    actions = len(table)
    span = np.ptp(table) or 1
    table = (table - table.min()) / span
    found = []
    for size in range(1, actions + 1):
        for support in map(list, combinations(range(actions), size)):
            policy = _equalising_policy(table, support)
            if policy is None:
                continue
            action_values = policy @ table
            regret = action_values.max() - action_values @ policy
            if policy[support].min() > 1e-9 and regret < 1e-9:
                found.append(policy)
    return found


def _equalising_policy(table: Array, support: list[int]) -> Array | None:
    """The weights on these actions that sum to 1 and give them equal values, if they are unique."""
    size = len(support)
    system = np.ones((size + 1, size + 1))  # the last unknown is minus their shared value
    system[:size, :size] = table[np.ix_(support, support)].T
    system[size, size] = 0
    if np.linalg.matrix_rank(system) <= size:
        return None
    right_side = np.zeros(size + 1)
    right_side[size] = 1
    policy = np.zeros(len(table))
    policy[support] = np.linalg.solve(system, right_side)[:size]
    return policy
