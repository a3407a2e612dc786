"""Gives each of a census's places its storage in a kernel.

A kernel is passed a table of words. For each place in turn, it has the address of Python's array
or number, the address of the lanes' copy if that is in memory, and the array's shape.
"""

from collections.abc import Collection, Iterable, Iterator
from itertools import count

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from tftrun.core.types import Rng
from tftrun.engine.jit.lanes import UnsupportedError
from tftrun.engine.jit.lanes.census import Census, short_length
from tftrun.engine.jit.lanes.masks import Code
from tftrun.engine.jit.lanes.numbers import FLOAT, INT, Number, kind_of
from tftrun.engine.jit.lanes.storage import (
    BYTE,
    Interleaved,
    Registers,
    Shared,
    View,
    kind_of_elements,
)
from tftrun.engine.streams import Stream


def fits_registers(array: np.ndarray) -> bool:
    return array.ndim == 0 or (array.ndim == 1 and bool(short_length(array)))


class Slot:
    """One place in a kernel. It is a `Storage`, and notes whether it is written."""

    def __init__(
        self, code: Code, array: np.ndarray, words: list[ir.Value], is_copied: bool
    ) -> None:
        self.kind = kind_of_elements(array)
        original, copy = (code.builder.inttoptr(word, BYTE.as_pointer()) for word in words[:2])
        self.shape: list[Number] = words[2:]
        if length := short_length(array):
            self.shape[-1] = length
        self.original = Shared(code.builder, original, self.kind)
        self.copy: Registers | Interleaved | None = None
        if is_copied and fits_registers(array):
            self.copy = Registers([code.variable(self.kind) for _ in range(array.size)])
        elif is_copied:
            self.copy = Interleaved(code.builder, copy, self.kind)
        self.is_written = False
        self.setting = self.original.load(code, 0) if array.ndim == 0 and not is_copied else None
        """A number that play leaves alone is read once."""

    def load(self, code: Code, index: Number) -> Number:
        if self.setting is not None:
            return self.setting
        return (self.copy or self.original).load(code, index)

    def store(self, code: Code, index: Number, value: Number) -> None:
        if kind_of(value) == FLOAT and self.kind != FLOAT:
            raise UnsupportedError("a float that is stored as an integer")
        self.is_written = True
        if self.copy:  # a draft has none, and is never run
            self.copy.store(code, index, value)

    def restore(self, code: Code) -> None:
        """Give the active lanes what the constructor left."""
        if isinstance(self.copy, Registers):
            for index in range(len(self.copy.variables)):
                self.copy.store(code, index, self.original.load(code, index))
        elif self.copy:
            (size,) = View(self, tuple(self.shape)).flattened(code).shape
            with cgutils.for_range(code.builder, code.cast(size, INT)) as loop:
                self.copy.store(code, loop.index, self.original.load(code, loop.index))


class State:
    def __init__(
        self, code: Code, census: Census, table: ir.Value, copied: Collection[int]
    ) -> None:
        """`copied` has the numbers of the places of which each lane gets a copy."""
        self.census = census
        self.is_draft = not copied
        self.slots: dict[int, Slot] = {}
        self.stand_ins: dict[Slot, View] = {}
        """What the parts are shown in place of some arrays."""
        self._used: set[int] = set()
        words = _words(code, table)
        for number, place in enumerate(census.places):
            array = place.read()
            own_words = [next(words) for _ in range(2 + array.ndim)]
            try:
                self.slots[number] = Slot(code, array, own_words, number in copied)
            except UnsupportedError:
                continue  # it matters only if play uses it

    def slot(self, owner: object, name: str) -> Slot:
        is_listed = self.census.has_part(owner) and name in vars(owner)
        number = self.census.number_of(owner, name) if is_listed else -1
        if number not in self.slots:
            raise UnsupportedError(f"the attribute {name}")
        self._used.add(number)
        return self.slots[number]

    def view(self, owner: object, name: str) -> View:
        slot = self.slot(owner, name)
        return self.stand_ins.get(slot) or View(slot, tuple(slot.shape))

    def stream_of(self, rng: Rng) -> Slot:
        for part in self.census.parts:
            if isinstance(part, Stream) and part.rng is rng:
                return self.slot(part, "state")
        raise UnsupportedError("a generator that is not one of the run's streams")

    def written(self) -> set[int]:
        """The numbers of the places that play changes. No other that it uses may overlap one,
        since a lane's copy would not show through that."""
        written = {number for number, slot in self.slots.items() if slot.is_written}
        arrays = {number: self.census.places[number].read() for number in self._used}
        for number in written:
            if sum(np.may_share_memory(arrays[number], other) for other in arrays.values()) > 1:
                raise UnsupportedError(f"{self.census.places[number].name}, which has a view")
        return written

    def restore(self, code: Code, parts: Iterable[object]) -> None:
        for number in sorted(self.census.numbers_held_by(parts) & self.slots.keys()):
            self.slots[number].restore(code)


def _words(code: Code, table: ir.Value) -> Iterator[ir.Value]:
    for index in count():
        yield code.builder.load(code.builder.gep(table, [INT(index)]))
