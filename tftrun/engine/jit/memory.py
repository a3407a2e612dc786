"""Lays a tree of parts out in memory, so that compiled code can use it through one pointer.

Each part becomes a row of 64-bit words. Numbers are stored in the row, nested parts as pointers
to their own rows, and arrays and generators as numba's descriptors of the Python objects. Those
descriptors own nothing, so kernels count no references and unbox no arguments.
"""

import ctypes
import inspect
import weakref
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from types import FunctionType
from typing import Generic, NamedTuple

import numpy as np
from numpy.lib.array_utils import byte_bounds

from tftrun.core.checkpoint import Checkpoint
from tftrun.core.compiled import COMPILED
from tftrun.core.part import is_built_in, is_part, parts_within
from tftrun.core.task import Task
from tftrun.engine.errors import PartError
from tftrun.engine.jit.code_digest import CodeDigest
from tftrun.engine.jit.layout import (
    ArrayKind,
    AttributesKind,
    Kind,
    Layout,
    LayoutField,
    NotCompiledError,
    Route,
    Storages,
)
from tftrun.engine.jit.references import reassigned, users_functions
from tftrun.engine.lines import where_set
from tftrun.engine.streams import WORDS
from tftrun.engine.views import Attributes, Element

SHORT_AXIS = 4
SHORT_VIEW = 8
"""A kernel is specialised to the length of an array's last axis, or of a view, up to these."""
MOST_STORAGES = 48
"""LLVM is told of each pair, so the time to compile grows with the square of this."""
DATA_WORD = 4
"""Where numba's descriptor of an array has the address of the elements."""
SCALAR_DTYPES: dict[Kind, type[np.generic]] = {
    "bool": np.bool_,
    "int": np.int64,
    "float": np.float64,
}

Region = tuple[int, int]
"""The address of a first byte, and the address after the last."""


class _PlacedPart(NamedTuple):
    part: object
    layout: Layout
    row: np.ndarray


class MemoryImage:
    """A tree of parts in memory, with a copy of its first state from which each run starts."""

    def __init__(self, root: object) -> None:
        self._placed: dict[int, _PlacedPart] = {}
        """By id. It keeps alive the objects that the rows point into."""
        self._tables: list[np.ndarray] = []
        """Kept alive too, since rows point to them."""
        self._first_arrays: dict[int, np.ndarray] = {}
        """By address, the arrays with which the rebindable attributes begin."""
        self._first_state: dict[Region, bytes] = {}
        self._regions: dict[int, list[Region]] = defaultdict(list)
        """By a part's id, the memory that playing it can change."""
        self._scalars: list[tuple[object, str, np.ndarray]] = []
        self._rebindables: list[tuple[object, str, np.ndarray]] = []
        """What `write_back` reads: views that start at a number, or at an array's address."""
        self._arrays_read_in: list[np.ndarray] = []
        """Kept alive, since `read_in` has pointed rows to them."""
        self._unrolls = all(
            getattr(part, "gains_by_unrolling", True) for part in parts_within(root)
        )
        """Otherwise one kernel serves every size, which saves more time than it costs."""
        placed = self._place(root)
        self.layout = placed.layout._replace(storages=self._storages(root))
        self.address = placed.row.ctypes.data
        self.snapshot = self._restore_table(self._first_state)

    def restore(self) -> None:
        """Return to the first state, as the loop's kernel does when a run starts."""
        for live, copy, size in self.snapshot.tolist():
            ctypes.memmove(live, copy, size)

    def write_back(self) -> None:
        """Give the Python objects what compiled code has left. Arrays are shared until rebound."""
        for part, name, value in self._scalars:
            vars(part)[name] = value.item(0)
        for part, name, word in self._rebindables:
            vars(part)[name] = self._array_at(word.item(0), like=getattr(part, name))

    def read_in(self) -> None:
        """The reverse of `write_back`. Every array must have kept its shape and its type."""
        for part, name, value in self._scalars:
            value[0] = getattr(part, name)
        self._arrays_read_in = []
        for part, name, word in self._rebindables:
            self._arrays_read_in.append(np.ascontiguousarray(getattr(part, name)))
            word[0] = self._arrays_read_in[-1].ctypes.data

    def _note_changeable(self, placed: _PlacedPart) -> None:
        part, layout, row = placed
        for name, kind, word in layout.fields:
            if isinstance(kind, str) and kind in SCALAR_DTYPES:
                self._scalars.append((part, name, row[word:].view(SCALAR_DTYPES[kind])))
            elif isinstance(kind, ArrayKind) and kind.rebindable:
                self._rebindables.append((part, name, row[word + DATA_WORD :]))

    def _array_at(self, address: int, like: np.ndarray) -> np.ndarray:
        first = self._first_arrays.get(address)
        if first is not None and first.shape == like.shape:
            return first
        copied = bytearray(ctypes.string_at(address, like.nbytes))
        return np.frombuffer(copied, like.dtype).reshape(like.shape)

    def _place(self, part: object) -> _PlacedPart:
        if id(part) in self._placed:
            return self._placed[id(part)]
        cls = type(part)
        if cls not in COMPILED and not isinstance(part, Task):
            raise NotCompiledError(cls.__name__)
        is_restored = not getattr(part, "outlives_run", False)
        rebindable = _rebindable(part)

        fields = []
        omitted = []
        words: list[int] = []
        for name, value in _attributes(part).items():
            encoded = (
                self._encode_rebindable(rebindable[name])
                if name in rebindable
                else self._encode(value)
            )
            if encoded is None:
                omitted.append((name, type(value)))
                continue
            kind, value_words = encoded
            fields.append(LayoutField(name, kind, len(words)))
            words += [word % 2**64 for word in value_words]  # two's complement
            if is_restored and isinstance(value, np.ndarray) and value.flags.writeable:
                self._save_first_state(part, value)
        row = np.array(words, dtype=np.uint64)
        if is_restored:
            self._save_first_state(part, row)

        code_digest = "" if is_built_in(cls) else CodeDigest(users_functions(cls)).text
        layout = Layout(cls, tuple(fields), _method_aliases(part), code_digest, tuple(omitted))
        self._placed[id(part)] = _PlacedPart(part, layout, row)
        self._note_changeable(self._placed[id(part)])
        return self._placed[id(part)]

    def _encode(self, value: object) -> tuple[Kind, list[int]] | None:
        """A value's kind and words, or None for one that only Python code can use."""
        if isinstance(value, bool | np.bool_):
            return "bool", [int(value) * 0x0101010101010101]  # one byte, in either byte order
        if isinstance(value, int | np.integer):
            fits = -(2**63) <= int(value) < 2**63
            return ("int", [int(value)]) if fits else None
        if isinstance(value, float | np.floating):
            return "float", [int(np.float64(value).view(np.uint64))]
        if isinstance(value, np.ndarray):
            self._tables.append(value)
            return None if value.dtype.kind in "OV" else _encode_array(value, self._unrolls)
        bit_generator = getattr(value, "bit_generator", None)
        if isinstance(bit_generator, np.random.SFC64):
            return "rng", _generator_words(bit_generator)
        if isinstance(value, Attributes):
            addresses = np.array([self._address(each) for each in value.elements], np.uintp)
            width = len(value) if self._unrolls and len(value) <= SHORT_VIEW else None
            return AttributesKind(width), self._table_words(addresses)
        if isinstance(value, Checkpoint):
            self._place(value.parts[0])
            regions = []
            for part in value.parts:
                regions += self._regions[id(part)]
            return "checkpoint", self._table_words(self._restore_table(regions))
        if is_part(value) or isinstance(value, Task):
            placed = self._place(value)
            return placed.layout, [placed.row.ctypes.data]
        return None

    def _encode_rebindable(self, array: np.ndarray) -> tuple[Kind, list[int]]:
        """The array that compiled code last assigned is owned from outside the row, since the row
        is overwritten when a run starts."""
        kind, words = _encode_array(array, self._unrolls)
        owner = np.zeros(1, np.uintp)
        weakref.finalize(self, _release, owner)
        self._first_arrays[array.ctypes.data] = array
        self._tables.append(array)
        return kind._replace(rebindable=True), [*words, owner.ctypes.data]

    def _table_words(self, table: np.ndarray) -> list[int]:
        self._tables.append(table)
        return [len(table), table.ctypes.data]

    def _address(self, element: Element) -> int:
        owner, attribute, position = element
        value = getattr(owner, attribute)
        if np.asarray(value).dtype != np.float64:
            raise TypeError(f"{type(owner).__name__}.{attribute} must hold floats")
        if position is not None:
            return value[position:].ctypes.data
        placed = self._place(owner)
        word = next(field.word for field in placed.layout.fields if field.name == attribute)
        return placed.row[word:].ctypes.data

    def _save_first_state(self, part: object, array: np.ndarray) -> None:
        if array.size:
            start, end = byte_bounds(array)
            self._first_state.setdefault((start, end), ctypes.string_at(start, end - start))
            self._regions[id(part)].append((start, end))

    def _restore_table(self, regions: Iterable[Region]) -> np.ndarray:
        """Rows of (live address, address of the copy of its first state, bytes)."""
        rows = []
        for start, end in regions:
            copy = np.frombuffer(self._first_state[start, end], np.uint8)
            rows.append((start, copy.ctypes.data, end - start))
        return np.array(rows, dtype=np.uintp).reshape(-1, 3)

    def _storages(self, root: object) -> Storages:
        """For the memory that is nearest the root."""
        regions: dict[Route, Region] = {}
        pending: list[tuple[Route, object]] = [((), root)]
        seen = {id(root)}
        for route, part in pending:  # grows as it is read
            _, layout, row = self._placed[id(part)]
            if any(field.kind in ("int", "float") for field in layout.fields):
                regions[route] = byte_bounds(row)
            for name, kind, _ in layout.fields:
                value = getattr(part, name)
                if isinstance(kind, ArrayKind) and value.size and not kind.rebindable:
                    regions[(*route, name)] = byte_bounds(value)
                elif kind == "rng":
                    state = value.bit_generator.ctypes.state_address
                    regions[(*route, name)] = state, state + 8 * (WORDS + 1)
                elif isinstance(kind, Layout) and id(value) not in seen:
                    seen.add(id(value))
                    pending.append(((*route, name), value))
        nearest = dict(islice(regions.items(), MOST_STORAGES))
        return _number_by_overlap(nearest)


def _encode_array(array: np.ndarray, unrolls: bool) -> tuple[ArrayKind, list[int]]:
    is_short = unrolls and array.ndim > 0 and array.shape[-1] <= SHORT_AXIS
    kind = ArrayKind(
        dtype=array.dtype.str,
        ndim=array.ndim,
        contiguous=array.flags.c_contiguous,
        writeable=array.flags.writeable,
        width=array.shape[-1] if is_short else None,
    )
    header = [0, 0, array.size, array.itemsize, array.ctypes.data]  # no meminfo, and no parent
    return kind, [*header, *array.shape, *array.strides]


def _rebindable(part: object) -> dict[str, np.ndarray]:
    """The arrays that the user's methods replace. A gauge is read by its address, so it stays."""
    if is_built_in(part):
        return {}
    arrays = {}
    for name in reassigned(type(part)).difference(getattr(part, "gauges", ())):
        value = vars(part).get(name)
        if not isinstance(value, np.ndarray) or value.dtype.kind not in "biufc":
            continue
        if value.flags.c_contiguous and value.flags.writeable:
            arrays[name] = value
    return arrays


def _release(owner: np.ndarray) -> None:
    if owner[0]:
        from numba.core.runtime.nrt import MemInfo  # a kernel has run, so numba is loaded

        MemInfo(int(owner[0]))  # takes over the reference, and drops it


def _generator_words(bit_generator: np.random.SFC64) -> list[int]:
    """As numba lays a generator out, with zeros for the fields that would own an object."""
    c = bit_generator.ctypes
    members = [c.next_uint64, c.next_uint32, c.next_double, c.bit_generator]
    pointers = [ctypes.cast(member, ctypes.c_void_p).value or 0 for member in members]
    return [0, c.state_address, c.state_address, *pointers, 0, 0]


def _number_by_overlap(regions: dict[Route, Region]) -> Storages:
    """The numbers depend on which regions overlap, and not on where they happen to lie."""
    routes = list(regions)
    groups: list[list[Route]] = []
    group_end = 0
    for route in sorted(routes, key=lambda route: regions[route]):
        start, end = regions[route]
        if start >= group_end:
            groups.append([])
        groups[-1].append(route)
        group_end = max(group_end, end)

    numbers: dict[Route, int] = {}
    for group in groups:
        numbers |= dict.fromkeys(group, min(routes.index(route) for route in group))
    return tuple((route, numbers[route]) for route in routes)


def _attributes(part: object) -> dict[str, object]:
    """A part's own attributes, over the numbers that its classes define."""
    inherited: dict[str, object] = {}
    for cls in reversed(type(part).__mro__):
        if cls not in (object, Generic):
            inherited |= vars(cls)
    constants = {
        name: value
        for name, value in inherited.items()
        if isinstance(value, int | float) and not name.startswith("__")
    }
    if isinstance(part, Task) and part.horizon:
        constants["steps"] = part.steps
    return constants | vars(part)


def _method_aliases(part: object) -> tuple[tuple[str, FunctionType], ...]:
    """The attributes that hold one of the part's own methods.

    Any other function that hides a method is refused, since a kernel would call the method.
    """
    cls = type(part)
    methods = []
    for base in cls.__mro__:
        methods += [member for member in vars(base).values() if inspect.isfunction(member)]

    aliases = []
    for name, value in vars(part).items():
        is_bound_to_part = inspect.ismethod(value) and value.__self__ is part
        if is_bound_to_part and value.__func__ in methods:
            aliases.append((name, value.__func__))
        elif callable(value) and inspect.isfunction(inspect.getattr_static(cls, name, None)):
            raise PartError(
                f"{where_set(cls, name)} replaces the method '{name}', which compiled code cannot "
                "follow; override it in a subclass, or remove @compiled"
            )
    return tuple(aliases)
