"""Pickles a class with all of the user's code and data that it reaches, and builds copies of it.

It extends cloudpickle, which would hand back the original class in the process that pickled it,
drop the names of source files, and lose the marks of `compiled` and `capability`.
"""

import dis
import functools
import importlib
import io
import marshal
import pickle
import pkgutil
import re
import sys
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, TypeVar

import cloudpickle  # type: ignore[import-untyped]
from cloudpickle.cloudpickle import _dynamic_class_reduce  # type: ignore[import-untyped]

from tftrun.core.capability import capability, declaration, is_capability
from tftrun.core.compiled import COMPILED
from tftrun.core.errors import InputError
from tftrun.core.part import Part
from tftrun.engine.lines import Line, with_nested_code
from tftrun.engine.users.origins import is_users_file, is_users_module, relocated
from tftrun.engine.users.state import closure_of, is_jitted

Reduction = tuple[Any, ...]
"""What `__reduce__` returns."""
Copies = dict[int, object]
"""The classes, functions and modules that have been built, by the identity of their originals.
Through it, an environment and an agent that were pickled apart still share a class."""

MAIN = "__main__"
FUNCTION_ATTRIBUTES = (
    *("__name__", "__qualname__", "__module__", "__doc__", "__dict__"),
    *("__defaults__", "__kwdefaults__", "__annotations__"),
)
GLOBAL_READS = ("LOAD_GLOBAL", "LOAD_NAME")
HEAP_TYPE = 1 << 9
"""The flag of a class that Python code can have made, unlike `NoneType`."""

_copies: ContextVar[Copies] = ContextVar("copies")


class Identity(NamedTuple):
    """Which original a copy is of. It says nothing about the content."""

    address: int


class Submodules(NamedTuple):
    """Those that a function reaches through a package. Some are there only once they are used."""

    names: list[str]


class _Namespace(NamedTuple):
    """The globals of a script, a notebook, or a module that is copied."""

    members: dict[str, Any]


class ClassPickler(cloudpickle.Pickler):
    """Libraries are pickled by name, and the running program by value.

    The user's other modules go by name too, unless it `copies_modules`. `modules` are those that
    the class was defined among.
    """

    def __init__(self, modules: Mapping[str, ModuleType], copies_modules: bool) -> None:
        self._file = io.BytesIO()
        super().__init__(self._file)
        self.modules = modules
        self.copies_modules = copies_modules
        self.imports: set[str] = set()
        """The modules that are pickled by name, or that the code imports as it runs."""
        self.names_users_module = False
        self.files: dict[str, str] = {}
        """The source file of each piece of code, and what its copy calls that file."""
        self._variables: list[tuple[str, object]] = []
        self._functions: list[FunctionType] = []
        self._constants: dict[str, dict[int, str]] = {"builtins": {}}
        """By library module, the names of its members. Pickle knows the built-in ones."""

    def pickled(self, cls: type) -> bytes:
        try:
            self.dump(cls)
        except Exception as error:
            raise InputError(self._blame_variable(cls, error)) from None
        for function in self._functions:
            _refuse_hidden_globals(function)
        return self._file.getvalue()

    def reducer_override(self, value: Any) -> Reduction:
        if isinstance(value, _Namespace):
            members = value.members
            name = members.get("__name__", MAIN)
            return _once(members, _new_module, name, members.get("__package__"))
        if isinstance(value, ModuleType):
            if self._is_copied(value.__name__):
                return self.reducer_override(_Namespace(vars(value)))
            self._note_import(value.__name__)
            return importlib.import_module, (value.__name__,)
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)

        is_cached = isinstance(value, functools._lru_cache_wrapper)
        is_definition = isinstance(value, type | FunctionType) or is_cached or is_jitted(value)
        if not is_definition:
            return self._reduce_instance(value)
        module = self._module_that_offers(value)
        if module is not None:
            self._note_import(module)
            if is_users_module(self.modules[module]):  # sys.modules may hold another import of it
                return pkgutil.resolve_name, (f"{module}:{value.__qualname__}",)
            return NotImplemented
        if is_cached:
            return _new_cache, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, FunctionType):
            return self._reduce_function(value)
        if isinstance(value, type):
            return self._reduce_class(value)
        return self._reduce_instance(value)

    def _is_copied(self, module_name: str) -> bool:
        module = self.modules.get(module_name)
        package = self.modules.get(module_name.partition(".")[0])
        if module is None or module_name == MAIN or getattr(package, "__spec__", None) is None:
            return True
        is_running = getattr(module.__spec__, "_initializing", False)
        return is_users_module(module) and (self.copies_modules or is_running)

    def _module_that_offers(self, definition: Any) -> str | None:
        """The module from which a class or a function can be imported, unless that is copied."""
        name = getattr(definition, "__module__", None)
        if not isinstance(name, str) or self._is_copied(name):
            return None
        with suppress(AttributeError):
            path = definition.__qualname__.split(".")
            if functools.reduce(getattr, path, self.modules[name]) is definition:
                return name
        return None

    def _note_import(self, module: str) -> None:
        self.imports.add(module)
        self.names_users_module |= is_users_module(self.modules.get(module))

    def _reduce_instance(self, value: Any) -> Reduction:
        """A library's own constant goes by name, such as `scipy.stats.norm`, or the generator
        behind `np.random`, whose state is no part of the class."""
        module = type(value).__module__
        if isinstance(value, functools.cached_property):  # it holds a lock
            return type(value), (value.func,), {"attrname": value.attrname}
        if isinstance(value, TypeVar) and self._is_copied(value.__module__):  # or it gets an id
            return _once(value, TypeVar, value.__name__)
        if hasattr(type(value), "_reduce_states") and module.startswith("numba."):
            states = value._reduce_states()
            had_id = states.pop("uuid", None) is not None
            return _new_jitted, (type(value), states, had_id)
        if module not in self._constants:
            is_library = not self._is_copied(module) and not is_users_module(self.modules[module])
            members = vars(self.modules[module]) if is_library else {}
            self._constants[module] = {id(each): name for name, each in list(members.items())}
        if name := self._constants[module].get(id(value)):
            return getattr, (self.modules[module], name)
        return NotImplemented

    def _reduce_class(self, cls: type) -> Reduction:
        if not cls.__flags__ & HEAP_TYPE:
            return super().reducer_override(cls)
        make, (*arguments, _, extra), state, _, _, fill = _dynamic_class_reduce(cls)
        members, _ = state
        _amend_members(cls, members)
        self._variables += [(f"{cls.__name__}.{name}", each) for name, each in members.items()]
        declared = declaration(cls)[:2] if is_capability(cls) else None
        untracked = (*arguments, None, extra)  # or cloudpickle would look up the original
        contents = (fill, state, cls in COMPILED, declared)
        return *_once(cls, make, *untracked), contents, None, None, _fill_class

    def _reduce_function(self, function: FunctionType) -> Reduction:
        code = function.__code__
        attributes = {name: getattr(function, name) for name in FUNCTION_ATTRIBUTES}
        closure = closure_of(function)
        home = self.modules.get(function.__globals__.get("__name__", ""))
        is_imported = home and vars(home) is function.__globals__
        namespace: ModuleType | _Namespace
        if home and is_imported and not self._is_copied(home.__name__):
            namespace, read = home, {}
        else:
            namespace, read = _Namespace(function.__globals__), _globals_read_by(function)
            attributes["__module__"] = MAIN  # numba imports the module that a function names
            self._functions.append(function)
            self.files.setdefault(code.co_filename, relocated(code.co_filename))
            code = _with_file(code, self.files[code.co_filename])

        variables = [(namespace, name, value) for name, value in read.items()]
        submodules = []
        for module, name, value in _module_members(code, *read.values(), *closure.values()):
            if self._is_copied(module.__name__):
                variables.append((_Namespace(vars(module)), name, value))
            elif isinstance(value, ModuleType):
                submodules.append(value.__name__)
        self.imports.update(_operands(code, "IMPORT_NAME"))
        self._variables += [(name, value) for _, name, value in variables]
        if is_users_file(code.co_filename):
            self._variables += closure.items()

        identities = [Identity(id(cell)) for cell in function.__closure__ or ()]
        contents = (attributes, variables, closure, Submodules(submodules), function in COMPILED)
        made = _once(function, _new_function, code, namespace, identities)
        return *made, contents, None, None, _fill_function

    def _blame_variable(self, cls: type, error: Exception) -> str:
        culprit = "a value"
        for name, value in self._variables:  # one that holds another comes before it
            try:
                ClassPickler(self.modules, self.copies_modules).dump(value)
            except Exception:
                culprit = name
        return (
            f"{cls.__name__} uses {culprit}, which cannot be copied to a worker ({error}); "
            "make it in the constructor"
        )


def unpickled(content: bytes, copies: Copies) -> type:
    """A copy of the class. It shares what is in `copies` already, and adds the rest there."""
    outer = _copies.set(copies)
    try:
        return pickle.loads(content)
    finally:
        _copies.reset(outer)


def _amend_members(cls: type, members: dict[str, object]) -> None:
    """Drop what comes and goes while the class stays the same, and add what cloudpickle omits."""
    members.pop("__firstlineno__", None)
    members.pop("__slotnames__", None)
    if not members.get("__annotations__"):
        members.pop("__annotations__", None)
    members["__qualname__"] = cls.__qualname__
    if issubclass(cls, Part):  # `__init_subclass__` sets attributes from a class still empty
        for name, value in vars(cls).items():
            is_as_inherited = any(vars(base).get(name) is value for base in cls.__bases__)
            if is_as_inherited and not name.startswith("__"):
                members[name] = value


def _operands(code: CodeType, *operations: str) -> list[str]:
    operands = []
    for each in with_nested_code(code):
        operands += [
            step.argval for step in dis.get_instructions(each) if step.opname in operations
        ]
    return operands


def _globals_read_by(function: FunctionType) -> dict[str, object]:
    names = _operands(function.__code__, *GLOBAL_READS)
    if function.__name__ == "__init__":  # its annotations are evaluated, to check its keys
        for annotation in function.__annotations__.values():
            if isinstance(annotation, str):
                names += re.findall(r"(?<![.\w])\w+", annotation)
    return {name: function.__globals__[name] for name in names if name in function.__globals__}


def _module_members(code: CodeType, *values: object) -> Iterator[tuple[ModuleType, str, object]]:
    """What the code's attribute names lead to, from those of the values that are modules. Any of
    its strings may be such a name too, for `getattr`."""
    names: dict[str, None] = {}
    for each in with_nested_code(code):
        strings = [constant for constant in each.co_consts if isinstance(constant, str)]
        names |= dict.fromkeys([*each.co_names, *strings])
    modules = [value for value in values if isinstance(value, ModuleType)]
    for module in modules:  # grows as it is read
        members = vars(module)
        for name in filter(members.__contains__, names):
            yield module, name, members[name]
            if isinstance(members[name], ModuleType) and members[name] not in modules:
                modules.append(members[name])


def _refuse_hidden_globals(function: FunctionType) -> None:
    code = function.__code__
    if "globals" in _operands(code, *GLOBAL_READS) or MAIN in _operands(code, "IMPORT_NAME"):
        line = Line(code.co_qualname, relocated(code.co_filename), code.co_firstlineno)
        raise InputError(
            f"{line} uses globals() or imports __main__, which hides what it reads; "
            "use each variable by its name"
        )


def _with_file(code: CodeType, file: str) -> CodeType:
    constants = [
        _with_file(value, file) if isinstance(value, CodeType) else value
        for value in code.co_consts
    ]
    return code.replace(co_filename=file, co_consts=tuple(constants))


def _once(original: object, make: Callable[..., object], *arguments: object) -> Reduction:
    return _copy_of, (Identity(id(original)), make, *arguments)


# The rest runs when a pickle is loaded.


def _copy_of(identity: Identity, make: Callable[..., Any], *arguments: object) -> Any:
    copies = _copies.get()
    if identity.address not in copies:
        copies[identity.address] = make(*arguments)
    return copies[identity.address]


def _new_module(name: str, package: str | None) -> ModuleType:
    module = ModuleType(name)
    vars(module).update(__package__=package, __builtins__=vars(sys.modules["builtins"]))
    return module


def _new_function(code: CodeType, module: ModuleType, cells: list[Identity]) -> FunctionType:
    closure = tuple(_copy_of(identity, CellType) for identity in cells)
    return FunctionType(code, vars(module), closure=closure)


def _fill_function(function: FunctionType, contents: Reduction) -> None:
    attributes, variables, closure, submodules, is_compiled = contents
    for name, value in attributes.items():
        setattr(function, name, value)
    for module, name, value in variables:
        setattr(module, name, value)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        if name in closure:
            cell.cell_contents = closure[name]
    for name in submodules.names:
        with suppress(ImportError):  # its package makes it in some other way
            importlib.import_module(name)
    if is_compiled:
        COMPILED.add(function)


def _fill_class(cls: type, contents: Reduction) -> None:
    fill, state, is_compiled, declared = contents
    fill(cls, state)
    if is_compiled:
        COMPILED.add(cls)
    if declared:
        capability(*declared)(cls)


def _new_cache(function: FunctionType, parameters: dict[str, Any]) -> object:
    return functools.lru_cache(**parameters)(function)


def _new_jitted(cls: Any, states: dict[str, object], had_id: bool) -> object:
    """Under its old id, numba would give the original, with the globals that it froze."""
    new_id = {"uuid": uuid.uuid4().hex} if had_id else {}
    return cls._rebuild(**states, **new_id)
