"""Plays the cells that a results folder lacks, and stores each as it finishes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tftrun.engine.users.workspace import workspace
from tftrun.runners.jobs import Result
from tftrun.runners.joining import BlockJoiner
from tftrun.runners.pacing import Pace
from tftrun.runners.runner import Runner
from tftrun.runners.scheduling import schedule
from tftrun.store.cell import Cell
from tftrun.store.cell_folder import CellIndex, write_cell
from tftrun.store.spool import Spool

SAVE_SECONDS = 1.0
"""Unfinished cells keep their runs so far in the spool, at most this often."""


class Progress:
    """Is told how the work goes. This base class shows nothing."""

    def expect(self, steps: int) -> None:
        """This many more steps are to be played."""

    def advance(self, steps: int) -> None:
        """This many more steps have been played."""


@dataclass
class Tally:
    """What has become of each cell so far.

    By a cell's id, `computed` and `reused` give the name of its folder, and `failures` the reason.
    """

    computed: dict[str, str] = field(default_factory=dict)
    reused: dict[str, str] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    """What the command did to the folder's earlier cells."""

    def __contains__(self, cell: Cell) -> bool:
        return cell.id in self.computed or cell.id in self.reused or cell.id in self.failures


def reuse(cells: Sequence[Cell], out: Path, tally: Tally) -> list[Cell]:
    """Tally as reused the stored cells whose inputs have not changed, and return the rest."""
    index = CellIndex(out)
    versions = workspace().present_versions()
    missing = {}
    for cell in cells:
        if cell in tally or cell.id in missing:
            continue
        stored_id = index.find(cell, versions.are_current)
        if stored_id:
            tally.reused[cell.id] = stored_id
            Spool(out).discard(cell.id)
        else:
            missing[cell.id] = cell
    return list(missing.values())


def execute(
    cells: Sequence[Cell],
    out: Path,
    runner: Runner,
    progress: Progress,
    tally: Tally,
    after_block: Callable[[], None],
) -> None:
    """Play and store the cells. One that fails is noted in the tally, and the others go on."""
    spool = Spool(out)
    versions = workspace().present_versions()
    spool.drop_stale({cell.id for cell in cells}, versions.are_current)
    joiners = {cell.id: BlockJoiner(cell, spool) for cell in cells}
    played = {cell_id: joiner.count for cell_id, joiner in joiners.items()}
    progress.expect(sum((cell.config.runs - played[cell.id]) * cell.config.steps for cell in cells))

    # A generator, so that the remaining jobs of a cell that has failed are never started.
    scheduled = schedule(cells, played, lambda cell: runner.total_needs([cell]).disk)
    jobs = (job for job in scheduled if job.cell not in tally)
    pace = Pace(SAVE_SECONDS)
    for job, result in runner.map(jobs):
        cell = job.cell
        if cell.id in joiners:
            _take_result(joiners[cell.id], job.runs, result, out, tally)
            if cell in tally:
                del joiners[cell.id]
        if pace.is_due():
            with pace.saving():
                for joiner in joiners.values():
                    joiner.save()
        after_block()
        progress.advance(len(job.runs) * cell.config.steps)


def _take_result(joiner: BlockJoiner, runs: range, result: Result, out: Path, tally: Tally) -> None:
    """Join a block to its cell. Tally the cell if that completes it, or if the block failed."""
    cell = joiner.cell
    failure = result if isinstance(result, str) else joiner.add(runs, result)
    if failure:
        still_missing = reuse([cell], out, tally)  # another command may have stored it meanwhile
        if still_missing:
            tally.failures[cell.id] = f"{cell.label}: {failure}"
    elif joiner.joined and joiner.count == cell.config.runs:
        tally.computed[cell.id] = write_cell(out, cell, joiner.joined)
        joiner.spool.discard(cell.id)
