"""Checks what a diagnosis is asked, reads the user's file or frame, and says how it was read."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from tftrun.config.compose import LAUNCH_KEYS
from tftrun.config.overrides import first_values, key_of
from tftrun.config.request import Request
from tftrun.core.errors import InputError, suggestion
from tftrun.data.doubt import Doubt
from tftrun.data.grid import unused_options
from tftrun.data.names import suggests_cost
from tftrun.data.options import ReadOptions
from tftrun.data.records import Log, Table
from tftrun.data.shapes import read_data, read_frame
from tftrun.diagnosis.wording import first_few
from tftrun.engine.parameters import parameters
from tftrun.store.cell import digest, slug

ENV_KEYS = ("lower_is_better", *ReadOptions._fields)
RUN_KEYS = ("seed", *LAUNCH_KEYS)
_LEAST_ROWS = 20
_FRAME = "DataFrame"
_SHAPES = {
    "series": "one series",
    "wide": "a wide table",
    "long": "a long table",
    "counts": "counts",
    "log": "a log of decisions",
}


class Reading(NamedTuple):
    data: Table | Log
    file: str | None
    """As the user typed it. None for a frame."""
    settings: list[str]
    """The overrides that the results depend on."""
    sign: int
    """What turns the values into rewards: −1 if lower is better, and otherwise 1."""
    seed: int

    @property
    def name(self) -> str:
        return Path(self.file).name if self.file else f"the {_FRAME}"

    @property
    def world(self) -> list[str]:
        """The overrides that replay the file."""
        return [*replay_of(self.file or _FRAME), *self.settings]

    @property
    def likely_cost(self) -> str | None:
        """A column of rewards that is named like a cost, although higher is taken as better."""
        holds_rewards = "arm" if self.data.layout.shape == "wide" else "reward"
        columns = [name for name, role in self.data.layout.roles.items() if role == holds_rewards]
        return (
            columns[0] if self.sign > 0 and columns and all(map(suggests_cost, columns)) else None
        )

    def default_out(self) -> str:
        """A file has one folder however it is edited. A frame is known only by its values."""
        identity = self.world
        if not self.file:
            identity = [*identity, hashlib.sha256(self.data.values.tobytes()).hexdigest()]
        return f"outputs/diagnose-{slug(Path(self.file or _FRAME).stem)}-{digest(identity, 8)}"


def replay_of(file: str) -> list[str]:
    return ["env=replay", f"env.path={file}"]


def read(source: str | pd.DataFrame, overrides: Sequence[str]) -> Reading:
    """Raises `Doubt` if some keys would settle the matter, and otherwise `InputError`."""
    _refuse_other_keys(overrides)
    file = source if isinstance(source, str) else None
    request = Request([*replay_of(file or _FRAME), *overrides], may_sweep=False)
    config = request.composer.compose(first_values(request.settings))
    # `runs` and `steps` are the environment's defaults for a cell, not its own parameters.
    spec = {key: value for key, value in config["env"].items() if key not in ("runs", "steps")}
    keys = parameters(spec, "env")
    options = ReadOptions(**{name: keys[name] for name in ReadOptions._fields})
    try:
        data = read_data(Path(keys["path"]), options) if file else read_frame(source, options)
    except Doubt:
        raise
    except ValueError as error:
        raise InputError(str(error)) from None
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror or error}") from None

    for name, reason in unused_options(Path(file or ".parquet")).items():
        if f"env.{name}" in request.settings and getattr(options, name) is not None:
            raise InputError(f"env.{name} would have no effect: {reason}; drop it")
    settings = [override for override in overrides if key_of(override) not in LAUNCH_KEYS]
    reading = Reading(data, file, settings, -1 if keys["lower_is_better"] else 1, config["seed"])
    rows = len(data.values)
    if data.layout.shape != "counts" and rows < _LEAST_ROWS:
        raise InputError(
            f"{reading.name} is too short: it has {rows} of the {_LEAST_ROWS} rows needed"
        )
    return reading


def _refuse_other_keys(overrides: Sequence[str]) -> None:
    keys = [*(f"env.{key}" for key in ENV_KEYS), *RUN_KEYS]
    for override in overrides:
        key = override.partition("=")[0]
        if key not in keys:
            hint = suggestion(f"env.{key.removeprefix('env.')}", keys)
            raise InputError(f"diagnose takes one file and keys, and no '{override}'; {hint}")


def describe_reading(reading: Reading) -> list[str]:
    """The shape, each column's role, the direction that is better, and all that was left out."""
    data = reading.data
    rows = len(data.values)
    size = f"{rows:,} {'rows' if data.layout.shape in ('series', 'wide', 'log') else 'times'}"
    if len(data.arms) > 1:
        size = f"{len(data.arms):,} arms and {size}"
    if data.timeline.is_dated:
        size += f", from {data.timeline.label(0)} to {data.timeline.label(rows - 1)}"

    columns = defaultdict(list)
    for column, role in data.layout.roles.items():
        columns[role].append(column or "(no name)")
    ignored = columns.pop("ignored", [])
    roles = [f"{role} = {first_few(names, most=10)}" for role, names in columns.items()]
    if ignored:
        roles.append(f"ignored = {', '.join(ignored)}")

    direction = "Higher is taken as better; for costs or latencies, add env.lower_is_better=true."
    return [
        f"Read {reading.name} as {_SHAPES[data.layout.shape]}, with {size}.",
        f"Columns: {'; '.join(roles)}.",
        direction if reading.sign > 0 else "Lower is taken as better.",
        *data.layout.remarks,
    ]
