"""From a kernel to self-contained object code. The only module that imports numba."""

from itertools import count
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core import types as numba_types
from numba.extending import intrinsic, lower_builtin, register_jitable, type_callable
from numba.np.arrayobj import populate_array

from satplan.native.primitives import lowest_bit, prefetch, unregistered

types: Any = numba_types  # its stubs are incomplete

# Without numba's runtime there is no reference counting, and nothing to link against.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}


def object_code(layout: tuple[Any, ...], machine: Any) -> bytes:
    """Object code whose one symbol, `entry`, rebuilds the arguments and calls the kernel."""
    while unregistered:
        register_jitable(no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)(unregistered.pop())
    scope: dict[str, Any] = {"array_at": _array_at, "__name__": __name__}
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
    return f"array_at(table, {next(slots)}, {name})" if isinstance(layout, np.dtype) else name


def _type_array_at(_typing: Any, table: Any, slot: Any, dtype: Any) -> Any:
    array_type = types.Array(dtype.dtype, 1, "C")

    def lower(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        length = builder.gep(args[0], [args[1]])
        address = builder.load(builder.gep(length, [args[1].type(1)]))
        item = context.get_data_type(dtype.dtype)
        size = context.get_abi_sizeof(item)
        array = context.make_array(array_type)(context, builder)
        data = builder.inttoptr(address, item.as_pointer())
        populate_array(array, data, [builder.load(length)], [address.type(size)], size, None)
        return array._getvalue()

    return array_type(table, types.int64, dtype), lower


def _lower_lowest_bit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    zeros = builder.cttz(args[0], ir.IntType(1)(0))
    return builder.zext(zeros, ir.IntType(64))


def _lower_prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
    int32 = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, int32(0), int32(3), int32(1)])  # read, keep, data
    return context.get_dummy_value()


_array_at = intrinsic(_type_array_at)
type_callable(lowest_bit)(lambda _: lambda word: types.int64)
lower_builtin(lowest_bit, types.Integer)(_lower_lowest_bit)
type_callable(prefetch)(lambda _: lambda array, index: types.none)
lower_builtin(prefetch, types.Array, types.Integer)(_lower_prefetch)
