"""Follows the user's code line by line, to find the one that is to blame."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

from tftrun.engine.checks.replay import Deadline
from tftrun.engine.lines import Line
from tftrun.engine.users.origins import is_users

Look = Callable[[FrameType, Line | None], None]
"""Is given a frame of the user's, and the line that has just run. There is none on entry."""


class Stop(BaseException):
    """Ends a trace. The user's `except Exception` lets it through."""


@contextmanager
def tracing(look: Look, deadline: Deadline) -> Iterator[None]:
    running: list[Line] = []

    def follow(frame: FrameType, event: str, _: Any) -> Any:
        if event == "call" and not is_users(frame.f_code.co_filename):
            return None
        if deadline.left < 0:
            raise Stop
        look(frame, running[-1] if running else None)
        if event in ("line", "return"):
            running.pop()
        if event in ("line", "call"):
            running.append(Line.of(frame.f_code, frame.f_lineno))
        return follow

    usual = sys.gettrace()
    sys.settrace(follow)
    try:
        with suppress(Stop):
            yield
    finally:
        sys.settrace(usual)


def line_that_changes(
    probe: Callable[[], Any],
    action: Callable[[], object],
    deadline: Deadline,
    counts: Callable[[FrameType], bool] = lambda frame: True,
) -> Line | None:
    """The first of the user's lines, in a frame that `counts`, across which the probe changes."""
    found: list[Line] = []
    last = None

    def look(frame: FrameType, line: Line | None) -> None:
        nonlocal last
        last, before = probe(), last
        if line and last != before and counts(frame):
            found.append(line)
            raise Stop

    with tracing(look, deadline):
        action()
    return found[0] if found else None
