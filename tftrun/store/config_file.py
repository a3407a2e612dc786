"""config.yaml: the experiment file from which a stored cell can be played again."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

import yaml

from tftrun.store.cell import Config, Input

CONFIG_FILE = "config.yaml"
AS_PLAYED = "as_played"
"""Marks a file that records cells. It may hold a tuning seed, and keys that had no effect."""
_HEADER = "# To play this cell again, run `tftrun THIS_FILE` from the same working folder.\n"
_LAST_LINE = f"{AS_PLAYED}: true".encode()
_SafeDumper: Any = yaml.CSafeDumper if yaml.__with_libyaml__ else yaml.SafeDumper


class _Dumper(_SafeDumper):
    """Quotes text such as 1e3, which OmegaConf would read as a number, and writes no aliases."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.Node:
        style = "'" if re.fullmatch(r"[-+.\d][-+.\d_eE:]*", text) else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_items(self, items: list[object]) -> yaml.Node:
        on_one_line = not any(isinstance(item, dict | str) for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, on_one_line)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_items)


def as_yaml(tree: Mapping[str, object]) -> str:
    return yaml.dump(dict(tree), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def escaped(value: object) -> object:
    """The value, written so that no text in it is taken for an interpolation."""
    if isinstance(value, dict):
        return {key: escaped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [escaped(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def config_file(config: Config, inputs: Sequence[Input]) -> bytes:
    tree = {key: escaped(value) for key, value in config.model_dump().items()}
    if folders := _import_folders(inputs):
        tree["hydra"] = {"searchpath": folders}
    tree[AS_PLAYED] = True
    return (_HEADER + as_yaml(tree)).encode()


def is_written_out(path: Path) -> bool:
    """Whether all of a config.yaml reached the disk. A power cut may cut it short, or leave zeros.

    It has no checksum, since the user may edit it.
    """
    try:
        content = path.read_bytes()
    except OSError:
        return False
    return _LAST_LINE in content and b"\0" not in content


def _import_folders(inputs: Iterable[Input]) -> list[str]:
    """Where the user's modules were found. The version of such an import is the module's file."""
    folders = set()
    for each in inputs:
        file = PurePath(each.version)
        if each.kind == "import" and file.suffix == ".py":
            depth = each.name.count(".") + (file.stem == "__init__")
            folders.add(str(file.parents[depth]))
    return sorted(folders - {"."})
