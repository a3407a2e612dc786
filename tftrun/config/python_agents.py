"""Turns the `agents` of `tftrun.run`, which may be classes, into overrides."""

import inspect
import reprlib
import shlex
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tftrun.config.hydra_adapter import as_override_value
from tftrun.core.agent import Agent
from tftrun.core.errors import InputError
from tftrun.engine.users.definitions import needs_copying, target_of

AgentClass = type[Agent] | partial[Agent]
AgentChoice = str | AgentClass | tuple[AgentClass, str]


class NamedAgents(NamedTuple):
    overrides: dict[str, str]
    """By the agent's name."""
    classes: dict[str, type]
    """Those that must be copied from the calling program, by their targets in `overrides`."""


def read_agents(agents: Mapping[str, AgentChoice]) -> NamedAgents:
    if not isinstance(agents, Mapping):
        raise InputError("agents must be a dict, as in {'Mine': MyAgent, 'UCB': 'agent=ucb'}")
    named = NamedAgents({}, {})
    for name, choice in agents.items():
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"an agent's name must be some text, not {name!r}")
        if isinstance(choice, str):
            named.overrides[name] = choice
            continue
        cls, settings = _class_and_settings(choice, f"agents[{name!r}]")
        target = target_of(cls, name)
        named.overrides[name] = " ".join(
            [shlex.quote(f"agent={as_override_value(target)}"), *settings]
        )
        if needs_copying(cls, target):
            named.classes[target] = cls
    return named


def _class_and_settings(choice: object, place: str) -> tuple[type[Agent], list[str]]:
    match choice:
        case type() if issubclass(choice, Agent):
            return choice, []
        case type():
            raise InputError(f"{place}: {choice.__name__} must subclass tftrun.Agent")
        case (inner, str(overrides)) if not isinstance(inner, str):
            cls, settings = _class_and_settings(inner, place)
            return cls, [*settings, overrides]
        case partial(args=()):
            cls, settings = _class_and_settings(choice.func, place)
            for key, value in choice.keywords.items():
                text = as_override_value(_as_setting(value, f"{place}: {key}"))
                settings.append(shlex.quote(f"agent.{key}={text}"))
            return cls, settings
        case partial():
            raise InputError(f"{place}: give partial its arguments by name, as in gain=0.1")
        case Agent():
            name = type(choice).__name__
            raise InputError(
                f"{place} is an instance, and each run builds its own; give the class, as {name} "
                f"or ({name}, 'agent.KEY=VALUE')"
            )
    what = f"the function {choice.__name__}" if inspect.isfunction(choice) else reprlib.repr(choice)
    raise InputError(
        f"{place} must be a subclass of tftrun.Agent, overrides such as 'agent=ucb', or a pair "
        f"such as (MyAgent, 'agent.gain=0.1,0.3'), not {what}"
    )


def _as_setting(value: object, place: str) -> object:
    """As YAML would hold it."""
    match value:
        case np.ndarray() | np.generic():
            return _as_setting(value.tolist(), place)
        case list() | tuple():
            return [_as_setting(item, place) for item in value]
        case Path():
            return str(value)
        case None | bool() | int() | float() | str():
            return value
    raise InputError(
        f"{place}={reprlib.repr(value)} cannot be stored as a setting; give a number, a word or "
        "a list, or set it in a subclass"
    )
