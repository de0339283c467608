"""A kernel's machine code: its place in the cache on disk, and linking it into this process."""

import ctypes
import os
import sys
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from satplan.errors import InputError
from satplan.rows import Rows
from satplan.runtime.files import write_atomically

Entry = Callable[[int], int]
"""Takes the address of a table with a length and an address, or a value, for each argument."""

_ENTRY_TYPE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)
_compiler_lock = threading.Lock()
_linker_lock = threading.Lock()


class MachineCode:
    """A layout is a dtype, "int", a function, or a tuple: a callable and its arguments' layouts."""

    def __init__(self, layout: tuple[Any, ...]) -> None:
        self._layout = layout
        self.entry: Entry | None = None

    @cached_property
    def path(self) -> Path:
        from hashlib import blake2b

        parts = list(_fingerprint((self._layout, Rows.row), set()))
        digest = blake2b(repr(parts).encode(), digest_size=12)
        digest.update(Path(__file__).with_name("compiler.py").read_bytes())
        return cache_folder() / f"{self._layout[0].__name__}-{digest.hexdigest()}.o"

    @property
    def is_cached(self) -> bool:
        return self.path.exists()

    def load(self) -> Entry:
        if self.entry is None:
            self.entry = _link(self._read() or self._compile())
        return self.entry

    def _read(self) -> bytes | None:
        try:
            return zlib.decompress(self.path.read_bytes())  # its checksum catches damage
        except (OSError, zlib.error):
            return None

    def _compile(self) -> bytes:
        from satplan.runtime.native.compiler import object_code

        with _compiler_lock:
            code = self._read() or object_code(self._layout, _target_machine())
            with suppress(OSError, InputError):  # without a cache, the next run compiles again
                self.path.parent.mkdir(parents=True, exist_ok=True)
                with write_atomically(self.path) as file:
                    file.write(zlib.compress(code))
        return code


def _fingerprint(thing: Any, seen: set[Any]) -> Iterator[Any]:
    """All that shapes the machine code: the layout, and every function and constant it reaches."""
    if isinstance(thing, tuple):
        yield len(thing)
        for part in thing:
            yield from _fingerprint(part, seen)
    elif isinstance(thing, FunctionType):
        yield thing.__name__
        if thing not in seen:
            seen.add(thing)
            code = thing.__code__
            yield code.co_code, code.co_consts, code.co_names, thing.__defaults__
            used = [thing.__globals__.get(name) for name in code.co_names]
            modules = [vars(module) for module in used if isinstance(module, ModuleType)]
            used += [module.get(name) for module in modules for name in code.co_names]
            yield from _fingerprint(tuple(used), seen)
    elif isinstance(thing, type):
        yield thing.__name__, getattr(thing, "_fields", None)
    elif hasattr(thing, "tobytes"):
        yield thing.dtype.str, thing.tobytes()
    elif not (callable(thing) or isinstance(thing, ModuleType)):
        yield thing


@cache
def cache_folder() -> Path:
    """Where machine code is kept. It is specific to the processor's features."""
    from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

    if not (root := os.environ.get("SATPLAN_CACHE_DIR")):
        from platformdirs import user_cache_dir

        root = user_cache_dir("satplan")
    return Path(root) / f"{sys.platform}-{zlib.crc32(repr(__cpu_features__).encode()):08x}"


def _target_machine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_default_triple().create_target_machine(
        cpu=llvm.get_host_cpu_name(), features=llvm.get_host_cpu_features().flatten(), jit=True
    )


def _link(code: bytes) -> Entry:
    import llvmlite.binding as llvm

    with _linker_lock:
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        engine.finalize_object()
        entry = _ENTRY_TYPE(engine.get_function_address("entry"))
    entry.__dict__["engine"] = engine  # the code lives as long as its engine
    return entry
