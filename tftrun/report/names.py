"""Names for a report's tables and figures, which are also the names of their files."""

import re
from collections.abc import Iterable

import pandas as pd

from tftrun.store.findings import Figure, Findings

_LONGEST = 60


def safe_name(text: str) -> str:
    """The text as a short name of ASCII letters, digits, underscores and hyphens."""
    return re.sub(r"[^\w-]|^-", "_", text, flags=re.ASCII)[:_LONGEST] or "_"


def unused_name(name: str, taken: Iterable[str]) -> str:
    """The name, with a number added if it is taken. Case is ignored, as some file systems do."""
    in_use = {each.lower() for each in taken}
    candidate = name
    number = 1
    while candidate.lower() in in_use:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def add_figure(findings: Findings, text: str, figure: Figure) -> None:
    """Add a figure, under a safe name that none of the others has."""
    figures = findings.analysis.figures
    figure.name = unused_name(safe_name(text), [other.name for other in figures])
    figures.append(figure)


def add_table(findings: Findings, text: str, table: pd.DataFrame) -> str:
    """Add a table for figures to draw on, without replacing another. Return the name it got."""
    name = safe_name(text)
    if name in findings.tables and findings.tables[name].equals(table):
        return name
    name = unused_name(name, findings.tables)
    findings.table(name, table)
    return name


def print_table(findings: Findings, text: str, table: pd.DataFrame, caption: str) -> str:
    """Add a table for the report to print, without replacing another. Return the name it got."""
    name = unused_name(safe_name(text), findings.tables)
    findings.table(name, table, caption)
    return name
