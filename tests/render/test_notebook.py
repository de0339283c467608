import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SESSION = """
import json
from IPython.core.interactiveshell import InteractiveShell

shell = InteractiveShell.instance()
import satplan

tower = "encodings/blocks-world.toml"
results = [
    satplan.solve(tower),
    satplan.Result(satplan.Status.FEASIBLE, ["(<i>)"], 1, 1),
    satplan.count(tower, exactly=5),
    satplan.action_usage(tower, at_most=5),
    satplan.explain(tower),
    satplan.validate(tower, plan=[]),
    satplan.check(tower, certificate=tower),
    satplan.BatchSummary(),
]
print(json.dumps([shell.display_formatter.format(result)[0] for result in results]))
"""


def test_results_display_themselves_in_ipython(tmp_path):
    pytest.importorskip("IPython")
    environment = os.environ | {"IPYTHONDIR": str(tmp_path)}
    command = [sys.executable, "-c", SESSION]
    solved, named, *others = json.loads(subprocess.check_output(command, cwd=ROOT, env=environment))
    assert "<b>Yes: 5 moves, and no plan is shorter.</b>" in solved["text/html"]
    assert "[a] [c]" in solved["text/plain"]
    assert "(&lt;i&gt;)" in named["text/html"]
    assert all("<b>" in shown["text/html"] for shown in others)
