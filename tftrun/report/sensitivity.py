"""Figures of a column against a key that was swept, or against a pair of them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tftrun.report.exponents import add_fits
from tftrun.report.labels import as_declared, format_value, listed
from tftrun.report.names import add_table
from tftrun.report.panels import MOST_PANELS, facets, legible
from tftrun.report.wording import InWords
from tftrun.report.worlds import named_worlds
from tftrun.store.declaration import DeclaredFigure
from tftrun.store.findings import Figure, Findings, Layer, Panel
from tftrun.store.stored_cell import StoredCell


class Point(NamedTuple):
    """A cell, with its panel and its line."""

    world: str
    agent: str
    cell: StoredCell


def _is_number(value: object) -> bool:
    """True and false do not count."""
    return type(value) in (int, float)


def points_along(cells: Sequence[StoredCell], wording: InWords, *keys: str) -> list[Point]:
    return [
        Point(world.name, agent, cell)
        for world in named_worlds(cells, wording, keys)
        for agent, cell in world.rivals.items()
    ]


def varying_lines(points: Iterable[Point], *keys: str) -> list[list[Point]]:
    """The points of each world and agent for which every one of the keys takes several numbers."""
    lines = defaultdict(list)
    for point in points:
        if all(_is_number(as_declared(point.cell).get(key)) for key in keys):
            lines[point.world, point.agent].append(point)
    return [
        line
        for line in lines.values()
        if all(len({point.cell[key] for point in line}) > 1 for key in keys)
    ]


def chosen_points(points: list[Point], key: str, column: str) -> tuple[list[Point], str]:
    """What a figure shows that nobody declared, with sentences on the rest.

    That is the worlds in which some line varies along the key, and in those the best lines. An
    agent that has a single cell in a world is there for comparison.
    """
    shown = [point for line in varying_lines(points, key) for point in line]
    worlds = list(dict.fromkeys(point.world for point in shown))[:MOST_PANELS]
    by_agent = defaultdict(list)
    for point in points:
        by_agent[point.world, point.cell.agent].append(point)
    shown += [own[0] for own in by_agent.values() if len(own) == 1]
    shown = [point for point in shown if point.world in worlds]

    sign = 1 if column == "regret" else -1
    best_first = sorted(shown, key=lambda point: sign * point.cell.estimate(column).mean)
    lines = legible({point.agent: point.cell.agent for point in best_first})
    kept = {point.cell for point in shown if point.agent in lines}
    chosen = [point for point in points if point.cell in kept]
    return chosen, _not_shown(points, chosen)


def line_figure(
    findings: Findings,
    points: list[Point],
    plot: DeclaredFigure,
    column: str,
    wording: InWords,
    exponents_name: str,
) -> Figure:
    """Describe a figure of a column against `plot.x`, and add its tables.

    A world has a panel and an agent a line. An agent that lacks the key has a level line.
    """
    key = plot.x
    positions = _positions([point.cell for point in points], key, wording)
    placed = [point for point in points if point.cell in positions]
    table = pd.DataFrame(_row(point, column) | {"x": positions[point.cell]} for point in placed)
    is_numeric = pd.api.types.is_numeric_dtype(table.x)
    if is_numeric:
        table = table.sort_values("x", kind="stable").pipe(_in_order_of, placed)
    log = plot.log
    if log is None:
        log = "x" if is_numeric and _suits_log_scale(np.unique(table.x)) else ""
    if not is_numeric:
        log = "y" if "y" in log else ""

    label = wording.column(column, [point.cell for point in points])
    subject = f"{label} against {wording.key(key)}"
    caption = f"{subject}: the mean over runs, with its 95% interval."
    means = Layer(
        mark="line" if is_numeric else "points",
        table=add_table(findings, f"{column}_by_{key}", table),
        x="x",
        y="value",
        by="agent",
    )
    layers = [means]
    if is_numeric and (log == "xy" if plot.fit is None else plot.fit):
        layers, on_fits = add_fits(findings, means, placed, key, column, exponents_name, subject)
        caption += on_fits

    levels = [_row(point, column) for point in points if point.cell not in positions]
    if levels:
        name = add_table(findings, f"{column}_without_{key}", pd.DataFrame(levels))
        layers.append(Layer(mark="hline", table=name, y="value", by="agent"))
        caption += " A level line has no such setting, or had it tuned."
    caption += _off_the_scale(table, log)

    panel = Panel(xlabel=wording.axis(key), ylabel=label, log=log, layers=layers)
    if is_numeric:
        panel.xticks = _as_ticks(np.unique(table.x), log)
    panels = facets(panel, "world", dict.fromkeys(point.world for point in points))
    return Figure(name="lines", caption=caption, panels=panels)


def agents_figure(
    findings: Findings, points: list[Point], plot: DeclaredFigure, column: str, wording: InWords
) -> Figure:
    """Describe a figure with a point for each agent, and add its table."""
    table = pd.DataFrame(_row(point, column) for point in points)
    name = add_table(findings, f"{column}_by_agent", table)
    label = wording.column(column, [point.cell for point in points])
    means = Layer(mark="points", table=name, x="agent", y="value", by="agent")
    panel = Panel(ylabel=label, log="y" if "y" in (plot.log or "") else "", layers=[means])
    caption = f"{label}: the mean over runs, with its 95% interval."
    caption += _off_the_scale(table, panel.log)
    panels = facets(panel, "world", table.world.unique())
    return Figure(name="agents", caption=caption, panels=panels)


def heat_map_figure(
    findings: Findings, points: list[Point], keys: Sequence[str], column: str, wording: InWords
) -> Figure | None:
    """A panel for each world and agent for which both keys vary, if there are any."""
    grids = varying_lines(points, *keys)[:MOST_PANELS]
    if not grids:
        return None
    x_key, y_key = keys
    shown = [point for grid in grids for point in grid]
    table = pd.DataFrame(
        _row(point, column) | {"x": float(point.cell[x_key]), "y": float(point.cell[y_key])}
        for point in shown
    )
    table_name = add_table(findings, f"{column}_by_{x_key}_{y_key}", table)
    label = wording.column(column, [point.cell for point in shown])
    panel = Panel(
        xlabel=wording.axis(x_key),
        ylabel=wording.axis(y_key),
        zlabel=label,
        zlim=(table.value.min(), table.value.max()),
        layers=[Layer(mark="tiles", table=table_name, x="x", y="y", z="value")],
    )
    panels = [
        panel.titled(f"{agent}; {world}").of(world=world, agent=agent)
        for world, agent, _ in (grid[0] for grid in grids)
    ]
    caption = f"{label} over {wording.key(x_key)} and {wording.key(y_key)}: the mean over runs."
    return Figure(name="tiles", caption=caption + _not_shown(points, shown), panels=panels)


def _row(point: Point, column: str) -> dict[str, object]:
    names = {"world": point.world, "agent": point.agent}
    return names | point.cell.estimate(column).columns("value")


def _positions(
    cells: list[StoredCell], key: str, wording: InWords
) -> Mapping[StoredCell, float | str]:
    """Where each cell that has the key lies on the axis: at a number if all can, or else a text."""
    is_subgroup = "/" in key
    values = {
        cell: as_declared(cell).get(key)
        for cell in cells
        if key in as_declared(cell) or (is_subgroup and not cell.entry.tuned)
    }
    numbers = {cell: float(cell[key]) for cell, value in values.items() if _is_number(value)}
    if len(set(numbers.values())) > 1 and all(
        cell in numbers or cell.settings.get(key) is None or key in cell.entry.formulas
        for cell in values
    ):
        return numbers
    return {cell: wording.name(format_value(value)) for cell, value in values.items()}


def _in_order_of(table: pd.DataFrame, points: list[Point]) -> pd.DataFrame:
    """The rows by agent, as the points have them, since that is the order of the legend."""
    places = {agent: place for place, agent in enumerate(dict.fromkeys(p.agent for p in points))}
    return table.sort_values("agent", key=lambda agents: agents.map(places), kind="stable")


def _suits_log_scale(values: np.ndarray) -> bool:
    """Whether sorted values span a factor of 20, or are spaced more evenly in logs."""
    if values[0] <= 0:
        return False
    gaps = np.diff(values)
    log_gaps = np.diff(np.log(values))
    is_more_even_in_logs = gaps.max() / gaps.min() > 1.01 * log_gaps.max() / log_gaps.min()
    return is_more_even_in_logs or values[-1] >= 20 * values[0]


def _as_ticks(values: np.ndarray, log: str) -> list[float]:
    """The sorted values themselves, if they are spread evenly enough to label."""
    if "x" in log and values[0] <= 0:
        return []
    gaps = np.diff(np.log(values) if "x" in log else values)
    return values.tolist() if gaps.max() <= 2 * gaps.min() else []


def _off_the_scale(table: pd.DataFrame, log: str) -> str:
    columns = [{"x": "x", "y": "value"}[axis] for axis in log]
    hidden = table[(table[columns] <= 0).any(axis=1)]
    if hidden.empty:
        return ""
    return f" A log axis hides the points at or below 0 of: {listed(hidden.agent)}."


def _not_shown(points: list[Point], shown: list[Point]) -> str:
    """A sentence on the worlds, and the lines within the others, that have no point shown."""
    worlds = {point.world for point in shown}
    lines = {(point.world, point.agent) for point in shown}
    agents = {point.agent for point in shown}
    names = []
    for world, agent, _ in points:
        if world not in worlds:
            names.append(world)
        elif (world, agent) not in lines:
            names.append(f"{agent} in {world}" if agent in agents else agent)
    return f" Not shown: {listed(names)}." if names else ""
