"""Timing work without what a process does only once, such as loading a kernel."""

import threading
from collections.abc import Callable
from functools import wraps
from time import perf_counter
from typing import ParamSpec, TypeVar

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
    def __init__(self) -> None:
        self._start = perf_counter() - _spent.seconds

    def seconds(self) -> float:
        return perf_counter() - _spent.seconds - self._start
