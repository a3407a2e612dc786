"""Digests of the source that a result depends on, so that no cache outlives an edit."""

import ast
import hashlib
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from tftrun.cell import digest

PACKAGE = Path(__file__).resolve().parents[1]
SIMULATION = ("agents", "drift", "engine", "envs", "metrics", "theory", "part.py", "protocol.py")
LIBRARIES = [Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "purelib", "platlib")]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


BUILT_IN = digest(
    [
        file_digest(path)
        for path in sorted(PACKAGE.rglob("*.py"))
        if path.relative_to(PACKAGE).parts[0] in SIMULATION
    ]
)
"""Taken on import, so it describes the code that this process runs and not a later edit."""

_loaded: dict[str, tuple[str, list[str]]] = {}
"""For each of the user's modules, its digest and its imports when it was first used."""


def is_built_in(code: Any) -> bool:
    return code.__module__.partition(".")[0] == "tftrun"


def source_digest(classes: Iterable[type]) -> str:
    """Covers the simulation's own source, the classes' modules, and what those import from
    outside the installed libraries."""
    pending = [base.__module__ for cls in classes for base in cls.__mro__[:-1]]
    found: dict[str, str] = {}
    while pending:
        name = pending.pop()
        if name not in found and name.partition(".")[0] != "tftrun":
            found[name], imports = _describe(name)
            pending += filter(_is_users, imports)
    return digest([BUILT_IN, found])


def forget_edited_modules() -> None:
    """Drop the user's modules if any has changed, so that a long-lived process imports anew."""
    files = {name: _file(name) for name in _loaded}
    if any(
        not (file and file.exists() and file_digest(file) == _loaded[name][0])
        for name, file in files.items()
    ):
        for name in files:
            sys.modules.pop(name, None)
        _loaded.clear()


def _file(module: str) -> Path | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file).resolve() if file and file.endswith(".py") else None


def _is_users(module: str) -> bool:
    file = _file(module)
    return file is not None and not any(map(file.is_relative_to, LIBRARIES))


def _describe(module: str) -> tuple[str, list[str]]:
    file = _file(module)
    if file is None:
        return "", []
    if module not in _loaded:
        imports = _imports(file, sys.modules[module].__package__)
        _loaded[module] = file_digest(file), list(imports)
    return _loaded[module]


def _imports(file: Path, package: str | None) -> Iterator[str]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            yield parent
            yield from (f"{parent}.{alias.name}" for alias in node.names)
