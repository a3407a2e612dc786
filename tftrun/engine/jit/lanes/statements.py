"""Turns calls, and the statements of the functions called, into code in lanes."""

import ast
import inspect
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from types import FunctionType
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils

from tftrun.engine.jit.lanes import UnsupportedError, draws, library
from tftrun.engine.jit.lanes.expressions import Expressions
from tftrun.engine.jit.lanes.masks import Code
from tftrun.engine.jit.lanes.numbers import (
    BOOL,
    INT,
    Number,
    is_constant,
    is_varying,
)
from tftrun.engine.jit.lanes.scope import Scope
from tftrun.engine.jit.lanes.state import State
from tftrun.engine.source import source_of

MOST_UNROLLED = 200
"""A loop of constant length is written out, so that its indices are constants."""
_RESULT, _RETURNED = "the result", "has returned"
"""Among a call's local names, where no source can mention them."""


def write_call(code: Code, state: State, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """Write what a call does, and give its value."""
    call = partial(write_call, code, state)
    if isinstance(function, partial):
        return call(function.func, *function.args, *arguments, **keywords)
    if function == state.restore:
        return function(*arguments)
    if inspect.ismethod(function):
        return call(function.__func__, function.__self__, *arguments, **keywords)
    if operation := library.FUNCTIONS.get(function) or draws.BITS.get(function):
        return operation(code, *arguments)
    if isinstance(function, type) and issubclass(function, tuple):
        return function(*arguments, **keywords)
    if not inspect.isfunction(function):
        raise UnsupportedError(f"a call of {function}")

    def write_body(code: Code, *arguments: Any) -> Any:
        return _Call(code, state, library.VERSIONS.get(function, function)).write(
            arguments, keywords
        )

    if function in draws.LONG and state.is_draft:  # all that it would learn is that a word is drawn
        return draws.next_double(code, arguments[0])
    if function in draws.LONG:
        return draws.call_distribution(code, function.__name__, write_body, *arguments)
    return write_body(code, *arguments)


class _Loop(NamedTuple):
    """The variables that say which lanes have left a loop, and which only its present round."""

    broken: ir.Value
    skipping: ir.Value


class _Call(ast.NodeVisitor):
    """Each `visit_` method writes a kind of statement, and returns whether no lane gets past it."""

    def __init__(self, code: Code, state: State, function: Any) -> None:
        self.code = code
        self.function = function
        self.definition = _definition(function)
        self.scope = Scope(code, function.__globals__)
        self.expressions = Expressions(self.scope, state, partial(write_call, code, state))
        self.value: Callable[[ast.AST], Any] = self.expressions.visit
        self.depth = 0
        """How many branches and loops surround the statement that is being written."""
        self.exits = 0
        """How many times lanes have been let out, by `return`, `break` or `continue`."""
        self.loops: list[_Loop] = []
        """Those that surround it, the innermost last."""

    def write(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
        try:
            given = inspect.signature(self.function).bind(*arguments, **keywords)
        except TypeError as error:
            raise UnsupportedError(str(error)) from error
        given.apply_defaults()
        for name, value in given.arguments.items():
            is_assigned = name in _assigned_in(self.definition)
            (self.scope.assign if is_assigned else self.scope.bind)(name, value)
        self.scope.bind(_RESULT, None)
        self._block(self.definition.body)
        return self.scope.read(_RESULT)

    def _block(self, statements: Sequence[ast.stmt]) -> bool:
        for index, statement in enumerate(statements):
            exits = self.exits
            if self.visit(statement):
                return True
            rest = statements[index + 1 :]
            if rest and self.exits > exits:
                return self._go_on(rest)
        return False

    def _branch(self, condition: Number, statements: Sequence[ast.stmt]) -> bool:
        if not statements:
            return False
        with self._parting(statements), self.code.where(condition), self.scope.narrowed(condition):
            return self._block(statements)

    def _go_on(self, statements: Sequence[ast.stmt]) -> bool:
        """With the lanes that have not left."""
        with self.code.where(self._in_none_of(self._returned())):
            return self._branch(self._in_this_round(), statements)

    @contextmanager
    def _parting(self, statements: Sequence[ast.stmt]) -> Iterator[None]:
        """Lanes may go different ways through these."""
        self.depth += 1
        yield
        self.depth -= 1
        for statement in statements:
            self.scope.forget(_assigned_in(statement))

    def _in_none_of(self, *exits: ir.Value) -> Number:
        is_here: Number = True
        for variable in exits:
            is_here = self.code.both(is_here, self.code.negation(self.code.builder.load(variable)))
        return is_here

    def _in_this_round(self) -> Number:
        return self._in_none_of(*self.loops[-1]) if self.loops else True

    def _returned(self) -> ir.Value:
        return self.scope.variable(_RETURNED, BOOL)

    def generic_visit(self, node: ast.AST) -> bool:
        raise UnsupportedError(ast.unparse(node))

    def visit_Pass(self, node: ast.Pass) -> bool:
        return False

    def visit_Expr(self, node: ast.Expr) -> bool:
        self.value(node.value)
        return False

    def visit_Raise(self, node: ast.Raise) -> bool:
        self.code.fail()
        return True

    def visit_Return(self, node: ast.Return) -> bool:
        result = self.value(node.value) if node.value else None
        if self.depth == 0:  # so it is the only `return` that any lane reaches
            self.scope.bind(_RESULT, result)
        else:
            self.scope.keep(_RESULT, result, self.code.mask)
            self.scope.forget([_RESULT])
            self._leave(self._returned())
        return True

    def visit_Break(self, node: ast.Break) -> bool:
        self._leave(self.loops[-1].broken)
        return True

    def visit_Continue(self, node: ast.Continue) -> bool:
        self._leave(self.loops[-1].skipping)
        return True

    def _leave(self, variable: ir.Value) -> None:
        self.code.assign(variable, True, self.code.mask)
        self.exits += 1

    def visit_Assign(self, node: ast.Assign) -> bool:
        value = self.value(node.value)
        for target in node.targets:
            self._assign(target, value)
        return False

    def visit_AugAssign(self, node: ast.AugAssign) -> bool:
        old = self.value(node.target)
        self._assign(node.target, self.expressions.operate(node.op, old, self.value(node.value)))
        return False

    def _assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name):
                self.scope.assign(name, value)
            case ast.Tuple(targets) if isinstance(value, tuple):
                for each, item in zip(targets, value, strict=True):
                    self._assign(each, item)
            case ast.Attribute(owner, name):
                self.expressions.state.view(self.value(owner), name).store(self.code, value)
            case ast.Subscript(array, index):
                self.expressions.indexed(self.value(array), self.value(index)).store(
                    self.code, value
                )
            case _:
                raise UnsupportedError(ast.unparse(target))

    def visit_If(self, node: ast.If) -> bool:
        condition = self.expressions.condition(node.test)
        if is_constant(condition):
            return self._block(node.body if condition else node.orelse)
        leaves_if_true = self._branch(condition, node.body)
        leaves_if_false = self._branch(self.code.negation(condition), node.orelse)
        return leaves_if_true and leaves_if_false

    def visit_While(self, node: ast.While) -> bool:
        with self._loop(node), self._repeat(node, lambda: self.expressions.condition(node.test)):
            self._block(node.body)
        return False

    def visit_For(self, node: ast.For) -> bool:
        match node:
            case ast.For(ast.Name(name), ast.Call(ast.Name("range"), arguments, [])):
                bounds = [self.value(argument) for argument in arguments]
            case ast.For(ast.Tuple([index, item]), ast.Call(ast.Name("enumerate"), [array], [])):
                indices = ast.parse(f"range(len({ast.unparse(array)}))", mode="eval").body
                body = [ast.Assign([item], ast.Subscript(array, index)), *node.body]
                return self.visit(ast.For(index, indices, body, node.orelse))
            case _:
                raise UnsupportedError(ast.unparse(node.iter))
        with self._loop(node):
            if all(map(is_constant, bounds)) and len(range(*bounds)) <= MOST_UNROLLED:
                self._unroll(node, name, range(*bounds))
            else:
                self._count(node, name, *([0, *bounds] if len(bounds) == 1 else bounds))
        return False

    def _unroll(self, node: ast.For, name: str, indices: range) -> None:
        for index in indices:
            self.scope.bind(name, index)
            if _has(node, ast.Return, ast.Break, ast.Continue):
                self.code.clear(self.loops[-1].skipping)
                self._go_on(node.body)
            else:
                self._block(node.body)

    def _count(
        self, node: ast.For, name: str, start: Number, stop: Number, step: Number = 1
    ) -> None:
        """The counter is uniform, unless lanes start it at different values."""
        code = self.code
        if is_varying(step):
            raise UnsupportedError("a range whose step depends on the lane")
        counter = cgutils.alloca_once_value(code.builder, code.cast(start, INT))

        def is_short_of_stop() -> Number:
            index = code.builder.load(counter)
            below, above = (code.apply(side, index, stop) for side in (operator.lt, operator.gt))
            return code.select(code.apply(operator.gt, step, 0), below, above)

        with self._repeat(node, is_short_of_stop):
            index = code.builder.load(counter)
            code.builder.store(code.apply(operator.add, index, step), counter)
            self.scope.bind(name, index)
            self._block(node.body)

    @contextmanager
    def _loop(self, node: ast.For | ast.While) -> Iterator[None]:
        if node.orelse:
            raise UnsupportedError("else, after a loop")
        self.loops.append(_Loop(self.code.variable(BOOL), self.code.variable(BOOL)))
        self.code.clear(self.loops[-1].broken)
        yield
        self.loops.pop()

    @contextmanager
    def _repeat(self, node: ast.For | ast.While, test: Callable[[], Number]) -> Iterator[None]:
        def goes_on() -> Number:
            self.code.clear(self.loops[-1].skipping)
            exits = [self._returned(), self.loops[-1].broken]
            can_leave = _has(node, ast.Return, ast.Break)
            return self.code.both(self._in_none_of(*exits) if can_leave else True, test())

        self.scope.forget(_assigned_in(node))
        with (
            self._parting([node]),
            self.code.repeat(goes_on) as condition,
            self.scope.narrowed(condition),
        ):
            yield


@cache
def _assigned_in(node: ast.AST) -> set[str]:
    names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


@cache
def _has(node: ast.AST, *kinds: type[ast.stmt]) -> bool:
    return any(isinstance(each, kinds) for each in ast.walk(node))


def _definition(function: FunctionType) -> ast.FunctionDef:
    definitions = _definitions_by_line(function.__module__)
    if function.__code__.co_firstlineno not in definitions:
        raise UnsupportedError(f"{function.__name__}, which has no source")
    return definitions[function.__code__.co_firstlineno]


@cache
def _definitions_by_line(module: str) -> dict[int, ast.FunctionDef]:
    if module == draws.distributions.__name__:
        source = inspect.getsource(draws.distributions).encode()
    elif (source := source_of(module)) == b"":
        raise UnsupportedError(f"a function of {module}")
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    return {_first_line(node): node for node in functions}


def _first_line(definition: ast.FunctionDef) -> int:
    decorators = definition.decorator_list
    return decorators[0].lineno if decorators else definition.lineno
