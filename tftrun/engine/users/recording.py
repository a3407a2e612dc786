"""The inputs that the user's code has been seen to use, as a build tool lists dependencies.

Throughout, `world` says that the environment or the drift uses the input, and not only the agent.
"""

import ast
import copy
import os
import sys
from pathlib import Path
from typing import Self

from tftrun.core.files import located, portable
from tftrun.engine.users.versions import ABSENT, FOLDER, Versions
from tftrun.store.cell import Input, InputKind, digest

NOT_FILES = ("/proc/", "/sys/", "/dev/null", "/dev/std", "/dev/tty", "/dev/urandom")

_outputs: set[Path] = set()
"""Every file that the user's code has opened to write. A log may stay open across imports."""


class Recording:
    def __init__(self, versions: Versions) -> None:
        self.versions = versions
        self.changed: set[str] = set()
        """The titles of the files that someone else changed between two readings."""
        self.uses = 0
        """How many times an input has been noted, whether or not it was new."""
        self._inputs: dict[tuple[InputKind, str], Input] = {}
        self._written: set[str] = set()
        self._accessed: set[str] = set()
        """The paths that the code has read or asked about, and has not merely named."""

    def copy(self) -> Self:
        """A copy that shares only `versions`."""
        return copy.deepcopy(self, memo={id(self.versions): self.versions})

    def note(self, kind: InputKind, name: str, world: bool = False, title: str = "") -> Input:
        """An input keeps the version that it had when it was first met."""
        self.uses += 1
        if (kind, name) not in self._inputs:
            version = self.versions.of(kind, name)
            self._inputs[kind, name] = Input(kind=kind, name=name, version=version)
        noted = self._inputs[kind, name]
        noted.world |= world
        noted.title = noted.title or title
        return noted

    def note_path(self, kind: InputKind, path: Path, world: bool) -> Input:
        name = portable(path)
        self._accessed.add(name)
        was_made_relative = path.is_absolute() and not name.startswith(("/", "~"))
        if was_made_relative:  # from another folder, the name would lead to another file
            self.note("working folder", ".")
        return self.note(kind, name, world, title=path.name)

    def note_read(self, path: Path, world: bool) -> None:
        noted = self.note_path("file", path, world)
        if noted.name in self._written:
            return
        version = self.versions.of("file", noted.name)
        if noted.opened and noted.version != version:
            self.changed.add(noted.title)
        noted.version = version
        noted.opened = version not in (ABSENT, FOLDER)

    def note_written(self, path: Path) -> None:
        self._written.add(portable(path))
        _outputs.add(path.absolute())

    def note_named(self, text: str, folders: list[Path], world: bool) -> None:
        """Libraries written in C open files unseen, so a string that names a file counts."""
        if text.startswith(NOT_FILES):
            return
        for folder in folders:
            path = folder / text
            if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a long string
                self.note("file", portable(path), world, title=path.name)

    def note_tree(self, folder: Path, world: bool) -> None:
        """A library may read a whole folder as one data set, such as Parquet in parts."""
        if not os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir raises on a long string
            return
        holds_working_folder = Path.cwd().is_relative_to(folder.resolve())
        if not holds_working_folder:
            self.note_path("tree", folder, world)

    def note_import(self, module: str) -> None:
        package = module.partition(".")[0]
        if package != "tftrun" and package not in sys.stdlib_module_names:
            self.note("import", package)
            self.note("import", module)

    def note_module(self, file: Path, world: bool) -> None:
        name = portable(file)
        if world or ("file", name) not in self._inputs:
            self._note_mentions(file, world)
        title = f"{file.parent.name}/{file.name}" if file.stem == "__init__" else file.name
        noted = self.note("file", name, world, title)
        if noted.version != self.versions.of("file", name):
            self.changed.add(title)
        noted.opened = True

    def inputs(self) -> list[Input]:
        """All that has been noted, but for the code's own outputs, such as a log."""
        settled = [self._settled(noted) for _, noted in sorted(self._inputs.items())]
        return [each for each in settled if not self._is_only_output(each)]

    def _note_mentions(self, file: Path, world: bool) -> None:
        """The modules that the source imports, and the files that its strings name. A library that
        was imported before leaves no other trace."""
        try:
            tree = ast.parse(file.read_bytes())
        except (OSError, SyntaxError, ValueError):  # not source, or the import will say why not
            return
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                self.note_named(node.value, [Path(), file.parent], world)
            for module in _imported_by(node):
                self.note_import(module)

    def _settled(self, noted: Input) -> Input:
        """What the code has made for itself, such as a folder or a cache, counts as it now is."""
        each = noted.model_copy()
        was_written = each.name in self._written
        may_be_its_own = was_written or each.version == ABSENT
        if each.kind == "file" and not each.opened and may_be_its_own:
            each.version = self.versions.of("file", each.name)
        if was_written or each.version == FOLDER:
            each.title = ""
            each.opened = False
        return each

    def _is_only_output(self, each: Input) -> bool:
        """Whether it is a log, a temporary file, or a folder that the code writes into."""
        if each.kind == "tree":
            folder = located(each.name).absolute()
            return any(path.is_relative_to(folder) for path in _outputs)
        if each.kind != "file" or each.opened or located(each.name).absolute() not in _outputs:
            return False
        is_temporary = each.name in self._written and each.version == ABSENT
        return is_temporary or each.name not in self._accessed


def merge_inputs(earlier: list[Input], later: list[Input]) -> tuple[list[Input], set[str]]:
    """The inputs of two blocks, and the titles of any files that changed between them."""
    inputs = {(each.kind, each.name): each for each in earlier}
    changed = set()
    for each in later:
        merged = inputs.setdefault((each.kind, each.name), each)
        if merged.version != each.version:
            if merged.opened and each.opened:
                changed.add(merged.title)
            merged.version = digest([merged.version, each.version])  # which nothing will match
        merged.world |= each.world
        merged.opened |= each.opened
    return [each for _, each in sorted(inputs.items())], changed


def _imported_by(node: ast.AST) -> list[str]:
    """The modules that an absolute import statement names."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom) and node.module and node.level == 0:
        return [node.module]
    return []
