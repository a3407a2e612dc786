"""What kernels run to read a step's action for the log, whatever the outcome's type."""

import math
from collections.abc import Callable

from numba.core import types

from tftrun.core.outcome import ActionFeedback
from tftrun.core.types import Array
from tftrun.engine.step_log import action_of, probability_of, propensity_of

Function = Callable[..., object]


def version_for_log(function: Function, arguments: tuple[types.Type, ...]) -> Function:
    if function is action_of:
        is_integer = isinstance(_field_type(arguments[0], "action"), types.Integer)
        return _action if is_integer else _nothing
    if function is propensity_of:
        is_real = isinstance(_field_type(arguments[0], "propensity"), types.Float | types.Integer)
        return _propensity if is_real else _nothing
    if function is probability_of:
        is_vector = isinstance(arguments[1], types.Array) and arguments[1].ndim == 1
        return _probability if is_vector else _no_probability
    return function


def _field_type(outcome: types.Type, name: str) -> types.Type | None:
    if isinstance(outcome, types.BaseNamedTuple):  # a field that was left out has no type
        return dict(zip(outcome.fields, outcome.types, strict=False)).get(name)
    return outcome.attribute_type(name)  # it is a compiled helper


def _action(outcome: ActionFeedback) -> float:
    return float(outcome.action)


def _propensity(outcome: ActionFeedback) -> float:
    return float(outcome.propensity)


def _nothing(outcome: object) -> float:
    return math.nan


def _probability(action: float, policy: Array) -> float:
    return float(policy[int(action)]) if 0 <= action < len(policy) else math.nan


def _no_probability(action: float, policy: object) -> float:
    return math.nan
