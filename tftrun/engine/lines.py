"""Places in the user's source, for messages that name the class and the line."""

import ast
import inspect
import linecache
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import NamedTuple

from tftrun.core.part import is_built_in


class Line(NamedTuple):
    owner: str
    """The class, with its method; or the function."""
    file: str
    number: int

    @classmethod
    def of(cls, code: CodeType, number: int) -> "Line":
        """A lambda or a comprehension is named after the function that it is in."""
        owner = code.co_qualname.partition(".<locals>.<")[0]
        return cls(owner, code.co_filename, number)

    @classmethod
    def of_definition(cls, code: CodeType) -> "Line":
        return cls.of(code, code.co_firstlineno)

    def __str__(self) -> str:
        return f"{self.owner} ({Path(self.file).name}, line {self.number})"


def with_nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_nested_code(constant)


def methods_of(cls: type) -> list[CodeType]:
    """The code of the class's own methods. A notebook's class has no other trace of its source."""
    return [member.__code__ for member in vars(cls).values() if inspect.isfunction(member)]


def where_set(cls: type, attribute: str) -> Line | str:
    """The first line in the class's file that sets the attribute, or else the class's name."""
    for base in cls.__mro__:
        if is_built_in(base):
            continue
        for file in dict.fromkeys(code.co_filename for code in methods_of(base)):
            if lines := assignments(file, attribute):
                return lines[0]
    return cls.__name__


def assignments(file: str, name: str) -> list[Line]:
    """Where a variable or an attribute of this name is set, in the order of the file."""
    linecache.checkcache(file)
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except SyntaxError:  # it has been edited since it ran
        return []
    found = []
    for node, owner in _walk_with_owners(tree):
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
            assigned = node.id if isinstance(node, ast.Name) else node.attr
            if assigned == name:
                found.append(Line(owner or "the module", file, node.lineno))
    return sorted(found, key=lambda line: line.number)


def _walk_with_owners(tree: ast.AST) -> Iterator[tuple[ast.AST, str]]:
    """As `ast.walk`, with the dotted name of the class or function that each node is in."""
    pending = [(tree, "")]
    for node, owner in pending:  # grows as it is read
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            owner = f"{owner}.{node.name}" if owner else node.name
        yield node, owner
        pending += [(child, owner) for child in ast.iter_child_nodes(node)]
