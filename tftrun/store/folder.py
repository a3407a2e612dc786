"""Records a command's cells and findings in a results folder. It replaces only our own files."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tftrun.core.errors import InputError
from tftrun.store.atomic import clear_scratch, locked, write_together
from tftrun.store.declaration import StoredDeclaration
from tftrun.store.files import DamagedError, json_bytes
from tftrun.store.findings import Analysis, Findings, findings_files, read_analysis
from tftrun.store.latest import remember_folder
from tftrun.store.manifest import Entry, Manifest, current_manifest
from tftrun.store.merging import MergedEntries, merge_study, merge_sweep


def prepare_folder(out: Path, studies: Sequence[str] = ()) -> None:
    """Fail before any work is done if the folder cannot take results."""
    try:
        manifest = current_manifest(out)
        for study in studies:
            _refuse_foreign(out, manifest, study, [out / "studies" / study / "analysis.json"])
        with locked(out):
            (out / "cells").mkdir(exist_ok=True)
            clear_scratch(out, out / "cells", *out.glob("studies/*/"))
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror}") from None
    remember_folder(out)


def register(
    out: Path,
    study: str | None,
    ended: Sequence[Entry],
    pending: Sequence[Entry],
    findings: Findings | None,
    declaration: StoredDeclaration | None = None,
) -> MergedEntries:
    """Make one command's entries current, in place of those that they outdate.

    A finished study stays as it is until another run of it has finished too.
    """
    with locked(out):
        manifest = current_manifest(out)
        if study is None:
            merged = merge_sweep(out, manifest.cells, ended, pending)
        elif study in manifest.studies and not findings:
            merged = MergedEntries(manifest.cells, [], [])
            failed = [entry for entry in ended if entry.failure]
            pending = [*failed, *pending]
        else:
            merged = merge_study(out, manifest.cells, ended, study)
        manifest.cells = merged.current
        manifest.pending = [*_still_pending(manifest, study, [*ended, *pending]), *pending]
        manifest.replaced = _still_replaced(manifest, merged.replaced)
        if declaration:
            manifest.reports[study or ""] = declaration
        files = _study_files(out, manifest, study, findings) if study and findings else []
        write_together([*files, manifest.file(out)])
    return merged


def _still_pending(manifest: Manifest, study: str | None, asked: list[Entry]) -> list[Entry]:
    """What other commands have left undone, and this one has not taken over."""
    commands = {entry.command for entry in asked}
    experiments = {entry.experiment for entry in asked}

    def is_taken_over(old: Entry) -> bool:
        if study is not None or old.study is not None:
            return old.study == study
        return old.command in commands or old.experiment in experiments

    return [old for old in manifest.pending if not is_taken_over(old)]


def _still_replaced(manifest: Manifest, newly: list[Entry]) -> list[Entry]:
    """The last replaced cell of each experiment, unless it has become current again."""
    current = {entry.id for entry in manifest.cells if not entry.failure}
    latest = {entry.experiment: entry for entry in [*manifest.replaced, *newly]}
    return [entry for entry in latest.values() if entry.id not in current]


def _study_files(
    out: Path, manifest: Manifest, study: str, findings: Findings
) -> list[tuple[Path, bytes]]:
    """The files to write for a finished study, in order. It also lists the study in `manifest`.

    The first file is a manifest without the study. So a command that is killed part of the way
    through leaves the study unfinished, and never half old and half new.
    """
    files = list(findings_files(out, study, findings))
    _refuse_foreign(out, manifest, study, [path for path, _ in files])
    analyses = _analyses(out, manifest.studies) | {study: findings.analysis}
    claims = []
    for analysis in analyses.values():
        claims += [claim.model_dump(mode="json") for claim in analysis.claims]

    manifest.analysed = list(dict.fromkeys([*manifest.analysed, study]))
    manifest.studies = [name for name in analyses if name != study]
    unfinished = manifest.file(out)
    manifest.studies = list(analyses)
    return [unfinished, *files, (out / "claims.json", json_bytes(claims))]


def _refuse_foreign(out: Path, manifest: Manifest, study: str, paths: list[Path]) -> None:
    """A study's files are ours if it has been here before, and claims.json if any has."""
    stored = _analyses(out, [folder.name for folder in out.glob("studies/*/")])
    known = {*manifest.studies, *manifest.analysed, *stored}
    must_be_absent = []
    if study not in known:
        must_be_absent += paths
    if not known:
        must_be_absent.append(out / "claims.json")
    for path in must_be_absent:
        if path.exists():
            raise InputError(f"{path} is not tftrun's; move it, or choose another out=")


def _analyses(out: Path, studies: list[str]) -> dict[str, Analysis]:
    """A study whose analysis is damaged counts as unfinished, until its command is repeated."""
    found = {}
    for study in studies:
        with suppress(DamagedError):
            found[study] = read_analysis(out, study)
    return found
