"""Configs as plain dicts and lists."""

from collections.abc import Iterator, Mapping
from typing import Any

from tftrun.store.cell import is_spec

Tree = dict[str, Any]
"""A config as plain dicts and lists. The YAML decides its shape, which is validated later."""


def copied(value: Any) -> Any:
    """A copy of a config's value that shares no dict or list with it."""
    if isinstance(value, dict):
        return {key: copied(item) for key, item in value.items()}
    if isinstance(value, list):
        return [copied(item) for item in value]
    return value


def find(node: object, path: list[str]) -> object:
    """What the keys and indices lead to, or None."""
    for key in path:
        if isinstance(node, dict):
            node = node.get(key)
        elif isinstance(node, list) and key.isdigit() and int(key) < len(node):
            node = node[int(key)]
        else:
            return None
    return node


def holder(tree: Tree, key: str) -> tuple[Tree, str]:
    """The dict that holds a dotted key, and the key's last name. If none does, an empty dict."""
    *parents, last = key.split(".")
    node = find(tree, parents)
    return node if isinstance(node, dict) else {}, last


def nest(key: str, value: object) -> Tree:
    """`{"a": {"b": 1}}`, for `a.b` and 1."""
    first, _, rest = key.partition(".")
    return {first: nest(rest, value) if rest else value}


def merge_into(tree: Tree, later: Mapping[str, object]) -> None:
    """As Hydra merges files: dicts key by key, and anything else as a whole."""
    for key, value in later.items():
        if isinstance(value, dict) and isinstance(tree.get(key), dict):
            merge_into(tree[key], value)
        else:
            tree[key] = copied(value)


def leaves(tree: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each dotted key that holds anything but a dict, with its value."""
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from leaves(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def specs_within(tree: Tree) -> Iterator[Tree]:
    for value in tree.values():
        if is_spec(value):
            yield value
        if isinstance(value, dict):
            yield from specs_within(value)
