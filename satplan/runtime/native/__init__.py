"""Kernels: Python functions that run as machine code, or interpreted until compiling them pays.

numba compiles the kernels when satplan is installed, and any that is missing when it is needed.
Runs call that code through ctypes. They never import numba, which costs more than most searches;
a call costs well under a microsecond, however many arrays it passes; and it releases the GIL.

A kernel
- takes ints, contiguous one-dimensional arrays, `@jitable` functions and NamedTuples of these;
- returns an int, raises nothing and allocates nothing: callers pass scratch arrays;
- uses arrays only by `len`, `for`, indices, slices without a step, and `Rows.row`;
- keeps indices and slices between 0 and the length, which machine code does not check;
- keeps integers within the signed range of the array that stores them, and calls only `@jitable`s.
"""

import ctypes
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, Generic, ParamSpec

import numpy as np

from satplan import tuning
from satplan.runtime.native.linker import linking_seconds
from satplan.runtime.native.machine_code import MachineCode
from satplan.runtime.native.primitives import bit as bit
from satplan.runtime.native.primitives import copy as copy
from satplan.runtime.native.primitives import equal as equal
from satplan.runtime.native.primitives import fill as fill
from satplan.runtime.native.primitives import jitable as jitable
from satplan.runtime.native.primitives import lowest_bit as lowest_bit
from satplan.runtime.native.primitives import prefetch as prefetch
from satplan.runtime.native.primitives import reserve as reserve

_Params = ParamSpec("_Params")
_is_eager = ContextVar("is_eager", default=False)
_on_compile: ContextVar[Callable[[bool], None]] = ContextVar("on_compile", default=lambda _: None)
_seconds_this_job: dict[MachineCode, float] = {}
_seconds_ever: dict[MachineCode, float] = {}

ever_bound: list[MachineCode] = []
"""One for each kernel and layout that this process has used."""


@contextmanager
def compiling_at_once() -> Iterator[None]:
    """Within this block, each kernel is compiled as soon as it is bound."""
    token = _is_eager.set(True)
    try:
        yield
    finally:
        _is_eager.reset(token)


@contextmanager
def one_job(on_compile: Callable[[bool], None]) -> Iterator[None]:
    """Renew the patience, so that the hundredth tiny problem does not wait for the compiler.

    `on_compile` hears when this thread starts to wait for the compiler, and when it stops.
    """
    _seconds_this_job.clear()
    token = _on_compile.set(on_compile)
    try:
        yield
    finally:
        _on_compile.reset(token)


class Kernel(Generic[_Params]):
    """Decorates the entry point of a kernel. Each layout of arguments is compiled separately."""

    def __init__(self, function: Callable[_Params, int]) -> None:
        self.function = jitable(function)
        self.__doc__ = function.__doc__
        self._by_layout: dict[tuple[Any, ...], MachineCode] = {}

    def __call__(self, *args: _Params.args, **kwargs: _Params.kwargs) -> int:
        return self.bind(*args, **kwargs).run()

    def bind(self, *args: _Params.args, **_: _Params.kwargs) -> "Call":
        """Fix the (positional) arguments. Arrays are shared, so their content may change."""
        leaves: list[Any] = []
        layout = (self.function, *_layouts(args, leaves))
        if layout not in self._by_layout:
            self._by_layout[layout] = MachineCode(layout)
            ever_bound.append(self._by_layout[layout])
        return Call(self._by_layout[layout], self.function, args, leaves)


def _layouts(values: Any, leaves: list[Any]) -> list[Any]:
    """Describe the values as `MachineCode` expects, and collect their arrays and numbers."""
    layouts: list[Any] = []
    for value in values:
        if isinstance(value, np.ndarray):
            if value.ndim != 1 or not value.flags.c_contiguous:
                raise TypeError("kernels take contiguous one-dimensional arrays")
            leaves.append(value)
            layouts.append(value.dtype)
        elif isinstance(value, tuple):
            layouts.append((type(value), *_layouts(value, leaves)))
        elif callable(value):
            layouts.append(value)
        else:
            leaves.append(int(value))
            layouts.append("int")
    return layouts


class Call:
    """A kernel with its arguments, to be run any number of times."""

    def __init__(
        self, code: MachineCode, function: Callable[..., int], args: Any, leaves: list[Any]
    ) -> None:
        self._code = code
        self._function = function
        self._args = args
        self._leaves = leaves
        self._views: Any = None
        if _is_eager.get() or self.is_ready():
            self.compile()

    def run(self) -> int:
        """Once compiled, the machine code itself takes the place of this method."""
        code = self._code
        spent, ever = _seconds_this_job.get(code, 0.0), _seconds_ever.get(code, 0.0)
        if spent > tuning.PATIENCE or self.is_ready(ever):
            return self.compile().run()
        start = time.perf_counter()
        result = self.interpret()
        took = time.perf_counter() - start
        _seconds_this_job[code], _seconds_ever[code] = spent + took, ever + took
        if ever < tuning.LONG_SERVICE <= ever + took:
            threading.Thread(target=code.load, name="satplan compiler").start()
        return result

    @property
    def is_compiled(self) -> bool:
        return self._code.entry is not None

    @property
    def is_cached(self) -> bool:
        """Whether `compile` would only have to link."""
        return self._code.is_cached

    def is_ready(self, seconds: float = 0.0) -> bool:
        """Whether there is machine code, and it can be had within about that time."""
        return self.is_compiled or (seconds >= linking_seconds() and self.is_cached)

    def compile(self) -> "Call":
        """Switch to machine code now, from the cache if it is there. Any thread may call this."""
        slots: list[int] = []
        for leaf in self._leaves:
            slots += (leaf, 0) if isinstance(leaf, int) else (len(leaf), leaf.ctypes.data)
        table = (ctypes.c_int64 * len(slots))(*slots)
        if not self.is_cached:
            _on_compile.get()(True)
            self._code.load()
            _on_compile.get()(False)
        run = partial(self._code.load(), ctypes.addressof(table))
        run.__dict__["keep_alive"] = self._leaves, table
        self.__dict__["run"] = run
        return self

    def sized(self, work: int) -> "Call":
        """Say about how many inner-loop steps are coming, so that a long run is compiled first."""
        seconds = work / tuning.INTERPRETER_SPEED
        if not self.is_compiled and (seconds > tuning.PATIENCE or self.is_ready(seconds)):
            self.compile()
        return self

    def interpret(self) -> int:
        """Run once in the interpreter. Unlike `run`, this never waits for the compiler."""
        if self._views is None:
            self._views = [_interpreted(arg) for arg in self._args]
        return int(self._function(*self._views))


def _interpreted(value: Any) -> Any:
    """Memoryviews index several times faster than arrays, and yield ints that cannot wrap."""
    if isinstance(value, np.ndarray):
        return value.data
    if isinstance(value, tuple):
        return type(value)(*map(_interpreted, value))
    return value if callable(value) else int(value)
