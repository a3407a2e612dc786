"""The table of CPU time. Unlike every other number, it differs each time that cells are played."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd

from tftrun.report.labels import listed
from tftrun.report.names import print_table
from tftrun.report.worlds import World
from tftrun.store.findings import Findings
from tftrun.store.timing import Timing, read_timing

_CAPTION = (
    "CPU time a step, in microseconds: the median over worlds, with the least and the most. It "
    "includes the environment's step and the metrics, and not compiling. It depends on the machine "
    "and its load, so it will not be reproduced exactly. Runs in lanes are played eight at a time, "
    "which only built-in parts can be, so compare agents that were played in one way."
)


def add_cpu_time(findings: Findings, worlds_by_stage: Mapping[str, list[World]]) -> None:
    timed = defaultdict(list)
    untimed = []
    for stage, worlds in worlds_by_stage.items():
        for world in worlds:
            for agent, cell in world.rivals.items():
                timing = read_timing(cell.folder)
                if timing is None:
                    untimed.append(agent)
                else:
                    timed[stage, agent, _played_as(timing)].append(1e6 * timing.seconds_per_step)
    if not timed:
        return
    table = pd.DataFrame(
        [(*names, np.median(times), min(times), max(times)) for names, times in timed.items()],
        columns=["stage", "agent", "played as", "µs a step", "least", "most"],
    )
    if len(worlds_by_stage) == 1:
        table = table.drop(columns="stage")
    note = f" Some cells were not timed, of: {listed(untimed)}." if untimed else ""
    print_table(findings, "cpu_time", table, _CAPTION + note)


def _played_as(timing: Timing) -> str:
    if timing.in_lanes:
        return "compiled, in lanes"
    return "compiled" if timing.compiled else "Python"
