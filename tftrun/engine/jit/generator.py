"""NumPy's SFC64 generator, inlined into kernels. It gives the same numbers from the same state.

numba calls a generator through pointers, and does not tell LLVM which case of a normal draw is the
common one. Left so, draws are half the cost of a step.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.extending import intrinsic, overload_method, register_model
from numba.np.random import generator_methods
from numba.np.random._constants import ki_double, wi_double
from numba.np.random.generator_core import NumPyRandomGeneratorTypeModel, next_uint64

WORD = ir.IntType(64)
LIMITS = ki_double.astype(np.int64)
WIDTHS = np.concatenate([wi_double, -wi_double])
"""The ziggurat's layers, by the nine bits that choose a layer and a sign."""


class StreamType(types.NumPyRandomGeneratorType):
    """A generator whose bits are known to be SFC64's."""

    def __init__(self) -> None:
        types.Type.__init__(self, "Stream")


register_model(StreamType)(NumPyRandomGeneratorTypeModel)


@overload_method(StreamType, "standard_normal", strict=False, jit_options={"forceinline": True})
def _standard_normal(rng: Any, size: Any = None, dtype: Any = np.float64) -> Any:
    def draw(rng: Any, size: Any = None, dtype: Any = np.float64) -> float:
        word = _peek(rng)
        place = (word >> 9) & (2**52 - 1)
        if _likely(place < LIMITS[word & 255]):  # 99 times in 100
            next_uint64(rng.bit_generator)
            return place * WIDTHS[word & 511]
        return rng.normal(0.0, 1.0)

    if all(not isinstance(v, types.Type) or isinstance(v, types.Omitted) for v in (size, dtype)):
        return draw
    return generator_methods.NumPyRandomGeneratorType_standard_normal(rng, size, dtype)


@intrinsic
def _likely(typing_context: Any, condition: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bit = args[0].type
        signature = ir.FunctionType(bit, [bit, bit])
        expect = cgutils.get_or_insert_function(builder.module, signature, "llvm.expect.i1")
        return builder.call(expect, [args[0], bit(1)])

    return types.boolean(types.boolean), generate


@intrinsic
def _peek(typing_context: Any, rng: Any) -> Any:
    """The next word, without drawing it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        state = state_pointer(context, builder, rng, args[0])
        a, b, _, counter = map(builder.load, _slots(builder, state))
        return builder.add(builder.add(a, b), counter)

    return types.int64(rng), generate


def inline_draws(context: Any, builder: Any, kind: Any, rng: Any) -> None:
    """Point a generator's struct at the functions below."""
    bits = _bits(context, builder, kind, rng)
    bits.fnptr_next_uint64 = builder.ptrtoint(_next(builder.module, WORD), WORD)
    bits.fnptr_next_double = builder.ptrtoint(_next(builder.module, ir.DoubleType()), WORD)
    rng.bit_generator = bits._getvalue()


def state_pointer(context: Any, builder: Any, kind: Any, rng: Any) -> Any:
    whole = cgutils.create_struct_proxy(kind)(context, builder, value=rng)
    return builder.inttoptr(_bits(context, builder, kind, whole).state, WORD.as_pointer())


def _bits(context: Any, builder: Any, kind: Any, rng: Any) -> Any:
    member = context.data_model_manager[kind].get_type("bit_generator")
    return cgutils.create_struct_proxy(member)(context, builder, value=rng.bit_generator)


def _slots(builder: Any, state: Any) -> list[Any]:
    return [builder.gep(state, [WORD(word)]) for word in range(4)]


def _next(module: ir.Module, result: ir.Type) -> ir.Function:
    signature = ir.FunctionType(result, [WORD])
    function = cgutils.get_or_insert_function(module, signature, f"tftrun_sfc64_{result}")
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        function.attributes.add("alwaysinline")
        op = ir.IRBuilder(function.append_basic_block())
        slots = _slots(op, op.inttoptr(function.args[0], WORD.as_pointer()))
        a, b, c, counter = map(op.load, slots)
        word = op.add(op.add(a, b), counter)
        op.store(op.xor(b, op.lshr(b, WORD(11))), slots[0])
        op.store(op.add(c, op.shl(c, WORD(3))), slots[1])
        op.store(op.add(op.or_(op.shl(c, WORD(24)), op.lshr(c, WORD(40))), word), slots[2])
        op.store(op.add(counter, WORD(1)), slots[3])
        if result != WORD:
            word = op.fmul(op.sitofp(op.lshr(word, WORD(11)), result), result(2.0**-53))
        op.ret(word)
    return function
