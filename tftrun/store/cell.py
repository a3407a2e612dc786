"""What a cell is: one env × drift × agent, played for `runs` independent runs."""

import hashlib
import json
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple, TypeGuard

from pydantic import BaseModel, ConfigDict, Field, StrictBool

from tftrun.core.types import WHOLE, Count, Index

Spec = dict[str, Any]
"""A part: its class under `_target_`, its option under `name`, and its parameters."""
TUNING_SUFFIX = "_tuning"
"""After a stage's name, it gives the stage of the cells on which its agents were tuned."""
NO_DELAY = {"delay": 0, "batch": 1}
"""Two keys that every environment has, with the values at which each reward arrives at once."""


class Config(BaseModel):
    """Every setting that decides a cell's results."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    env: Spec
    drift: Spec
    agent: Spec
    metrics: dict[str, Spec]
    runs: Annotated[int, Field(strict=True, ge=1, le=10**7), WHOLE]
    steps: Count
    seed: Index
    points: Annotated[int, Field(strict=True, ge=1, le=10**6), WHOLE]
    traces: Annotated[int, Field(strict=True, ge=0, le=100), WHOLE]
    log: Annotated[int, Field(strict=True, ge=0, le=10**7), WHOLE] = 0
    compile: StrictBool

    def specs(self) -> Iterator[Spec]:
        """Every part, nested ones included."""
        return (spec for _, spec in self.keyed_specs())

    def specs_by_role(self) -> dict[str, Spec]:
        return {"env": self.env, "drift": self.drift, "agent": self.agent}

    def keyed_specs(self) -> Iterator[tuple[str, Spec]]:
        """Every part with its key, such as `agent.explore`. The world comes first."""
        metrics = {f"metrics.{name}": spec for name, spec in self.metrics.items()}
        return nested_specs(self.specs_by_role() | metrics)


class Fingerprint(NamedTuple):
    """Digests of the built-in source that a cell's parts run, and of the files that they name."""

    source: str
    """The digest for the world and the agent."""
    metrics: str = ""
    """The digest for the metrics that the config names, or empty if it names none."""


InputKind = Literal[
    "file", "listing", "tree", "import", "variable", "working folder", "other program"
]


class Input(BaseModel):
    """Something beyond its config that a cell was seen to depend on."""

    kind: InputKind
    name: str
    version: str
    title: str = ""
    """What a report calls it, if cells with different versions of it must be told apart."""
    world: bool = False
    """Read by the environment or the drift."""
    opened: bool = False
    """Whether it was seen to be read. Otherwise the config or the code may only name it."""


class Tags(BaseModel):
    """What a sweep or a study says about a cell. None of this changes its results."""

    axes: dict[str, object] = {}
    """The swept keys, with this cell's values."""
    study: str | None = None
    stage: str | None = None
    names: dict[str, str] = {}
    """What the study calls the cell's `world` and `agent`."""
    tuning: bool = False
    """Played on seeds of its own, to choose a setting."""
    tuned: bool = False
    """Its agent's setting is the one that tuning chose for this world."""
    formulas: dict[str, str] = {}
    """The keys whose values came from a formula or an interpolation, with its text."""
    converted: dict[str, float] = {}
    """The keys that were put into the world's units, with the defaults that they came from."""

    def tag_values(self) -> dict[str, Any]:
        """These fields alone, without those of a subclass."""
        return {name: getattr(self, name) for name in _TAG_NAMES}

    def agent_name(self, settings: Mapping[str, object]) -> str:
        return self.names.get("agent", str(settings["agent"]))

    def world_name(self, settings: Mapping[str, object]) -> str:
        return self.names.get("world", f"env={settings['env']} drift={settings['drift']}")

    def _label(self, cell_id: str) -> str:
        """The study's names and the swept values, or else the options: `bandit-periodic-kalman`."""
        swept = [f"{key}={value}" for key, value in self.axes.items()]
        options = planned_id(cell_id).rpartition("-")[0]
        return " ".join([*self.names.values(), *swept]) or options or cell_id


_TAG_NAMES = tuple(Tags.model_fields)


class Cell(Tags):
    """A validated config, with a digest of the built-in source and the data files that it names."""

    config: Config
    fingerprint: Fingerprint
    id: str
    """The name of the cell's folder. If the cell reads inputs, `stored_id` adds a suffix to it."""
    experiment: str
    """A digest of the config without `runs`."""

    @classmethod
    def of(cls, config: Config, fingerprint: Fingerprint, tags: Tags | None = None) -> "Cell":
        names = [part["name"] for part in (config.env, config.drift, config.agent)]
        cell_id = f"{slug(*names)}-{digest([config.model_dump(), fingerprint])}"
        return cls(
            config=config,
            fingerprint=fingerprint,
            id=cell_id,
            experiment=digest(config.model_dump(exclude={"runs"}, exclude_defaults=True)),
            **(tags or Tags()).tag_values(),
        )

    def tagged(self, **tags: object) -> "Cell":
        """The same cell, with other values for these fields of `Tags`."""
        return self.model_copy(update=tags)

    def changed(self, **values: int) -> "Cell":
        """The same parts and tags, with other `runs`, `steps` or `seed`."""
        config = self.config.model_copy(update=values)
        return Cell.of(config, self.fingerprint, tags=self)

    def stored_id(self, inputs: Sequence[Input]) -> str:
        """The name of the folder that holds the cell as played with these inputs."""
        versions = [(each.kind, each.name, each.version) for each in inputs]
        return f"{self.id}-{digest(versions, 8)}" if inputs else self.id

    @property
    def label(self) -> str:
        """How messages name the cell."""
        return self._label(self.id)


def planned_id(stored_id: str) -> str:
    """A cell's id, without the suffix that `Cell.stored_id` adds for its inputs."""
    return re.sub(r"(?<=-[0-9a-f]{16})-[0-9a-f]{8}$", "", stored_id)


def nested_specs(roots: Mapping[str, Spec]) -> Iterator[tuple[str, Spec]]:
    """The roots, and then the specs within them, each with its key."""
    pending = deque(roots.items())
    while pending:
        key, spec = pending.popleft()
        yield key, spec
        pending += [(f"{key}.{name}", value) for name, value in spec.items() if is_spec(value)]


def role_of(key: str) -> str:
    """The top group of a key: `agent` for both `agent.explore.c` and `agent/explore`."""
    return key.partition(".")[0].partition("/")[0]


def is_of_world(key: str) -> bool:
    return role_of(key) in ("env", "drift")


def is_spec(value: object) -> TypeGuard[Spec]:
    return isinstance(value, dict) and "_target_" in value


def digest(value: object, length: int = 16) -> str:
    """A stable hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


def slug(*words: str) -> str:
    """A short name that is safe as one component of a path."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", "-".join(words))[:48].strip("-")


def settings(config: Mapping[str, object], prefix: str = "") -> dict[str, Any]:
    """A stored config as overrides would give it: `agent`, `agent/explore`, `agent.explore.c`."""
    flat = {}
    for key, value in config.items():
        if is_spec(value) and "name" in value:
            flat[f"{prefix}{key}".replace(".", "/")] = value["name"]
            value = {name: inner for name, inner in value.items() if name != "name"}
        if isinstance(value, dict):
            flat |= settings(value, f"{prefix}{key}.")
        elif key != "_target_":
            flat[f"{prefix}{key}"] = value
    return flat
