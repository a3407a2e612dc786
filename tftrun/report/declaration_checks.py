"""Finds the mistakes in a `report:` section, against cells that need not have been played."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from tftrun.core.errors import InputError, suggestion
from tftrun.report.labels import declared_settings, swept_keys
from tftrun.report.scoreboard import needs_direction
from tftrun.store.cell import Tags
from tftrun.store.declaration import (
    AGENT,
    STEP,
    Declaration,
    DeclaredFigure,
    DeclaredTable,
    Exhibit,
    StoredDeclaration,
)


class Recorded(NamedTuple):
    """The names of what a cell records."""

    columns: Collection[str]
    curves: Collection[str]
    may_have_more: bool = False
    """Whether further columns are known only once it has played."""


class Outline(NamedTuple):
    """What is known of a cell before it plays."""

    tags: Tags
    settings: Mapping[str, object]
    recorded: Recorded

    @property
    def agent(self) -> str:
        return self.tags.agent_name(self.settings)

    @property
    def world(self) -> str:
        return self.tags.world_name(self.settings)


def check_declaration(stored: StoredDeclaration, cells: Sequence[Outline]) -> None:
    declaration = stored.report
    first_stage = stored.first_stage
    by_stage = defaultdict(list)
    for cell in cells:
        by_stage[cell.tags.stage or ""].append(cell)

    for name, plot in declaration.figures.items():
        key = f"report.figures.{name}"
        _check_figure(key, plot, _chosen(key, plot, by_stage, first_stage), by_stage)
    for name, table in declaration.tables.items():
        key = f"report.tables.{name}"
        _check_table(key, table, _chosen(key, table, by_stage, first_stage))
    _check_colours(declaration.colours)
    if stored.names_must_exist:
        _check_names(declaration, cells)


def _refuse_unknown(key: str, names: Iterable[str], known: Collection[str], what: str) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"{key}: '{name}' is not {what}; {suggestion(name, set(known))}")


def _chosen(
    key: str, exhibit: Exhibit, by_stage: Mapping[str, list[Outline]], first_stage: str
) -> list[Outline]:
    """The cells that a figure or a table shows."""
    if exhibit.stage is not None:
        stages = [stage for stage in by_stage if stage]
        _refuse_unknown(f"{key}.stage", [exhibit.stage], stages, "a stage")
    stage = exhibit.stage or first_stage
    cells = by_stage.get(stage, [])
    place = f" of stage {stage}" if len(by_stage) > 1 else ""
    agents = {cell.agent for cell in cells}
    _refuse_unknown(f"{key}.agents", exhibit.agents, agents, f"an agent{place}")
    worlds = {cell.world for cell in cells}
    _refuse_unknown(f"{key}.worlds", exhibit.worlds, worlds, f"a world{place}")
    return [cell for cell in cells if exhibit.shows(cell.world, cell.agent)]


def _swept(cells: Iterable[Outline]) -> list[str]:
    return swept_keys((cell.tags, declared_settings(cell.tags, cell.settings)) for cell in cells)


def _check_figure(
    key: str, plot: DeclaredFigure, cells: list[Outline], by_stage: Mapping[str, list[Outline]]
) -> None:
    if plot.ylim and not plot.ylim[0] < plot.ylim[1]:
        raise InputError(f"{key}.ylim must go from a lower number to a higher")
    if plot.ylim and plot.ylim[0] <= 0 and "y" in (plot.log or ""):
        raise InputError(f"{key}.ylim must lie above 0 on a log axis")
    if plot.fit and plot.x in (STEP, AGENT):
        raise InputError(f"{key}.fit needs a swept key for x, such as steps")
    if plot.x == STEP:
        curves = {name for cell in cells for name in cell.recorded.curves}
        _refuse_unknown(f"{key}.y", filter(None, [plot.y]), curves, "a curve")
        return

    if plot.smooth is not None:
        raise InputError(f"{key}.smooth is only for curves, whose x is {STEP}")
    check_column(f"{key}.y", plot.y, cells)
    swept = _swept(cells)
    if plot.x not in [AGENT, *swept]:
        own_stages = {cell.tags.stage or "" for cell in cells}
        sweeping = [stage for stage, others in by_stage.items() if plot.x in _swept(others)]
        hint = suggestion(plot.x, [STEP, AGENT, *swept])
        if sweeping and own_stages.isdisjoint(sweeping):
            hint = f"set stage to {' or '.join(sweeping)}"
        raise InputError(f"{key}.x: none of its agents and worlds sweeps '{plot.x}'; {hint}")


def _check_table(key: str, table: DeclaredTable, cells: list[Outline]) -> None:
    check_column(f"{key}.column", table.column, cells)
    if table.column and needs_direction(table.column) and not table.best:
        raise InputError(f"{key}.best needs a value for {table.column}: lowest or highest")


def check_column(key: str, column: str | None, cells: list[Outline]) -> None:
    if column and not any(cell.recorded.may_have_more for cell in cells):
        columns = {name for cell in cells for name in cell.recorded.columns}
        _refuse_unknown(key, [column], columns, "a column")


def _check_colours(colours: Mapping[str, str]) -> None:
    if not colours:
        return
    from matplotlib.colors import is_color_like  # slow to import, and most runs need no Matplotlib

    for name, colour in colours.items():
        if not is_color_like(colour):
            raise InputError(
                f"report.colours.{name}='{colour}': should be a colour, such as red or '#0072B2'"
            )


def _check_names(declaration: Declaration, cells: Sequence[Outline]) -> None:
    agents = {cell.agent for cell in cells}
    worlds = {cell.world for cell in cells}
    _refuse_unknown("report.colours", declaration.colours, agents, "an agent")
    _refuse_unknown("report.order", declaration.order, agents | worlds, "an agent or a world")
    if any(cell.recorded.may_have_more for cell in cells):
        return
    named = agents | worlds
    for cell in cells:
        options = [value for value in cell.settings.values() if isinstance(value, str)]
        named.update(cell.settings, options, cell.recorded.columns, cell.recorded.curves)
        named.update(filter(None, [cell.tags.stage]))
    what = "an agent, a world, a stage, a key or a column"
    _refuse_unknown("report.labels", declaration.labels, named, what)
