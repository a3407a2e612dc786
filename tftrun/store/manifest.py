"""manifest.json: which of a folder's cells and analyses are current."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from tftrun.cell import Cell, Place, digest
from tftrun.errors import InputError
from tftrun.store.atomic import clear_scratch, locked, write_together
from tftrun.store.files import (
    FORMAT,
    DamagedError,
    Name,
    json_bytes,
    read_model,
)
from tftrun.store.findings import Analysis, Findings, findings_files, read_analysis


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


def prepare_folder(out: Path) -> None:
    """Fail before any work is done if the folder cannot take results."""
    try:
        _current(out)
        with locked(out):
            (out / "cells").mkdir(exist_ok=True)
            clear_scratch(out, out / "cells", *out.glob("studies/*/"))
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
        if study in manifest.studies and not findings:
            return
        manifest.cells = [old for old in manifest.cells if not is_outdated(old)] + list(new)
        files = []
        if study and findings:
            analyses = _analyses(out, manifest.studies) | {study: findings.analysis}
            claims = [c.model_dump(mode="json") for a in analyses.values() for c in a.claims]
            # A kill between two renames leaves the study unfinished, never half old and half new.
            manifest.studies = [name for name in analyses if name != study]
            files = [_file(out, manifest), *findings_files(out, study, findings)]
            files.append((out / "claims.json", json_bytes(claims)))
            manifest.studies = list(analyses)
        write_together([*files, _file(out, manifest)])


def _file(out: Path, manifest: Manifest) -> tuple[Path, bytes]:
    return out / "manifest.json", json_bytes(manifest.model_dump())


def _current(out: Path) -> Manifest:
    """A lost manifest starts afresh: the cells are intact, and their commands list them again."""
    try:
        return read_manifest(out)
    except DamagedError:
        if (out / "manifest.json").exists() and not (out / "cells").is_dir():
            raise InputError(f"{out}/manifest.json is not tftrun's; choose another out=") from None
        return Manifest()


def _analyses(out: Path, studies: list[str]) -> dict[str, Analysis]:
    """A study whose analysis is damaged counts as unfinished, until its command is repeated."""
    found = {}
    for study in studies:
        with suppress(DamagedError):
            found[study] = read_analysis(out, study)
    return found
