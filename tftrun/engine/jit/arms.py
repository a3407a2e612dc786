"""Compiles a user's `policy` so that it may return an arm, as `core/arms.py` lets it in Python.

A compiled function has one return type. So each `return` is converted by itself, and a method may
give an arm on one line and an array on another. That is done to a copy of the method, since a
subclass that calls `super().policy` expects the arm.
"""

from collections.abc import Callable
from functools import cache
from types import FunctionType
from weakref import WeakSet

from numba.core import ir, types
from numba.core.compiler import StateDict
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions

from tftrun.core.arms import PolicyPart, one_hot
from tftrun.core.compiled import compiled
from tftrun.core.errors import PolicyError
from tftrun.core.policies import draw, draw_arm, draw_from_array
from tftrun.core.types import Array
from tftrun.engine.jit.editing import Emitter
from tftrun.engine.jit.layout import Layout

Function = Callable[..., object]

_CONVERTING: WeakSet[FunctionType] = WeakSet()
"""The copies whose returns are to be converted."""


def converting_arms(method: object, layout: Layout) -> object:
    """What to compile for a method of this part. All but one are their own."""
    if method is PolicyPart._policy_as_array:
        return _converting_copy(dict(layout.aliases)["_own_policy"])
    return method


def version_for_arms(function: Function, arguments: tuple[types.Type, ...]) -> Function:
    """What to compile for the functions that take either an arm or an array."""
    if function is draw:
        return draw_arm if isinstance(arguments[0], types.Integer) else draw_from_array
    return _converter(arguments[0]) if function is _as_array else function


def _converter(returned: types.Type) -> Function:
    if isinstance(returned, types.Integer):
        return _from_arm
    if isinstance(returned, types.Number | types.Boolean):
        return _from_other_number
    if isinstance(returned, types.Array) and returned.ndim == 0:
        return _from_wrapped_number
    return _as_array


@cache
def _converting_copy(method: FunctionType) -> FunctionType:
    copy = FunctionType(
        method.__code__, method.__globals__, None, method.__defaults__, method.__closure__
    )
    copy.__kwdefaults__ = method.__kwdefaults__
    _CONVERTING.add(copy)
    return copy


@register_pass(mutates_CFG=False, analysis_only=False)
class ConvertArms(FunctionPass):
    """Turns `return x` into `return _as_array(x, self)`."""

    _name = "tftrun_convert_arms"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: StateDict) -> bool:
        if state.func_id.func not in _CONVERTING:
            return False
        function = state.func_ir
        for block in function.blocks.values():
            if isinstance(block.terminator, ir.Return):
                _convert_return(block, part_name=function.arg_names[0])
        function._definitions = build_definitions(function.blocks)
        return True


def _convert_return(block: ir.Block, part_name: str) -> None:
    """numba ends such a block with `result = cast(x)` and `return result`."""
    cast = block.body[-2]
    conversion: list[ir.Stmt] = []
    part = block.scope.get_exact(part_name)
    policy = Emitter(block, conversion, cast.loc).call(_as_array, cast.value.value, part)
    block.body[-2:-2] = conversion
    cast.value = ir.Expr.cast(policy, cast.loc)


@compiled
def _as_array(returned: Array, part: PolicyPart) -> Array:
    return returned


def _from_arm(arm: int, part: PolicyPart) -> Array:
    if not 0 <= arm < part._one_hot.shape[-1]:
        raise PolicyError
    return one_hot(arm, part._one_hot)


def _from_wrapped_number(wrapped: Array, part: PolicyPart) -> Array:
    return _as_array(wrapped[()], part)


def _from_other_number(number: float, part: PolicyPart) -> Array:
    """It raises as an arm out of range does, and its run is played again as Python to say why."""
    if len(part._one_hot):  # always, but numba needs a `return` to take the type from
        raise PolicyError
    return part._one_hot
