"""Tells LLVM which of a kernel's pointers never meet, so that values can stay in registers."""

from itertools import combinations
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.extending import intrinsic

from tftrun.engine.jit.generator import state_pointer
from tftrun.engine.jit.lowering import LAYOUTS, PartType


class Separate(ir.CallInstr):
    """`llvm.assume` with the operand bundle that llvmlite cannot spell."""

    pair: tuple[Any, ...]

    def descr(self, buf: list[str]) -> None:
        pointers = ", ".join(f"{p.type} {p.get_reference()}" for p in self.pair)
        buf.append(f'call void @"llvm.assume"(i1 true) ["separate_storage"({pointers})]\n')


@intrinsic
def declare_separate(typing_context: Any, root: PartType) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointers = []
        for route, storage in LAYOUTS[root.name].storages:
            kind: Any = root
            value = args[0]
            for name in route:
                value = context.get_getattr(kind, name)(context, builder, kind, value, name)
                kind = kind.field(name)[0]
            if isinstance(kind, types.Array):
                value = context.make_array(kind)(context, builder, value).data
            elif not isinstance(kind, PartType):
                value = state_pointer(context, builder, kind, value)
            pointers.append((value, storage))
        bit = ir.IntType(1)
        signature = ir.FunctionType(ir.VoidType(), [bit])
        assume = cgutils.get_or_insert_function(builder.module, signature, "llvm.assume")
        for (one, storage), (other, other_storage) in combinations(pointers, 2):
            if storage != other_storage:
                call = Separate(builder.block, assume, [bit(1)])
                call.pair = one, other
                builder._insert(call)

    return types.none(root), generate
