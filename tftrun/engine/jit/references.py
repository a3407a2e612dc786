"""The dotted names that a function uses, such as `self.rng.choice`, read from its bytecode.

Bytecode is all that there is of a class that was typed at a prompt.
"""

import dis
import inspect
import random
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType
from typing import NamedTuple, TypeGuard

import numpy as np

from tftrun.core.part import is_built_in
from tftrun.engine.jit.code_digest import compiled_methods
from tftrun.engine.lines import Line
from tftrun.engine.users.origins import is_users_file

LOADS_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")
LOADS_VARIABLE = ("LOAD_FAST", "LOAD_DEREF", "LOAD_GLOBAL", "STORE_FAST_LOAD_FAST")


class Reference(NamedTuple):
    line: Line
    variable: str
    is_global: bool
    attributes: tuple[str, ...] = ()
    assigns: bool = False
    """Whether the last attribute is given a new value with `=`, and not updated as by `+=`."""


@lru_cache(maxsize=256)
def references(code: CodeType, file: str) -> tuple[Reference, ...]:
    """Those of nested functions too. `file` is there because equal code may lie in two files."""
    return tuple(_references(code))


def _references(code: CodeType) -> Iterator[Reference]:
    current = None
    for line, instruction in instructions(code):
        operation, name = instruction.opname, instruction.argval
        if operation in ("COPY", "EXTENDED_ARG"):
            continue
        if current and operation in LOADS_ATTRIBUTE:
            current = current._replace(attributes=(*current.attributes, name))
            continue
        if current and operation == "STORE_ATTR":
            yield current._replace(attributes=(*current.attributes, name), assigns=True)
        elif current:
            yield current
        current = None
        if operation.startswith(LOADS_VARIABLE):
            variable = name[-1] if isinstance(name, tuple) else name  # one instruction may load two
            current = Reference(line, variable, is_global=operation == "LOAD_GLOBAL")


def instructions(code: CodeType) -> Iterator[tuple[Line, dis.Instruction]]:
    """Those of a nested function come where it is defined."""
    for instruction in dis.get_instructions(code):
        number = instruction.positions and instruction.positions.lineno
        yield Line.of(code, number or code.co_firstlineno), instruction
        if isinstance(instruction.argval, CodeType):
            yield from instructions(instruction.argval)


def is_users_function(value: object) -> TypeGuard[FunctionType]:
    return inspect.isfunction(value) and is_users_file(value.__code__.co_filename)


def is_global_draw(value: object) -> bool:
    """Whether it is a function such as `np.random.rand` or `random.choice`."""
    return isinstance(getattr(value, "__self__", None), np.random.RandomState | random.Random)


def function_of(member: object) -> FunctionType | None:
    """The function behind a method, a static method or a property."""
    if isinstance(member, staticmethod):
        member = member.__func__
    elif isinstance(member, property):
        member = member.fget
    return member if inspect.isfunction(member) else None


def users_functions(cls: type) -> list[FunctionType]:
    """The user's methods, static methods and properties that a kernel may call."""
    functions = compiled_methods(cls)
    for base in cls.__mro__:
        for member in () if is_built_in(base) else vars(base).values():
            function = function_of(member)
            if function and function is not member:
                functions.append(function)
    return functions


def reassigned(cls: type) -> set[str]:
    """The attributes to which the user's methods give a new value, as in `self.x = ...`."""
    names = set()
    for function in users_functions(cls):
        code = function.__code__
        for reference in references(code, code.co_filename):
            is_own = code.co_varnames[:1] == (reference.variable,)
            if is_own and reference.assigns and len(reference.attributes) == 1:
                names.add(reference.attributes[0])
    return names
