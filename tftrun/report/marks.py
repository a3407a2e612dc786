"""Draws one layer of a figure's description onto Matplotlib axes."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from contourpy import contour_generator
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator

from tftrun.report.figure_checks import selected_rows
from tftrun.report.palette import SeriesStyle
from tftrun.store.findings import Layer, Panel

PLAIN_NUMBERS = FuncFormatter(lambda value, _: f"{value:g}")
_BLACK = "#222222"
_REFERENCE_DASHES = ((0, (4, 2)), (0, (1, 1.5)), (0, (6, 2, 1, 2)), (0, (9, 2)))
_FEW_POINTS = 30
"""Up to this many, a line gets markers and points are opaque."""
_MANY_POINTS = 300
"""From this many, a line is thinner."""
_MARKERS_ON_A_CURVE = 4
_POINT_SIZES = {"o": 5, "s": 4.6, "D": 4.2, "*": 8}
"""At these, and 5.8 for the rest, the shapes have about the same area."""


def series(layer: Layer, tables: Mapping[str, pd.DataFrame]) -> list[tuple[str, pd.DataFrame]]:
    """The layer's rows, split by name. A layer with neither `by` nor `label` has the name ""."""
    rows = selected_rows(layer, tables)
    groups = rows.groupby(layer.by, sort=False) if layer.by else [(layer.label or "", rows)]
    return [(str(name), group) for name, group in groups if len(group)]


def holds_text(values: pd.Series) -> bool:
    """Rather than numbers or dates."""
    types = pd.api.types
    return not (types.is_numeric_dtype(values) or types.is_datetime64_any_dtype(values))


def is_coloured(layer: Layer) -> bool:
    """Whether it takes colours from the palette. Theory and rules are black, unless split `by`."""
    if layer.by:
        return True
    return not layer.reference and layer.mark not in ("heatmap", "tiles", "hline", "vline")


class Canvas:
    """One panel's axes. It collects the legend entries of what it draws.

    `styles` holds the style of each coloured series. `black_styles` gathers those of the others,
    and is shared by the panels of a figure.
    """

    def __init__(
        self,
        axes: Axes,
        panel: Panel,
        styles: Mapping[str, SeriesStyle],
        black_styles: dict[str, SeriesStyle],
    ) -> None:
        if "x" in panel.log:
            axes.set_xscale("log", nonpositive="mask")
        if "y" in panel.log:
            axes.set_yscale("log")
        self.axes = axes
        self.panel = panel
        self.legend: dict[str, Artist] = {}
        self.categories: dict[str, dict[str, int]] = {"x": {}, "y": {}}
        """Where each text on each axis has its tick."""
        self.notes: list[tuple[Artist, str]] = []
        self.notes_title = ""
        self._styles = styles
        self._black_styles = black_styles
        # Series that share a tick stand side by side. The one being drawn has this slot of these.
        self._slot = 0
        self._slots = 1

    def draw(self, layer: Layer, tables: Mapping[str, pd.DataFrame]) -> None:
        """Draw each series with the method that is named after the layer's mark.

        Such a method returns what the legend should show for the series, or None.
        """
        draw_series = getattr(self, f"_{layer.mark}")
        groups = series(layer, tables)
        share_ticks = layer.by not in (layer.x, layer.y)
        self._slots = len(groups) if share_ticks else 1
        for index, (name, rows) in enumerate(groups):
            self._slot = index if share_ticks else 0
            style = self._style(layer, name)
            handle = draw_series(layer, rows, style)
            if layer.note:
                marker = Line2D([], [], marker=style.marker, color=style.colour, linestyle="")
                self.notes.append((marker, str(rows[layer.note].iloc[0])))
                self.notes_title = layer.note
            if name and handle:
                self.legend.setdefault(name, handle)

    def _style(self, layer: Layer, name: str) -> SeriesStyle:
        if not is_coloured(layer):
            named = len(self._black_styles.keys() - {""})  # a heat map has no name and no dashes
            dashes = _REFERENCE_DASHES[named % len(_REFERENCE_DASHES)]
            return self._black_styles.setdefault(name, SeriesStyle(_BLACK, "o", dashes))
        if layer.reference:
            return self._styles[name]._replace(dashes=_REFERENCE_DASHES[0])
        return self._styles[name]

    def _line(self, layer: Layer, rows: pd.DataFrame, style: SeriesStyle) -> Artist:
        x = self._positions(rows[layer.x], spread=0)
        has_markers = len(rows) <= _FEW_POINTS and not layer.reference
        (line,) = self.axes.plot(
            x,
            rows[layer.y],
            color=style.colour,
            linestyle=style.dashes,
            marker=style.marker if has_markers else "",
            linewidth=1.4 if len(rows) < _MANY_POINTS and not layer.note else 1.0,
        )
        if layer.markers:
            line.set_zorder(2 + 1 / (2 + self._slot))  # the first series lies on top
        if layer.markers and not has_markers:
            gap = len(rows) // _MARKERS_ON_A_CURVE
            offset = gap * (self._slot + 1) // (self._slots + 1)
            line.set(marker=style.marker, markevery=(offset, gap), markersize=3)
        interval = _interval(rows, layer.y)
        if interval is not None:
            low, high = interval
            alpha = min(0.2, 0.7 / self._slots)  # many bands together would hide the lines
            self.axes.fill_between(x, low, high, color=style.colour, alpha=alpha, linewidth=0)
        return line

    def _faint(self, layer: Layer, rows: pd.DataFrame, style: SeriesStyle) -> Artist:
        for _, run in rows.groupby(layer.z):
            self.axes.plot(
                run[layer.x], run[layer.y], color=style.colour, alpha=0.45, linewidth=0.7
            )
        return Line2D([], [], color=style.colour)

    def _points(self, layer: Layer, rows: pd.DataFrame, style: SeriesStyle) -> Artist | None:
        look: dict[str, Any] = {"marker": style.marker, "color": style.colour, "linestyle": ""}
        if is_coloured(layer):  # a white edge parts the points that overlap
            size = _POINT_SIZES.get(style.marker, 5.8)
            look |= {"markersize": size, "markeredgecolor": "white", "markeredgewidth": 0.3}
        else:  # a ring leaves in view what it marks
            look |= {"markersize": 9, "fillstyle": "none"}
        self.axes.errorbar(
            self._positions(rows[layer.x], spread=0.6),
            self._positions(rows[layer.y], spread=0.6, axis="y"),
            yerr=_error_bars(rows, layer.y),
            xerr=_error_bars(rows, layer.x) if self.categories["y"] else None,
            elinewidth=1,
            alpha=1.0 if len(rows) <= _FEW_POINTS else 0.4,
            **look,
        )
        if layer.by in (layer.x, layer.y):  # the ticks already name the series
            return None
        return Line2D([], [], **look)

    def _bars(self, layer: Layer, rows: pd.DataFrame, style: SeriesStyle) -> Artist | None:
        bars = self.axes.bar(
            self._positions(rows[layer.x].astype(str), spread=0.8),
            rows[layer.y],
            width=0.8 / self._slots,
            yerr=_error_bars(rows, layer.y),
            color=style.colour,
            error_kw={"elinewidth": 1, "ecolor": _BLACK},
        )
        return None if layer.by == layer.x else bars[0]

    def _hline(self, layer: Layer, rows: pd.DataFrame, style: SeriesStyle) -> Artist:
        for y in rows[layer.y].unique():
            line = self.axes.axhline(y, color=style.colour, linestyle=style.dashes, linewidth=1)
        interval = _interval(rows, layer.y)
        if layer.by and interval is not None:
            for low, high in interval.T[np.isfinite(interval).all(axis=0)]:
                self.axes.axhspan(low, high, color=style.colour, alpha=0.12, linewidth=0)
        return line

    def _vline(self, layer: Layer, rows: pd.DataFrame, style: SeriesStyle) -> Artist:
        for x in rows[layer.x].unique():
            line = self.axes.axvline(x, color=style.colour, linestyle=style.dashes, linewidth=1)
        return line

    def _heatmap(self, layer: Layer, rows: pd.DataFrame, style: SeriesStyle) -> None:
        grid = _grid(layer, rows)
        x = _edges(grid.columns, log="x" in self.panel.log)
        y = _edges(grid.index, log="y" in self.panel.log)
        self._colour_grid(x, y, grid)

    def _tiles(self, layer: Layer, rows: pd.DataFrame, style: SeriesStyle) -> None:
        """A heat map with one equal tile for each pair of values."""
        grid = _grid(layer, rows)
        self._colour_grid(np.arange(len(grid.columns)), np.arange(len(grid.index)), grid)
        for axis, values in ((self.axes.xaxis, grid.columns), (self.axes.yaxis, grid.index)):
            is_numeric = pd.api.types.is_numeric_dtype(values)
            stride = 1 + len(values) // 8 if is_numeric else 1  # at most eight numbers
            ticks = range(0, len(values), stride)
            axis.set_ticks(ticks, [_tick_label(values[tick]) for tick in ticks])

    def _colour_grid(self, x: np.ndarray, y: np.ndarray, grid: pd.DataFrame) -> None:
        norm = LogNorm() if "z" in self.panel.log else None
        mesh = self.axes.pcolormesh(x, y, grid, cmap="YlGnBu", norm=norm, alpha=0.75, lw=0)
        if self.panel.zlim:
            mesh.set_clim(self.panel.zlim)
        bar = self.axes.figure.colorbar(mesh, label=self.panel.zlabel)
        if norm:
            bar.locator = LogLocator(subs=(1, 3))
        bar.formatter = PLAIN_NUMBERS
        bar.minorticks_off()
        self.axes.grid(False)

    def _contour(self, layer: Layer, rows: pd.DataFrame, style: SeriesStyle) -> Artist | None:
        """The line where z is zero. It is interpolated on the axes' scales, which may be logs."""
        grid = _grid(layer, rows)
        crosses_zero = grid.min(axis=None) < 0 and grid.max(axis=None) > 0
        if not crosses_zero:
            return None
        scale = self.axes.transScale
        x, y = np.meshgrid(grid.columns, grid.index)
        scaled = scale.transform(np.column_stack([x.ravel(), y.ravel()]))
        scaled_x = scaled[:, 0].reshape(x.shape)
        scaled_y = scaled[:, 1].reshape(y.shape)
        for path in contour_generator(scaled_x, scaled_y, grid.to_numpy()).lines(0):
            path_x, path_y = scale.inverted().transform(np.asarray(path)).T
            self.axes.plot(path_x, path_y, color="white", linewidth=3)  # shows on any colour
            self.axes.plot(
                path_x, path_y, color=style.colour, linestyle=style.dashes, linewidth=1.4
            )
        return Line2D([], [], color=style.colour, linestyle=style.dashes, linewidth=1.4)

    def _positions(self, values: pd.Series, spread: float, axis: str = "x") -> np.ndarray:
        """Numbers and dates place themselves. A text gets a tick, with series `spread` about it."""
        if not holds_text(values):
            return values.to_numpy()
        categories = self.categories[axis]
        ticks = [categories.setdefault(str(value), len(categories)) for value in values]
        slot_centre = (self._slot + 0.5) / self._slots
        return np.array(ticks) + spread * (slot_centre - 0.5)


def _tick_label(value: str | float) -> str:
    return f"{value:g}" if isinstance(value, Real) else str(value)


def _grid(layer: Layer, rows: pd.DataFrame) -> pd.DataFrame:
    """The values of z, with a row for each y and a column for each x."""
    return rows.pivot(index=layer.y, columns=layer.x, values=layer.z)


def _interval(rows: pd.DataFrame, column: str | None) -> np.ndarray | None:
    """The low and the high ends of its interval, if the table has them. Infinite ones are NaN."""
    columns = [f"{column}_low", f"{column}_high"]
    if not all(end in rows for end in columns):
        return None
    ends = rows[columns].to_numpy(float).T
    return np.where(np.isfinite(ends), ends, np.nan)


def _error_bars(rows: pd.DataFrame, column: str | None) -> np.ndarray | None:
    """How far the interval reaches below and above the column's value."""
    interval = _interval(rows, column)
    return None if interval is None else np.abs(interval - rows[column].to_numpy(float))


def _edges(centres: pd.Index, log: bool) -> np.ndarray:
    """The borders of a heat map's cells, which lie halfway between their centres."""
    points = centres.to_numpy(float)
    if log:
        points = np.log(points)
    gaps = np.diff(points) if len(points) > 1 else np.ones(1)
    first = points[0] - gaps[0] / 2
    inner = points[:-1] + np.diff(points) / 2
    last = points[-1] + gaps[-1] / 2
    edges = np.array([first, *inner, last])
    return np.exp(edges) if log else edges
