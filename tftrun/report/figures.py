"""Lays out a figure from its description, and renders it as PDF and PNG."""

import io
import math
import textwrap
import warnings
from collections.abc import Mapping
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib import figure as mpl_figure
from matplotlib.ticker import LogLocator, NullFormatter

from tftrun.report.marks import PLAIN_NUMBERS, Canvas, is_coloured, series
from tftrun.report.palette import Look
from tftrun.store.findings import Figure

STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "lines.markersize": 4,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals reject Type 3 fonts
    "text.parse_math": False,  # a `$` in a user's label is a dollar sign
    "text.usetex": False,
    "savefig.dpi": 200,
}


def series_names(figure: Figure, tables: Mapping[str, pd.DataFrame]) -> list[str]:
    layers = (layer for panel in figure.panels for layer in panel.layers if is_coloured(layer))
    return list(dict.fromkeys(name for layer in layers for name, _ in series(layer, tables)))


def render(
    description: Figure, tables: Mapping[str, pd.DataFrame], looks: Mapping[str, Look]
) -> dict[str, bytes]:
    """The figure's files by extension. The same results give the same bytes."""
    with mpl.rc_context(STYLE), warnings.catch_warnings(action="ignore", category=UserWarning):
        figure = _draw(description, tables, looks)
        files = {}
        for extension, metadata in (("png", {}), ("pdf", {"CreationDate": None})):
            buffer = io.BytesIO()
            figure.savefig(buffer, format=extension, metadata=metadata)
            figure.set_layout_engine("none")  # the first file has settled the layout
            files[extension] = buffer.getvalue()
    return files


def _draw(
    description: Figure, tables: Mapping[str, pd.DataFrame], looks: Mapping[str, Look]
) -> mpl_figure.Figure:
    count = len(description.panels)
    columns = 2 if count == 4 and description.columns == 3 else min(count, description.columns)
    rows = math.ceil(count / columns)
    width, height = {1: (5.6, 3.4), 2: (7.6, 2.9)}.get(columns, (3.1 * columns, 2.6))
    figure = mpl_figure.Figure(layout="constrained")
    legend: dict[str, Any] = {}
    inks: dict[str, Look] = {}
    for at, panel in enumerate(description.panels, 1):
        canvas = Canvas(figure.add_subplot(rows, columns, at), panel, looks, inks)
        for layer in panel.layers:
            canvas.draw(layer, tables)
        _dress(canvas, int(11.5 * width / columns))
        legend |= canvas.legend

    names = [textwrap.fill(name, int(12 * width)) for name in legend]
    across = max(1, min(len(names), int(13 * width / (max(map(len, names), default=0) + 8))))
    if names:
        figure.legend(list(legend.values()), names, loc="outside lower center", ncols=across)
    figure.set_size_inches(width, height * rows + 0.2 * math.ceil(len(names) / across))
    return figure


def _dress(canvas: Canvas, characters: int) -> None:
    axes, panel = canvas.axes, canvas.panel
    axes.set(title=textwrap.fill(panel.title, characters), xlabel=panel.xlabel, ylabel=panel.ylabel)
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        if name in panel.log:
            low, high = axis.get_view_interval()
            axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 120 * low else (1,)))
            axis.set_major_formatter(PLAIN_NUMBERS)
            axis.set_minor_formatter(NullFormatter())
    if panel.ylim:
        axes.set_ylim(panel.ylim)
    if names := list(canvas.categories):
        crowded = len(names) * (max(map(len, names)) + 2) > characters
        slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(range(len(names)), names, **(slant if crowded else {}))
        axes.set_xlim(-0.6, len(names) - 0.4)
        axes.grid(False, axis="x")
