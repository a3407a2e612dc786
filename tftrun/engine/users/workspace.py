"""Imports the user's modules so that each cell meets them as a fresh process would."""

import importlib
import pkgutil
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from tftrun.core.errors import InputError
from tftrun.engine.source import is_built_in_spec
from tftrun.engine.users.audit import recording_into
from tftrun.engine.users.definitions import Definition, Definitions
from tftrun.engine.users.origins import TARGET_PACKAGES, forget_libraries, is_users_module
from tftrun.engine.users.recording import Recording
from tftrun.engine.users.state import (
    SharedState,
    Variable,
    content_digest,
    copied_values,
    shared_values,
)
from tftrun.engine.users.versions import Versions
from tftrun.store.cell import Cell, Config, Spec, is_of_world, is_spec

Targets = dict[str, bool]
"""The `_target_` of each of a cell's user classes, and whether it is part of the world."""


class Workspace:
    """The user's modules in this process, for the length of one command."""

    def __init__(self, definitions: Definitions) -> None:
        self.search_path = list(sys.path)
        self.definitions = definitions
        self.versions = self.present_versions()
        self.import_seconds = 0.0
        """What the last fresh import took."""
        self.imported_state: SharedState = {}
        """As the last fresh import left it."""
        self._set_aside: dict[str, ModuleType] | None = None
        """The calling program's own modules, which may have been edited since it imported them.
        It is None until the first of the user's classes is needed."""
        self._classes: dict[str, type] = {}
        self._copies: dict[int, object] = {}
        """What has been built from `definitions` since the modules were last forgotten."""
        self._fresh_targets: Targets | None = None
        """What was imported afresh, if nothing else has been imported since."""
        self._import_recording = Recording(self.versions)
        self._cell_recording = self._import_recording
        self._cell_id = ""

    def present_versions(self) -> Versions:
        """One that has looked at no input yet."""
        return Versions(self.search_path, self.definitions.versions)

    def load(self, target: str) -> type:
        """The class that a `_target_` names. What its import reads is not kept."""
        if target not in self._classes:
            if self._set_aside is None or _package_of(target) not in TARGET_PACKAGES:
                self._unload([target])
            self._fresh_targets = None
            with recording_into(Recording(self.versions)):
                self._classes[target] = self._import(target)
        return self._classes[target]

    def definitions_in(self, specs: Iterable[Spec]) -> dict[str, Definition]:
        """By target, the classes of these parts that the calling program holds."""
        targets = [spec["_target_"] for spec in specs if self.definitions.has(spec["_target_"])]
        for target in targets:
            self.load(target)
        return {target: self.definitions.get(target) for target in targets}

    @contextmanager
    def playing(self, cell: Cell) -> Iterator[Recording]:
        """Record a block. The blocks of one cell share an import, and with it any caches."""
        has_its_modules = _users_targets(cell.config) == self._fresh_targets
        if cell.id != self._cell_id or not has_its_modules:
            if not has_its_modules or self.has_changed_since_import():
                self._import_recording = Recording(self.versions)
                self.import_afresh(cell.config, self._import_recording)
            self._cell_id = cell.id
            self._cell_recording = self._import_recording.copy()
            _note_files_named_in(cell.config, self._cell_recording)
        with recording_into(self._cell_recording):
            yield self._cell_recording

    def import_afresh(self, config: Config, recording: Recording | None = None) -> None:
        """Import a cell's modules again. By default, it adds to the present cell's recording."""
        recording = recording or self._cell_recording
        targets = _users_targets(config)
        self._unload(targets)
        began = time.perf_counter()
        for target, is_world in targets.items():
            with recording_into(recording, importing_world=is_world):
                self._classes[target] = self._import(target)
            if self.definitions.has(target):
                self.definitions.get(target).note_in(recording, target, is_world)
            else:
                recording.note("import", target.replace(":", ".").rpartition(".")[0])
        self.import_seconds = time.perf_counter() - began
        self._fresh_targets = targets
        self.imported_state = self.state()

    def shared_values(self) -> Iterator[tuple[Variable, object]]:
        """What the user's modules and classes hold, which every run in this process shares."""
        yield from shared_values(users_modules().values())
        yield from copied_values(list(self._copies.values()))

    def state(self) -> SharedState:
        """What the user's code holds now. Each module is itself listed too, with no file."""
        state = {Variable(name, file=""): "" for name in users_modules()}
        for variable, value in self.shared_values():  # two closures may use one name
            state[variable] = state.get(variable, "") + content_digest(value)
        return state

    def has_changed_since_import(self) -> bool:
        return self.state() != self.imported_state

    def close(self) -> None:
        """Give the calling program its own modules back."""
        if self._set_aside is not None:
            self._unload([])
            sys.modules.update(self._set_aside)

    def _import(self, target: str) -> type:
        if self.definitions.has(target):
            return self.definitions.get(target).copy(self._copies)
        return import_class(target)

    def _unload(self, next_targets: Iterable[str]) -> None:
        """Forget the user's modules, ready to import these targets."""
        dropped = _drop_users_modules()
        if self._set_aside is None:
            self._set_aside = dropped
        # An installed package becomes the user's here, and the caller may have imported it too.
        TARGET_PACKAGES.update(_package_of(target) for target in next_targets)
        self._set_aside |= _drop_users_modules()
        self._classes = {}
        self._copies = {}
        self._fresh_targets = None
        sys.path[:] = self.search_path
        importlib.invalidate_caches()


_workspaces: list[Workspace] = []
_open_definitions: list[Definitions] = []
_one_command = threading.RLock()
"""A workspace changes `sys.modules` and `sys.path`, so the commands of two threads take turns."""


def workspace() -> Workspace:
    """The present command's workspace. A worker lives for one command, so it has only one."""
    if not _workspaces:
        _workspaces.append(Workspace(Definitions()))
    return _workspaces[-1]


@contextmanager
def importing_from(folders: Iterable[Path], classes: Mapping[str, type] = {}) -> Iterator[None]:
    """Open a workspace for one command. The caller gets its own modules and search path back.

    `classes` are those that the caller has handed over, by target. A workspace that is opened
    within another, and given none, keeps the outer one's.
    """
    with _one_command:
        original_path = list(sys.path)
        for folder in folders:
            if str(folder) not in sys.path:
                sys.path.append(str(folder))
        forget_libraries()
        keeps_outer = bool(_open_definitions) and not classes
        definitions = _open_definitions[-1] if keeps_outer else Definitions(classes)
        _open_definitions.append(definitions)
        _workspaces.append(Workspace(definitions))
        try:
            yield
        finally:
            _open_definitions.pop()
            _workspaces.pop().close()
            sys.path[:] = original_path


def import_class(target: str) -> type:
    try:
        found = pkgutil.resolve_name(target)
    except Exception as error:
        raise InputError(f"cannot import {target}: {type(error).__name__}: {error}") from error
    if not isinstance(found, type):
        raise InputError(f"{target} is not a class")
    return found


def users_modules() -> dict[str, ModuleType]:
    """Those that are imported now, but for the running script."""
    return {
        name: module
        for name, module in list(sys.modules.items())
        if not name.startswith("__") and is_users_module(module)
    }


def _drop_users_modules() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in users_modules()}


def _package_of(target: str) -> str:
    return target.partition(".")[0]


def _users_targets(config: Config) -> Targets:
    """The world's come first, so that a module which it shares with the agent counts as its own."""
    targets: Targets = {}
    for key, spec in config.keyed_specs():
        if not is_built_in_spec(spec):
            targets.setdefault(spec["_target_"], is_of_world(key))
    world = {target: True for target, is_world in targets.items() if is_world}
    return world | targets


def _note_files_named_in(config: Config, recording: Recording) -> None:
    """A string in the settings of a user's part may name a file or a folder."""
    for key, spec in config.keyed_specs():
        if is_built_in_spec(spec):
            continue
        settings = [value for name, value in spec.items() if name != "name"]
        for text in _strings_within(settings):
            recording.note_named(text, [Path()], is_of_world(key))
            recording.note_tree(Path(text), is_of_world(key))


def _strings_within(value: object) -> Iterator[str]:
    """A nested part is left out, since it is visited under its own key."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings_within(item)
    elif isinstance(value, dict) and not is_spec(value):
        yield from _strings_within(list(value.values()))
