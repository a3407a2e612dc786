"""Power laws through the lines of a figure, with their exponents."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from tftrun.report.labels import listed
from tftrun.report.names import add_table, print_table
from tftrun.stats.intervals import Estimate
from tftrun.stats.power_law import PowerLaw, fit_power_law
from tftrun.store.findings import Findings, Layer
from tftrun.store.stored_cell import StoredCell

_METHOD = (
    "least squares on the logarithms. The 95% interval of an exponent allows for the runs' noise, "
    "and not for any bend in the points."
)
_POINTS_ON_A_FIT = 32


def add_fits(
    findings: Findings,
    means: Layer,
    points: Iterable[tuple[str, str, StoredCell]],
    key: str,
    column: str,
) -> tuple[list[Layer], str]:
    """Fit the cells of each world and agent, and print the table of exponents.

    Returns the layers that take the place of `means`, and sentences for the figure's caption.
    """
    lines = defaultdict(list)
    for world, agent, cell in points:
        lines[world, agent].append(cell)

    exponents = []
    curves = []
    unfitted = []
    for (world, agent), cells in lines.items():
        law = _fit(cells, key, column)
        if law is None:
            unfitted.append(agent)
            continue
        names = {"world": world, "agent": agent}
        exponents.append(names | law.exponent.columns("exponent") | {"factor": law.factor})
        values = [cell[key] for cell in cells]
        x = np.geomspace(min(values), max(values), _POINTS_ON_A_FIT)
        fitted = {"x": x, "y": law.factor * x**law.exponent.mean, "Exponent": _text(law.exponent)}
        curves.append(pd.DataFrame(names | fitted))

    caption = ""
    if unfitted:
        caption = f" Not fitted, for want of two points or of all above 0: {listed(unfitted)}."
    if not curves:
        return [means], caption
    about = f"{column} ≈ factor · {key}^exponent, by {_METHOD}"
    print_table(findings, f"exponents_{key}", pd.DataFrame(exponents), about)
    name = add_table(findings, f"fits_{key}", pd.concat(curves))
    fits = Layer(mark="line", table=name, x="x", y="y", by="agent", note="Exponent")
    layers = [means.model_copy(update={"mark": "points"}), fits]
    return layers, f" The lines are power laws, fitted by {_METHOD}{caption}"


def _fit(cells: list[StoredCell], key: str, column: str) -> PowerLaw | None:
    x = np.array([cell[key] for cell in cells], dtype=float)
    law = fit_power_law(x, [cell.runs[column].to_numpy() for cell in cells])
    if law and any(cell.summary.replayed for cell in cells):
        # All runs replay one recording, so their spread would understate the uncertainty.
        return law._replace(exponent=Estimate(law.exponent.mean, -math.inf, math.inf))
    return law


def _text(exponent: Estimate) -> str:
    """To two decimals, so that a panel's exponents line up. The radius is rounded up."""
    radius = exponent.high - exponent.mean
    if not math.isfinite(radius):
        return f"{exponent.mean:z.2f}"
    return f"{exponent.mean:z.2f} ± {math.ceil(round(100 * radius, 6)) / 100:.2f}"
