"""Compiles a stage of the loop into a function that plays whole runs in lanes, and calls it."""

import ctypes
import operator
from collections.abc import Callable, Collection
from functools import cache, partial
from typing import NamedTuple

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir
from numba.core import cgutils

from tftrun.engine.jit.cache import load_or_make
from tftrun.engine.jit.lanes import LANES, UnsupportedError
from tftrun.engine.jit.lanes.census import Census
from tftrun.engine.jit.lanes.masks import Code
from tftrun.engine.jit.lanes.numbers import FLOAT, INT
from tftrun.engine.jit.lanes.state import State, fits_registers
from tftrun.engine.jit.lanes.statements import write_call
from tftrun.engine.jit.lanes.storage import LANE_NUMBERS
from tftrun.engine.jit.lanes.tiles import TILE_STEPS, Tiles, tile_bytes
from tftrun.engine.loop import Player
from tftrun.engine.source import source_digest
from tftrun.store.cell import digest

MOST_COPIED_BYTES = 2**25
"""For the lanes' copies of long arrays, such as a window of rewards."""
_VECTOR_BYTES = 8 * LANES
_SIGNATURE = ir.FunctionType(INT, [INT.as_pointer(), FLOAT.as_pointer(), INT, INT, INT])
_C_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 2, *[ctypes.c_int64] * 3)


class _Compiled(NamedTuple):
    machine_code: bytes
    copied: set[int]
    """The numbers of the places of which each lane has a copy."""


class _Loaded(NamedTuple):
    function: Callable[..., int]
    copied: set[int]
    engine: llvm.ExecutionEngine
    """It owns the function's memory."""


_LOADED: dict[str, _Loaded | str] = {}
"""By name, each kernel, or why there is none."""


class LaneKernel:
    """Plays a `Player`'s runs. It leaves the parts as their constructors did."""

    def __init__(self, player: Player) -> None:
        """Raises `UnsupportedError` unless the parts can be played in lanes."""
        census = Census(player)
        self._kernel = _kernel(player, census)
        arrays = [place.read() for place in census.places]
        copy_bytes = [0] * len(arrays)
        for number in self._kernel.copied:
            if not fits_registers(arrays[number]):
                copy_bytes[number] = LANES * arrays[number].nbytes
        if sum(copy_bytes) > MOST_COPIED_BYTES:
            raise UnsupportedError("long histories")

        self._memory = arrays.copy()
        """Kept alive, since the kernel is given its addresses."""
        words = []
        for array, size in zip(arrays, copy_bytes, strict=True):
            words += [array.ctypes.data, self._allocate(size), *array.shape]
        self._memory.append(np.array(words, dtype=np.uint64))
        self._table = self._memory[-1].ctypes.data
        self._tiles = self._allocate(tile_bytes(player.buffer))

    def play(self, first_run: int, runs: int, steps: int) -> bool:
        """Play these runs into the buffer's first slots. Returns whether none failed."""
        return self._kernel.function(self._table, self._tiles, first_run, runs, steps) == 0

    def _allocate(self, size: int) -> int:
        if size == 0:
            return 0
        self._memory.append(np.empty(size + _VECTOR_BYTES, np.uint8))
        address = self._memory[-1].ctypes.data
        return address + -address % _VECTOR_BYTES


def _kernel(player: Player, census: Census) -> _Loaded:
    name = f"lanes_{digest([census.form, source_digest(map(type, census.parts))], 32)}"
    if name not in _LOADED:
        compiled = load_or_make(name, lambda: _compile(player, census))
        _LOADED[name] = compiled if isinstance(compiled, str) else _load(compiled)
    loaded = _LOADED[name]
    if isinstance(loaded, str):
        raise UnsupportedError(loaded)
    return loaded


def _compile(player: Player, census: Census) -> _Compiled | str:
    """A first draft shows what play changes. Lanes then get copies of that, and of nothing else."""
    try:
        _, copied = _write(player, census, copied=())
        module, _ = _write(player, census, copied)
    except UnsupportedError as error:
        return str(error)
    except (LookupError, ArithmeticError) as error:
        # Every branch is written, even one that makes no sense for arrays so short.
        return f"constants that give {error!r}"
    machine = _machine()
    parsed = llvm.parse_assembly(str(module))
    parsed.triple, parsed.data_layout = machine.triple, str(machine.target_data)
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_vectorization = options.slp_vectorization = options.loop_unrolling = False
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(parsed, passes)
    return _Compiled(machine.emit_object(parsed), copied)


def _write(player: Player, census: Census, copied: Collection[int]) -> tuple[ir.Module, set[int]]:
    """The kernel's code, and the numbers of the places that it writes to."""
    module = ir.Module()
    function = ir.Function(module, _SIGNATURE, "play")
    table, tile_memory, first_run, runs, steps = function.args
    code = Code(function)
    state = State(code, census, table, copied)
    tiles = Tiles(code, state, player.buffer, tile_memory)
    call, builder = partial(write_call, code, state), code.builder

    with cgutils.for_range_slice(builder, INT(0), runs, INT(LANES)) as (first_slot, _):
        last_slot = builder.sub(runs, INT(1))  # spare lanes play that again
        slots = call(min, code.apply(operator.add, first_slot, LANE_NUMBERS), last_slot)
        state.restore(code, census.parts)
        call(player.start, code.apply(operator.add, first_run, slots))
        path_slots = call(player.buffer.path_slot)
        with (
            tiles.standing_in(),
            cgutils.for_range_slice(builder, INT(0), steps, INT(TILE_STEPS)) as (row, _),
        ):
            rows = call(min, builder.sub(steps, row), TILE_STEPS)
            tiles.bring_path(path_slots, row, rows)
            call(player.play, 0, builder.add(row, INT(1)), rows)
            tiles.send_readings(slots, row, rows)
    code.builder.ret(INT(0))
    return module, state.written()


def _load(compiled: _Compiled) -> _Loaded:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(compiled.machine_code))
    engine.finalize_object()
    return _Loaded(_C_SIGNATURE(engine.get_function_address("play")), compiled.copied, engine)


def _machine() -> llvm.TargetMachine:
    processor, features = _host()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(processor, features, opt=2, jit=True)


@cache
def _host() -> tuple[str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
