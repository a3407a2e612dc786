"""Reads the file of `tftrun FILE.yaml`, which is a study or an ordinary Hydra config."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import yaml
from omegaconf._utils import get_yaml_loader

from tftrun.config.built_in import BUILT_IN
from tftrun.config.catalog import PARTS, Catalog, class_name
from tftrun.config.trees import Tree, merge_into, nest
from tftrun.core.errors import InputError, blaming, suggestion
from tftrun.core.files import YAML_SUFFIXES, located, portable, yaml_names
from tftrun.store.cell import is_spec, slug

STUDY_MARKS = ("stages", "worlds", "agents")
"""A file with any of these at the top is a study."""
_NOT_THE_STUDYS = ("out", "workers", "hydra")
_MOST_BYTES = 2_000_000
_MOST_VALUES = 1_000_000
"""YAML's aliases let a small file stand for a huge config."""


@dataclass
class ExperimentFile:
    """What a file lays over the built-in config. By default, nothing."""

    path: Path | None = None
    choices: dict[str, object] = field(default_factory=dict)
    """The option of each group that it chooses from."""
    parts: dict[str, Tree] = field(default_factory=dict)
    """The parts that it spells out with a `_target_`, by group. Each takes an option's place."""
    keys: Tree = field(default_factory=dict)
    overruled_groups: set[str] = field(default_factory=set)
    """Those that come before `_self_` in its defaults list, so that its own keys win."""
    study: str | None = None
    """If it is a study, its name."""
    study_keys: Tree = field(default_factory=dict)

    @property
    def label(self) -> str:
        """How messages and the recorded command name it."""
        return portable(self.path) if self.path else ""


def is_file_name(word: str) -> bool:
    """Whether a word of a command names an experiment file. `env.path=a.yaml` does not."""
    if not word.lower().endswith(YAML_SUFFIXES):
        return False
    return not re.match(r"[+~]*[\w./@-]+=", word) or Path(word).is_file()


def open_folders(path: Path) -> list[Path]:
    """Where the file's options and classes may be: its own folder, and its `hydra.searchpath`.

    A file in the `study` or `experiment` group of a config folder also has that folder's.
    """
    hydra = _load(path).get("hydra")
    listed = hydra.get("searchpath", []) if isinstance(hydra, dict) else []
    if not isinstance(listed, list) or any(str(each).startswith("pkg://") for each in listed):
        raise InputError(f"{portable(path)}: hydra.searchpath must be a list of folders")
    own = path.absolute().parent.resolve()
    folders = [own, own.parent] if own.name in ("study", "experiment") else [own]
    return folders + [located(str(each).removeprefix("file://")).resolve() for each in listed]


def read_experiment(path: Path, catalog: Catalog) -> ExperimentFile:
    """A study is also entered in the catalog, under its name."""
    layers = list(_layers(path, catalog, within=()))
    bodies = [layer for layer in layers if isinstance(layer, _Body)]
    is_study = any(mark in body.keys for body in bodies for mark in STUDY_MARKS)
    file = ExperimentFile(path, study=safe_name(path) if is_study else None)
    for layer in layers:
        with blaming(portable(layer.path)):
            if isinstance(layer, _Choice):
                _add_choice(file, layer, catalog)
            elif is_study:
                _add_to_study(file, layer.keys)
            else:
                file.overruled_groups |= file.choices.keys()
                _add_keys(file, layer.keys, catalog)
    if file.study:
        catalog.groups["study"][file.study] = path
    return file


def safe_name(path: Path) -> str:
    """What the file's study and its default results folder are called."""
    without_accents = unicodedata.normalize("NFKD", path.stem).encode("ascii", "ignore").decode()
    return slug(without_accents) or "experiment"


class _Choice(NamedTuple):
    """An entry of a defaults list."""

    path: Path
    group: str
    option: object
    optional: bool = False


class _Body(NamedTuple):
    """A file's own keys."""

    path: Path
    keys: Tree


def _layers(path: Path, catalog: Catalog, within: tuple[Path, ...]) -> Iterator[_Choice | _Body]:
    """What the file and those that it includes say, in the order in which Hydra would merge it."""
    if path.resolve() in within:
        raise InputError(f"{portable(path)}: its defaults list includes the file itself")
    keys = _load(path)
    entries = keys.pop("defaults", None) or []
    if not isinstance(entries, list):
        raise InputError(f"{portable(path)}: defaults must be a list, as in [agent: kalman]")
    if "_self_" not in entries:
        entries = [*entries, "_self_"]
    overrides = [entry for entry in entries if _is_override(entry)]  # their place has no meaning
    for entry in [*overrides, *(entry for entry in entries if not _is_override(entry))]:
        if entry == "_self_":
            yield _Body(path, keys)
        elif isinstance(entry, dict) and len(entry) == 1:
            ((words, option),) = entry.items()
            *keywords, group = str(words).split(" ")
            yield _Choice(path, group.lstrip("/"), option, "optional" in keywords)
        elif not isinstance(entry, str):
            raise InputError(f"{portable(path)}: defaults: write '- group: option', not {entry}")
        elif (place := entry.strip("/").rpartition("/"))[0] in catalog.groups.keys() - {"study"}:
            yield _Choice(path, place[0], place[2].removesuffix(".yaml"))
        elif included := _included(entry, path):
            yield from _layers(included, catalog, (*within, path.resolve()))


def _is_override(entry: object) -> bool:
    return isinstance(entry, dict) and any("override " in str(words) for words in entry)


def _included(entry: str, path: Path) -> Path | None:
    """A file beside this one, or a built-in study. None for the built-in config, which is under
    every file anyway."""
    names = yaml_names(entry.strip("/"))
    for folder in (path.parent, BUILT_IN / "study", BUILT_IN):
        for candidate in (folder / each for each in names):
            if candidate.is_file() and not candidate.samefile(path):
                return None if candidate == BUILT_IN / "config.yaml" else candidate
    raise InputError(f"{portable(path)}: defaults: there is no {names[0]} beside it")


def _add_choice(file: ExperimentFile, choice: _Choice, catalog: Catalog) -> None:
    _, group, option, optional = choice
    if group.startswith("hydra/"):
        merge_into(file.keys, {"hydra": {group: option}})
    elif file.study:
        raise InputError(f"defaults: a study chooses its {group} in common, worlds or agents")
    elif "@" in group:
        raise InputError(f"defaults: put '{group}' in the file of the option that holds the part")
    elif catalog.is_group(group):
        if not optional or str(option) in catalog.options(group):
            _choose(file, group, option)
    elif not optional and option is not None:
        raise InputError(f"defaults: unknown group '{group}'; {suggestion(group, catalog.groups)}")


def _choose(file: ExperimentFile, group: str, option: object) -> None:
    file.choices[group] = option
    file.parts.pop(group, None)


def _add_to_study(file: ExperimentFile, keys: Tree) -> None:
    for key, value in keys.items():
        if key.partition(".")[0] in _NOT_THE_STUDYS:
            merge_into(file.keys, nest(key, value))
        else:
            merge_into(file.study_keys, {key: value})


def _add_keys(file: ExperimentFile, keys: Tree, catalog: Catalog, within: str = "") -> None:
    """Sort keys into choices, whole parts and values. `within` is the group that holds them."""
    for name, value in keys.items():
        first, _, rest = str(name).partition(".")
        value = nest(rest, value) if rest else value
        group = f"{within}/{first}".lstrip("/")
        if group.startswith("hydra/"):
            merge_into(file.keys, {"hydra": {group: value}})
        elif is_spec(value) and group.partition("/")[0] in PARTS and _is_whole(file, group, value):
            _add_part(file, group, value)
        elif not catalog.is_group(group) or (group not in catalog.groups and within):
            merge_into(file.keys, nest(group.replace("/", "."), value))
        elif not isinstance(value, dict):
            _choose(file, group, value)
        elif group.partition("/")[0] in PARTS:
            if "name" in value:
                _choose(file, group, value["name"])
            others = {key: item for key, item in value.items() if key != "name"}
            _add_keys(file, others, catalog, group)
        else:
            merge_into(file.keys, nest(group.replace("/", "."), value))


def _is_whole(file: ExperimentFile, group: str, spec: Tree) -> bool:
    """Beside a chosen option, a `_target_` with no `name` changes only that option's class."""
    return "name" in spec or group not in file.choices


def _add_part(file: ExperimentFile, group: str, spec: Tree) -> None:
    name = spec.get("name", class_name(str(spec["_target_"])))
    if not isinstance(name, str) or not name:
        raise InputError(f"{group.replace('/', '.')}.name must be some text")
    file.choices.pop(group, None)
    file.parts[group] = {**spec, "name": name}


def _load(path: Path) -> Tree:
    """With OmegaConf's reading of YAML, in which 1e-3 is a number and no key may come twice."""
    label = portable(path)
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(f"{label} is over {_MOST_BYTES:,} bytes, so it is no experiment file")
        content = yaml.load(path.read_bytes(), get_yaml_loader())
        _check_values(content, label)
    except OSError as error:
        raise InputError(f"cannot read {label}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        hint = "; put ${...} in double quotes" if "but got '{'" in str(error.problem) else ""
        raise InputError(f"broken YAML in {label}, line {line}: {error.problem}{hint}") from None
    except InputError:
        raise
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        raise InputError(f"broken YAML in {label}: {str(error).splitlines()[0]}") from None
    if not content:
        raise InputError(f"{label} is empty")
    if not isinstance(content, dict):
        raise InputError(f"{label} must hold keys and values, as in 'agent: kalman'")
    return {str(key): value for key, value in content.items()}


def _check_values(content: object, label: str) -> None:
    pending = [content]
    for _ in range(_MOST_VALUES):
        if not pending:
            return
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        elif not isinstance(value, str | int | float | None):
            raise InputError(f"{label} holds a {type(value).__name__}, which no key takes")
        if len(pending) > _MOST_VALUES:
            break
    raise InputError(f"{label} holds over {_MOST_VALUES:,} values, or refers to itself")
