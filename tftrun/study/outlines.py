"""What cells will record, found without playing them."""

from collections.abc import Iterable

import numpy as np

from tftrun.engine.block import Block
from tftrun.report.declaration_checks import Outline, Recorded
from tftrun.store.cell import Cell, Config, digest, settings


def outlines(cells: Iterable[Cell]) -> list[Outline]:
    """Cells with the same world, metrics and classes are taken to record the same."""
    known: dict[str, Recorded] = {}
    found = []
    for cell in cells:
        config = cell.config
        classes = [spec["_target_"] for spec in config.specs()]
        kind = digest([classes, config.env, config.metrics])
        if kind not in known:
            known[kind] = _recorded(config)
        found.append(Outline(cell, settings(config.model_dump()), known[kind]))
    return found


def _recorded(config: Config) -> Recorded:
    """Ask the metrics for the columns of a run whose gauges have stayed at 0."""
    accumulator = Block(config.model_copy(update={"log": 0}), range(1)).accumulator
    try:
        with np.errstate(all="ignore"):
            columns = list(accumulator.measurements().rows[0])
    except Exception:  # a user's metric may need real values; if it is faulty, its cell will say so
        return Recorded([], accumulator.curve_names, may_have_more=True)
    may_have_more = any(metric.has_run_columns for metric in accumulator.metrics)
    return Recorded(columns, accumulator.curve_names, may_have_more)
