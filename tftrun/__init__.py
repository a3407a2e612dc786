"""tftrun: which agent wins in a world that changes, and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tftrun.agents.base import Agent as Agent
    from tftrun.agents.base import Belief as Belief
    from tftrun.agents.base import Rule as Rule
    from tftrun.agents.detectors import Detector as Detector
    from tftrun.agents.sdar import SDARAgent as SDARAgent
    from tftrun.api import run as run
    from tftrun.drift.base import Drift as Drift
    from tftrun.envs.bandit import Bandit as Bandit
    from tftrun.envs.base import Env as Env
    from tftrun.errors import InputError as InputError
    from tftrun.errors import RunError as RunError
    from tftrun.metrics.base import Metric as Metric
    from tftrun.part import compiled as compiled
    from tftrun.protocol import Outcome as Outcome
    from tftrun.protocol import Trait as Trait
    from tftrun.sde import compute_sd as compute_sd
    from tftrun.sde import inject_drift as inject_drift
    from tftrun.sde import make_base_mdp as make_base_mdp
    from tftrun.store.results import load as load
    from tftrun.studies.base import Study as Study
    from tftrun.theory.ciy import bernoulli_ciy as bernoulli_ciy
    from tftrun.theory.ciy import categorical_ciy as categorical_ciy
    from tftrun.theory.ciy import ciy_proxy as ciy_proxy
    from tftrun.theory.ciy import gaussian_ciy as gaussian_ciy
    from tftrun.theory.gittins import gittins_index as gittins_index
    from tftrun.theory.identification import GateError as GateError
    from tftrun.theory.identification import estimate_ciy as estimate_ciy
    from tftrun.theory.numerics import play_best as play_best
    from tftrun.theory.planning import value_iteration as value_iteration
    from tftrun.units import Units as Units

_HOMES = {
    "Agent": "agents.base",
    "Bandit": "envs.bandit",
    "Belief": "agents.base",
    "Detector": "agents.detectors",
    "Drift": "drift.base",
    "Env": "envs.base",
    "Metric": "metrics.base",
    "Outcome": "protocol",
    "Rule": "agents.base",
    "Study": "studies.base",
    "Trait": "protocol",
    "Units": "units",
    "compiled": "part",
    "play_best": "theory.numerics",
    "InputError": "errors",
    "RunError": "errors",
    "SDARAgent": "agents.sdar",
    "compute_sd": "sde",
    "GateError": "theory.identification",
    "bernoulli_ciy": "theory.ciy",
    "categorical_ciy": "theory.ciy",
    "ciy_proxy": "theory.ciy",
    "estimate_ciy": "theory.identification",
    "gaussian_ciy": "theory.ciy",
    "gittins_index": "theory.gittins",
    "inject_drift": "sde",
    "load": "store.results",
    "make_base_mdp": "sde",
    "run": "api",
    "value_iteration": "theory.planning",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command and its workers load only what they need."""
    if name not in _HOMES:
        raise AttributeError(f"module 'tftrun' has no attribute '{name}'")
    return getattr(import_module(f"tftrun.{_HOMES[name]}"), name)
