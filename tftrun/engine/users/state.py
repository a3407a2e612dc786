"""What the user's modules and classes hold, which every run in a process shares."""

import hashlib
import inspect
import pickle
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import FunctionType, ModuleType, SimpleNamespace
from typing import NamedTuple

from tftrun.engine.users.origins import COPIED


class Variable(NamedTuple):
    name: str
    """As the user would write it: `TABLE`, or `Mine.q`."""
    file: str


SharedState = dict[Variable, str]
"""A digest of each variable's value."""


def shared_values(modules: Iterable[ModuleType]) -> Iterator[tuple[Variable, object]]:
    for module in modules:
        file = vars(module).get("__file__") or module.__name__
        for name, value in _members(module, module.__name__):
            yield Variable(name, file), value


def copied_values(copies: Iterable[object]) -> Iterator[tuple[Variable, object]]:
    """As `shared_values`, for the modules, classes and functions of a notebook or a script."""
    for copy in copies:
        if isinstance(copy, ModuleType):
            for name, value in _members(copy, module=""):
                yield Variable(name, COPIED), value
        elif isinstance(copy, type):
            for name, value in _members(copy, module="", prefix=f"{copy.__name__}."):
                yield Variable(name, COPIED), value
        elif isinstance(copy, FunctionType):
            code = copy.__code__
            name = code.co_qualname.rpartition("<locals>.")[2]
            yield Variable(name, code.co_filename), _defaults_and_attributes(copy)
            for name, value in closure_of(copy).items():
                yield Variable(name, code.co_filename), value


def changed_variables(before: SharedState, after: SharedState) -> list[Variable]:
    return [variable for variable in before | after if before.get(variable) != after.get(variable)]


def is_jitted(value: object) -> bool:
    """Whether it is a function under numba's own decorator."""
    return type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__")


def closure_of(function: FunctionType) -> dict[str, object]:
    """The variables that it takes from the functions around it."""
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not yet set
            values[name] = cell.cell_contents
    return values


def content_digest(value: object) -> str:
    """Covers as much of the value as can be pickled."""
    content = hashlib.sha256()
    file = SimpleNamespace(write=content.update)
    with suppress(Exception):
        _CodeByNamePickler(file, pickle.HIGHEST_PROTOCOL).dump(value)
    return content.hexdigest()


class _CodeByNamePickler(pickle.Pickler):
    """Writes only the name of a class, a module or a function, which may be local or reimported."""

    def persistent_id(self, value: object) -> str | None:
        if isinstance(value, type | ModuleType) or inspect.isfunction(value):
            return getattr(value, "__qualname__", value.__name__)
        return None


def _members(
    owner: ModuleType | type, module: str, prefix: str = ""
) -> Iterator[tuple[str, object]]:
    """All that can change in a module or a class, and in the classes that it defines."""
    for key, value in list(vars(owner).items()):
        if key.startswith("__") and key != "__init__":
            continue
        name = f"{prefix}{key}"
        if isinstance(value, staticmethod | classmethod):
            value = value.__func__

        if isinstance(value, type):
            is_defined_here = value.__module__ == module and value.__qualname__ == name
            if is_defined_here:
                yield from _members(value, module, f"{name}.")
        elif inspect.isfunction(value):
            if value.__module__ == module:
                yield name, [_defaults_and_attributes(value), closure_of(value)]
        elif hasattr(type(value), "cache_info"):  # `functools.cache` shows only how much it holds
            yield name, value.cache_info().currsize
        elif not isinstance(value, ModuleType) and not is_jitted(value):
            yield name, value


def _defaults_and_attributes(function: FunctionType) -> list[object]:
    return [function.__defaults__, function.__kwdefaults__, vars(function)]
