"""What the engine measured for a cell, and its three tables."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tftrun.part import Array


@dataclass
class Measurements:
    """The results of consecutive runs."""

    rows: list[dict[str, Array]]
    """The per-run columns, a block at a time."""
    steps: NDArray[np.int64]
    curves: list[str]
    mean: Array
    """Recorded steps × curves."""
    squares: Array
    """The summed squared deviations from `mean`."""
    traces: Array
    """Traced runs × recorded steps × curves."""
    compiled: bool = False
    count: int = field(init=False)

    def __post_init__(self) -> None:
        self.count = sum(len(block["reward"]) for block in self.rows)

    def extend(self, later: "Measurements") -> None:
        """Append the runs that follow, pooling the moments as Chan, Golub and LeVeque do."""
        total = self.count + later.count
        shift = later.mean - self.mean
        self.squares += later.squares + shift**2 * self.count * later.count / total
        self.mean += shift * later.count / total
        self.rows += later.rows
        if len(later.traces):
            self.traces = np.concatenate([self.traces, later.traces])
        self.count = total

    def columns(self) -> dict[str, Array]:
        return {name: np.concatenate([b[name] for b in self.rows]) for name in self.rows[0]}

    def curves_table(self) -> pa.Table:
        std = np.sqrt(self.squares.T.ravel() / max(self.count - 1, 1))
        unknown = np.full(len(std), self.count < 2)
        return pa.table(
            self._index(1)
            | {
                "mean": self.mean.T.ravel(),
                "std": pa.array(std, mask=unknown),
                "sem": pa.array(std / np.sqrt(self.count), mask=unknown),
            }
        )

    def traces_table(self) -> pa.Table:
        runs = np.repeat(np.arange(len(self.traces)), self.mean.size)
        values = self.traces.transpose(0, 2, 1).ravel()
        return pa.table({"run": runs} | self._index(len(self.traces)) | {"value": values})

    def _index(self, repeats: int) -> dict[str, object]:
        curves = np.tile(np.repeat(np.arange(len(self.curves)), len(self.steps)), repeats)
        return {
            "step": np.tile(self.steps, len(self.curves) * repeats),
            "metric": pa.array(self.curves).take(curves),
        }
