"""How a game comes by its machine code."""

import compileall
import shutil
import time

import pytest

from satplan.goap import ActionPlanner
from satplan.runtime.native import linker, machine_code
from tests.support.scripts import ROOT, python

GAME = """
import sys, time
sys.path.insert(0, sys.argv[1])
from satplan import goap, tuning

tuning.GOAP_PATIENCE = 0
assert goap.__file__.startswith(sys.argv[1])
planner = goap.ActionPlanner([goap.Action(f"a{i}", {}, {f"c{i % 6}": True}) for i in range(12)])
goal = {f"c{i}": True for i in range(6)}
first = planner.plan({}, goal)
call = planner._build().workspaces.take().call
"""
GOES_ON = """
while not call.is_compiled:
    assert planner.plan({}, goal) == first
    time.sleep(0.05)
assert planner.plan({}, goal) == first
print(first.cost, *{"numba", "llvmlite.binding", "pysat", "ortools"} & sys.modules.keys())
"""
SLOW_COMPILER = """
def warm_up():
    import pathlib, time
    signal = pathlib.Path(__file__).with_name("game over")
    for _ in range(600):
        time.sleep(0.1 * (not signal.exists()))
    signal.unlink()
"""
LOADED = "6\n" if linker.USES_IMAGES else "6 llvmlite.binding\n"


@pytest.fixture
def unbuilt(tmp_path):
    skipped = shutil.ignore_patterns("built", "__pycache__")
    shutil.copytree(ROOT / "satplan", tmp_path / "game" / "satplan", ignore=skipped)
    return tmp_path / "game"


def test_a_game_gets_machine_code_without_loading_the_compiler(unbuilt, tmp_path):
    assert python(GAME + GOES_ON, unbuilt, SATPLAN_CACHE_DIR=tmp_path / "cache") == LOADED


def test_the_compiler_outlives_a_short_game(unbuilt, tmp_path):
    with (unbuilt / "satplan/goap/__init__.py").open("a") as source:
        source.write(SLOW_COMPILER)
    cache = tmp_path / "cache"
    assert python(GAME + "print(call.is_compiled)", unbuilt, SATPLAN_CACHE_DIR=cache) == "False\n"
    (signal := unbuilt / "satplan/goap/game over").touch()
    for _ in range(600):
        time.sleep(0.1 * signal.exists())
    assert not signal.exists()


def test_built_code_is_found_in_a_zip_file_without_sources(unbuilt, tmp_path):
    code = ActionPlanner()._build().workspaces.take().call._code
    machine_code.store(code.code(), unbuilt / "satplan/runtime/native/built" / code.name)
    compileall.compile_dir(unbuilt, quiet=1, legacy=True)
    for source in unbuilt.rglob("*.py"):
        source.unlink()
    archive, cache = shutil.make_archive(unbuilt, "zip", unbuilt), tmp_path / "cache"
    assert python(GAME + "goap.warm_up()" + GOES_ON, archive, SATPLAN_CACHE_DIR=cache) == LOADED
    assert not cache.exists()
