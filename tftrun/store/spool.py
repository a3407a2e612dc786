"""Runs that have been played, kept until their cell is stored. The files hold no code.

A cluster job writes a file for each block of runs. A command writes one file with all the runs that
it has joined so far, and the methods take `runs=None` to mean that file.
"""

import json
import shutil
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.typing import ArrayLike

from tftrun.store.atomic import durable, scratch
from tftrun.store.cell import Input
from tftrun.store.measurements import Description, Measurements
from tftrun.store.timing import Timing

_ARRAYS = ("steps", "mean", "squares", "traces")


class Spool:
    """The `.blocks` folder of a results folder."""

    def __init__(self, out: Path) -> None:
        self.folder = out.absolute() / ".blocks"

    def path(self, cell_id: str, runs: range | None) -> Path:
        name = "joined" if runs is None else f"{runs.start}-{runs.stop}"
        return self.folder / cell_id / f"{name}.npz"

    def blocks(self) -> set[tuple[str, range]]:
        """The cell id and the runs of each block that is present.

        It lists the folder, since a network file system may go on saying that a file is absent.
        """
        found = set()
        for path in self.folder.glob("*/[0-9]*.npz"):
            start, stop = path.stem.split("-")
            found.add((path.parent.name, range(int(start), int(stop))))
        return found

    def write(self, cell_id: str, runs: range | None, played: Measurements) -> None:
        path = self.path(cell_id, runs)
        with scratch(path) as draft:
            with durable(draft) as file, ZipFile(file, "w") as archive:
                for name, values in _arrays(played):
                    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                        np.save(member, values)
            draft.replace(path)

    def read(self, cell_id: str, runs: range | None) -> Measurements | None:
        """None if the file is absent. A damaged one is removed, and so its runs play again."""
        path = self.path(cell_id, runs)
        try:
            with path.open("rb") as file:
                arrays = dict(np.load(file, allow_pickle=False))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError, EOFError, BadZipFile):
            path.unlink(missing_ok=True)
            return None
        return _measurements(arrays)

    def drop_stale(
        self, cell_ids: Container[str], are_current: Callable[[list[Input]], bool]
    ) -> None:
        """Remove what these cells played with other inputs than they have now."""
        joined = [(path.parent.name, None) for path in self.folder.glob("*/joined.npz")]
        for cell_id, runs in [*self.blocks(), *joined]:
            played = self.read(cell_id, runs) if cell_id in cell_ids else None
            if played and not are_current(played.inputs):
                self.path(cell_id, runs).unlink(missing_ok=True)

    def discard(self, cell_id: str) -> None:
        shutil.rmtree(self.folder / cell_id, ignore_errors=True)
        with suppress(OSError):
            self.folder.rmdir()


def _arrays(played: Measurements) -> Iterator[tuple[str, ArrayLike]]:
    """The members of a file, one at a time so that a million rows are not held twice."""
    notes = {
        "curves": played.curves,
        "compiled": played.compiled,
        "inputs": [each.model_dump() for each in played.inputs],
        "description": played.description.model_dump(),
        "timing": played.timing.model_dump() if played.timing else None,
    }
    yield "notes", json.dumps(notes)
    yield "ends", np.cumsum([len(block["reward"]) for block in played.rows])
    for name in _ARRAYS:
        yield name, getattr(played, name)
    for name in played.rows[0]:
        yield f"rows/{name}", played.column(name)
    for name, values in (played.blocks or {}).items():
        yield f"blocks/{name}", values
    if played.log:
        yield "log", np.concatenate(played.log, axis=1)


def _measurements(arrays: dict[str, np.ndarray]) -> Measurements:
    """The inverse of `_arrays`."""
    columns = _under("rows/", arrays)
    rows = []
    for start, end in pairwise([0, *arrays["ends"]]):
        rows.append({name: values[start:end] for name, values in columns.items()})
    notes = json.loads(arrays["notes"].item())
    return Measurements(
        rows,
        steps=arrays["steps"],
        curves=notes["curves"],
        mean=arrays["mean"],
        squares=arrays["squares"],
        traces=arrays["traces"],
        blocks=_under("blocks/", arrays) or None,
        compiled=notes["compiled"],
        description=Description(**notes["description"]),
        inputs=[Input(**each) for each in notes["inputs"]],
        log=[arrays["log"]] if "log" in arrays else [],
        timing=Timing(**notes["timing"]) if notes.get("timing") else None,
    )


def _under(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}
