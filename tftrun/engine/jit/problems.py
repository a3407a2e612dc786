"""What keeps a user's code from compiling, and the one message that says it all."""

import inspect
import linecache
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Set
from functools import cached_property
from random import Random
from typing import NamedTuple

import numpy as np

from tftrun.core.errors import suggestion
from tftrun.core.task import Task
from tftrun.engine.jit.layout import Layout
from tftrun.engine.jit.references import is_users_function
from tftrun.engine.lines import Line

ASK_FOR_RNG = "ask for rng in the constructor, and draw from that"
SIMPLIFY = "write it with a loop or simpler functions"
WITHOUT_KEY = "fill an array with the keys, and use np.argmax or np.argsort"
WAY_OUT = "or remove @compiled to run it as Python"
LEGACY_DRAWS = {"rand": "random", "randn": "standard_normal", "randint": "integers"}
LONGEST_QUOTE = 70

_UNSUPPORTED_VALUES: list[tuple[type | tuple[type, ...], str, str]] = [
    (type(None), "None", "start it as a number such as -1, or as an array of its final shape"),
    (list, "a list", "use a fixed-size array, and a count if it grows"),
    (deque, "a deque", "use a fixed-size array, and write at count % len(array)"),
    (Mapping, "a dict", "use an array indexed by arm, or an attribute for each key"),
    (Set, "a set", "use an array of booleans"),
    ((tuple, range), "a sequence", "use an array, or an attribute for each item"),
    (str, "a string", "compare it in the constructor, and keep a bool or a number"),
    (int, "an integer past 64 bits", "use a float"),
    (np.ndarray, "an array of objects", "use an array of numbers"),
    ((np.random.Generator, np.random.RandomState, Random), "a generator of its own", ASK_FOR_RNG),
    ((classmethod, cached_property), "a special kind of method", "make it a plain method"),
    (Callable, "a function", "make it a method"),  # type: ignore[list-item]
]
"""Each kind of value, in the user's words, with its remedy."""


class Problem(NamedTuple):
    line: Line
    text: str
    """What the line does, and after a semicolon the remedy."""
    attribute: tuple[type, str] | None = None
    """The class and the name, if the fault is an attribute's. Only its first use is reported."""
    unfit: str | None = None
    """The attribute's name, if it holds a value of a kind that does not compile."""
    is_vague: bool = False
    """Only the place is known, so it gives way to another problem there, but for an attribute's."""


def vague_problem(line: Line) -> Problem:
    source = linecache.getline(line.file, line.number).strip()
    if len(source) > LONGEST_QUOTE:
        source = f"{source[:LONGEST_QUOTE]}…"
    quote = f" in `{source}`" if source else ""
    text = f"has something{quote} that does not compile; write it with numbers, arrays and loops"
    return Problem(line, text, is_vague=True)


def attribute_problem(line: Line, layout: Layout, name: str, assigns: bool) -> Problem:
    """For the use of an attribute that compiled code does not have."""
    cls = layout.cls
    missing = object()
    in_class = inspect.getattr_static(cls, name, missing)
    kind = dict(layout.omitted).get(name)
    if issubclass(cls, Task):
        return Problem(line, f"uses the task's '{name}'; read it in the constructor, and keep it")
    if isinstance(in_class, property):
        return Problem(line, f"sets the property '{name}'; set the attribute behind it")
    if kind is None and isinstance(in_class, np.ndarray):
        text = f"uses '{name}', an array of the class; set it in the constructor"
    elif kind is not None or in_class is not missing:
        what, remedy = _describe(kind or type(in_class))
        unfit = name if kind and not issubclass(kind, Callable) else None  # type: ignore[arg-type]
        return Problem(line, f"uses '{name}', which is {what}; {remedy}", (cls, name), unfit)
    elif assigns:
        text = f"sets '{name}', which the constructor does not; give it a first value there"
    else:
        known = [field.name for field in layout.fields] + dir(cls)
        remedy = _did_you_mean(name, known) or "give it a first value there"
        text = f"uses '{name}', which the constructor does not set; {remedy}"
    return Problem(line, text, (cls, name))


def _describe(kind: type) -> tuple[str, str]:
    for base, what, remedy in _UNSUPPORTED_VALUES:
        if issubclass(kind, base):
            return what, remedy
    what = f"of the class {kind.__name__}"
    if any(map(is_users_function, vars(kind).values())):
        return what, "put @compiled on that class"
    return what, "keep its numbers in attributes or arrays"


def draw_problem(line: Line, name: str) -> Problem:
    """For a method that `rng` lacks in compiled code."""
    if hasattr(np.random.Generator, name):
        return Problem(line, f"uses rng.{name}, which does not compile; build it from other draws")
    known = [each for each in dir(np.random.Generator) if not each.startswith("_")]
    meant = LEGACY_DRAWS.get(name)
    remedy = f"use rng.{meant}" if meant else _did_you_mean(name, known) or "check the name"
    return Problem(line, f"uses rng.{name}, which a NumPy generator does not have; {remedy}")


def _did_you_mean(name: str, known: Iterable[str]) -> str | None:
    hint = suggestion(name, known)
    return hint if hint.endswith("?") else None


def message(problems: Iterable[Problem], classes: Iterable[type]) -> str:
    """One line. `classes` are the user's compiled ones."""
    distinct = _distinct(list(problems))
    sentences = [_heading(distinct, list(dict.fromkeys(classes)))]
    for number, problem in enumerate(distinct, 1):
        prefix = f"({number}) " if len(distinct) > 1 else ""
        stop = "" if problem.text.endswith("?") else "."
        sentences.append(f"{prefix}{problem.line} {problem.text}{stop}")

    unfit = list(dict.fromkeys(f"'{each.unfit}'" for each in distinct if each.unfit))
    fixes = []
    if unfit:
        fixes.append(f"make {listed(unfit)} a number, an array or a part")
    if not all(problem.unfit for problem in distinct):
        fixes.append("fix the rest" if unfit else "fix that")
    return f"{' '.join(sentences)} Either {' and '.join(fixes)}, {WAY_OUT}"


def _heading(problems: list[Problem], classes: list[type]) -> str:
    owners = {problem.line.owner.rpartition(".")[0] for problem in problems}
    blamed = [
        cls.__name__ for cls in classes if owners & {base.__qualname__ for base in cls.__mro__}
    ]
    if len(blamed) > 1:
        return f"{listed(blamed)} do not compile."
    suspects = blamed or [cls.__name__ for cls in classes]  # the fault is in a plain function
    return f"{' or '.join(suspects)} does not compile."


def _distinct(problems: list[Problem]) -> list[Problem]:
    """In the order of the source. An attribute is named only where it is first used."""
    explained = {
        problem.line for problem in problems if not (problem.is_vague or problem.attribute)
    }
    distinct: dict[object, Problem] = {}
    for problem in sorted(problems, key=lambda each: (each.line.file, each.line.number)):
        if not (problem.is_vague and problem.line in explained):
            distinct.setdefault(problem.attribute or problem, problem)
    return list(distinct.values())


def listed(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
