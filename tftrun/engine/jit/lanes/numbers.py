"""Arithmetic on the three forms that a number takes in a kernel.

A constant is a Python number. A uniform number, the same in every lane, is an LLVM scalar. A
varying one is an LLVM vector. An operation gives the most general form among its operands.
"""

import operator
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from tftrun.engine.jit.lanes import LANES, UnsupportedError

Number: TypeAlias = bool | int | float | ir.Value

BOOL, INT, FLOAT = ir.IntType(1), ir.IntType(64), ir.DoubleType()
LANE = ir.IntType(32)

_COMPARISONS = {
    operator.lt: "<",
    operator.le: "<=",
    operator.eq: "==",
    operator.ne: "!=",
    operator.gt: ">",
    operator.ge: ">=",
}
_ON_INTEGERS = {operator.add: "add", operator.sub: "sub", operator.mul: "mul"}
_ON_FLOATS = {
    operator.add: "fadd",
    operator.sub: "fsub",
    operator.mul: "fmul",
    operator.truediv: "fdiv",
}
_ON_BITS = {operator.and_: "and_", operator.or_: "or_", operator.rshift: "lshr"}
"""Only the words of a random stream are shifted, and those have no sign."""


def is_number(value: object) -> bool:
    return isinstance(value, Number | np.number)


def is_constant(value: object) -> bool:
    return not isinstance(value, ir.Value)


def is_varying(value: Any) -> bool:
    return isinstance(value, ir.Value) and isinstance(value.type, ir.VectorType)


def kind_of(value: Any) -> ir.Type:
    if isinstance(value, ir.Value):
        return value.type.element if is_varying(value) else value.type
    if not is_number(value):
        raise UnsupportedError(f"{type(value).__name__} in place of a number")
    return BOOL if isinstance(value, bool) else FLOAT if isinstance(value, float) else INT


def common_kind(*kinds: ir.Type) -> ir.Type:
    return FLOAT if FLOAT in kinds else INT if INT in kinds else BOOL


@cache
def vector_of(kind: ir.Type) -> ir.VectorType:
    return ir.VectorType(kind, LANES)


class Arithmetic:
    def __init__(self, builder: ir.IRBuilder) -> None:
        self.builder = builder

    def cast(self, value: Any, kind: ir.Type) -> ir.Value:
        present = kind_of(value)
        if is_constant(value):
            return kind({BOOL: bool, INT: int, FLOAT: float}[kind](value))
        if present == kind:
            return value
        if kind == BOOL:
            return self.apply(operator.ne, value, 0)
        if present == BOOL:
            return self.select(value, self.cast(1, kind), self.cast(0, kind))
        if kind == INT:
            return self.builder.fptosi(value, vector_of(INT) if is_varying(value) else INT)
        return self._as_floats(value) if is_varying(value) else self.builder.sitofp(value, FLOAT)

    def _as_floats(self, integers: ir.Value) -> ir.Value:
        """Most processors would convert one lane at a time. Instead each half of a word becomes
        the last bits of a power of two, and the powers are taken away. Only the last sum rounds."""

        def added_to_power(half: Number, exponent: int) -> ir.Value:
            power = self.builder.bitcast(self.spread(2.0**exponent), vector_of(INT))
            return self.builder.bitcast(self.apply(operator.or_, half, power), vector_of(FLOAT))

        from_zero = self.apply(operator.sub, integers, -(2**63))
        high = added_to_power(self.apply(operator.rshift, from_zero, 32), 84)
        low = added_to_power(self.apply(operator.and_, integers, 2**32 - 1), 52)
        excess = 2.0**84 + 2.0**63 + 2.0**52
        return self.apply(operator.add, self.apply(operator.sub, high, excess), low)

    def spread(self, value: Number) -> ir.Value:
        """As a vector."""
        if is_varying(value):
            return value
        kind = kind_of(value)
        if is_constant(value) or isinstance(value, ir.Constant):
            return vector_of(kind)(self.cast(value, kind))
        empty = vector_of(kind)(None)
        in_first_lane = self.builder.insert_element(empty, self.cast(value, kind), LANE(0))
        return self.builder.shuffle_vector(in_first_lane, empty, vector_of(LANE)(None))

    def alike(self, values: Sequence[Number], least: ir.Type = BOOL) -> list[ir.Value]:
        """The values in one form, and of one kind, which is at least this."""
        kind = common_kind(least, *map(kind_of, values))
        cast = [self.cast(value, kind) for value in values]
        return [self.spread(value) for value in cast] if any(map(is_varying, cast)) else cast

    def apply(self, operation: Callable[..., Any], left: Number, right: Number) -> Any:
        kind = common_kind(kind_of(left), kind_of(right))
        if is_constant(left) and is_constant(right):
            return operation(left, right)
        if operation in _COMPARISONS:
            return self._compare(_COMPARISONS[operation], *self.alike([left, right], INT))
        if operation in _ON_BITS:
            return getattr(self.builder, _ON_BITS[operation])(*self.alike([left, right]))
        if operation in _ON_INTEGERS and kind != FLOAT:
            return getattr(self.builder, _ON_INTEGERS[operation])(*self.alike([left, right], INT))
        if operation in _ON_FLOATS:
            return getattr(self.builder, _ON_FLOATS[operation])(*self.alike([left, right], FLOAT))
        raise UnsupportedError(operation.__name__)

    def _compare(self, symbol: str, left: ir.Value, right: ir.Value) -> ir.Value:
        if kind_of(left) == INT:
            return self.builder.icmp_signed(symbol, left, right)
        if symbol == "!=":  # the one comparison that is true of NaN
            return self.builder.fcmp_unordered(symbol, left, right)
        return self.builder.fcmp_ordered(symbol, left, right)

    def negative(self, value: Any) -> Number:
        if kind_of(value) == FLOAT and not is_constant(value):
            return self.builder.fneg(value)
        return -value if is_constant(value) else self.apply(operator.sub, 0, value)

    def truth(self, value: Number) -> Number:
        return bool(value) if is_constant(value) else self.cast(value, BOOL)

    def negation(self, value: Number) -> Number:
        return self.select(self.truth(value), False, True)

    def both(self, first: Number, second: Number) -> Number:
        return self.select(first, second, False)

    def select(self, condition: Number, if_true: Number, if_false: Number) -> Any:
        if is_constant(condition):
            return if_true if condition else if_false
        choices = self.alike([if_true, if_false])
        if is_varying(condition):
            choices = [self.spread(choice) for choice in choices]
        return self.builder.select(condition, *choices)

    def bits(self, condition: Number) -> ir.Value:
        """An integer with a bit for each lane."""
        return self.builder.bitcast(self.spread(condition), ir.IntType(LANES))

    def in_any_lane(self, condition: Number) -> ir.Value:
        if not is_varying(condition):
            return self.cast(condition, BOOL)
        bits = self.bits(condition)
        return self.builder.icmp_unsigned("!=", bits, bits.type(0))

    def first_lane(self, vector: ir.Value) -> ir.Value:
        return self.builder.extract_element(vector, LANE(0))

    def is_uniform(self, vector: ir.Value) -> ir.Value:
        """Whether the lanes happen to agree, as they do on a count of steps."""
        words = self.builder.bitcast(vector, vector_of(INT))
        differs = self.apply(operator.ne, words, self.first_lane(words))
        return self.builder.not_(self.in_any_lane(differs))

    def call(self, name: str, returns: ir.Type, *arguments: ir.Value) -> ir.Value:
        """A function of LLVM's, or of the C library's."""
        signature = ir.FunctionType(returns, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, arguments)

    def intrinsic(self, name: str, *arguments: Number) -> ir.Value:
        """One of LLVM's functions from floats to a float."""
        floats = self.alike(arguments, FLOAT)
        suffix = f"v{LANES}f64" if is_varying(floats[0]) else "f64"
        return self.call(f"llvm.{name}.{suffix}", floats[0].type, *floats)
