"""Finds a part's class, and checks its parameters against the constructor's annotations."""

import copy
import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, create_model

from tftrun.core.agent import Agent, Wrapper
from tftrun.core.capability import is_capability
from tftrun.core.env import Env
from tftrun.core.errors import InputError
from tftrun.core.part import Part
from tftrun.core.validation import validate
from tftrun.drift.sums import Sum
from tftrun.engine.delay import DELAY_KEYS
from tftrun.engine.source import is_built_in_spec
from tftrun.engine.users.workspace import import_class, workspace
from tftrun.store.cell import Config, Spec, is_spec

SUPPLIED = frozenset({"task", "rng", "steps", "dimensions", "table", "env", "drift", "agent"})
"""Constructor arguments that come from the engine rather than from YAML."""

RESERVED = ("_target_", "name")
CLASSES = 96
"""How many are remembered. A user's is imported many times, and holds on to its module."""

_Answer = TypeVar("_Answer")
_import_built_in = cache(import_class)


def _once_per_class(find: Callable[[type], _Answer]) -> Callable[[type], _Answer]:
    """An edited class is imported anew, and is then another class."""
    return lru_cache(CLASSES)(find)


def part_class(spec: Spec) -> type:
    target = str(spec["_target_"])
    return _import_built_in(target) if is_built_in_spec(spec) else workspace().load(target)


def classes_of(config: Config) -> list[type]:
    """The classes that a config names, and then their default metrics."""
    named = [part_class(spec) for spec in config.specs()]
    defaults = [metric for cls in named for metric in default_metrics(cls)]
    return list(dict.fromkeys(named + defaults))


def default_metrics(part: object) -> list[type]:
    """Those that a part, or its class, declares."""
    declared = getattr(part, "default_metrics", ())
    if isinstance(declared, tuple | list) and all(isinstance(each, type) for each in declared):
        return list(declared)
    name = part.__name__ if isinstance(part, type) else type(part).__name__
    raise InputError(f"{name}'s default_metrics must be a tuple of classes, as in (Mine,)")


@_once_per_class
def arguments(cls: type) -> Mapping[str, inspect.Parameter]:
    """The named arguments of a constructor, and the keys that the engine takes on its behalf."""
    return {**_arguments(cls), **delay_keys(cls)}


@_once_per_class
def delay_keys(cls: type) -> Mapping[str, inspect.Parameter]:
    """An environment whose constructor has a `delay` or a `batch` of its own keeps that key."""
    own = _arguments(cls)
    if not issubclass(cls, Env):
        return {}
    return {name: key for name, key in DELAY_KEYS.items() if name not in own}


@_once_per_class
def _arguments(cls: type) -> Mapping[str, inspect.Parameter]:
    starred = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
    found = inspect.signature(cls, eval_str=True).parameters
    return {name: argument for name, argument in found.items() if argument.kind not in starred}


@_once_per_class
def capability_arguments(cls: type) -> Mapping[str, type]:
    """The arguments that ask for whichever part provides a capability, by being annotated so."""
    return {
        name: argument.annotation
        for name, argument in arguments(cls).items()
        if is_capability(argument.annotation) and name not in SUPPLIED
    }


@_once_per_class
def supplied_arguments(cls: type) -> Sequence[str]:
    """The arguments that the engine gives, and YAML does not."""
    return [*sorted(SUPPLIED.intersection(arguments(cls))), *capability_arguments(cls)]


@_once_per_class
def file_keys(cls: type) -> Sequence[str]:
    """The keys that name a file to read: those that the constructor annotates as a `Path`."""
    return [name for name, argument in arguments(cls).items() if _is_path(argument.annotation)]


def wrapper_keys(spec: Spec) -> list[str]:
    """The keys of an agent's spec that hold a part to wrap it, which the agent never sees."""
    cls = part_class(spec)
    if not issubclass(cls, Agent):
        return []
    own = arguments(cls)
    nested = [name for name, value in spec.items() if name not in own and is_spec(value)]
    return sorted(name for name in nested if issubclass(part_class(spec[name]), Wrapper))


def term_keys(spec: Spec) -> list[str]:
    """The keys of a drift's spec that hold its terms, if it is a sum."""
    if not issubclass(part_class(spec), Sum):
        return []
    return [name for name, value in spec.items() if is_spec(value)]


def parameters(spec: Spec, key: str) -> dict[str, Any]:
    """The spec's parameters, as the constructor takes them. `key` is its place in the config."""
    fields = vars(_checked(spec, key))
    values = {name.removeprefix("key_"): value for name, value in fields.items()}
    return values if is_built_in_spec(spec) else copy.deepcopy(values)  # a user's may change them


def canonical(spec: object, key: str) -> Spec:
    """The spec with every value checked and spelled one way, so that `1` and `1.0` are one cell."""
    if not is_spec(spec):
        raise InputError(f"{key} names no class: its YAML file needs a '_target_'")
    checked = _checked(spec, key)
    given = checked.model_fields_set
    defaults = {name: value for name, value in vars(checked).items() if name not in given}
    left_out = {name for name, value in defaults.items() if not _survives_json(value)}
    values = checked.model_dump(mode="json", by_alias=True, exclude=left_out)
    declared = arguments(part_class(spec))
    for name, value in values.items():
        if is_spec(value) or _is_part_class(declared[name].annotation):
            values[name] = canonical(value, f"{key}.{name}")
    for name in (*wrapper_keys(spec), *term_keys(spec)):
        values[name] = canonical(spec[name], f"{key}.{name}")
    return {name: spec[name] for name in RESERVED if name in spec} | values


def _checked(spec: Spec, key: str) -> BaseModel:
    others = (*RESERVED, *wrapper_keys(spec), *term_keys(spec))
    given = {name: value for name, value in spec.items() if name not in others}
    return validate(_model(part_class(spec)), given, key)


@_once_per_class
def _model(cls: type) -> type[BaseModel]:
    """A pydantic model of the keys that the constructor takes from YAML."""
    fields: dict[str, Any] = {}
    for name, argument in arguments(cls).items():
        if name in supplied_arguments(cls):
            continue
        kind = argument.annotation
        if kind is argument.empty or _is_part_class(kind):  # a nested part is checked in its turn
            kind = object
        default = ... if argument.default is argument.empty else argument.default
        # The alias keeps a user's key clear of BaseModel's own attributes.
        fields[f"key_{name}"] = (kind, Field(default, alias=name))
    config = ConfigDict(extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True)
    return create_model(cls.__name__, __config__=config, **fields)


def _is_part_class(annotation: object) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Part)


def _is_path(annotation: object) -> bool:
    return annotation is Path or any(map(_is_path, get_args(annotation)))


def _survives_json(value: object) -> bool:
    """A default that does not, such as a tuple, an array or infinity, stays in the constructor."""
    try:
        return json.loads(json.dumps(value, allow_nan=False)) == value
    except (TypeError, ValueError):
        return False
