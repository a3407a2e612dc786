"""Digests of the built-in source that numbers depend on, so that no cache outlives an edit to it.

A digest covers the loop, the modules of the given classes, and whatever those import. An edit to
another family, to a runner or to the checks therefore costs no stored cell and no kernel.
"""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from tftrun.core.part import is_built_in
from tftrun.store.cell import Spec, digest

PACKAGE = Path(__file__).resolve().parents[1]

IN_EVERY_CELL = ("tftrun.engine.block", "tftrun.engine.block_size", "tftrun.stats.intervals")
"""They play the runs, set the order in which runs are summed, and give the stored intervals."""
OPEN_TO_USERS = ("tftrun.core", "tftrun.data", "tftrun.drift", "tftrun.families", "tftrun.stats")
"""A user's part may call anything in these."""
NO_NUMBERS = (
    "tftrun.core.errors",
    "tftrun.engine.errors",
    "tftrun.engine.jit.cache",
    "tftrun.engine.lines",
    "tftrun.engine.source",
    "tftrun.engine.users",
    "tftrun.store.cell",
)
"""The loop imports these, but only for its messages, its caches and its records."""

_IMPORT = re.compile(r"^ *from (tftrun[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def _module_name(path: Path) -> str:
    names = path.relative_to(PACKAGE).with_suffix("").parts
    return ".".join(["tftrun", *names]).removesuffix(".__init__")


_SOURCES = {_module_name(path): path.read_bytes() for path in PACKAGE.rglob("*.py")}
"""Read on import, so they are the code that this process runs, and not a later edit."""


def is_built_in_spec(spec: Spec) -> bool:
    return str(spec["_target_"]).startswith("tftrun.")


def source_of(module: str) -> bytes:
    """As it was imported. It is empty for a module that is not ours."""
    return _SOURCES.get(module, b"")


def source_digest(classes: Iterable[object]) -> str:
    """A digest of all the built-in source that these classes or functions can run."""
    modules = set(IN_EVERY_CELL)
    for cls in classes:
        modules.update([cls.__module__] if is_built_in(cls) else _open_to_users())
    return _digest(frozenset(modules))


def dependencies(modules: Iterable[str]) -> set[str]:
    """The modules, and all that they import, directly or not, that can change a number."""
    found = set(modules)
    pending = list(found)
    while pending:
        for imported in imports_of(pending.pop()) - found:
            if not _is_within(imported, NO_NUMBERS):
                found.add(imported)
                pending.append(imported)
    return found


@cache
def imports_of(module: str) -> set[str]:
    """Its imports from this package. Parsing would slow every command, and a test holds the
    package to the one form of import that is looked for."""
    imported = set()
    for origin, names in _IMPORT.findall(_SOURCES[module].decode()):
        for item in names.strip("()").split(","):
            if words := item.split():
                submodule = f"{origin}.{words[0]}"
                imported.add(submodule if submodule in _SOURCES else origin)
    return imported


@cache
def _digest(modules: frozenset[str]) -> str:
    ordered = sorted(dependencies(modules))
    return digest([hashlib.sha256(_SOURCES[module]).hexdigest() for module in ordered])


@cache
def _open_to_users() -> list[str]:
    return [module for module in _SOURCES if _is_within(module, OPEN_TO_USERS)]


def _is_within(module: str, packages: Iterable[str]) -> bool:
    return any(module == package or module.startswith(f"{package}.") for package in packages)
