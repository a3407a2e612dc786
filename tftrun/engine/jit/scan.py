"""Finds, without compiling, the attributes, names and statements of a cell that cannot compile.

So the user hears of them all at once, even those that lie beyond the compiler's first error.
"""

import builtins
import inspect
from collections.abc import Iterator
from itertools import pairwise
from types import CodeType, FunctionType

import numpy as np
from numba.core import types

from tftrun.core.part import is_built_in
from tftrun.engine.errors import PartError
from tftrun.engine.jit.calls import Attempt, AttributeUse
from tftrun.engine.jit.generator import StreamType
from tftrun.engine.jit.layout import CompileError, Layout
from tftrun.engine.jit.lowering import PartType, numba_type
from tftrun.engine.jit.mismatches import use_problem
from tftrun.engine.jit.problems import (
    ASK_FOR_RNG,
    SIMPLIFY,
    WITHOUT_KEY,
    Problem,
    attribute_problem,
    draw_problem,
    message,
)
from tftrun.engine.jit.references import (
    LOADS_ATTRIBUTE,
    Reference,
    function_of,
    instructions,
    is_global_draw,
    is_users_function,
    references,
)
from tftrun.engine.jit.vocabulary import UsersContext
from tftrun.engine.lines import Line, where_set
from tftrun.engine.users.state import closure_of

NEVER_COMPILE = {
    "<genexpr>": "has a generator expression; put it in square brackets",
    "IMPORT_NAME": "imports inside a function; import at the top of the file",
    "STORE_GLOBAL": "sets a global; keep it in an attribute",
    "CHECK_EXC_MATCH": "catches one kind of error; test for that case beforehand",
    "UNPACK_EX": "unpacks with *; use slices",
    "DICT_MERGE": "passes **keywords; name each argument",
}
"""Constructs, by the instruction or the nested function that gives each away."""
SELDOM_COMPILE = {
    "<lambda>": f"passes a lambda; {WITHOUT_KEY}",
    "BEFORE_WITH": "has a with statement; do without it",
    "FORMAT_VALUE": "formats a string; do without it",
}
"""These are named only on a line that the compiler has refused."""
REWRITTEN = (super, np.errstate)
"""They compile in their usual forms, though they have no type; see `rewrites.py`."""
ENTRIES = {"start", "play"}


def refusal(root: Layout, attempt: Attempt) -> Exception:
    """The error for a user's cell that did not compile."""
    if not attempt.problems and not attempt.refused_uses:
        return CompileError("a method returns a kind of value that its caller cannot take")
    problems = list(attempt.problems)
    refused = {problem.line for problem in problems if problem.is_vague}
    for function, layout in _reached(root):
        problems += _construct_problems(function.__code__, refused)
        problems += _reference_problems(function, layout)

    named = {problem.attribute for problem in problems}
    for use in attempt.refused_uses:
        cls = use.part.layout.cls
        if not is_built_in(cls) and (cls, use.name) not in named:
            problems.append(_problem_in_our_code(use))
    classes = [layout.cls for layout in root.within() if not is_built_in(layout.cls)]
    return PartError(message(problems, classes))


def _problem_in_our_code(use: AttributeUse) -> Problem:
    """It is placed where the user set the attribute."""
    cls = use.part.layout.cls
    line = where_set(cls, use.name)
    if not isinstance(line, Line):  # there is no source to search
        line = Line.of_definition(cls.__init__.__code__)
    problem = use_problem(line, use)
    return problem._replace(text=f"sets '{use.name}', and a built-in method {problem.text}")


def _reached(root: Layout) -> list[tuple[FunctionType, Layout | None]]:
    """The user's functions that a step may call, each with the part whose method it is."""
    layouts = set(root.within())
    reached: dict[tuple[FunctionType, Layout | None], None] = {}
    names = set(ENTRIES)
    pending = [found for layout in layouts for found in _methods(layout, names)]
    for function, layout in pending:  # grows as it is read
        if (function, layout) in reached:
            continue
        reached[function, layout] = None
        code = function.__code__
        loaded = {each.argval for _, each in instructions(code) if each.opname in LOADS_ATTRIBUTE}
        new = loaded - names
        names |= new
        pending += [found for each in layouts for found in _methods(each, new)]
        if not is_built_in(function):
            pending += [(helper, None) for helper in _helpers(function)]
            if layout and "super" in code.co_names:
                pending += _methods(layout, loaded, overridden=True)
    return [(function, layout) for function, layout in reached if not is_built_in(function)]


def _methods(
    layout: Layout, names: set[str], overridden: bool = False
) -> Iterator[tuple[FunctionType, Layout | None]]:
    yield from ((method, layout) for name, method in layout.aliases if name in names)
    for name in names:
        members = [vars(cls)[name] for cls in layout.cls.__mro__ if name in vars(cls)]
        for member in members if overridden else members[:1]:
            if function := function_of(member):
                yield function, None if isinstance(member, staticmethod) else layout


def _helpers(function: FunctionType) -> Iterator[FunctionType]:
    for reference in references(function.__code__, function.__code__.co_filename):
        _, value = _outer_value(function, reference)
        if is_users_function(value):
            yield value


def _construct_problems(code: CodeType, refused: set[Line]) -> Iterator[Problem]:
    for (_, previous), (line, instruction) in pairwise(instructions(code)):
        if previous.argval == "Exception":  # the one class that can be caught
            continue
        is_nested = isinstance(instruction.argval, CodeType)
        construct = instruction.argval.co_name if is_nested else instruction.opname
        texts = NEVER_COMPILE | SELDOM_COMPILE if line in refused else NEVER_COMPILE
        if construct in texts:
            yield Problem(line, texts[construct])


def _reference_problems(function: FunctionType, layout: Layout | None) -> Iterator[Problem]:
    code = function.__code__
    for reference in references(code, code.co_filename):
        if layout and code.co_varnames[:1] == (reference.variable,):
            yield from _attribute_problems(reference, layout)
            continue
        name, value = _outer_value(function, reference)
        if layout and any(value is cls for cls in layout.cls.__mro__):
            text = _class_member_problem(layout.cls, reference)
        else:
            text = _name_problem(name, value)
        if text:
            yield Problem(reference.line, text)


def _attribute_problems(reference: Reference, layout: Layout) -> Iterator[Problem]:
    """Follows `self.a.b` for as long as it leads through parts."""
    owner = numba_type(layout)
    for depth, name in enumerate(reference.attributes, 1):
        if isinstance(owner, StreamType) and UsersContext().resolve_getattr(owner, name) is None:
            yield draw_problem(reference.line, name)
        if not isinstance(owner, PartType):
            return
        kind = owner.attribute_type(name)
        assigns = reference.assigns and depth == len(reference.attributes)
        if kind is None and (assigns or not function_of(owner.member(name))):
            yield attribute_problem(reference.line, owner.layout, name, assigns)
        owner = kind


_UNDEFINED = object()


def _outer_value(function: FunctionType, reference: Reference) -> tuple[str, object]:
    """The name and the value of the global that a reference begins with, followed through modules.

    A local variable gives None.
    """
    name = reference.variable
    if reference.is_global:
        value = function.__globals__.get(name, getattr(builtins, name, _UNDEFINED))
    else:
        value = closure_of(function).get(name)
    for attribute in reference.attributes:
        if not inspect.ismodule(value):
            break
        name, value = f"{name}.{attribute}", getattr(value, attribute, _UNDEFINED)
    return name, value


def _class_member_problem(cls: type, reference: Reference) -> str | None:
    """Through the name of a part's own class, only its methods can be reached."""
    if not reference.attributes:
        return None
    member = reference.attributes[-1]
    if function_of(inspect.getattr_static(cls, member, None)):
        return None
    return f"uses {reference.variable}.{member}; write self.{member}"


def _name_problem(name: str, value: object) -> str | None:
    if value is _UNDEFINED:
        return f"uses {name}, which is not defined; check the name"
    is_generator = value is np.random.default_rng or isinstance(value, np.random.Generator)
    if is_generator or is_global_draw(value):
        return f"draws with {name}; {ASK_FOR_RNG}"
    if isinstance(value, list | set | dict):
        return f"uses {name}, a global {type(value).__name__}; make it a tuple or an array"
    if any(value is each for each in REWRITTEN) or _has_type(value):
        return None
    if str(getattr(value, "__module__", "")).startswith(("numpy", "builtins", "math")):
        return f"uses {name}, which does not compile; {SIMPLIFY}"
    remedy = "use it in the constructor and keep the numbers, or write it with NumPy and math"
    return f"uses {name}, which does not compile; {remedy}"


def _has_type(value: object) -> bool:
    try:
        return UsersContext().resolve_value_type(value) is not types.pyobject
    except ValueError:
        return False
