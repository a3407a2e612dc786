"""Carries stretches of steps between the buffer and the lanes.

The buffer has each run's steps one after another, and the lanes need each step's runs side by
side. So they play from small tiles, which are transposed in and out. That is several times as
quick as gathering and scattering each value.
"""

import operator
from collections.abc import Iterator
from contextlib import contextmanager

from llvmlite import ir
from numba.core import cgutils

from tftrun.engine.buffer import Buffer
from tftrun.engine.jit.lanes import LANES
from tftrun.engine.jit.lanes.masks import Code
from tftrun.engine.jit.lanes.numbers import FLOAT, INT, LANE, Number, vector_of
from tftrun.engine.jit.lanes.state import State
from tftrun.engine.jit.lanes.storage import LANE_NUMBERS, Interleaved, Memory, View

TILE_STEPS = 2 * LANES
_FLOATS = vector_of(FLOAT)
_READ_SOON = LANE(0), LANE(2), LANE(1)
"""A shared path is too long for the cache. This asks for a piece of it ahead of time."""


def tile_bytes(buffer: Buffer) -> int:
    return 8 * LANES * TILE_STEPS * (buffer.path.shape[2] + buffer.readings.shape[1])


class Tiles:
    def __init__(self, code: Code, state: State, buffer: Buffer, memory: ir.Value) -> None:
        self.code = code
        self.path, self.readings = state.slot(buffer, "path"), state.slot(buffer, "readings")
        self.dimensions, self.gauges = self.path.shape[2], buffer.readings.shape[1]
        self.reading_tile = Interleaved(code.builder, memory, FLOAT)
        after_readings = self.reading_tile.address(code, self.gauges * TILE_STEPS * LANES)
        self.path_tile = Interleaved(code.builder, after_readings, FLOAT)
        self.state = state

    @contextmanager
    def standing_in(self) -> Iterator[None]:
        """Within it, the parts see a buffer of one slot, whose path and readings are the tiles."""
        self.state.stand_ins = {
            self.path: View(self.path_tile, (1, TILE_STEPS, self.dimensions)),
            self.readings: View(self.reading_tile, (1, self.gauges, TILE_STEPS)),
        }
        yield
        self.state.stand_ins = {}

    def bring_path(self, slots: ir.Value, row: Number, rows: Number) -> None:
        """Each lane gets these rows of its slot of the path."""
        code = self.code
        starts = View(self.path, tuple(self.path.shape)).at(code, slots).at(code, row).at(code, 0)
        values = code.apply(operator.mul, rows, self.dimensions)
        for first, is_wanted in self._squares(values):
            by_lane = [
                code.call(_LOAD, _FLOATS, address, LANE(8), is_wanted, _FLOATS(None))
                for address in self._addresses(self.path.original, starts.start, first)
            ]
            in_next_tile = code.apply(operator.add, first, values)
            for address in self._addresses(self.path.original, starts.start, in_next_tile):
                code.call("llvm.prefetch.p0", ir.VoidType(), address, *_READ_SOON)
            for index, vector in enumerate(_transposed(code.builder, by_lane)):
                self.path_tile.store(code, code.apply(operator.add, first, index), vector)

    def send_readings(self, slots: ir.Value, row: Number, rows: Number) -> None:
        """Each lane's readings go to these rows of its slot."""
        code = self.code
        whole = View(self.readings, tuple(self.readings.shape))
        with cgutils.for_range(code.builder, INT(self.gauges)) as gauge:
            starts = whole.at(code, slots).at(code, gauge.index).at(code, row).start
            in_tile = code.apply(operator.mul, gauge.index, TILE_STEPS)
            for first, is_wanted in self._squares(rows):
                by_lane = self._readings_by_lane(code.apply(operator.add, in_tile, first))
                addresses = self._addresses(self.readings.original, starts, first)
                for address, vector in zip(addresses, by_lane, strict=True):
                    code.call(_STORE, ir.VoidType(), vector, address, LANE(8), is_wanted)

    def _readings_by_lane(self, first: Number) -> list[ir.Value]:
        code = self.code
        indices = [code.apply(operator.add, first, step) for step in range(LANES)]
        return _transposed(code.builder, [self.reading_tile.load(code, each) for each in indices])

    def _squares(self, values: Number) -> Iterator[tuple[ir.Value, ir.Value]]:
        """Goes through so many values a lane, as many at a time as there are lanes. It gives the
        index of the first, and a mask of those that exist: once for a loop over the whole squares,
        and once for what is left, since some processors are slow to write through a mask."""
        code = self.code
        in_whole_squares = code.cast(code.apply(operator.and_, values, -LANES), INT)
        with cgutils.for_range_slice(code.builder, INT(0), in_whole_squares, INT(LANES)) as loop:
            yield loop[0], code.spread(True)
        with code.where(code.apply(operator.lt, in_whole_squares, values)):
            indices = code.apply(operator.add, in_whole_squares, LANE_NUMBERS)
            yield in_whole_squares, code.apply(operator.lt, indices, values)

    def _addresses(self, memory: Memory, starts: Number, offset: Number) -> list[ir.Value]:
        code = self.code
        vector = code.spread(starts)
        by_lane = [code.builder.extract_element(vector, LANE(lane)) for lane in range(LANES)]
        return [memory.vector_at(code, code.apply(operator.add, at, offset)) for at in by_lane]


_LOAD, _STORE = (f"llvm.masked.{verb}.v{LANES}f64.p0" for verb in ("load", "store"))


def _transposed(builder: ir.IRBuilder, rows: list[ir.Value]) -> list[ir.Value]:
    """Swaps the corners of each 2 × 2 block, then of each 4 × 4 block, and so on."""
    rows = rows.copy()
    for power in range(LANES.bit_length() - 1):
        size = 2**power
        # A shuffle numbers the lanes of the upper row first, and then those of the lower.
        for_upper = [lane + LANES - size if lane & size else lane for lane in range(LANES)]
        for_lower = [index + size for index in for_upper]
        for top in range(LANES):
            if not top & size:
                upper, lower = rows[top], rows[top + size]
                rows[top] = builder.shuffle_vector(upper, lower, vector_of(LANE)(for_upper))
                rows[top + size] = builder.shuffle_vector(upper, lower, vector_of(LANE)(for_lower))
    return rows
