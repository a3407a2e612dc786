"""Gives `a[1:] += a[:-1]` in a user's code NumPy's meaning. numba would read what it just wrote."""

from typing import Any

from numba.core import types
from numba.core.cgutils import unpack_tuple
from numba.core.extending import intrinsic, overload
from numba.np.arrayobj import extents_may_overlap, get_array_memory_extents


def unshared(target: Any, value: Any) -> Any:
    """The value, or a copy of it if writing to the target would change it."""


@overload(unshared, strict=False, jit_options={"forceinline": True})
def _compiled(target: Any, value: Any) -> Any:
    if isinstance(target, types.Array) and isinstance(value, types.Array):
        return lambda target, value: value.copy() if _overlap(target, value) else value
    return lambda target, value: value


@intrinsic
def _overlap(typing_context: Any, first: Any, second: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        extents = []
        for kind, value in zip(signature.args, args, strict=True):
            array = context.make_array(kind)(context, builder, value)
            axes = [unpack_tuple(builder, each, kind.ndim) for each in (array.shape, array.strides)]
            extents += get_array_memory_extents(context, builder, kind, array, *axes, array.data)
        return extents_may_overlap(context, builder, *extents)

    return types.boolean(first, second), generate
