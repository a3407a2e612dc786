"""Decides what a report holds: a section for each study, and one for the sweeps outside any."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tftrun.report.cpu_time import add_cpu_time
from tftrun.report.declarations import Current, current_declarations
from tftrun.report.declared import add_declared_figures, add_declared_tables
from tftrun.report.labels import listed
from tftrun.report.names import unused_name
from tftrun.report.notices import entry_label, missing_cells
from tftrun.report.overview import Overview
from tftrun.report.stages import Stage, stages_of
from tftrun.store.declaration import ONE_COLUMN, TWO_COLUMNS, Declaration, StoredDeclaration
from tftrun.store.findings import Figure, Findings, findings_from
from tftrun.store.results import Results


class Section(NamedTuple):
    """Its first figure and its first printed table are its headline."""

    findings: Findings
    declaration: Declaration
    agents: list[str]
    """The agents that have cells in it, as they are labelled."""
    for_latex: list[str]
    """The tables that report.tex sets: those declared or else the first, and any exponents."""
    problem: str


def sections_of(results: Results) -> dict[str, Section]:
    """By study. The sweeps come last, as "cells"."""
    declarations = current_declarations(results.folders)
    studies = dict.fromkeys([*results.findings, *(cell.entry.study or "" for cell in results)])
    sections: dict[str, Section] = {}
    for study in sorted(studies, key=lambda study: not study):
        current = declarations.get(study, Current(StoredDeclaration()))
        sections[study or unused_name("cells", sections)] = _section(results, study, current)
    return sections


def _section(results: Results, study: str, current: Current) -> Section:
    stored = current.stored
    declaration = stored.report
    cells = [cell for cell in results if (cell.entry.study or "") == study]
    stages = stages_of(cells, declaration.order)
    missing = [entry for entry in missing_cells(results) if (entry.study or "") == study]
    own = results.findings.get(study) or Findings(f"Study: {study}" if study else "Results")
    own = _relabelled(own, declaration.labels)

    findings = findings_from(own.analysis, own.tables)
    findings.analysis.figures = []  # they come back after the declared ones
    findings.analysis.captions = {}
    findings.analysis.title = declaration.title or own.analysis.title
    overview = Overview(findings, stages, declaration.labels)
    add_declared_tables(findings, stages, stored)
    if not declaration.tables and not own.analysis.figures:
        overview.add_scoreboards()
    headline_tables = list(findings.analysis.captions)[: len(declaration.tables) or 1]
    earlier_tables = set(findings.analysis.captions)
    add_declared_figures(findings, stages, stored)
    exponents = [name for name in findings.analysis.captions if name not in earlier_tables]
    if own.analysis.figures:
        overview.add_rankings(only_contests=True)
    else:
        _add_overview(overview, declaration, [entry_label(entry) for entry in missing])
    for figure in findings.analysis.figures:
        figure.width = figure.width or declaration.width or _default_width(figure)
    if missing:
        _warn_in_captions(findings, " Some cells are missing.")
    _add_own(findings, own, declaration, headline_tables)
    add_cpu_time(findings, stages, overview.in_words)
    for_latex = (headline_tables or list(findings.analysis.captions)[:1]) + exponents
    agents = _agents(stages, declaration.labels)
    return Section(findings, declaration, agents, list(dict.fromkeys(for_latex)), current.problem)


def _add_overview(overview: Overview, declaration: Declaration, missing: Sequence[str]) -> None:
    """Declared figures and tables take the place of those that would be chosen unasked."""
    if missing:
        named = listed(missing)
        overview.findings.say(f"No winner can be named while these cells are missing: {named}.")
    overview.add_sentences(opening="Among the finished cells only. " if missing else "")
    overview.add_overall_rankings()
    overview.add_rankings()
    if not declaration.figures:
        overview.add_figures()


def _warn_in_captions(findings: Findings, warning: str) -> None:
    """A figure or a table may be copied out of the page, and away from its notices."""
    analysis = findings.analysis
    analysis.captions = {name: caption + warning for name, caption in analysis.captions.items()}
    for figure in analysis.figures:
        figure.caption += warning


def _add_own(
    findings: Findings, own: Findings, declaration: Declaration, declared_tables: list[str]
) -> None:
    """A study's own figures and tables. With figures, they come straight after the declared."""
    analysis = findings.analysis
    for figure in own.analysis.figures:
        analysis.figures.append(figure.model_copy(update={"width": declaration.width}))
    if own.analysis.figures:
        declared = {name: analysis.captions[name] for name in declared_tables}
        analysis.captions = declared | own.analysis.captions | analysis.captions
    else:
        analysis.captions |= own.analysis.captions


def _default_width(figure: Figure) -> float:
    return ONE_COLUMN if min(len(figure.panels), figure.columns) == 1 else TWO_COLUMNS


def _agents(stages: list[Stage], labels: Mapping[str, str]) -> list[str]:
    names = dict.fromkeys(cell.agent for stage in stages for cell in stage.cells)
    return [labels.get(name, name) for name in names]


def _relabelled(stored: Findings, labels: Mapping[str, str]) -> Findings:
    """A study's own findings, with each text that is a label's whole name replaced."""
    if not labels:
        return stored

    def label(value: object) -> object:
        return labels.get(value, value) if isinstance(value, str) else value

    tables = {name: table.map(label) for name, table in stored.tables.items()}
    findings = findings_from(stored.analysis, tables)
    for panel in (panel for figure in findings.analysis.figures for panel in figure.panels):
        for field in ("title", "xlabel", "ylabel", "zlabel"):
            setattr(panel, field, label(getattr(panel, field)))
        for layer in panel.layers:
            layer.where = {column: label(value) for column, value in layer.where.items()}
            layer.label = layer.label and labels.get(layer.label, layer.label)
    return findings
