"""Puts the defaults that are measured in units of reward into the units of the cell's world."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple, get_args

import numpy as np

from tftrun.config.user_keys import UserKeys
from tftrun.core.capabilities import Rewards
from tftrun.core.capability import ROLES
from tftrun.core.env import Env
from tftrun.core.part import is_built_in
from tftrun.core.types import Rng
from tftrun.core.units import Scale, Units, measure_units
from tftrun.engine.assemble import Parts, assemble
from tftrun.engine.parameters import arguments, part_class
from tftrun.store.cell import Config, Spec

_PILOT_RUNS = 8
_STREAKS_PER_RUN = 8
_STREAK_STEPS = 8
_TOLERANCE = 1.5
"""Measured noise within this factor of 1 counts as 1, so that a pilot's luck changes nothing."""


class ScaledKey(NamedTuple):
    """A parameter that is measured in units of reward."""

    key: str
    spec: Spec
    name: str
    scale: Scale

    def convert(self, units: Units) -> None:
        """Put its value into these units, in place."""
        converted = self.scale.convert(self.spec[self.name], units)
        self.spec[self.name] = float(f"{converted:.9g}")


class UnitConverter:
    """Converts the cells of one sweep, and measures each of its worlds only once."""

    def __init__(self) -> None:
        self._measured: dict[str, Units | None] = {}

    def convert(self, config: Config, env: Env, user_keys: UserKeys) -> dict[str, float]:
        """Convert, in place, the scales that the user did not set. Return their former values."""
        unset = [each for each in scaled_keys(config.keyed_specs()) if each.key not in user_keys]
        if not unset:
            return {}
        units = self._units(config, env)
        if units is None:
            return {}
        defaults = {scaled.key: scaled.spec[scaled.name] for scaled in unset}
        for scaled in unset:
            scaled.convert(units)
        return defaults

    def _units(self, config: Config, env: Env) -> Units | None:
        """Those that the world declares, or else those that a pilot measures in a user's world."""
        if env.units or is_built_in(env) or Rewards not in env.capabilities():
            return env.units
        world = json.dumps([config.env, config.drift, config.steps])
        if world not in self._measured:
            self._measured[world] = _measure(config)
        return self._measured[world]


def scaled_keys(keyed_specs: Iterable[tuple[str, Spec]]) -> Iterator[ScaledKey]:
    for key, spec in keyed_specs:
        for name, argument in arguments(part_class(spec)).items():
            for mark in get_args(argument.annotation):
                if isinstance(mark, Scale) and spec.get(name) is not None:
                    yield ScaledKey(f"{key}.{name}", spec, name, mark)


def _measure(config: Config) -> Units | None:
    """The world's units, or None if they cannot be measured or the defaults already suit them."""
    # If the world fails here, it will fail again when the cell plays, with a better message.
    with suppress(Exception), np.errstate(all="ignore"):
        units = measure_units(_pilot_rewards(config))
        if units is not None and np.isfinite(units).all() and not _suits_defaults(units):
            return units
    return None


def _suits_defaults(units: Units) -> bool:
    has_unit_noise = 1 / _TOLERANCE <= units.noise <= _TOLERANCE
    is_near_zero = abs(units.centre) + units.spread <= 3 * _TOLERANCE
    return has_unit_noise and is_near_zero


def _pilot_rewards(config: Config) -> np.ndarray:
    """Play each action in turn for a streak of steps, and return the rewards as steps × streaks.

    The pilot has a random generator of its own, so it uses none of the numbers that a cell does.
    """
    rngs: dict[str, Rng] = dict.fromkeys(ROLES, np.random.Generator(np.random.SFC64(0)))
    length = min(_STREAK_STEPS, config.steps)
    streaks_per_run = min(_STREAKS_PER_RUN, config.steps // length)
    streaks: list[list[float]] = []
    for _ in range(_PILOT_RUNS):
        parts = assemble(config, rngs)
        parts.drift.start()
        parts.env.start()
        for streak in range(streaks_per_run):
            action = len(streaks) % parts.env.actions
            first = streak * length + 1
            streaks.append(_play_streak(parts, action, range(first, first + length)))
    return np.array(streaks, dtype=float).T


def _play_streak(parts: Parts, action: int, steps: range) -> list[float]:
    env = parts.env
    policy = np.zeros(env.actions)
    policy[action] = 1.0
    rewards = []
    for t in steps:
        offsets = [parts.drift.offset(t, i) for i in range(env.dimensions)]
        env.advance(t, np.array(offsets))
        env.cue()
        rewards.append(env.step(policy).reward)
    return rewards
