"""Kernels: Python functions that run interpreted at first, and as machine code once it pays.

numba compiles a kernel and its object code is cached. Later runs link that code with llvmlite and
call it through ctypes. They never import numba, which costs more than most searches; a call
costs well under a microsecond, however many arrays it passes; and it releases the GIL.

A kernel
- takes ints, contiguous one-dimensional arrays, `@jitable` functions and NamedTuples of these;
- returns an int, raises nothing and allocates nothing: callers pass scratch arrays;
- uses arrays only by `len` and by single indices from 0 up, which machine code does not check;
- keeps integers within the signed range of the array that stores them, and calls only `@jitable`s.
"""

from satplan.runtime.native.kernel import Call, Kernel, compiling_at_once, one_job
from satplan.runtime.native.primitives import bit, jitable, lowest_bit, prefetch, reserve

__all__ = [
    "Call",
    "Kernel",
    "bit",
    "compiling_at_once",
    "jitable",
    "lowest_bit",
    "one_job",
    "prefetch",
    "reserve",
]
