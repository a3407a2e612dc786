"""What an analysis stores: claims, tidy tables, and descriptions of figures over those tables."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
import pyarrow as pa
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from pydantic_core import to_json

from tftrun.stats.verdicts import Verdict
from tftrun.store.claims import Claim, JudgedClaim, judge
from tftrun.store.declaration import ONE_COLUMN, TWO_COLUMNS, Width
from tftrun.store.files import FORMAT, Name, json_bytes, read_model
from tftrun.store.parquet import parquet_bytes, read_table

_NAME = TypeAdapter(Name)


class Layer(BaseModel):
    """Marks drawn from the columns of one of the findings' tables.

    If the table has columns named as `y` with `_low` and `_high`, they are drawn as its interval.
    Points with text in `y` and numbers in `x` are listed down the panel, with the interval of `x`.

    Parameters
    ----------
    mark : str
        "line", "points" or "bars" of `y` against `x`; "faint", a thin line for each value of `z`;
        "hline" at each `y`, or "vline" at each `x`; "heatmap" of `z` on numeric axes, or "tiles"
        with a square for each pair of values; or "contour", the line where `z` is zero.
    table : str
        The name that was given to `Findings.table`.
    x, y, z : str, optional
        The columns that the mark reads.
    by : str, optional
        A column that splits the rows into coloured series. A value keeps its colour throughout a
        report.
    where : dict, optional
        Draw only the rows that have these values in these columns.
    label : str, optional
        The legend's entry for a layer without `by`.
    reference : bool, default False
        Whether it shows theory rather than measurement. It is then dashed.
    markers : bool, default False
        Whether a long line gets a few markers, which tell it from the others without colour.
    note : str, optional
        A column with a short text for each series, such as a fitted value. The panel lists them
        under the column's name.

    Examples
    --------
    >>> from tftrun.study import Layer
    >>> points = Layer(mark="points", table="regrets", x="agent", y="regret", by="agent")
    >>> points.of(world="Jumps").where
    {'world': 'Jumps'}
    """

    mark: Literal[
        "line", "points", "faint", "bars", "hline", "vline", "heatmap", "tiles", "contour"
    ]
    table: Name
    x: str | None = None
    y: str | None = None
    z: str | None = None
    by: str | None = None
    where: dict[str, object] = {}
    label: str | None = None
    reference: bool = False
    markers: bool = False
    note: str | None = None

    def of(self, **where: object) -> "Layer":
        """Return the same marks, for only some of the rows.

        Parameters
        ----------
        **where
            The value that each of these columns must have.
        """
        return self.model_copy(update={"where": self.where | where})


class Panel(BaseModel):
    """One pair of axes in a figure.

    Parameters
    ----------
    layers : list of Layer
        What to draw, in order.
    title, xlabel, ylabel : str, optional
        The text above it and on its axes.
    zlabel : str, optional
        The text on the colour bar of a heat map.
    log : {"", "x", "y", "xy", "z", "xyz"}, default ""
        Which scales are logarithmic.
    xlim, ylim, zlim : (float, float), optional
        The range of each axis, and of the colours. By default they fit the data.
    xticks : list of float, optional
        The numbers to mark on the horizontal axis.
    text : str, optional
        A few lines, such as a fit's statistics, for wherever the panel has most room.

    Examples
    --------
    >>> from tftrun.study import Layer, Panel
    >>> line = Layer(mark="line", table="gains", x="alpha", y="regret")
    >>> panel = Panel(xlabel="Gain", ylabel="Regret", log="x", layers=[line])
    >>> panel.of(world="Jumps").layers[0].where
    {'world': 'Jumps'}
    """

    layers: list[Layer]
    title: str = ""
    xlabel: str = ""
    ylabel: str = ""
    zlabel: str = ""
    log: Literal["", "x", "y", "xy", "z", "xyz"] = ""
    xlim: tuple[float, float] | None = None
    ylim: tuple[float, float] | None = None
    zlim: tuple[float, float] | None = None
    xticks: list[float] = []
    text: str = ""

    def titled(self, title: str) -> "Panel":
        """Return the same panel under another title.

        Parameters
        ----------
        title : str
            The text above it.
        """
        return self.model_copy(update={"title": title})

    def of(self, **where: object) -> "Panel":
        """Return the same panel, for only some of the rows of each layer.

        Parameters
        ----------
        **where
            The value that each of these columns must have.
        """
        return self.model_copy(update={"layers": [layer.of(**where) for layer in self.layers]})


class Figure(BaseModel):
    """A figure as it is stored. `Findings.draw` describes the fields."""

    name: Name
    caption: str
    panels: list[Panel]
    columns: Annotated[int, Field(ge=1)] = 3
    width: Width | None = None
    height: Annotated[float, Field(ge=0.8, le=12)] | None = None
    share: Literal["", "x", "y", "xy"] = ""

    @property
    def inches_wide(self) -> float:
        is_narrow = min(len(self.panels), self.columns) == 1
        return self.width or (ONE_COLUMN if is_narrow else TWO_COLUMNS)


class Analysis(BaseModel):
    """studies/<name>/analysis.json"""

    format: int = FORMAT
    title: str
    command: str | None = None
    """What reproduces it, where no cell says so."""
    summary: list[str] = []
    """The findings in words, most important first."""
    claims: list[JudgedClaim] = []
    figures: list[Figure] = []
    captions: dict[Name, str] = {}
    """The tables to print, with their captions."""
    tables: list[Name] = []


class Findings:
    """What a study found: sentences, claims, tables and figures.

    They are stored as data, so `tftrun report` draws them without running the study's code.

    Parameters
    ----------
    title : str
        The heading of the study's part of the report.

    Attributes
    ----------
    analysis
        What goes into analysis.json: the `title`, `summary`, `claims`, `figures` and `captions`.
    tables : dict of str to DataFrame
        Every table, by name.
    documents : dict
        Further JSON files for the top of the results folder, by file name. A NaN becomes null.

    Examples
    --------
    >>> from tftrun.study import Below, Claim, Estimate, Findings
    >>> findings = Findings("My paper")
    >>> wins = Claim("paper.wins", "Mine has less regret than UCB.", rule=Below("the ratio", 1))
    >>> ratio = Estimate(0.8, 0.7, 0.9)
    >>> findings.claim(wins, ratio)
    'holds'
    >>> findings.table("ratios", [{"rival": "UCB"} | ratio.columns("ratio")], "Against UCB.")
      rival  ratio  ratio_low  ratio_high
    0   UCB    0.8        0.7         0.9
    """

    def __init__(self, title: str) -> None:
        self.analysis = Analysis(title=title)
        self.tables: dict[str, pd.DataFrame] = {}
        self.documents: dict[str, object] = {}
        self.scoreboards: dict[str, str] = {}  # the report's own: what a row of each one is

    def say(self, sentence: str) -> None:
        """Add to the summary that opens the report.

        Parameters
        ----------
        sentence : str
            One finding, in plain text. Give the most important first.
        """
        self.analysis.summary.append(sentence)

    def claim(self, claim: Claim, evidence: object = None, *, remark: str = "") -> Verdict:
        """Judge a claim by its rule, and add it to the report and to claims.json.

        Parameters
        ----------
        claim : Claim
            What is claimed, by whom, and how it is judged.
        evidence : Estimate, float, dict or tuple
            What was measured, in the form that the claim's rule takes.
        remark : str, optional
            Sentences to print after the measurement.

        Returns
        -------
        Verdict
            What the rule gave.
        """
        if any(claim.id == earlier.id for earlier in self.analysis.claims):
            raise ValueError(f"the claim {claim.id} is judged twice; give each claim its own id")
        judged = judge(claim, evidence, remark)
        self.analysis.claims.append(judged)
        return judged.verdict

    def table(self, name: str, rows: object, caption: str | None = None) -> pd.DataFrame:
        """Add a table for figures to draw on. With a caption, the report prints it too.

        Parameters
        ----------
        name : str
            The name of its file: letters, digits, `_` and `-`.
        rows : DataFrame, iterable of dict, or dict of columns
            Anything that `pandas.DataFrame` takes.
        caption : str, optional
            The text to print with it. A printed table is also written as CSV, Markdown and LaTeX.

        Returns
        -------
        DataFrame
            The table.
        """
        try:
            _NAME.validate_python(name)
        except ValidationError:
            raise ValueError(
                f"a table cannot be called {name!r}: use letters, digits, '_' and '-'"
            ) from None
        self.tables[name] = pd.DataFrame(rows)
        if caption is not None:
            self.analysis.captions[name] = caption
        return self.tables[name]

    def stack(self, name: str, tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
        """Add a table that holds the rows of several, such as the curves of several cells.

        Parameters
        ----------
        name : str
            As for `table`.
        tables : iterable of DataFrame
            The parts, in order.

        Returns
        -------
        DataFrame
            The table.
        """
        return self.table(name, pd.concat(tables, ignore_index=True))

    def draw(
        self,
        name: str,
        caption: str,
        *panels: Panel,
        columns: int = 3,
        share: Literal["", "x", "y", "xy"] = "",
        width: float | None = None,
        height: float | None = None,
    ) -> None:
        """Add a figure. Several panels get letters, and one legend.

        Parameters
        ----------
        name : str
            The name of its files: letters, digits, `_` and `-`.
        caption : str
            The text to print with it.
        *panels : Panel
            Its panels, row by row.
        columns : int, default 3
            The most panels in a row.
        share : {"", "x", "y", "xy"}, default ""
            The axes that have one range in all panels, so that those can be compared.
        width : float, optional
            In inches, as printed. By default it is a journal's column, 3.3, for one panel in a
            row, and its page, 6.9, for more.
        height : float, optional
            That of each row of panels, in inches. By default it follows from their width.
        """
        figure = Figure(
            name=name,
            caption=caption,
            panels=list(panels),
            columns=columns,
            share=share,
            width=width,
            height=height,
        )
        self.analysis.figures.append(figure)


def findings_from(analysis: Analysis, tables: Mapping[str, pd.DataFrame]) -> Findings:
    """Findings that start as a copy of these, and can be added to without changing them."""
    findings = Findings(analysis.title)
    findings.analysis = analysis.model_copy(deep=True)
    findings.tables = dict(tables)
    return findings


def findings_files(out: Path, study: str, findings: Findings) -> Iterator[tuple[Path, bytes]]:
    """The path and the content of each file that stores these findings."""
    folder = out / "studies" / study
    for name, frame in findings.tables.items():
        table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
        yield folder / f"{name}.parquet", parquet_bytes(table)
    for name, document in findings.documents.items():
        without_nans = json.loads(to_json(document, inf_nan_mode="null"))
        yield out / name, json_bytes(without_nans)
    analysis = findings.analysis.model_copy(update={"tables": list(findings.tables)})
    yield folder / "analysis.json", json_bytes(analysis.model_dump(mode="json"))


def read_analysis(out: Path, study: str) -> Analysis:
    return read_model(out / "studies" / study / "analysis.json", Analysis)


def read_findings(out: Path, study: str) -> Findings:
    analysis = read_analysis(out, study)
    folder = out / "studies" / study
    tables = {name: read_table(folder / f"{name}.parquet") for name in analysis.tables}
    return findings_from(analysis, tables)
