"""The operators and the library functions that source in lanes may use."""

import ast
import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tftrun.core.compiled import refuse
from tftrun.core.linalg import argsort
from tftrun.core.outcome import Feedback, Outcome, with_propensity
from tftrun.core.policies import draw, draw_from_array, largest
from tftrun.core.types import Array
from tftrun.engine.jit import linalg
from tftrun.engine.jit.lanes import UnsupportedError
from tftrun.engine.jit.lanes.masks import Code
from tftrun.engine.jit.lanes.numbers import FLOAT, INT, Number, is_constant, kind_of
from tftrun.engine.jit.lanes.storage import View
from tftrun.engine.jit.substitutes import check_policy_briefly
from tftrun.engine.loop import check_policy

Operation = Callable[..., Any]
"""It takes the `Code` that is being written, and then its operands."""


def _plain(function: Callable[..., Any]) -> Operation:
    return lambda code, left, right: code.apply(function, left, right)


def _remainder(code: Code, left: Number, right: Number) -> Number:
    """Python's, which has the sign of the divisor."""
    if FLOAT in (kind_of(left), kind_of(right)):
        remainder = code.call_in_each_lane("fmod", left, right)
    elif is_constant(right) and right == 1:  # so that a tile's one slot is a constant index
        return 0
    else:
        harmless = code.select(code.mask, right, 1)  # an idle lane may hold a divisor of 0
        remainder = code.builder.srem(*code.alike([left, harmless], INT))
    signs = [code.apply(operator.lt, value, 0) for value in (remainder, right)]
    is_off = code.both(code.truth(remainder), code.apply(operator.ne, *signs))
    return code.select(is_off, code.apply(operator.add, remainder, right), remainder)


def _floor_quotient(code: Code, left: Number, right: Number) -> Number:
    if FLOAT in (kind_of(left), kind_of(right)):
        raise UnsupportedError("// of floats")
    if is_constant(left) and is_constant(right):
        return left // right
    multiple = code.apply(operator.sub, left, _remainder(code, left, right))
    return code.builder.sdiv(*code.alike([multiple, code.select(code.mask, right, 1)], INT))


def _power(code: Code, base: Number, exponent: Number) -> Number:
    if kind_of(exponent) == FLOAT:
        return code.call_in_each_lane("pow", base, exponent)
    if is_constant(exponent) and exponent == 2:
        return code.apply(operator.mul, base, base)
    raise UnsupportedError("a whole power other than 2")


OPERATORS: dict[type[ast.AST], Operation] = {
    ast.Add: _plain(operator.add),
    ast.Sub: _plain(operator.sub),
    ast.Mult: _plain(operator.mul),
    ast.Div: _plain(operator.truediv),
    ast.Mod: _remainder,
    ast.FloorDiv: _floor_quotient,
    ast.Pow: _power,
    ast.BitAnd: _plain(operator.and_),
    ast.BitOr: _plain(operator.or_),
    ast.RShift: _plain(operator.rshift),
    ast.Lt: _plain(operator.lt),
    ast.LtE: _plain(operator.le),
    ast.Eq: _plain(operator.eq),
    ast.NotEq: _plain(operator.ne),
    ast.Gt: _plain(operator.gt),
    ast.GtE: _plain(operator.ge),
    ast.USub: Code.negative,
    ast.Not: Code.negation,
}


def _extreme(beats: Callable[..., Any], code: Code, first: Number, *others: Number) -> Number:
    """As in Python, a later value must beat the best so far, which NaN never does."""
    best = first
    for value in others:
        best = code.select(code.apply(beats, value, best), value, best)
    return best


def _absolute(code: Code, value: Number) -> Number:
    if kind_of(value) == FLOAT:
        return code.intrinsic("fabs", value)
    return _extreme(operator.gt, code, value, code.negative(value))


def _length(code: Code, sized: Any) -> Number:
    return sized.shape[0] if isinstance(sized, View) else len(sized)


def _with_propensity(code: Code, outcome: Feedback, policy: View) -> Feedback:
    if type(outcome) is Outcome and outcome.propensity is math.nan:  # the default
        return outcome._replace(propensity=policy.at(code, outcome.action).value(code))  # type: ignore[arg-type]
    return outcome


def _of_c_library(name: str) -> Operation:
    return lambda code, *arguments: code.call_in_each_lane(name, *arguments)


FUNCTIONS: dict[object, Operation] = {
    len: _length,
    abs: _absolute,
    max: partial(_extreme, operator.gt),
    min: partial(_extreme, operator.lt),
    pow: _power,
    bool: Code.truth,
    int: lambda code, value: code.cast(value, INT),
    float: lambda code, value: code.cast(value, FLOAT),
    math.isnan: lambda code, value: code.apply(operator.ne, value, value),
    refuse: lambda code, *details: code.fail(),
    with_propensity: _with_propensity,
    math.erfc: _of_c_library("erfc"),
    math.hypot: _of_c_library("hypot"),
}
for _module in (math, np):
    FUNCTIONS[_module.sqrt] = lambda code, value: code.intrinsic("sqrt", value)
    for _name in ("exp", "expm1", "log", "log1p", "sin", "cos"):
        FUNCTIONS[getattr(_module, _name)] = _of_c_library(_name)


def _fill(array: Array, value: float) -> None:
    for i in range(len(array)):
        array[i] = value


def _sum(array: Array) -> float:
    total = array[0]
    for i in range(1, len(array)):
        total += array[i]
    return total


def _argmax(array: Array) -> int:
    best, highest = 0, array[0]
    for i in range(1, len(array)):
        if array[i] > highest:
            best, highest = i, array[i]
    return best


def _argmin(array: Array) -> int:
    best, lowest = 0, array[0]
    for i in range(1, len(array)):
        if array[i] < lowest:
            best, lowest = i, array[i]
    return best


ARRAY_METHODS: dict[str, Callable[..., Any]] = {
    "fill": _fill,
    "sum": _sum,
    "max": largest,
    "argmax": _argmax,
    "argmin": _argmin,
}
"""They are given the array flattened."""
VERSIONS: dict[object, Callable[..., Any]] = {
    check_policy: check_policy_briefly,
    draw: draw_from_array,
    argsort: linalg.VERSIONS[argsort],
}
"""What is read in place of the functions that test types, or call NumPy."""
