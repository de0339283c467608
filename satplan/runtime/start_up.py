"""Timing work without what a process does only once: importing modules and loading kernels."""

import sys
import threading
from collections.abc import Callable
from functools import cache, wraps
from time import perf_counter
from typing import Any, ParamSpec, TypeVar

_Params = ParamSpec("_Params")
_Value = TypeVar("_Value")


class _Spent(threading.local):
    seconds = 0.0


_spent = _Spent()


def start_up(function: Callable[_Params, _Value]) -> Callable[_Params, _Value]:
    """No `Stopwatch` of the calling thread counts this function's time."""

    @wraps(function)
    def uncounted(*args: _Params.args, **keywords: _Params.kwargs) -> _Value:
        before, start = _spent.seconds, perf_counter()
        try:
            return function(*args, **keywords)
        finally:
            _spent.seconds = before + perf_counter() - start  # with the calls inside it, once

    return uncounted


class Stopwatch:
    """For worker processes only, since it hooks into Python's imports."""

    def __init__(self) -> None:
        _watch_imports()
        self._start = perf_counter() - _spent.seconds

    def seconds(self) -> float:
        return perf_counter() - _spent.seconds - self._start


@cache
def _watch_imports() -> None:
    """Every import of a new module calls this function. No public hook sees an import end."""
    machinery: Any = sys.modules["_frozen_importlib"]
    machinery._find_and_load = start_up(machinery._find_and_load)
