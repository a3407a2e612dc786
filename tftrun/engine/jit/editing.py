"""Reads and adds statements in numba's form of a function."""

import inspect
from collections.abc import Callable
from typing import Any

from numba.core import ir
from numba.core.ir_utils import get_definition, guard


class Emitter:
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


def expression(function: ir.FunctionIR, variable: ir.Var, kind: str) -> ir.Expr | None:
    """What defines the variable, if that is one expression of this kind."""
    definition = guard(get_definition, function, variable)
    return definition if isinstance(definition, ir.Expr) and definition.op == kind else None


def global_value(function: ir.FunctionIR, variable: ir.Var) -> Any:
    """The global, or the member of a module, that the variable holds. Otherwise None."""
    if attribute := expression(function, variable, "getattr"):
        owner = global_value(function, attribute.value)
        return getattr(owner, attribute.attr, None) if inspect.ismodule(owner) else None
    definition = guard(get_definition, function, variable)
    return definition.value if isinstance(definition, ir.Global | ir.FreeVar) else None
