"""What tells one kernel's machine code from another's. No source file is read: a frozen program
has none."""

from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, source_hash
from types import CodeType, FunctionType, ModuleType
from typing import Any

from satplan.rows import Rows
from satplan.runtime.native import linker


def describe(layout: tuple[Any, ...]) -> bytes:
    """All that shapes the code: the layout, every function and constant that it reaches, and our
    part of the compiler. No feature of this processor does."""
    return _flattened([layout, Rows.row, linker.PLATFORM, linker.USES_IMAGES, _compiler()])


def digest(description: bytes) -> str:
    return source_hash(description).hex()  # it depends on the version of the bytecode too


@cache
def library_versions() -> str:
    """A digest of the versions of numba and llvmlite, which are too slow to import for it."""
    return digest(_flattened([_code_of(name, "_version") for name in ("numba", "llvmlite")]))


@cache
def _compiler() -> bytes:
    modules = ("compiler", "data_types", "back_end")
    return source_hash(_flattened([_code_of("satplan.runtime.native", name) for name in modules]))


def _code_of(package: str, module: str) -> CodeType | None:
    """Without running the package or the module. A frozen program may have left them out."""
    name, parent = f"{package}.{module}", find_spec(package)
    spec: Any = parent and PathFinder.find_spec(name, parent.submodule_search_locations)
    return spec.loader.get_code(name) if spec else None


def _flattened(things: list[Any]) -> bytes:
    parts: list[Any] = []
    seen: dict[FunctionType, int] = {}
    while things:
        thing = things.pop()
        if isinstance(thing, tuple):
            parts.append(len(thing))
            things += thing
        elif isinstance(thing, FunctionType):
            if thing not in seen:
                seen[thing] = len(seen)
                things += thing.__code__, thing.__defaults__, _used_by(thing)
            parts.append((thing.__name__, seen[thing]))
        elif isinstance(thing, CodeType):
            parts.append((source_hash(thing.co_code), thing.co_names))
            things.append(thing.co_consts)
        elif isinstance(thing, type):
            parts.append((thing.__name__, getattr(thing, "_fields", None)))
        elif hasattr(thing, "tobytes"):
            parts.append((thing.dtype.str, thing.tobytes()))
        elif not (callable(thing) or isinstance(thing, ModuleType)):
            parts.append(getattr(thing, "str", thing))  # a dtype's repr is slow
    return repr(parts).encode()


def _used_by(function: FunctionType) -> tuple[Any, ...]:
    names, scope = function.__code__.co_names, function.__globals__
    used = [scope[name] for name in names if name in scope]
    modules = [vars(module) for module in used if isinstance(module, ModuleType)]
    used += [module[name] for module in modules for name in names if name in module]
    return (*used, *(cell.cell_contents for cell in function.__closure__ or ()))
