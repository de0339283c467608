import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

from satplan.rows import Rows
from satplan.runtime.native import Kernel, bit, copy, equal, fill, jitable, lowest_bit, machine_code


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


def test_machine_code_matches_the_interpreter_and_survives_a_damaged_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(machine_code, "cache_folder", lambda: tmp_path)
    expected = 100 + 0 + 4 + 63**2 + 1
    assert bind(Kernel(sum_of_bits))[0].interpret() == expected
    for damage in (lambda code: code, lambda code: code[:-20], lambda code: code):
        call, found = bind(Kernel(sum_of_bits))
        assert call.compile().run() == expected
        assert np.flatnonzero(found).tolist() == [0, 1, 2, 63]
        (cached,) = tmp_path.iterdir()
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


COVERAGE = """
import gc, importlib, pkgutil, satplan
from satplan.precompile import parts
from satplan.runtime.native import Kernel
from satplan import tuning
tuning.PATIENCE = tuning.LONG_SERVICE = 1e9
for module in pkgutil.walk_packages(satplan.__path__, "satplan.", onerror=id):
    if module.name.split(".")[1] not in ("__main__", "cli", "batch", "up", "goap"):
        importlib.import_module(module.name)
for part in parts():
    part()
unused = [k.function for k in gc.get_objects() if isinstance(k, Kernel) and not k._by_layout]
print(*(f"{f.__module__}.{f.__name__}" for f in unused), end="")
"""


def test_warming_up_reaches_every_kernel():
    run = subprocess.run([sys.executable, "-c", COVERAGE], capture_output=True, text=True)
    assert (run.stderr, run.stdout) == ("", "")
