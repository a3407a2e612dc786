"""Checks a sweep or a study before it runs, then carries it out."""

from abc import ABC, abstractmethod
from itertools import chain
from pathlib import Path

from tftrun.config.built_in import BUILT_IN
from tftrun.config.cells import sweep
from tftrun.config.request import check_study_keys
from tftrun.core.errors import InputError, RunError, blame, blaming, suggestion
from tftrun.core.files import portable
from tftrun.engine.parameters import arguments, parameters, part_class
from tftrun.report.declaration_checks import check_column, check_declaration
from tftrun.report.declaration_file import pointing_to, read_section
from tftrun.report.figure_checks import check_new_figure
from tftrun.report.scoreboard import TUNED_IN_SAMPLE
from tftrun.store.cell import TUNING_SUFFIX, Cell, Spec, planned_id
from tftrun.store.declaration import Declaration, StoredDeclaration
from tftrun.store.findings import Findings
from tftrun.store.results import Results
from tftrun.study import tuning
from tftrun.study.base import Study
from tftrun.study.context import StudyContext, cell_names
from tftrun.study.outlines import outlines
from tftrun.study.session import Session
from tftrun.study.stages import StudyFile

_BASE_CLASS = "tftrun.study.Study"


class Plan(ABC):
    """What a session is to play. Building one checks it, and plays nothing."""

    def __init__(self, session: Session) -> None:
        self.session = session

    @abstractmethod
    def known_cells(self) -> list[Cell]:
        """The cells that depend on no result, so are known before any is played."""

    @abstractmethod
    def carry_out(self) -> None:
        """Play and store everything. If cells fail, raise `RunError` once the rest are stored."""


def plan_for(session: Session) -> Plan:
    return StudyPlan(session) if session.study else SweepPlan(session)


class SweepPlan(Plan):
    """The cells of a command that names no study."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        request = session.request
        self._cells: list[Cell] = []
        for agent, settings in request.sweeps.items():
            with blaming(f"agent '{agent}'" if agent else ""):
                cells = sweep(request.composer, settings)
                self._cells += [cell.tagged(names=cell_names("", agent)) for cell in cells]
        if request.file or request.report:
            with blaming(portable(request.file) if request.file else ""):
                stored = StoredDeclaration(report=read_section(request.report))
                session.declaration = _declared(stored, self._cells, request.file, request.out)

    def known_cells(self) -> list[Cell]:
        return self._cells

    def carry_out(self) -> None:
        self.session.play(self._cells)


class StudyPlan(Plan):
    """A study's stages and tuning trials, then its tuned choices, then its analysis."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        request = session.request
        keys = request.composer.compose(_command_values(session), request.added)["study"]
        path = request.composer.catalog.groups["study"][str(session.study)]
        is_users = not path.is_relative_to(BUILT_IN)
        self._untuned: list[Cell] = []
        self._grids: list[tuning.Grid] = []
        with blaming(portable(path) if is_users else f"study={session.study}"):
            self._file, self._study = _read_study(keys)
            for name in self._file.stages:
                self._plan_stage(name)
            stored = StoredDeclaration(
                report=self._file.report,
                first_stage=next(iter(self._file.stages)),
                names_must_exist=type(self._study) is Study,
            )
            cells = self.known_cells() + [cell for grid in self._grids for cell in grid.candidates]
            session.declaration = _declared(stored, cells, path if is_users else None, request.out)

    def _plan_stage(self, name: str) -> None:
        cells = self._file.cells(name, self.session)
        tune = self._file.stages[name].tune
        if tune is None:
            self._untuned += cells
            return
        if f"{name}{TUNING_SUFFIX}" in self._file.stages:
            raise InputError(f"stages.{name}{TUNING_SUFFIX}: tuning needs that name; rename it")
        if "runs" in self.session.request.settings:
            tune = tune.model_copy(update={"runs": cells[0].config.runs})
        grids = tuning.grids(cells, tune)
        if tune.column:
            key = f"{self._file.key_of(name)}tune.{'minimise' if tune.minimise else 'maximise'}"
            for trial in outlines(trial for grid in grids for trial in grid.trials):
                check_column(key, tune.column, [trial])
        self._grids += grids

    def known_cells(self) -> list[Cell]:
        return self._untuned + [trial for grid in self._grids for trial in grid.trials]

    def carry_out(self) -> None:
        choices = self._play_stages()
        findings = self._analyse()
        if choices:
            rows = [grid.describe(choice) for grid, choice in choices.items()]
            is_replayed = any(
                cell.entry.tuning and cell.summary.replayed for cell in self.session.stored
            )
            warning = f" {TUNED_IN_SAMPLE}" if is_replayed else ""
            findings.table("tuning", rows, tuning.CAPTION + warning)
        self._withhold_verdicts_on_short_runs(findings)
        self.session.finish(findings)

    def _play_stages(self) -> dict[tuning.Grid, Cell]:
        """Play all that can be played, and return each grid's choice."""
        failures = self._play(self.known_cells())
        failed_ids = self.session.tally.failures
        played = {planned_id(cell.entry.id): cell for cell in self.session.stored}
        choices = {}
        for grid in self._grids:
            if not any(trial.id in failed_ids for trial in grid.trials):
                choices[grid] = grid.best(played)
        failures += self._play(list(choices.values()))
        self.session.sort_stages(list(self._file.stages))
        if failures:
            raise RunError(failures)
        return choices

    def _play(self, cells: list[Cell]) -> list[str]:
        """Play the cells, and return the messages of those that failed."""
        try:
            self.session.play(cells)
        except RunError as error:
            return list(error.failures)
        return []

    def _analyse(self) -> Findings:
        results = Results(cell for cell in self.session.stored if not cell.entry.tuning)
        study_class = type(self._study)
        pairs = (zip(grid.trials, grid.candidates, strict=False) for grid in self._grids)
        context = StudyContext(self.session, chain.from_iterable(pairs))
        try:
            findings = self._study.analyse(results, context)
        except (InputError, RunError, OSError):
            raise
        except Exception as error:
            raise RunError([blame(study_class, error)]) from error
        if not isinstance(findings, Findings):
            returned = "None" if findings is None else f"a {type(findings).__name__}"
            raise RunError([f"{study_class.__name__}.analyse returned {returned}, not Findings"])
        for figure in findings.analysis.figures:
            check_new_figure(figure, findings.tables)
        return findings

    def _withhold_verdicts_on_short_runs(self, findings: Findings) -> None:
        """Make every claim inconclusive if the study objects to the command's `steps`."""
        steps = self.session.request.settings.get("steps")
        reason = self._study.objection(steps.values[0]) if steps else None
        if reason:
            findings.analysis.summary = [f"{reason} These runs decide nothing."]
            for claim in findings.analysis.claims:
                claim.verdict = "inconclusive"
                claim.rule += f" {reason}"


def _declared(
    stored: StoredDeclaration, cells: list[Cell], file: Path | None, out: Path
) -> StoredDeclaration:
    """Check a report against the cells that it will show."""
    if stored.report != Declaration():
        check_declaration(stored, outlines(cells))
    return pointing_to(file, stored, out) if file else stored


def _read_study(keys: Spec) -> tuple[StudyFile, Study]:
    """The stages of a study's file, and an instance of its class."""
    spec = {"_target_": _BASE_CLASS} | keys
    study_class = part_class(spec)
    if not issubclass(study_class, Study):
        raise InputError(f"its class must subclass {_BASE_CLASS}")
    own = ["_target_", *arguments(study_class).keys() - {"name", "common", "stages"}]
    known = [*StudyFile.known_keys(), *own]
    for key in spec:
        if key not in known:
            raise InputError(f"unknown key '{key}'; {suggestion(str(key), known)}")
    file = StudyFile.read({key: spec[key] for key in spec if key not in own})
    return file, study_class(**parameters({key: spec[key] for key in own if key in spec}, "study"))


def _command_values(session: Session) -> dict[str, object]:
    check_study_keys(session.request.settings)
    values: dict[str, object] = {"study": session.study}
    for key, setting in session.request.settings.items():
        if key == "study":
            continue
        if setting.swept:
            raise InputError(f"a study takes one value of {key}; give each its own command")
        values[key] = setting.values[0]
    return values
