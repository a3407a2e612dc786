"""NumPy's SFC64 generator, inlined into kernels. It gives the same numbers from the same state.

numba calls a generator through pointers, and does not tell LLVM which case of a normal draw is the
common one. Left so, draws are half the cost of a step.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.extending import intrinsic, overload_method, register_model
from numba.core.typing import Context as TypingContext
from numba.core.typing import Signature
from numba.np.random import generator_methods
from numba.np.random._constants import ki_double, wi_double
from numba.np.random.generator_core import NumPyRandomGeneratorTypeModel, next_uint64

WORD = ir.IntType(64)
MAGNITUDE_BITS = 2**52 - 1
LIMITS = ki_double.astype(np.int64)
WIDTHS = np.concatenate([wi_double, -wi_double])
"""The ziggurat's layers, by the nine bits that choose a layer and a sign."""


class StreamType(types.NumPyRandomGeneratorType):
    """A generator whose bits are known to be SFC64's."""

    def __init__(self) -> None:
        types.Type.__init__(self, "Stream")


register_model(StreamType)(NumPyRandomGeneratorTypeModel)


def standard_normal(rng: Any, size: Any = None, dtype: Any = np.float64) -> float:
    word = peek(rng)
    magnitude = (word >> 9) & MAGNITUDE_BITS
    if likely(magnitude < LIMITS[word & 255]):  # 99 times in 100
        next_uint64(rng.bit_generator)
        return magnitude * WIDTHS[word & 511]
    return rng.normal(0.0, 1.0)


@overload_method(StreamType, "standard_normal", strict=False, jit_options={"forceinline": True})
def _standard_normal(rng: Any, size: Any = None, dtype: Any = np.float64) -> Any:
    if _is_omitted(size) and _is_omitted(dtype):
        return standard_normal
    return generator_methods.NumPyRandomGeneratorType_standard_normal(rng, size, dtype)


def _is_omitted(argument: object) -> bool:
    """numba gives an omitted argument either as its default value, or as a type that says so."""
    return not isinstance(argument, types.Type) or isinstance(argument, types.Omitted)


@intrinsic
def likely(
    typing_context: TypingContext, condition: types.Type
) -> tuple[Signature, Callable[..., object]]:
    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        bit = args[0].type
        expect_type = ir.FunctionType(bit, [bit, bit])
        expect = cgutils.get_or_insert_function(builder.module, expect_type, "llvm.expect.i1")
        return builder.call(expect, [args[0], bit(1)])

    return types.boolean(types.boolean), generate


@intrinsic
def peek(typing_context: TypingContext, rng: StreamType) -> tuple[Signature, Callable[..., object]]:
    """The next word, without drawing it."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        state = state_pointer(context, builder, rng, args[0])
        a, b, _, counter = map(builder.load, _state_words(builder, state))
        return builder.add(builder.add(a, b), counter)

    return types.int64(rng), generate


def inline_draws(context: BaseContext, builder: ir.IRBuilder, kind: StreamType, rng: Any) -> None:
    """Point a generator's struct at the functions below."""
    bits = _bit_generator(context, builder, kind, rng)
    bits.fnptr_next_uint64 = builder.ptrtoint(_draw_function(builder.module, WORD), WORD)
    bits.fnptr_next_double = builder.ptrtoint(_draw_function(builder.module, ir.DoubleType()), WORD)
    rng.bit_generator = bits._getvalue()


def state_pointer(
    context: BaseContext, builder: ir.IRBuilder, kind: StreamType, rng: ir.Value
) -> ir.Value:
    whole = cgutils.create_struct_proxy(kind)(context, builder, value=rng)
    return builder.inttoptr(_bit_generator(context, builder, kind, whole).state, WORD.as_pointer())


def _bit_generator(context: BaseContext, builder: ir.IRBuilder, kind: StreamType, rng: Any) -> Any:
    member = context.data_model_manager[kind].get_type("bit_generator")
    return cgutils.create_struct_proxy(member)(context, builder, value=rng.bit_generator)


def _state_words(builder: ir.IRBuilder, state: ir.Value) -> list[ir.Value]:
    return [builder.gep(state, [WORD(word)]) for word in range(4)]


def sfc64_step(op: ir.IRBuilder, state: list[ir.Value]) -> tuple[ir.Value, list[ir.Value]]:
    """The word drawn, and the state that follows. They may be vectors, with a stream a lane."""
    a, b, c, counter = state
    constant = a.type
    word = op.add(op.add(a, b), counter)
    rotated = op.or_(op.shl(c, constant(24)), op.lshr(c, constant(40)))
    return word, [
        op.xor(b, op.lshr(b, constant(11))),
        op.add(c, op.shl(c, constant(3))),
        op.add(rotated, word),
        op.add(counter, constant(1)),
    ]


def _draw_function(module: ir.Module, result: ir.Type) -> ir.Function:
    """One step of SFC64, which gives a word, or a double in [0, 1) from its top 53 bits."""
    signature = ir.FunctionType(result, [WORD])
    function = cgutils.get_or_insert_function(module, signature, f"tftrun_sfc64_{result}")
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        function.attributes.add("alwaysinline")
        op = ir.IRBuilder(function.append_basic_block())
        state = _state_words(op, op.inttoptr(function.args[0], WORD.as_pointer()))
        word, following = sfc64_step(op, [op.load(address) for address in state])
        for address, value in zip(state, following, strict=True):
            op.store(value, address)
        if result != WORD:
            word = op.fmul(op.sitofp(op.lshr(word, WORD(11)), result), result(2.0**-53))
        op.ret(word)
    return function
