import subprocess
import sys

GAME = """
import sys, time
from satplan.goap import Action, ActionPlanner

def loaded():
    return {"numba", "llvmlite", "pysat", "ortools", "clingo"} & sys.modules.keys()

assert not loaded(), loaded()
planner = ActionPlanner([Action(f"a{i}", {}, {f"c{i % 6}": True}) for i in range(12)])
goal = {f"c{i}": True for i in range(6)}
first = planner.plan({}, goal)
call = planner._build().new_workspace().call
while not call.is_compiled:
    assert planner.plan({}, goal) == first
    time.sleep(0.1)
assert planner.plan({}, goal) == first
assert loaded() == {"llvmlite"}, loaded()
print(first.cost)
"""


def test_a_game_that_never_warms_up_gets_machine_code_without_loading_the_compiler():
    game = subprocess.run([sys.executable, "-c", GAME], capture_output=True, text=True, timeout=600)
    assert (game.stdout, game.stderr) == ("6\n", "")
