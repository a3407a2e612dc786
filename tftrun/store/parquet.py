"""Reads and writes the format's tables."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from tftrun.store.files import DamagedError

if TYPE_CHECKING:
    import pandas as pd

_ROW_GROUP = 2**17


def write_parquet(table: pa.Table, file: BinaryIO) -> None:
    """Write one of a cell's tables. A dictionary column is read back as plain values."""
    pq.write_table(
        table,
        file,
        _ROW_GROUP,
        compression="snappy",  # zstd takes twice as long, and barely shrinks noisy floats
        use_dictionary=_repeating_columns(table),
        write_statistics=["run"],
        store_schema=False,
    )


def parquet_bytes(table: pa.Table) -> bytes:
    """A table of any types, which are read back as they are."""
    file = io.BytesIO()
    repeating = _repeating_columns(table)
    pq.write_table(table, file, _ROW_GROUP, compression="zstd", use_dictionary=repeating)
    return file.getvalue()


def _repeating_columns(table: pa.Table) -> list[str]:
    return [field.name for field in table.schema if not pa.types.is_floating(field.type)]


def read_table(path: Path) -> "pd.DataFrame":
    """Read Parquet as plain columns, ignoring any metadata that names Python types."""
    try:
        table = pq.ParquetFile(path, pre_buffer=False).read(use_threads=False)
        return table.to_pandas(ignore_metadata=True, use_threads=False)
    except (OSError, pa.ArrowException) as error:
        raise DamagedError(path) from error
