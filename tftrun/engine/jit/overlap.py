"""Gives `a[1:] += a[:-1]` in a user's code NumPy's meaning. numba would read what it just wrote."""

from typing import Any

from numba.core import compiler, ir, types
from numba.core.cgutils import unpack_tuple
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.extending import intrinsic, overload
from numba.core.untyped_passes import FixupArgs
from numba.np.arrayobj import extents_may_overlap, get_array_memory_extents


def _unshared(target: Any, value: Any) -> Any:
    """The value, or a copy of it if writing to the target would change it."""


@overload(_unshared, strict=False, jit_options={"forceinline": True})
def _compiled_unshared(target: Any, value: Any) -> Any:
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


@register_pass(mutates_CFG=False, analysis_only=False)
class Unshare(FunctionPass):
    """Rewrites `a += b` as `a += _unshared(a, b)`."""

    _name = "tftrun_unshare"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for operation in list(block.find_exprs("inplace_binop")):
                place = operation.loc
                at = next(
                    i for i, s in enumerate(block.body) if getattr(s, "value", 0) is operation
                )
                function, result = (block.scope.make_temp(place) for _ in range(2))
                call = ir.Expr.call(function, [operation.lhs, operation.rhs], (), place)
                block.body[at:at] = [
                    ir.Assign(ir.Global("_unshared", _unshared, place), function, place),
                    ir.Assign(call, result, place),
                ]
                operation.rhs = result
        return True


class UsersCompiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(Unshare, FixupArgs)
        passes.finalize()
        return [passes]
