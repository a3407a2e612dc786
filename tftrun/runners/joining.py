"""Joins a cell's blocks in the order of their runs, whatever order they finish in."""

from contextlib import suppress

from tftrun.engine.users.recording import merge_inputs
from tftrun.runners.jobs import changed_message
from tftrun.store.cell import Cell
from tftrun.store.measurements import Measurements
from tftrun.store.spool import Spool


class BlockJoiner:
    """One cell's runs so far, starting from those that an earlier command left in the spool."""

    def __init__(self, cell: Cell, spool: Spool) -> None:
        self.cell = cell
        self.spool = spool
        self.joined = spool.read(cell.id, None)
        self._saved = self.count
        self._waiting: dict[int, Measurements] = {}
        """The blocks that came early, by their first run."""

    @property
    def count(self) -> int:
        """How many runs have been joined."""
        return self.joined.count if self.joined else 0

    def add(self, runs: range, block: Measurements) -> str | None:
        """Returns why the blocks cannot be joined, if they cannot."""
        self._waiting[runs.start] = block
        while self.count in self._waiting:
            following = self._waiting.pop(self.count)
            if self.joined is None:
                self.joined = following
                continue
            self.joined.inputs, changed = merge_inputs(self.joined.inputs, following.inputs)
            if changed:
                return changed_message(changed)
            self.joined.extend(following)
        return None

    def save(self) -> None:
        """Keep the runs so far in the spool, so that a command that is cut short can resume."""
        if self.joined and self.count > self._saved:
            with suppress(OSError):  # the finished cell may still fit on disk
                self.spool.write(self.cell.id, None, self.joined)
            self._saved = self.count
