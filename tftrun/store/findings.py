"""What an analysis stores: claims, tidy tables, and descriptions of figures over those tables."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import pyarrow as pa
from pydantic import BaseModel
from pydantic_core import to_json

from tftrun.store.files import (
    FORMAT,
    Name,
    json_bytes,
    parquet_bytes,
    read_model,
    read_table,
)

Verdict = Literal["holds", "fails", "depends", "inconclusive"]


class Claim(BaseModel):
    id: str
    claim: str
    stated: str
    measured: str
    interval: tuple[float, float] | None
    """The 95% interval of the quantity that the rule names, where there is one."""
    rule: str
    verdict: Verdict


class Layer(BaseModel):
    """Marks drawn from the columns of a table.

    If the table has columns named as `y` with `_low` and `_high`, they are drawn as its interval.
    """

    mark: Literal[
        "line", "points", "faint", "bars", "hline", "vline", "heatmap", "tiles", "contour"
    ]
    table: Name
    x: str | None = None
    y: str | None = None
    z: str | None = None
    """The colour of a heat map, the field whose zero is the contour, or what splits faint lines."""
    by: str | None = None
    """One coloured series for each value. A value keeps its colour throughout a report."""
    where: dict[str, Any] = {}
    label: str | None = None
    reference: bool = False
    """Theory rather than measurement: drawn with dashes."""

    def of(self, **where: Any) -> "Layer":
        """The same marks, for the rows that have these values."""
        return self.model_copy(update={"where": self.where | where})


class Panel(BaseModel):
    layers: list[Layer]
    title: str = ""
    xlabel: str = ""
    ylabel: str = ""
    zlabel: str = ""
    log: Literal["", "x", "y", "xy", "z", "xyz"] = ""
    ylim: tuple[float, float] | None = None
    zlim: tuple[float, float] | None = None

    def titled(self, title: str) -> "Panel":
        return self.model_copy(update={"title": title})

    def of(self, **where: Any) -> "Panel":
        """The same panel, for the rows that have these values."""
        return self.model_copy(update={"layers": [layer.of(**where) for layer in self.layers]})


class Figure(BaseModel):
    name: Name
    caption: str
    panels: list[Panel]
    columns: int = 3


class Analysis(BaseModel):
    """studies/<name>/analysis.json"""

    format: int = FORMAT
    title: str
    command: str | None = None
    """What reproduces it, where no cell says so."""
    summary: list[str] = []
    """The findings in words, most important first."""
    claims: list[Claim] = []
    figures: list[Figure] = []
    captions: dict[Name, str] = {}
    """The tables to print, with their captions."""
    tables: list[Name] = []


@dataclass
class Findings:
    analysis: Analysis
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    documents: dict[str, Any] = field(default_factory=dict)
    """Further JSON files for the top of the results folder, by name. A NaN becomes null."""

    def table(self, name: str, rows: Any) -> pd.DataFrame:
        """Add a table for figures to draw on, from anything that pandas takes."""
        self.tables[name] = pd.DataFrame(rows)
        return self.tables[name]

    def stack(self, name: str, tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
        """Add a table made of others."""
        return self.table(name, pd.concat(tables, ignore_index=True))

    def draw(self, name: str, caption: str, *panels: Panel, columns: int = 3) -> None:
        figure = Figure(name=name, caption=caption, panels=list(panels), columns=columns)
        self.analysis.figures.append(figure)

    def claim(self, *claims: Claim) -> None:
        self.analysis.claims += claims

    def say(self, finding: str) -> None:
        self.analysis.summary.append(finding)

    def show(self, name: str, rows: Any, caption: str) -> None:
        """Add a table that the report prints."""
        self.table(name, rows)
        self.analysis.captions[name] = caption


def findings_files(out: Path, study: str, findings: Findings) -> Iterator[tuple[Path, bytes]]:
    folder = out / "studies" / study
    for name, frame in findings.tables.items():
        table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
        yield folder / f"{name}.parquet", parquet_bytes(table)
    for name, document in findings.documents.items():
        yield out / name, json_bytes(json.loads(to_json(document, inf_nan_mode="null")))
    analysis = findings.analysis.model_copy(update={"tables": list(findings.tables)})
    yield folder / "analysis.json", json_bytes(analysis.model_dump(mode="json"))


def read_analysis(out: Path, study: str) -> Analysis:
    return read_model(out / "studies" / study / "analysis.json", Analysis)


def read_findings(out: Path, study: str) -> Findings:
    analysis = read_analysis(out, study)
    folder = out / "studies" / study
    return Findings(analysis, {t: read_table(folder / f"{t}.parquet") for t in analysis.tables})
