"""Lets a user's `policy` return an arm, while everything that calls it still gets an array.

The arm is converted where it is returned, so no wrapper, environment or metric knows of arms.
`engine/jit/arms.py` does the same in compiled code.
"""

import inspect
from collections.abc import Callable, Iterable
from numbers import Number
from typing import TypeGuard

import numpy as np

from tftrun.core.compiled import compiled
from tftrun.core.errors import PolicyError
from tftrun.core.part import Part, is_built_in
from tftrun.core.types import Array


class PolicyPart(Part):
    """A part with a `policy` method: an agent, or an exploration rule."""

    _own_policy: Callable[..., object]
    _one_hot: Array

    def _policy_as_array(self, *arguments: object, **keywords: object) -> object:
        """Takes the place of `policy`, on an instance that `accept_arms` has been given."""
        returned = self._own_policy(*arguments, **keywords)
        if isinstance(returned, np.ndarray):
            if returned.ndim > 0:
                return returned
            returned = returned[()]  # `np.where` gives a number in this form
        if not isinstance(returned, Number | np.bool_):
            return returned  # the environment judges it
        arms = self._one_hot.shape[-1]
        if is_integer(returned) and 0 <= int(returned) < arms:
            return one_hot(returned, self._one_hot)
        wanted = f"an arm, as an integer from 0 to {arms - 1}, or an array of probabilities"
        raise PolicyError(returned, wanted, author=self)

    def __copy__(self) -> "PolicyPart":
        """A shallow copy must not go on calling the original's `policy`."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        if "_own_policy" in vars(twin):
            release_arms([twin])
            accept_arms(twin, self._one_hot.shape)
        return twin


def accept_arms(part: PolicyPart, shape: tuple[int, ...] | None) -> None:
    """From now on, an arm that this part's `policy` returns becomes an array of this shape.

    A built-in `policy` is left as it is, and so is any where the shape is None.
    """
    policy = getattr(part, "policy", None)
    is_method = inspect.ismethod(policy) and policy.__self__ is part
    if shape and is_method and not is_built_in(policy):
        vars(part).update(
            _own_policy=policy, _one_hot=np.zeros(shape), policy=part._policy_as_array
        )


def release_arms(parts: Iterable[object]) -> None:
    """Undo `accept_arms`. It makes a part refer to itself, which delays freeing its memory."""
    for part in parts:
        if isinstance(part, PolicyPart) and "_own_policy" in vars(part):
            attributes = vars(part)
            attributes["policy"] = own = attributes.pop("_own_policy")
            if own.__func__ is inspect.getattr_static(type(part), "policy"):
                del attributes["policy"]  # it stays if the constructor chose another method


def is_integer(value: object) -> TypeGuard[int]:
    """Whether it is a Python or NumPy integer. A bool is not."""
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


@compiled
def one_hot(arm: int, policy: Array) -> Array:
    """Fill `policy` so that it plays this arm, in every state if it has a row for each."""
    policy.fill(0.0)
    policy[..., arm] = 1.0
    return policy
