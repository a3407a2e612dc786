"""Reads overrides, and expands their sweeps.

A value follows Hydra's grammar, unless its key names a file. The grammar rejects spaces, accents
and `~`, and would take `a,b.csv` for a sweep and `2024` for a number, so a path is read as it is
typed, unless its commas part the names of files. A key names a file if its part's constructor
annotates it as a `pathlib.Path`.
"""

import math
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple, get_args, get_origin

from tftrun.config.catalog import Catalog, as_list
from tftrun.config.compose import DELETED, REQUIRED_GROUPS, Composer
from tftrun.config.hydra_adapter import MOST_CELLS, read_override
from tftrun.config.interpolation import with_each_interpolation
from tftrun.config.trees import Tree
from tftrun.core.errors import InputError
from tftrun.engine.parameters import arguments, file_keys, part_class
from tftrun.store.cell import Spec

NESTED_ASSIGNMENT = re.compile(r"\+{0,2}[\w$-]+(\.[\w$-]+)+=")
"""The start of an override of a key within a group, such as `+env.file=`."""
_SPACE = "\0"
"""Stands for a space that does not end a word. No command can hold it."""
_LISTED_PATH = re.compile(r"""(?:^|,) *('[^']*'|"[^"]*"|[^,]*)(?=,|$)""")


class Setting(NamedTuple):
    """One key, and the values that it sweeps over."""

    values: list[Any]
    swept: bool = False
    adds: bool = False
    """Written with `+`. A key need not be in the YAML, and `metrics` keeps those chosen before."""
    is_path: bool = False
    """Each value is a path, or None."""
    in_file: bool = False
    """Given by a file, and not typed."""


def parse(overrides: Sequence[str], composer: Composer) -> dict[str, Setting]:
    """Each key's setting, in the order typed. As in Hydra, the last override of a key wins.

    It may import the user's classes, so call it within `importing_from` their folders.
    """
    settings: dict[str, Setting] = {}
    for override in sorted(overrides, key=_reading_order):
        key = key_of(override)
        setting = _read(override, settings, composer)
        if setting.adds and key in settings and composer.catalog.is_group(key):
            setting = _added(settings[key], setting, key)
        settings[key] = setting
    return {key: settings[key] for key in map(key_of, overrides)}


def key_of(override: str) -> str:
    """`env.file`, of `+env.file=a.csv` or `~env.file`."""
    return override.partition("=")[0].lstrip("+~")


def added_keys(settings: dict[str, Setting]) -> frozenset[str]:
    """The keys that were written with `+`."""
    return frozenset(key for key, setting in settings.items() if setting.adds)


def first_values(settings: dict[str, Setting]) -> Tree:
    """The values of a sweep's first cell."""
    return {key: setting.values[0] for key, setting in settings.items()}


def split(line: str) -> list[str]:
    """A line of overrides as a shell would split it, but that `${...}` may hold spaces."""
    joined = with_each_interpolation(line, lambda each: re.sub(r"\s", _SPACE, each))
    try:
        return [word.replace(_SPACE, " ") for word in shlex.split(joined)]
    except ValueError as error:
        raise InputError(f"cannot read '{line}': {error}") from None


def expand(settings: dict[str, Setting]) -> Iterator[Tree]:
    """Every combination of the swept values."""
    if math.prod(len(setting.values) for setting in settings.values()) > MOST_CELLS:
        raise InputError(f"a sweep may have at most {MOST_CELLS:,} cells")
    for values in product(*(setting.values for setting in settings.values())):
        yield dict(zip(settings, values, strict=True))


def _reading_order(override: str) -> tuple[int, bool]:
    """Whatever decides a part's class comes before that part's keys: its group, an outer key that
    holds it, or its `_target_`."""
    path = key_of(override).split(".")
    return len(path), path[-1] != "_target_"


def _read(override: str, earlier: dict[str, Setting], composer: Composer) -> Setting:
    key = key_of(override)
    group = key.replace(".", "/")
    if override.startswith("~"):
        return _deletion(override, composer.catalog)
    if group != key and group in composer.catalog.groups:
        raise InputError(f"'{key}' is a group: write {override.replace(key, group)}")
    if key == "out" and "=" in override:
        return as_path(override)
    if not NESTED_ASSIGNMENT.match(override) or key.endswith("._target_"):
        return _by_grammar(override, composer.catalog)

    answers, errors = _ask_parts(override, earlier, composer)
    if answers == {True}:
        return _as_paths(override)
    try:
        setting = _by_grammar(override, composer.catalog)
    except InputError:
        if errors and not answers:  # it may be a good path, under a wrong key or option
            raise errors[0] from None
        raise
    if True in answers and setting.values != _as_paths(override).values:
        raise InputError(
            f"{key} names a file in only some of the swept options, so '{override}' can be read "
            "in two ways; give those options a command of their own"
        )
    return setting


def _deletion(override: str, catalog: Catalog) -> Setting:
    """`~group` chooses no option, and `~key` leaves the key to its default."""
    key = key_of(override)
    if "=" in override:
        raise InputError(f"'{override}': write ~{key}, without a value")
    if key in REQUIRED_GROUPS:
        plain = {"drift": ", such as drift=none", "metrics": ", such as metrics=basic"}
        raise InputError(f"'{override}': every cell has one; choose another{plain.get(key, '')}")
    return Setting([None if catalog.is_group(key) else DELETED])


def _ask_parts(
    override: str, earlier: dict[str, Setting], composer: Composer
) -> tuple[set[bool], list[InputError]]:
    """Whether the value is a path, according to each part that a sweep may give the key to.

    Also returns why any part could not be asked. Building its cell will raise that again.
    """
    key = key_of(override)
    owner, _, name = key.rpartition(".")
    deciding = {
        other: setting
        for other, setting in earlier.items()
        if composer.catalog.is_group(other)
        or key.startswith(f"{other}.")
        or other == f"{owner}._target_"
    }
    added = added_keys(deciding)
    if override.startswith("+"):
        added |= {key}

    answers, errors = set(), []
    for values in expand(deciding):
        try:
            spec = composer.owner_of(key, values, added)
            answers.add(spec is not None and _takes_as_path(spec, name, override.partition("=")[2]))
        except InputError as error:
            errors.append(error)
    return answers, errors


def _takes_as_path(spec: Spec, name: str, text: str) -> bool:
    """A list or a dict of paths, for an argument that takes one, follows the grammar."""
    cls = part_class(spec)
    if name not in file_keys(cls):
        return False
    return not (text.startswith(("[", "{")) and _allows_several(arguments(cls)[name].annotation))


def _allows_several(annotation: object) -> bool:
    origin = get_origin(annotation)
    if isinstance(origin, type) and issubclass(origin, Iterable):
        return True
    return any(map(_allows_several, get_args(annotation)))


def as_path(override: str) -> Setting:
    """One path, as it is typed."""
    return Setting([_path(override.partition("=")[2])], adds=override.startswith("+"), is_path=True)


def _as_paths(override: str) -> Setting:
    """Commas part a sweep's paths, unless the whole names a file, or none of its pieces does."""
    whole = as_path(override)
    pieces = [_path(piece) for piece in _LISTED_PATH.findall(override.partition("=")[2])]
    if len(pieces) < 2 or _exists(whole.values[0]) or not any(map(_exists, pieces)):
        return whole
    return whole._replace(values=pieces, swept=True)


def as_listed_paths(paths: Iterable[str | None]) -> str:
    """The text that is read as these paths, whatever commas they hold."""
    return ",".join("null" if path is None else f"'{path}'" for path in paths)


def _path(text: str) -> str | None:
    unquoted = re.sub(r"""^(['"])(.*)\1$""", r"\2", text)
    return None if text == "null" else os.path.expanduser(unquoted)  # noqa: PTH111 - never raises


def _exists(path: str | None) -> bool:
    return path is not None and os.path.exists(path)  # noqa: PTH110 - never raises


def _by_grammar(override: str, catalog: Catalog) -> Setting:
    read = read_override(override, catalog.options)
    return Setting(read.values, read.swept, read.adds)


def _added(earlier: Setting, later: Setting, group: str) -> Setting:
    """`+group=option` after another choice from the same group."""
    if group == "metrics":
        pairs = product(earlier.values, later.values)
        values = [as_list(first) + as_list(second) for first, second in pairs]
        return Setting(values, earlier.swept or later.swept, earlier.adds)
    if earlier.values != later.values:
        raise InputError(
            f"+{group}={later.values[0]} would drop {group}={earlier.values[0]}: "
            f"{group} takes one option"
        )
    return later
