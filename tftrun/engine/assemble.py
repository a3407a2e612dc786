"""Builds a cell's parts, and refuses pairings that make no sense."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from tftrun.agents.base import Agent
from tftrun.agents.detectors import Detector
from tftrun.cell import Config, Spec, is_spec
from tftrun.drift.base import Drift, Table
from tftrun.engine.parameters import SUPPLIED, WRAPPER, arguments, parameters, part_class
from tftrun.engine.streams import ROLES
from tftrun.envs.base import Env
from tftrun.errors import InputError, blame
from tftrun.metrics.base import Metric
from tftrun.metrics.basic import BestRate, Catastrophes, FixedRegret, Restarts, Score
from tftrun.metrics.ciy import Fallbacks
from tftrun.metrics.detection import Alarms, Detections
from tftrun.metrics.planning import PlanningError
from tftrun.metrics.trust import AnswerInformation, Trust
from tftrun.part import Rng
from tftrun.protocol import Part, Trait

ALWAYS = {
    cls.__name__: {"_target_": f"{cls.__module__}.{cls.__name__}"}
    for cls in (
        *(Score, BestRate, FixedRegret, Catastrophes, Restarts, PlanningError),
        *(Alarms, Detections, Fallbacks, Trust, AnswerInformation),
    )
}


class MissingTraitError(InputError):
    """One part needs what no other provides."""

    def __init__(self, message: str, key: str, trait: Trait, present: frozenset[Trait]) -> None:
        super().__init__(message)
        self.key = key
        self.trait = trait
        self.present = present


@dataclass
class Parts:
    drift: Drift
    env: Env
    agent: Agent
    actor: Agent
    """What plays: the agent, or the detector that wraps it."""
    metrics: list[Metric]

    @property
    def caveats(self) -> list[str]:
        return [part.caveat for part in (self.drift, self.env, self.agent) if part.caveat]


def assemble(config: Config, rngs: Mapping[str, Rng]) -> Parts:
    """Construct every part, each with the random stream of its role."""
    drift, env = _world(config, rngs)
    with _refusing("env", config.env):
        env.meet(drift)
    traits = env.provides | (frozenset() if Trait.RECORDED in env.provides else drift.provides)
    _require(config, "agent", config.agent, traits)
    task = env.task(config.steps)
    given = {"task": task, "rng": rngs["agent"], "env": env}
    agent = actor = _build(config.agent, "agent", Agent, **given)
    if wrapper := config.agent.get(WRAPPER):
        if "env" in arguments(part_class(config.agent)):
            raise InputError(f"agent={config.agent['name']} sees the truth, and takes no detector")
        actor = _build(wrapper, f"agent.{WRAPPER}", Detector, agent=agent, **given)
    traits |= agent.provides
    for key, spec in config.agent.items():
        if is_spec(spec):
            # A built part, since its settings may add to its needs.
            part = actor if key == WRAPPER else getattr(agent, key, part_class(spec))
            _require(config, f"agent/{key}", spec, traits, part)
            traits |= part.provides

    metrics = []
    context = {"env": env, "drift": drift, "agent": agent, WRAPPER: actor, "steps": config.steps}
    for key, spec in (ALWAYS | config.metrics).items():
        if getattr(part_class(spec), "applies_to", frozenset()) <= traits:
            _require(config, f"metrics.{key}", spec, traits)
            metrics.append(_build(spec, f"metrics.{key}", Metric, **context))
    _check_gauges(metrics)
    return Parts(drift, env, agent, actor, metrics)


def assemble_idle(config: Config) -> Parts:
    """Parts to be checked or measured, and never played."""
    return assemble(config, dict.fromkeys(ROLES, np.random.default_rng(0)))


def _check_gauges(metrics: list[Metric]) -> None:
    owners: dict[str, str] = {}
    for metric in metrics:
        name = type(metric).__name__
        for gauge in metric.gauges:
            if not hasattr(metric, gauge):
                raise InputError(f"{name}'s constructor must set its gauge '{gauge}'")
            if gauge in owners:
                raise InputError(
                    f"{name} needs another name for '{gauge}', which {owners[gauge]} has"
                )
            owners[gauge] = name


def _world(config: Config, rngs: Mapping[str, Rng]) -> tuple[Drift, Env]:
    """A table sets the environment's dimensions; any other drift takes them from it."""

    def drift(**context: Any) -> Any:
        return _build(config.drift, "drift", Drift, rng=rngs["drift"], steps=steps, **context)

    def env(table: Any) -> Any:
        return _build(config.env, "env", Env, rng=rngs["env"], steps=steps, table=table)

    steps = config.steps
    if not issubclass(part_class(config.drift), Table):
        built = env(None)
        return drift(dimensions=built.dimensions), built
    if "table" not in arguments(part_class(config.env)):
        raise InputError(
            f"drift={config.drift['name']} replaces the environment's own parameters, "
            f"which env={config.env['name']} does not allow"
        )
    table = drift()
    return table, env(table.rows)


def _require(
    config: Config, key: str, spec: Spec, traits: frozenset[Trait], part: Any = None
) -> None:
    needs: frozenset[Trait] = getattr(part or part_class(spec), "needs", frozenset())
    if trait := min(needs - traits, key=list(Trait).index, default=None):
        provider = getattr(config, trait.group)["name"]
        raise MissingTraitError(
            f"{_title(key, spec)} needs {trait.description}, "
            f"which {trait.group}={provider} does not provide",
            key,
            trait,
            traits,
        )


def _title(key: str, spec: Spec) -> str:
    return f"{key.replace('.', '/')}={spec['name']}" if "name" in spec else key


def _build(spec: Spec, key: str, kind: type, **context: Any) -> Any:
    cls = part_class(spec)
    if not issubclass(cls, kind):
        raise InputError(
            f"{_title(key, spec)}: {cls.__name__} must subclass {kind.__module__}.{kind.__name__}"
        )
    if key.startswith("agent") and "env" in arguments(cls) and "oracle" not in spec.get("name", ""):
        raise InputError(
            f"{_title(key, spec)} asks for 'env', which only an option named oracle sees"
        )
    if unavailable := (SUPPLIED & arguments(cls).keys()) - context.keys():
        raise InputError(
            f"{_title(key, spec)}: {cls.__name__} asks for '{min(unavailable)}', "
            f"but can only be given {', '.join(context)}"
        )
    values = {
        name: _build(value, f"{key}.{name}", Part, **context) if is_spec(value) else value
        for name, value in parameters(spec, key).items()
    }
    values |= {name: value for name, value in context.items() if name in arguments(cls)}
    with _refusing(key, spec):
        return cls(**values)


@contextmanager
def _refusing(key: str, spec: Spec) -> Iterator[None]:
    """A part refuses its settings by raising ValueError."""
    try:
        yield
    except OverflowError as error:
        raise InputError(f"{_title(key, spec)}: one of its values is too large to use") from error
    except (ValueError, ArithmeticError, OSError) as error:
        raise InputError(f"{_title(key, spec)}: {error}") from error
    except Exception as error:
        raise InputError(f"{_title(key, spec)}: {blame(part_class(spec), error)}") from error
