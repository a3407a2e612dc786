"""Builds a cell's parts in order, and refuses a pairing that makes no sense."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from tftrun.core.agent import Agent
from tftrun.core.availability import SleepingArms
from tftrun.core.capabilities import Recorded, Regret
from tftrun.core.capability import ROLES, full_name
from tftrun.core.drift import Drift
from tftrun.core.env import Env
from tftrun.core.errors import InputError
from tftrun.core.metric import Metric
from tftrun.core.part import Part, has, is_built_in, parts_held_by
from tftrun.core.scores import RegretScore, RewardScore
from tftrun.core.task import Task
from tftrun.core.types import Rng
from tftrun.engine.builder import Builder, Kind, refusing, title
from tftrun.engine.matching import Providers
from tftrun.engine.misnamed import refuse_misnamed_observe
from tftrun.engine.parameters import (
    arguments,
    capability_arguments,
    default_metrics,
    part_class,
    wrapper_keys,
)
from tftrun.engine.step_log import ActionRecorder, check_log_size
from tftrun.engine.terms import DriftBuilder
from tftrun.store.cell import Config, Spec, is_spec


@dataclass
class Parts:
    drift: Drift
    env: Env
    agent: Agent
    actor: Agent
    """What plays: the agent, or the wrapper around it."""
    metrics: list[Metric]
    task: Task
    by_key: dict[str, Part]
    """Each part that was built, by its key in the config, as in `agent.explore`."""
    capabilities: frozenset[type]
    """All that the world and the agent offer."""
    for_log: ActionRecorder | None


def assemble(config: Config, rngs: Mapping[str, Rng], users_metrics: bool = True) -> Parts:
    """Construct every part, each with the random stream of its role."""
    check_log_size(config)
    assembly = _Assembly(config.specs_by_role())
    drift, env = assembly.world(config.steps, rngs)
    task = env.task(config.steps)
    task.takes_arms = env.takes_arms()
    if has(env, SleepingArms):
        task.availability = env.availability
    agent, actor = assembly.agent({"task": task, "rng": rngs["agent"], "env": env})
    supplies = {"env": env, "drift": drift, "agent": agent, "task": task, "steps": config.steps}
    metrics = assembly.metrics(config.metrics, supplies, users_metrics)
    built, offered = assembly.builder.built, frozenset(assembly.providers.capabilities)
    for_log = ActionRecorder() if config.log else None
    return Parts(drift, env, agent, actor, metrics, task, built, offered, for_log)


def assemble_idle(config: Config) -> Parts:
    """Parts to be checked or measured, and never played."""
    return assemble(config, dict.fromkeys(ROLES, np.random.default_rng(0)))


def assemble_world(
    specs: Mapping[str, Spec], steps: int, rngs: Mapping[str, Rng]
) -> tuple[Drift, Env]:
    return _Assembly(specs).world(steps, rngs)


def assemble_agent(spec: Spec, task: Task, rng: Rng) -> tuple[Agent, dict[str, Part]]:
    """An agent with no world but its task: what plays, and each of its parts by key."""
    assembly = _Assembly({"agent": spec})
    assembly.providers.capabilities |= task.capabilities
    _, actor = assembly.agent({"task": task, "rng": rng})
    return actor, assembly.builder.built


class _Assembly:
    """Builds the world, then the agent, then the metrics. Each may need what came before."""

    def __init__(self, specs: Mapping[str, Spec]) -> None:
        self.specs = specs
        self.builder = Builder()
        self.providers = Providers(specs)

    def world(self, steps: int, rngs: Mapping[str, Rng]) -> tuple[Drift, Env]:
        drifts = DriftBuilder(self.builder, self.specs["drift"], steps, rngs)
        for_env = {"rng": rngs["env"], "steps": steps}
        drift, env = self._build_world(drifts, for_env)
        with refusing(type(env), title("env", self.specs["env"])):
            env.adapt_to(drift)
            if drift.extent() != (0, 0) and not env.can_drift():
                raise ValueError(
                    "it makes no use of a drift's offsets, so it takes only drift=none"
                )
        self.providers.add(env)
        if Recorded not in self.providers.capabilities:  # a recording moves by itself
            self.providers.add(drift)
        self._require(env, "env", self.specs["env"])
        for key, spec in drifts.specs.items():
            self._require(self.builder.built[key], key, spec)
        return drift, env

    def _build_world(self, drifts: DriftBuilder, for_env: dict[str, object]) -> tuple[Drift, Env]:
        """A table sets the environment's dimensions. Any other drift takes them from it."""
        drift_spec, env_spec = self.specs["drift"], self.specs["env"]
        if drifts.table_key and "table" not in arguments(part_class(env_spec)):
            raise InputError(
                f"drift={drift_spec['name']} replaces the environment's own parameters, "
                f"which env={env_spec['name']} does not allow"
            )
        table = drifts.table()
        env = self._build_env(for_env | {"table": None if table is None else table.rows})
        return drifts.drift(env.dimensions), env

    def _build_env(self, supplies: Mapping[str, object]) -> Env:
        env = self.builder.build(self.specs["env"], "env", Env, supplies)
        for name in ("actions", "dimensions"):
            if not hasattr(env, name):
                raise InputError(f"{type(env).__name__}'s constructor must set '{name}'")
        return env

    def agent(self, supplies: dict[str, object]) -> tuple[Agent, Agent]:
        """The learner, and what plays: the learner itself, or the wrappers around it."""
        spec = self.specs["agent"]
        agent = self._build_suited(spec, "agent", Agent, supplies)
        refuse_misnamed_observe(type(agent))
        actor = self.builder.wrap(agent, spec, "agent", supplies)
        in_world = self.providers.copy()
        self.providers.add(agent)
        for name in self._attachments():
            attached = self.builder.built[f"agent.{name}"]
            self._require(attached, f"agent.{name}", spec[name])
            self.providers.add(attached)
        self._check_within(actor, in_world, seen=set())
        return agent, actor

    def _attachments(self) -> list[str]:
        """The keys of the agent's rules and wrappers, whose capabilities count as the cell's.
        Those of another agent that it holds do not."""
        spec = self.specs["agent"]
        nested = [name for name, value in spec.items() if is_spec(value)]
        agents = {name for name in nested if issubclass(part_class(spec[name]), Agent)}
        return sorted({*nested} - agents | {*wrapper_keys(spec)})

    def _check_within(self, part: Part, outside: Providers, seen: set[int]) -> None:
        """An inner part's needs are met by the world, by its holders, or by what it holds."""
        seen.add(id(part))
        for_children = outside.copy()
        for_children.add(part)
        children = parts_held_by(part)
        for_part = for_children.copy()
        for child in children:
            for_part.add(child)
        name = f"{type(part).__name__}, within {title('agent', self.specs['agent'])}"
        for_part.require(part.needs, "", name, lifted_by={})
        for child in children:
            if id(child) not in seen:
                self._check_within(child, for_children, seen)

    def metrics(
        self, chosen: Mapping[str, Spec], supplies: dict[str, object], users_metrics: bool
    ) -> list[Metric]:
        """The score, the parts' default metrics, and then those that the config names."""
        has_regret = Regret in self.providers.capabilities
        metrics: list[Metric] = [RegretScore() if has_regret else RewardScore()]
        classes = {f"metrics.{name}": part_class(spec) for name, spec in chosen.items()}
        specs = dict(zip(classes, chosen.values(), strict=True))
        for key, cls in (self._default_metrics(classes.values()) | classes).items():
            if self._applies(cls) and (users_metrics or is_built_in(cls)):
                metric = self._build_metric(cls, specs.get(key), key, supplies)
                if self._applies(metric):  # its constructor may have changed `applies_to`
                    metrics.append(metric)
        _check_gauges(metrics)
        return metrics

    def _default_metrics(self, chosen: Iterable[type]) -> dict[str, type]:
        """One that the config also names is left to it, so that its keys can be set."""
        nested = [f"agent.{name}" for name in self._attachments()]
        taken = set(map(full_name, chosen))
        defaults = {}
        for key in ("env", "drift", *nested, "agent"):
            for cls in default_metrics(self.builder.built[key]):
                if full_name(cls) not in taken:
                    taken.add(full_name(cls))
                    defaults[f"metrics.{key}.{cls.__name__}"] = cls
        return defaults

    def _build_metric(
        self, cls: type, spec: Spec | None, key: str, supplies: dict[str, object]
    ) -> Metric:
        """A default metric has no spec."""
        name = title(key, spec) if spec else cls.__name__
        asked = capability_arguments(cls)
        self.providers.require(asked.values(), key, name, lifted_by={})
        supplies = supplies | {at: self.providers.of(each) for at, each in asked.items()}
        if spec:
            return self._build_suited(spec, key, Metric, supplies)
        metric = self.builder.build_default(cls, key, Metric, supplies)
        self.providers.require(metric.needs, key, name, metric.lifted_by)
        return metric

    def _applies(self, metric: object) -> bool:
        return not self.providers.lacking(getattr(metric, "applies_to", ()), "applies_to")

    def _build_suited(
        self, spec: Spec, key: str, kind: type[Kind], supplies: Mapping[str, object]
    ) -> Kind:
        """Needs are read from the built part, since its constructor may change them. If that
        fails, an unmet need of its class is the likelier cause, and the better message."""
        try:
            part = self.builder.build(spec, key, kind, supplies)
        except InputError:
            cls = part_class(spec)
            if issubclass(cls, Part):
                self._require(cls, key, spec)
            raise
        self._require(part, key, spec)
        return part

    def _require(self, part: Part | type[Part], key: str, spec: Spec) -> None:
        self.providers.require(part.needs, key, title(key, spec), part.lifted_by)


def _check_gauges(metrics: list[Metric]) -> None:
    owners: dict[str, str] = {}
    for metric in metrics:
        name = type(metric).__name__
        if isinstance(metric.gauges, str):
            raise InputError(f"{name}'s gauges must be a tuple: ('{metric.gauges}',)")
        for gauge in metric.gauges:
            if not hasattr(metric, gauge):
                raise InputError(f"{name}'s constructor must set its gauge '{gauge}'")
            if gauge in owners:
                raise InputError(
                    f"{name} needs another name for '{gauge}', which {owners[gauge]} has"
                )
            owners[gauge] = name
