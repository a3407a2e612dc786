"""The disk cache of compiled kernels.

numba's own cache watches one source file and shares an index between signatures, so it can serve
stale or mismatched code. Here a kernel is one file, named by everything that shaped it, written
atomically and verified before use. A cache that is damaged or cannot be written only costs time.
"""

import gc
import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import llvmlite
import numba
import numpy as np
from filelock import FileLock
from llvmlite.binding import add_symbol
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from tftrun.store.atomic import write_atomically
from tftrun.store.cell import digest
from tftrun.store.latest import cache_folder

CHECKSUM_BYTES = 32
ROUTINE_PREFIX = "tftrun_routine_"

Made = TypeVar("Made")

_ROUTINES: dict[str, CompileResult] = {}
"""By name, those that this process has loaded."""


def load_or_compile(name: str, compile_kernel: Callable[[], CompileResult]) -> CompileResult:
    """The kernel called `name`, compiled only if no process has stored it yet."""
    rtsys.initialize(cpu_target.target_context)
    with _claimed(name) as path:
        stored = _load(name)
        if stored is not None:
            return stored
        kernel = compile_kernel()
        if not kernel.library.has_dynamic_globals:  # addresses hold in this process only
            _write(path, (_routines_called_by(kernel), kernel._reduce()))
        return kernel


def load_or_make(name: str, make: Callable[[], Made]) -> Made:
    """The same for what numba does not compile, and is plain data."""
    with _claimed(name) as path:
        made = _read(path)
        if made is None:
            made = make()
            _write(path, made)
        return made


def load_routine(name: str, compile_routine: Callable[[], CompileResult]) -> CompileResult:
    """A routine is stored as a kernel is. Once loaded, it can be called by its symbol."""
    if name not in _ROUTINES:
        _link(name, load_or_compile(name, compile_routine))
    return _ROUTINES[name]


def routine_symbol(name: str) -> str:
    return ROUTINE_PREFIX + name


def _link(name: str, routine: CompileResult) -> None:
    _ROUTINES[name] = routine
    address = routine.library.get_pointer_to_function(routine.fndesc.llvm_func_name)
    add_symbol(routine_symbol(name), address)


def _routines_called_by(kernel: CompileResult) -> list[str]:
    symbols = [function.name for function in kernel.library._final_module.functions]
    called = [symbol for symbol in symbols if symbol.startswith(ROUTINE_PREFIX)]
    return [symbol.removeprefix(ROUTINE_PREFIX) for symbol in called]


def _load(name: str) -> CompileResult | None:
    """None unless it is stored, and so is every routine that it calls."""
    stored = _read(_path(name))
    if stored is None:
        return None
    called, code = stored
    for each in called:
        if each not in _ROUTINES:
            routine = _load(each)
            if routine is None:
                return None
            _link(each, routine)
    return CompileResult._rebuild(cpu_target.target_context, *code)


def _path(name: str) -> Path:
    libraries = [library.__version__ for library in (llvmlite, numba, np)]
    processor = cpu_target.target_context.codegen().magic_tuple()
    return cache_folder() / f"{digest([name, libraries, sys.version, processor], 32)}.kernel"


@contextmanager
def _claimed(name: str) -> Iterator[Path]:
    """Its path. Another process that needs the same kernel waits, and does not compile it too."""
    path = _path(name)
    with ExitStack() as stack:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            stack.enter_context(FileLock(path.with_suffix(".lock")))
        if gc.isenabled():  # a compiler makes many objects, and scanning them slows it by a third
            gc.disable()
            stack.callback(gc.enable)
        yield path


def _write(path: Path, content: object) -> None:
    payload = dumps(content)
    with suppress(OSError):
        write_atomically(path, _checksum(path, payload) + payload)


def _checksum(path: Path, payload: bytes) -> bytes:
    """It covers the name too, so that one kernel cannot pass for another."""
    return hashlib.sha256(path.name.encode() + payload).digest()


def _read(path: Path) -> Any:
    with suppress(OSError):
        content = path.read_bytes()
        checksum, payload = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
        if checksum == _checksum(path, payload):
            return pickle.loads(payload)
    return None
