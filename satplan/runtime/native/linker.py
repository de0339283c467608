"""From machine code to a function that this process can call.

Loading LLVM for that takes longer than most searches. On x86-64 Linux the compiler therefore writes
an image: code that runs wherever it lies. Elsewhere it writes an object file, which LLVM links.
"""

import ctypes
import mmap
import platform
import struct
import sys
from collections.abc import Callable

Entry = Callable[[int], int]
"""Takes the address of a table with a length and an address, or a value, for each argument."""

PLATFORM = sys.platform, platform.machine(), struct.calcsize("P")
USES_IMAGES = PLATFORM == ("linux", "x86_64", 8)

_ENTRY_TYPE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)


def link(code: bytes) -> Entry:
    address, owner = _map_image(code) if USES_IMAGES else _link_object(code)
    entry = _ENTRY_TYPE(address)
    entry.__dict__["owner"] = owner  # of the memory
    return entry


def preload() -> None:
    """Do now the slow part of the first `link`, during which no other thread can run."""
    if not USES_IMAGES:
        import llvmlite.binding  # noqa: F401


def linking_seconds() -> float:
    """About what the next `link` would take, if that is worth a thought."""
    return 0.0 if USES_IMAGES else 0.001 if "llvmlite.binding" in sys.modules else 0.025


def _map_image(image: bytes) -> tuple[int, object]:
    """A line names the C functions that the code calls. It expects their addresses at its end."""
    names, _, code = image.partition(b"\n")
    libc = ctypes.CDLL(None, use_errno=True)
    code += b"".join(bytes(libc[name]) for name in names.decode().split())
    pages = mmap.mmap(-1, len(code), access=mmap.ACCESS_COPY)
    pages.write(code)
    address = ctypes.addressof(ctypes.c_char.from_buffer(pages))
    size = ctypes.c_size_t(len(code))
    if libc.mprotect(ctypes.c_void_p(address), size, mmap.PROT_READ | mmap.PROT_EXEC):
        raise OSError(ctypes.get_errno(), "this system does not let satplan load machine code")
    return address, pages


def _link_object(code: bytes) -> tuple[int, object]:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine.get_function_address("entry"), engine
