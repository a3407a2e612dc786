"""Whether an agent may draw random numbers of its own, so that its policy is not its propensity.

The answer errs towards yes, since no propensity is better than a false one. It does not depend on
the step, since a number that is drawn in one step may decide the next.
"""

import inspect
import random
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from types import FunctionType, ModuleType

import numpy as np

from tftrun.core.part import Part, is_built_in
from tftrun.engine.jit.references import is_global_draw
from tftrun.engine.lines import with_nested_code
from tftrun.engine.parameters import arguments
from tftrun.engine.users.origins import is_users_module
from tftrun.engine.users.state import closure_of

_GENERATORS = (np.random.Generator, np.random.BitGenerator, np.random.RandomState, random.Random)
_RANDOM_NAMES = {"random", "secrets", "urandom", "uuid", "uuid4", "rvs", "sample", "default_rng"}
_RANDOM_PREFIXES = ("rand", "multinomial")
"""Of modules, functions and methods, in Python itself and in libraries such as SciPy and Torch."""


def draws_in_private(parts: Iterable[Part]) -> bool:
    """It searches all that the user's parts hold, and all that their code names."""
    parts = list(parts)
    if any("rng" in arguments(type(part)) for part in parts):
        return True
    pending: list[object] = [part for part in parts if not is_built_in(part)]
    seen = set(map(id, pending))
    for value in pending:  # grows as it is read
        if _is_random(value):
            return True
        for reached in _reached_from(value):
            if id(reached) not in seen and not isinstance(reached, int | float | str):
                seen.add(id(reached))
                pending.append(reached)
    return False


def _is_random(value: object) -> bool:
    if isinstance(value, _GENERATORS) or is_global_draw(value):
        return True
    if isinstance(value, ModuleType):
        return _is_random_name(value.__name__.rpartition(".")[2])
    if isinstance(value, FunctionType) and _is_followed(value):
        return any(map(_is_random_name, _names_in(value)))
    is_named = inspect.isroutine(value) or isinstance(value, type)
    module = getattr(value, "__module__", None) or "" if is_named else ""
    return any(map(_is_random_name, module.split(".")))


def _is_random_name(name: str) -> bool:
    return name in _RANDOM_NAMES or name.startswith(_RANDOM_PREFIXES)


def _is_followed(value: FunctionType | type) -> bool:
    """Our own code draws only from a generator that it is given."""
    return bool(value.__module__) and not is_built_in(value)


def _names_in(function: FunctionType) -> set[str]:
    return {name for code in with_nested_code(function.__code__) for name in code.co_names}


def _reached_from(value: object) -> Iterator[object]:
    match value:
        case dict():
            yield from value.values()
        case list() | tuple() | set() | deque():
            yield from value
        case partial():
            yield from (value.func, value.args, value.keywords)
        case property():
            yield value.fget
        case FunctionType():
            yield from _used_by(value) if _is_followed(value) else ()
        case type():
            yield from (
                vars(base)[name]
                for base in filter(_is_followed, value.__mro__)
                for name in vars(base)
            )
        case ModuleType():
            pass
        case _:
            yield type(value)
            yield from (getattr(value, name, None) for name in ("__self__", "__func__", "__dict__"))


def _used_by(function: FunctionType) -> Iterator[object]:
    """Its defaults, its closure, the globals that it names, and those of the user's modules."""
    yield from (function.__defaults__, function.__kwdefaults__, closure_of(function))
    names = _names_in(function)
    namespaces = [function.__globals__]
    for namespace in namespaces:  # grows as it is read
        for name in names.intersection(namespace):
            value = namespace[name]
            yield value
            if is_users_module(value) and all(vars(value) is not each for each in namespaces):
                namespaces.append(vars(value))
