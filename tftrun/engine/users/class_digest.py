"""A digest of a class with all of the user's code and data that it reaches.

A pickle's bytes would not do. They change with the order of a set, with which strings happen to
be one object, and with the line on which a function starts.
"""

import hashlib
import pickle
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from tftrun.engine.users.pickling import ClassPickler, Identity, Submodules

ATOMS = (type(None), bool, int, float, complex, str, bytes, bytearray)
CODE_FIELDS = (
    *("co_code", "co_exceptiontable", "co_flags", "co_consts"),
    *("co_argcount", "co_posonlyargcount", "co_kwonlyargcount"),
)
CODE_NAMES = ("co_names", "co_varnames", "co_freevars", "co_cellvars")


class ClassDigest:
    """It follows the class as `ClassPickler` does, into all of the user's modules."""

    def __init__(self, cls: type, modules: Mapping[str, ModuleType]) -> None:
        self.pickler = ClassPickler(modules, copies_modules=True)
        self.strings: set[str] = set()
        """All that the code and the data hold. Some may name files."""
        self._hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, object]] = {}
        """By identity, each object's number, and the object, so that it stays alive."""
        self._add(cls)
        self.text = self._hash.hexdigest()[:16]

    def _add(self, value: Any) -> None:
        kind = type(value)
        if kind is str or isinstance(value, PurePath):
            self.strings.add(str(value))

        if kind in ATOMS:
            self._write(value)
        elif kind in (Identity, Submodules):
            return
        elif kind is CodeType:
            self._write(repr([getattr(value, name) for name in CODE_NAMES]))
            self._add(tuple(getattr(value, name) for name in CODE_FIELDS))
        elif kind in (tuple, frozenset) or isinstance(value, np.dtype | np.generic):
            self._add_contents(value)  # whether two of these are one object makes no difference
        elif id(value) in self._seen:
            number, _ = self._seen[id(value)]
            self._write(("again", number))
        else:
            self._seen[id(value)] = (len(self._seen), value)
            self._add_contents(value)

    def _add_contents(self, value: Any) -> None:
        contents = self._contents(value)
        self._write((type(value).__name__, len(contents)))
        for item in contents:
            self._add(item)

    def _contents(self, value: Any) -> list[object]:
        kind = type(value)
        if kind in (tuple, list):
            return list(value)
        if kind is dict:
            return list(value.items())
        if kind in (set, frozenset):
            return sorted(value, key=repr)
        try:
            reduction = self._reduce(value)
        except Exception:  # such as a lock, which only a module that is imported anew may hold
            return []
        if isinstance(reduction, str):
            return [getattr(value, "__module__", None), reduction]
        return [list(item) if isinstance(item, Iterator) else item for item in reduction]

    def _reduce(self, value: Any) -> tuple[object, ...] | str:
        """As a pickler chooses. A string is the name of what can be imported."""
        reduction = self.pickler.reducer_override(value)
        if reduction is not NotImplemented:
            return reduction
        if isinstance(value, type | FunctionType):
            return value.__qualname__
        if type(value) in self.pickler.dispatch_table:
            return self.pickler.dispatch_table[type(value)](value)
        return value.__reduce_ex__(4)  # a later protocol gives buffers for arrays

    def _write(self, atom: object) -> None:
        self._hash.update(pickle.dumps(atom, 4))
