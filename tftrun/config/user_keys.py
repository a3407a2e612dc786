"""Which of a cell's keys the user set, and whether each has any effect."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from tftrun.config.catalog import Catalog
from tftrun.config.class_options import constructor_defaults
from tftrun.config.compose import DELETED, Draft
from tftrun.config.trees import find
from tftrun.core.errors import InputError
from tftrun.core.part import Part, parts_within
from tftrun.engine.assemble import Parts
from tftrun.engine.parameters import RESERVED
from tftrun.store.cell import Config, Spec, is_of_world, is_spec, role_of, settings
from tftrun.store.config_file import AS_PLAYED


class UserKeys:
    """The keys that one cell's overrides and the user's own files set."""

    def __init__(self, catalog: Catalog, draft: Draft, values: dict[str, object]) -> None:
        self.catalog = catalog
        given = {key: value for key, value in values.items() if value is not DELETED}
        self.overridden = _with_parents(settings(given))
        self.in_files = _with_parents(draft.written)
        self._tree = draft.tree
        self._is_record = bool(draft.sections.get(AS_PLAYED))

    def __contains__(self, key: str) -> bool:
        return key in self.overridden or key in self.in_files

    def is_deliberate(self, key: str, spec: Spec) -> bool:
        """Whether the user set the key to something.

        A null does not count, and nor does a default that a file repeats, nor a played cell's key.
        """
        name = key.rpartition(".")[2]
        if key not in self or spec.get(name) is None:
            return False
        if key in self.overridden:
            return True
        if self._is_record or constructor_defaults(spec).get(name) == spec[name]:
            return False
        as_written = find(self._tree, key.split("."))
        is_shipped = partial(self.catalog.is_shipped, spec["_target_"], name)
        return not (is_shipped(spec[name]) or is_shipped(as_written))


class IgnoredKeys:
    """Refuses a user's key that has no effect in any of a sweep's cells with the same options.

    With `across_worlds`, as for an agent of a study's stage, an instance takes in several sweeps,
    and the agent's keys need an effect in only one of their worlds.
    """

    def __init__(self, across_worlds: bool = False) -> None:
        self.across_worlds = across_worlds
        self.sweeps = 0
        self._used: set[tuple[str, str]] = set()
        self._ignored: dict[tuple[str, str], str] = {}

    def note(
        self, specs: Mapping[str, Spec], built: Mapping[str, Part], user_keys: UserKeys
    ) -> None:
        """Take in one cell: its specs and the parts built from them, both by key."""
        names = {key: spec.get("name") for key, spec in specs.items()}
        of_agent = json.dumps([name for key, name in names.items() if role_of(key) == "agent"])
        of_cell = json.dumps([self.sweeps, *names.values()])
        reasons = dict(unused_keys(specs, built))
        for part_key, spec in specs.items():
            options = of_agent if self.across_worlds and role_of(part_key) == "agent" else of_cell
            for name in spec:
                key = f"{part_key}.{name}"
                if key not in reasons:
                    self._used.add((options, key))
                elif user_keys.is_deliberate(key, spec):
                    self._ignored[options, key] = reasons[key]

    def refuse(self) -> None:
        for (options, key), reason in self._ignored.items():
            if (options, key) not in self._used:
                raise InputError(f"{key} would have no effect: {reason}; drop it")


def store_sizes(config: Config, parts: Parts, user_keys: UserKeys) -> None:
    """Put the sizes that a list, a table or a file gives into the config. Refuse any others."""
    for name, size in parts.env.sizes.items():
        if config.env.get(name) in (None, size):
            continue
        if user_keys.is_deliberate(f"env.{name}", config.env):
            raise InputError(
                f"env.{name}={config.env[name]} would have no effect: the world's own list, "
                f"table or file gives {size} {name}; drop it"
            )
        config.env[name] = size


def unused_keys(specs: Mapping[str, Spec], built: Mapping[str, Part]) -> Iterator[tuple[str, str]]:
    """Each key that has no effect, with the reason."""
    agent_and_metrics = [part for key, part in built.items() if not is_of_world(key)]
    readers = [part for part in parts_within(*agent_and_metrics) if isinstance(part, Part)]
    in_use: list[tuple[str, object]] = []
    for key, spec in specs.items():
        if key in built:
            in_use += spec.items()

    for key, spec in specs.items():
        if key in built:
            for name, reason in _declared_unused(built[key], readers).items():
                yield f"{key}.{name}", reason
            continue
        # This is a metric that was left out. Another that was built may use the same value.
        for name, value in spec.items():
            if name not in RESERVED and not is_spec(value) and (name, value) not in in_use:
                yield f"{key}.{name}", "that metric does not apply to this cell"


def _declared_unused(part: Part, readers: list[Part]) -> Mapping[str, str]:
    """A user's class may have an attribute `unused` of its own, such as its unused arms."""
    declared = part.unused_among(readers)
    return declared if isinstance(declared, Mapping) else {}


def _with_parents(keys: Iterable[str]) -> frozenset[str]:
    """The keys and all that contain them: to set `env.means.0` is to set `env.means`."""
    found = set()
    for key in keys:
        while key:
            found.add(key)
            key = key.rpartition(".")[0]
    return frozenset(found)
