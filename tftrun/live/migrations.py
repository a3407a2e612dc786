"""The steps that bring the state of a saved agent from each format to the next."""

from collections.abc import Iterator
from typing import Any

import numpy as np

State = dict[str, Any]
"""What JSON can hold, and arrays."""
_AS_CONSTRUCTED = {"unchanging": ""}
"""In place of an attribute, it keeps the one that the constructor makes."""


def allow_for_contexts(state: State) -> State:
    """A held outcome has features, and a detector has signals. Here those are none, and arms."""
    if held := state["stepper"]["progress"]["held"]:
        held.append(None)
    is_unit = state["blueprint"]["rewards"]["is_unit"]
    for node in _nodes_with(state, "_restarted_at", "_untested_arm"):
        signals = {"count": len(node["_restarted_at"]), "at_once": 1, "in_unit_range": is_unit}
        node["_signals"] = {"object": signals}
    return state | {"features": None}


def add_shortcuts(state: State) -> State:
    """klUCB has a bar, GLR has hulls, and the cycles of `auto` let pulls wait."""
    for rule in _nodes_with(state, "c", "availability", "scores", "probabilities"):
        if "untried_bonus" not in rule:  # as UCB has
            rule.setdefault("_bar", _AS_CONSTRUCTED)  # a user's rule with a c gets an idle None
    for glr in _nodes_with(state, "_restarted_at", "bernoulli", "every", "sums"):
        glr.setdefault("hulls", _AS_CONSTRUCTED)
    for models in _nodes_with(state, "model_means", "filters", "cycles"):
        models |= {"is_current": False, "noise_vars": _AS_CONSTRUCTED}
        for table in ("q", "correlation", "innovation_var"):
            del models["filters"]["object"][table]
        _let_pulls_wait(models["cycles"]["object"])
    return state


def _let_pulls_wait(cycles: State) -> None:
    for name in ("turn_cos", "turn_sin", "evidence", "discounts"):
        del cycles[name]
    for name in ("waiting", "waiting_gaps", "waiting_rewards", "last_lags"):
        cycles[name] = _AS_CONSTRUCTED
    cycles["phasors"] = np.concatenate([cycles.pop("cos"), cycles.pop("sin")])
    sums = cycles["sums"]
    cycles["chosen_sums"] = np.array(
        [each[..., f] for each, f in zip(sums, cycles["chosen"], strict=True)]
    )
    cycles["sums"] = sums.reshape(*sums.shape[:2], -1)


def _nodes_with(state: State, *names: str) -> Iterator[State]:
    """The saved objects with these attributes, at any depth, since a user's part may hold ours."""
    nodes = [state["stepper"]["parts"]]
    for node in nodes:  # grows as it is read
        if isinstance(node, dict) and node.keys() >= set(names):
            yield node
        if isinstance(node, dict | list):
            nodes += node.values() if isinstance(node, dict) else node
