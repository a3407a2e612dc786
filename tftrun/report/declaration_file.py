"""Finds each study's `report:` section: in its file if that is still there, or else as stored."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import yaml
from pydantic import BaseModel

from tftrun.core.errors import InputError, blaming
from tftrun.core.files import YAML_SUFFIXES, portable
from tftrun.core.validation import validate
from tftrun.report.declaration_checks import Outline, Recorded, check_declaration
from tftrun.store.cell import digest
from tftrun.store.declaration import Declaration, StoredDeclaration
from tftrun.store.manifest import Manifest, read_manifest
from tftrun.store.stored_cell import StoredCell


class _File(BaseModel):
    report: Declaration


class Current(NamedTuple):
    stored: StoredDeclaration
    problem: str = ""
    """Says so if the file's experiment is no longer the one that was played."""


def pointing_to(file: Path, stored: StoredDeclaration, out: Path) -> StoredDeclaration:
    """The declaration with its file's path, if the file holds the section just as it was used."""
    with suppress(InputError):  # the section may be right only once Hydra has composed it
        section, experiment = _read(file)
        if read_section(section) == stored.report:
            path = Path(os.path.relpath(file.resolve(), out.resolve()))
            return stored.model_copy(update={"file": path.as_posix(), "experiment": experiment})
    return stored


def current_declarations(folders: Iterable[Path]) -> dict[str, Current]:
    """By study, or under "" for the sweeps outside any. The first folder to have one decides."""
    found: dict[str, Current] = {}
    for out in folders:
        manifest = read_manifest(out)
        for study, stored in manifest.reports.items():
            if study not in found:
                found[study] = _with_edits(stored, study, manifest, out)
    return found


def _with_edits(stored: StoredDeclaration, study: str, manifest: Manifest, out: Path) -> Current:
    """A section that does not fit is a mistake, unless the file has become another experiment."""
    file = (out / stored.file).resolve() if stored.file else None
    if file is None or file.suffix not in YAML_SUFFIXES or not file.is_file():
        return Current(stored)
    with blaming(portable(file)):
        section, experiment = _read(file)
        edited = stored.model_copy(update={"report": read_section(section)})
    is_outdated = experiment != stored.experiment
    outdated = f"{file.name} has changed since these cells were played, so run it again."
    try:
        if edited != stored:
            check_declaration(edited, _outlines(manifest, study, out))
    except InputError as error:
        if not is_outdated:
            raise InputError(f"{portable(file)}: {error}") from None
        misfit = f"Its report section no longer fits them, so the earlier one is used: {error}"
        return Current(stored, f"{outdated} {misfit}")
    return Current(edited, outdated if is_outdated else "")


def _read(file: Path) -> tuple[object, str]:
    """The section, and a digest of the rest. They are plain data, since a report runs no code."""
    try:
        keys = yaml.safe_load(file.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"broken YAML: {error}") from None
    section = keys.pop("report", None) if isinstance(keys, dict) else None
    return section, digest(yaml.safe_dump(keys, sort_keys=False))


def read_section(section: object) -> Declaration:
    return validate(_File, {"report": section}).report


def _outlines(manifest: Manifest, study: str, out: Path) -> list[Outline]:
    """Of a cell that has not finished, only the tags are known."""
    finished = [entry for entry in manifest.cells if not entry.failure]
    unfinished = [entry for entry in manifest.cells if entry.failure] + manifest.pending
    outlines = []
    for entry in finished:
        if (entry.study or "") == study:
            cell = StoredCell(out, entry)
            recorded = Recorded(cell.summary.metrics, set(cell.curves.metric.unique()))
            outlines.append(Outline(entry, cell.settings, recorded))
    for entry in unfinished:
        if (entry.study or "") == study:
            settings = {"env": "", "drift": "", "agent": ""} | entry.axes
            outlines.append(Outline(entry, settings, Recorded((), (), may_have_more=True)))
    return outlines
