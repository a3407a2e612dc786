"""What a command prints when its cells are stored."""

import shlex
from pathlib import Path

from tftrun.cli.terminal import print_table
from tftrun.report.labels import metric_labels, row_labels
from tftrun.runners.execute import Tally
from tftrun.store.results import Results
from tftrun.store.stored_cell import StoredCell


def print_summary(results: Results, tally: Tally, out: Path) -> None:
    if results.claims.empty:
        _print_cells(Results(cell for cell in results if not cell.entry.tuning))
    else:
        claims = results.claims[["id", "verdict", "measured"]]
        print_table(["claim", "verdict", "measured"], claims.to_numpy().tolist())
    for notice in tally.notices:
        print(f"\n{notice}")
    print(f"\n{len(tally.computed)} cells computed, {len(tally.reused)} reused. For the figures:")
    print(f"  tftrun report {shlex.quote(str(out))}")


def _print_cells(results: Results) -> None:
    metrics = list(metric_labels(results))
    rows = [
        [label, *(_estimate_text(cell, metric) for metric in metrics)]
        for cell, label in zip(results, row_labels(results), strict=True)
    ]
    if len(rows) == 1:
        label, *estimates = rows[0]
        print(label)
        print_table(["metric", "mean ± 95%"], zip(metrics, estimates, strict=True))
    else:
        print_table(["cell (mean ± 95%)", *metrics], rows, numbers=True)


def _estimate_text(cell: StoredCell, metric: str) -> str:
    return str(cell.estimate(metric)) if metric in cell.summary.metrics else ""
