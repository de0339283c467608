"""From a kernel to self-contained object code, and how numba sees its arrays and primitives.

An array is a span: an address and a length. numba's own arrays have seven fields and test every
index for a minus sign, which makes kernels that pass dozens of them slow to compile and to run.
"""

import operator
from itertools import count
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, imputils

from satplan.rows import Rows
from satplan.runtime.native.primitives import lowest_bit, prefetch, unregistered

types: Any = numba.types  # its stubs are incomplete

# Without numba's runtime there is no reference counting, and nothing to link against.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_INLINED = {"no_cfunc_wrapper": True, "forceinline": True, **_OPTIONS}


def object_code(layout: tuple[Any, ...], machine: Any) -> bytes:
    """Object code whose one symbol, `entry`, rebuilds the arguments and calls the kernel."""
    while unregistered:
        extending.register_jitable(**_INLINED)(unregistered.pop())
    scope: dict[str, Any] = {"span_at": _span_at, "__name__": __name__}
    exec(f"def entry(table): return {_spell(layout, scope, count(0, 2))}", scope)
    compiled = numba.cfunc(types.int64(types.CPointer(types.int64)), **_OPTIONS)(scope["entry"])

    module = llvm.parse_assembly(compiled.inspect_llvm())
    module.get_function(compiled.native_name).name = "entry"
    for function in module.functions:
        if not function.is_declaration and function.name != "entry":
            function.linkage = "internal"
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.slp_vectorization = True
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    declared = [function.name for function in module.functions if function.is_declaration]
    if needed := [name for name in declared if not name.startswith("llvm.")]:
        raise TypeError(f"a kernel may neither raise nor allocate, but this one needs {needed}")
    return bytes(machine.emit_object(module))


def _spell(layout: Any, scope: dict[str, Any], slots: "count[int]") -> str:
    if isinstance(layout, tuple):
        target, *arguments = (_spell(part, scope, slots) for part in layout)
        return f"{target}({', '.join(arguments)})"
    if isinstance(layout, str):
        return f"table[{next(slots)}]"
    name = f"constant_{len(scope)}"
    scope[name] = layout
    return f"span_at(table, {next(slots)}, {name})" if isinstance(layout, np.dtype) else name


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
    return builder.zext(builder.cttz(args[0], ir.IntType(1)(0)), ir.IntType(64))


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
extending.lower_builtin("getiter", Span)(_iterate)
extending.lower_builtin("iternext", SpanIterator)(_next)
extending.overload_method(types.BaseNamedTuple, "row", jit_options=_INLINED, strict=False)(
    lambda rows, index: Rows.row if rows.instance_class is Rows else None
)
_span_at = extending.intrinsic(_type_span_at)
_define(operator.getitem, _type_get, _get)
_define(operator.setitem, lambda span, index, value: _if_span(span, types.none), _set)
_define(len, lambda span: _if_span(span, types.int64), _length)
_define(prefetch, lambda span, index: types.none, _prefetch)
_define(lowest_bit, lambda word: types.int64, _lowest_bit, types.Integer)
