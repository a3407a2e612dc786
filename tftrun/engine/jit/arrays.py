"""Forms of NumPy's and Python's functions that people write first, and that numba lacks.

Each declines a call that numba can compile itself.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import types
from numba.core.extending import overload, overload_method, register_jitable

Overload = Callable[..., Any]

OPTIONS = {
    "strict": False,
    "prefer_literal": True,
    "jit_options": {"forceinline": True, "error_model": "numpy"},
}
REDUCTIONS = (
    *(np.all, np.any, np.argmax, np.argmin, np.max, np.mean, np.median, np.min, np.prod, np.std),
    *(np.sum, np.var, np.nanmax, np.nanmean, np.nanmin, np.nanstd, np.nansum, np.nanvar),
)

METHODS: dict[str, str] = {}
"""For a method of arrays, the name under which our forms of it are known to numba."""


def _method(name: str) -> Callable[[Overload], Overload]:
    METHODS[name] = f"tftrun_{name}"
    return overload_method(types.Array, METHODS[name], **OPTIONS)


def _is_given(argument: object) -> bool:
    """numba gives an omitted argument either as its default value, or as a type that says so."""
    is_type = isinstance(argument, types.Type)
    return is_type and not isinstance(argument, types.Omitted | types.NoneType)


def _is_number(kind: types.Type) -> bool:
    return isinstance(kind, types.Number | types.Boolean)


def _reduction(function: Callable[..., Any]) -> Overload:
    """Adds lists, `axis` and `keepdims` for two axes, and `ddof`."""
    reduce = _with_ddof(function)

    def forms(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        ddof: Any = 0,
        keepdims: Any = False,
    ) -> Any:
        is_list = isinstance(a, types.List) and _is_number(a.dtype)
        axes = 1 if is_list else getattr(a, "ndim", 0)
        keeps = getattr(keepdims, "literal_value", None) if _is_given(keepdims) else False
        is_new = is_list or any(isinstance(each, types.Type) for each in (axis, ddof, keepdims))
        if not is_new or _is_given(dtype) or _is_given(out):
            return None
        if _is_given(ddof) and function not in (np.std, np.var):
            return None
        if keeps is False and (axes == 1 or not _is_given(axis)):
            return lambda a, axis=None, dtype=None, out=None, ddof=0, keepdims=False: reduce(
                _having(np.asarray(a), axis), ddof
            )
        if keeps and axes == 1:
            return lambda a, axis=None, dtype=None, out=None, ddof=0, keepdims=False: np.array(
                [reduce(_having(np.asarray(a), axis), ddof)]
            )
        if axes != 2 or keeps is None or not _is_given(axis):
            return None
        shaped = _with_axis if keeps else _without_axis
        return lambda a, axis=None, dtype=None, out=None, ddof=0, keepdims=False: shaped(
            np.array([reduce(line, ddof) for line in _lines(a, axis)]), axis
        )

    return forms


def _with_ddof(function: Callable[..., Any]) -> Callable[..., Any]:
    if function is np.var:
        return _variance
    if function is np.std:
        return register_jitable(lambda values, ddof: math.sqrt(_variance(values, ddof)))
    return register_jitable(lambda values, ddof: function(values))


@register_jitable(error_model="numpy")
def _variance(values: np.ndarray, ddof: int) -> float:
    return np.var(values) * (values.size / max(values.size - ddof, 0))


@register_jitable
def _having(values: np.ndarray, axis: int | None) -> np.ndarray:
    if axis is not None and not -values.ndim <= axis < values.ndim:
        raise ValueError("the axis is out of bounds")
    return values


@register_jitable
def _lines(table: np.ndarray, axis: int) -> np.ndarray:
    return _having(table, axis) if axis % 2 else _having(table, axis).T


@register_jitable
def _with_axis(reduced: np.ndarray, axis: int) -> np.ndarray:
    return reduced.reshape((len(reduced), 1) if axis % 2 else (1, len(reduced)))


@register_jitable
def _without_axis(reduced: np.ndarray, axis: int) -> np.ndarray:
    return reduced


for _function in REDUCTIONS:
    overload(_function, **OPTIONS)(_reduction(_function))
    if hasattr(np.ndarray, _function.__name__):
        _method(_function.__name__)(_reduction(_function))


@overload(np.clip, **OPTIONS)
def _clip_number(a: Any, a_min: Any, a_max: Any) -> Any:
    if not _is_number(a):
        return None
    if not _is_given(a_max):
        return lambda a, a_min, a_max: np.maximum(a, a_min)
    if not _is_given(a_min):
        return lambda a, a_min, a_max: np.minimum(a, a_max)
    return lambda a, a_min, a_max: np.minimum(np.maximum(a, a_min), a_max)


@_method("clip")
def _clip_by_keyword(a: Any, min: Any = None, max: Any = None) -> Any:
    return lambda a, min=None, max=None: np.clip(a, min, max)


@overload(np.array, **OPTIONS)
def _array_of_array(values: Any, dtype: Any = None) -> Any:
    if not isinstance(values, types.Array):
        return None
    if _is_given(dtype):
        return lambda values, dtype=None: values.astype(dtype)
    return lambda values, dtype=None: values.copy()


@overload(np.dot, **OPTIONS)
@overload(operator.matmul, **OPTIONS)
def _product_with_integers(first: Any, second: Any) -> Any:
    """As in `counts @ values`."""
    kinds = {getattr(each, "dtype", None) for each in (first, second)}
    if kinds in ({types.float64, types.int64}, {types.float64, types.boolean}):
        return lambda first, second: first.astype(np.float64) @ second.astype(np.float64)
    return None


@overload(any, **OPTIONS)
def _any(values: Any) -> Any:
    return (lambda values: np.any(np.asarray(values))) if _is_vector(values) else None


@overload(all, **OPTIONS)
def _all(values: Any) -> Any:
    return (lambda values: np.all(np.asarray(values))) if _is_vector(values) else None


def _is_vector(kind: types.Type) -> bool:
    return isinstance(kind, types.List) or getattr(kind, "ndim", None) == 1


@overload(float, **OPTIONS)
def _float_of_bool(value: Any) -> Any:
    return (lambda value: 1.0 if value else 0.0) if isinstance(value, types.Boolean) else None
