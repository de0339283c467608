"""From a kernel to self-contained machine code.

numba types each function and lowers it to LLVM's language. Left to itself, it would also optimise
and assemble each one, with all that it calls inlined. Here that is done once, for the whole kernel.
"""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import codegen, compiler, config, typed_passes, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from satplan.runtime.native.back_end import machine_code
from satplan.runtime.native.data_types import OPTIONS, WORD, Record, Span, read_fields, slots, types
from satplan.runtime.native.primitives import unregistered

_NEEDLESS_PASSES = (
    untyped_passes.InlineClosureLikes,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.InlineOverloads,
    typed_passes.NopythonRewrites,
    typed_passes.AnnotateTypes,
)


def compile_kernel(layout: tuple[Any, ...]) -> bytes:
    """Machine code that takes the table of arguments and runs the kernel."""
    with global_compiler_lock:
        config.reload_config()
        # NUMBA_DISABLE_JIT is meant for the user's own code, and would break numba's `min`.
        was_disabled, config.DISABLE_JIT = config.DISABLE_JIT, False
        try:
            while unregistered:
                function = unregistered.pop()
                cpu_target.typing_context.insert_global(function, _Jitable(function))
            return machine_code(_with_entry(_lowered(layout[0], tuple(map(_type_of, layout[1:])))))
        finally:
            config.DISABLE_JIT = was_disabled


@cache
def _type_of(layout: Any) -> Any:
    if isinstance(layout, tuple):
        cls, *fields = layout[0], *map(_type_of, layout[1:])
        if len(set(fields)) > 1:
            return Record(fields, cls)
        return types.BaseTuple.from_types(fields, cls)  # these may be indexed by a variable
    if isinstance(layout, np.dtype):
        return Span(numba.from_dtype(layout))
    return types.int64 if layout == "int" else _Jitable(layout)


class _Jitable(types.Callable, types.Dummy):  # type: ignore[misc]
    """The type of one function, which is lowered anew for each list of argument types."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        super().__init__(function.__name__)

    @property
    def key(self) -> Any:
        return self.function

    def get_call_type(self, _context: Any, args: Any, keywords: Any) -> Any:
        parameters = inspect.signature(self.function)
        bound = parameters.bind(*args, **dict(keywords))
        bound.apply_defaults()
        kinds = (a if isinstance(a, types.Type) else numba.typeof(a) for a in bound.args)
        lowered = _lowered(self.function, tuple(map(types.unliteral, kinds)))
        return lowered.signature.replace(pysig=parameters)

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, _signature: Any) -> Any:
        return self.function


extending.register_model(_Jitable)(extending.models.OpaqueModel)


class _Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [each for each in manager.passes if each[0] not in _NEEDLESS_PASSES]
        manager.finalize()
        return [manager]


class _Library(codegen.CPUCodeLibrary):  # type: ignore[misc]
    """One function's code, without what it calls."""

    def add_llvm_module(self, module: Any) -> None:
        options = llvm.create_pipeline_tuning_options()
        manager = llvm.create_new_module_pass_manager()
        manager.add_sroa_pass()  # these two shrink what is about to be inlined many times
        manager.add_simplify_cfg_pass()
        manager.run(module, llvm.create_pass_builder(self._codegen._tm, options))
        self._final_module.link_in(module)

    def finalize(self) -> None:
        self._finalized = True


@cache
def _lowered(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    context, flags = cpu_target.target_context, compiler.Flags()
    cpu_target.options.parse_as_flags(flags, OPTIONS | {"nopython": True})
    flags.no_compile = flags.no_cpython_wrapper = True
    library = _Library(context.codegen(), function.__name__)
    pipeline = _Pipeline(cpu_target.typing_context, context, library, arguments, None, flags, {})
    result = pipeline.compile_extra(function)
    context.insert_user_function(function, result.fndesc, [library])
    return result


def _with_entry(kernel: Any) -> Any:
    """One module with the kernel, all that it calls, and the function that C can call."""
    context, signature = kernel.target_context, kernel.signature
    source = context.create_module("kernel")
    entry = ir.Function(source, ir.FunctionType(WORD, [WORD.as_pointer()]), "entry")
    (table,) = entry.args
    table.attributes.dereferenceable = 8 * sum(map(slots, signature.args))
    table.attributes.align = 8
    builder = ir.IRBuilder(entry.append_basic_block())
    arguments = read_fields(context, builder, signature.args, table)
    status, value = context.call_internal_no_propagate(builder, kernel.fndesc, signature, arguments)
    with builder.if_then(status.is_error):
        builder.call(ir.Function(source, ir.FunctionType(ir.VoidType(), []), "exceptions"), [])
    builder.ret(context.cast(builder, value, signature.return_type, types.int64))

    module, libraries = llvm.parse_assembly(str(source)), [kernel.library]
    for library in libraries:
        module.link_in(library._get_module_for_linking(), preserve=True)
        libraries += {each: 0 for each in library._linking_libraries if each not in libraries}
    return module
