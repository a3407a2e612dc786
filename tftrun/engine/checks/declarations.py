"""What a user's world declares must be true, where an agent relies on it."""

import inspect

import numpy as np

from tftrun.engine.block import Block
from tftrun.engine.lines import PartError, assignments
from tftrun.engine.parameters import part_class
from tftrun.engine.source import is_built_in
from tftrun.store.measurements import Measurements


def check_range(block: Block, measured: Measurements) -> None:
    """An agent that clips every reward is crippled, and flatters its rivals."""
    env, drift = part_class(block.config.env), part_class(block.config.drift)
    if not block.task.relies_on_range or (is_built_in(env) and is_built_in(drift)):
        return
    low, high = block.task.reward_range
    late = measured.rows[0]["late_reward"]
    if np.mean((late < low - 1e-9) | (late > high + 1e-9)) > 0.5:
        cls, name = (drift, "amplitude") if is_built_in(env) else (env, "reward_range")
        where = next(iter(assignments(inspect.getfile(cls), name)), cls.__name__)
        raise PartError(
            f"{where} tells the agent that rewards lie in [{low:g}, {high:g}], and they come to "
            f"{np.median(late):.3g} late in a run; widen {name}, allowing for the drift"
        )
