"""Finding the kernels to compile, by putting small problems through every part that has any.

Each module here covers one area, and lists in `PARTS` functions that take no argument. Between them
they must bind every kernel of that area, with every layout of arguments that real runs use. They
must be quick when interpreted. Their clock counts work, so a busy machine binds the same layouts.
"""

import gc
import pickle
from collections.abc import Callable, Iterator
from importlib import import_module
from math import inf
from pathlib import Path
from pkgutil import iter_modules

from satplan import tuning
from satplan.errors import InputError
from satplan.runtime import native
from satplan.runtime.choices import Choices, choosing
from satplan.runtime.native.fingerprint import describe
from satplan.runtime.native.machine_code import MachineCode, cache_folder, store
from satplan.runtime.workers import Channel


def parts() -> Iterator[Callable[[], None]]:
    for module in iter_modules(__path__):
        for part in getattr(import_module(f"{__name__}.{module.name}"), "PARTS", ()):
            yield choosing(Choices(ticks=0))(part)


def send_layouts(channel: Channel) -> None:
    """After each part, the new layouts: each with the size of its source, and its name."""
    tuning.PATIENCE = tuning.LONG_SERVICE = tuning.GOAP_PATIENCE = inf  # it only lists them
    sent, failures = 0, []
    for part in parts():
        try:
            part()
        except Exception as error:  # the other areas still get their kernels
            failures.append(error)
        new, sent = native.ever_bound[sent:], len(native.ever_bound)
        channel.send([(len(describe(code.layout)), code.name, _pickled(code)) for code in new])
    if failures:
        raise failures[0]


def compile_layout(pickled: bytes, folder: Path | None, channel: Channel) -> None:
    gc.set_threshold(200_000)  # numba makes many objects and little garbage
    module, name, arguments = pickle.loads(pickled)
    kernel = getattr(import_module(module), name)
    code = MachineCode((getattr(kernel, "function", kernel), *arguments))
    compiled = code.code()
    if folder is not None:
        store(compiled, folder / code.name)
    elif not MachineCode(code.layout).is_cached:
        raise InputError("cannot write to the cache; set SATPLAN_CACHE_DIR", str(cache_folder()))


def _pickled(code: MachineCode) -> bytes:
    """pickle would look the function up by its name, and find the `Kernel` in its place."""
    function, *arguments = code.layout
    return pickle.dumps((function.__module__, function.__name__, arguments))
