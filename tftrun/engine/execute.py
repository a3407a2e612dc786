"""Plays the cells that a results folder lacks, and stores each as it finishes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tftrun.cell import Cell
from tftrun.engine.jobs import schedule
from tftrun.engine.pool import Runner
from tftrun.store.cells import is_whole, write_cell
from tftrun.store.measurements import Measurements
from tftrun.store.spool import Spool


class Progress:
    """Hears how the work goes, and does nothing with it."""

    def expect(self, steps: int) -> None:
        """This many more steps are to be played."""

    def advance(self, steps: int) -> None:
        """This many more steps have been played."""


@dataclass
class Tally:
    """What has become of each cell so far, by id."""

    computed: set[str] = field(default_factory=set)
    reused: set[str] = field(default_factory=set)
    failures: dict[str, str] = field(default_factory=dict)

    def __contains__(self, cell: Cell) -> bool:
        return cell.id in self.computed or cell.id in self.reused or cell.id in self.failures


class Assembly:
    """Joins a cell's blocks in the order of their runs, whatever order they finish in."""

    def __init__(self) -> None:
        self.waiting: dict[int, Measurements] = {}
        self.joined: Measurements | None = None

    def add(self, runs: range, block: Measurements) -> None:
        self.waiting[runs.start] = block
        while following := self.waiting.pop(self.joined.count if self.joined else 0, None):
            if self.joined:
                self.joined.extend(following)
            else:
                self.joined = following


def execute(
    cells: Sequence[Cell], out: Path, runner: Runner, progress: Progress, tally: Tally
) -> None:
    """A cell that fails is noted in the tally, and costs no other."""
    missing = {cell.id: cell for cell in cells if cell not in tally}
    for cell in list(missing.values()):
        if is_whole(out, cell):
            tally.reused.add(missing.pop(cell.id).id)
            Spool(out).discard(cell.id)
    if missing:
        runner.admit(list(missing.values()), out)
    progress.expect(sum(cell.config.runs * cell.config.steps for cell in missing.values()))

    assemblies: defaultdict[str, Assembly] = defaultdict(Assembly)
    jobs = (job for job in schedule(missing.values()) if job.cell not in tally)
    for (cell, runs), result in runner.map(jobs):
        if isinstance(result, str) and not is_whole(out, cell):
            tally.failures.setdefault(cell.id, f"{cell.label}: {result}")
            assemblies.pop(cell.id, None)
        elif isinstance(result, str):  # another command has stored it meanwhile
            tally.reused.add(cell.id)
        elif cell not in tally:
            assemblies[cell.id].add(runs, result)
            if (joined := assemblies[cell.id].joined) and joined.count == cell.config.runs:
                write_cell(out, cell, joined)
                Spool(out).discard(cell.id)
                tally.computed.add(cell.id)
                del assemblies[cell.id]
        progress.advance(len(runs) * cell.config.steps)
