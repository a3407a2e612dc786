"""Finds `${...}` in text, and resolves it: other keys, `${eval:'...'}` and `${now:...}`.

OmegaConf's resolvers are shared by the whole process, where `eval` may be the user's own. So
formulas are handed to it under another name.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from datetime import datetime
from functools import partial
from typing import Any

from omegaconf import Container, DictConfig, Node, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from tftrun.config.trees import Tree, copied, holder, leaves
from tftrun.core.errors import InputError, suggestion

UNRESOLVED = re.compile(r"\$\{|\?\?\?")
"""An interpolation, or OmegaConf's mark for a missing value."""
_FORMULA = re.compile(r"\$\{\s*eval\s*:(.*)\}", re.DOTALL)
_NOW = re.compile(r"(?<!\\)\$\{now:([^${}]*)\}")
_OF_HYDRA = re.compile(r"(?<!\\)\$\{hydra[.:][^}]*\}")
_RESOLVER = "tftrun.eval"
_ABSENT = object()


def with_each_interpolation(text: str, change: Callable[[str], str]) -> str:
    """The text with `change` made to each outermost `${...}`."""
    pieces = []
    done = 0
    while (start := text.find("${", done)) >= 0 and (end := _end_of(text, start)):
        pieces += [text[done:start], change(text[start:end])]
        done = end
    return "".join([*pieces, text[done:]])


def _end_of(text: str, start: int) -> int | None:
    depth = 0
    for at in range(start + 1, len(text)):
        depth += {"{": 1, "}": -1}.get(text[at], 0)
        if depth == 0:
            return at + 1
    return None


def with_quoted_formula(interpolation: str) -> str:
    """`${eval:'a*(b+1)'}`, for `${eval:a*(b+1)}`: a shell takes the quotes that OmegaConf needs."""
    match = _FORMULA.fullmatch(interpolation)
    if not match or re.fullmatch(r"""\s*(['"]).*\1\s*""", match[1], re.DOTALL):
        return interpolation
    quote = '"' if "'" in match[1] else "'"
    return f"${{eval:{quote}{match[1]}{quote}}}"


def with_each_text(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a config's value, with `change` made to each string in it."""
    if isinstance(value, dict):
        return {key: with_each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [with_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def is_interpolated(value: object) -> bool:
    return "${" in repr(value)


def is_read(name: str, values: object) -> bool:
    """Whether an interpolation among the values may read this key."""
    interpolations: list[str] = []

    def note(interpolation: str) -> str:
        interpolations.append(interpolation)
        return ""

    with_each_text(values, partial(with_each_interpolation, change=note))
    return bool(re.search(rf"(?<![\w.]){re.escape(name)}(?![\w(:])", " ".join(interpolations)))


def is_formula(value: object) -> bool:
    return bool(_FORMULA.search(str(value)))


def resolve(
    tree: Tree, keys: Iterable[str], now: datetime, played: Mapping[str, object] | None = None
) -> Tree:
    """These top-level keys of the tree, resolved.

    `played` has the values that other keys are to see, where those are not the tree's own.
    """
    wanted = {key: copied(tree[key]) for key in keys if key in tree}
    unresolved = [key for key, value in wanted.items() if UNRESOLVED.search(repr(value))]
    if not unresolved:
        return wanted

    seen = with_each_text(_involved(tree, unresolved), partial(_for_omegaconf, now=now))
    for key, value in (played or {}).items():
        node, name = holder(seen, key)
        node[name] = value
    resolved = _Resolution(tree, seen).of(unresolved)
    for key in played or {}:
        written, name = holder(tree, key)
        node, _ = holder(resolved, key)
        if name not in written:
            node.pop(name, None)
        elif not is_interpolated(written[name]):
            node[name] = written[name]
    return wanted | {key: resolved[key] for key in unresolved}


def _involved(tree: Tree, keys: list[str]) -> Tree:
    """OmegaConf is slow, so it is given only these keys and those that they may name."""
    involved = {key: tree[key] for key in keys}
    while True:
        text = " ".join(repr(value) for _, value in leaves(involved) if is_interpolated(value))
        named = {key: value for key, value in tree.items() if key in text}
        if named.keys() <= involved.keys():
            return involved
        involved |= named


def _for_omegaconf(text: str, now: datetime) -> str:
    if "${" not in text:
        return text
    text = _NOW.sub(lambda match: now.strftime(match[1]), text)
    text = re.sub(r"(?<!\\)\$\{hydra[.:]job\.name\}", "tftrun", text)
    text = with_each_interpolation(text, with_quoted_formula)
    return re.sub(r"(?<!\\)\$\{\s*eval\s*:", f"${{{_RESOLVER}:", text)


class _Resolution:
    """One pass over a config. It works out each formula once, and refuses a circle of them."""

    def __init__(self, written: Tree, seen: Tree) -> None:
        self.written = written
        self.seen = seen
        self._pending: list[str] = []
        self._done: dict[tuple[str, str], object] = {}
        self._refusal: InputError | None = None
        """OmegaConf rewords whatever a resolver raises, so the first refusal is kept here."""

    def of(self, keys: list[str]) -> Tree:
        if not OmegaConf.has_resolver(_RESOLVER):
            OmegaConf.register_new_resolver(_RESOLVER, _formula)
        token = _resolution.set(self)
        try:
            config = OmegaConf.create(self.seen)
            return {key: _plain(config[key]) for key in keys}
        except OmegaConfBaseException as error:
            raise self._refusal or self._explained(error) from None
        finally:
            _resolution.reset(token)

    def formula(self, text: str, key: str, root: DictConfig) -> object:
        from tftrun.config.formulas import evaluate  # most commands have no formula

        if key in self._pending:
            circle = " → ".join([*self._pending[self._pending.index(key) :], key])
            raise self._refuse(f"{key}: its formula depends on itself: {circle}")
        if (key, text) not in self._done:
            self._pending.append(key)
            try:
                self._done[key, text] = evaluate(text, partial(self._read, root=root, reader=key))
            except ValueError as error:
                shown = text if len(text) <= 80 else f"{text[:77]}..."
                raise self._refuse(f"{key}=${{eval:'{shown}'}}: {_reason(error)}") from None
            finally:
                self._pending.pop()
        return self._done[key, text]

    def _read(self, key: str, root: DictConfig, reader: str) -> object:
        if key in ("env.runs", "env.steps") and reader not in ("runs", "steps"):
            raise ValueError(f"{key} is only a default; write {key.removeprefix('env.')}")
        if reader.startswith("study.") and not key.startswith("study."):
            raise ValueError(f"{key} belongs to each cell, so use it in common, worlds or agents")
        value = OmegaConf.select(root, key, default=_ABSENT, throw_on_missing=True)
        if value is _ABSENT:
            raise ValueError(f"unknown key '{key}'; {key_hint(key, dict(leaves(self.written)))}")
        if value is None:
            raise ValueError(f"{key} is null, so give it a value")
        return _plain(value)

    def _refuse(self, message: str) -> InputError:
        self._refusal = self._refusal or InputError(message)
        return self._refusal

    def _explained(self, error: OmegaConfBaseException) -> InputError:
        node, name = holder(self.written, str(error.full_key))
        if of_hydra := _OF_HYDRA.search(str(node.get(name))):
            return InputError(
                f"{error.full_key}: tftrun has no {of_hydra[0]}; it stays in the working folder, "
                "so write a relative path, and ${agent.name} gives a group's option"
            )
        return InputError(f"{error.full_key}: {_reason(error)}")


_resolution: ContextVar[_Resolution] = ContextVar("resolution")


def _formula(*pieces: object, _node_: Node, _root_: DictConfig) -> object:
    text = ",".join(map(str, pieces))
    return _resolution.get().formula(text, _node_._get_full_key(None), _root_)


def _plain(value: object) -> object:
    if isinstance(value, Container):
        return OmegaConf.to_container(value, resolve=True, throw_on_missing=True)
    return value


def _reason(error: Exception) -> str:
    return str(error).splitlines()[0].replace("Missing mandatory value:", "set a value for")


def key_hint(key: str, known: Iterable[str]) -> str:
    """Point to the same name in another place, or else to a similar name in the same place."""
    known = [name for name in known if not name.endswith("._target_")]
    parent, _, last = key.rpartition(".")
    elsewhere = [name for name in known if re.split("[./]", name)[-1] == last]
    if elsewhere:
        return f"did you mean '{min(elsewhere)}'?"
    siblings = {name for name in known if name.rpartition(".")[0] == parent}
    if not siblings:
        return suggestion(key, known)
    return suggestion(last, (name.rpartition(".")[2] for name in siblings))
