"""Finds the mistakes in a figure's description, before anything is drawn."""

from collections.abc import Mapping

import pandas as pd

from tftrun.core.errors import InputError, suggestion
from tftrun.store.findings import Figure, Layer, Panel

Tables = Mapping[str, pd.DataFrame]

_AXES = {
    "line": "xy",
    "points": "xy",
    "bars": "xy",
    "faint": "xyz",
    "hline": "y",
    "vline": "x",
    "heatmap": "xyz",
    "tiles": "xyz",
    "contour": "xyz",
}
"""The columns that each mark reads."""
_NUMERIC_AXES = {"bars": "y", "heatmap": "xyz", "tiles": "z", "contour": "xyz"}
_GRIDS = ("heatmap", "tiles", "contour")


def check_drawable(figure: Figure, tables: Tables) -> None:
    """Refuse a figure that cannot be drawn."""
    if not figure.panels:
        raise InputError(f"figure '{figure.name}' has no panel")
    for panel in figure.panels:
        for layer in panel.layers:
            problem = _column_problem(layer, tables) or _value_problem(layer, tables)
            if problem:
                raise InputError(f"in figure '{figure.name}', the {layer.mark} layer {problem}")


def check_new_figure(figure: Figure, tables: Tables) -> None:
    """Also refuse one that would mislead, while its author can still mend it."""
    check_drawable(figure, tables)
    for panel in figure.panels:
        problem = _empty_selection(panel, tables) or _hidden_bars(panel, tables)
        if problem:
            raise InputError(f"in figure '{figure.name}', {problem}")


def selected_rows(layer: Layer, tables: Tables) -> pd.DataFrame:
    rows = tables[layer.table]
    for column, value in layer.where.items():
        rows = rows[rows[column] == value]
    return rows


def _column_problem(layer: Layer, tables: Tables) -> str | None:
    if layer.table not in tables:
        return f"asks for table '{layer.table}'; {suggestion(layer.table, tables)}"
    for axis in _AXES[layer.mark]:
        if getattr(layer, axis) is None:
            return f"needs a column for {axis}"
    table = tables[layer.table]
    for column in [*layer.where, layer.x, layer.y, layer.z, layer.by, layer.note]:
        if column and column not in table:
            hint = suggestion(column, map(str, table.columns))
            return f"asks for '{column}', which table '{layer.table}' lacks; {hint}"
    return None


def _value_problem(layer: Layer, tables: Tables) -> str | None:
    rows = selected_rows(layer, tables)
    for axis in _NUMERIC_AXES.get(layer.mark, ""):
        column = getattr(layer, axis)
        if any(isinstance(value, str) for value in rows[column]):
            return f"needs numbers for {axis}, and '{column}' holds text"
    if layer.mark in _GRIDS and _repeats(rows, layer.x, layer.y, layer.by):
        return f"has several rows for one '{layer.x}' and '{layer.y}'; choose among them with .of()"
    return None


def _empty_selection(panel: Panel, tables: Tables) -> str | None:
    """One layer may be empty, as the changes of a world that has none are. All may not."""
    if any(len(selected_rows(layer, tables)) for layer in panel.layers):
        return None
    for layer in panel.layers:
        table = tables[layer.table]
        for column, value in layer.where.items():
            if len(table) and not (table[column] == value).any():
                hint = suggestion(str(value), set(map(str, table[column])))
                return f"no row of table '{layer.table}' has {column}={value!r}; {hint}"
    return None


def _hidden_bars(panel: Panel, tables: Tables) -> str | None:
    for layer in panel.layers:
        if layer.mark == "bars" and _repeats(selected_rows(layer, tables), layer.x, layer.by):
            return f"bars with the same '{layer.x}' would hide each other; split them with by="
    return None


def _repeats(rows: pd.DataFrame, *columns: str | None) -> bool:
    return bool(rows.duplicated(list({column for column in columns if column})).any())
