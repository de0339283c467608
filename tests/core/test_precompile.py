"""An installation has the machine code that real runs ask for."""

import json

import pytest

from tests.support.scripts import python

PARTS = """
import json, math
from satplan import tuning
from satplan.precompile import parts
from satplan.runtime.native import Kernel, ever_bound

tuning.PATIENCE = tuning.LONG_SERVICE = tuning.GOAP_PATIENCE = math.inf
for part in parts():
    part()
built = ever_bound[:]
found = {"built": sorted(code.name for code in built)}
"""
EVERY_KERNEL = """
import gc, importlib, pickle, pkgutil, satplan
from satplan.precompile import _pickled

for module in pkgutil.walk_packages(satplan.__path__, "satplan.", onerror=id):
    if module.name.split(".")[1] not in ("__main__", "cli", "batch", "up", "distribution"):
        importlib.import_module(module.name)
kernels = {each.function for each in gc.get_objects() if isinstance(each, Kernel)}
found["unreached"] = [f.__name__ for f in kernels - {code.layout[0] for code in built}]
for code in built:
    module, name, _ = pickle.loads(_pickled(code))
    getattr(importlib.import_module(module), name)
"""
REAL_RUNS = """
from contextlib import suppress
from satplan import InputError, goap, load_problem
from satplan.commands.check import check_certificate
from satplan.commands.count import count_plans
from satplan.options import Query, Settings
from satplan.solving import solve_problem

tuning.BLIND_NODES = 5  # so that small problems get the heuristics of large ones
examples = ["sussman.toml", "dragon-boss.toml", "village-smith.toml"]
examples += [f"{name}/problem.pddl" for name in ("bakery", "dinner", "river-crossing")]
cases = ["conditional-toggle", "derived-self-support", "empty-goal", "state-dependent-price"]
paths = [f"encodings/{each}" for each in examples]
paths += [f"tests/cases/{each}/problem.pddl" for each in cases]
queries = [Query(), Query(objective="none"), Query(exactly=3), Query(at_most=2, objective="steps")]
for problem in map(load_problem, paths):
    for query in queries:
        for engine in ("auto", "astar"):
            with suppress(InputError):  # not every question fits every problem
                solve_problem(problem, query, Settings(engine, cross_check=True, jobs=1))
    with suppress(InputError):
        count_plans(problem, Query(at_most=3), Settings(), False, lambda _: None)
tower = load_problem("tests/certificates/stored/tower.toml")
for name in ("not-four", "tables", "landmarks", "prefixes"):
    check_certificate(tower, f"tests/certificates/stored/{name}.cert", None, None, lambda _: None)
for name in ("dragon-boss", "village-smith"):
    planner, start, goal = goap.load(f"encodings/{name}.toml")
    planner.plan(start, goal, budget=10)
found["missed"] = [code.layout[0].__name__ for code in ever_bound[len(built) :]]
"""
SLOW_MACHINE = """
import time

for name in ("perf_counter", "process_time", "thread_time", "monotonic"):
    setattr(time, name, lambda clock=getattr(time, name): slowness * clock())
from satplan.runtime.native.machine_code import MachineCode

MachineCode.is_cached = False
"""


def findings(*scripts):
    return json.loads(python("".join(scripts) + "print(json.dumps(found))"))


@pytest.fixture(scope="module")
def found():
    return findings(PARTS, EVERY_KERNEL, REAL_RUNS)


def test_every_kernel_is_built_with_each_layout_that_the_examples_need(found):
    assert (found["unreached"], found["missed"]) == ([], [])


@pytest.mark.parametrize("slowness", [15, 100])
def test_a_slow_machine_without_machine_code_builds_the_same(found, slowness):
    assert findings(f"{slowness = }", SLOW_MACHINE, PARTS)["built"] == found["built"]
