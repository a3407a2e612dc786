"""Plays several of a cell's runs at once, where that is possible and pays."""

from tftrun.core.compiled import COMPILED
from tftrun.core.env import previews
from tftrun.core.part import is_built_in, parts_within
from tftrun.engine.assemble import Parts
from tftrun.engine.buffer import MOST_IN_LANES, Buffer
from tftrun.engine.jit.lanes import LANES, UnsupportedError
from tftrun.engine.loop import Player
from tftrun.engine.stages import Compiled, LoopStage, Watch

BRIEF_STEPS = 10_000
"""Runs so short are played in lanes however few they are, since that is quicker to compile."""


def suits_lanes(parts: Parts, buffer: Buffer, runs: int) -> bool:
    within = parts_within(parts.env, parts.actor, *parts.metrics)
    # Users' code is left to numba, which checks its types and its indices.
    is_ours = all(is_built_in(part) and type(part) in COMPILED for part in within)
    keeps_in_step = all(getattr(part, "keeps_in_step", True) for part in within)
    sees_whole_run = previews(parts.env) or any(each.has_run_columns for each in parts.metrics)
    fits = LANES * buffer.values_per_run() <= MOST_IN_LANES
    fills_them = runs > LANES // 2 or buffer.steps <= BRIEF_STEPS  # idle lanes cost as much
    return is_ours and keeps_in_step and not sees_whole_run and fits and fills_them


class InLanes(LoopStage[Player]):
    """Plays several whole runs at once. Raises `UnsupportedError` if the parts do not allow it."""

    def __init__(self, root: Player, runs: range, watch: Watch) -> None:
        super().__init__(root, runs)
        self.watch = watch
        from tftrun.engine.jit.lanes.kernel import LaneKernel  # numba is slow to import

        root.buffer.hold_whole_runs(multiple=LANES)
        try:
            self.kernel = LaneKernel(root)
        except UnsupportedError:
            root.buffer.hold_least()
            raise

    def _play(self, first_run: int, runs: int, first: int, steps: int) -> None:
        self.stopwatch.start()
        succeeded = self.kernel.play(first_run, runs, steps)
        self.stopwatch.stop(runs * steps)
        if not succeeded:  # the scalar kernel meets the same error, and knows its run and step
            Compiled(self.root, self.runs, self.watch)._play(first_run, runs, first, steps)
