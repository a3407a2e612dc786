"""Digests of the source that a result depends on, so that no cache outlives an edit."""

import ast
import importlib
import pkgutil
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

from tftrun.cell import digest
from tftrun.errors import InputError
from tftrun.inputs import file_digest

PACKAGE = Path(__file__).resolve().parents[1]
SIMULATION = (
    "agents",
    "data",
    "drift",
    "engine",
    "envs",
    "metrics",
    "theory",
    "checkpoint.py",
    "part.py",
    "protocol.py",
    "units.py",
)
LIBRARIES = [Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "purelib", "platlib")]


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
_exposed: list[str] = []


def is_built_in(code: Any) -> bool:
    return code.__module__.partition(".")[0] == "tftrun"


def load_class(target: str) -> type:
    """Import a class, and make sure that what runs is what is on disk now."""
    module = target.rpartition(".")[0]
    if module == "__main__":
        raise InputError(f"workers cannot import {target}; move the class into a module")
    if module in sys.modules and module not in _loaded and _is_users(module):  # maybe since edited
        _forget(_closure([module]))
    # Bytecode is trusted by the second and by size, which a quick edit can leave unchanged.
    before = sys.dont_write_bytecode
    sys.dont_write_bytecode |= not target.startswith("tftrun.")
    try:
        found = pkgutil.resolve_name(target)
    except Exception as error:
        raise InputError(f"cannot import {target}: {type(error).__name__}: {error}") from error
    finally:
        sys.dont_write_bytecode = before
    if not isinstance(found, type):
        raise InputError(f"{target} is not a class")
    _closure([module])
    return found


def source_digest(classes: Iterable[type]) -> str:
    """Covers the simulation's own source, the classes' modules, and what those import from
    outside the installed libraries."""
    return digest([BUILT_IN, _closure(b.__module__ for cls in classes for b in cls.__mro__[:-1])])


def expose_modules(folders: Iterable[Path]) -> None:
    """Import from these folders in place of an earlier call's, whose modules may share names."""
    own = [place for place in sys.path if place not in _exposed]
    wanted = [place for place in dict.fromkeys(map(str, folders)) if place not in own]
    if wanted and wanted != _exposed:
        _forget(_loaded)
        _exposed[:] = wanted
        sys.path[:] = own + wanted


def forget_edited_modules() -> None:
    """Drop the user's modules if any has changed, so that a long-lived process imports anew."""
    for name, (known, _) in _loaded.items():
        file = _file(name)
        if not (file and file.exists() and file_digest(file) == known):
            _forget(_loaded)
            break
    importlib.invalidate_caches()


def _forget(modules: Iterable[str]) -> None:
    for name in list(modules):
        if _is_users(name):
            sys.modules.pop(name, None)
        _loaded.pop(name, None)


def _closure(modules: Iterable[str]) -> dict[str, str]:
    """The digest of each module, and of each of the user's modules that they lead to."""
    pending = list(modules)
    found: dict[str, str] = {}
    while pending:
        name = pending.pop()
        if name not in found and name.partition(".")[0] != "tftrun":
            found[name], imports = _describe(name)
            pending += filter(_is_users, imports)
    return found


def _file(module: str) -> Path | None:
    """A module's source. One that is imported inside a function may not be loaded yet."""
    if module in sys.modules:
        file = getattr(sys.modules[module], "__file__", None)
    else:
        parent = module.rpartition(".")[0]
        try:
            spec = find_spec(module) if not parent or _is_users(parent) else None
        except (ImportError, ValueError):
            spec = None
        file = spec.origin if spec else None
    return Path(file).resolve() if file and file.endswith(".py") else None


def _is_users(module: str) -> bool:
    file = None if module.partition(".")[0] in ("tftrun", "__main__") else _file(module)
    return file is not None and not any(map(file.is_relative_to, LIBRARIES))


def _describe(module: str) -> tuple[str, list[str]]:
    file = _file(module)
    if file is None:
        return "", []
    if module not in _loaded:
        imports = _imports(file, module if file.stem == "__init__" else module.rpartition(".")[0])
        _loaded[module] = file_digest(file), list(imports)
    return _loaded[module]


def _imports(file: Path, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            if node.level and not package:
                continue
            parent = resolve_name("." * node.level + (node.module or ""), package)
            yield parent
            yield from (f"{parent}.{alias.name}" for alias in node.names)
