"""Rewrites a user's function, before its types are known, where numba would change its meaning."""

import inspect
import operator
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numba.core import ir, types
from numba.core.compiler import StateDict
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions, get_definition, guard

from tftrun.engine.jit.editing import Emitter, expression, global_value
from tftrun.engine.jit.lowering import PartType
from tftrun.engine.jit.overlap import copy_if_overlapping
from tftrun.engine.jit.references import function_of
from tftrun.engine.jit.sorting import argsort
from tftrun.engine.jit.unset_locals import guard_unset_locals
from tftrun.engine.jit.vocabulary import Method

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
        guard_unset_locals(function)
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
                    _rewrite_operation(function, operation, Emitter(block, body, statement.loc))
                elif kind == "call" and not operation.vararg:
                    emitter = Emitter(block, body, statement.loc)
                    _rewrite_argsort(function, operation, emitter)
                    _rewrite_arguments(function, operation, emitter)
                    _rewrite_inherited(function, operation, emitter, state.args)
                body.append(statement)
            block.body = body
        _drop_unused_names(function)
        function._definitions = build_definitions(function.blocks)
        return True


def _rewrite_operation(function: ir.FunctionIR, operation: ir.Expr, emitter: Emitter) -> None:
    right = guard(get_definition, function, operation.rhs)
    is_negative_int = isinstance(right, ir.Const) and type(right.value) is int and right.value < 0
    if operation.fn in (operator.pow, operator.ipow) and is_negative_int:
        operation.rhs = emitter.constant(float(right.value))  # or `n ** -1` would be the integer 0
    elif operation.op == "inplace_binop":
        operation.rhs = emitter.call(copy_if_overlapping, operation.lhs, operation.rhs)


def _rewrite_argsort(function: ir.FunctionIR, call: ir.Expr, emitter: Emitter) -> None:
    method = expression(function, call.func, "getattr")
    if call.kws:
        return
    if global_value(function, call.func) is np.argsort and len(call.args) == 1:
        call.func = emitter.callee(argsort)
    elif method and method.attr == "argsort" and not call.args:
        call.func = emitter.callee(argsort)
        call.args = [method.value]


def _rewrite_arguments(function: ir.FunctionIR, call: ir.Expr, emitter: Emitter) -> None:
    """numba wants `np.float64` for `float`, and a tuple for a list of arrays."""

    def as_dtype(argument: ir.Var) -> ir.Var:
        value = global_value(function, argument)
        return (
            emitter.callee(DTYPES[value]) if type(value) is type and value in DTYPES else argument
        )

    callee = global_value(function, call.func)
    method = expression(function, call.func, "getattr")
    if getattr(callee, "__module__", None) == "numpy" or (method and method.attr == "astype"):
        call.args = [as_dtype(argument) for argument in call.args]
    call.kws = [(name, as_dtype(value) if name == "dtype" else value) for name, value in call.kws]

    if call.args and any(callee is join for join in JOINS):
        listed = expression(function, call.args[0], "build_list")
        if listed and call.args[0].is_temp:
            listed.op = "build_tuple"


def _rewrite_inherited(
    function: ir.FunctionIR, call: ir.Expr, emitter: Emitter, arguments: Sequence[types.Type]
) -> None:
    """Calls the function that `super().name` or `Base.name` finds.

    Only the part's own classes are searched, since a kernel's name covers no others.
    """
    method = expression(function, call.func, "getattr")
    if not method or not arguments or not isinstance(arguments[0], PartType):
        return
    classes = arguments[0].layout.cls.__mro__
    owner = global_value(function, method.value)
    made_by = expression(function, method.value, "call")
    is_super = made_by and not made_by.args and global_value(function, made_by.func) is super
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
    call = expression(function, manager, "call")
    if not call or global_value(function, call.func) is not np.errstate:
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
        is_global = global_value(function, value.value) is not None
        return is_global or _has_no_effect(function, expression(function, value.value, "call"))
    callee = global_value(function, value.func) if value.op == "call" else None
    return callee is super or callee is np.errstate
