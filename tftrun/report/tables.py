"""Tables as people read them, and as files for a paper. Text stays text in each format."""

import math
import re
import textwrap
from typing import NamedTuple

import numpy as np
import pandas as pd

from tftrun.report.latex import escaped
from tftrun.stats.intervals import Estimate

P_VALUE = "p (Holm)"
"""The column of p-values, in any table."""
_LEAST_P_SHOWN = 0.001
_ABSENT = "–"
_HEADING_WIDTH = 24
"""In characters. A longer heading is wrapped in LaTeX, at its spaces."""


class Entry(NamedTuple):
    """What one cell of a printed table shows."""

    text: str
    bold: bool = False
    stars: str = ""


class Printed(NamedTuple):
    """A table, laid out."""

    header: list[str]
    rows: list[list[Entry]]
    is_numeric: list[bool]
    """By column."""
    data: pd.DataFrame
    """What it was made from, with every digit."""


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Every value as text. Columns `x`, `x_low` and `x_high` become one, `x ± radius`."""
    columns = {}
    interval_ends = set()
    for name in table:
        if name in interval_ends:
            continue
        ends = [f"{name}_low", f"{name}_high"]
        if all(end in table for end in ends):
            columns[name] = _estimate_texts(table[[name, *ends]])
            interval_ends.update(ends)
        else:
            columns[name] = [_text(value, is_p=name == P_VALUE) for value in table[name]]
    return pd.DataFrame(columns)


def _estimate_texts(columns: pd.DataFrame) -> list[str]:
    estimates = [Estimate(*row) for row in columns.to_numpy(dtype=float)]
    return ["" if pd.isna(estimate.mean) else str(estimate) for estimate in estimates]


def _aligned_texts(columns: pd.DataFrame) -> list[str]:
    """With the same decimals: enough for two figures of the middle radius, and one of the least."""
    means, lows, highs = columns.to_numpy(dtype=float).T
    radii = (highs - lows) / 2
    real = radii[np.isfinite(radii) & (radii > 1e-12 * np.abs(means))]
    if not len(real) or real.min() < 1e-6 or real.max() > 1e6:
        return _estimate_texts(columns)
    decimals = -math.floor(min(np.log10(np.median(real)) - 1, np.log10(real.min()), 0))
    texts = []
    for mean, radius in zip(means, radii, strict=True):
        interval = f" ± {radius:.{decimals}f}" if np.isfinite(radius) else ""
        texts.append("" if np.isnan(mean) else f"{mean:z.{decimals}f}{interval}")
    return texts


def _text(value: object, is_p: bool) -> str:
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return str(value)
    if is_p and value < _LEAST_P_SHOWN:
        return f"< {_LEAST_P_SHOWN}"
    return f"{value:.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.3g}"


def plain(table: pd.DataFrame) -> Printed:
    """A row for each of the table's."""
    shown = readable(table)
    rows = [[Entry(text) for text in row] for row in shown.to_numpy().tolist()]
    is_numeric = [pd.api.types.is_numeric_dtype(table[name]) for name in shown]
    return Printed(list(map(str, shown)), rows, is_numeric, table)


def crossed(scoreboard: pd.DataFrame, down: str) -> Printed:
    """A scoreboard as agents × worlds. `down` is "agent" or "world": what a row is."""
    across = "world" if down == "agent" else "agent"
    entries = {}
    for _, world in scoreboard.groupby("world"):
        texts = _aligned_texts(world[["mean", "mean_low", "mean_high"]])
        for text, row in zip(texts, world.to_dict("records"), strict=True):
            entry = Entry(text, row["best"], row["stars"]) if text else Entry(_ABSENT)
            entries[row[down], row[across]] = entry
    columns = list(scoreboard[across].unique())
    rows = [
        [Entry(name), *(entries[name, column] for column in columns)]
        for name in scoreboard[down].unique()
    ]
    return Printed([down.capitalize(), *columns], rows, [False] + [True] * len(columns), scoreboard)


def export(table: Printed) -> dict[str, bytes]:
    """The table's files by extension. Only the CSV keeps every digit."""
    sheet = table.data.map(_no_formula).rename(columns=_no_formula)
    return {
        "md": _markdown(table).encode(),
        "tex": _latex(table).encode(),
        "csv": sheet.to_csv(index=False).encode("utf-8-sig"),  # Excel needs the byte-order mark
    }


def _no_formula(value: object) -> object:
    """A leading quote keeps a spreadsheet from running text as a formula."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value


def _markdown(table: Printed) -> str:
    def cell(entry: Entry) -> str:
        text = " ".join(f"{entry.text}{entry.stars}".split())
        text = re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", text)
        return f"**{text}**" if entry.bold else text

    header = [cell(Entry(name)) for name in table.header]
    rule = ["---:" if is_numeric else "---" for is_numeric in table.is_numeric]
    body = [list(map(cell, row)) for row in table.rows]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])


def _latex(table: Printed) -> str:
    """A `tabular` that needs no package."""

    radii = [[entry.text.partition(" ± ")[2] for entry in row] for row in table.rows]
    widest_radii = [max(map(len, column)) for column in zip(*radii, strict=True)]

    def cell(entry: Entry, widest_radius: int) -> str:
        # Without the braces, the previous row's \\ would take a leading [ or * as its option.
        text = "{" + escaped(entry.text) + "}"
        if entry.bold:
            text = rf"{{\boldmath\textbf{text}}}"
        if entry.stars:  # they hang in the gap after the column, so that the numbers stay in line
            text += rf"\rlap{{$^{{{entry.stars}}}$}}"
        radius = entry.text.partition(" ± ")[2]
        if radius and len(radius) < widest_radius:
            text += rf"\phantom{{{'0' * (widest_radius - len(radius))}}}"
        return text

    def heading(name: str, is_numeric: bool) -> str:
        lines = ["{" + escaped(line) + "}" for line in _wrapped(name)]
        stacked = r"\\".join(lines)
        return rf"\shortstack[{'r' if is_numeric else 'l'}]{{{stacked}}}" if lines[1:] else stacked

    has_stars = any(entry.stars for row in table.rows for entry in row)
    number = r"r@{\hspace{2.3em}}" if has_stars else "r"
    columns = "".join(number if is_numeric else "l" for is_numeric in table.is_numeric)
    header = " & ".join(map(heading, table.header, table.is_numeric)) + r" \\"
    body = [" & ".join(map(cell, row, widest_radii)) + r" \\" for row in table.rows]
    rule = r"\noalign{\smallskip}\hline\noalign{\smallskip}"
    lines = [rf"\begin{{tabular}}{{{columns}}}", rule, header, rule, *body, rule, r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def _wrapped(heading: str) -> list[str]:
    lines = textwrap.wrap(heading, _HEADING_WIDTH, break_long_words=False, break_on_hyphens=False)
    return lines or [""]
