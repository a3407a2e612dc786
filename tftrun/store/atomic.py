"""Writing files whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

SCRATCH = f".*.{'[0-9a-f]' * 32}.partial"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other commands from writing in the folder. A lock dies with its process."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        yield


@contextmanager
def scratch(path: Path) -> Iterator[Path]:
    """A hidden name beside `path`, which is free again when the block ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    name = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        yield name
    except OSError as error:
        if error.errno and not error.filename:  # as when the disk is full
            error.filename = str(path)
        raise
    finally:
        remove(name)


def clear_scratch(*folders: Path) -> None:
    """Remove what killed commands left. Only safe under the lock that its writers hold."""
    for folder in folders:
        for path in folder.glob(SCRATCH):
            remove(path)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def durable(path: Path) -> Iterator[BinaryIO]:
    """A new file that is on the disk when the block ends."""
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def write_together(files: Iterable[tuple[Path, bytes]]) -> None:
    """Put the files in place, in order, once all are on the disk. A full disk changes none."""
    with ExitStack() as held:
        staged = []
        for path, content in files:
            staged.append((held.enter_context(scratch(path)), path))
            with durable(staged[-1][0]) as file:
                file.write(content)
        for name, path in staged:
            name.replace(path)


def write_atomically(path: Path, content: bytes) -> None:
    write_together([(path, content)])
