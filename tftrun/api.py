"""`tftrun.run`, which the command line also goes through."""

from collections.abc import Callable, Sequence
from pathlib import Path

from tftrun.config.cells import sweep
from tftrun.config.overrides import split
from tftrun.config.request import Request
from tftrun.engine.execute import Progress, Tally
from tftrun.engine.pool import Pool
from tftrun.errors import RunError
from tftrun.store.manifest import prepare_folder
from tftrun.store.results import Results
from tftrun.studies.lab import Lab
from tftrun.studies.plan import Plan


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
    with Pool(request.workers) as pool:
        labs = [Lab(request, pool, progress, tally, study) for study in request.studies]
        plans = [Plan(lab).carry_out if lab.study else _sweep(lab) for lab in labs]
        prepare_folder(request.out)
        failures = []
        for plan in plans:
            try:
                plan()
            except RunError as error:
                failures += error.failures
    findings = [(lab.study, lab.findings) for lab in labs if lab.study and lab.findings]
    stored = (cell for lab in labs for cell in lab.stored)
    return Results(stored, findings, folders=[request.out]), failures


def _sweep(lab: Lab) -> Callable[[], object]:
    cells = list(sweep(lab.request.composer, lab.request.settings))
    return lambda: lab.play(cells)
