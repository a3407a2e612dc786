"""The figures and tables that an experiment file's `report:` section declares."""

from tftrun.report.curves import curve_figure, recorded_curves
from tftrun.report.labels import listed, swept_among
from tftrun.report.names import add_figure
from tftrun.report.overview import score_of
from tftrun.report.scoreboard import add_scoreboard
from tftrun.report.sensitivity import line_figure, points_along
from tftrun.report.stages import Stage, in_order
from tftrun.report.wording import InWords
from tftrun.report.worlds import named_worlds
from tftrun.store.cell import TUNING_SUFFIX
from tftrun.store.declaration import STEP, DeclaredFigure, Exhibit, StoredDeclaration
from tftrun.store.findings import Figure, Findings
from tftrun.store.stored_cell import StoredCell


def add_declared(findings: Findings, stages: list[Stage], stored: StoredDeclaration) -> None:
    """One whose cells are missing is named in a sentence instead."""
    declaration = stored.report
    wording = InWords(declaration.labels)
    by_stage = {stage.name + TUNING_SUFFIX: stage.trials for stage in stages}
    by_stage |= {stage.name: stage.cells for stage in stages}

    for name, table in declaration.tables.items():
        cells = _chosen(table, by_stage.get(table.stage or stored.first_stage, []))
        worlds = named_worlds(cells, wording)
        column = table.column or score_of(worlds)
        if any(column in cell.summary.metrics for cell in cells):
            add_scoreboard(findings, name, worlds, table, column, wording)
        else:
            findings.say(f"The table {name} is left out: no finished cell has its {column}.")

    for name, plot in declaration.figures.items():
        cells = _chosen(plot, by_stage.get(plot.stage or stored.first_stage, []))
        column = plot.y or score_of(named_worlds(cells, wording))
        draw = _curves if plot.x == STEP else _lines
        figure = draw(findings, cells, plot, column, wording)
        if figure is None:
            findings.say(f"The figure {name} is left out: no finished cells have its {column}.")
            continue
        figure.caption = f"{plot.caption} {figure.caption}".strip()
        figure.width = plot.width
        figure.columns = plot.columns or figure.columns
        for panel in figure.panels:
            panel.ylim = plot.ylim
        add_figure(findings, name, figure)


def _chosen(exhibit: Exhibit, cells: list[StoredCell]) -> list[StoredCell]:
    """The agents and worlds that it lists come in the order of its lists."""
    shown = [cell for cell in cells if exhibit.shows(cell.world, cell.agent)]
    return in_order(shown, [*exhibit.worlds, *exhibit.agents])


def _curves(
    findings: Findings, cells: list[StoredCell], plot: DeclaredFigure, column: str, wording: InWords
) -> Figure | None:
    worlds = named_worlds(cells, wording)
    if column not in recorded_curves(worlds):
        return None
    figure = curve_figure(findings, worlds, column, wording, plot.smooth)
    for panel in figure.panels:
        panel.log = plot.log or ""
    return figure


def _lines(
    findings: Findings, cells: list[StoredCell], plot: DeclaredFigure, column: str, wording: InWords
) -> Figure | None:
    points = points_along(cells, wording, plot.x)
    measured = [point for point in points if column in point.cell.summary.metrics]
    if plot.x not in swept_among(point.cell for point in measured):
        return None
    figure = line_figure(findings, measured, plot, column, wording)
    lacking = [f"{point.agent} in {point.world}" for point in points if point not in measured]
    if lacking:
        figure.caption += f" It is not recorded for {listed(lacking)}."
    return figure
