"""A kernel's machine code: it comes with the package, or from the user's cache, or is compiled."""

import os
import threading
import zlib
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from satplan.errors import InputError
from satplan.runtime.files import write_atomically
from satplan.runtime.native.fingerprint import describe, digest, library_versions
from satplan.runtime.native.linker import Entry, link
from satplan.runtime.start_up import start_up

BUILT = Path(__file__).with_name("built")
"""Where an installation keeps the kernels that were compiled with it."""


class MachineCode:
    """A layout is a dtype, "int", a function, or a tuple: a callable and its arguments' layouts."""

    def __init__(self, layout: tuple[Any, ...]) -> None:
        self.layout = layout
        self.entry: Entry | None = None
        self._code = b""

    @cached_property
    @start_up
    def name(self) -> str:
        return f"{self.layout[0].__name__}-{digest(describe(self.layout))}.bin"

    @property
    def is_cached(self) -> bool:
        """Whether `load` would only have to link."""
        if not self._code and (code := _read(BUILT, self.name) or _read(cache_folder(), self.name)):
            self._code = code
        return bool(self._code)

    @start_up
    def load(self) -> Entry:
        if self.entry is None:
            self.entry = link(self.code())
        return self.entry

    def code(self) -> bytes:
        if not self.is_cached:
            with _compiler_lock():
                if not self.is_cached:
                    from satplan.runtime.native.compiler import compile_kernel

                    self._code = compile_kernel(self.layout)
                    with suppress(OSError, InputError):  # then the next run compiles again
                        store(self._code, cache_folder() / self.name)
        return self._code


def store(code: bytes, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as file:
        file.write(zlib.compress(code))


def _read(folder: Path, name: str) -> bytes | None:
    path = folder / name
    loader: Any = __spec__.loader  # it can also read from a zip file that holds the package
    try:
        stored = loader.get_data(str(path)) if folder == BUILT else path.read_bytes()
        return zlib.decompress(stored)  # its checksum catches damage
    except (OSError, zlib.error):
        return None


@cache
def cache_folder() -> Path:
    if not (root := os.environ.get("SATPLAN_CACHE_DIR")):
        from platformdirs import user_cache_dir

        root = user_cache_dir("satplan")
    return Path(root) / library_versions()


@cache
def _compiler_lock() -> threading.Lock:
    """A fork waits for it, since the child could never use a compiler that was halfway through.

    The last handler to be registered runs first. numba logs, so ours must run before logging's.
    """
    import logging  # noqa: F401

    lock = threading.Lock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
    return lock
