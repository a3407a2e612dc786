"""What the pool and the cluster have in common."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self

from tftrun.runners import capacity, interrupts
from tftrun.runners.capacity import Needs
from tftrun.runners.jobs import Job, Result
from tftrun.store.cell import Cell


class Runner:
    """Somewhere to play jobs: this machine, or a cluster. It serves every stage of a command."""

    def __init__(self) -> None:
        self._needs: dict[str, Needs] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with interrupts.deferred(), interrupts.hidden_from_children():
            self.stop()

    def total_needs(self, cells: Sequence[Cell]) -> Needs:
        """Cells share the disk, and take turns in memory. Each is estimated once."""
        for cell in cells:
            if cell.id not in self._needs:
                self._needs[cell.id] = capacity.needs(cell.config)
        needs = [self._needs[cell.id] for cell in cells]
        may_share = len(cells) > 1
        return Needs(
            disk=sum(each.disk for each in needs),
            parent=max(each.parent for each in needs),
            worker=max(each.worker + may_share * each.shared_path for each in needs),
        )

    def admit(self, cells: Sequence[Cell], out: Path) -> None:
        """Refuse cells that it has no room or no time for."""
        raise NotImplementedError

    def map(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, Result]]:
        """Each job with its result, in any order."""
        raise NotImplementedError

    def stop(self) -> None:
        """End whatever is still running."""
