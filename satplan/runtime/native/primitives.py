"""What kernels are written with."""

import mmap
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

_Function = TypeVar("_Function", bound=Callable[..., Any])

_marked: set[Callable[..., Any]] = set()
unregistered: list[Callable[..., Any]] = []
"""The jitable functions that numba has not been told of yet."""


def jitable(function: _Function) -> _Function:
    """Mark a function that kernels call."""
    if function not in _marked:
        _marked.add(function)
        unregistered.append(function)
    return function


@jitable
def bit(index: int) -> int:
    """Bit `index % 64` of a signed 64-bit word."""
    return 1 << (index & 63) if index & 63 < 63 else -1 << 63


@jitable
def fill(array: NDArray[Any], value: int) -> None:
    for i in range(len(array)):
        array[i] = value


@jitable
def copy(source: NDArray[Any], target: NDArray[Any]) -> None:
    """To the front of `target`, from the first item on."""
    for i in range(len(source)):
        target[i] = source[i]


@jitable
def equal(items: NDArray[Any], other: NDArray[Any]) -> bool:
    """Whether `other`, which is no shorter, begins with these items."""
    i = 0
    while i < len(items) and items[i] == other[i]:
        i += 1
    return i == len(items)


def lowest_bit(word: int) -> int:
    """The index of the lowest set bit. It compiles to one instruction."""
    return (word & -word).bit_length() - 1


def prefetch(array: NDArray[Any], index: int) -> None:
    """Start loading an item into the cache. It compiles to one instruction."""


def reserve(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """A large array of zeros, of which only the pages that get written take memory or time.

    numpy's own would be backed by huge pages, which are cleared two megabytes at a time.
    """
    pages = mmap.mmap(-1, max(1, size) * np.dtype(dtype).itemsize, access=mmap.ACCESS_COPY)
    return np.frombuffer(pages, dtype, size)
