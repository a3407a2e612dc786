"""Finds every statement of a user's function whose types do not fit, and says so in plain words.

numba stops at the first, and describes it by its own types.
"""

import operator
from collections.abc import Iterator
from contextlib import suppress

from numba.core import ir, types, utils
from numba.core.compiler import StateDict
from numba.core.errors import NumbaWarning, WarningsFixer
from numba.core.ir_utils import get_definition, guard
from numba.core.typeinfer import TypeInferer

from tftrun.engine.jit.calls import EXPLAINED, AttributeUse
from tftrun.engine.jit.generator import StreamType
from tftrun.engine.jit.lowering import PartType
from tftrun.engine.jit.problems import (
    SIMPLIFY,
    WITHOUT_KEY,
    Problem,
    attribute_problem,
    draw_problem,
    listed,
    vague_problem,
)
from tftrun.engine.jit.references import is_global_draw, is_users_function
from tftrun.engine.lines import Line

NOUNS: list[tuple[type | tuple[type, ...], str]] = [
    (types.Boolean, "a bool"),
    (types.Integer, "an integer"),
    (types.Float, "a float"),
    (types.Number, "a number"),
    (types.NoneType, "None"),
    ((types.List, types.LiteralList), "a list"),
    (types.BaseTuple, "a tuple"),
    (types.RangeType, "a range"),
    (types.SliceType, "a slice"),
    ((types.DictType, types.LiteralStrKeyDict), "a dict"),
    (types.Set, "a set"),
    ((types.UnicodeType, types.StringLiteral), "a string"),
    (StreamType, "rng"),
    ((types.Callable, types.MakeFunctionLiteral), "a function"),
]
MOST_ROUNDS = 100


def mismatches(state: StateDict) -> list[Problem]:
    """Types flow as far as they can. A statement that follows from a failed one is passed over."""
    inferer = TypeInferer(state.typingctx, state.func_ir, WarningsFixer(NumbaWarning))
    for index, (name, kind) in enumerate(zip(state.func_ir.arg_names, state.args, strict=True)):
        inferer.seed_argument(name, index, kind)
    statements = []
    for block in state.func_ir.blocks.values():
        for statement in block.body:
            known = len(inferer.constraints.constraints)
            with suppress(Exception):  # a global that has no type, which `scan.py` names
                inferer.constrain_statement(statement)
            statements.append((statement, inferer.constraints.constraints[known:]))

    failed = _propagate(inferer, statements)
    describer = _Describer(state.func_ir, inferer)
    problems = [describer.problem(statement) for statement in failed]
    return [*filter(None, problems), *describer.mixed_returns()]


def _propagate(inferer: TypeInferer, statements: list[tuple[ir.Stmt, list]]) -> list[ir.Stmt]:
    """The statements that fail by a fault of their own, and not of a function that they call."""
    for _ in range(MOST_ROUNDS):
        before = inferer.get_state_token()
        failed = []
        for statement, constraints in statements:
            try:
                for constraint in constraints:
                    constraint(inferer)
            except Exception as error:
                if EXPLAINED not in str(error):
                    failed.append(statement)
        if inferer.get_state_token() == before:
            break
    return failed


def words(kind: types.Type) -> str:
    """Such as "an array of floats"."""
    if isinstance(kind, types.Array):
        element = words(kind.dtype).split()[-1]
        return f"{'an' if kind.ndim == 1 else f'a {kind.ndim}-D'} array of {element}s"
    if isinstance(kind, types.Optional):
        return f"{words(kind.type)} or None"
    if isinstance(kind, PartType):
        return f"a {kind.layout.cls.__name__}"
    if isinstance(kind, types.BaseNamedTuple):
        return f"the {kind.instance_class.__name__}"
    return next((noun for classes, noun in NOUNS if isinstance(kind, classes)), "a value")


def use_problem(line: Line, use: AttributeUse) -> Problem:
    part, name, given = use
    held = part.attribute_type(name)
    if held is None or given is None:
        return attribute_problem(line, part.layout, name, assigns=given is not None)
    text = f"gives '{name}' {words(given)}, but the constructor made it {words(held)}"
    if isinstance(given, types.Array) and words(given) == words(held):
        text, remedy = f"gives '{name}' a view of another array", "assign its .copy()"
    elif isinstance(given, types.Float) and isinstance(held, types.Integer | types.Boolean):
        remedy = "start it as a float, such as 0.0"
    elif isinstance(given, types.NoneType | types.Optional):
        remedy = "use a number such as -1 for None"
    elif isinstance(held, PartType | StreamType):
        text, remedy = f"replaces '{name}'", "keep the one part, and reset its numbers"
    else:
        remedy = "start it as what it will hold"
    return Problem(line, f"{text}; {remedy}", (part.layout.cls, name))


class _Describer:
    def __init__(self, function: ir.FunctionIR, inferer: TypeInferer) -> None:
        self.function = function
        self.inferer = inferer

    def problem(self, statement: ir.Stmt) -> Problem | None:
        line = self._line(statement)
        value: ir.Inst = statement.value if isinstance(statement, ir.Assign) else statement
        operation = value.op if isinstance(value, ir.Expr) else None
        if operation == "phi" or isinstance(value, ir.Var):
            return self._mixed_variable(line, statement)
        inputs = (value if operation else statement).list_vars()
        if any(self._type(variable) is None for variable in inputs):
            return None
        if isinstance(statement, ir.SetAttr):
            owner, given = self._type(statement.target), self._type(statement.value)
            if isinstance(owner, PartType):
                return use_problem(line, AttributeUse(owner, statement.attr, given))
        if isinstance(statement, ir.SetItem | ir.StaticSetItem):
            return self._indexing(line, statement.target, statement, statement.value)
        if operation in ("getitem", "static_getitem"):
            return self._indexing(line, value.value, value, None)
        if operation == "getattr":
            return self._attribute(line, value)
        if operation == "call":
            return self._call(line, value)
        if operation in ("binop", "inplace_binop"):
            return self._operation(line, value)
        return vague_problem(line)

    def mixed_returns(self) -> Iterator[Problem]:
        first = None
        for block in self.function.blocks.values():
            statement = block.terminator
            kind = self._type(statement.value) if isinstance(statement, ir.Return) else None
            first = first or kind
            if kind and self.inferer.context.unify_pairs(first, kind) is None:
                text = f"returns {words(kind)}, and elsewhere {words(first)}; return one kind"
                yield Problem(self._line(statement), text)

    def _mixed_variable(self, line: Line, statement: ir.Assign) -> Problem | None:
        given = (
            [statement.value]
            if isinstance(statement.value, ir.Var)
            else statement.value.list_vars()
        )
        kinds = filter(None, map(self._type, [statement.target, *given]))
        nouns = list(dict.fromkeys(map(words, kinds)))
        if len(nouns) < 2:
            return vague_problem(line)
        either = f"either {' or '.join(nouns)}"
        if name := self._name(statement.target):
            return Problem(line, f"makes '{name}' {either}; keep it to one kind")
        return Problem(line, f"has an expression that is {either}; use an if statement")

    def _indexing(
        self, line: Line, target: ir.Var, access: ir.Inst, stored: ir.Var | None
    ) -> Problem:
        variable = access.index if isinstance(access.index, ir.Var) else access.index_var
        index = self._type(variable) if variable else None
        parts = index.types if isinstance(index, types.BaseTuple) else [index]
        name = self._name(target) or words(self._type(target))
        if any(isinstance(getattr(each, "dtype", each), types.Float) for each in parts):
            return Problem(line, f"indexes {name} with a float; convert it to an integer")
        if stored is not None:
            text = f"stores {words(self._type(stored))} in {name}; store one number at a time"
            return Problem(line, text)
        return vague_problem(line)

    def _attribute(self, line: Line, access: ir.Expr) -> Problem | None:
        owner, name = self._type(access.value), access.attr
        if isinstance(owner, types.Module):
            return None  # `scan.py` names it
        if isinstance(owner, PartType):
            return use_problem(line, AttributeUse(owner, name))
        if isinstance(owner, StreamType):
            return draw_problem(line, name)
        if isinstance(owner, types.BaseNamedTuple):
            fields = ", ".join(owner.fields)
            return Problem(line, f"uses .{name}, which {words(owner)} lacks; it has {fields}")
        return Problem(line, f"uses .{name} of {words(owner)}, which does not compile; {SIMPLIFY}")

    def _call(self, line: Line, call: ir.Expr) -> Problem | None:
        name, callee = self._name(call.func), self._type(call.func)
        function = getattr(callee, "typing_key", None)
        if is_global_draw(function):
            return None  # `scan.py` names it
        if name is None:
            return vague_problem(line)
        kinds = [self._type(argument) for argument in call.args]
        given = [*map(words, kinds), *(f"{keyword}=" for keyword, _ in call.kws)]
        kinds += [self._type(argument) for _, argument in call.kws]
        owner = getattr(callee, "this", None)
        if isinstance(owner, PartType) or is_users_function(function):
            remedy = "check its arguments"
        elif isinstance(owner, StreamType):
            remedy = "give it numbers or arrays, with integers for counts and sizes"
        elif "key" in dict(call.kws):
            remedy = WITHOUT_KEY
        elif any(isinstance(kind, types.List | types.LiteralList) for kind in kinds):
            remedy = "give it an array in place of the list"
        else:
            remedy = SIMPLIFY
        arguments = listed(given) if given else "no arguments"
        return Problem(line, f"calls {name} with {arguments}, which does not compile; {remedy}")

    def _operation(self, line: Line, operation: ir.Expr) -> Problem:
        kinds = self._type(operation.lhs), self._type(operation.rhs)
        symbol = (
            "@" if operation.fn is operator.matmul else utils.OPERATORS_TO_BUILTINS[operation.fn]
        )
        remedy = SIMPLIFY
        if any(isinstance(kind, types.List | types.BaseTuple) for kind in kinds):
            remedy = "make it an array with np.array"
        return Problem(line, f"applies {symbol} to {' and '.join(map(words, kinds))}; {remedy}")

    def _name(self, variable: ir.Var) -> str | None:
        """As the user wrote it, if it is a variable or a dotted name."""
        written = variable.unversioned_name
        if (
            written.isidentifier() and "_locals_" not in written
        ):  # as numba renames one that it inlines
            return written
        definition = guard(get_definition, self.function, variable)
        if isinstance(definition, ir.Global | ir.FreeVar | ir.Arg):
            return definition.name
        if isinstance(definition, ir.Expr) and definition.op == "getattr":
            return f"{self._name(definition.value) or ''}.{definition.attr}"
        return None

    def _type(self, variable: ir.Var) -> types.Type | None:
        return self.inferer.typevars[variable.name].type

    def _line(self, statement: ir.Stmt) -> Line:
        return Line.of(self.function.func_id.code, statement.loc.line)
