"""Lists what a tree of parts holds, so that one kernel serves every tree of the same form."""

import inspect
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tftrun.core.capability import full_name
from tftrun.core.checkpoint import Checkpoint
from tftrun.core.part import parts_within
from tftrun.engine.views import Attributes

SHORT = 8
"""A kernel is specialised to the length of an array's last axis, up to this."""
NUMBERS = (bool, int, float, np.bool_, np.number)


class Place(NamedTuple):
    """An attribute that holds a number or an array."""

    owner: object
    name: str

    def read(self) -> np.ndarray:
        """A number comes as an array with no axes."""
        return np.asarray(getattr(self.owner, self.name))


class Census:
    def __init__(self, root: object) -> None:
        self.parts = parts_within(root)
        self.places: list[Place] = []
        """An array that several parts hold is listed once."""
        self._part_numbers = {id(part): number for number, part in enumerate(self.parts)}
        self._place_numbers: dict[object, int] = {}
        self.form = [self._form_of_part(part) for part in self.parts]
        """All that shapes a kernel, which the values of numbers and arrays do not."""

    def number_of(self, owner: object, name: str) -> int:
        """Where in `places` this attribute is. It is listed if it has not been."""
        value = getattr(owner, name)
        key = id(value) if isinstance(value, np.ndarray) else (id(owner), name)
        if key not in self._place_numbers:
            self._place_numbers[key] = len(self.places)
            self.places.append(Place(owner, name))
        return self._place_numbers[key]

    def has_part(self, value: object) -> bool:
        return id(value) in self._part_numbers

    def numbers_held_by(self, parts: Iterable[object]) -> set[int]:
        return {
            self.number_of(part, name)
            for part in parts
            for name, value in vars(part).items()
            if isinstance(value, (*NUMBERS, np.ndarray))
        }

    def _form_of_part(self, part: object) -> tuple[str, dict[str, object]]:
        return full_name(type(part)), {name: self._form_of(part, name) for name in vars(part)}

    def _form_of(self, owner: object, name: str) -> object:
        value = getattr(owner, name)
        if id(value) in self._part_numbers:
            return self._part_numbers[id(value)]
        if isinstance(value, NUMBERS):
            return self.number_of(owner, name), np.asarray(value).dtype.str
        if isinstance(value, np.ndarray):
            layout = value.dtype.str, value.ndim, value.flags.c_contiguous, value.flags.owndata
            return self.number_of(owner, name), layout, short_length(value)
        if isinstance(value, Attributes):
            return [(self._part_numbers[id(owner)], *rest) for owner, *rest in value.elements]
        if isinstance(value, Checkpoint):
            return [self._part_numbers[id(part)] for part in value.parts]
        if inspect.ismethod(value):
            return self._part_numbers.get(id(value.__self__)), value.__qualname__
        return type(value).__name__


def short_length(array: np.ndarray) -> int | None:
    return array.shape[-1] if array.ndim > 0 and array.shape[-1] <= SHORT else None
