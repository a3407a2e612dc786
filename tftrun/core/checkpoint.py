"""Lets one part return another to its first state, so that no part needs a reset of its own."""

import copy
from typing import Self

import numpy as np

from tftrun.core.availability import Availability
from tftrun.core.part import Part, parts_within


class Checkpoint:
    """The state of a part and of the parts within it. Random streams are not rewound, and nor is
    the arms' availability, which is the world's.

    Compiled code sees it as a list of memory regions, and `restore` copies them back.
    """

    def __init__(self, root: Part) -> None:
        self.parts = [part for part in parts_within(root) if not isinstance(part, Availability)]
        values = [value for part in self.parts for value in vars(part).values()]
        arrays = [value for value in values if isinstance(value, np.ndarray)]
        generators = [value for value in values if isinstance(value, np.random.Generator)]
        self.contents = [(array, array.copy()) for array in arrays if array.flags.writeable]
        self.shared = {id(value): value for value in (*self.parts, *arrays, *generators)}
        """These keep their identity, since other parts may hold them too."""
        self.attributes = self._copy([vars(part) for part in self.parts])

    def __deepcopy__(self, memo: object) -> Self:
        """It never changes, and a copy would no longer know which objects keep their identity."""
        return self

    def restore(self) -> None:
        for array, contents in self.contents:
            array[...] = contents
        for part, attributes in zip(self.parts, self._copy(self.attributes), strict=True):
            part.__dict__ = attributes

    def _copy(self, attributes: list[dict[str, object]]) -> list[dict[str, object]]:
        return copy.deepcopy(attributes, memo=dict(self.shared))
