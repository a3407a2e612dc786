"""Compiles a tree of parts into a function that plays a batch of runs, or calls one method."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, get_type_hints

import numba
import numpy as np
from numba.core import types
from numba.core.compiler import CompileResult
from numba.core.errors import NumbaError

from tftrun.core.types import Array
from tftrun.engine.jit.aliasing import declare_separate
from tftrun.engine.jit.cache import load_or_compile
from tftrun.engine.jit.calls import ATTEMPT, Attempt, register_functions
from tftrun.engine.jit.layout import CompileError, Layout
from tftrun.engine.jit.lowering import copy_bytes, numba_type


def _batch(
    part: Any, snapshot: np.ndarray, first_run: int, runs: int, first: int, steps: int
) -> None:
    declare_separate(part)
    for slot in range(runs):
        # This means `first == 1`, since only whole runs share a buffer. Written that way, LLVM
        # would make a second copy of the loop.
        if first <= slot + 1:
            for region in snapshot:
                copy_bytes(region[0], region[1], region[2])
            part.start(first_run + slot)
        part.play(slot, first, steps)


_KERNELS: dict[str, Callable[..., Any]] = {}
"""By name, which a user's class keeps when it is imported anew."""


@lru_cache(maxsize=32)
def kernel(layout: Layout) -> Callable[..., None]:
    """`_batch` for this layout. It takes the address of the root part, and releases the GIL."""
    arguments = (types.uintp[:, ::1], types.int64, types.int64, types.int64, types.int64)
    return _entry_point(_batch, layout, arguments, Attempt(layout.has_users_code()), nogil=True)


@lru_cache(maxsize=32)
def method_kernel(layout: Layout, name: str, axes: int = 1) -> Callable[..., Any]:
    """A method of the root part, whose arguments are annotated as numbers, or as arrays with so
    many axes. It takes the root's address for `self`, and checks every index, since the state may
    have come from a file."""
    method = getattr(layout.cls, name)
    kinds = [kind for key, kind in get_type_hints(method).items() if key != "return"]
    array = types.Array(types.float64, axes, "C")
    arguments = tuple(array if kind == Array else numba.typeof(kind()) for kind in kinds)
    attempt = Attempt(layout.has_users_code(), checks_all_indices=True)
    return _entry_point(method, layout, arguments, attempt, boundscheck=True)


def _entry_point(
    function: Callable[..., Any],
    layout: Layout,
    arguments: tuple[types.Type, ...],
    attempt: Attempt,
    **options: bool,
) -> Callable[..., Any]:
    part = numba_type(layout)
    signature = (part, *arguments)

    def compile_function() -> CompileResult:
        register_functions()
        ATTEMPT.set(attempt)
        jit = numba.njit(signature, error_model="numpy", no_cfunc_wrapper=True, **options)
        try:
            return jit(function).overloads[signature]
        except NumbaError as error:
            if not attempt.has_users_code:
                raise CompileError(str(error)) from error
            from tftrun.engine.jit.scan import refusal  # only a user's cell needs it

            raise refusal(layout, attempt) from error

    name = f"{part.name}.{function.__name__}"
    if name not in _KERNELS:
        _KERNELS[name] = load_or_compile(name, compile_function).entry_point
    return _KERNELS[name]
