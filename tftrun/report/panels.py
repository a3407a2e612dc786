"""What the figures of overviews, studies and diagnoses have in common."""

from collections.abc import Iterable

from tftrun.store.findings import Layer, Panel

MOST_PANELS = 12
MOST_LINES = 8
"""What a figure can show legibly. The tables hold everything."""

OPTIMUM = Layer(mark="line", table="optimum", x="step", y="mean", label="Optimum", reference=True)


def curve_panel(table: str, ylabel: str, *more: Layer, by: str = "agent") -> Panel:
    """Means against the step, from a table of `StoredCell.curve`s."""
    line = Layer(mark="line", table=table, x="step", y="mean", by=by)
    return Panel(xlabel="Step", ylabel=ylabel, layers=[line, *more])


def facets(panel: Panel, column: str, values: Iterable[str]) -> list[Panel]:
    """A copy of the panel for the rows with each value, titled by it."""
    return [panel.titled(value).of(**{column: value}) for value in values]
