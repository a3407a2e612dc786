"""The classes that the calling program holds, as a notebook or a script does, and workers lack.

Each is pickled once for a command. Loading that pickle then stands for a fresh import, in this
process as in a worker, so the caller's own objects never play.
"""

import functools
import linecache
import os
import sys
from collections import ChainMap
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tftrun.core.errors import InputError, suggestion
from tftrun.core.part import Part, is_built_in
from tftrun.engine.users.origins import COPIED, is_users_module
from tftrun.engine.users.recording import Recording
from tftrun.store.cell import digest

if TYPE_CHECKING:
    from tftrun.engine.users.pickling import ClassPickler, Copies

IN_MAIN = "__main__."


class Definition(NamedTuple):
    """A class as it was when the command first needed it."""

    name: str
    version: str
    """A digest of its code, and of all the code and data of the user's that it reaches."""
    pickled: bytes
    imports: list[str]
    named_files: list[str]
    """Those that its strings name."""
    sources: dict[str, list[str]]
    """The lines of each source that is not on disk, for messages."""

    def copy(self, copies: "Copies") -> type:
        from tftrun.engine.users.pickling import unpickled

        for file, lines in self.sources.items():
            linecache.cache[file] = (sum(map(len, lines)), None, lines, file)
        try:
            return unpickled(self.pickled, copies)
        except Exception as error:
            raise InputError(f"cannot copy {self.name}: {type(error).__name__}: {error}") from error

    def note_in(self, recording: Recording, target: str, world: bool) -> None:
        recording.note("import", target, world, title=self.name)
        for module in self.imports:
            recording.note_import(module)
        for file in self.named_files:
            recording.note_named(file, [Path()], world)


class Definitions:
    """The classes that were handed over, by target, and any that a target names in `__main__`."""

    def __init__(self, classes: Mapping[str, type] = {}) -> None:
        self.versions: dict[str, str] = {}
        """Of the classes so far, by target."""
        self._classes = classes
        self._modules = ChainMap(dict(sys.modules), sys.modules)
        """The caller's, which a workspace takes out of `sys.modules`."""
        self._definitions: dict[str, Definition] = {}
        self._picklers: list[ClassPickler] = []
        """They keep the originals alive, since a copy knows its original by its address."""

    def has(self, target: str) -> bool:
        return target in self._definitions or target in self._classes or target.startswith(IN_MAIN)

    def get(self, target: str) -> Definition:
        """The first call for a target may import the user's modules, so it needs a workspace."""
        if target not in self._definitions:
            self.adopt({target: self._define(self._classes.get(target) or _class_in_main(target))})
        return self._definitions[target]

    def adopt(self, definitions: Mapping[str, Definition]) -> None:
        self._definitions |= definitions
        self.versions |= {target: each.version for target, each in definitions.items()}

    def _define(self, cls: type) -> Definition:
        from tftrun.engine.users.class_digest import ClassDigest  # few commands need cloudpickle

        try:
            contents = ClassDigest(cls, self._modules)
        except RecursionError:
            raise InputError(f"{cls.__name__} uses data that is nested too deeply") from None
        pickler, pickled = self._pickle(cls, contents.text)
        self._picklers.append(pickler)

        files = contents.pickler.files
        folders = {Path(), *(Path(file).parent for file in files.values())}
        paths = {folder / text for folder in folders for text in contents.strings - files.keys()}
        return Definition(
            name=cls.__name__,
            version=contents.text,
            pickled=pickled,
            imports=sorted(pickler.imports - {"", "cloudpickle.cloudpickle"}),
            named_files=sorted(map(str, filter(os.path.isfile, paths))),
            sources={
                name: linecache.getlines(file)
                for file, name in pickler.files.items()
                if name.startswith(COPIED)
            },
        )

    def _pickle(self, cls: type, version: str) -> tuple["ClassPickler", bytes]:
        """The user's modules go by name, if importing them gives the same class. Then they may
        hold what cannot be pickled, and share their classes with parts that YAML names. If the
        caller has changed them, or has an older import, they are copied as the caller has them."""
        from tftrun.engine.users.class_digest import ClassDigest
        from tftrun.engine.users.pickling import ClassPickler, unpickled

        by_name = ClassPickler(self._modules, copies_modules=False)
        pickled = by_name.pickled(cls)
        if not by_name.names_users_module:
            return by_name, pickled
        with suppress(Exception):  # the import fails
            if ClassDigest(unpickled(pickled, {}), sys.modules).text == version:
                return by_name, pickled
        by_value = ClassPickler(self._modules, copies_modules=True)
        return by_value, by_value.pickled(cls)


def target_of(cls: type, label: str) -> str:
    """The `_target_` for a class. One that its own name does not lead to, such as an earlier
    version or one made in a function, is told from its namesakes by the caller's label for it."""
    module = sys.modules.get(cls.__module__)
    path = [*cls.__module__.split("."), *cls.__qualname__.split(".")]
    if all(map(str.isidentifier, path)) and _lookup(module, cls.__qualname__) is cls:
        return ".".join(path)
    name = cls.__name__ if cls.__name__.isidentifier() else "Unnamed"
    return f"{IN_MAIN}local_{digest(label, 8)}.{name}"


def needs_copying(cls: type, target: str) -> bool:
    """Otherwise it is tftrun's, or an installed library's."""
    is_users = not is_built_in(cls) and is_users_module(sys.modules.get(cls.__module__))
    return is_users or target.startswith(IN_MAIN)


def _class_in_main(target: str) -> type:
    main = sys.modules["__main__"]
    name = target.removeprefix(IN_MAIN)
    found = _lookup(main, name)
    if isinstance(found, type):
        return found
    if found is not None:
        raise InputError(f"{target} is not a class")
    classes = {key: value for key, value in vars(main).items() if isinstance(value, type)}
    parts = [key for key, cls in classes.items() if issubclass(cls, Part) and not is_built_in(cls)]
    if parts:
        raise InputError(f"this script or notebook has no class {name}; {suggestion(name, parts)}")
    raise InputError(
        f"cannot find {target}; call tftrun.run from the script or notebook that defines it, "
        "or move the class into a module"
    )


def _lookup(module: object, dotted_name: str) -> object:
    try:
        return functools.reduce(getattr, dotted_name.split("."), module)
    except AttributeError:
        return None
