"""Blocks that cluster jobs have played, kept until their cell is stored. They hold no code."""

import io
import json
import shutil
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from tftrun.store.atomic import write_atomically
from tftrun.store.measurements import Measurements

ARRAYS = ("steps", "mean", "squares", "traces")
NOTES = ("curves", "compiled", "caveats", "own")


class Spool:
    def __init__(self, out: Path) -> None:
        self.folder = out.absolute() / ".blocks"

    def path(self, cell_id: str, runs: range) -> Path:
        return self.folder / cell_id / f"{runs.start}-{runs.stop}.npz"

    def blocks(self) -> set[tuple[str, range]]:
        """From a listing, since a network file system may go on saying that a name is absent."""
        found = self.folder.glob("*/[0-9]*.npz")
        return {(path.parent.name, range(*map(int, path.stem.split("-")))) for path in found}

    def write(self, cell_id: str, runs: range, block: Measurements) -> None:
        arrays = {name: getattr(block, name) for name in ARRAYS}
        arrays |= {f"rows/{name}": values for name, values in block.rows[0].items()}
        arrays |= {f"blocks/{name}": values for name, values in (block.blocks or {}).items()}
        notes = json.dumps({name: getattr(block, name) for name in NOTES})
        np.savez(file := io.BytesIO(), notes=notes, **arrays)
        write_atomically(self.path(cell_id, runs), file.getvalue())

    def read(self, cell_id: str, runs: range) -> Measurements | None:
        """None if the block is absent. A damaged one is removed, and so is played again."""
        path = self.path(cell_id, runs)
        try:
            arrays = dict(np.load(io.BytesIO(path.read_bytes()), allow_pickle=False))
        except (FileNotFoundError, ValueError, EOFError, BadZipFile):
            path.unlink(missing_ok=True)
            return None
        rows, blocks = (
            {key.removeprefix(part): arrays[key] for key in arrays if key.startswith(part)}
            for part in ("rows/", "blocks/")
        )
        notes = json.loads(arrays["notes"].item())
        return Measurements(
            [rows], blocks=blocks or None, **{n: arrays[n] for n in ARRAYS}, **notes
        )

    def discard(self, cell_id: str) -> None:
        shutil.rmtree(self.folder / cell_id, ignore_errors=True)
        with suppress(OSError):
            self.folder.rmdir()
