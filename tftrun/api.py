"""`tftrun.run`, which the command line also goes through."""

from collections.abc import Sequence
from pathlib import Path

from tftrun.config.overrides import split
from tftrun.config.request import Request
from tftrun.engine.execute import Progress, Tally
from tftrun.engine.users.workspace import importing_from
from tftrun.errors import RunError
from tftrun.store.cells import Shelf
from tftrun.store.folder import prepare_folder
from tftrun.store.results import Results
from tftrun.studies.lab import Lab
from tftrun.studies.plan import Plan, Sweep


def run(overrides: str | Sequence[str] = (), config_dir: str | Path | None = None) -> Results:
    """Run what `tftrun` would with these overrides, and return the results of this call.

    Sweeps need no `-m`. Raises `InputError` before anything runs, or `RunError` if cells failed.
    """
    words = split(overrides) if isinstance(overrides, str) else list(overrides)
    words = [word for word in words if word not in ("-m", "--multirun")]
    request = Request(words, config_dirs=[config_dir] if config_dir else [])
    results, failures = carry_out(request, Progress(), Tally())
    if failures:
        raise RunError(failures)
    return results


def carry_out(request: Request, progress: Progress, tally: Tally) -> tuple[Results, list[str]]:
    """Check the whole request, then play it. Returns what finished, and why the rest failed."""
    with importing_from(request.composer.catalog.module_folders()), request.runner as runner:
        labs = [Lab(request, progress, tally, study) for study in request.studies]
        plans = [Plan(lab) if lab.study else Sweep(lab) for lab in labs]
        foreseen = {cell.id: cell for plan in plans for cell in plan.foreseen()}.values()
        stored_ids = Shelf(request.out).versions
        if new := [cell for cell in foreseen if cell.id not in stored_ids]:
            runner.admit(new, request.out)
        prepare_folder(request.out, [study for study in request.studies if study])
        failures = []
        for plan in plans:
            try:
                plan.carry_out()
            except RunError as error:
                failures += error.failures
    tally.notices += [notice for lab in labs for notice in lab.notices()]
    findings = [(lab.study, lab.findings) for lab in labs if lab.study and lab.findings]
    stored = (cell for lab in labs for cell in lab.stored)
    return Results(stored, findings, folders=[request.out]), failures
