"""Every random number must come from the run's own stream, once the run has begun."""

import random
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import numpy as np

from tftrun.cell import Config
from tftrun.engine.assemble import assemble
from tftrun.engine.block import Block, Watcher
from tftrun.engine.checks.replay import LOCATING_SECONDS, Deadline, Replay
from tftrun.engine.checks.tracing import line_that_changes
from tftrun.engine.lines import PartError
from tftrun.engine.source import is_built_in
from tftrun.engine.streams import ROLES, Stream
from tftrun.engine.users.state import content_digest, shared_values
from tftrun.engine.users.workspace import users_modules
from tftrun.protocol import parts_within

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
GLOBAL = {"np.random": np.random.mtrand._rand, "random": random.random.__self__}  # type: ignore[attr-defined]


def check_constructors(block: Block) -> None:
    """A constructor runs before any run's stream is set, and only once for many compiled runs."""
    streams = {role: Stream(0, role, range(1)) for role in ROLES}

    def states(of: dict[str, Stream] = streams) -> list[bytes]:
        return [stream.state.tobytes() for stream in of.values()]

    if states(block.streams) != states():
        rngs = {role: stream.rng for role, stream in streams.items()}
        deadline = Deadline(LOCATING_SECONDS)
        line = line_that_changes(states, lambda: assemble(block.config, rngs), deadline)
        raise PartError(
            f"{line or 'A constructor'} draws from rng before any run has begun, so runs would "
            "share the draw; keep rng, and draw from it at the first step"
        )


class GeneratorWatch:
    """Notes the first run in which each generator that is not a stream moves."""

    def __init__(self) -> None:
        self.moved: dict[str, int] = {}
        self._shared = shared_generators()

    def __call__(self, root: Any, compiled: bool) -> Watcher:
        """Only a user's Python can reach the shared ones."""
        is_users_python = not compiled and not all(map(is_built_in, parts_within(root)))
        generators = (self._shared if is_users_python else {}) | _held_generators(root)
        return partial(self._watching, generators) if generators else nullcontext

    @contextmanager
    def _watching(self, generators: dict[str, Any], run: int) -> Iterator[None]:
        before = {name: _state(generator) for name, generator in generators.items()}
        yield
        for name, generator in generators.items():
            if _state(generator) != before[name]:
                self.moved.setdefault(name, run)


def check_generator(config: Config, name: str, run: int) -> None:
    """One that has moved is harmless only if each run seeds it from its stream before any draw."""

    def prepared(run: int, compile: bool) -> tuple[Replay, Any]:
        replay = Replay(config.model_copy(update={"compile": compile}), run)
        held = _held_generators(replay.move.root) | _held_generators(replay.play.root)
        return replay, (shared_generators() | held)[name]

    def after_first_use(run: int, draws_before: int) -> Any:
        replay, generator = prepared(run, config.compile)
        for _ in range(draws_before):
            generator.random()
        before = _state(generator)
        for steps in replay.stretches(Deadline(LOCATING_SECONDS)):
            replay.advance(steps)
            if (after := _state(generator)) != before:
                return after
        return None

    if after_first_use(run, 0) == after_first_use(run, 1) != after_first_use(run + 1, 0):
        return
    deadline = Deadline(LOCATING_SECONDS)
    replay, generator = prepared(run, compile=False)
    line = line_that_changes(lambda: _state(generator), lambda: replay.readings(deadline), deadline)
    raise PartError(
        f"{line or 'A part'} draws from {name}, which is not the run's own stream, so its runs are "
        "not independent and repeatable; ask for rng in the constructor, and draw from that"
    )


def shared_generators() -> dict[str, Any]:
    values = shared_values(users_modules().values())
    return GLOBAL | {at.name: value for at, value in values if isinstance(value, GENERATORS)}


def _held_generators(root: Any) -> dict[str, Any]:
    """In the user's parts, and in the user's plain objects that those hold."""
    parts = parts_within(root)
    streams = [part.rng for part in parts if isinstance(part, Stream)]
    holders = [part for part in parts if not is_built_in(part)]
    holders += [value for part in holders for value in vars(part).values() if _is_plain(value)]
    return {
        f"{type(holder).__name__}.{name}": value
        for holder in holders
        for name, value in vars(holder).items()
        if isinstance(value, GENERATORS) and not any(value is stream for stream in streams)
    }


def _is_plain(value: Any) -> bool:
    return hasattr(value, "__dict__") and not is_built_in(type(value))


def _state(generator: Any) -> Any:
    if isinstance(generator, random.SystemRandom):  # it has none, and replays will differ
        return None
    if isinstance(generator, random.Random):
        return generator.getstate()
    if isinstance(generator, np.random.RandomState):
        _, words, *rest = generator.get_state()
        return np.asarray(words).tobytes(), rest
    return content_digest(generator.bit_generator.state)
