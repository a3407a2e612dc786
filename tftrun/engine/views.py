"""A live view of numbers that belong to other objects."""

from collections.abc import Iterable
from typing import Any

import numpy as np


class Attributes:
    """Named attributes, floats or vectors of them, read as one flat sequence.

    Compiled code sees the same sequence as a table of addresses.
    """

    def __init__(self, names: Iterable[tuple[Any, str]]) -> None:
        self.entries: list[tuple[Any, str, int | None]] = []
        for owner, name in names:
            value = getattr(owner, name)
            indices = range(len(value)) if np.ndim(value) else [None]
            self.entries += [(owner, name, index) for index in indices]

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, at: int) -> float:
        owner, name, index = self.entries[at]
        value = getattr(owner, name)
        return value if index is None else value[index]
