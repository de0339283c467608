"""How numba sees a kernel's arrays, NamedTuples and primitives.

An array is a span: an address and a length. numba's own arrays have seven fields and test every
index for a minus sign, and it passes a tuple field by field. Both make kernels that take dozens of
arrays slow to compile and to run.
"""

import operator
from functools import cache
from itertools import count
from typing import Any

import numba
from llvmlite import ir
from numba import extending
from numba.core import cgutils, imputils

from satplan.rows import Rows
from satplan.runtime.native.primitives import lowest_bit, prefetch

types: Any = numba.types  # its stubs are incomplete

OPTIONS = {"_nrt": False, "error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}
"""Without numba's runtime there is no reference counting, and nothing to link against."""

WORD = ir.IntType(64)
_numbers = count()


class Span(types.IterableType):  # type: ignore[misc]
    def __init__(self, item: Any) -> None:
        super().__init__(f"span_{item}")
        self.item = item
        # Integers are read as int64, so that arithmetic on them is that of the interpreter.
        self.read_as = types.int64 if isinstance(item, types.Integer) else item
        self.members = [("items", types.CPointer(item)), ("length", types.int64)]

    @property
    def iterator_type(self) -> "SpanIterator":
        return SpanIterator(self)


class SpanIterator(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, span: Span) -> None:
        super().__init__(f"iterator_{span}", span.read_as)
        self.span = span
        self.members = [("span", span), ("index", types.EphemeralPointer(types.int64))]


def _model(manager: Any, kind: Span | SpanIterator) -> Any:
    return extending.models.StructModel(manager, kind, kind.members)


class Record(types.NamedTuple):  # type: ignore[misc]
    """A NamedTuple that stays in the table of arguments, so that one pointer stands for it."""

    def __init__(self, fields: list[Any], cls: type) -> None:
        super().__init__(fields, cls)
        self.name = f"{cls.__name__}_{next(_numbers)}"

    @property
    def key(self) -> str:
        return str(self.name)  # numba hashes types all the time, and these may be deep


def read_fields(context: Any, builder: Any, kinds: Any, table: Any) -> list[Any]:
    """The values that follow one another in the table."""
    return [_read(context, builder, kinds, table, index) for index in range(len(kinds))]


def _read(context: Any, builder: Any, kinds: Any, table: Any, index: int) -> Any:
    def load(slot: int, kind: Any) -> Any:
        address = builder.gep(table, [WORD(slot)], inbounds=True)
        value = builder.load(builder.bitcast(address, context.get_value_type(kind).as_pointer()))
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    kind, slot = kinds[index], sum(map(slots, list(kinds)[:index]))
    if isinstance(kind, Span):
        parts = [load(slot + 1, types.CPointer(kind.item)), load(slot, types.int64)]
        return cgutils.make_anonymous_struct(builder, parts)
    if isinstance(kind, types.BaseTuple):
        start = builder.gep(table, [WORD(slot)], inbounds=True)
        if isinstance(kind, Record):
            return start
        return context.make_tuple(builder, kind, read_fields(context, builder, kind, start))
    return load(slot, kind) if kind == types.int64 else context.get_dummy_value()


@cache
def slots(kind: Any) -> int:
    """How many words of the table a value takes."""
    if isinstance(kind, types.BaseTuple):
        return sum(map(slots, kind))
    return 2 if isinstance(kind, Span | types.Integer) else 0


def _field_by_name(context: Any, builder: Any, record: Record, table: Any, name: str) -> Any:
    return _read(context, builder, record, table, record.fields.index(name))


def _field_by_index(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _read(context, builder, signature.args[0], *args)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    index = context.cast(builder, args[1], signature.args[1], types.int64)
    return builder.gep(builder.extract_value(args[0], 0), [index], inbounds=True)


def _get(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    span, index = signature.args
    if isinstance(index, types.SliceType):
        start, stop, _ = cgutils.unpack_tuple(builder, args[1], 3)
        items, length = cgutils.unpack_tuple(builder, args[0], 2)
        is_open = builder.icmp_signed("==", stop, stop.type(types.int64.maxval))
        length = builder.sub(builder.select(is_open, length, stop), start)
        items = builder.gep(items, [start], inbounds=True)
        return cgutils.make_anonymous_struct(builder, [items, length])
    value = context.unpack_value(builder, span.item, _address(context, builder, signature, args))
    return context.cast(builder, value, span.item, span.read_as)


def _iterate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    index = cgutils.alloca_once_value(builder, WORD(0))
    return cgutils.make_anonymous_struct(builder, [args[0], index])


@imputils.iternext_impl(imputils.RefType.UNTRACKED)  # type: ignore[untyped-decorator]
def _next(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    span, counter = cgutils.unpack_tuple(builder, args[0], 2)
    index, kind = builder.load(counter), signature.args[0].span
    result.set_valid(builder.icmp_signed("<", index, builder.extract_value(span, 1)))
    with builder.if_then(result.is_valid()):
        result.yield_(_get(context, builder, kind.read_as(kind, types.int64), [span, index]))
        builder.store(cgutils.increment_index(builder, index), counter)


def _set(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    item = signature.args[0].item
    value = context.cast(builder, args[2], signature.args[2], item)
    context.pack_value(builder, item, value, _address(context, builder, signature, args))
    return context.get_dummy_value()


def _length(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    return builder.extract_value(args[0], 1)


def _prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
    int32 = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, int32(0), int32(3), int32(1)])  # read, keep, data
    return context.get_dummy_value()


def _lowest_bit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    return builder.zext(builder.cttz(args[0], ir.IntType(1)(0)), WORD)


def _type_get(span: Any, index: Any) -> Any:
    if not isinstance(span, Span):
        return None
    if isinstance(index, types.SliceType):
        return None if index.has_step else span
    return span.read_as


def _if_span(span: Any, result: Any) -> Any:
    return result if isinstance(span, Span) else None


def _define(function: Any, typer: Any, lower: Any, first_argument: Any = Span) -> None:
    extending.type_callable(function)(lambda _: typer)
    extending.lower_builtin(function, first_argument, types.VarArg(types.Any))(lower)


extending.register_model(Span)(_model)
extending.register_model(SpanIterator)(_model)
extending.register_model(Record)(
    lambda manager, record: extending.models.PrimitiveModel(manager, record, WORD.as_pointer())
)
extending.lower_getattr_generic(Record)(_field_by_name)
extending.lower_builtin("static_getitem", Record, types.IntegerLiteral)(_field_by_index)
extending.lower_builtin("getiter", Span)(_iterate)
extending.lower_builtin("iternext", SpanIterator)(_next)
extending.overload_method(types.BaseNamedTuple, "row", jit_options=OPTIONS, strict=False)(
    lambda rows, index: Rows.row if rows.instance_class is Rows else None
)
_define(operator.getitem, _type_get, _get)
_define(operator.setitem, lambda span, index, value: _if_span(span, types.none), _set)
_define(len, lambda span: _if_span(span, types.int64), _length)
_define(prefetch, lambda span, index: types.none, _prefetch)
_define(lowest_bit, lambda word: types.int64, _lowest_bit, types.Integer)
