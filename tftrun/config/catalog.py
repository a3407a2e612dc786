"""The options that exist: the built-in YAML files, and those in the user's folders."""

import codecs
import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from tftrun.config.built_in import BUILT_IN, built_in_files, group_within
from tftrun.core.errors import InputError, suggestion
from tftrun.core.files import YAML_SUFFIXES, portable
from tftrun.store.cell import Config
from tftrun.store.config_file import AS_PLAYED

PARTS = ("env", "drift", "agent")
"""The groups of which a cell has one part each."""
BUILT_IN_GROUPS = (*PARTS, "metrics", "study")
MOST_TERMS = 12
_TOP_KEYS = (*Config.model_fields, "workers", "out", "report", "hydra", AS_PLAYED)
_CLASS = re.compile(r"[^\W\d]\w*([.:][^\W\d]\w*)+")
_GROUP = re.compile(r"[\w-]+(/[\w-]+)*")


class Catalog:
    """The file of every option. A folder is a group, and each YAML file in it is an option.

    The folders `beside` an experiment file may hold anything, so they are never searched. Their
    subfolders count as groups once something names them.
    """

    def __init__(self, folders: Sequence[str | Path] = (), beside: Sequence[Path] = ()) -> None:
        named = [Path(folder).expanduser().resolve() for folder in folders]
        self.built_in = built_in_files()
        self.groups = {group: dict(options) for group, options in self.built_in.groups.items()}
        for folder in named:
            if not folder.is_dir():
                raise InputError(f"the config folder {folder} does not exist")
            for path in sorted(folder.rglob("*.yaml")):
                self._add(path, folder)

        self._named = named
        self._beside = [each for each in dict.fromkeys(beside) if each not in (BUILT_IN, *named)]
        self._looked_for: set[str] = set()
        self.folders = [BUILT_IN, *named, *self._beside]
        for group in list(self.groups):
            self._look_beside(group)

    def _add(self, path: Path, folder: Path) -> None:
        group = group_within(folder, path)
        if group is None:
            return
        options = self.groups.setdefault(group, {})
        if options.setdefault(path.stem, path) != path:
            raise InputError(f"{path} has the name of an existing option; rename it")
        _check_byte_order_mark(path)

    def _look_beside(self, group: str) -> None:
        if group not in self._looked_for:
            self._looked_for.add(group)
            for folder in self._beside:
                for path in sorted((folder / group).glob("*.yaml")):
                    self.groups.setdefault(group, {}).setdefault(path.stem, path)

    def is_group(self, key: str) -> bool:
        """A part's subgroup needs no folder, since its option may be a class."""
        if key in self.groups:
            return True
        if key in _TOP_KEYS or not _GROUP.fullmatch(key):
            return False
        self._look_beside(key)
        return key in self.groups or key.partition("/")[0] in PARTS

    def options(self, group: str) -> dict[str, Path]:
        """The group's files, by the name of the option."""
        if group not in self.groups:
            raise InputError(f"unknown group '{group}'; {suggestion(group, self.groups)}")
        return self.groups[group]

    def is_class(self, group: str, option: str) -> bool:
        """Whether the option is a class, as `my_module.MyAgent` is, and has no file."""
        takes_classes = group.partition("/")[0] in (*PARTS, "metrics")
        has_file = option in self.groups.get(group, {}) or option.endswith(YAML_SUFFIXES)
        return takes_classes and not has_file and bool(_CLASS.fullmatch(option))

    def terms(self, group: str, option: object) -> list[str]:
        """The options that a sum of drifts, such as `linear+periodic`, names. Others have none."""
        if group != "drift" or not isinstance(option, str) or option in self.groups[group]:
            return []
        terms = option.split("+")
        if len(terms) > MOST_TERMS:
            raise InputError(f"a sum of drifts may have at most {MOST_TERMS} terms")
        return terms if len(terms) > 1 else []

    def check(self, group: str, option: object) -> None:
        """Refuse an option that the group does not have."""
        if terms := self.terms(group, option):
            for term in terms:
                self.check(group, term)
            return
        if isinstance(option, str) and self.is_class(group, option):
            return
        if not isinstance(option, str) or option not in self.options(group):
            hint = suggestion(str(option), self.options(group))
            raise InputError(f"{group} has no option '{option}'; {hint}")

    def file_of(self, config_path: str) -> Path | None:
        """The file that Hydra means by `agent/kalman`. It refuses one that would be misread."""
        candidates = [folder / f"{config_path}.yaml" for folder in self.folders]
        found = [path for path in candidates if path.is_file()]
        if not found:
            return None
        is_option = "/" in config_path
        for other in found[1:]:
            if is_option and other.read_bytes() != found[0].read_bytes():
                raise InputError(f"{portable(other)} has the name of an existing option; rename it")
        _check_byte_order_mark(found[0])
        return found[0]

    def group_of(self, path: Path) -> str:
        folder = max(filter(path.is_relative_to, self.folders), key=lambda each: len(each.parts))
        return path.parent.relative_to(folder).as_posix()

    def describe(self, group: str, option: str) -> str:
        """The comment that opens the option's file."""
        lines = self.groups[group][option].read_text("utf-8-sig", "replace").splitlines()
        comments = takewhile(lambda line: line.startswith("#"), lines)
        return " ".join(line.lstrip("# ") for line in comments if "@package" not in line)

    def is_shipped(self, target: str, key: str, value: object) -> bool:
        """Whether a built-in option gives that class's key this value."""
        specs = self.built_in.specs
        return any(spec["_target_"] == target and spec.get(key) == value for spec in specs)

    def shipped_namesakes(self, target: str) -> list[str]:
        """The built-in targets whose class has the same name as this one's."""
        ending = f".{class_name(target)}"
        return sorted(each for each in self.built_in.targets if each.endswith(ending))

    def module_folders(self) -> list[Path]:
        """Classes are imported from the working folder, from an experiment file's, and from in or
        beside a config folder."""
        return [*self._beside, Path.cwd(), *self._named, *(each.parent for each in self._named)]


def as_list(option: object) -> list[object]:
    """The options in a choice, which for `metrics` may be one name or a list of them."""
    return option if isinstance(option, list) else [option]


def class_name(target: str) -> str:
    return re.split("[.:]", target)[-1]


def may_name_a_class(override: str) -> bool:
    """A quick test, which errs towards yes."""
    key, _, value = override.partition("=")
    return "_target_" in override or ("." not in key and bool(_CLASS.search(value)))


def _check_byte_order_mark(path: Path) -> None:
    text = path.read_bytes()
    if text.startswith(codecs.BOM_UTF8) and b"@package" in text:
        raise InputError(f"{path} starts with a byte-order mark, which hides its @package line")
