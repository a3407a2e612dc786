"""Where a kernel keeps each number and array, and how it reads and writes them.

What play leaves alone stays where Python has it, and all lanes share it. Of what play changes each
lane has a copy: in registers if it is short, and otherwise in memory, with the lanes side by side.
"""

import operator
from dataclasses import dataclass
from functools import partial, reduce
from typing import Protocol

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from tftrun.engine.jit.lanes import LANES, UnsupportedError
from tftrun.engine.jit.lanes.masks import Code
from tftrun.engine.jit.lanes.numbers import (
    BOOL,
    FLOAT,
    INT,
    LANE,
    Number,
    is_constant,
    is_varying,
    kind_of,
    vector_of,
)

BYTE = ir.IntType(8)
LANE_NUMBERS = vector_of(INT)(list(range(LANES)))
_KINDS = {"b1": BOOL, "i8": INT, "u8": INT, "f8": FLOAT}


def kind_of_elements(array: np.ndarray) -> ir.Type:
    name = array.dtype.str[1:]
    if name not in _KINDS or not array.dtype.isnative or not array.flags.c_contiguous:
        raise UnsupportedError(f"an array of {array.dtype}, or one with gaps")
    return _KINDS[name]


class Storage(Protocol):
    """The elements of one array, or one number, by their flat index."""

    kind: ir.Type

    def load(self, code: Code, index: Number) -> Number: ...

    def store(self, code: Code, index: Number, value: Number) -> None: ...


class Registers:
    """An index that is not constant is compared with each position, which beats a gather."""

    def __init__(self, variables: list[ir.Value]) -> None:
        self.variables = variables
        self.kind = variables[0].type.pointee.element

    def load(self, code: Code, index: Number) -> Number:
        if is_constant(index):
            return code.builder.load(self.variables[int(index)])
        value = code.builder.load(self.variables[0])
        for position, variable in enumerate(self.variables[1:], start=1):
            is_here = code.apply(operator.eq, index, position)
            value = code.select(is_here, code.builder.load(variable), value)
        return value

    def store(self, code: Code, index: Number, value: Number) -> None:
        if is_constant(index):
            code.assign(self.variables[int(index)], value, code.mask)
            return
        for position, variable in enumerate(self.variables):
            is_here = code.apply(operator.eq, index, position)
            code.assign(variable, value, code.both(code.mask, is_here))


class Memory:
    """Elements that lie one after another, and that each lane reads at an index of its own."""

    def __init__(self, builder: ir.IRBuilder, address: ir.Value, kind: ir.Type) -> None:
        self.kind = kind
        self.stored = BYTE if kind == BOOL else kind
        self.elements = builder.bitcast(address, self.stored.as_pointer())

    def load(self, code: Code, index: Number) -> Number:
        if not is_varying(index):
            return self._from_stored(code, code.builder.load(self.address(code, index)))
        safe = code.select(code.mask, index, 0)
        vector = vector_of(self.stored)(None)
        for lane in map(LANE, range(LANES)):
            address = self.address(code, code.builder.extract_element(safe, lane))
            vector = code.builder.insert_element(vector, code.builder.load(address), lane)
        return self._from_stored(code, vector)

    def address(self, code: Code, index: Number) -> ir.Value:
        offset = code.cast(index, INT)
        address = code.builder.gep(self.elements, [offset], source_etype=self.stored)
        if is_varying(offset):
            address.type = vector_of(address.type)  # llvmlite does not know that it is a vector
        return address

    def vector_at(self, code: Code, index: Number) -> ir.Value:
        """The address of a vector's worth of elements, from a uniform index on."""
        return code.builder.bitcast(self.address(code, index), vector_of(self.stored).as_pointer())

    def _from_stored(self, code: Code, stored: ir.Value) -> ir.Value:
        if self.kind != BOOL:
            return stored
        return code.builder.trunc(stored, vector_of(BOOL) if is_varying(stored) else BOOL)


class Shared(Memory):
    """An array of a part's. Lanes often agree on an index, and then need no gather."""

    def load(self, code: Code, index: Number) -> Number:
        if not is_varying(index):
            return self._load_agreed(code, index)
        result = code.variable(self.kind)
        with code.builder.if_else(code.is_uniform(index)) as (agreeing, differing):
            with agreeing:
                agreed = self._load_agreed(code, code.first_lane(index))
                code.builder.store(code.spread(agreed), result)
            with differing:
                code.builder.store(super().load(code, self._in_each_lane(code, index)), result)
        return code.builder.load(result)

    def _load_agreed(self, code: Code, index: Number) -> Number:
        return super().load(code, index)

    def _in_each_lane(self, code: Code, index: Number) -> Number:
        return index


class Interleaved(Shared):
    """The lanes' copies of an array, side by side, so that each element is a vector."""

    def store(self, code: Code, index: Number, value: Number) -> None:
        if not is_varying(index):
            merged = code.select(code.mask, code.cast(value, self.kind), self.load(code, index))
            code.builder.store(self._to_stored(code, merged), self._element(code, index))
            return
        with code.builder.if_else(code.is_uniform(index)) as (agreeing, differing):
            with agreeing:
                self.store(code, code.first_lane(index), value)
            with differing:
                name = f"llvm.masked.scatter.v{LANES}{self.stored.intrinsic_name}.v{LANES}p0"
                addresses = self.address(code, self._in_each_lane(code, index))
                values, mask = self._to_stored(code, value), code.spread(code.mask)
                code.call(name, ir.VoidType(), values, addresses, LANE(1), mask)

    def _load_agreed(self, code: Code, index: Number) -> Number:
        return self._from_stored(code, code.builder.load(self._element(code, index)))

    def _in_each_lane(self, code: Code, index: Number) -> Number:
        return code.apply(operator.add, code.apply(operator.mul, index, LANES), LANE_NUMBERS)

    def _element(self, code: Code, index: Number) -> ir.Value:
        return self.vector_at(code, code.apply(operator.mul, index, LANES))

    def _to_stored(self, code: Code, value: Number) -> ir.Value:
        vector = code.spread(code.cast(value, self.kind))
        return code.builder.zext(vector, vector_of(BYTE)) if self.kind == BOOL else vector


class Table(Memory):
    """An array of a module's, built into the kernel."""

    def __init__(self, builder: ir.IRBuilder, array: np.ndarray) -> None:
        module, name = builder.module, f"table_{id(array)}"
        if name not in module.globals:
            content = cgutils.make_bytearray(array.tobytes())
            cgutils.global_constant(module, name, content).align = array.itemsize
        super().__init__(builder, module.globals[name], kind_of_elements(array))

    def store(self, code: Code, index: Number, value: Number) -> None:
        raise UnsupportedError("a change to an array of a module's")


@dataclass(frozen=True)
class View:
    """An array, or what some first indices leave of one. With no axes left, it is a number."""

    storage: Storage
    shape: tuple[Number, ...]
    start: Number = 0
    """The flat index of its first element, over its size."""

    def at(self, code: Code, index: Number) -> "View":
        if not self.shape or kind_of(index) != INT:
            raise UnsupportedError("an index that is no integer, or one too many")
        length = self.shape[0]
        if is_constant(index) and index < 0:
            index = code.apply(operator.add, index, length)
        start = code.apply(operator.add, code.apply(operator.mul, self.start, length), index)
        return View(self.storage, self.shape[1:], start)

    def flattened(self, code: Code) -> "View":
        return View(
            self.storage, (reduce(partial(code.apply, operator.mul), self.shape),), self.start
        )

    def is_whole_vector(self) -> bool:
        return len(self.shape) == 1 and is_constant(self.start) and self.start == 0

    def value(self, code: Code) -> "Number | View":
        return self if self.shape else self.storage.load(code, self.start)

    def store(self, code: Code, value: Number) -> None:
        if self.shape:
            raise UnsupportedError("an assignment to a whole array")
        self.storage.store(code, self.start, value)
