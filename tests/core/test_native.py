import math
import os
from typing import NamedTuple

import numpy as np
import pytest

from satplan import tuning
from satplan.rows import Rows
from satplan.runtime.native import (
    Kernel,
    bit,
    copy,
    equal,
    fill,
    jitable,
    linker,
    lowest_bit,
    machine_code,
)
from tests.support.scripts import python


class Words(NamedTuple):
    words: np.ndarray
    found: np.ndarray


@jitable
def square(value):
    return value * value


def sum_of_bits(data, weigh, offset):
    total = offset
    for i in range(len(data.words)):
        word = data.words[i]
        while word:
            index = lowest_bit(word)
            word ^= bit(index)
            data.found[index] = True
            total += weigh(index)
    return total


def bind(kernel):
    data = Words(np.array([-(2**63) + 5, 2], np.int64), np.zeros(64, bool))
    return kernel.bind(data, square, 100), data.found


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(machine_code, "cache_folder", lambda: tmp_path)
    return tmp_path


def test_machine_code_matches_the_interpreter_and_survives_a_damaged_cache(empty_cache):
    expected = 100 + 0 + 4 + 63**2 + 1
    assert bind(Kernel(sum_of_bits))[0].interpret() == expected
    for damage in (lambda code: code, lambda code: code[:-20], lambda code: code):
        call, found = bind(Kernel(sum_of_bits))
        assert call.compile().run() == expected
        assert np.flatnonzero(found).tolist() == [0, 1, 2, 63]
        (cached,) = empty_cache.iterdir()
        cached.write_bytes(damage(cached.read_bytes()))


def slices_and_rows(rows, out):
    fill(out[1:], -1)
    copy(rows.row(2), out[2:])
    for index in range(3):
        for place, item in enumerate(rows.row(index)):
            if item < 0:
                break
            out[0] += (place + 1) * item << 8
    out[1] = len(rows.row(1)) + 10 * len(out[3:][:2]) + 100 * len(out[2:])
    return equal(rows.row(2), out[2:]) + 2 * equal(rows.row(0), out[2:])


@pytest.mark.parametrize("run", [lambda call: call.interpret(), lambda call: call.compile().run()])
def test_slices_and_rows_are_the_same_interpreted_and_compiled(run):
    out = np.zeros(7, np.int64)
    assert run(Kernel(slices_and_rows).bind(Rows.of([[3, 2**30], [], [3, -4, 5]]), out)) == 1
    assert out.tolist() == [(3 + 2**31 + 3) << 8, 520, 3, -4, 5, -1, -1]


def test_strided_arrays_are_refused():
    with pytest.raises(TypeError, match="contiguous"):
        Kernel(sum_of_bits).bind(Words(np.arange(4)[::2], np.zeros(64, bool)), square, 0)


def constants_and_c_functions(cleared, out):
    fill(cleared, 0)
    for i in range(len(out)):
        out[i] = math.exp(out[i] * 0.25) + 1.5
    return min(len(cleared), len(out))


@pytest.mark.parametrize("uses_images", sorted({False, linker.USES_IMAGES}))
def test_both_linkers_find_constants_and_c_functions(uses_images, empty_cache, monkeypatch):
    monkeypatch.setattr(linker, "USES_IMAGES", uses_images)
    cleared, out = np.ones(1000, np.int32), np.arange(9.0)
    assert Kernel(constants_and_c_functions).bind(cleared, out).compile().run() == 9
    assert not cleared.any()
    assert out == pytest.approx(np.exp(np.arange(9) / 4) + 1.5)


class Inner(NamedTuple):
    weigh: object
    scale: int
    rows: Rows


class Outer(NamedTuple):
    first: int
    left: Inner
    right: Inner
    out: np.ndarray


@jitable
def weighed(inner, row, extra=1):
    weigh, scale, rows = inner
    return scale * weigh(rows.row(row)[0]) + extra


def nested_tuples(outer, last):
    for i in range(2):
        inner = outer.left if i else outer.right
        outer.out[i] = weighed(inner, 0) + weighed(inner, extra=1000, row=1)
    return outer.first - last


def test_each_field_of_a_nested_tuple_is_read_from_its_own_place(empty_cache):
    left, right = Inner(square, 2, Rows.of([[3], [4]])), Inner(square, -1, Rows.of([[5], [6]]))
    outer = Outer(70, left, right, np.zeros(2, np.int64))
    assert Kernel(nested_tuples).bind(outer, 8).compile().run() == 62
    assert outer.out.tolist() == [1001 - 25 - 36, 1001 + 2 * (9 + 16)]


def raises(value):
    if value:
        raise ValueError
    return 0


def test_a_kernel_that_raises_is_refused():
    with pytest.raises(TypeError, match="neither raise nor allocate"):
        Kernel(raises).bind(0).compile()


def tuned(value):
    return square(value) + tuning.SWAPS


@pytest.mark.parametrize(
    "change",
    [
        (tuning, "SWAPS", -1),
        (square, "__code__", raises.__code__),
        (linker, "PLATFORM", ("linux", "riscv64", 8)),
    ],
)
def test_code_is_filed_under_all_that_shapes_it(change, monkeypatch):
    before = machine_code.MachineCode((tuned, "int")).name
    assert machine_code.MachineCode((tuned, "int")).name == before
    monkeypatch.setattr(*change)
    assert machine_code.MachineCode((tuned, "int")).name != before


@pytest.mark.parametrize("library", ["numba", "llvmlite"])
def test_another_version_of_the_compiler_has_another_cache(library, tmp_path):
    (tmp_path / library).mkdir()
    (tmp_path / library / "__init__.py").touch()
    (tmp_path / library / "_version.py").write_text("version = '99'")
    script = "from satplan.runtime.native.machine_code import cache_folder; print(cache_folder())"
    assert python(script) == f"{machine_code.cache_folder()}\n"
    assert python(script, PYTHONPATH=tmp_path) != f"{machine_code.cache_folder()}\n"


FORK = """
import os, signal, sys, threading, time
from satplan.runtime.native import Kernel

smaller, larger = Kernel(lambda a, b: min(a, b)), Kernel(lambda a, b: max(a, b))
threading.Thread(target=smaller.bind(1, 2).compile).start()
while "numba" not in sys.modules:
    time.sleep(0.001)
if not (child := os.fork()):
    signal.alarm(120)
    os._exit(larger.bind(3, 4).compile().run())
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_the_compiler_survives_a_fork_and_numbas_switch(tmp_path):
    quiet = "ignore::DeprecationWarning"  # of forking with threads
    assert (
        python(FORK, SATPLAN_CACHE_DIR=tmp_path, NUMBA_DISABLE_JIT=1, PYTHONWARNINGS=quiet) == "4\n"
    )
