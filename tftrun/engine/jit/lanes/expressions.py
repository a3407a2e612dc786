"""Turns the expressions of a function's source into code in lanes.

Parts, modules and functions are themselves. So every attribute and method is found while the
kernel is written, and only numbers are left for it to work out.
"""

import ast
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tftrun.core.checkpoint import Checkpoint
from tftrun.engine.jit.lanes import UnsupportedError, draws, library
from tftrun.engine.jit.lanes.census import NUMBERS
from tftrun.engine.jit.lanes.masks import Code
from tftrun.engine.jit.lanes.numbers import Number, is_constant, is_number, kind_of
from tftrun.engine.jit.lanes.scope import Scope
from tftrun.engine.jit.lanes.state import State
from tftrun.engine.jit.lanes.storage import Table, View
from tftrun.engine.views import Attributes


class Expressions(ast.NodeVisitor):
    """Each `visit_` method writes the code for a kind of node, and returns its value."""

    def __init__(self, scope: Scope, state: State, call: Callable[..., Any]) -> None:
        self.code: Code = scope.code
        self.scope = scope
        self.state = state
        self.call = call

    def generic_visit(self, node: ast.AST) -> Any:
        raise UnsupportedError(ast.unparse(node))

    def visit_Constant(self, node: ast.Constant) -> Any:
        return node.value

    def visit_Tuple(self, node: ast.Tuple) -> tuple[Any, ...]:
        return tuple(map(self.visit, node.elts))

    def visit_Name(self, node: ast.Name) -> Any:
        value = self.scope.read(node.id)
        if isinstance(value, np.ndarray):
            return View(Table(self.code.builder, value), value.shape)
        return value

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        return self.attribute(self.visit(node.value), node.attr)

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, View):
            flat = owner.flattened(self.code)
            facts = {"shape": owner.shape, "size": flat.shape[0], "at": flat}  # as `Rows` has
            return facts[name] if name in facts else _method(library.ARRAY_METHODS, name, flat)
        if isinstance(owner, draws.Generator):
            return owner if name == "bit_generator" else _method(draws.METHODS, name, owner)
        if isinstance(owner, Checkpoint) and name == "restore":
            return partial(self.state.restore, self.code, owner.parts)
        if isinstance(owner, tuple) or inspect.ismodule(owner):
            return getattr(owner, name)
        if not self.state.census.has_part(owner):
            raise UnsupportedError(f"{type(owner).__name__}.{name}")

        member = inspect.getattr_static(owner, name)
        if isinstance(member, property):
            return self.call(member.fget, owner)
        if isinstance(member, np.random.Generator):
            return draws.Generator(self.state.stream_of(member))
        if name in vars(owner) and isinstance(member, (*NUMBERS, np.ndarray)):
            return self.state.view(owner, name).value(self.code)
        if isinstance(member, np.ndarray):
            raise UnsupportedError(f"{name}, an array of its class")
        return getattr(owner, name)

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        held, index = self.visit(node.value), self.visit(node.slice)
        if isinstance(held, View):
            return self.indexed(held, index).value(self.code)
        if isinstance(held, tuple) and is_constant(index):
            return held[index]
        if isinstance(held, Attributes) and is_constant(index):
            owner, name, position = held.elements[index]
            value = self.attribute(owner, name)
            return value if position is None else self.indexed(value, position).value(self.code)
        raise UnsupportedError(ast.unparse(node))

    def indexed(self, view: View, index: Number | tuple[Number, ...]) -> View:
        for each in index if isinstance(index, tuple) else [index]:
            view = view.at(self.code, each)
        return view

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Number:
        return self.operate(node.op, self.visit(node.operand))

    def visit_BinOp(self, node: ast.BinOp) -> Number:
        return self.operate(node.op, self.visit(node.left), self.visit(node.right))

    def operate(self, symbol: ast.AST, *operands: Any) -> Number:
        if type(symbol) not in library.OPERATORS or not all(map(is_number, operands)):
            raise UnsupportedError(type(symbol).__name__)
        return library.OPERATORS[type(symbol)](self.code, *operands)

    def visit_Compare(self, node: ast.Compare) -> Number:
        operands = [self.visit(each) for each in (node.left, *node.comparators)]
        holds: Number = True
        for symbol, left, right in zip(node.ops, operands, operands[1:], strict=False):
            holds = self.code.both(holds, self.operate(symbol, left, right))
        return holds

    def visit_BoolOp(self, node: ast.BoolOp) -> Number:
        first, *others = node.values
        rest = ast.BoolOp(node.op, others) if len(others) > 1 else others[0]
        if isinstance(node.op, ast.And):
            return self.visit(ast.IfExp(first, rest, ast.Constant(False)))
        return self.visit(ast.IfExp(first, ast.Constant(True), rest))

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        condition = self.condition(node.test)
        if is_constant(condition):
            return self.visit(node.body if condition else node.orelse)
        if_true = self._only_where(condition, node.body)
        if_false = self._only_where(self.code.negation(condition), node.orelse)
        return self.code.select(condition, if_true, if_false)

    def condition(self, node: ast.expr) -> Number:
        value = self.visit(node)
        kind_of(value)  # refuses what is no number
        return self.code.truth(value)

    def _only_where(self, condition: Number, node: ast.expr) -> Number:
        if isinstance(node, ast.Constant | ast.Name):  # which cost nothing, and cannot fail
            return self.visit(node)
        with self.code.where(condition):
            value = self.visit(node)
            result = self.scope.variable(f"the value of {id(node)}", kind_of(value))
            self.code.builder.store(self.code.spread(value), result)
        return self.code.builder.load(result)

    def visit_Call(self, node: ast.Call) -> Any:
        function = self.visit(node.func)
        arguments = [self.visit(argument) for argument in node.args]
        keywords = {str(each.arg): self.visit(each.value) for each in node.keywords}
        return self.call(function, *arguments, **keywords)


def _method(methods: dict[str, Callable[..., Any]], name: str, owner: object) -> partial[Any]:
    if name not in methods:
        raise UnsupportedError(f"the method {name}")
    return partial(methods[name], owner)
