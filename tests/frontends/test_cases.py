"""tests/cases holds model-written, model-labelled problems; encodings/ holds the examples."""

import json
import re
from decimal import Decimal
from pathlib import Path

import pytest

import satplan

ROOT = Path(__file__).parents[2]
CASES = sorted(path.parent for path in ROOT.glob("tests/cases/*/expect.json"))
EXAMPLES = [
    "blocks-world.toml",
    "sussman.toml",
    "bakery/problem.pddl",
    "dinner/problem.pddl",
    "hanoi/problem.pddl",
    "river-crossing/problem.pddl",
    "sliding-puzzle/problem.pddl",
]


@pytest.mark.parametrize("engine", ["auto", "sat"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case, engine):
    expected = json.loads((case / "expect.json").read_text(), parse_float=Decimal)
    files = case / "domain.pddl", case / "problem.pddl"
    if expected["outcome"] == "error":
        with pytest.raises(satplan.InputError) as raised:
            satplan.solve(*files, engine=engine)
        message = f"{Path(raised.value.file).name} {raised.value.cause}"
        assert all(word in message for word in expected["mentions"])
        assert raised.value.line
    else:
        result = satplan.solve(*files, engine=engine, jobs=1)
        assert result.status == ("optimal" if expected["outcome"] == "plan" else "unsolvable")
        assert result.cost == expected.get("cost")


@pytest.mark.parametrize("name", EXAMPLES)
def test_example_has_the_answer_that_it_states(name):
    path = ROOT / "encodings" / name
    stated = re.search(r"The best plan costs (\d+(\.\d+)?)", path.read_text())
    result = satplan.solve(path, jobs=1)
    assert (result.status, result.cost) == ("optimal", Decimal(stated[1]))
