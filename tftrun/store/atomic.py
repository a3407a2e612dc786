"""Writing files whole or not at all."""

import os
import uuid
from pathlib import Path


def scratch_name(path: Path) -> Path:
    """A hidden name beside `path` that no other process will choose."""
    return path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")


def write_durably(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = scratch_name(path)
    try:
        write_durably(scratch, content)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
