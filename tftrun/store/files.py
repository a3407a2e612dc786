"""The format's two kinds of file, JSON and Parquet."""

import io
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, Field
from pydantic_core import from_json, to_json

from tftrun.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
_ROW_GROUP = 2**17
_QUICK_LEVEL = -1
"""At this level zstd leaves out entropy coding, which is slow and barely shrinks noisy floats."""
Model = TypeVar("Model", bound=BaseModel)
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_-]*$")]
"""One component of a path. A folder from someone else cannot point outside itself."""


class DamagedError(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is missing or damaged; repeat the command that made it")


def json_bytes(value: object) -> bytes:
    """Strict JSON: a NaN is an error, not a token that other readers reject."""
    content = to_json(value, indent=2, inf_nan_mode="constants")
    from_json(content, allow_inf_nan=False)
    return content + b"\n"


def write_parquet(table: pa.Table, file: BinaryIO) -> None:
    """Write one of a cell's tables. A dictionary column is read back as plain values."""
    pq.write_table(
        table,
        file,
        _ROW_GROUP,
        compression="zstd",
        compression_level=_QUICK_LEVEL,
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


def read_model(path: Path, model: type[Model]) -> Model:
    """Read a JSON file of this format, or say why it cannot be."""
    try:
        content = json.loads(path.read_bytes())
        found = content["format"]
        if found != FORMAT:
            raise InputError(f"{path} has results format {found}; this tftrun reads {FORMAT}")
        # JSON can escape half of a surrogate pair, which no page or figure could show.
        to_json(content)
        return model.model_validate(content)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DamagedError(path) from error


def read_table(path: Path) -> "pd.DataFrame":
    """Read Parquet as plain columns, ignoring any metadata that names Python types."""
    try:
        return pq.ParquetFile(path).read().to_pandas(ignore_metadata=True)
    except (OSError, pa.ArrowException) as error:
        raise DamagedError(path) from error
