"""Reads a file or a DataFrame as a table of rewards or a decision log."""

from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from tftrun.core.files import once_per_version
from tftrun.data.counts import counts_table
from tftrun.data.doubt import Doubt
from tftrun.data.grid import Grid, grid_of_frame, read_grid
from tftrun.data.logs import decision_log, is_log
from tftrun.data.options import Decimal, ReadOptions
from tftrun.data.reading import Reading, Source
from tftrun.data.records import Log, Table
from tftrun.data.tables import long_table, wide_table


@once_per_version
def read_data(path: Path, options: ReadOptions) -> Table | Log:
    """Raises `Doubt` if options would settle what is wrong, and otherwise `ValueError`."""

    grid = lru_cache(maxsize=1)(partial(read_grid, path))
    try:
        data = _read(grid, options, f"{path.name}: ")
    finally:
        grid.cache_clear()
        pa.default_memory_pool().release_unused()
    data.values.flags.writeable = False  # it is cached, and shared by every run
    return data


def read_frame(frame: pd.DataFrame, options: ReadOptions) -> Table | Log:
    """As `read_data`. Rows are counted from 1, and the frame is left as it was."""
    grid = grid_of_frame(pd.DataFrame(frame))
    return _read(lambda sheet, encoding: grid, options, "")


def _read(grid: Callable[[str | None, str], Grid], options: ReadOptions, title: str) -> Table | Log:
    """Each doubt's settings are tried in turn, so that those which are suggested do read."""

    @lru_cache(maxsize=1)
    def source(sheet: str | None, encoding: str, decimal: Decimal) -> Source:
        cells = grid(sheet, encoding)
        pa.default_memory_pool().release_unused()
        return Source(cells, decimal)

    doubts: list[Doubt] = []
    settings: dict[str, object] = {}
    while True:
        tried = options._replace(**settings)  # type: ignore[arg-type]
        try:
            data = _shaped(Reading(source(tried.sheet, tried.encoding, tried.decimal), tried))
        except Doubt as doubt:
            if str(doubt) in map(str, doubts):  # its settings did not help
                raise ValueError(title + doubt.cause) from None
            doubts.append(doubt)
            settings |= doubt.settings
        except ValueError as error:
            causes = [*(doubt.cause for doubt in doubts), str(error)]
            raise ValueError(title + "; and then ".join(causes)) from None
        else:
            if not doubts:
                return data
            raise Doubt(title + " Also, ".join(map(str, doubts)), settings)


def _shaped(reading: Reading) -> Table | Log:
    if reading.values.trials:
        return counts_table(reading)
    if reading.options.cumulative:
        raise ValueError("env.cumulative is for counts, which have a column of trials")
    if not reading.arm:
        return wide_table(reading)
    return decision_log(reading) if is_log(reading) else long_table(reading)
