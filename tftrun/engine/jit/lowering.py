"""Teaches numba to read and write a part's attributes, and to call its methods."""

import inspect
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import from_dtype
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.errors import TypingError
from numba.core.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    make_attribute_wrapper,
    models,
    overload,
    overload_method,
    register_model,
    unbox,
)
from numba.core.registry import cpu_target
from numba.core.typing import Context as TypingContext
from numba.core.typing import Signature
from numba.core.typing.templates import AttributeTemplate

from tftrun.core.capability import full_name
from tftrun.engine.jit.arms import converting_arms
from tftrun.engine.jit.calls import call_template
from tftrun.engine.jit.generator import WORD, StreamType, inline_draws
from tftrun.engine.jit.layout import ArrayKind, AttributesKind, Kind, Layout, LayoutField
from tftrun.engine.source import source_digest
from tftrun.store.cell import digest

_LAYOUTS: dict[str, Layout] = {}
"""By type name. A type holds only its name, so that cached kernels pickle no classes."""


class PartType(types.Type):
    """A pointer to a part's row. Its name covers the class, its layout and its source."""

    @property
    def layout(self) -> Layout:
        return _LAYOUTS[self.name]

    def attribute_type(self, attribute: str) -> types.Type | None:
        field = self.layout.field(attribute)
        return numba_type(field.kind) if field else None


class AttributesType(types.Type):
    """An `Attributes` view: its length and a table of addresses."""


class CheckpointType(types.Type):
    """A `Checkpoint`: its number of regions, and a table of three words for each."""


SCALARS = {"bool": types.boolean, "int": types.int64, "float": types.float64}
NAMED_KINDS = SCALARS | {"rng": StreamType(), "checkpoint": CheckpointType("Checkpoint")}


def numba_type(kind: Kind) -> types.Type:
    if isinstance(kind, ArrayKind):
        order = "C" if kind.contiguous else "A"
        element = from_dtype(np.dtype(kind.dtype))
        return types.Array(element, kind.ndim, order, readonly=not kind.writeable)
    if isinstance(kind, AttributesKind):
        return AttributesType("Attributes")
    if isinstance(kind, Layout):
        name = _type_name(kind)
        _LAYOUTS[name] = kind
        return PartType(name)
    return NAMED_KINDS[kind]


def _type_name(layout: Layout) -> str:
    """It ends in a digest of all that shapes the part's compiled code."""
    cls = layout.cls
    fields = [
        (name, numba_type(kind).name if isinstance(kind, Layout) else kind)
        for name, kind, _ in layout.fields
    ]
    aliases = [(name, method.__qualname__) for name, method in layout.aliases]
    classes = [full_name(base) for base in cls.__mro__]
    identity = [classes, source_digest([cls]), layout.code_digest, fields, aliases, layout.storages]
    return f"{cls.__name__}_{digest(identity)}"


@register_model(PartType)
class _PartModel(models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, kind: PartType) -> None:
        super().__init__(manager, kind, WORD.as_pointer())


@register_model(AttributesType)
class _AttributesModel(models.StructModel):
    def __init__(self, manager: DataModelManager, kind: AttributesType) -> None:
        table = types.CPointer(types.CPointer(types.float64))
        super().__init__(manager, kind, [("count", types.int64), ("addresses", table)])


make_attribute_wrapper(AttributesType, "count", "count")
make_attribute_wrapper(AttributesType, "addresses", "addresses")


@overload(len, strict=False, jit_options={"forceinline": True})
def _length(view: Any) -> Any:
    return (lambda view: view.count) if isinstance(view, AttributesType) else None


@overload(operator.getitem, strict=False, jit_options={"forceinline": True})
def _item(view: Any, at: Any) -> Any:
    return (lambda view, at: view.addresses[at][0]) if isinstance(view, AttributesType) else None


@register_model(CheckpointType)
class _CheckpointModel(models.StructModel):
    def __init__(self, manager: DataModelManager, kind: CheckpointType) -> None:
        table = types.CPointer(types.uintp)
        super().__init__(manager, kind, [("count", types.int64), ("words", table)])


make_attribute_wrapper(CheckpointType, "count", "count")
make_attribute_wrapper(CheckpointType, "words", "words")


@overload_method(CheckpointType, "restore", strict=False)
def _restore(saved: Any) -> Any:
    def restore(saved: Any) -> None:
        for at in range(0, 3 * saved.count, 3):
            copy_bytes(saved.words[at], saved.words[at + 1], saved.words[at + 2])

    return restore


@unbox(PartType)
def _from_address(kind: PartType, address: Value, c: Any) -> NativeValue:
    return NativeValue(c.builder.inttoptr(c.pyapi.long_as_ulonglong(address), WORD.as_pointer()))


@infer_getattr
class _PartAttributes(AttributeTemplate):
    key = PartType

    def generic_resolve(self, part: PartType, attribute: str) -> types.Type | None:
        kind = part.attribute_type(attribute)
        if kind is not None:
            return kind
        layout = part.layout
        method = inspect.getattr_static(layout.cls, attribute, None)
        function = converting_arms(dict(layout.aliases).get(attribute, method), layout)
        if inspect.isfunction(function):
            return types.BoundFunction(call_template(function), part)
        return None


def _keep_assigned_types(context: TypingContext) -> None:
    """numba casts a value to its attribute's type before `_write` sees it, which would silently
    truncate a float that is added to an attribute begun as 0."""
    original = context.resolve_setattr

    def resolve(target: types.Type, attribute: str, value: types.Type) -> Signature:
        if isinstance(target, PartType) and target.layout.field(attribute):
            return types.none(target, types.unliteral(value))
        return original(target, attribute, value)

    context.resolve_setattr = resolve


_keep_assigned_types(cpu_target.typing_context)


def _field(part: PartType, attribute: str) -> LayoutField:
    field = part.layout.field(attribute)
    assert field is not None  # typing has resolved it
    return field


def _field_pointer(
    context: BaseContext, builder: IRBuilder, row: Value, field: LayoutField
) -> Value:
    pointer_type = context.get_data_type(numba_type(field.kind)).as_pointer()
    return builder.bitcast(builder.gep(row, [WORD(field.word)]), pointer_type)


@lower_getattr_generic(PartType)
def _read(
    context: BaseContext, builder: IRBuilder, part: PartType, row: Value, attribute: str
) -> Value:
    field = _field(part, attribute)
    kind = numba_type(field.kind)
    data = builder.load(_field_pointer(context, builder, row, field))
    if kind not in SCALARS.values():  # never rebound, so the load may leave any loop
        data.set_metadata("invariant.load", builder.module.add_metadata([]))
    value = context.data_model_manager[kind].from_data(builder, data)

    width = getattr(field.kind, "width", None)  # written as a constant, so that loops unroll
    if isinstance(kind, types.Array | StreamType):
        unowned = cgutils.create_struct_proxy(kind)(context, builder, value=value)
        unowned.meminfo = unowned.meminfo.type(None)  # a constant, so reference counting folds away
        if width:
            unowned.shape = builder.insert_value(unowned.shape, WORD(width), kind.ndim - 1)
        if isinstance(kind, StreamType):
            inline_draws(context, builder, kind, unowned)
        return unowned._getvalue()
    if width:
        return builder.insert_value(value, WORD(width), 0)
    return value


@lower_setattr_generic(PartType)
def _write(
    context: BaseContext,
    builder: IRBuilder,
    signature: Signature,
    args: Sequence[Value],
    attribute: str,
) -> None:
    part, given = signature.args
    row, value = args
    field = _field(part, attribute)
    kind = numba_type(field.kind)
    if isinstance(kind, types.Array) and isinstance(given, types.Array):
        return  # `self.x *= 2` assigns the array to itself, and `guards.py` refuses any other

    fits = kind in SCALARS.values() and context.typing_context.unify_pairs(given, kind) == kind
    if not fits:
        name = f"{part.layout.cls.__name__}.{attribute}"
        hint = "; start it as a float, such as 0.0" if isinstance(given, types.Float) else ""
        raise TypingError(f"the constructor made {name} {kind}, so it cannot be {given}{hint}")
    pointer = _field_pointer(context, builder, row, field)
    context.pack_value(builder, kind, context.cast(builder, value, given, kind), pointer)


@intrinsic
def copy_bytes(
    typing_context: TypingContext,
    target: types.Integer,
    source: types.Integer,
    count: types.Integer,
) -> tuple[Signature, Callable[..., object]]:
    def generate(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[Value]
    ) -> None:
        to, start = (builder.inttoptr(address, cgutils.voidptr_t) for address in args[:2])
        cgutils.raw_memcpy(builder, to, start, args[2], 1)

    return types.none(target, source, count), generate
