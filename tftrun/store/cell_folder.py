"""Writes and checks a cell's folder. It appears only once all of its files are complete.

Its files are flushed to the disk later, with those of other cells, before the manifest lists it.
A power cut before then may damage it, and it is then played again.
"""

import math
import platform
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import BaseModel, model_validator

from tftrun.core.files import file_digest
from tftrun.core.types import Array
from tftrun.stats.intervals import Estimate, Sample, mean_intervals, pooled_sample
from tftrun.store.atomic import flush_together, locked, scratch
from tftrun.store.cell import Cell, Input, digest, planned_id
from tftrun.store.config_file import CONFIG_FILE, config_file, is_written_out
from tftrun.store.files import FORMAT, DamagedError, Name, json_bytes, read_model
from tftrun.store.measurements import LOG_COLUMNS, Description, Measurements
from tftrun.store.migrations import with_description
from tftrun.store.parquet import write_parquet
from tftrun.store.timing import TIMING_FILE, write_timing

_VALUES_IN_A_BATCH = 2**16
_ESSENTIAL_FILES = (
    "runs.parquet",
    "curves.parquet",
    "traces.parquet",
    "steps.parquet",
    CONFIG_FILE,
    "summary.json",
)
"""All but the timing. The summary vouches for the others, so it comes last."""


class Statistic(BaseModel):
    """A mean over runs and its 95% interval. One run gives no interval."""

    mean: float
    low: float | None
    high: float | None
    blocks: list[float] | None = None
    """On a recording, what each block of time would give for the whole."""

    def estimate(self) -> Estimate:
        if self.low is None or self.high is None:
            return Estimate(self.mean, -math.inf, math.inf)
        return Estimate(self.mean, self.low, self.high)

    def columns(self, name: str) -> dict[str, float | None]:
        return {name: self.mean, f"{name}_low": self.low, f"{name}_high": self.high}


class Provenance(BaseModel):
    """When and with what a cell was played. It names no host, user or path: results get shared."""

    created: str
    source: str
    """A digest of the built-in source and the data files of the cell's world and agent."""
    metrics_source: str = ""
    """The same for the metrics that its config names. The first release wrote none."""
    compiled: bool
    machine: str
    versions: dict[str, str]

    @property
    def sources(self) -> str:
        """Both digests, as a report shows them."""
        return f"{self.source}+{self.metrics_source}" if self.metrics_source else self.source


class Summary(Description):
    """summary.json"""

    format: int = FORMAT
    id: str
    config: dict[str, Any]
    provenance: Provenance
    replayed: bool = False
    inputs: list[Input] = []
    """What the cell was seen to read. Releases before these were recorded wrote none."""
    metrics: dict[str, Statistic]
    checksums: dict[Name, str]
    """The SHA-256 of each Parquet file, by its stem."""
    seal: str | None = None
    """A digest of the config, inputs, metrics and checksums. The first release wrote none."""

    _migrate = model_validator(mode="before")(with_description)

    def expected_seal(self) -> str:
        sealed = {"config", "inputs", "metrics", "checksums"}
        return digest(self.model_dump(include=sealed, exclude_defaults=True))


def cell_folder(out: Path, cell_id: str) -> Path:
    return out / "cells" / cell_id


def read_summary(folder: Path) -> Summary:
    """The summary of a cell whose every file is intact."""
    summary = read_model(folder / "summary.json", Summary)
    if summary.seal and summary.seal != summary.expected_seal():
        raise DamagedError(folder / "summary.json")
    for stem, checksum in summary.checksums.items():
        path = folder / f"{stem}.parquet"
        if not path.is_file() or file_digest(path) != checksum:
            raise DamagedError(path)
    return summary


def _intact_summary(folder: Path) -> Summary | None:
    """The summary of a cell that need not be played again, or else None."""
    if not is_written_out(folder / CONFIG_FILE):
        return None
    try:
        summary = read_summary(folder)
    except DamagedError:
        return None
    return summary if summary.id == folder.name else None


class CellIndex:
    """The cells in a results folder. One with inputs is there once for each version of them."""

    def __init__(self, out: Path) -> None:
        self.out = out
        self.versions: defaultdict[str, list[str]] = defaultdict(list)
        for folder in sorted(out.glob("cells/[!.]*")):
            self.versions[planned_id(folder.name)].append(folder.name)

    def find(self, cell: Cell, are_current: Callable[[list[Input]], bool]) -> str | None:
        """The name of an intact folder that holds this cell with its present inputs, if any."""
        for stored_id in self.versions.get(cell.id, []):
            summary = _intact_summary(cell_folder(self.out, stored_id))
            if summary and are_current(summary.inputs):
                return stored_id
        return None


def write_cell(out: Path, cell: Cell, measured: Measurements) -> str:
    """Rename a finished folder into place, and return its name. An intact one is left as it is."""
    folder = cell_folder(out, cell.stored_id(measured.inputs))
    with locked(out), scratch(folder) as draft:
        if _intact_summary(folder):
            return folder.name
        draft.mkdir()
        _write_files(draft, cell, measured)
        if folder.is_dir():
            _repair(folder, draft)
        else:
            draft.rename(folder)
    return folder.name


def flush_cells(out: Path, stored_ids: Iterable[str]) -> None:
    """Make these cells proof against a power cut."""
    files: list[Path] = []
    for stored_id in stored_ids:
        files += _essential_files(cell_folder(out, stored_id))
    flush_together(files)


def _essential_files(folder: Path) -> list[Path]:
    paths = [folder / name for name in _ESSENTIAL_FILES]
    return [path for path in paths if path.is_file()]


def _write_files(folder: Path, cell: Cell, measured: Measurements) -> None:
    tables = {"runs": _runs, "curves": _curves, "traces": _traces}
    if measured.log:
        tables["steps"] = _steps
    checksums = {}
    for stem, make_table in tables.items():
        path = folder / f"{stem}.parquet"
        with path.open("wb") as file:
            write_parquet(make_table(measured), file)
        checksums[stem] = file_digest(path)
    summary = _summary(cell, measured, checksums)
    (folder / "summary.json").write_bytes(json_bytes(summary.model_dump()))
    (folder / CONFIG_FILE).write_bytes(config_file(cell.config, measured.inputs))
    if measured.timing:
        write_timing(folder, measured.timing)


def _repair(folder: Path, draft: Path) -> None:
    """A damaged folder may hold files of the user's too, and the manifest may already list it."""
    flush_together(_essential_files(draft))
    for name in (TIMING_FILE, *_ESSENTIAL_FILES):
        if (draft / name).exists():
            (draft / name).replace(folder / name)


def _summary(cell: Cell, measured: Measurements, checksums: dict[str, str]) -> Summary:
    provenance = Provenance(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        source=cell.fingerprint.source,
        metrics_source=cell.fingerprint.metrics,
        compiled=measured.compiled,
        machine=f"{platform.system()} {platform.machine()}",
        versions=_library_versions(),
    )
    summary = Summary(
        id=cell.stored_id(measured.inputs),
        config=cell.config.model_dump(),
        provenance=provenance,
        **measured.description.model_dump(),
        inputs=measured.inputs,
        replayed=measured.blocks is not None,
        metrics=_statistics(measured),
        checksums=checksums,
    )
    return summary.model_copy(update={"seal": summary.expected_seal()})


def _runs(measured: Measurements) -> pa.Table:
    """Arrow reads the blocks without copying them, so a million rows are not held twice."""
    columns = {"run": np.arange(measured.count)}
    for name in measured.rows[0]:
        columns[name] = pa.chunked_array([block[name] for block in measured.rows])
    for name, count in measured.description.averaged_over.items():
        columns[name] = pa.array(measured.column(name), mask=measured.column(count) == 0)
    return pa.table(columns)


def _curves(measured: Measurements) -> pa.Table:
    std = np.sqrt(measured.squares.T.ravel() / max(measured.count - 1, 1))
    unknown = np.full(len(std), measured.count < 2)
    values = {
        "mean": measured.mean.T.ravel(),
        "std": pa.array(std, mask=unknown),
        "sem": pa.array(std / np.sqrt(measured.count), mask=unknown),
    }
    table = pa.table(_step_and_metric(measured, repeats=1) | values)
    return _where_defined(table, measured, measured.mean.T)


def _traces(measured: Measurements) -> pa.Table:
    traces = measured.traces
    runs = np.repeat(np.arange(len(traces)), measured.mean.size)
    values = traces.transpose(0, 2, 1)
    columns = {"run": runs, **_step_and_metric(measured, len(traces)), "value": values.ravel()}
    return _where_defined(pa.table(columns), measured, values)


def _where_defined(table: pa.Table, measured: Measurements, values: Array) -> pa.Table:
    """Drop the points that a curve waits through. `values` is [runs ×] curves × steps."""
    if not measured.description.waits_for:
        return table
    is_defined = np.ones(values.shape, dtype=bool)
    for curve, flag in measured.description.waits_for.items():
        flags = values[..., measured.curves.index(flag), :]
        is_defined[..., measured.curves.index(curve), :] = flags == 1
    return table.filter(is_defined.ravel())


def _steps(measured: Measurements) -> pa.Table:
    """The blocks are joined first, since the file's bytes would show where they end."""
    log = dict(zip(LOG_COLUMNS, np.concatenate(measured.log, axis=1), strict=True))
    runs, steps = log["reward"].shape
    return pa.table(
        {
            "run": np.repeat(np.arange(runs), steps),
            "step": np.tile(np.arange(1, steps + 1), runs),
            "action": _with_nulls(log["action"], np.int64),
            "reward": log["reward"].ravel(),
            "propensity": _with_nulls(log["propensity"], np.float64),
        }
    )


def _with_nulls(values: Array, dtype: type[np.number]) -> pa.Array:
    is_null = np.isnan(values).ravel()
    return pa.array(np.where(is_null, 0, values.ravel()).astype(dtype, copy=False), mask=is_null)


def _step_and_metric(measured: Measurements, repeats: int) -> dict[str, object]:
    """The columns that list every recorded step of every curve, `repeats` times over."""
    curve_of_row = np.repeat(np.arange(len(measured.curves), dtype=np.int32), len(measured.steps))
    return {
        "step": np.tile(measured.steps, len(measured.curves) * repeats),
        "metric": pa.DictionaryArray.from_arrays(np.tile(curve_of_row, repeats), measured.curves),
    }


def _statistics(measured: Measurements) -> dict[str, Statistic]:
    """A mean over events is left out if there were none."""
    statistics = {}
    for name, over_runs in _intervals_over_runs(measured):
        count = measured.description.averaged_over.get(name)
        if count is None:
            statistics[name] = _statistic(measured, name, over_runs)
        elif measured.column(count).any():
            statistics[name] = _mean_over_events(measured, name, measured.column(count))
    return statistics


def _intervals_over_runs(measured: Measurements) -> Iterator[tuple[str, Estimate]]:
    """Each column's, worked out for as many at a time as take little memory."""
    names = list(measured.rows[0])
    width = max(1, _VALUES_IN_A_BATCH // measured.count)
    for first in range(0, len(names), width):
        batch = names[first : first + width]
        columns = np.array([measured.column(name) for name in batch], dtype=float)
        yield from zip(batch, mean_intervals(columns), strict=True)


def _mean_over_events(measured: Measurements, name: str, counts: Array) -> Statistic:
    """Its interval needs events in two runs, and is not given on a recording."""
    mean, low, high = pooled_sample(measured.column(name), counts).interval()
    if measured.blocks or np.count_nonzero(counts) < 2:
        return Statistic(mean=mean, low=None, high=None)
    return Statistic(mean=mean, low=low, high=high)


def _statistic(measured: Measurements, name: str, over_runs: Estimate) -> Statistic:
    """On a recording, only a column that splits into blocks of time gets an interval."""
    blocks = measured.blocks.get(name) if measured.blocks else None
    interval = over_runs if blocks is None else Sample(measured.column(name), blocks).interval()
    mean, low, high = interval
    needs_blocks = bool(measured.blocks) and blocks is None
    if needs_blocks or not math.isfinite(high - low):
        return Statistic(mean=mean, low=None, high=None)
    return Statistic(mean=mean, low=low, high=high, blocks=None if blocks is None else list(blocks))


@cache
def _library_versions() -> dict[str, str]:
    """Those that the numbers may depend on."""
    libraries = {name: version(name) for name in ("tftrun", "numpy", "scipy", "numba")}
    return {"python": platform.python_version()} | libraries
