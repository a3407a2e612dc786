"""The YAML files that come with tftrun. In a checkout, they may be edited between two commands."""

import os
import re
from functools import cached_property, lru_cache
from pathlib import Path

import yaml

from tftrun.config.trees import Tree, specs_within

_PACKAGE = Path(__file__).resolve().parents[1]
BUILT_IN = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
"""A wheel has the folder inside the package, and a checkout has it beside the package."""

_Contents = tuple[tuple[str, bytes], ...]
"""Each file's path and its bytes."""


class BuiltInFiles:
    """One version of the files, and what follows from their contents."""

    def __init__(self, contents: _Contents) -> None:
        self._options: dict[Path, bytes] = {}
        self.groups: dict[str, dict[str, Path]] = {}
        for path, content in sorted((Path(name), content) for name, content in contents):
            if group := group_within(BUILT_IN, path):
                self._options[path] = content
                self.groups.setdefault(group, {})[path.stem] = path

    @cached_property
    def targets(self) -> frozenset[str]:
        """Every `_target_` of the options. Every command asks, so no YAML is parsed."""
        text = b"\n".join(self._options.values()).decode()
        return frozenset(re.findall(r"_target_: *([\w.]+)", text))

    @cached_property
    def specs(self) -> list[Tree]:
        """Every part that the options describe, nested ones included."""
        trees = {str(path): yaml.safe_load(content) for path, content in self._options.items()}
        return list(specs_within(trees))


def built_in_files() -> BuiltInFiles:
    """The files as they are now. It is the same object for as long as their bytes are the same."""
    contents = []
    for folder, _, names in os.walk(BUILT_IN):
        for name in names:
            if name.endswith(".yaml") and not name.startswith("."):
                path = f"{folder}{os.sep}{name}"
                with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - a Path costs as much
                    contents.append((path, file.read()))
    return _files_with(tuple(contents))


_files_with = lru_cache(maxsize=1)(BuiltInFiles)


def group_within(folder: Path, path: Path) -> str | None:
    """The group of a config folder's file. One at the top, such as config.yaml, is no option."""
    group = path.parent.relative_to(folder)
    if not group.parts or any(name.startswith(".") for name in group.parts):
        return None
    return group.as_posix()
