"""What goes wrong while a cell plays. Each error carries all that its message needs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple


class PartError(Exception):
    """The user's part cannot be trusted. The message names the class, the line and the fix."""


class Position(NamedTuple):
    run: int
    step: int
    """Counted from 1."""

    def __str__(self) -> str:
        return f"step {self.step} of run {self.run}"


class PlayError(Exception):
    """A part raised `cause`, while these parts were playing."""

    def __init__(self, cause: BaseException, position: Position, parts: Sequence[object]) -> None:
        super().__init__(f"{cause!r} at {position}")
        self.cause = cause
        self.position = position
        self.parts = parts


@contextmanager
def ignoring_zero_division() -> Iterator[None]:
    """For playing compiled parts as Python. Compiled, `/` by zero gives an infinity or a NaN."""
    try:
        yield
    except PlayError as error:
        if not isinstance(error.cause, ZeroDivisionError):
            raise
    except ZeroDivisionError:
        pass
