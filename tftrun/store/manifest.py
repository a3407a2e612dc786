"""manifest.json: which of a folder's cells and analyses are current."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel

from tftrun.cell import Cell, Place, digest
from tftrun.errors import InputError
from tftrun.store.atomic import write_atomically
from tftrun.store.files import (
    FORMAT,
    DamagedError,
    Name,
    json_bytes,
    read_model,
)
from tftrun.store.findings import Findings, read_analysis, write_findings


class Entry(Place):
    id: Name
    experiment: str
    """A digest of the config without `runs`. A later cell of one experiment replaces the older."""
    command: str
    failure: str | None = None


class Manifest(BaseModel):
    format: int = FORMAT
    cells: list[Entry] = []
    studies: list[Name] = []
    """The studies whose analysis describes their current cells."""


def read_manifest(out: Path) -> Manifest:
    return read_model(out / "manifest.json", Manifest)


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """Keep other commands from changing the folder."""
    with FileLock(out / ".lock"):
        yield


def prepare_folder(out: Path) -> None:
    """Fail before any work is done if the folder cannot take results."""
    try:
        _current(out)
        out.mkdir(parents=True, exist_ok=True)
        with locked(out):
            (out / "cells").mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror}") from None


def entries(cells: Sequence[Cell], command: str, failures: Mapping[str, str]) -> list[Entry]:
    """One entry for each distinct cell of each stage."""
    found = {
        (cell.stage, cell.id, *cell.names.values()): Entry(
            id=cell.id,
            experiment=digest(cell.config.model_dump(exclude={"runs"})),
            command=command,
            failure=failures.get(cell.id),
            **cell.model_dump(include=set(Place.model_fields)),
        )
        for cell in cells
    }
    return list(found.values())


def register(out: Path, study: str | None, new: Sequence[Entry], findings: Findings | None) -> None:
    """Make one command's entries current, in place of those that they outdate.

    A finished study stays as it is until another run of it has finished too.
    """
    commands = {entry.command for entry in new}
    experiments = {entry.experiment for entry in new}

    def is_outdated(old: Entry) -> bool:
        repeated = old.command in commands or old.experiment in experiments
        return old.study == study and (study is not None or repeated)

    with locked(out):
        manifest = _current(out)
        if study and findings:
            write_findings(out, study, findings)
            manifest.studies = list(dict.fromkeys([*manifest.studies, study]))
        elif study in manifest.studies:
            return
        manifest.cells = [old for old in manifest.cells if not is_outdated(old)] + list(new)
        write_atomically(out / "manifest.json", json_bytes(manifest.model_dump()))
        if findings:
            _write_claims(out, manifest.studies)


def _current(out: Path) -> Manifest:
    """A lost manifest starts afresh: the cells are intact, and their commands list them again."""
    try:
        return read_manifest(out)
    except DamagedError:
        if (out / "manifest.json").exists() and not (out / "cells").is_dir():
            raise InputError(f"{out}/manifest.json is not tftrun's; choose another out=") from None
        return Manifest()


def _write_claims(out: Path, studies: list[str]) -> None:
    claims = [claim for study in studies for claim in read_analysis(out, study).claims]
    write_atomically(out / "claims.json", json_bytes([c.model_dump(mode="json") for c in claims]))
