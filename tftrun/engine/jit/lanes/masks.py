"""Control flow in lanes. A mask says which lanes the code being written applies to.

Code is skipped when no lane is active, so it only ever does what some run would do alone. The
exception is a little arithmetic, which is quicker to do for nothing than to jump over.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from llvmlite import ir
from numba.core import cgutils

from tftrun.engine.jit.lanes.numbers import (
    FLOAT,
    Arithmetic,
    Number,
    is_varying,
    vector_of,
)

MOST_UNSKIPPED = 40
"""Instructions."""
_QUICK = {
    *("add", "sub", "mul", "fadd", "fsub", "fmul", "fneg", "icmp", "fcmp", "select"),
    *("and", "or", "xor", "shl", "lshr", "bitcast", "insertelement", "shufflevector"),
}


class Code(Arithmetic):
    """The body of one LLVM function, as it is written."""

    def __init__(self, function: ir.Function, mask: Number = True) -> None:
        super().__init__(ir.IRBuilder(function.append_basic_block()))
        self.mask = mask

    def variable(self, kind: ir.Type) -> ir.Value:
        """The address of a new vector, which LLVM will keep in registers."""
        with self.builder.goto_entry_block():
            return self.builder.alloca(vector_of(kind))

    def clear(self, variable: ir.Value) -> None:
        self.builder.store(variable.allocated_type(None), variable)

    def begin_block(self) -> ir.Block:
        block = self.builder.append_basic_block()
        self.builder.branch(block)
        self.builder.position_at_end(block)
        return block

    def assign(self, variable: ir.Value, value: Number, mask: Number) -> None:
        old = self.builder.load(variable)
        new = self.spread(self.cast(value, old.type.element))
        self.builder.store(self.select(mask, new, old), variable)

    @contextmanager
    def where(self, condition: Number) -> Iterator[None]:
        """What is written within applies to the active lanes in which the condition holds."""
        blocks = self.builder.function.blocks
        before, first = self.builder.block, len(blocks)
        with self._skipped_unless(condition):
            yield
        if is_varying(condition) and _is_brief_arithmetic(blocks[first:]):
            before.replace(before.terminator, ir.Branch(before, "br", [blocks[first]]))
            before.terminator = before.instructions[-1]

    @contextmanager
    def _skipped_unless(self, condition: Number) -> Iterator[None]:
        outer = self.mask
        if is_varying(condition):
            self.mask = condition = self.both(outer, condition)
        with self.builder.if_then(self.in_any_lane(condition)):
            yield
        self.mask = outer

    @contextmanager
    def repeat(self, goes_on: Callable[[], Number]) -> Iterator[Number]:
        """What is written within is repeated for as long as any lane goes on. A lane's condition
        must stay false once it has been."""
        top = self.begin_block()
        condition = goes_on()
        with self._skipped_unless(condition):
            yield condition
            self.builder.branch(top)

    def fail(self) -> None:
        """End the kernel. The scalar one will then meet the same error, and place it."""
        self.builder.ret(self.builder.function.ftype.return_type(1))
        self.builder.position_at_end(self.builder.append_basic_block())

    def call_in_each_lane(self, name: str, *arguments: Number) -> ir.Value:
        """A function of the C library's, whose vector versions would round in another way."""
        floats = self.alike(arguments, FLOAT)
        if not is_varying(floats[0]):
            return self.call(name, FLOAT, *floats)
        function = _in_each_lane(self.builder.module, name, len(floats))
        return self.builder.call(function, [self.bits(self.mask), *floats])


def _is_brief_arithmetic(blocks: list[ir.Block]) -> bool:
    """Whether it is short, has no slow or conditional step, and touches only variables."""
    arithmetic = 0
    for block in blocks:
        for instruction in block.instructions:
            if isinstance(instruction, ir.LoadInstr | ir.StoreInstr):
                if not isinstance(instruction.operands[-1], ir.AllocaInstr):
                    return False
            elif instruction.opname in _QUICK:
                arithmetic += 1
            elif not isinstance(instruction, ir.Branch):
                return False
        if arithmetic > MOST_UNSKIPPED:
            return False
    return True


def _in_each_lane(module: ir.Module, name: str, count: int) -> ir.Function:
    """Calls a function for each lane that has its bit set, or once if the lanes agree."""
    vector = vector_of(FLOAT)
    signature = ir.FunctionType(vector, [ir.IntType(vector.count), *[vector] * count])
    function = cgutils.get_or_insert_function(module, signature, f"{name}_in_each_lane")
    if not function.is_declaration:
        return function
    function.linkage = "internal"
    function.attributes.add("noinline")
    code = Code(function)
    builder = code.builder
    bits, *vectors = function.args

    agree: Number = True
    for each in vectors:
        agree = code.both(agree, code.is_uniform(each))
    with code.where(agree):
        builder.ret(code.spread(code.call(name, FLOAT, *map(code.first_lane, vectors))))

    def in_memory(each: ir.Value) -> ir.Value:
        return builder.bitcast(cgutils.alloca_once_value(builder, each), FLOAT.as_pointer())

    operands = [in_memory(each) for each in vectors]
    results = operands[0]
    left = cgutils.alloca_once_value(builder, bits)
    with code.repeat(lambda: builder.icmp_unsigned("!=", builder.load(left), bits.type(0))):
        remaining = builder.load(left)
        lane = builder.cttz(remaining, cgutils.true_bit)
        values = [builder.load(builder.gep(each, [lane])) for each in operands]
        builder.store(code.call(name, FLOAT, *values), builder.gep(results, [lane]))
        builder.store(builder.and_(remaining, builder.sub(remaining, bits.type(1))), left)
    builder.ret(builder.load(builder.bitcast(results, vector.as_pointer())))
    return function
