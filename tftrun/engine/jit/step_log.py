"""What kernels run to read a step's action for the log, whatever the outcome's type."""

import math
from collections.abc import Callable

from numba.core import types

from tftrun.core.outcome import ActionFeedback
from tftrun.core.types import Array
from tftrun.engine.step_log import action_of, probability_of

Function = Callable[..., object]


def version_for_log(function: Function, arguments: tuple[types.Type, ...]) -> Function:
    if function is action_of:
        return _action if _has_integer_action(arguments[0]) else _no_action
    if function is probability_of:
        is_vector = isinstance(arguments[1], types.Array) and arguments[1].ndim == 1
        return _probability if is_vector else _no_probability
    return function


def _has_integer_action(outcome: types.Type) -> bool:
    if isinstance(outcome, types.BaseNamedTuple):
        action = dict(zip(outcome.fields, outcome.types, strict=False)).get("action")
    else:  # a compiled helper
        action = outcome.attribute_type("action")
    return isinstance(action, types.Integer)


def _action(outcome: ActionFeedback) -> float:
    return float(outcome.action)


def _no_action(outcome: object) -> float:
    return math.nan


def _probability(action: float, policy: Array) -> float:
    return float(policy[int(action)]) if 0 <= action < len(policy) else math.nan


def _no_probability(action: float, policy: object) -> float:
    return math.nan
