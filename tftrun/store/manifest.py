"""manifest.json: which of a folder's cells and analyses are current, and which are missing."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel, model_validator

from tftrun.core.errors import InputError
from tftrun.store.cell import TUNING_SUFFIX, Cell, Tags, digest
from tftrun.store.declaration import StoredDeclaration
from tftrun.store.files import FORMAT, DamagedError, Name, json_bytes, read_model


class Entry(Tags):
    """A cell as the manifest lists it."""

    id: Name
    experiment: str
    """A digest of the config without `runs`."""
    command: str
    failure: str | None = None

    @property
    def label(self) -> str:
        return self._label(self.id)

    @property
    def sweep_point(self) -> str:
        """A digest of the command and the swept values, which an edit to YAML does not change."""
        return digest([self.command, self.axes])


class Manifest(BaseModel):
    format: int = FORMAT
    cells: list[Entry]
    studies: list[Name]
    """The studies whose analysis describes their current cells."""
    pending: list[Entry] = []
    """The cells that a command has asked for and not delivered."""
    replaced: list[Entry] = []
    """The finished cells that a later command has taken out of `cells`."""
    analysed: list[Name] = []
    """Every study that has begun to write its files here."""
    reports: dict[str, StoredDeclaration] = {}
    """The `report:` section of each study's file, and under "" that of the sweeps outside any."""

    @model_validator(mode="after")
    def _mark_tuned_cells(self) -> "Manifest":
        """Earlier releases did not say which cells were tuned, but they listed the trials."""
        trials = [entry for entry in self.cells if entry.tuning]
        tried = {(trial.study, trial.stage, *trial.names.values()) for trial in trials}
        for entry in self.cells:
            if "tuned" not in entry.model_fields_set:
                stage = f"{entry.stage}{TUNING_SUFFIX}"
                entry.tuned = (entry.study, stage, *entry.names.values()) in tried
        return self

    def file(self, out: Path) -> tuple[Path, bytes]:
        """Its path and its content."""
        return out / "manifest.json", json_bytes(self.model_dump())


_OPENING = json_bytes({"format": FORMAT, "cells": []}).partition(b"]")[0]
"""The bytes with which every manifest that we write begins."""


def read_manifest(out: Path) -> Manifest:
    return read_model(out / "manifest.json", Manifest)


def is_ours(out: Path) -> bool:
    """Whether the folder's manifest.json is one that we wrote, even if it is now damaged."""
    content = (out / "manifest.json").read_bytes()
    try:
        keys = json.loads(content)
    except ValueError:
        begins_like_ours = content.startswith(_OPENING) or _OPENING.startswith(content)
        if begins_like_ours and (out / "cells").is_dir():
            return True
        return any(out.glob("cells/*/runs.parquet"))
    return isinstance(keys, dict) and keys.keys() >= {"format", "cells", "studies"}


def current_manifest(out: Path) -> Manifest:
    """A lost manifest starts afresh: the cells are intact, and their commands list them again."""
    try:
        return read_manifest(out)
    except InputError as error:
        if (out / "manifest.json").exists() and not is_ours(out):
            raise InputError(f"{out}/manifest.json is not tftrun's; choose another out=") from None
        if not isinstance(error, DamagedError):
            raise
    return Manifest(cells=[], studies=[])


def entries(
    cells: Sequence[Cell], command: str, stored_ids: Mapping[str, str], failures: Mapping[str, str]
) -> tuple[list[Entry], list[Entry]]:
    """One entry for each distinct cell of each stage: those that have ended, and those pending."""
    ended: list[Entry] = []
    pending: list[Entry] = []
    distinct = {(cell.stage, cell.id, *cell.names.values()): cell for cell in cells}
    for cell in distinct.values():
        entry = Entry(
            id=stored_ids.get(cell.id, cell.id),
            experiment=cell.experiment,
            command=command,
            failure=failures.get(cell.id),
            **cell.tag_values(),
        )
        if cell.id in stored_ids or entry.failure:
            ended.append(entry)
        else:
            pending.append(entry)
    return ended, pending
