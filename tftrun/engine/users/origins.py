"""Tells the user's files, which are tracked by content, from libraries, tracked by version."""

import os
import re
import sys
import sysconfig
from collections import defaultdict
from functools import cache
from pathlib import Path
from types import ModuleType

from tftrun.engine.source import PACKAGE
from tftrun.store.cell import digest

TARGET_PACKAGES: set[str] = set()
"""The packages that a `_target_` names. They are the user's even if they are installed."""
COPIED = "<copied>/"
"""The folder of the user's code that has no file of its own, as in a notebook."""

_BUILT_IN_FOLDERS = tuple(
    f"{folder}{os.sep}"
    for folder in (PACKAGE, sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib"))
)
_IN_SITE_PACKAGES = re.compile(r".*[/\\](?:site|dist)-packages[/\\](?P<package>[^/\\.]+)")


def is_users_file(file: str) -> bool:
    if file.startswith("<"):  # frozen, or made from a string
        return file.startswith(COPIED)
    package = _installed_package(file)
    return package is None or package in TARGET_PACKAGES


def is_users_module(module: object) -> bool:
    return any(map(is_users_file, _files_of(module)))


def relocated(file: str) -> str:
    """The file that a copy of the user's code names as its source. A notebook's cell is called
    what the notebook calls it, such as `In[3]`."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    cell = shell.compile.format_code_name(file) if shell else None
    if cell:
        _, name = cell
        return f"{COPIED}{name}"
    return file if is_users_file(file) else f"{COPIED}{Path(file).name}"


def library_version(file: Path) -> str | None:
    """The version of the installed library that holds this file, if one does."""
    package = _installed_package(str(file))
    if package is None:
        return None
    for folder in file.parents:
        versions = _installed_versions(folder)
        if package in versions:
            return versions[package]
    return f"installed at {file.stat().st_mtime_ns}"


def forget_libraries() -> None:
    """They may have been upgraded since the last command of this process."""
    _installed_package.cache_clear()
    _installed_versions.cache_clear()
    TARGET_PACKAGES.clear()


@cache
def _installed_package(file: str) -> str | None:
    """The name of the library's top package. It is empty for Python's own files, and for ours."""
    match = _IN_SITE_PACKAGES.match(file)
    if match:
        return match["package"]
    if file.startswith(_BUILT_IN_FOLDERS):
        return ""
    path = Path(file).absolute()
    search_path = {Path(place).absolute() for place in sys.path}
    for folder in search_path.intersection(path.parents):  # as after `pip install --target`
        package = _top_package(path.relative_to(folder).as_posix())
        if package in _installed_versions(folder):
            return package
    return None


@cache
def _installed_versions(folder: Path) -> dict[str, str]:
    """The version of each package that pip has put here. It covers the checksums of the package's
    files, since people reinstall their own work under one number."""
    versions = {}
    for record in sorted(folder.glob("*.dist-info/RECORD")):
        lines_by_package = defaultdict(list)
        for line in record.read_text(encoding="utf-8", errors="replace").splitlines():
            if "sha256=" in line:
                lines_by_package[_top_package(line)].append(line)
        for package, lines in lines_by_package.items():
            versions[package] = f"{record.parent.stem} {digest(sorted(lines), 8)}"
    return versions


def _files_of(module: object) -> list[str]:
    """A module's file or, for a package without `__init__.py`, wherever that would be."""
    # Neither `isinstance` nor `vars` is used, since either would make a lazy module load.
    if not issubclass(type(module), ModuleType):
        return []
    members = object.__getattribute__(module, "__dict__")
    file = members.get("__file__")
    if isinstance(file, str):
        return [file]
    folders = getattr(members.get("__path__"), "_path", ())
    return [f"{folder}/__init__.py" for folder in folders]


def _top_package(relative_path: str) -> str:
    return relative_path.partition("/")[0].partition(".")[0]
