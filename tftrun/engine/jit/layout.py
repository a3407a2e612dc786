"""Describes how a part's attributes lie in memory. A kernel is compiled for one such layout."""

from collections.abc import Iterator
from types import FunctionType
from typing import Literal, NamedTuple, TypeAlias

from tftrun.core.part import is_built_in

Route = tuple[str, ...]
"""The attributes that lead from a root to something within it."""
Storages = tuple[tuple[Route, int], ...]
"""Routes to rows, arrays and generators, each with a number. Those that overlap share theirs."""


class ArrayKind(NamedTuple):
    dtype: str
    ndim: int
    contiguous: bool
    writeable: bool
    width: int | None
    """The last axis, if it is short. Kernels are specialised to it, so loops over it unroll."""
    rebindable: bool = False
    """Whether a method may give the attribute another array. Its field then ends in one more word:
    the address of the place that keeps that array alive."""


class AttributesKind(NamedTuple):
    width: int | None
    """The length of the view, if it is short."""


Kind: TypeAlias = (
    "Literal['bool', 'int', 'float', 'rng', 'checkpoint'] | ArrayKind | AttributesKind | Layout"
)


class LayoutField(NamedTuple):
    name: str
    kind: Kind
    word: int
    """Where it begins in its part's row."""


class Layout(NamedTuple):
    cls: type
    fields: tuple[LayoutField, ...]
    aliases: tuple[tuple[str, FunctionType], ...]
    """The attributes that the constructor set to one of the part's own methods."""
    code_digest: str
    """For a user's class, a digest of its code and of the globals that it reads."""
    omitted: tuple[tuple[str, type], ...]
    """The attributes that only Python can use, each with the class of its value."""
    storages: Storages = ()
    """Only a root has them."""

    def field(self, name: str) -> LayoutField | None:
        return next((field for field in self.fields if field.name == name), None)

    def within(self) -> Iterator["Layout"]:
        """This layout, and those of the parts that its attributes lead to."""
        yield self
        for field in self.fields:
            if isinstance(field.kind, Layout):
                yield from field.kind.within()

    def has_users_code(self) -> bool:
        return not all(is_built_in(layout.cls) for layout in self.within())


class NotCompiledError(Exception):
    """The tree holds a part that lacks the `compiled` mark."""


class CompileError(Exception):
    """A cell does not compile, and no line of the user's is to blame."""
