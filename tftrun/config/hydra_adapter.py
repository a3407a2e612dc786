"""All that tftrun asks of Hydra. No other module imports it.

Hydra's public `compose` keeps global state, which a user's own Hydra application may be using.
It also builds Hydra's own config at each call, which takes four times as long as ours. So this
module calls Hydra's internals, and its tests hold it to the results of the public `compose`.
"""

import dataclasses
import json
import math
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from functools import cache, cached_property, lru_cache
from itertools import count, islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple, Optional, Union

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository, IConfigRepository
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.default_element import GroupDefault, ResultDefault
from hydra.core.override_parser import types as grammar
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.types import RunMode
from hydra.version import setbase
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import GrammarParseError, OmegaConfBaseException

from tftrun.config.built_in import BUILT_IN, BuiltInFiles
from tftrun.config.catalog import Catalog, class_name
from tftrun.config.interpolation import (
    with_each_interpolation,
    with_each_text,
    with_quoted_formula,
)
from tftrun.config.sums import sum_file
from tftrun.config.trees import Tree, copied, merge_into
from tftrun.core.errors import InputError
from tftrun.core.files import portable

MOST_CELLS = 10_000
"""The limit on a sweep. A longer `range()` is cut just past it, so that refusing it is quick."""
PRIMARY_CONFIG = "config"
_HIDDEN_FORMULA = "$hidden{eval:"


class Override(NamedTuple):
    """What Hydra's grammar reads in one `key=value`."""

    values: list[object]
    """The one value, or all those of a sweep."""
    swept: bool
    adds: bool
    """Written with `+` or `++`."""


def read_override(text: str, options_of: Callable[[str], Iterable[str]]) -> Override:
    """`options_of(group)` gives the names that `group=glob(...)` chooses from."""
    key, equals, value = text.partition("=")
    value = value.replace("\\${eval:", "${eval:")  # the shell's escape, if no shell has taken it
    masks = _Masks()
    masked = with_each_interpolation(value, masks.hide_interpolation)
    if "." not in key:  # the name of an option or a class may have any letters
        masked = re.sub(r"[^\W\x00-\x7f]+", lambda letters: masks.hide(letters[0]), masked)
    try:
        parsed = _parse(key + equals + masked)
        if parsed.package:
            raise InputError(f"'{text}': a part cannot be moved with @ here; do that in its YAML")
        swept = parsed.is_sweep_override()
        values = _swept_values(parsed, options_of) if swept else [parsed.value()]
    except InputError as error:
        raise InputError(masks.restore(str(error))) from None
    adds = parsed.is_add() or parsed.is_force_add()
    return Override(with_each_text(values, masks.restore), swept, adds)


class _Masks:
    """Takes text past the grammar, which ends an interpolation at its first `}`."""

    def __init__(self) -> None:
        self._hidden: list[str] = []

    def hide(self, text: str) -> str:
        self._hidden.append(text)
        return f"$masked{len(self._hidden) - 1}$"

    def hide_interpolation(self, text: str) -> str:
        """The grammar would have taken the backslash from each quote."""
        return self.hide(with_quoted_formula(re.sub(r"""\\(['"])""", r"\1", text)))

    def restore(self, text: str) -> str:
        if not self._hidden:
            return text
        return re.sub(r"\$masked(\d+)\$", lambda mask: self._hidden[int(mask[1])], text)


def as_override_value(value: object) -> str:
    """The text that `read_override` reads as this value."""
    if isinstance(value, list):
        return f"[{','.join(map(as_override_value, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{as_override_value(value[key])}" for key in value) + "}"
    if not isinstance(value, str):
        return json.dumps(value)
    is_word = re.fullmatch(r"(?a)[A-Za-z_/][\w./-]*", value)
    if is_word and value.lower() not in ("true", "false", "null", "inf", "nan"):
        return value
    if with_each_interpolation(value, lambda each: "") == "" and value:
        return value
    return grammar.QuotedString(value, grammar.Quote.single).with_quotes()


@cache
def _parse(text: str) -> grammar.Override:
    try:
        return _parser().parse_overrides([text])[0]
    except HydraException as error:
        lines = [line for line in str(error).splitlines() if not line.startswith("Error parsing")]
        reason = lines[0] if "=" in text else "expected key=value"
        raise InputError(f"cannot read '{text}': {reason}") from None


@cache
def _parser() -> OverridesParser:
    parser = OverridesParser.create()
    del parser.functions.definitions["range"]
    parser.functions.register("range", _range)
    return parser


_Number = Union[int, float]  # noqa: UP007 - Hydra reads these annotations, in this spelling only


def _range(
    start: _Number,
    stop: Optional[_Number] = None,  # noqa: UP045
    step: _Number = 1,
) -> grammar.ChoiceSweep:
    """Counts in the decimals that were typed. Hydra's own counts in binary, so it can reach `stop`,
    and its `sort` changes the values."""
    if stop is None:
        start, stop = 0, start
    numbers = (start, stop, step)
    if step == 0 or not all(math.isfinite(number) for number in numbers):
        raise ValueError("a range needs finite numbers, and a step other than 0")
    kind = int if all(isinstance(number, int) for number in numbers) else float
    first, end, stride = (Decimal(str(number)) for number in numbers)
    grid = (first + index * stride for index in count())
    values = takewhile(lambda value: (end - value) * stride > 0, grid)
    return grammar.ChoiceSweep(list=[kind(value) for value in islice(values, MOST_CELLS + 1)])


def _swept_values(
    parsed: grammar.Override, options_of: Callable[[str], Iterable[str]]
) -> list[object]:
    sweep = parsed.value()
    values: list[object]
    if isinstance(sweep, grammar.Glob):
        values = list(sweep.filter(list(options_of(parsed.key_or_group))))
    elif parsed.is_discrete_sweep():
        values = [_unquoted(value) for value in parsed.sweep_iterator()]
    else:
        raise InputError(f"'{parsed.input_line}' is continuous; list its values or use range()")
    if not values:
        raise InputError(f"'{parsed.input_line}' sweeps over nothing")
    return values


def _unquoted(value: object) -> object:
    if isinstance(value, list):
        return [_unquoted(item) for item in value]
    if isinstance(value, dict):
        return {key: _unquoted(item) for key, item in value.items()}
    return value.text if isinstance(value, grammar.QuotedString) else value


class Merged(NamedTuple):
    """The YAML files that a choice of options brings in, merged. Nothing is interpolated yet."""

    tree: Tree
    options: dict[str, str | None]
    """Each group's option, whether an override or a defaults list chose it."""
    overridden: frozenset[str]
    """The groups for which a file's defaults list has an `override`."""
    classes: frozenset[str]
    """The options that are classes."""
    users: dict[Path, Tree]
    """What each of the user's own files gave, in the order in which they were merged."""


class _Files(CachingConfigRepository):
    """The catalog's files, and one that is made up for each option that is a class or a sum."""

    def __init__(self, delegate: IConfigRepository, catalog: Catalog) -> None:
        super().__init__(delegate)
        self._catalog = catalog
        self._loaded: dict[str, ConfigResult | None] = {}

    def is_class(self, config_path: str) -> bool:
        group, _, option = config_path.rpartition("/")
        return self._catalog.is_group(group) and self._catalog.is_class(group, option)

    def group_exists(self, config_path: str) -> bool:
        return self._catalog.is_group(config_path)

    def load_config(self, config_path: str) -> ConfigResult | None:
        if config_path not in self._loaded:
            self._loaded[config_path] = self._load(config_path)
        return self._loaded[config_path]

    def _load(self, config_path: str) -> ConfigResult | None:
        group, _, option = config_path.rpartition("/")
        if terms := self._catalog.terms(group, option):
            self._catalog.check(group, option)
            config = DictConfig(sum_file(terms))
            return self._with_defaults(config_path, config, {"package": None})
        load = self._of_class if self.is_class(config_path) else self._of_file
        return load(config_path)

    def _of_class(self, config_path: str) -> ConfigResult:
        group, _, target = config_path.rpartition("/")
        spec: Tree = {"_target_": target}
        config = OmegaConf.create({class_name(target): spec} if group == "metrics" else spec)
        return ConfigResult("class", config_path, config, {"package": None}, defaults_list=[])

    def _of_file(self, config_path: str) -> ConfigResult | None:
        """Hydra's own groups are not composed here, so a choice of one is kept as a key."""
        path = self._catalog.file_of(config_path)
        try:
            loaded = self.delegate.load_config(config_path)
        except GrammarParseError:
            if path is None:
                raise
            loaded = self._with_hidden_formulas(config_path, path)
        if loaded and loaded.defaults_list:
            for entry in list(loaded.defaults_list):
                if isinstance(entry, GroupDefault) and re.match("/?hydra/", str(entry.group)):
                    loaded.defaults_list.remove(entry)
                    choice = {"hydra": {str(entry.group).lstrip("/"): entry.value}}
                    loaded.config = OmegaConf.merge(loaded.config, choice)
        return loaded

    def _with_hidden_formulas(self, config_path: str, path: Path) -> ConfigResult:
        """OmegaConf refuses a formula without quotes, or escaped for a study's sweep."""
        text = path.read_text("utf-8")
        try:
            config: Any = OmegaConf.create(text.replace("${eval:", _HIDDEN_FORMULA))
        except GrammarParseError as error:
            reason = _first_line(str(error))
            raise InputError(f"{portable(path)}: {error.full_key}: {reason}") from None
        return self._with_defaults(config_path, config, ConfigSource._get_header_dict(text))

    def _with_defaults(
        self, config_path: str, config: DictConfig, header: dict[str, str | None]
    ) -> ConfigResult:
        repository: Any = self.delegate
        entries = repository._extract_defaults_list(config_path, config)
        defaults = repository._create_defaults_list(config_path, entries)
        return ConfigResult("user", config_path, config, header, defaults_list=defaults)


@lru_cache(maxsize=1)
def _built_in_merges(files: BuiltInFiles) -> dict[tuple[str, ...], Merged]:
    """By their choices. Commands that read only this version of the built-in files share them."""
    return {}


class ConfigLoader:
    """Reads the built-in config folder and the user's. It leaves Hydra's global instance alone."""

    def __init__(self, catalog: Catalog) -> None:
        setbase("1.3")
        self._catalog = catalog
        has_own_folders = len(catalog.folders) > 1
        self._merges = {} if has_own_folders else _built_in_merges(catalog.built_in)

    @cached_property
    def _loader(self) -> ConfigLoaderImpl:
        search_path = create_config_search_path(str(BUILT_IN))
        for folder in self._catalog.folders[1:]:
            search_path.prepend("user", f"file://{folder}", SearchPathQuery(provider="schema"))
        return ConfigLoaderImpl(search_path)

    @cached_property
    def _files(self) -> _Files:
        return _Files(self._loader.repository, self._catalog)

    def merge(self, choices: Sequence[str]) -> Merged:
        """Each choice is `group=option`. A group that no defaults list names is appended."""
        key = tuple(choices)
        if key not in self._merges:
            self._merges[key] = self._merge_or_refuse(choices)
        merged = self._merges[key]
        return merged._replace(tree=copied(merged.tree))

    def _merge_or_refuse(self, choices: Sequence[str]) -> Merged:
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._merge(choices)
        except InputError:
            raise
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark
            place = f"{mark.name}, line {mark.line + 1}"
            raise InputError(f"broken YAML in {place}: {error.problem}") from None
        except (
            HydraException,
            OmegaConfBaseException,
            yaml.YAMLError,
            OSError,
            ValueError,
        ) as error:
            reason = str(error) or str(error.__cause__)

        advice = re.search(r"To append to your default list use \+([^=]+=)", reason)
        absent = [choice for choice in choices if advice and choice.startswith(advice[1])]
        if absent:
            others = [choice for choice in choices if choice not in absent]
            return self.merge([*others, f"+{absent[0]}"])
        raise InputError(f"cannot compose {' '.join(choices)}: {_first_line(reason)}")

    def launcher_keys(self, overrides: Sequence[str], sweep_folder: Path) -> Tree:
        """`hydra.launcher` after these overrides, as a sweep into that folder would resolve it."""
        try:
            config = self._loader.load_configuration(PRIMARY_CONFIG, list(overrides), RunMode.RUN)
            with open_dict(config.hydra):
                config.hydra.job.name = "tftrun"
                config.hydra.sweep.dir = str(sweep_folder).replace("${", r"\${")
            return _as_tree(config.hydra.launcher, resolve=True)
        except (HydraException, OmegaConfBaseException) as error:
            reason = _first_line(str(error.__cause__ or error))
            raise InputError(f"cannot compose {' '.join(overrides)}: {reason}") from None

    def _merge(self, choices: Sequence[str]) -> Merged:
        overrides = [_parse(choice) for choice in choices]
        found = create_defaults_list(
            self._files, PRIMARY_CONFIG, overrides, prepend_hydra=False, skip_missing=False
        )
        classes = set()
        users: dict[Path, Tree] = {}
        for file in found.defaults:
            config_path = str(file.config_path)
            path = self._catalog.file_of(config_path)
            if self._files.is_class(config_path):
                classes.add(config_path.rpartition("/")[2])
            elif path and not path.is_relative_to(BUILT_IN):
                merge_into(users.setdefault(path, {}), self._merge_files([file]))
        made_by = found.overrides.override_metadata
        return Merged(
            tree=self._merge_files(found.defaults),
            options=found.overrides.known_choices,
            overridden=frozenset(key for key in made_by if not made_by[key].external_override),
            classes=frozenset(classes),
            users=users,
        )

    def _merge_files(self, files: list[ResultDefault]) -> Tree:
        tree = _as_tree(self._loader._compose_config_from_defaults_list(files, self._files))
        return with_each_text(tree, lambda text: text.replace(_HIDDEN_FORMULA, "${eval:"))


def _as_tree(config: DictConfig, resolve: bool = False) -> Tree:
    tree: Any = OmegaConf.to_container(config, resolve=resolve)
    return tree


def _first_line(message: str) -> str:
    return message.strip().splitlines()[0]


class SubmititPlugin(NamedTuple):
    """What Hydra's submitit launcher defines."""

    shared_keys: frozenset[str]
    """Those of both the Slurm launcher and the local one."""
    default_signal_delay: int


def submitit_plugin() -> SubmititPlugin:
    """Needs the `slurm` extra."""
    from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf, SlurmQueueConf

    shared_keys = frozenset(field.name for field in dataclasses.fields(BaseQueueConf))
    return SubmititPlugin(shared_keys, SlurmQueueConf.signal_delay_s)
