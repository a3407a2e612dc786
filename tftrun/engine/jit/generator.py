"""SFC64 as LLVM functions, so that a kernel inlines its random draws.

numba calls NumPy's generator through pointers, which is a third of the cost of a step. These give
the same numbers from the same state.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

WORD = ir.IntType(64)


def inline_draws(context: Any, builder: Any, kind: Any, rng: Any) -> None:
    """Point a generator's struct at the functions below."""
    member = context.data_model_manager[kind].get_type("bit_generator")
    bits = cgutils.create_struct_proxy(member)(context, builder, value=rng.bit_generator)
    bits.fnptr_next_uint64 = builder.ptrtoint(_next(builder.module, WORD), WORD)
    bits.fnptr_next_double = builder.ptrtoint(_next(builder.module, ir.DoubleType()), WORD)
    rng.bit_generator = bits._getvalue()


def _next(module: ir.Module, result: ir.Type) -> ir.Function:
    signature = ir.FunctionType(result, [WORD])
    function = cgutils.get_or_insert_function(module, signature, f"tftrun_sfc64_{result}")
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        function.attributes.add("alwaysinline")
        op = ir.IRBuilder(function.append_basic_block())
        state = op.inttoptr(function.args[0], WORD.as_pointer())
        slots = [op.gep(state, [WORD(word)]) for word in range(4)]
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
