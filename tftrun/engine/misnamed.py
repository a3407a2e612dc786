"""Refuses an agent that would never learn, because its `observe` has another name."""

from difflib import get_close_matches
from inspect import isfunction

from tftrun.core.agent import Agent
from tftrun.core.errors import InputError

_HOOKS = ("observe", "learn", "tick")
_LIKE_A_HOOK = ("observe", "learn", "update", "feedback", "get_reward", "partial_fit")
"""Other libraries' names among them."""


def refuse_misnamed_observe(cls: type[Agent]) -> None:
    """An agent may learn nothing. This one has a method for it, which nothing calls."""
    if any(getattr(cls, hook) is not getattr(Agent, hook) for hook in _HOOKS):
        return
    own_classes = [base for base in cls.__mro__ if base not in Agent.__mro__]
    methods = {
        name: member
        for base in own_classes
        for name, member in vars(base).items()
        if isfunction(member)
    }
    called = {name for method in methods.values() for name in method.__code__.co_names}
    for name in sorted(methods.keys() - called):
        if get_close_matches(name, _LIKE_A_HOOK, cutoff=0.8):
            raise InputError(
                f"{cls.__name__} would never learn, since nothing calls its '{name}'; write it as "
                "observe(self, outcome), and read outcome.action and outcome.reward"
            )
