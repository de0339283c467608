"""From a kernel to self-contained object code."""

from itertools import count
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.extending import overload_method, register_jitable

from satplan.rows import Rows
from satplan.runtime.native.lowering import ENTRY_SIGNATURE, span_at, types
from satplan.runtime.native.primitives import unregistered

# Without numba's runtime there is no reference counting, and nothing to link against.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_INLINED = {"no_cfunc_wrapper": True, "forceinline": True, **_OPTIONS}

overload_method(types.BaseNamedTuple, "row", jit_options=_INLINED, strict=False)(
    lambda rows, index: Rows.row if rows.instance_class is Rows else None
)


def object_code(layout: tuple[Any, ...], machine: Any) -> bytes:
    """Object code whose one symbol, `entry`, rebuilds the arguments and calls the kernel."""
    while unregistered:
        register_jitable(**_INLINED)(unregistered.pop())
    scope: dict[str, Any] = {"span_at": span_at, "__name__": __name__}
    exec(f"def entry(table): return {_spell(layout, scope, count(0, 2))}", scope)
    compiled = numba.cfunc(ENTRY_SIGNATURE, **_OPTIONS)(scope["entry"])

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
