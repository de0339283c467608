"""Kernels: Python functions that run interpreted at first, and as machine code once it pays.

numba compiles a kernel and its object code is cached. Later runs link that code with llvmlite and
call it through ctypes. They never import numba, which costs more than most searches; a call
costs well under a microsecond, however many arrays it passes; and it releases the GIL.

A kernel
- takes ints, contiguous one-dimensional arrays, `@jitable` functions and NamedTuples of these;
- returns an int, raises nothing and allocates nothing: callers pass scratch arrays;
- uses arrays only by `len` and by indexing single items, as they are memoryviews when interpreted;
- keeps integers within the signed range of the array that stores them, and calls only `@jitable`s.
"""

import ctypes
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

from satplan.errors import InputError
from satplan.files import write_atomically

PATIENCE = 0.5
"""Seconds for which a kernel is interpreted before the compiler is worth waiting for."""

_STEPS_PER_SECOND = 4_000_000
"""About how many inner-loop steps the interpreter does."""

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Params = ParamSpec("_Params")
_Entry = Callable[[int, int], int]
_ENTRY_TYPE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p)

_unregistered: list[Callable[..., Any]] = []
_compiler_lock = threading.Lock()
_linker_lock = threading.Lock()


def jitable(function: _Function) -> _Function:
    """Mark a function that kernels call."""
    _unregistered.append(function)
    return function


@jitable
def bit(index: int) -> int:
    """Bit `index % 64` of a signed 64-bit word."""
    return 1 << (index & 63) if index & 63 < 63 else -1 << 63


def lowest_bit(word: int) -> int:
    """The index of the lowest set bit. Kernels may call it: it compiles to one instruction."""
    return (word & -word).bit_length() - 1


class Kernel(Generic[_Params]):
    """Decorates the entry point of a kernel. Each layout of arguments is compiled separately."""

    def __init__(self, function: Callable[_Params, int]) -> None:
        self.function = jitable(function)
        self.__doc__ = function.__doc__
        self._variants: dict[str, _Variant] = {}

    def __call__(self, *args: _Params.args, **kwargs: _Params.kwargs) -> int:
        return self.bind(*args, **kwargs).run()

    def bind(self, *args: _Params.args, **_: _Params.kwargs) -> "Call":
        """Fix the (positional) arguments. Arrays are shared, so their content may change."""
        leaves: list[Any] = []
        names: dict[str, Any] = {}
        source = _spell_call(self.function, args, leaves, names)
        if source not in self._variants:
            self._variants[source] = _Variant(self.function.__name__, source, names)
        return Call(self._variants[source], self.function, args, leaves)


class Call:
    """A kernel with its arguments, to be run any number of times."""

    run: Callable[[], int]

    def __init__(
        self, variant: "_Variant", function: Callable[..., int], args: Any, leaves: list[Any]
    ) -> None:
        self._variant = variant
        self._function = function
        self._args = args
        arrays = [leaf if isinstance(leaf, np.ndarray) else None for leaf in leaves]
        addresses = [0 if array is None else array.ctypes.data for array in arrays]
        numbers = [len(leaf) if isinstance(leaf, np.ndarray) else int(leaf) for leaf in leaves]
        self._addresses = (ctypes.c_void_p * len(leaves))(*addresses)
        self._numbers = (ctypes.c_int64 * len(leaves))(*numbers)
        self._views: Any = None
        self.run = self._interpret
        if variant.entry is not None:
            self.compile()

    @property
    def is_compiled(self) -> bool:
        return self._variant.entry is not None

    def compile(self) -> "Call":
        """Switch to machine code now, from the cache if it is there. Any thread may call this."""
        tables = ctypes.addressof(self._addresses), ctypes.addressof(self._numbers)
        run = partial(self._variant.compile(), *tables)
        run.__dict__["keep_alive"] = self._args, self._addresses, self._numbers
        self.run = run
        return self

    def sized(self, work: int) -> "Call":
        """Say about how many inner-loop steps are coming, so that a long run is compiled first."""
        seconds = work / _STEPS_PER_SECOND
        if seconds > PATIENCE or (seconds > _linking_seconds() and self._variant.is_cached):
            self.compile()
        return self

    def interpret(self) -> int:
        """Run once in the interpreter. Unlike `run`, this never waits for the compiler."""
        if self._views is None:
            self._views = [_interpreted(arg) for arg in self._args]
        return int(self._function(*self._views))

    def _interpret(self) -> int:
        variant = self._variant
        linking_pays = variant.seconds > _linking_seconds() and variant.is_cached
        if variant.entry is not None or linking_pays or variant.seconds > PATIENCE:
            return self.compile().run()
        start = time.perf_counter()
        result = self.interpret()
        variant.seconds += time.perf_counter() - start
        return result


def _linking_seconds() -> float:
    """Cached code is not free either, and least of all the first, which loads LLVM."""
    return 0.001 if "llvmlite.binding" in sys.modules else 0.025


def _interpreted(value: Any) -> Any:
    """Memoryviews index several times faster than arrays, and yield ints that cannot wrap."""
    if isinstance(value, np.ndarray):
        return value.data
    if isinstance(value, tuple):
        return type(value)(*map(_interpreted, value))
    return value if callable(value) else int(value)


def _spell_call(target: Any, args: Any, leaves: list[Any], names: dict[str, Any]) -> str:
    """Source that calls `target`, rebuilding its arguments from tables of addresses and numbers."""

    def name(thing: Any) -> str:
        spelled = f"{thing.__module__}_{thing.__name__}".replace(".", "_")
        names[spelled] = thing
        return spelled

    def spell(value: Any) -> str:
        if isinstance(value, tuple):
            return _spell_call(type(value), value, leaves, names)
        if callable(value):
            return name(value)
        index = len(leaves)
        leaves.append(value)
        if not isinstance(value, np.ndarray):
            return f"numbers[{index}]"
        if value.ndim != 1 or not value.flags.c_contiguous:
            raise TypeError("kernels take contiguous one-dimensional arrays")
        return f"carray(addresses[{index}], numbers[{index}], np.{value.dtype.type.__name__})"

    return f"{name(target)}({', '.join(map(spell, args))})"


class _Variant:
    """The machine code of one kernel for one layout of arguments."""

    def __init__(self, name: str, source: str, names: dict[str, Any]) -> None:
        self.entry: _Entry | None = None
        self.seconds = 0.0
        self._name = name
        self._source = source
        self._names = names
        self._path: Path | None = None

    @property
    def path(self) -> Path:
        if self._path is None:
            from hashlib import sha256

            digest = sha256(self._source.encode())
            for file in sorted(set(_source_files(self._names.values(), set()))):
                digest.update(Path(file).read_bytes())
            self._path = cache_folder() / f"{self._name}-{digest.hexdigest()[:24]}.o"
        return self._path

    @property
    def is_cached(self) -> bool:
        return self.path.exists()

    def compile(self) -> _Entry:
        if self.entry is None:
            self.entry = self._link_cached() or self._link_fresh()
        return self.entry

    def _link_cached(self) -> _Entry | None:
        from zlib import decompress, error

        try:
            return _link(decompress(self.path.read_bytes()))  # zlib's checksum catches damage
        except (OSError, error):
            return None

    def _link_fresh(self) -> _Entry:
        from zlib import compress

        with _compiler_lock:
            if entry := self._link_cached():
                return entry
            code = _compile(self._source, self._names)
            with suppress(OSError, InputError):  # without a cache, the next run compiles again
                self.path.parent.mkdir(parents=True, exist_ok=True)
                with write_atomically(self.path) as file:
                    file.write(compress(code))
        return _link(code)


def _source_files(things: Any, seen: set[int]) -> Iterator[str]:
    """The files of the functions that a kernel can reach: a change in any of them recompiles it."""
    yield __file__
    for thing in things:
        if id(thing) not in seen and hasattr(thing, "__code__"):
            seen.add(id(thing))
            yield thing.__code__.co_filename
            used = [thing.__globals__.get(name) for name in thing.__code__.co_names]
            yield from _source_files(used, seen)


@cache
def cache_folder() -> Path:
    """Where machine code is kept. Code is specific to the processor's features."""
    from zlib import crc32

    from numpy._core._multiarray_umath import __cpu_features__

    if not (root := os.environ.get("SATPLAN_CACHE_DIR")):
        from platformdirs import user_cache_dir

        root = user_cache_dir("satplan")
    return Path(root) / f"{sys.platform}-{crc32(repr(__cpu_features__).encode()):08x}"


def _target_machine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_default_triple().create_target_machine(
        cpu=llvm.get_host_cpu_name(),
        features=llvm.get_host_cpu_features().flatten(),
        opt=3,
        jit=True,
    )


@cache
def _register_intrinsics() -> None:
    from numba.cpython.unsafe.numbers import trailing_zeros
    from numba.extending import overload

    overload(lowest_bit, strict=False)(lambda word: lambda word: trailing_zeros(word))


def _compile(source: str, names: dict[str, Any]) -> bytes:
    import llvmlite.binding as llvm
    import numba
    from numba.extending import register_jitable

    # Without numba's runtime there is no reference counting, and nothing to link against.
    options = {"_nrt": False, "error_model": "numpy"}
    _register_intrinsics()
    while _unregistered:
        register_jitable(no_cfunc_wrapper=True, forceinline=True, **options)(_unregistered.pop())
    scope = {**names, "carray": numba.carray, "np": np, "__name__": __name__}
    exec(f"def entry(addresses, numbers): return {source}", scope)
    signature = numba.int64(
        numba.types.CPointer(numba.types.voidptr), numba.types.CPointer(numba.int64)
    )
    compiled = numba.cfunc(signature, error_model="numpy")(scope["entry"])
    module = llvm.parse_assembly(compiled.inspect_llvm())
    module.get_function(compiled.native_name).name = "entry"
    for function in module.functions:
        if not function.is_declaration and function.name != "entry":
            function.linkage = "internal"
    machine = _target_machine()
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    passes.getModulePassManager().run(module, passes)
    needed = [
        f.name for f in module.functions if f.is_declaration and not f.name.startswith("llvm.")
    ]
    if needed:
        raise TypeError(f"a kernel may neither raise nor allocate, but this one needs {needed}")
    return bytes(machine.emit_object(module))


def _link(code: bytes) -> _Entry:
    import llvmlite.binding as llvm

    with _linker_lock:
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        engine.finalize_object()
        entry = _ENTRY_TYPE(engine.get_function_address("entry"))
    entry.__dict__["engine"] = engine  # the code lives as long as its engine
    return entry
