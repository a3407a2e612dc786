"""Lists the random generators that a user's code can reach, other than the run's own streams."""

import random
from collections.abc import Iterator
from itertools import islice
from types import ModuleType

import numpy as np

from tftrun.core.part import is_built_in, parts_within
from tftrun.engine.streams import Stream
from tftrun.engine.users.state import content_digest
from tftrun.engine.users.workspace import workspace

Generator = np.random.Generator | np.random.RandomState | random.Random
Generators = dict[str, Generator]
"""By the name that the user would know each by, such as `Mine.g[0]`."""

GLOBAL_GENERATORS: Generators = {
    "np.random": np.random.mtrand._rand,
    "random": vars(random)["_inst"],
}
SEARCH_DEPTH = 3
SEARCHED_ITEMS = 8
"""Of each list, tuple or dict."""


def shared_generators() -> Generators:
    """The global ones, and those that the user's modules and classes hold."""
    found = dict(GLOBAL_GENERATORS)
    for variable, value in workspace().shared_values():
        found.update(_search(variable.name, value))
    return found


def held_generators(root: object) -> Generators:
    """Those that the user's parts within this root hold."""
    parts = parts_within(root)
    stream_ids = {id(part.rng) for part in parts if isinstance(part, Stream)}
    found: Generators = {}
    for part in parts:
        if is_built_in(part):
            continue
        for name, generator in _search(type(part).__name__, part):
            if id(generator) not in stream_ids:
                found[name] = generator
    return found


def generator_state(generator: Generator | None) -> object:
    """A value that changes with each draw, or None if there is no such thing."""
    if generator is None:
        return None
    if isinstance(generator, random.SystemRandom):  # the check of repeatability finds its draws
        return None
    if isinstance(generator, random.Random):
        return generator.getstate()
    if isinstance(generator, np.random.RandomState):
        _, words, *position = generator.get_state()
        return np.asarray(words).tobytes(), position
    return content_digest(generator.bit_generator.state)


def _search(name: str, value: object, depth: int = SEARCH_DEPTH) -> Iterator[tuple[str, Generator]]:
    if isinstance(value, Generator):
        yield name, value
    elif depth > 0:
        for member_name, member in _members(name, value):
            yield from _search(member_name, member, depth - 1)


def _members(name: str, value: object) -> list[tuple[str, object]]:
    """A container's first few items, or an object's attributes, each with its name."""
    if isinstance(value, list | tuple | dict):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return [(f"{name}[{key!r}]", item) for key, item in islice(items, SEARCHED_ITEMS)]
    is_instance = hasattr(value, "__dict__") and not isinstance(value, type | ModuleType)
    if is_instance and not is_built_in(type(value)):
        return [(f"{name}.{key}", item) for key, item in vars(value).items()]
    return []
