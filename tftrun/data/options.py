"""How to read a file: the keys of `env=replay`, which `tftrun diagnose` takes too."""

import json
import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

Missing = Literal["error", "skip", "previous", "unavailable", "zero"]
Decimal = Literal["point", "comma"] | None
Dates = Literal["day_first", "month_first", "year_first"] | None

_NOT_TEXT = ("true", "false", "null", "inf", "nan")
"""Words that Hydra reads as values, in any letter case."""


class ReadOptions(NamedTuple):
    """None leaves a choice to be told from the file."""

    missing: Missing = "error"
    time: str | tuple[str, ...] | Literal[False] | None = None
    """The column of times, or those of their parts. False keeps the file's order."""
    arm: str | None = None
    """The column that names each row's arm, in a long table, in counts or in a log."""
    action: str | None = None
    """The same, and the file is a log."""
    reward: str | None = None
    trials: str | tuple[str, ...] | Literal[False] | None = None
    """The column by which the reward is divided, or one for each of `columns`. False is none."""
    propensity: str | None = None
    ignore: tuple[str, ...] | None = None
    columns: tuple[str, ...] | None = None
    """A wide table's arms. A list of one is the same as `reward`."""
    cumulative: bool | None = None
    """Whether counts are running totals."""
    decimal: Decimal = None
    dates: Dates = None
    sheet: str | None = None
    encoding: str = "utf-8-sig"


def as_arguments(settings: Mapping[str, object]) -> str:
    """These settings, as a Python call takes them."""
    return ", ".join(f"{key}={value!r}" for key, value in settings.items())


def with_python_keys(message: str) -> str:
    """In a Python call, the keys have no `env.`."""
    return re.sub(rf"\benv\.(?=({'|'.join(ReadOptions._fields)})\b)", "", message)


def as_overrides(settings: Mapping[str, object]) -> list[str]:
    """The `env.key=value` words that Hydra reads as these settings. A shell needs them quoted."""
    return [f"env.{key}={_as_value(value)}" for key, value in settings.items()]


def _as_value(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_as_value, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.-]*", value) and value.lower() not in _NOT_TEXT:
        return value
    # Nothing escapes OmegaConf's ??? or a formula, but a key disregards outer spaces and case.
    value = re.sub(r"(\$\{\s*)eval", r"\1Eval", "??? " if value == "???" else value)
    # OmegaConf and Hydra both escape a mark with a backslash, and double those just before it.
    text = re.sub(r"(\\*)\$\{", r"\1\1\\${", value)
    quote = "'" if '"' in text else '"'
    text = re.sub(rf"(\\*){quote}", rf"\1\1\\{quote}", text)
    text = re.sub(r"(\\+)\Z", r"\1\1", text)
    return f"{quote}{text}{quote}"
