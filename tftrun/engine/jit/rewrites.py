"""Rewrites a user's function, before its types are known, where numba would change its meaning."""

import inspect
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba.core import ir, types
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.base import BaseContext
from numba.core.compiler import StateDict
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.extending import intrinsic
from numba.core.ir_utils import build_definitions, get_definition, guard
from numba.core.typing import Context as TypingContext
from numba.core.typing import Signature

from tftrun.engine.jit.guards import raise_if
from tftrun.engine.jit.lowering import PartType
from tftrun.engine.jit.overlap import copy_if_overlapping
from tftrun.engine.jit.references import function_of
from tftrun.engine.jit.sorting import argsort
from tftrun.engine.jit.vocabulary import Method
from tftrun.engine.lines import Line

DTYPES = {float: np.float64, int: np.int64, bool: np.bool_}
JOINS = (np.concatenate, np.stack, np.hstack, np.vstack, np.column_stack)


@register_pass(mutates_CFG=False, analysis_only=False)
class PythonStatements(FunctionPass):
    """Runs first, on the function as it was written."""

    _name = "tftrun_python_statements"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: StateDict) -> bool:
        function = state.func_ir
        function._definitions = build_definitions(function.blocks)
        _drop_errstate(function)
        _guard_unset_locals(function)
        function._definitions = build_definitions(function.blocks)
        return True


@register_pass(mutates_CFG=False, analysis_only=False)
class PythonExpressions(FunctionPass):
    """Runs once comprehensions have been inlined, so that it reaches into them."""

    _name = "tftrun_python_expressions"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: StateDict) -> bool:
        function = state.func_ir
        function._definitions = build_definitions(function.blocks)
        for block in function.blocks.values():
            body: list[ir.Stmt] = []
            for statement in block.body:
                operation: ir.Expr = getattr(statement, "value", None)
                kind = operation.op if isinstance(operation, ir.Expr) else None
                if kind in ("binop", "inplace_binop"):
                    _rewrite_operation(function, operation, _Emitter(block, body, statement.loc))
                elif kind == "call" and not operation.vararg:
                    emitter = _Emitter(block, body, statement.loc)
                    _rewrite_argsort(function, operation, emitter)
                    _rewrite_arguments(function, operation, emitter)
                    _rewrite_inherited(function, operation, emitter, state.args)
                body.append(statement)
            block.body = body
        _drop_unused_names(function)
        function._definitions = build_definitions(function.blocks)
        return True


class _Emitter:
    """Adds statements to the end of a block's new body."""

    def __init__(self, block: ir.Block, body: list[ir.Stmt], location: ir.Loc) -> None:
        self.scope = block.scope
        self.body = body
        self.location = location

    def assign(self, value: object, target: ir.Var | None = None) -> ir.Var:
        target = target or self.scope.make_temp(self.location)
        self.body.append(ir.Assign(value, target, self.location))
        return target

    def constant(self, value: object, target: ir.Var | None = None) -> ir.Var:
        return self.assign(ir.Const(value, self.location), target)

    def callee(self, function: Callable[..., object]) -> ir.Var:
        return self.assign(ir.Global(function.__name__, function, self.location))

    def call(self, function: Callable[..., object], *arguments: ir.Var) -> ir.Var:
        return self.assign(ir.Expr.call(self.callee(function), arguments, (), self.location))


def _rewrite_operation(function: ir.FunctionIR, operation: ir.Expr, emitter: _Emitter) -> None:
    right = guard(get_definition, function, operation.rhs)
    is_negative_int = isinstance(right, ir.Const) and type(right.value) is int and right.value < 0
    if operation.fn in (operator.pow, operator.ipow) and is_negative_int:
        operation.rhs = emitter.constant(float(right.value))  # or `n ** -1` would be the integer 0
    elif operation.op == "inplace_binop":
        operation.rhs = emitter.call(copy_if_overlapping, operation.lhs, operation.rhs)


def _rewrite_argsort(function: ir.FunctionIR, call: ir.Expr, emitter: _Emitter) -> None:
    method = _expression(function, call.func, "getattr")
    if call.kws:
        return
    if _global_value(function, call.func) is np.argsort and len(call.args) == 1:
        call.func = emitter.callee(argsort)
    elif method and method.attr == "argsort" and not call.args:
        call.func = emitter.callee(argsort)
        call.args = [method.value]


def _rewrite_arguments(function: ir.FunctionIR, call: ir.Expr, emitter: _Emitter) -> None:
    """numba wants `np.float64` for `float`, and a tuple for a list of arrays."""

    def as_dtype(argument: ir.Var) -> ir.Var:
        value = _global_value(function, argument)
        return (
            emitter.callee(DTYPES[value]) if type(value) is type and value in DTYPES else argument
        )

    callee = _global_value(function, call.func)
    method = _expression(function, call.func, "getattr")
    if getattr(callee, "__module__", None) == "numpy" or (method and method.attr == "astype"):
        call.args = [as_dtype(argument) for argument in call.args]
    call.kws = [(name, as_dtype(value) if name == "dtype" else value) for name, value in call.kws]

    if call.args and any(callee is join for join in JOINS):
        listed = _expression(function, call.args[0], "build_list")
        if listed and call.args[0].is_temp:
            listed.op = "build_tuple"


def _rewrite_inherited(
    function: ir.FunctionIR, call: ir.Expr, emitter: _Emitter, arguments: Sequence[types.Type]
) -> None:
    """Calls the function that `super().name` or `Base.name` finds.

    Only the part's own classes are searched, since a kernel's name covers no others.
    """
    method = _expression(function, call.func, "getattr")
    if not method or not arguments or not isinstance(arguments[0], PartType):
        return
    classes = arguments[0].layout.cls.__mro__
    owner = _global_value(function, method.value)
    made_by = _expression(function, method.value, "call")
    is_super = made_by and not made_by.args and _global_value(function, made_by.func) is super
    if is_super:
        defining_class = inspect.getclosurevars(function.func_id.func).nonlocals["__class__"]
        searched = classes[classes.index(defining_class) + 1 :]
    elif any(owner is cls for cls in classes):
        searched = inspect.getmro(owner)
    else:
        return

    member = next((vars(cls)[method.attr] for cls in searched if method.attr in vars(cls)), None)
    found = function_of(member)
    if found and not isinstance(member, property):
        call.func = emitter.assign(ir.Global(method.attr, Method(found), emitter.location))
        if is_super and member is found:
            call.args = [emitter.scope.get_exact(function.arg_names[0]), *call.args]


def _drop_errstate(function: ir.FunctionIR) -> None:
    """Compiled code gives no warnings, so `with np.errstate(...)` has nothing to silence."""
    entries = [
        entry for block in function.blocks.values() for entry in block.find_insts(ir.EnterWith)
    ]
    if entries and all(_only_silences(function, entry.contextmanager) for entry in entries):
        for block in function.blocks.values():
            block.body = [
                statement
                for statement in block.body
                if not isinstance(statement, ir.EnterWith | ir.PopBlock)
            ]


def _only_silences(function: ir.FunctionIR, manager: ir.Var) -> bool:
    call = _expression(function, manager, "call")
    if not call or _global_value(function, call.func) is not np.errstate:
        return False
    settings = [guard(get_definition, function, value) for _, value in call.kws]
    return all(isinstance(each, ir.Const) and each.value != "raise" for each in settings)


def _drop_unused_names(function: ir.FunctionIR) -> None:
    """The rewrites leave behind names, and calls of `super` and `np.errstate`, with no type."""
    while True:
        function._definitions = build_definitions(function.blocks)
        statements = [statement for block in function.blocks.values() for statement in block.body]
        mentions = Counter(variable.name for each in statements for variable in each.list_vars())
        unused = {
            id(statement)
            for statement in statements
            if isinstance(statement, ir.Assign)
            and statement.target.is_temp
            and mentions[statement.target.name] == 1
            and _has_no_effect(function, statement.value)
        }
        if not unused:
            return
        for block in function.blocks.values():
            block.body = [statement for statement in block.body if id(statement) not in unused]


def _has_no_effect(function: ir.FunctionIR, value: object) -> bool:
    if not isinstance(value, ir.Expr):
        return isinstance(value, ir.Global | ir.FreeVar | ir.Var)
    if value.op == "getattr":  # of a part, it may be a property
        is_global = _global_value(function, value.value) is not None
        return is_global or _has_no_effect(function, _expression(function, value.value, "call"))
    callee = _global_value(function, value.func) if value.op == "call" else None
    return callee is super or callee is np.errstate


def _expression(function: ir.FunctionIR, variable: ir.Var, kind: str) -> ir.Expr | None:
    """What defines the variable, if that is one expression of this kind."""
    definition = guard(get_definition, function, variable)
    return definition if isinstance(definition, ir.Expr) and definition.op == kind else None


def _global_value(function: ir.FunctionIR, variable: ir.Var) -> Any:
    """The global, or the member of a module, that the variable holds. Otherwise None."""
    if attribute := _expression(function, variable, "getattr"):
        owner = _global_value(function, attribute.value)
        return getattr(owner, attribute.attr, None) if inspect.ismodule(owner) else None
    definition = guard(get_definition, function, variable)
    return definition.value if isinstance(definition, ir.Global | ir.FreeVar) else None


def _guard_unset_locals(function: ir.FunctionIR) -> None:
    """numba reads a local that has not been set as 0, where Python raises.

    Each local that may be unset gets a flag, which is raised on assignment and tested on reading.
    """
    doubtful = _possibly_unset_reads(function.blocks)
    entry = function.blocks[min(function.blocks)]
    names = sorted(set().union(*doubtful.values()))
    flags = {name: entry.scope.make_temp(entry.loc) for name in names}
    for block in function.blocks.values():
        body: list[ir.Stmt] = []
        if block is entry:
            for flag in flags.values():
                _Emitter(block, body, block.loc).constant(False, flag)
        for statement in block.body:
            emitter = _Emitter(block, body, statement.loc)
            for name in doubtful.get(id(statement), ()):
                line = Line.of(function.func_id.code, statement.loc.line)
                source_name = name.partition(".")[0]  # numba numbers its copies: `x.1`
                message = f"{line} reads '{source_name}' before it is set; set it first"
                emitter.call(_require, flags[name], emitter.constant(message))
            body.append(statement)
            if isinstance(statement, ir.Assign) and statement.target.name in flags:
                emitter.constant(True, flags[statement.target.name])
        block.body = body


def _possibly_unset_reads(blocks: dict[int, ir.Block]) -> dict[int, list[str]]:
    """For each statement, by id, the locals that it reads and that some path leaves unset."""
    reads = {}
    for label, unset in _unset_on_entry(blocks).items():
        for statement in blocks[label].body:
            names = [variable.name for variable in statement.list_vars()]
            if isinstance(statement, ir.Assign):
                names.remove(statement.target.name)
            reads[id(statement)] = sorted(unset.intersection(names))
            if isinstance(statement, ir.Assign):
                unset.discard(statement.target.name)
    return reads


def _unset_on_entry(blocks: dict[int, ir.Block]) -> dict[int, set[str]]:
    """For each block, by label, the locals that some path to it leaves unset."""
    assigned = {}
    for label, block in blocks.items():
        assigned[label] = {statement.target.name for statement in block.find_insts(ir.Assign)}
    variables: set[str] = set().union(*assigned.values())

    entry = min(blocks)
    unset: dict[int, set[str]] = {label: set() for label in blocks}
    unset[entry] = {name for name in variables if not name.startswith("$")}  # not temporaries
    graph = compute_cfg_from_blocks(blocks)
    pending = [entry]
    while pending:
        label = pending.pop()
        for successor, _ in graph.successors(label):
            added = unset[label] - assigned[label] - unset[successor]
            if added:
                unset[successor] |= added
                pending.append(successor)
    return unset


@intrinsic(prefer_literal=True)
def _require(
    typing_context: TypingContext, holds: types.Type, message: types.Type
) -> tuple[Signature, Callable[..., object]] | None:
    def generate(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[Value]
    ) -> None:
        raise_if(context, builder, builder.not_(args[0]), message.literal_value)

    if isinstance(message, types.StringLiteral):
        return types.none(types.boolean, message), generate
    return None
