"""Naming a file, and telling whether it has changed."""

import hashlib
import os
from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
YAML_SUFFIXES = (".yaml", ".yml")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def once_per_version(read: Callable[..., T], files: int = 2) -> Callable[..., T]:
    """Cache `read(path, *options)`. Parts are constructed many times, and files can be large."""
    cached = lru_cache(maxsize=files)(lambda path, version, *options: read(path, *options))

    @wraps(read)
    def reader(path: Path, *options: Hashable) -> T:
        status = path.stat()
        version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return cached(path, version, *options)

    return reader


def portable(path: str | Path) -> str:
    """The path relative to the working folder or to home, if it lies in one: results get shared."""
    path = Path(path)
    for base, mark in ((Path.cwd(), "."), (Path(os.path.expanduser("~")), "~")):  # noqa: PTH111
        if path.is_absolute() and path.is_relative_to(base):
            return str(mark / path.relative_to(base))
    return str(path)


def located(name: str) -> Path:
    """The path that a `portable` name stands for."""
    return Path(name).expanduser() if name.startswith("~/") else Path(name)


def yaml_names(name: str) -> list[str]:
    """What a YAML file may be called, given its name with or without the suffix."""
    return [name] if name.endswith(YAML_SUFFIXES) else [name + suffix for suffix in YAML_SUFFIXES]
