"""How many runs make a block. Curves are pooled block by block, so their rounding follows it."""

import math
from typing import cast

from tftrun.core.compiled import COMPILED
from tftrun.core.env import Env
from tftrun.engine.jit.lanes import LANES
from tftrun.engine.parameters import classes_of, part_class
from tftrun.store.cell import Config

COMPILED_STEPS = 2**20
INTERPRETED_STEPS = 2**12
MOST_RUNS = 2**12


def block_runs(config: Config) -> int:
    """Enough runs to hide a block's set-up. It does not depend on the worker count."""
    is_compiled = config.compile and all(cls in COMPILED for cls in classes_of(config))
    steps = INTERPRETED_STEPS
    if is_compiled:
        env = cast(type[Env], part_class(config.env))
        steps = max(steps, COMPILED_STEPS // env.work_per_step(config.env))
    # A large cell takes longer blocks, and still has eight of them.
    most_growth = 4 if is_compiled else 16
    growth = min(max(1, config.runs * config.steps // (8 * steps)), most_growth)
    runs = max(1, steps * growth // config.steps)
    if is_compiled and runs > LANES // 2:
        runs = math.ceil(runs / LANES) * LANES
    return min(runs, MOST_RUNS, config.runs)
