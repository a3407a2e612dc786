"""The local names of one call."""

import builtins
import operator
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

from tftrun.engine.jit.lanes import UnsupportedError
from tftrun.engine.jit.lanes.masks import Code
from tftrun.engine.jit.lanes.numbers import (
    INT,
    Number,
    common_kind,
    is_constant,
    is_number,
    is_varying,
    kind_of,
)
from tftrun.engine.jit.lanes.storage import View


class Scope:
    """A name's value is known until lanes may have given it different ones. It is then read from
    variables: a number has one, a tuple has those of its items, and anything else has one that says
    which of the things assigned each lane holds."""

    def __init__(self, code: Code, module_names: dict[str, Any]) -> None:
        self.code = code
        self.mask: Number = True
        """The lanes that an assignment may change. It is wider than the code's, and so cheaper: a
        lane that is not in this call, or has returned from it, reads no local again."""
        self._module_names = module_names
        self._known: dict[str, Any] = {}
        self._variables: dict[str, ir.Value] = {}
        self._assigned: dict[str, list[Any]] = {}
        self._recalled: set[str] = set()
        self._opening = code.begin_block()
        code.begin_block()

    def read(self, name: str) -> Any:
        if name in self._known:
            return self._known[name]
        if name in self._assigned:
            return self._recall(name)
        if name in self._module_names:
            return self._module_names[name]
        if hasattr(builtins, name):
            return getattr(builtins, name)
        raise UnsupportedError(f"{name}, which only a later round of a loop sets")

    def bind(self, name: str, value: Any) -> None:
        """For a name that is never assigned again, and so needs no variable."""
        self._known[name] = value

    def assign(self, name: str, value: Any) -> None:
        self.keep(name, value, self.mask)
        self.bind(name, value)

    def forget(self, names: Iterable[str]) -> None:
        for name in names:
            self._known.pop(name, None)

    @contextmanager
    def narrowed(self, condition: Number) -> Iterator[None]:
        outer = self.mask
        if is_varying(condition):
            self.mask = self.code.both(outer, condition)
        yield
        self.mask = outer

    def variable(self, name: str, kind: ir.Type) -> ir.Value:
        """It starts each call at 0."""
        if name not in self._variables:
            variable = self._variables[name] = self.code.variable(kind)
            with self.code.builder.goto_block(self._opening):
                self.code.clear(variable)
        held = self._variables[name].allocated_type.element
        if common_kind(held, kind) != held:
            raise UnsupportedError(f"{name}, which changes its type")
        return self._variables[name]

    def keep(self, name: str, value: Any, mask: Number) -> None:
        """Put a value into the name's variables, in these lanes."""
        assigned = self._assigned.setdefault(name, [value])
        if _form(value) != _form(assigned[0]):
            raise UnsupportedError(f"{name}, which changes its type")
        if is_number(value):
            self.code.assign(self.variable(name, kind_of(value)), value, mask)
        elif isinstance(value, tuple):
            for index, item in enumerate(value):
                self.keep(f"{name}[{index}]", item, mask)
        else:
            if value not in assigned and name in self._recalled:
                raise UnsupportedError(f"{name}, which a later round of a loop changes")
            if value not in assigned:
                assigned.append(value)
            self.code.assign(self.variable(name, INT), assigned.index(value), mask)

    def _recall(self, name: str) -> Any:
        first, *others = assigned = self._assigned[name]
        self._recalled.add(name)
        if is_number(first):
            return self.code.builder.load(self._variables[name])
        if isinstance(first, tuple):
            items = [self._recall(f"{name}[{index}]") for index in range(len(first))]
            return getattr(first, "_make", tuple)(items)
        if not others and (not isinstance(first, View) or is_constant(first.start)):
            return first
        if not all(isinstance(each, View) and each.is_whole_vector() for each in assigned):
            raise UnsupportedError(f"{name}, which depends on the lane")
        either = _Either(assigned, self.code.builder.load(self._variables[name]))
        return View(either, (either.length(self.code),))


def _form(value: Any) -> object:
    if isinstance(value, tuple):
        return type(value), len(value)
    return "number" if is_number(value) else type(value)


class _Either:
    """The storage of whichever of these vectors each lane has chosen."""

    def __init__(self, vectors: list[View], choice: ir.Value) -> None:
        self.vectors = list(vectors)
        self.choice = choice
        self.kind = common_kind(*[vector.storage.kind for vector in vectors])

    def length(self, code: Code) -> Number:
        length = self.vectors[0].shape[0]
        for number, (other,) in enumerate(vector.shape for vector in self.vectors):
            if is_constant(length) and other != length:
                raise UnsupportedError("a choice between arrays of different lengths")
            if other is not length:
                length = code.select(self._chose(code, number), other, length)
        return length

    def load(self, code: Code, index: Number) -> Number:
        result = code.variable(self.kind)
        code.clear(result)
        for number, vector in enumerate(self.vectors):
            with code.where(self._chose(code, number)):
                code.assign(result, vector.storage.load(code, index), code.mask)
        return code.builder.load(result)

    def store(self, code: Code, index: Number, value: Number) -> None:
        for number, vector in enumerate(self.vectors):
            with code.where(self._chose(code, number)):
                vector.storage.store(code, index, value)

    def _chose(self, code: Code, number: int) -> Number:
        return code.apply(operator.eq, self.choice, number)
