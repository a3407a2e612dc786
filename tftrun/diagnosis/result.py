"""A finished diagnosis, as Python, JSON and text."""

import json
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic_core import to_json

from tftrun.report.page import write_report
from tftrun.store.loading import load

_NOT_IN_JSON = {"in_json": False}


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """What `tftrun.diagnose` found. Printing it gives the command's output.

    Attributes
    ----------
    shape : str
        "series", "wide", "long", "counts" or "log".
    arms : list of str
        Their names.
    roles : dict
        The role of every column.
    lower_is_better : bool
        Values are given as the file has them, either way.
    remarks : list of str
        What was left out, filled in or assumed while reading.
    recommendation : dict
        `arm` is the arm that is clearly best now, `agent` the setting of a learner that clearly
        beats a fixed arm, and `reason` says why. Either of the first two may be None.
    estimates : dict
        For each arm, its `value` over the whole file, between `low` and `high` at 95%. A log with
        known chances adds `doubly_robust`, likewise, and `effective_size`.
    now : dict or None
        What the recommendation rests on: the first `row` that counts and its `time`, the `leader`,
        each arm's value in `values`, and in `behind` each other arm's gap to the leader.
    changes : list of dict
        The `arm`, the first `row` of its new level, that row's `time`, and the level `before` and
        `after`. Rows count from 1 in time order.
    periods : list of dict
        The `arm`, and the period in `steps` and as a `duration`.
    learners : list of dict
        The `name`, the `setting`, and the `gains` a step over each fixed arm, the best first.
    tables : dict of str to DataFrame
        The report's tables, such as "estimates", "learners" and "arms".
    folder : Path
        Where the diagnosis is stored.
    paragraphs : list of str or DataFrame
        The text and the tables that are printed, in order.

    Examples
    --------
    >>> import pandas as pd, tftrun
    >>> counts = pd.DataFrame({"variant": ["A", "B"], "visitors": 1000, "conversions": [50, 90]})
    >>> tftrun.diagnose(counts).to_dict()["estimates"]["B"]["value"]
    0.09
    """

    shape: str
    arms: list[str]
    roles: dict[str, str]
    lower_is_better: bool
    remarks: list[str]
    recommendation: dict[str, str | None]
    estimates: dict[str, dict[str, Any]]
    now: dict[str, Any] | None
    changes: list[dict[str, Any]]
    periods: list[dict[str, Any]]
    learners: list[dict[str, Any]]
    tables: dict[str, pd.DataFrame] = field(metadata=_NOT_IN_JSON)
    folder: Path = field(metadata=_NOT_IN_JSON)
    paragraphs: list[str | pd.DataFrame] = field(metadata=_NOT_IN_JSON)

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints: all but the last three attributes. An unbounded end of an
        interval is None."""
        names = [each.name for each in fields(self) if each.metadata != _NOT_IN_JSON]
        found = {name: getattr(self, name) for name in names}
        return json.loads(to_json(found, inf_nan_mode="null"))

    def report(self) -> Path:
        """Draw the figures, and return the path of report.html."""
        return write_report(load(self.folder), self.folder).page

    def __repr__(self) -> str:
        texts = [
            each if isinstance(each, str) else each.to_string(index=False)
            for each in self.paragraphs
        ]
        return "\n\n".join(texts)
