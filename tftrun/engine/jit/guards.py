"""Makes a user's compiled code raise where a machine's arithmetic would differ from Python's."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from typing import Any

from llvmlite import ir as llvm
from llvmlite.ir import IRBuilder, Value
from numba.core import cgutils, ir, lowering, types
from numba.core.base import BaseContext
from numba.core.compiler_machinery import register_pass
from numba.core.typed_passes import NativeLowering

from tftrun.engine.errors import PartError
from tftrun.engine.jit.problems import ASK_FOR_RNG
from tftrun.engine.lines import Line

Operator = Callable[..., object]

DOUBLE = llvm.DoubleType()
INT64_LIMIT = 2.0**63
CHECKED_BY_LLVM: dict[Operator, str] = {
    operator.add: "sadd_with_overflow",
    operator.sub: "ssub_with_overflow",
    operator.mul: "smul_with_overflow",
}
MAY_WRAP = (*CHECKED_BY_LLVM, operator.lshift, operator.xor, operator.or_)
"""The low 64 bits of their results depend on the low 64 of their operands alone."""

OVERFLOW = "makes an integer that 64 bits cannot hold; use a float, or keep it in range with %"
BY_ZERO = "divides an integer by zero; test for 0 first"
NEGATIVE_POWER = "raises an integer to a negative power; make the base a float"
NOT_A_NUMBER = "has no finite result, and raises in Python; keep the argument in range"
GLOBAL_RANDOM = f"draws from a global generator, so its runs cannot be repeated; {ASK_FOR_RNG}"


def raise_if(context: BaseContext, builder: IRBuilder, condition: Value, message: str) -> None:
    with cgutils.if_unlikely(builder, condition):
        context.call_conv.return_user_exc(builder, PartError, (message,))


class _GuardedLower(lowering.Lower):
    def lower_binop(self, resty: types.Type, expr: ir.Expr, op: Operator) -> Value:
        self._guard_integers(expr, op, expr.lhs, expr.rhs)
        return super().lower_binop(resty, expr, op)

    def lower_call(self, resty: types.Type, expr: ir.Expr) -> Value:
        function = getattr(self.typeof(expr.func.name), "typing_key", None)
        owner = type(getattr(function, "__self__", None)).__module__
        if owner.startswith(("numpy.random", "random")):
            self._raise_if(cgutils.true_bit, GLOBAL_RANDOM)
        elif function in (pow, divmod) and len(expr.args) == 2:
            op = operator.pow if function is pow else operator.mod
            self._guard_integers(expr, op, *expr.args)
        result = super().lower_call(resty, expr)
        if function in (int, round) or getattr(function, "__module__", None) == "math":
            self._guard_floats(function, expr.args, result, resty)
        return result

    def lower_inst(self, inst: ir.Stmt) -> None:
        if isinstance(inst, ir.SetAttr) and isinstance(self.typeof(inst.value.name), types.Array):
            self.loc = inst.loc
            self._guard_rebinding(inst)
        super().lower_inst(inst)

    def _raise_if(self, condition: Value, problem: str) -> None:
        line = Line.of(self.func_ir.func_id.code, self.loc.line)
        raise_if(self.context, self.builder, condition, f"{line} {problem}")

    def _load_as(self, variable: ir.Var, kind: types.Type) -> Value:
        value = self.loadvar(variable.name)
        return self.context.cast(self.builder, value, self.typeof(variable.name), kind)

    def _is_number(self, variable: ir.Var) -> bool:
        return isinstance(self.typeof(variable.name), types.Float | types.Integer | types.Boolean)

    def _guard_integers(self, expr: ir.Expr, op: Operator, left: ir.Var, right: ir.Var) -> None:
        """Unsigned integers are NumPy's, and wrap in Python too."""
        operands = self.fndesc.calltypes[expr].args
        if not all(isinstance(kind, types.Integer) and kind.signed for kind in operands):
            return
        builder = self.builder
        a, b = self._load_as(left, types.int64), self._load_as(right, types.int64)
        if op in (operator.floordiv, operator.mod):
            self._raise_if(cgutils.is_null(builder, b), BY_ZERO)
        elif op is operator.pow:
            self._raise_if(builder.icmp_signed("<", b, b.type(0)), NEGATIVE_POWER)
            self._raise_if(self._is_too_large(self._power(builder.sitofp(a, DOUBLE), b)), OVERFLOW)
        elif id(expr) in self._masked:
            return
        elif op is operator.lshift:
            shifted = builder.fmul(builder.sitofp(a, DOUBLE), self._power(DOUBLE(2), b))
            self._raise_if(self._is_too_large(shifted), OVERFLOW)
        elif op in CHECKED_BY_LLVM:
            checked = getattr(builder, CHECKED_BY_LLVM[op])(a, b)
            self._raise_if(builder.extract_value(checked, 1), OVERFLOW)

    def _guard_floats(
        self, function: Any, arguments: Sequence[ir.Var], result: Value, kind: types.Type
    ) -> None:
        if not arguments or not all(map(self._is_number, arguments)):
            return
        builder = self.builder
        values = [self._load_as(argument, types.float64) for argument in arguments]
        if isinstance(kind, types.Integer):
            if isinstance(self.typeof(arguments[0].name), types.Float):
                self._raise_if(self._is_too_large(values[0]), OVERFLOW)
        elif kind == types.float64:
            had_finite_arguments = reduce(builder.and_, map(self._is_finite, values))
            failed = builder.and_(had_finite_arguments, builder.not_(self._is_finite(result)))
            self._raise_if(failed, f"calls math.{function.__name__}, which {NOT_A_NUMBER}")

    def _guard_rebinding(self, inst: ir.SetAttr) -> None:
        """An attribute keeps its shape. Unless it is rebindable, it keeps its very array."""
        context, builder = self.context, self.builder
        owner = self.typeof(inst.target.name)
        field = owner.layout.field(inst.attr)
        kind, given = owner.attribute_type(inst.attr), self.typeof(inst.value.name)
        differs = cgutils.true_bit
        if given.dtype == kind.dtype and given.ndim == kind.ndim:
            read = context.get_getattr(owner, inst.attr)
            held = read(context, builder, owner, self.loadvar(inst.target.name), inst.attr)
            old = self._fixed_words(kind, held, field.kind.rebindable)
            new = self._fixed_words(given, self.loadvar(inst.value.name), field.kind.rebindable)
            context.nrt.decref(builder, kind, held)
            unequal = [builder.icmp_unsigned("!=", a, b) for a, b in zip(old, new, strict=True)]
            differs = reduce(builder.or_, unequal, cgutils.false_bit)
        fix = f"write into it with {inst.attr}[:] = ..."
        if field.kind.rebindable:
            problem = (
                f"changes the shape of '{inst.attr}'; give it its full size at first, and {fix}"
            )
        else:
            problem = f"rebinds '{inst.attr}', which compiled code cannot do here; {fix}"
        self._raise_if(differs, problem)

    def _fixed_words(self, kind: types.Array, value: Value, rebindable: bool) -> list[Value]:
        array = self.context.make_array(kind)(self.context, self.builder, value)
        shape = cgutils.unpack_tuple(self.builder, array.shape)
        strides = cgutils.unpack_tuple(self.builder, array.strides)
        return shape if rebindable else [array.data, *shape, *strides]

    def _power(self, base: Value, exponent: Value) -> Value:
        power = self.builder.module.declare_intrinsic("llvm.pow", [DOUBLE])
        return self.builder.call(power, [base, self.builder.sitofp(exponent, DOUBLE)])

    def _absolute(self, value: Value) -> Value:
        fabs = self.builder.module.declare_intrinsic("llvm.fabs", [DOUBLE])
        return self.builder.call(fabs, [value])

    def _is_too_large(self, value: Value) -> Value:
        """Whether a float is NaN, or too large for a 64-bit integer."""
        return self.builder.fcmp_unordered(">=", self._absolute(value), DOUBLE(INT64_LIMIT))

    def _is_finite(self, value: Value) -> Value:
        return self.builder.fcmp_ordered("<", self._absolute(value), DOUBLE(math.inf))

    @cached_property
    def _masked(self) -> set[int]:
        return _MaskAnalysis(self.func_ir, self.typeof).masked_operations()


class _MaskAnalysis:
    """Finds the operations of which only the low bits are used, as in a hash.

    They may overflow, since wrapping gives those bits just as Python does.
    """

    def __init__(self, function: ir.FunctionIR, typeof: Callable[[str], types.Type]) -> None:
        self.typeof = typeof
        self.assignments: list[ir.Assign] = []
        self.readers: dict[str, list[ir.Stmt]] = defaultdict(list)
        """By a variable's name, the statements that read it."""
        for block in function.blocks.values():
            for statement in block.body:
                target = None
                if isinstance(statement, ir.Assign):
                    self.assignments.append(statement)
                    target = statement.target
                for variable in statement.list_vars():
                    if variable is not target:
                        self.readers[variable.name].append(statement)

    def masked_operations(self) -> set[int]:
        """The id of each one's expression."""
        return {
            id(assignment.value)
            for assignment in self.assignments
            if self._is_masked(assignment.target.name, frozenset())
        }

    def _is_masked(self, variable: str, visited: frozenset[str]) -> bool:
        if variable in visited:  # it goes round a loop unmasked
            return False
        return all(self._masks(reader, visited | {variable}) for reader in self.readers[variable])

    def _masks(self, reader: ir.Stmt, visited: frozenset[str]) -> bool:
        """Whether the statement drops the high bits, or passes its result only to ones that do."""
        if not isinstance(reader, ir.Assign):
            return False
        value = reader.value
        if isinstance(value, ir.Var):
            return self._is_masked(reader.target.name, visited)
        if getattr(value, "op", None) not in ("binop", "inplace_binop"):
            return False
        op = value.fn if value.op == "binop" else value.immutable_fn
        if op is operator.and_:
            return True
        if op is operator.mod:
            modulus = getattr(self.typeof(value.rhs.name), "literal_value", 0)
            return modulus > 0 and modulus.bit_count() == 1  # a power of two
        return op in MAY_WRAP and self._is_masked(reader.target.name, visited)


@register_pass(mutates_CFG=True, analysis_only=False)
class GuardedLowering(NativeLowering):
    _name = "tftrun_guarded_lowering"

    @property
    def lowering_class(self) -> type:
        return _GuardedLower
