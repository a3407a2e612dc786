"""Keeps the garbage collector from scanning, again and again, what a command keeps to its end."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_SCANS = 50_000
"""Python's own 700 has it scan a large study's cells many times over."""


@contextmanager
def lasting_imports() -> Iterator[None]:
    """What the block imports is never scanned, and later objects seldom are."""
    gc.disable()
    try:
        yield
    finally:
        scan_seldom()
        gc.enable()


def scan_seldom() -> None:
    """And never what exists now."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_SCANS)
