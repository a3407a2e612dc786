"""Plays the cells that a results folder lacks, and stores each as it finishes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tftrun.cell import Cell
from tftrun.engine.jobs import split
from tftrun.engine.pool import Pool
from tftrun.store.cells import is_whole, write_cell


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


def execute(cells: Sequence[Cell], out: Path, pool: Pool, progress: Progress, tally: Tally) -> None:
    """A cell that fails is noted in the tally, and costs no other."""
    missing = {cell.id: cell for cell in cells if cell not in tally}
    for cell in list(missing.values()):
        if is_whole(out, cell):
            tally.reused.add(missing.pop(cell.id).id)
    progress.expect(sum(cell.config.runs * cell.config.steps for cell in missing.values()))

    jobs = (job for cell in missing.values() for job in split(cell) if cell not in tally)
    for (cell, runs), result in pool.map(jobs):
        if cell in tally:
            continue
        if isinstance(result, str):
            tally.failures[cell.id] = f"{cell.label}: {result}"
            progress.advance((cell.config.runs - runs.start) * cell.config.steps)
            continue
        if runs.start == 0:
            measured = result
        else:
            measured.extend(result)
        if runs.stop == cell.config.runs:
            write_cell(out, cell, measured)
            tally.computed.add(cell.id)
        progress.advance(len(runs) * cell.config.steps)
