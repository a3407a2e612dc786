"""Composes a cell's config. Each choice of options is merged once, and values are set in a copy.

Later layers win: the options' files, the experiment file, any `+experiment=` after it, and the
command.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from tftrun.config.catalog import BUILT_IN_GROUPS, Catalog, as_list, class_name
from tftrun.config.class_options import constructor_defaults, constructor_keys
from tftrun.config.experiment_file import ExperimentFile
from tftrun.config.hydra_adapter import ConfigLoader, Merged, as_override_value
from tftrun.config.interpolation import is_read, key_hint, resolve
from tftrun.config.trees import Tree, copied, find, holder, merge_into, specs_within
from tftrun.core.errors import InputError
from tftrun.engine.parameters import part_class
from tftrun.engine.source import is_built_in_spec
from tftrun.store.cell import Config, Spec, is_spec, role_of, settings
from tftrun.store.config_file import AS_PLAYED

Values = Mapping[str, object]
"""One cell's overrides: an option for each group, such as `agent`, and a value for each key."""

REQUIRED_GROUPS = ("env", "drift", "agent", "metrics")
"""These cannot be set to null."""
SHARED_KEYS = ("runs", "steps", "seed", "points", "traces", "log", "compile")
"""The keys of a study's command that apply to all of its cells."""
LAUNCH_KEYS = ("workers", "out")
"""Keys that say how a command runs, and leave its results alone."""
SECTIONS = ("hydra", "report", AS_PLAYED)
"""What files may hold that is no part of a cell."""
DELETED = "~deleted~"
"""The value of `~key`."""
VARIABLE = re.compile(r"\$\{\s*oc\.env:\s*(\w+)")
_FOR_CELLS = ("common", "stages", "worlds", "agents", "report", *Config.model_fields)
"""The keys of a study that are not interpolated with it, but with each cell, if at all."""


class Draft(NamedTuple):
    """A config in which nothing is interpolated yet."""

    tree: Tree
    sections: Tree
    written: dict[str, Path]
    """The keys that the user's own files set, each with the last file to do so."""
    variables: frozenset[str]
    """The top-level keys that the experiment file adds, for its interpolations to read."""


class Composer:
    """Turns overrides into configs, from the options of one catalog and an experiment file."""

    def __init__(self, catalog: Catalog, file: ExperimentFile | None = None) -> None:
        self.catalog = catalog
        self.file = file or ExperimentFile()
        self.loader = ConfigLoader(catalog)
        self.now = datetime.now()
        """The time of every `${now:...}`."""
        self.variables: set[str] = set()
        """The environment variables that cells have read, through `${oc.env:NAME}`."""
        self._merged: dict[tuple[str, ...], Merged] = {}

    def compose(self, values: Values, added: frozenset[str] = frozenset()) -> Tree:
        """The config for one cell. Keys in `added` need not be in the YAML."""
        return self.resolve(self.draft(values, added))

    def resolve(self, draft: Draft, played: Values | None = None) -> Tree:
        """`played` has the values that interpolations are to see, where the config's differ."""
        cell_keys = {key: value for key, value in draft.tree.items() if key not in LAUNCH_KEYS}
        self.variables.update(VARIABLE.findall(repr(cell_keys)))
        tree = dict(draft.tree)
        study = tree.get("study", {})
        for_cells = {key: copied(study[key]) for key in _FOR_CELLS if key in study}
        if for_cells:
            tree["study"] = {key: study[key] for key in study if key not in for_cells}
        tree = resolve(tree, [key for key in tree if key not in draft.variables], self.now, played)
        tree.get("study", {}).update(for_cells)
        for spec in specs_within({key: tree[key] for key in tree if key not in LAUNCH_KEYS}):
            self._refuse_moved_class(spec)
        return tree

    def owner_of(self, key: str, values: Values, added: frozenset[str]) -> Spec | None:
        """The part that the key belongs to, if any. Raises `InputError` if it cannot be set."""
        # An empty dict can be assigned wherever anything can, even to a key that holds a part.
        owner, _ = holder(self.draft({**values, key: {}}, added).tree, key)
        return owner if is_spec(owner) else None

    def draft(self, values: Values, added: frozenset[str] = frozenset()) -> Draft:
        options, parts = self.choices(values, added)
        merged = self._merge(options)
        tree = copied(merged.tree)
        for group, option in options.items():
            if option is None:
                _remove(tree, group.replace("/", "."))
        if "metrics" in options:
            adds = "metrics" in added and "metrics" not in self.file.choices
            tree["metrics"] = self._metrics(options, adds) | tree["metrics"]
        if self.file.study and options.get("study") == self.file.study:
            tree["study"] = copied(self.file.study_keys) | {"name": self.file.study}

        written = {key: path for path, keys in merged.users.items() for key in settings(keys)}
        variables = self._lay_file_over(tree, written, options, parts)
        for path, keys in merged.users.items():
            if self.file.path and self._follows_file(self.catalog.group_of(path)):
                merge_into(tree, keys)
                written |= dict.fromkeys(settings(keys), path)

        sections = {name: tree.pop(name) for name in SECTIONS if name in tree}
        if sections.get(AS_PLAYED):  # a record holds its whole sweep
            sections["hydra"] = self.file.keys.get("hydra")
        for key, value in values.items():
            if not self.catalog.is_group(key):
                self._assign(tree, key, copied(value), key in added)
                written.pop(key, None)
        return Draft(tree, sections, written, variables)

    def choices(self, values: Values, added: frozenset[str]) -> tuple[Values, dict[str, Tree]]:
        """The options that hold, and those of the file's whole parts that none has replaced."""
        file = self.file
        typed = {key: value for key, value in values.items() if self.catalog.is_group(key)}
        chosen = {group: option for group, option in file.choices.items() if group != "study"}
        options = {**chosen, **typed}  # a study is among the command's settings, and not a cell's
        if "metrics" in added and "metrics" in file.choices:
            options["metrics"] = as_list(file.choices["metrics"]) + as_list(typed["metrics"])
        later = {group: options[group] for group in options if self._follows_file(group)}
        overridden = self._merge(later).overridden if later and file.path else frozenset()
        for group in overridden - typed.keys():
            options.pop(group, None)

        parts = {}
        for group, spec in file.parts.items():
            if options.get(group, spec["name"]) == spec["name"] and group not in overridden:
                parts[group] = spec
                options.pop(group, None)
        return options, parts

    def _follows_file(self, group: str) -> bool:
        """Whether it is a group such as `experiment`, and is merged after the experiment file."""
        return role_of(group) not in BUILT_IN_GROUPS and group not in self.file.overruled_groups

    def _lay_file_over(
        self, tree: Tree, written: dict[str, Path], options: Values, parts: dict[str, Tree]
    ) -> frozenset[str]:
        """Put the experiment file's parts and keys into the tree, and return its variables."""
        if not self.file.path:
            return frozenset()
        chosen_within = {}
        for group in options:
            if any(group.startswith(f"{outer}/") for outer in parts):
                chosen_within[group] = find(tree, group.split("/"))
        for group, spec in sorted((parts | chosen_within).items()):
            key = group.replace("/", ".")
            _remove(tree, key)
            if spec is not None:
                node, name = holder(tree, key)
                node[name] = copied(spec)
        for group, spec in parts.items():
            keys = settings({group.replace("/", "."): spec})
            is_replaced = tuple(f"{inner.replace('/', '.')}." for inner in chosen_within)
            written |= {key: self.file.path for key in keys if not key.startswith(is_replaced)}

        keys = {key: value for key, value in self.file.keys.items() if key != "study"}
        variables = frozenset(keys.keys() - tree.keys() - {*SECTIONS})
        self._refuse_unread(variables, tree)
        merge_into(tree, keys)
        written |= dict.fromkeys(settings(keys), self.file.path)
        return variables

    def _refuse_unread(self, variables: Iterable[str], tree: Tree) -> None:
        """A top-level key that no interpolation reads is a mistake, and not a variable."""
        for name in sorted(variables):
            if not is_read(name, [self.file.parts, self.file.keys]):
                known = [
                    *settings(tree),
                    *self.catalog.groups,
                    "hydra",
                    "report",
                    "stages",
                    "agents",
                ]
                hint = key_hint(name, [*known, "worlds", "defaults"])
                raise InputError(f"{self.file.label}: unknown key '{name}'; {hint}")

    def _metrics(self, options: Values, adds: bool) -> Tree:
        """The metrics of each chosen option. With `+`, those that other options chose come too."""
        sources: list[Values] = []
        if adds:
            sources.append({group: name for group, name in options.items() if group != "metrics"})
        sources += [{"metrics": name} for name in as_list(options["metrics"])]

        metrics: Tree = {}
        for source in sources:
            for name, spec in self._merge(source).tree.get("metrics", {}).items():
                metrics.setdefault(name, spec)
                first = metrics[name]
                if is_spec(first) and is_spec(spec) and first["_target_"] != spec["_target_"]:
                    raise InputError(
                        f"metrics.{name} names both {first['_target_']} and {spec['_target_']}; "
                        "give one of them another name"
                    )
        return copied(metrics)

    def _merge(self, options: Values) -> Merged:
        """The options' files, merged. Each part records the `name` of its option."""
        choices = tuple(
            self._choice(group, option)
            for group, option in sorted(options.items())
            if option is not None or group in REQUIRED_GROUPS
            if (group, option) != ("study", self.file.study)
        )
        if choices not in self._merged:
            merged = self.loader.merge(choices)
            for group in BUILT_IN_GROUPS:
                if not isinstance(merged.tree.get(group, {}), dict):
                    raise InputError(f"the file for {group} must hold keys and values")
            self._complete_parts(merged)
            self._merged[choices] = merged
        return self._merged[choices]

    def _complete_parts(self, merged: Merged) -> None:
        for group, option in merged.options.items():
            node = find(merged.tree, group.split("/"))
            if isinstance(node, dict) and option and group != "metrics":
                node["name"] = class_name(option) if option in merged.classes else option
        for spec in list(specs_within(merged.tree)):
            if spec["_target_"] in merged.classes:
                spec.update(constructor_defaults(spec) | spec)

    def _choice(self, group: str, option: object) -> str:
        """The override that chooses the option, which must exist."""
        if isinstance(option, list) and group != "metrics":
            raise InputError(
                f"{group} takes one option; sweep with -m {group}=a,b, or hydra.sweeper.params"
            )
        for name in as_list(option):
            self.catalog.check(group, name)
        distinct = list(dict.fromkeys(option)) if isinstance(option, list) else option
        return f"{group}={as_override_value(distinct)}"

    def _assign(self, tree: Tree, key: str, value: object, adds: bool) -> None:
        *parents, last = key.split(".")
        node = find(tree, parents)
        if isinstance(node, list) and find(node, [last]) is not None:
            if value is DELETED:
                del node[int(last)]
            else:
                node[int(last)] = value
        elif not isinstance(node, dict) or not _can_set(node, parents, last, adds):
            option = find(node, ["name"])
            owner = f" for {'/'.join(parents)}={option}" if option else ""
            hint = key_hint(key, {*settings(tree), *self.catalog.groups, *_keys_of(node, parents)})
            if adds and not parents and isinstance(value, str):  # as in +experiment=wide
                hint = f"there is no {key}/{value}.yaml in a --config-dir or beside a file; {hint}"
            raise InputError(f"unknown key '{key}'{owner}; {hint}")
        elif value is DELETED:
            self._delete(node, last, is_top=not parents)
        elif not is_spec(node.get(last)):
            node[last] = value
        elif isinstance(value, dict):
            node[last] = node[last] | value
        else:
            raise InputError(f"{key} is a part, not a value; set one of its keys")

    def _delete(self, node: Tree, name: str, is_top: bool) -> None:
        """A part's key falls back on its constructor's default, and a top-level one on ours."""
        node.pop(name, None)
        defaults = self._merge({}).tree
        if is_top and name in defaults:
            node[name] = defaults[name]

    def _refuse_moved_class(self, spec: Spec) -> None:
        """A copy of an earlier version's YAML may name a class by a module that it has left."""
        target = str(spec["_target_"])
        if not is_built_in_spec(spec) or target in self.catalog.built_in.targets:
            return
        try:
            part_class(spec)
        except InputError as error:
            namesakes = self.catalog.shipped_namesakes(target)
            if namesakes:
                raise InputError(f"{error}; set _target_ to {' or '.join(namesakes)}") from None


def _remove(tree: Tree, key: str) -> None:
    node, name = holder(tree, key)
    node.pop(name, None)


def _can_set(node: Tree, parents: list[str], key: str, adds: bool) -> bool:
    """`name` records the option. Only parts, their `kwargs` and studies take new keys, since they
    check them."""
    if key == "name":
        return False
    if parents[-1:] == ["kwargs"] or (adds and parents[:1] == ["study"]):
        return True
    return key in node or (is_spec(node) and (adds or key in _keys_of(node, [])))


def _keys_of(node: object, parents: list[str]) -> list[str]:
    """The keys that a part's constructor takes, whether or not its YAML lists them."""
    if is_spec(node):
        with suppress(InputError):  # building the part will say why its class cannot be imported
            return [".".join([*parents, name]) for name in constructor_keys(node)]
    return []
