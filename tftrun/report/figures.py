"""Lays out a figure from its description, and renders it as PDF and PNG."""

import io
import logging
import math
import string
import textwrap
import unicodedata
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib import figure as mpl_figure
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, MaxNLocator, NullFormatter

from tftrun.report.figure_checks import selected_rows
from tftrun.report.fonts import embedding_only_glyphs, pdf_font_type
from tftrun.report.marks import PLAIN_NUMBERS, Canvas, holds_text, is_coloured, series
from tftrun.report.palette import SeriesStyle
from tftrun.store.declaration import ONE_COLUMN
from tftrun.store.findings import Figure, Panel

STYLE: dict[Any, Any] = {
    "axes.titlesize": "medium",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "text.parse_math": False,  # a `$` in a user's label is a dollar sign
    "text.usetex": False,
    "savefig.dpi": 200,
}
_POINTS_PER_INCH = 72
_CHARACTER_WIDTH = 0.6
"""Of a typical character, as a share of the font's size."""
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_DATE_FORMATS: dict[str, Any] = {
    "formats": ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%S.%f"],
    "zero_formats": ["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M"],
    "offset_formats": ["", "%Y", "%Y", "%Y-%m-%d", "%Y-%m-%d", "%Y-%m-%d %H:%M"],
}
"""A day names its month, since the corner would give only that of the last tick."""
_SLANT = 35
"""The degrees by which names on the horizontal axis turn, if they do not fit side by side."""

logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)  # "has no bold", for each text


class Look(NamedTuple):
    """What the figures of one section share."""

    styles: Mapping[str, SeriesStyle]
    fonts: list[str]
    font_size: float | None = None


class _Layout(NamedTuple):
    panels: int
    columns: int
    rows: int
    width: float
    row_height: float
    """Both in inches."""
    font_size: float

    def characters(self, inches: float) -> int:
        """About how many fit in this length."""
        return max(8, int(inches * _POINTS_PER_INCH / (_CHARACTER_WIDTH * self.font_size)))

    @property
    def line_height(self) -> float:
        """The inches from one name to the next, in a legend or down an axis."""
        return 1.6 * self.font_size / _POINTS_PER_INCH

    @property
    def across(self) -> int:
        """The characters that fit across a panel, beside the numbers on its vertical axis."""
        return self.characters(self.width / self.columns - 0.45)


def series_names(figure: Figure, tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """The figure's series that need a colour, in the order in which they are drawn."""
    names = []
    for panel in figure.panels:
        for layer in filter(is_coloured, panel.layers):
            names += [name for name, _ in series(layer, tables)]
    return list(dict.fromkeys(names))


def text_of(figure: Figure, tables: Mapping[str, pd.DataFrame]) -> str:
    """All that the figure writes, numbers aside."""
    texts = []
    for panel in figure.panels:
        texts += [panel.title, panel.xlabel, panel.ylabel, panel.zlabel, panel.text]
        for layer in panel.layers:
            texts.append(layer.label or "")
            rows = selected_rows(layer, tables)
            for column in filter(None, [layer.x, layer.y, layer.by, layer.note]):
                if holds_text(rows[column]):
                    texts += map(str, rows[column].unique())
    return " ".join(texts)


def render(description: Figure, tables: Mapping[str, pd.DataFrame], look: Look) -> dict[str, bytes]:
    """The figure's files by extension. The same results give the same bytes."""
    layout = _layout(description, look.font_size)
    style: dict[Any, Any] = STYLE | {
        "font.family": look.fonts,
        "font.size": layout.font_size,
        "pdf.fonttype": pdf_font_type(look.fonts),
    }
    with mpl.rc_context(), warnings.catch_warnings(action="ignore", category=UserWarning):
        mpl.rcdefaults()  # a notebook's own style could change a figure's size
        mpl.rcParams.update(style)
        figure = _draw(description, tables, look.styles, layout)
        _settle_layout(figure)
        png = io.BytesIO()
        figure.savefig(png, format="png")
        pdf = io.BytesIO()
        with embedding_only_glyphs():
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}


def _settle_layout(figure: mpl_figure.Figure) -> None:
    """Place the panels once. A figure that keeps a layout engine is drawn twice for each file."""
    FigureCanvasAgg(figure)
    figure.set_dpi(STYLE["savefig.dpi"])
    ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)


def _layout(description: Figure, font_size: float | None) -> _Layout:
    count = len(description.panels)
    columns = min(count, description.columns)
    if count == 4 and columns == 3:
        columns = 2  # leave no panel alone in its row
    width = description.inches_wide
    row_height = description.height or min(0.95 + 0.45 * width / columns, 2.1 if count > 1 else 3.6)
    font_size = font_size or (7 if width / columns < ONE_COLUMN / 1.8 else 8)
    return _Layout(count, columns, math.ceil(count / columns), width, row_height, font_size)


def _draw(
    description: Figure,
    tables: Mapping[str, pd.DataFrame],
    styles: Mapping[str, SeriesStyle],
    layout: _Layout,
) -> mpl_figure.Figure:
    figure = mpl_figure.Figure(layout="constrained")
    canvases = _draw_panels(figure, description, tables, styles, layout)
    legend: dict[str, Artist] = {}
    row_height = layout.row_height
    for canvas in canvases:
        above = _add_notes(canvas, layout)
        _label_axes(canvas, layout, above)
        _add_text(canvas)
        needed = description.height or _height_for_names(canvas, layout)
        row_height = max(row_height, needed + above)
        legend |= canvas.legend

    legend_lines = _add_legend(figure, legend, layout)
    legend_height = layout.line_height * legend_lines
    figure.set_size_inches(layout.width, row_height * layout.rows + legend_height)
    return figure


def _draw_panels(
    figure: mpl_figure.Figure,
    description: Figure,
    tables: Mapping[str, pd.DataFrame],
    styles: Mapping[str, SeriesStyle],
    layout: _Layout,
) -> list[Canvas]:
    """Draw the marks of them all first, since a shared axis has its range only then."""
    canvases: list[Canvas] = []
    black_styles: dict[str, SeriesStyle] = {}
    for index, panel in enumerate(_lettered(description.panels, layout.columns)):
        shared = description.share if canvases else ""
        axes = figure.add_subplot(
            layout.rows,
            layout.columns,
            index + 1,
            sharex=canvases[0].axes if "x" in shared else None,
            sharey=canvases[0].axes if "y" in shared else None,
        )
        canvas = Canvas(axes, panel, styles, black_styles)
        for axis in shared:
            canvas.categories[axis] = canvases[0].categories[axis]
        if "y" in shared and index % layout.columns:
            axes.tick_params(labelleft=False)
        for layer in panel.layers:
            canvas.draw(layer, tables)
        canvases.append(canvas)
    return canvases


def _height_for_names(canvas: Canvas, layout: _Layout) -> float:
    """The inches that a panel needs, with its names listed down it or slanted under it."""
    listed = 0.7 + layout.line_height * len(canvas.categories["y"])
    slanted = [name for name in canvas.axes.get_xticklabels() if name.get_rotation()]
    longest = max((_width_of(name.get_text()) for name in slanted), default=0)
    length = longest * _CHARACTER_WIDTH * layout.font_size / _POINTS_PER_INCH
    drop = length * math.sin(math.radians(_SLANT))
    return max(listed, layout.row_height + max(0, drop - 0.3))


def _lettered(panels: list[Panel], columns: int) -> list[Panel]:
    """Several panels get letters. A label that all of them share stays only on the outer ones."""
    if len(panels) == 1:
        return panels
    shares_xlabel = len({panel.xlabel for panel in panels}) == 1
    shares_ylabel = len({panel.ylabel for panel in panels}) == 1
    lettered = []
    for index, panel in enumerate(panels):
        repeat, letter = divmod(index, len(string.ascii_lowercase))
        mark = string.ascii_lowercase[letter] * (repeat + 1)
        panel = panel.titled(f"({mark}) {panel.title}".strip())
        if shares_xlabel and index + columns < len(panels):
            panel.xlabel = ""
        if shares_ylabel and index % columns:
            panel.ylabel = ""
        lettered.append(panel)
    return lettered


def _add_legend(figure: mpl_figure.Figure, legend: dict[str, Artist], layout: _Layout) -> int:
    """Put it in the grid's empty slot, or else under the panels in rows of even length.

    Return the number of lines that it adds under them.
    """
    if not legend:
        return 0
    handle_and_gap = 6
    slots = layout.rows * layout.columns
    names = [textwrap.fill(name, max(8, layout.across - 2)) for name in legend]
    lines = sum(1 + name.count("\n") for name in names)
    fits_in_a_slot = layout.line_height * lines < layout.row_height
    if layout.panels < slots and fits_in_a_slot:
        slot = figure.add_subplot(layout.rows, layout.columns, slots)
        slot.set_axis_off()
        slot.legend(list(legend.values()), names, loc="center").set_in_layout(False)
        return 0

    room = layout.characters(layout.width)
    names = [textwrap.fill(name, room - handle_and_gap) for name in legend]
    widths = np.array([_width_of(name) + handle_and_gap for name in names])
    for rows in range(1, len(names) + 1):
        columns = math.ceil(len(names) / rows)
        if sum(column.max() for column in np.array_split(widths, columns)) <= room:
            break
    figure.legend(list(legend.values()), names, loc="outside lower center", ncols=columns)
    return rows + sum(name.count("\n") for name in names)


def _width_of(text: str) -> int:
    """In characters, of which an East Asian one counts as two."""
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)


def _add_notes(canvas: Canvas, layout: _Layout) -> float:
    """List them beside the panel or, if that is narrow, above it. Return the inches added above."""
    if not canvas.notes:
        return 0
    handles, texts = zip(*canvas.notes, strict=True)
    entry_width = max(map(len, texts)) + 2
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.06, 1)}
    inches = 0.0
    if layout.across < 3 * entry_width:
        columns = max(1, layout.across // entry_width)
        place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": columns}
        lines = 1 + math.ceil(len(texts) / columns)
        inches = 1.15 * lines * layout.font_size / _POINTS_PER_INCH
    canvas.axes.legend(
        handles,
        texts,
        title=canvas.notes_title,
        fontsize="small",
        title_fontsize="small",
        handlelength=0.8,
        columnspacing=0.8,
        labelspacing=0.25,
        borderaxespad=0.1,
        borderpad=0.1,
        **place,
    )
    return inches


def _add_text(canvas: Canvas) -> None:
    """A legend with no entries finds the emptiest place."""
    if canvas.panel.text:
        axes = canvas.axes
        blank = [Line2D([], [], linestyle="")]
        sizes: dict[str, Any] = {"handlelength": 0, "handletextpad": 0, "borderpad": 0.1}
        over_grid: dict[str, Any] = {"frameon": True, "edgecolor": "none", "framealpha": 0.7}
        axes.add_artist(Legend(axes, blank, [canvas.panel.text], loc="best", **sizes, **over_grid))


def _label_axes(canvas: Canvas, layout: _Layout, inches_above: float) -> None:
    """Set the panel's title, labels, ticks and limits."""
    axes = canvas.axes
    panel = canvas.panel
    gap = mpl.rcParams["axes.titlepad"] + _POINTS_PER_INCH * inches_above
    axes.set_title(textwrap.fill(panel.title, layout.across + 3), pad=gap)
    axes.set_xlabel(textwrap.fill(panel.xlabel, layout.across + 3))
    axes.set_ylabel(textwrap.fill(panel.ylabel, layout.characters(layout.row_height)))
    if panel.xlim:
        axes.set_xlim(panel.xlim)
    if panel.ylim:
        axes.set_ylim(panel.ylim)
    across = layout.across * 3 // 4 if canvas.notes and not inches_above else layout.across
    if "x" in panel.log:
        _set_log_ticks(axes.xaxis, most=max(2, across // 9))
    if "y" in panel.log:
        _set_log_ticks(axes.yaxis, most=7)
    if isinstance(axes.xaxis.get_major_locator(), AutoDateLocator):
        dates = AutoDateLocator(minticks=3, maxticks=max(6, across // 9))
        labels = ConciseDateFormatter(dates, **_DATE_FORMATS)
        axes.xaxis.set(major_locator=dates, major_formatter=labels)
    texts = [PLAIN_NUMBERS(tick) for tick in panel.xticks]
    if texts and len(texts) * (max(map(len, texts)) + 1) <= across:
        axes.set_xticks(panel.xticks, texts)
        axes.set_xticks([], minor=True)
    if names := list(canvas.categories["x"]):
        _set_category_ticks(axes, names, across)
    if names := list(canvas.categories["y"]):
        axes.set_yticks(range(len(names)), names)
        axes.set_ylim(len(names) - 0.5, -0.5)  # the first at the top


def _set_log_ticks(axis: Axis, most: int) -> None:
    low, high = sorted(axis.get_view_interval())
    if high < 1.001 * low:  # one value, up to rounding
        low, high = low / 1.5, high * 1.5
        axis.set_view_interval(low, high)
    ticks = log_ticks(low, high, most)
    axis.set_major_locator(FixedLocator(ticks))
    needs_exponents = any("e" in PLAIN_NUMBERS(tick) for tick in ticks)
    axis.set_major_formatter(_with_power_of_ten if needs_exponents else PLAIN_NUMBERS)
    axis.set_minor_formatter(NullFormatter())


def _with_power_of_ten(value: float, _position: object) -> str:
    """As in 10⁻⁵ and 3×10⁶."""
    digits, _, exponent = f"{value:e}".partition("e")
    power = "10" + str(int(exponent)).translate(_SUPERSCRIPTS)
    return power if float(digits) == 1 else f"{float(digits):g}×{power}"


def log_ticks(low: float, high: float, most: int) -> list[float]:
    """At least two round numbers in the range, and if possible no more than `most`.

    Matplotlib's own choice can be none at all in a small panel.
    """
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    choices = []
    for digits in ((1,), (1, 3), (1, 2, 5)):
        choices.append([digit * 10.0**decade for decade in decades for digit in digits])
    choices += [list(MaxNLocator(count).tick_values(low, high)) for count in (4, 10)]
    within = [[tick for tick in ticks if low <= tick <= high] for ticks in choices]
    logarithmic = [ticks for ticks in within[:3] if 2 <= len(ticks) <= most]
    if logarithmic:
        return logarithmic[-1]
    ticks = next(ticks for ticks in within if len(ticks) >= 2)
    return ticks[:: math.ceil(len(ticks) / most)]


def _set_category_ticks(axes: Axes, names: list[str], characters: int) -> None:
    ticks = range(len(names))
    characters_per_name = max(map(_width_of, names)) + 2
    if len(names) * characters_per_name > characters:
        axes.set_xticks(ticks, names, rotation=_SLANT, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(ticks, names)
    axes.set_xlim(-0.6, len(names) - 0.4)
    axes.grid(False, axis="x")
