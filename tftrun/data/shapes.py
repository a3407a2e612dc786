"""Reads a file or a DataFrame as a table of rewards or a decision log."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import pandas as pd
import pyarrow as pa

from tftrun.core.files import once_per_version
from tftrun.data.doubt import Doubt
from tftrun.data.grid import grid_of_frame, read_grid
from tftrun.data.options import ReadOptions
from tftrun.data.reader import Reader, Source
from tftrun.data.records import Log, Table


@once_per_version
def read_data(path: Path, options: ReadOptions) -> Table | Log:
    """Raises `Doubt` if options would settle what is wrong, and otherwise `ValueError`."""

    @lru_cache(maxsize=1)
    def source(sheet: str | None, encoding: str) -> Source:
        return Source(read_grid(path, sheet, encoding))

    try:
        data = _read(lambda tried: source(tried.sheet, tried.encoding), options, f"{path.name}: ")
    finally:
        source.cache_clear()
        pa.default_memory_pool().release_unused()
    data.values.flags.writeable = False  # it is cached, and shared by every run
    return data


def read_frame(frame: pd.DataFrame, options: ReadOptions) -> Table | Log:
    """As `read_data`. Rows are counted from 1, and the frame is left as it was."""
    source = Source(grid_of_frame(pd.DataFrame(frame)))
    return _read(lambda tried: source, options, "")


def _read(source: Callable[[ReadOptions], Source], options: ReadOptions, title: str) -> Table | Log:
    """Each doubt's settings are tried in turn, so that those which are suggested do read."""
    doubts: list[Doubt] = []
    settings: dict[str, object] = {}
    while True:
        tried = options._replace(**settings)  # type: ignore[arg-type]
        try:
            data = Reader(source(tried), tried).read()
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
