"""The version that each kind of input has now. None of the user's code runs to find it."""

import os
import uuid
from collections.abc import Iterable, Mapping, Sequence
from importlib.machinery import all_suffixes
from itertools import islice
from pathlib import Path

from tftrun.core.files import file_digest, located, once_per_version, portable
from tftrun.engine.users.origins import library_version
from tftrun.store.cell import Input, InputKind, digest

ABSENT = "absent"
FOLDER = "folder"
MOST_FILES = 10_000
"""A tree with more is not read, so its cell always plays again."""

_cached_digest = once_per_version(file_digest, files=4096)


class Versions:
    """`search_path` is where imports are looked for, before any user's code has added to it.
    `classes` has the version of each class that the calling program holds, by its target."""

    def __init__(self, search_path: Sequence[str], classes: Mapping[str, str]) -> None:
        self.search_path = search_path
        self.classes = classes
        self._seen: dict[tuple[InputKind, str], str] = {}

    def of(self, kind: InputKind, name: str) -> str:
        match kind:
            case "file":
                return file_version(located(name))
            case "listing":
                return _listing_version(located(name))
            case "tree":
                return _tree_version(located(name))
            case "import":
                return self.classes.get(name) or self._module_version(name)
            case "variable":
                return digest(os.environ[name]) if name in os.environ else ABSENT
            case "working folder":
                return digest(str(Path.cwd()))
        return _unmatchable_version()

    def are_current(self, inputs: Iterable[Input]) -> bool:
        """Many cells share their inputs, so each is looked at once."""
        for each in inputs:
            key = (each.kind, each.name)
            if key not in self._seen:
                self._seen[key] = self.of(each.kind, each.name)
            if self._seen[key] != each.version:
                return False
        return True

    def _module_version(self, name: str) -> str:
        """Which file the name leads to, or which version of a library."""
        for place in self.search_path:
            stem = Path(place, *name.split(".")).absolute()
            modules = [stem.with_suffix(suffix) for suffix in all_suffixes()]
            for file in (stem / "__init__.py", *modules):
                if file.is_file():
                    return library_version(file) or portable(file)
        return ABSENT


def file_version(path: Path) -> str:
    try:
        if path.is_file():
            return _cached_digest(path)[:16]
        if path.is_dir():
            return FOLDER
        return _unmatchable_version() if path.exists() else ABSENT
    except (OSError, ValueError):
        return ABSENT


def _listing_version(folder: Path) -> str:
    try:
        names = {path.name for path in folder.iterdir()}
    except OSError:
        return ABSENT
    return digest(sorted(names - {"__pycache__"}))


def _tree_version(folder: Path) -> str:
    paths = sorted(islice(folder.rglob("*"), MOST_FILES + 1))
    if len(paths) > MOST_FILES:
        return _unmatchable_version()
    return digest([(str(path.relative_to(folder)), file_version(path)) for path in paths])


def _unmatchable_version() -> str:
    """For what cannot be looked at, such as a pipe or another program. The cell plays again."""
    return uuid.uuid4().hex[:16]
