"""A digest of all that numba bakes into a user's compiled function. It is part of a kernel's name.

numba treats a global as a constant, so the digest covers the globals' values as well as the code.
"""

import enum
import inspect
from collections.abc import Iterable
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from tftrun.core.part import is_built_in
from tftrun.engine.lines import with_nested_code
from tftrun.engine.users.origins import is_users_file, library_version
from tftrun.engine.users.state import closure_of, content_digest, is_jitted
from tftrun.store.cell import digest

NEVER_COMPILED = ("__init__", "adapt_to", "columns", "run_columns")


class CodeDigest:
    """Covers the code of some functions, and the present value of each global that they reach."""

    def __init__(self, functions: Iterable[object]) -> None:
        self._kept_alive: list[object] = []
        """Compiled code finds a large array by its address."""
        self._seen: dict[int, int] = {}
        """The functions so far, each with its number. Two may have one name."""
        self.text = digest([self._describe(function, ()) for function in functions])

    def __hash__(self) -> int:
        return hash(self.text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CodeDigest) and other.text == self.text

    def _describe(self, value: Any, names: tuple[str, ...]) -> object:
        """As JSON. The code uses only `names`, so it can reach no other attributes."""
        self._kept_alive.append(value)
        if is_jitted(value):
            options = repr(getattr(value, "targetoptions", ""))
            return [options, self._describe_function(value.__wrapped__)]
        if inspect.isfunction(value):
            return self._describe_function(value)
        if isinstance(value, type):
            return [value.__name__, _describe_class(value)]
        if isinstance(value, ModuleType):
            return [value.__name__, self._describe_module(value, names)]
        if isinstance(value, tuple):
            items = [self._describe(item, names) for item in value]
            return [getattr(value, "_fields", ()), items]
        if isinstance(value, np.ndarray):
            return [str(value.dtype), value.shape, content_digest(value.tobytes())]
        if isinstance(value, int | float | complex | str | bytes | np.generic | enum.Enum):
            return repr(value)
        if inspect.isbuiltin(value) or type(value).__module__.startswith("numpy"):
            without_address = repr(value).partition(" at ")[0]
            return [type(value).__name__, without_address]
        return [type(value).__name__, ""]  # numba cannot use its value

    def _describe_function(self, function: FunctionType) -> object:
        file = function.__code__.co_filename
        is_generated = file.startswith("<") or not function.__module__
        if not is_generated and not is_users_file(file):  # a library's, or ours
            version = None if is_built_in(function) else library_version(Path(file))
            return [function.__module__, function.__qualname__, version]
        if id(function) in self._seen:
            return self._seen[id(function)]
        self._seen[id(function)] = len(self._seen)

        codes = list(with_nested_code(function.__code__))
        used_names: list[str] = []
        for code in codes:
            used_names += code.co_names
        names = tuple(dict.fromkeys(used_names))
        reached = [function.__globals__[name] for name in names if name in function.__globals__]
        keyword_defaults = function.__kwdefaults__ or {}
        reached += [function.__defaults__, tuple(keyword_defaults.values())]
        reached += closure_of(function).values()
        return [
            [_describe_code(code) for code in codes],
            [self._describe(value, names) for value in reached],
        ]

    def _describe_module(self, module: ModuleType, names: tuple[str, ...]) -> object:
        members = vars(module)
        # A name that has led to a module is not followed again, since modules may form a circle.
        further = tuple(name for name in names if not isinstance(members.get(name), ModuleType))
        return [(name, self._describe(members[name], further)) for name in names if name in members]


def compiled_methods(cls: type) -> list[FunctionType]:
    """The methods that the user wrote, and that a kernel may call."""
    methods = []
    for base in cls.__mro__:
        if base is object or is_built_in(base):
            continue
        for name, member in vars(base).items():
            if inspect.isfunction(member) and name not in NEVER_COMPILED:
                methods.append(member)
    return methods


def _describe_class(cls: type) -> object:
    """Compiled code can use only an enum's members, and a named tuple's fields."""
    if isinstance(cls, enum.EnumMeta):
        return repr(cls.__members__)
    return [vars(cls).get("_fields"), repr(vars(cls).get("_field_defaults"))]


def _describe_code(code: CodeType) -> object:
    """It includes the line numbers, which a kernel's messages name."""
    constants = [
        sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)
        for value in code.co_consts
        if not isinstance(value, CodeType)
    ]
    names = [code.co_qualname, code.co_names, code.co_varnames, code.co_freevars, code.co_argcount]
    lines = [Path(code.co_filename).name, list(code.co_lines())]
    return [code.co_code.hex(), code.co_exceptiontable.hex(), constants, names, lines]
