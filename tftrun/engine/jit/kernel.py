"""Compiles a tree of parts into one function that plays a batch of runs."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numba
import numpy as np
from numba.core import types
from numba.core.compiler import CompileResult
from numba.core.errors import NumbaError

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


_KERNELS: dict[str, Callable[..., None]] = {}
"""By name, which a user's class keeps when it is imported anew."""


@lru_cache(maxsize=32)
def kernel(layout: Layout) -> Callable[..., None]:
    """`_batch` for this layout. It takes the address of the root part, and releases the GIL."""
    part = numba_type(layout)
    signature = (part, types.uintp[:, ::1], types.int64, types.int64, types.int64, types.int64)

    def compile_batch() -> CompileResult:
        register_functions()
        attempt = Attempt(layout.has_users_code())
        ATTEMPT.set(attempt)
        options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
        try:
            return numba.njit(signature, **options)(_batch).overloads[signature]
        except NumbaError as error:
            if not attempt.has_users_code:
                raise CompileError(str(error)) from error
            from tftrun.engine.jit.scan import refusal  # only a user's cell needs it

            raise refusal(layout, attempt) from error

    if part.name not in _KERNELS:
        _KERNELS[part.name] = load_or_compile(part.name, compile_batch).entry_point
    return _KERNELS[part.name]
