"""Where a sweep or a study plays its cells."""

from collections.abc import Sequence
from typing import Any

from tftrun.cell import Cell
from tftrun.config.cells import sweep
from tftrun.config.overrides import Setting, parse, split
from tftrun.config.request import Request
from tftrun.engine.execute import Progress, Tally, execute
from tftrun.errors import RunError
from tftrun.store.findings import Findings
from tftrun.store.manifest import entries, register
from tftrun.store.results import Results, StoredCell

SHARED_KEYS = ("runs", "steps", "seed", "points", "traces", "compile")
"""The keys of a study's command that apply to all of its cells."""


class Lab:
    """Plays cells a batch at a time, and keeps the manifest in step with what is stored."""

    def __init__(
        self, request: Request, progress: Progress, tally: Tally, study: str | None
    ) -> None:
        self.request = request
        self.progress = progress
        self.tally = tally
        self.study = study
        self.played: list[Cell] = []
        self.stored: list[StoredCell] = []
        self.findings: Findings | None = None

    def cells(self, stage: str, overrides: str, fixed: dict[str, Any] | None = None) -> list[Cell]:
        """The cells of a sweep, written as on the command line.

        The command's own `runs`, `steps` and so on overrule it, and `fixed` values overrule those.
        """
        composer = self.request.composer
        settings = parse(split(overrides), composer.catalog)
        settings |= {k: value for k, value in self.request.settings.items() if k in SHARED_KEYS}
        settings |= {key: Setting([value]) for key, value in (fixed or {}).items()}
        return [cell.placed(study=self.study, stage=stage) for cell in sweep(composer, settings)]

    def play(self, cells: Sequence[Cell]) -> Results:
        """Compute whichever cells are missing. Raises `RunError` once the rest are stored."""
        out = self.request.out
        try:
            execute(cells, out, self.request.runner, self.progress, self.tally)
        finally:
            self.played += [cell for cell in cells if cell in self.tally]
            self.publish(None)
        done = entries(cells, self.request.command, self.tally.failures)
        results = Results((StoredCell(out, e) for e in done if not e.failure), folders=[out])
        self.stored += results
        if failures := [entry.failure for entry in done if entry.failure]:
            raise RunError(failures)
        return results

    def publish(self, findings: Findings | None) -> None:
        self.findings = findings
        if self.played or findings:
            played = entries(self.played, self.request.command, self.tally.failures)
            register(self.request.out, self.study, played, findings)
