"""Reads overrides in Hydra's grammar, and expands their sweeps."""

import math
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice, product
from typing import Any, NamedTuple

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, QuotedString
from hydra.errors import HydraException

from tftrun.config.catalog import Catalog
from tftrun.errors import InputError

MOST_CELLS = 10_000
PATH_KEY = re.compile(r"(out|[\w.]+\.path)=(.*)", re.DOTALL)


class Setting(NamedTuple):
    """One key, and the values that it sweeps over."""

    values: list[Any]
    swept: bool = False
    adds: bool = False
    """Written with `+`: the key need not be in the YAML, if the part's class takes it."""


def parse(overrides: Sequence[str], catalog: Catalog) -> dict[str, Setting]:
    """As in Hydra, the last override of a key wins."""
    settings = {}
    for text in overrides:
        if literal := PATH_KEY.fullmatch(text):  # the grammar rejects spaces, accents and `~`
            key, path = literal.groups()
            unquoted = re.sub(r"""^(['"])(.*)\1$""", r"\2", path)
            settings[key] = Setting([None if path == "null" else os.path.expanduser(unquoted)])  # noqa: PTH111
            continue
        override = parse_one(text)
        key = override.key_or_group
        if override.is_delete() or override.package:
            raise InputError(f"'{text}': keys cannot be deleted or moved; set a value instead")
        if key.replace(".", "/") in catalog.groups.keys() - {key}:
            raise InputError(
                f"'{key}' is a group: write {text.replace(key, key.replace('.', '/'))}"
            )
        adds = override.is_add() or override.is_force_add()
        settings[key] = Setting(_values(override, catalog), override.is_sweep_override(), adds)
    return settings


def split(line: str) -> list[str]:
    """A line of overrides as a shell would split it."""
    try:
        return shlex.split(line)
    except ValueError as error:
        raise InputError(f"cannot read '{line}': {error}") from None


def expand(settings: dict[str, Setting]) -> Iterator[dict[str, Any]]:
    """Every combination of the swept values."""
    if math.prod(len(setting.values) for setting in settings.values()) > MOST_CELLS:
        raise InputError(f"a sweep may have at most {MOST_CELLS:,} cells")
    for values in product(*(setting.values for setting in settings.values())):
        yield dict(zip(settings, values, strict=True))


@cache
def _parser() -> OverridesParser:
    return OverridesParser.create()


@cache
def parse_one(text: str) -> Override:
    try:
        return _parser().parse_overrides([text])[0]
    except HydraException as error:
        reason = str(error).splitlines()[0] if "=" in text else "expected key=value"
        raise InputError(f"cannot read '{text}': {reason}") from None


def _values(override: Override, catalog: Catalog) -> list[Any]:
    if not override.is_sweep_override():
        return [override.value()]
    if isinstance(glob := override.value(), Glob):
        values: list[Any] = glob.filter(list(catalog.options(override.key_or_group)))
    elif override.is_discrete_sweep():
        try:
            values = [_plain(value) for value in islice(override.sweep_iterator(), MOST_CELLS + 1)]
        except (ValueError, HydraException) as error:
            raise InputError(f"cannot read '{override.input_line}': {error}") from None
    else:
        raise InputError(f"'{override.input_line}' is continuous; list its values or use range()")
    if not values:
        raise InputError(f"'{override.input_line}' sweeps over nothing")
    return values


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value
