"""Writing files whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

_HEX_DIGIT = "[0-9a-f]"
_SCRATCH_GLOB = f".*.{_HEX_DIGIT * 32}.partial"
_FLUSHING_THREADS = 8
_FLUSHING_MODE = os.O_RDWR if os.name == "nt" else os.O_RDONLY


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other commands from writing in the folder. The lock ends if its process dies."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        yield


@contextmanager
def scratch(path: Path) -> Iterator[Path]:
    """A temporary path beside `path`. Whatever is still there when the block ends is removed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    name = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        with _naming(path):
            yield name
    finally:
        _remove(name)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Put the path into an error that names no file, as when the disk is full."""
    try:
        yield
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = str(path)
        raise


def clear_scratch(*folders: Path) -> None:
    """Remove the temporary files of killed commands. Call it only while holding the lock."""
    for folder in folders:
        for path in folder.glob(_SCRATCH_GLOB):
            _remove(path)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def durable(path: Path) -> Iterator[BinaryIO]:
    """Open a new file, and flush it to the disk when the block ends."""
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def flush_together(paths: Sequence[Path]) -> None:
    """Flush written files to the disk, which serves many waiting threads as quickly as one."""
    own_share, *shares = (paths[first::_FLUSHING_THREADS] for first in range(_FLUSHING_THREADS))
    with ThreadPoolExecutor(len(shares)) as threads:
        others = threads.map(_flush_in_turn, filter(None, shares))
        _flush_in_turn(own_share)
        list(others)  # raises what any of them did


def _flush_in_turn(paths: Iterable[Path]) -> None:
    for path in paths:
        with _naming(path):
            descriptor = os.open(path, _FLUSHING_MODE)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def write_together(files: Iterable[tuple[Path, bytes]]) -> None:
    """Put the files in place, in order, once all are on the disk. A full disk changes none."""
    with ExitStack() as stack:
        drafts = {}
        for path, content in files:
            draft = stack.enter_context(scratch(path))
            with _naming(path), draft.open("wb") as file:
                if path.is_file():
                    shutil.copymode(path, draft)
                file.write(content)
            drafts[draft] = path
        flush_together(list(drafts))
        for draft, path in drafts.items():
            draft.replace(path)


def write_atomically(path: Path, content: bytes) -> None:
    write_together([(path, content)])
