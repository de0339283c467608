"""Finding the kernels to compile, by putting small problems through every part that has any.

Each module here covers one area, and lists in `PARTS` functions that take no argument. Between them
they must bind every kernel of that area, with every layout of arguments that real runs use. They
must be quick when interpreted, and do the same whatever the clock says.
"""

from collections.abc import Callable
from importlib import import_module
from pkgutil import iter_modules

from satplan.runtime.native import compiling_at_once


def parts() -> list[Callable[[], None]]:
    modules = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
    return [part for module in modules for part in getattr(module, "PARTS", ())]


def warm_up_share(worker: int, workers: int, channel: object) -> None:
    with compiling_at_once():
        for part in parts()[worker::workers]:
            part()
