"""How numba sees a kernel's arrays and primitives.

An array is a span: an address and a length. numba's own arrays have seven fields and test every
index for a minus sign, which makes kernels that pass dozens of them slow to compile and to run.
"""

import operator
from typing import Any

import numba
from llvmlite import ir
from numba import extending
from numba.core import cgutils, imputils

from satplan.runtime.native.primitives import lowest_bit, prefetch

types: Any = numba.types  # its stubs are incomplete
ENTRY_SIGNATURE = types.int64(types.CPointer(types.int64))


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


def _type_span_at(_typing: Any, table: Any, _slot: Any, dtype: Any) -> Any:
    span = Span(dtype.dtype)

    def lower(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        length = builder.gep(args[0], [args[1]])
        address = builder.load(builder.gep(length, [args[1].type(1)]))
        value = cgutils.create_struct_proxy(span)(context, builder)
        value.items = builder.inttoptr(address, value.items.type)
        value.length = builder.load(length)
        return value._getvalue()

    return span(table, types.int64, dtype), lower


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
    index = cgutils.alloca_once_value(builder, ir.IntType(64)(0))
    return cgutils.make_anonymous_struct(builder, [args[0], index])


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
    return builder.zext(builder.cttz(args[0], ir.IntType(1)(0)), ir.IntType(64))


def _type_get(span: Any, index: Any) -> Any:
    if not isinstance(span, Span):
        return None
    if isinstance(index, types.SliceType):
        return None if index.has_step else span
    return span.read_as


def _if_span(span: Any, result: Any) -> Any:
    return result if isinstance(span, Span) else None


def _define(function: Any, typer: Any, lower: Any, *argument_types: Any) -> None:
    extending.type_callable(function)(lambda _: typer)
    extending.lower_builtin(function, *argument_types)(lower)


extending.register_model(Span)(_model)
extending.register_model(SpanIterator)(_model)
extending.lower_builtin("getiter", Span)(_iterate)
extending.lower_builtin("iternext", SpanIterator)(
    imputils.iternext_impl(imputils.RefType.UNTRACKED)(_next)
)
span_at = extending.intrinsic(_type_span_at)
_define(operator.getitem, _type_get, _get, Span, types.Any)
_define(
    operator.setitem,
    lambda span, index, value: _if_span(span, types.none),
    _set,
    Span,
    types.Any,
    types.Any,
)
_define(len, lambda span: _if_span(span, types.int64), _length, Span)
_define(prefetch, lambda span, index: types.none, _prefetch, Span, types.Any)
_define(lowest_bit, lambda word: types.int64, _lowest_bit, types.Integer)
