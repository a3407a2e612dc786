"""Whose a file is: the user's, which counts by its content, or a library's, which by version."""

import sys
import sysconfig
from collections import defaultdict
from functools import cache
from pathlib import Path

from tftrun.cell import digest
from tftrun.engine.source import PACKAGE

STANDARD = tuple(Path(sysconfig.get_path(name)) for name in ("stdlib", "platstdlib"))
SITES = ("site-packages", "dist-packages")

ADOPTED: set[str] = set()
"""The packages that a `_target_` names. They are the user's even if they are installed."""


def is_users(file: str) -> bool:
    if file.startswith("<"):  # frozen, or made from a string
        return False
    package = _installed_package(file)
    return package is None or package in ADOPTED


def library_version(file: Path) -> str | None:
    """Of the installed library that holds this file, if one does."""
    if (package := _installed_package(str(file))) is None:
        return None
    records = (_record(folder).get(package) for folder in file.parents)
    return next(filter(None, records), f"installed at {file.stat().st_mtime_ns}")


def forget_libraries() -> None:
    """They may have been upgraded since the last command of this process."""
    _installed_package.cache_clear()
    _record.cache_clear()
    ADOPTED.clear()


@cache
def _installed_package(file: str) -> str | None:
    """The name of the library's top package. It is empty for Python's own files, and for ours."""
    path = Path(file).absolute()
    if path.is_relative_to(PACKAGE):
        return ""
    searched = {Path(place).absolute() for place in sys.path}
    for folder in path.parents:
        package = _package(path.relative_to(folder).as_posix())
        if folder.name in SITES or (folder in searched and package in _record(folder)):
            return package
    return "" if any(map(path.is_relative_to, STANDARD)) else None


@cache
def _record(folder: Path) -> dict[str, str]:
    """The version of each package that pip has put here. It covers the checksums of the package's
    files, since people reinstall their own work under one number."""
    versions = {}
    for record in sorted(folder.glob("*.dist-info/RECORD")):
        files = defaultdict(list)
        for line in record.read_text("utf-8", "replace").splitlines():
            if "sha256=" in line:
                files[_package(line)].append(line)
        for package, lines in files.items():
            versions[package] = f"{record.parent.stem} {digest(sorted(lines), 8)}"
    return versions


def _package(relative: str) -> str:
    return relative.partition("/")[0].partition(".")[0]
