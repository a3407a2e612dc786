"""Plays the cells of one sweep, study or diagnosis, and records them in the results folder."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from tftrun.config.cells import sweep
from tftrun.config.compose import SHARED_KEYS
from tftrun.config.overrides import Setting, parse, split
from tftrun.config.request import Request
from tftrun.config.user_keys import IgnoredKeys
from tftrun.core.errors import RunError
from tftrun.runners.execute import Progress, Tally, execute, reuse
from tftrun.runners.pacing import Pace
from tftrun.store.cell import Cell
from tftrun.store.cell_folder import flush_cells
from tftrun.store.declaration import StoredDeclaration
from tftrun.store.findings import Findings
from tftrun.store.folder import register
from tftrun.store.manifest import Entry, current_manifest, entries
from tftrun.store.results import Results
from tftrun.store.stored_cell import StoredCell

_MOST_NAMED = 3


class Session:
    """Plays cells a batch at a time, and keeps the manifest in step with what is stored.

    `study` is None for a plain sweep.
    """

    def __init__(
        self, request: Request, progress: Progress, tally: Tally, study: str | None
    ) -> None:
        self.request = request
        self.progress = progress
        self.tally = tally
        self.study = study
        self.requested: list[Cell] = []
        self.stored: list[StoredCell] = []
        self.findings: Findings | None = None
        self.declaration: StoredDeclaration | None = None
        """The report that the experiment's file declares."""
        self._pace = Pace()
        self._ended_at_last_save = 0
        self._replaced: dict[str, Entry] = {}
        self._kept_with_more_runs: list[Entry] = []

    def cells(
        self,
        stage: str,
        overrides: str,
        fixed: Mapping[str, object] = {},
        defaults: Mapping[str, object] = {},
        ignored: IgnoredKeys | None = None,
    ) -> list[Cell]:
        """The cells of a sweep, written as on the command line.

        It overrules `defaults`. The command's own `runs`, `steps` and so on overrule it, and
        `fixed` values overrule those.
        """
        composer = self.request.composer
        settings = {key: Setting([value]) for key, value in defaults.items()}
        settings |= parse(split(overrides), composer)
        for key, setting in self.request.settings.items():
            if key in SHARED_KEYS:
                settings[key] = setting
        for key, value in fixed.items():
            settings[key] = Setting([value])
        cells = sweep(composer, settings, ignored)
        return [cell.tagged(study=self.study, stage=stage) for cell in cells]

    def play(self, cells: Sequence[Cell]) -> Results:
        """Compute the missing cells. If any fail, raise `RunError` once the rest are stored."""
        out = self.request.out
        runner = self.request.runner
        missing = reuse(cells, out, self.tally)
        if missing:
            runner.admit(missing, out)
        self.requested += cells
        try:
            if missing:
                self._save()  # so that even a killed command leaves a list of its missing cells
                execute(missing, out, runner, self.progress, self.tally, self._save_if_due)
        finally:
            self._save()

        ended, _ = self._entries(cells)
        stored = [StoredCell(out, entry) for entry in ended if not entry.failure]
        self.stored += stored
        failures = [entry.failure for entry in ended if entry.failure]
        if failures:
            raise RunError(failures)
        return Results(stored, folders=[out])

    def sort_stages(self, order: Sequence[str]) -> None:
        """List the cells stage by stage, whenever they were played. Any other stage comes last."""
        places = {stage: place for place, stage in enumerate(order)}
        self.requested.sort(key=lambda cell: places.get(cell.stage or "", len(order)))
        self.stored.sort(key=lambda cell: places.get(cell.entry.stage or "", len(order)))

    def finish(self, findings: Findings) -> None:
        """Store the findings, which marks the study as finished."""
        self.findings = findings
        self._save()

    def notices(self) -> Iterator[str]:
        """What has become of the folder's earlier cells."""
        if self._replaced:
            replaced = _first_labels(list(self._replaced.values()))
            yield (
                f"Earlier results, made with other settings, code or data, have left the report: "
                f"{replaced}. They stay on disk."
            )
        if self._kept_with_more_runs:
            kept = _first_labels(self._kept_with_more_runs)
            yield f"The report keeps the earlier results with more runs: {kept}."

    def _save(self) -> None:
        """Write the manifest, and the findings if there are any yet."""
        if self.requested or self.findings:
            self._flush_new_cells()
            with self._pace.saving():
                ended, pending = self._entries(self.requested)
                current, replaced, self._kept_with_more_runs = register(
                    self.request.out, self.study, ended, pending, self.findings, self.declaration
                )
            for entry in replaced:
                self._replaced[entry.id] = entry
            for entry in current:
                self._replaced.pop(entry.id, None)
        self._ended_at_last_save = self._count_ended()

    def _flush_new_cells(self) -> None:
        """The manifest lists only cells that are on the disk. A reused one may not be there yet,
        if the command that stored it was killed."""
        stored_ids = {*self.tally.computed.values(), *self.tally.reused.values()}
        flush_cells(self.request.out, stored_ids - self._flushed)
        self._flushed |= stored_ids

    @cached_property
    def _flushed(self) -> set[str]:
        listed = current_manifest(self.request.out).cells
        return {entry.id for entry in listed if not entry.failure}

    def _save_if_due(self) -> None:
        if self._count_ended() > self._ended_at_last_save and self._pace.is_due():
            self._save()

    def _count_ended(self) -> int:
        return len(self.tally.computed) + len(self.tally.failures)

    def _entries(self, cells: Sequence[Cell]) -> tuple[list[Entry], list[Entry]]:
        """The manifest's entries for these cells: those that have ended, and those pending."""
        stored_ids = self.tally.computed | self.tally.reused
        return entries(cells, self.request.command, stored_ids, self.tally.failures)


def _first_labels(cells: list[Entry]) -> str:
    text = ", ".join(entry.label for entry in cells[:_MOST_NAMED])
    if len(cells) > _MOST_NAMED:
        text += f" and {len(cells) - _MOST_NAMED} more"
    return text
