"""Rewrites a user's function, before its types are known, where numba would change its meaning."""

import operator
from typing import Any

from numba.core import ir, types
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.extending import intrinsic
from numba.core.ir_utils import build_definitions, find_callname, get_definition, guard

from tftrun.engine.jit.guards import raise_if
from tftrun.engine.jit.overlap import unshared
from tftrun.engine.jit.sorting import argsort
from tftrun.engine.lines import Line


@register_pass(mutates_CFG=False, analysis_only=False)
class AsInPython(FunctionPass):
    _name = "tftrun_as_in_python"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        function = state.func_ir
        function._definitions = build_definitions(function.blocks)
        _check_locals(function)
        for block in function.blocks.values():
            body: list[Any] = []
            for statement in block.body:
                operation = getattr(statement, "value", None)
                kind = operation.op if isinstance(operation, ir.Expr) else None
                if kind in ("binop", "inplace_binop"):
                    _rewrite_operation(function, operation, _Writer(block, body, statement.loc))
                elif kind == "call":
                    _rewrite_call(function, operation, _Writer(block, body, statement.loc))
                body.append(statement)
            block.body = body
        function._definitions = build_definitions(function.blocks)
        return True


class _Writer:
    """Adds statements to the end of a block's new body."""

    def __init__(self, block: Any, body: list[Any], place: Any) -> None:
        self.scope, self.body, self.place = block.scope, body, place

    def assign(self, value: Any, target: Any = None) -> Any:
        target = target or self.scope.make_temp(self.place)
        self.body.append(ir.Assign(value, target, self.place))
        return target

    def constant(self, value: Any, target: Any = None) -> Any:
        return self.assign(ir.Const(value, self.place), target)

    def callee(self, function: Any) -> Any:
        return self.assign(ir.Global(function.__name__, function, self.place))

    def call(self, function: Any, *arguments: Any) -> Any:
        return self.assign(ir.Expr.call(self.callee(function), arguments, (), self.place))


def _rewrite_operation(function: Any, operation: Any, writer: _Writer) -> None:
    right = guard(get_definition, function, operation.rhs)
    is_negative = isinstance(right, ir.Const) and type(right.value) is int and right.value < 0
    if operation.fn in (operator.pow, operator.ipow) and is_negative:
        operation.rhs = writer.constant(float(right.value))  # or `n ** -1` would be the integer 0
    elif operation.op == "inplace_binop":
        operation.rhs = writer.call(unshared, operation.lhs, operation.rhs)


def _rewrite_call(function: Any, call: Any, writer: _Writer) -> None:
    callee = guard(get_definition, function, call.func)
    if call.kws or call.vararg:
        return
    if getattr(callee, "attr", None) == "argsort" and not call.args:
        call.func, call.args = writer.callee(argsort), [callee.value]
    elif guard(find_callname, function, call) == ("argsort", "numpy") and len(call.args) == 1:
        call.func = writer.callee(argsort)


def _check_locals(function: Any) -> None:
    """numba reads a local that has not been set as 0. Give each that may be so a flag."""
    doubtful = _doubtful_reads(function.blocks)
    entry = function.blocks[min(function.blocks)]
    names = sorted({name for read in doubtful.values() for name in read})
    flags = {name: entry.scope.make_temp(entry.loc) for name in names}
    for block in function.blocks.values():
        body: list[Any] = []
        for flag in flags.values() if block is entry else ():
            _Writer(block, body, block.loc).constant(False, flag)
        for statement in block.body:
            writer = _Writer(block, body, statement.loc)
            for name in doubtful.get(id(statement), ()):
                line = Line.of(function.func_id.code, statement.loc.line)
                problem = f"{line} reads '{name.partition('.')[0]}' before it is set"
                writer.call(_require, flags[name], writer.constant(f"{problem}; set it first"))
            body.append(statement)
            if isinstance(statement, ir.Assign) and statement.target.name in flags:
                writer.constant(True, flags[statement.target.name])
        block.body = body


def _doubtful_reads(blocks: dict[int, Any]) -> dict[int, list[str]]:
    """For each statement, by id, the locals that it reads and that some path leaves unset."""
    graph = compute_cfg_from_blocks(blocks)
    sets = {at: {s.target.name for s in b.find_insts(ir.Assign)} for at, b in blocks.items()}
    variables = {name for names in sets.values() for name in names if not name.startswith("$")}
    unset: dict[int, set[str]] = {at: set() for at in blocks}
    unset[min(blocks)] = set(variables)
    pending = [min(blocks)]
    while pending:
        at = pending.pop()
        for following, _ in graph.successors(at):
            if new := unset[at] - sets[at] - unset[following]:
                unset[following] |= new
                pending.append(following)

    doubtful = {}
    for at, block in blocks.items():
        for statement in block.body:
            read = [variable.name for variable in statement.list_vars()]
            if assigns := isinstance(statement, ir.Assign):
                read.remove(statement.target.name)
            doubtful[id(statement)] = sorted(unset[at].intersection(read))
            if assigns:
                unset[at].discard(statement.target.name)
    return doubtful


@intrinsic(prefer_literal=True)
def _require(typing_context: Any, holds: Any, message: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        raise_if(context, builder, builder.not_(args[0]), message.literal_value)

    if isinstance(message, types.StringLiteral):
        return types.none(types.boolean, message), generate
    return None
