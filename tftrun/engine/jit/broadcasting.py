"""Makes a method of `rng` from a function that draws one number.

As in NumPy, any parameter may be an array, the arrays broadcast against each other and against
`size`, and the result is filled in C order.
"""

import inspect
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, get_args

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.extending import lower_builtin
from numba.core.typing import Signature
from numba.core.typing.templates import AbstractTemplate
from numba.np.arrayobj import _empty_nd_impl, load_item, store_item

from tftrun.engine.jit.calls import bind, by_position, call_compiled
from tftrun.engine.jit.substitutes import Function

NUMBER_TYPES = {float: types.float64, int: types.int64, bool: types.boolean}
ONE = cgutils.intp_t(1)
ZERO = cgutils.intp_t(0)


@cache
def broadcasting_template(draw: Function) -> type[AbstractTemplate]:
    """How a call to the method is typed."""
    parameters = _with_size(inspect.signature(draw))

    class Broadcasting(AbstractTemplate):
        key = (broadcasting_template, draw)

        def generic(
            self, args: tuple[types.Type, ...], kwargs: dict[str, types.Type]
        ) -> Signature | None:
            kinds = bind(parameters, (self.this, *args), kwargs)
            if kinds is None:
                return None
            result = _result_type(draw, kinds)
            if result is None:
                return None
            return result(*kinds.values()).replace(pysig=by_position(parameters)).as_method()

    @lower_builtin(Broadcasting.key, types.VarArg(types.Any))
    def call(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[Value]
    ) -> Value:
        typed = map(_Typed, signature.args, args)
        arguments = dict(zip(parameters.parameters, typed, strict=True))
        return _Call(context, builder, draw).lower(arguments, signature.return_type)

    return Broadcasting


def _with_size(signature: inspect.Signature) -> inspect.Signature:
    """`size` comes after the distribution's parameters, and before any option."""
    parameters = list(signature.parameters.values())
    size = inspect.Parameter("size", inspect.Parameter.POSITIONAL_OR_KEYWORD, default=None)
    parameters.insert(sum(each.kind is size.kind for each in parameters), size)
    return signature.replace(parameters=parameters)


def _result_type(draw: Function, arguments: dict[str, types.Type]) -> types.Type | None:
    """None if NumPy would refuse arguments of these types."""
    _, *parameters = inspect.signature(draw).parameters.values()
    if any(_number_type(each, arguments[each.name]) is None for each in parameters):
        return None
    number = NUMBER_TYPES[draw.__annotations__["return"]]
    axes = max(_axes(arguments[each.name]) for each in parameters)
    size = arguments["size"]
    if _is_none(size):
        return types.Array(number, axes, "C") if axes else number
    lengths = size.types if isinstance(size, types.BaseTuple) else [size]
    if len(lengths) >= axes and all(isinstance(each, types.Integer) for each in lengths):
        return types.Array(number, len(lengths), "C")
    return None


def _number_type(parameter: inspect.Parameter, given: types.Type) -> types.Type | None:
    """The type in which the draw takes each element, unless that would lose something."""
    if _is_none(given):
        return types.none if parameter.default is None else None
    annotated = (get_args(parameter.annotation) or [parameter.annotation])[0]
    element = getattr(given, "dtype", given)
    fits = isinstance(element, types.Integer | types.Boolean)
    fits |= annotated is float and isinstance(element, types.Float)
    is_container = isinstance(given, types.Array | types.List | types.UniTuple)
    if isinstance(given, types.Omitted) or (fits and (is_container or element is given)):
        return NUMBER_TYPES[annotated]
    return None


def _axes(kind: types.Type) -> int:
    return 1 if isinstance(kind, types.List | types.UniTuple) else getattr(kind, "ndim", 0)


def _is_none(kind: types.Type) -> bool:
    return kind in (types.none, types.Omitted(None))


class _Typed(NamedTuple):
    kind: types.Type
    value: Value


class _Call:
    """Writes the code of one call."""

    def __init__(self, context: BaseContext, builder: IRBuilder, draw: Function) -> None:
        self.context = context
        self.builder = builder
        self.draw = draw
        self.temporaries: list[_Typed] = []

    def lower(self, arguments: dict[str, _Typed], result: types.Type) -> Value:
        size = arguments.pop("size")
        rng, *parameters = map(self._as_array_if_sequence, arguments.values())
        if isinstance(result, types.Array):
            drawn = self._fill(rng, parameters, self._shape(parameters, size, result.ndim), result)
        else:
            drawn = self._draw_one(rng, parameters, (), result)
        for kind, value in self.temporaries:
            self.context.nrt.decref(self.builder, kind, value)
        return drawn

    def _as_array_if_sequence(self, given: _Typed) -> _Typed:
        if not isinstance(given.kind, types.List | types.UniTuple):
            return given
        array = _Typed(*call_compiled(self.context, self.builder, _to_array, *zip(given)))
        self.temporaries.append(array)
        return array

    def _shape(self, parameters: list[_Typed], size: _Typed, axes: int) -> list[Value]:
        """That of the result. Each axis of a parameter must match it, or have length 1."""
        builder = self.builder
        lengths: list[tuple[int, Value]] = []  # each with its axis, counted from the end
        for kind, value in parameters:
            if isinstance(kind, types.Array):
                array = self.context.make_array(kind)(self.context, builder, value)
                lengths += enumerate(cgutils.unpack_tuple(builder, array.shape), -kind.ndim)

        if _is_none(size.kind):
            shape = [ONE] * axes
            for axis, length in lengths:
                shape[axis] = builder.select(self._equal(length, ONE), shape[axis], length)
        else:
            shape = self._lengths_in(size)
        for axis, length in lengths:
            fits = builder.or_(self._equal(length, ONE), self._equal(length, shape[axis]))
            self._raise_if(builder.not_(fits), "the shapes cannot be broadcast together")
        return shape

    def _lengths_in(self, size: _Typed) -> list[Value]:
        given = [size]
        if isinstance(size.kind, types.BaseTuple):
            values = cgutils.unpack_tuple(self.builder, size.value, len(size.kind))
            given = list(map(_Typed, size.kind, values))
        lengths = [self._cast(each, types.intp) for each in given]
        for length in lengths:
            self._raise_if(self.builder.icmp_signed("<", length, ZERO), "size is negative")
        return lengths

    def _fill(
        self, rng: _Typed, parameters: list[_Typed], shape: list[Value], kind: types.Array
    ) -> Value:
        context, builder = self.context, self.builder
        result = _empty_nd_impl(context, builder, kind, shape)
        with cgutils.loop_nest(builder, shape, cgutils.intp_t) as index:
            number = self._draw_one(rng, parameters, index, kind.dtype)
            pointer = cgutils.get_item_pointer(context, builder, kind, result, index)
            store_item(context, builder, kind, number, pointer)
        return result._getvalue()

    def _draw_one(
        self, rng: _Typed, parameters: list[_Typed], index: Sequence[Value], result: types.Type
    ) -> Value:
        _, *declared = inspect.signature(self.draw).parameters.values()
        numbers = [rng]
        for parameter, given in zip(declared, parameters, strict=True):
            kind = _number_type(parameter, given.kind)
            numbers.append(_Typed(kind, self._cast(self._element(given, index), kind)))
        drawn = call_compiled(self.context, self.builder, self.draw, *zip(*numbers, strict=True))
        return self._cast(_Typed(*drawn), result)

    def _element(self, given: _Typed, index: Sequence[Value]) -> _Typed:
        """What a parameter holds for this index of the result."""
        context, builder, kind = self.context, self.builder, given.kind
        if not isinstance(kind, types.Array):
            return given
        array = context.make_array(kind)(context, builder, given.value)
        shape = cgutils.unpack_tuple(builder, array.shape, kind.ndim)
        own_index = [
            builder.select(self._equal(length, ONE), ZERO, at)
            for length, at in zip(shape, index[len(index) - kind.ndim :], strict=True)
        ]
        pointer = cgutils.get_item_pointer(context, builder, kind, array, own_index)
        return _Typed(kind.dtype, load_item(context, builder, kind, pointer))

    def _cast(self, given: _Typed, kind: types.Type) -> Value:
        if isinstance(given.kind, types.Omitted):
            return self.context.get_constant_generic(self.builder, kind, given.kind.value)
        return self.context.cast(self.builder, given.value, given.kind, kind)

    def _equal(self, first: Value, second: Value) -> Value:
        return self.builder.icmp_signed("==", first, second)

    def _raise_if(self, condition: Value, message: str) -> None:
        with cgutils.if_unlikely(self.builder, condition):
            self.context.call_conv.return_user_exc(self.builder, ValueError, (message,))


def _to_array(values: Sequence[float]) -> np.ndarray:
    return np.array(values)
