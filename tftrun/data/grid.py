"""Turns a file or a DataFrame into named columns, with rows numbered as in an editor."""

import csv
import gzip
import io
import json
import re
import unicodedata
import zipfile
import zlib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE, lookup
from collections import Counter
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from tftrun.core.errors import suggestion
from tftrun.data.doubt import Doubt
from tftrun.data.names import TIME

MOST_BYTES = 1_000_000_000
MOST_CELLS = 75_000_000
MOST_COLUMNS = 4000
TEXT = "string[pyarrow]"
SAMPLE_ROWS = 200
"""How many rows at the top tell the separator and the header."""
_MOST_TITLES = 20
_SEPARATORS = "\t;|,"
"""The comma is last, since it may also be a decimal mark."""
_PARQUET = (".parquet", ".pq")
_WORKBOOK = (".xlsx",)
_JSON_LINES = (".jsonl", ".ndjson", ".json")
_JSON_BATCH = 50_000
"""Lines that are held as Python objects at one time."""
_DAMAGED_FILE_ERRORS = (
    EOFError,
    zlib.error,
    gzip.BadGzipFile,
    zipfile.BadZipFile,
    pa.ArrowException,
    CalamineError,
    csv.Error,
)
_NUMBER_OR_DATE = r"[-+\d][-+\d\s.,:/TZe]*"


class Grid(NamedTuple):
    """Columns are text unless the file typed them."""

    cells: pd.DataFrame
    separator: str | None = None
    empty_rows: tuple[int, ...] = ()
    """The numbers of those below the header, which are not in `cells`."""


def unused_options(path: Path) -> dict[str, str]:
    """The options that this kind of file has no use for, each with the reason."""
    unused = {}
    if path.suffix.lower() not in _WORKBOOK:
        unused["sheet"] = "only an .xlsx file has sheets"
    if path.suffix.lower() in _PARQUET + _WORKBOOK:
        unused["encoding"] = "only a text file needs one"
    return unused


def read_grid(path: Path, sheet: str | None, encoding: str) -> Grid:
    _check_size(path.stat().st_size)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        if suffix in _PARQUET:
            return grid_of_frame(_read_parquet(path))
        if suffix in _WORKBOOK:
            return _apply_header(_read_workbook(path, sheet))
        if suffix in _JSON_LINES:
            return grid_of_frame(_read_json_lines(_read_utf8(path, encoding)))
        return _apply_header(*_read_delimited(_read_utf8(path, encoding)))
    except _DAMAGED_FILE_ERRORS as error:
        raise ValueError(f"it is damaged, or not a {suffix} file: {error}") from None


def grid_of_frame(frame: pd.DataFrame) -> Grid:
    """An index becomes a column unless it is nameless numbers. The frame is left as it was."""
    _check_size(cells=frame.size, columns=frame.shape[1])
    columns = []
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if name is not None or values.dtype.kind not in "iuf":
            nameless = f"index {level}" if level or "index" in frame else "index"
            columns.append((nameless if name is None else name, values.to_series()))
    columns += frame.items()
    rows = pd.RangeIndex(1, len(frame) + 1)
    names = _column_names([name for name, _ in columns])
    cells = (_typed_or_text(column.set_axis(rows)) for _, column in columns)
    return Grid(pd.DataFrame(dict(zip(names, cells, strict=True)), index=rows, copy=False))


def is_typed(column: pd.Series) -> bool:
    """Whether the column holds booleans, numbers or timestamps, as one from Parquet may."""
    return column.dtype.kind in "biufM"


def describe_cell(column: pd.Series, row: int) -> str:
    """Where a cell is and what it holds, for a message."""
    cell = "" if pd.isna(column[row]) else str(column[row])
    return f"row {row}, column '{column.name}' holds {cell[:40]!r}"


def plain_name(name: object) -> str:
    """A column's name as text, with single spaces and composed accents."""
    parts = name if isinstance(name, tuple) else [name]
    return unicodedata.normalize("NFC", " ".join(" ".join(map(str, parts)).split()))


def _check_size(size: int = 0, cells: int = 0, columns: int = 0) -> None:
    if columns > MOST_COLUMNS:
        raise ValueError(f"it has {columns:,} columns, and the limit is {MOST_COLUMNS:,}")
    if size > MOST_BYTES or cells > MOST_CELLS:
        limit = f"{MOST_BYTES // 10**6:,} MB unpacked and {MOST_CELLS:,} cells"
        raise ValueError(f"it is past the limit of {limit}")


def _typed_or_text(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if column.dtype == object:
        holds = pd.api.types.infer_dtype(column)
        is_numeric = holds in ("decimal", "integer", "floating", "mixed-integer-float")
        column = column.astype("Float64") if is_numeric else column.infer_objects()
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    if column.dtype.kind == "M" and isinstance(column.dtype, pd.ArrowDtype):
        column = column.astype(TEXT)
    return column if is_typed(column) else _stripped(column.astype(TEXT))


def _read_parquet(path: Path) -> pd.DataFrame:
    with pq.ParquetFile(path) as file:
        metadata = file.metadata
        groups = (metadata.row_group(index) for index in range(metadata.num_row_groups))
        unpacked_bytes = sum(group.total_byte_size for group in groups)
        _check_size(unpacked_bytes, metadata.num_rows * metadata.num_columns)
        return file.read().to_pandas()


def _read_workbook(path: Path, sheet: str | None) -> pd.DataFrame:
    with zipfile.ZipFile(path) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()))
    with CalamineWorkbook.from_path(path) as book:
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        }
    sizes = {name: found.height * found.width for name, found in sheets.items() if found.height}
    if not sizes:
        raise ValueError("it is empty")
    largest = max(sizes, key=sizes.__getitem__)
    if not sheet and len(sizes) > 1:
        raise Doubt(
            f"it has the sheets {', '.join(sizes)}",
            {"sheet": largest},
            f"read the largest, '{largest}'; for another, name it in env.sheet",
        )
    if sheet and sheet not in sizes:
        raise ValueError(f"it has no sheet '{sheet}' with a table; {suggestion(sheet, sizes)}")
    rows = sheets[sheet or largest].to_python(skip_empty_area=False)
    columns = [pd.array(list(map(_as_text, cells)), TEXT) for cells in zip(*rows, strict=True)]
    return pd.DataFrame(dict(enumerate(columns)))


def _as_text(cell: object) -> str:
    """A number with three decimals gets a fourth, so that its point cannot mean thousands."""
    if isinstance(cell, float):
        return re.sub(r"\.\d{3}$", r"\g<0>0", repr(cell)).removesuffix(".0")
    return str(cell)


def _read_utf8(path: Path, encoding: str) -> bytes:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        data = file.read(MOST_BYTES + 1)
    _check_size(len(data))
    try:
        if not (lookup(encoding).name.startswith("utf-8") and data.isascii()):
            data = data.decode(encoding).removeprefix("\ufeff").encode()
    except LookupError:
        raise ValueError(f"env.encoding={encoding} is not an encoding") from None
    except UnicodeError:
        likely = "utf-16" if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "cp1252"
        raise Doubt(
            f"it is not {encoding.removesuffix('-sig')} text",
            {"encoding": likely},
            f"read it as {likely}; if it is not, name its encoding in env.encoding",
        ) from None
    if not data or data.isspace():
        raise ValueError("it is empty")
    return data


def _read_json_lines(data: bytes) -> pd.DataFrame:
    """By Python's own parser, which takes NaN, and keys whose values differ in type."""
    lines = (each for each in enumerate(data.splitlines(), 1) if each[1].strip())
    frames: list[pd.DataFrame] = []
    while records := [_json_object(*line) for line in islice(lines, _JSON_BATCH)]:
        is_nested = any(isinstance(value, dict) for value in records[0].values())
        frames.append(pd.json_normalize(records) if is_nested else pd.DataFrame(records))
        _check_size(cells=sum(frame.size for frame in frames))
    return pd.concat(frames, ignore_index=True)


def _json_object(number: int, line: bytes) -> dict[str, object]:
    with suppress(json.JSONDecodeError, RecursionError):
        if isinstance(record := json.loads(line.decode()), dict):
            return record
    raise ValueError(f"line {number} is not one JSON object, as each line should be")


def _read_delimited(data: bytes) -> tuple[pd.DataFrame, str]:
    """Every line as a row of text, and the separator."""
    sample = list(islice(io.TextIOWrapper(io.BytesIO(data), "utf-8"), SAMPLE_ROWS))
    separator = _separator(sample)
    widths = Counter(len(row) for row in _split(sample, separator) if row)
    width = max(widths, key=lambda each: (widths[each], each), default=1)
    _check_size(cells=max(data.count(b"\n"), data.count(b"\r")) * width, columns=width)

    uneven: dict[int, list[str]] = {}

    def set_aside(row: pa.csv.InvalidRow) -> str:
        (uneven[row.number - 1],) = _split([row.text], separator)
        return "skip"

    fields = list(map(str, range(width)))
    table = pa.csv.read_csv(
        pa.py_buffer(data),
        pa.csv.ReadOptions(column_names=fields, use_threads=False, block_size=2**22),
        pa.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pa.csv.ConvertOptions(column_types=dict.fromkeys(fields, pa.large_string())),
    )
    grid = pd.DataFrame(dict(enumerate(map(pd.arrays.ArrowStringArray, table.columns))), copy=False)
    if any(f'{separator} "' in line for line in sample):  # pyarrow keeps a quote after a space
        grid = grid.apply(lambda column: column.str.strip(' "'))
    if uneven:
        grid.index = np.delete(np.arange(len(grid) + len(uneven)), list(uneven))
        _check_size(cells=(len(grid) + len(uneven)) * max(map(len, uneven.values())))
        fields_by_place = zip_longest(*uneven.values(), fillvalue="")
        others = pd.DataFrame(dict(enumerate(fields_by_place)), list(uneven), dtype=TEXT)
        grid = pd.concat([grid, others]).sort_index()
    return grid, separator


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _separator(sample: list[str]) -> str:
    lines = list(filter(str.strip, sample))
    if (
        lines
        and "," not in lines[0]
        and all(re.fullmatch(r"-?\d+(,\d+)?\s*", x) for x in lines[1:])
    ):
        return ";"  # one column, perhaps with decimal commas
    best = max(_SEPARATORS, key=lambda mark: _regularity(lines, mark))
    return best if _regularity(lines, best) else ","


def _regularity(lines: list[str], separator: str) -> float:
    """The share of lines with the usual number of fields, if that is over 1.

    It is capped at a half, so that a title cannot decide between two separators that both fit.
    """
    lines_by_width = Counter(map(len, _split(lines, separator)))
    usual = max((count for width, count in lines_by_width.items() if width > 1), default=0)
    return min(usual / max(lines_by_width.total(), 1), 0.5)


def _stripped(column: pd.Series) -> pd.Series:
    return column.fillna("").str.strip()


def _apply_header(grid: pd.DataFrame, separator: str | None = None) -> Grid:
    """Name the columns from the header, and drop titles and empty rows and columns."""
    _check_size(columns=grid.shape[1])
    grid.index = pd.RangeIndex(1, len(grid) + 1)
    for place in grid:
        grid[place] = _stripped(grid[place])
    filled = (grid != "").astype(bool)
    is_used = filled.any(axis=1)
    if not is_used.any():
        raise ValueError("it is empty")
    header = _header_row(grid.loc[grid.index[is_used][:SAMPLE_ROWS]])
    places = grid.columns[filled.loc[header:].any()]
    names = grid.loc[header, places].tolist()
    for place, name in zip(places[1:], names[1:], strict=True):
        if not name:
            row = filled.loc[header:, place].idxmax()
            raise ValueError(
                f"its rows do not line up: row {row} holds '{grid.loc[row, place][:40]}' in "
                f"column {place + 1}, to which the header in row {header} gives no name"
            )
    if _looks_like_data(names):
        raise ValueError(f"row {header} should be a header that gives each column a name")

    body = grid.loc[header + 1 :, places].set_axis(_column_names(names), axis=1)
    is_used = is_used.loc[header + 1 :]
    empty_rows = is_used.index[~is_used]
    if len(empty_rows):
        body = body[is_used]
    if separator and len(body):  # in a sheet, the last may hold errors such as #N/A
        empty_rows = empty_rows[(empty_rows > body.index[0]) & (empty_rows < body.index[-1])]
    return Grid(body, separator, tuple(empty_rows))


def _header_row(top: pd.DataFrame) -> int:
    """The first row to fill every column that the data uses, but for a nameless index.

    A title may fill them too. So a row of words comes first if it starts by naming the time, or
    if it stands between an empty row and the first numbers.
    """
    filled = (top != "").to_numpy(bool)
    lower_half = slice(len(top) // 2, None)  # clear of any titles
    used = filled[lower_half].any(axis=0)
    used &= filled.sum(axis=0) >= min(2, filled[:, used].sum(axis=0).max())  # no stray cell
    first, *others = np.flatnonzero(used)
    full = top[filled[:, others or [first]].all(axis=1)].head(_MOST_TITLES)
    if full.empty:
        return top.index[0]

    rows = full.to_numpy(object)
    has_number = np.array([any(re.match(r"\W{0,2}\d", cell) for cell in row) for row in rows])
    names_time = np.array([row[first].lower() in TIME for row in rows]) & ~has_number
    if names_time.any() and top.iloc[lower_half, first].str.contains("[0-9]").mean() > 0.5:
        return full.index[names_time.argmax()]
    last_of_words = max(has_number.argmax() - 1, 0)
    is_set_apart = full.index[last_of_words] - 1 not in top.index
    is_named = len(set(rows[last_of_words, used])) == used.sum()  # unlike a row of n/a
    return full.index[last_of_words if is_set_apart and is_named else 0]


def _looks_like_data(names: list[str]) -> bool:
    """Whether a header starts with a number or a date, and does not just number its columns."""
    for start in (0, 1):
        if names == [str(number) for number in range(start, start + len(names))]:
            return False
    return bool(re.fullmatch(_NUMBER_OR_DATE, names[0]))


def _column_names(cells: list[object]) -> list[str]:
    names = list(map(plain_name, cells))
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise ValueError(f"two columns of the header read '{repeated[0]}'; each needs its own name")
    return names
