"""What kernels run in place of the functions of the loop that only Python can."""

from collections.abc import Callable

from numba.core import types

from tftrun.core.agent import Agent
from tftrun.core.compiled import refuse
from tftrun.core.env import Env
from tftrun.core.errors import PolicyError
from tftrun.core.outcome import Feedback, Outcome, with_propensity
from tftrun.core.types import Array
from tftrun.engine.jit.arms import version_for_arms
from tftrun.engine.jit.linalg import VERSIONS, as_rows
from tftrun.engine.jit.step_log import version_for_log
from tftrun.engine.loop import check_policy

Function = Callable[..., object]

SUBSTITUTED = (check_policy, with_propensity, refuse, *VERSIONS)


def compiled_version(function: Function, arguments: tuple[types.Type, ...]) -> Function:
    """What to compile for a call with arguments of these types. Most functions are their own."""
    if function in VERSIONS:
        return VERSIONS[function]
    if function is refuse:
        return _refuse
    if function is check_policy:
        return check_policy_briefly
    if function is with_propensity:
        return _add_propensity if _lacks_propensity(arguments[0]) else _unchanged
    return version_for_log(version_for_arms(function, arguments), arguments)


def compiled_arguments(
    function: Function, arguments: tuple[types.Type, ...]
) -> tuple[types.Type, ...]:
    """The types that a call's arguments are cast to."""
    return tuple(map(as_rows, arguments)) if function in VERSIONS else arguments


def _refuse(message: str, *values: float) -> None:
    raise ValueError


def check_policy_briefly(env: Env, agent: Agent, policy: Array) -> None:
    if not env.accepts(policy):
        raise PolicyError


def _lacks_propensity(outcome: types.Type) -> bool:
    """numba types `Outcome(action, reward)` as a pair, so its type says what was left out."""
    return getattr(outcome, "instance_class", None) is Outcome and len(outcome) == 2


def _add_propensity(outcome: Outcome, policy: Array) -> Outcome:
    return Outcome(outcome.action, outcome.reward, policy[outcome.action])


def _unchanged(outcome: Feedback, policy: Array) -> Feedback:
    return outcome
