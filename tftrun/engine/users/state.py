"""What the user's modules and classes hold, which every run in a process shares."""

import hashlib
import inspect
import pickle
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple


class Variable(NamedTuple):
    name: str
    """As the user would write it: `TABLE`, or `Mine.q`."""
    file: str


def shared_values(modules: Iterable[ModuleType]) -> Iterator[tuple[Variable, Any]]:
    for module in modules:
        file = vars(module).get("__file__") or module.__name__
        for name, value in _members(module, module.__name__):
            yield Variable(name, file), value


def shared_state(modules: Iterable[ModuleType]) -> dict[Variable, str]:
    return {variable: content_digest(value) for variable, value in shared_values(modules)}


def differences(before: dict[Variable, str], after: dict[Variable, str]) -> list[Variable]:
    return [name for name in before | after if before.get(name) != after.get(name)]


def is_jitted(value: Any) -> bool:
    """Whether it is a function under numba's own decorator."""
    return type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__")


def content_digest(value: Any) -> str:
    """Covers as much of the value as can be pickled."""
    content = hashlib.sha256()
    with suppress(Exception):
        _Pickler(SimpleNamespace(write=content.update), pickle.HIGHEST_PROTOCOL).dump(value)
    return content.hexdigest()


class _Pickler(pickle.Pickler):
    def persistent_id(self, value: Any) -> str | None:
        """Code stands for itself by name, since it may be local, or imported anew."""
        if isinstance(value, type | ModuleType) or inspect.isfunction(value):
            return getattr(value, "__qualname__", value.__name__)
        return None


def _members(owner: Any, module: str, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in list(vars(owner).items()):
        name = f"{prefix}{key}"
        value = value.__func__ if isinstance(value, staticmethod | classmethod) else value
        if key.startswith("__") and key != "__init__":
            continue
        if isinstance(value, type):
            if (value.__module__, value.__qualname__) == (module, name):
                yield from _members(value, module, f"{name}.")
        elif inspect.isfunction(value):
            if value.__module__ == module:
                yield name, _kept_by(value)
        elif hasattr(type(value), "cache_info"):
            yield name, _cached(value)
        elif not isinstance(value, ModuleType) and not is_jitted(value):
            yield name, value


def _kept_by(function: Any) -> list[Any]:
    """Default arguments, attributes and closures all last from call to call."""
    kept = [function.__defaults__, function.__kwdefaults__, vars(function)]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not yet set
            kept.append(cell.cell_contents)
    return kept


def _cached(function: Any) -> int:
    """What `functools.cache` holds cannot be seen, but how much can."""
    return function.cache_info().currsize
