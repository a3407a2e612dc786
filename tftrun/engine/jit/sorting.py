"""Gives `argsort` in a user's code NumPy's order for ties, which depends on the processor.

Untried arms tie exactly, so another order would be another agent.
"""

import ctypes
from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.core.extending import intrinsic, overload
from numba.np.numpy_support import as_dtype


def argsort(values: Any) -> Any:
    """Stands for `np.argsort(values)` and `values.argsort()`."""


@overload(argsort, strict=False)
def _compiled(values: Any) -> Any:
    def with_numpys_ties(values: Any) -> Any:
        order = np.argsort(values)
        for i in range(1, len(order)):
            if not values[order[i - 1]] < values[order[i]]:
                _ask_numpy(values.copy(), order)
                break
        return order

    is_vector = isinstance(values, types.Array) and values.ndim == 1
    return with_numpys_ties if is_vector else lambda values: np.argsort(values)


@intrinsic
def _ask_numpy(typing_context: Any, values: Any, order: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        source, target = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(signature.args, args, strict=True)
        )
        python = context.get_python_api(builder)
        held = python.gil_ensure()
        addresses = [builder.ptrtoint(array.data, cgutils.intp_t) for array in (source, target)]
        numbers = [*addresses, source.nitems, cgutils.intp_t(ord(as_dtype(values.dtype).char))]
        given = [python.long_from_ssize_t(number) for number in numbers]
        module = python.import_module(context.insert_const_string(builder.module, __name__))
        result = python.call_method(module, sort_in_memory.__name__, given)
        failed = cgutils.is_null(builder, result)
        for reference in (*given, module, result):
            python.decref(reference)
        python.gil_release(held)
        with cgutils.if_unlikely(builder, failed):  # as on Ctrl-C
            context.call_conv.return_exc(builder)

    return types.none(values, order), generate


def sort_in_memory(values: int, order: int, count: int, type_code: int) -> None:
    def array(address: int, dtype: np.dtype) -> np.ndarray:
        memory = (ctypes.c_char * (count * dtype.itemsize)).from_address(address)
        return np.frombuffer(memoryview(memory), dtype)

    array(order, np.dtype(np.intp))[:] = array(values, np.dtype(chr(type_code))).argsort()
