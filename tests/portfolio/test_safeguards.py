"""A wrong engine must never get its answer out."""

import pytest

from satplan.answers import solve
from satplan.errors import InternalError
from satplan.frontends.load import load_problem
from satplan.options import Query, Settings
from satplan.results import CrossCheck
from satplan.verify.reference import reference_plan


@pytest.fixture
def tower(request):
    return load_problem([request.config.rootpath / "encodings" / "blocks-world.toml"])


def solve_with(monkeypatch, problem, engine, query):
    def settle(gap, _settings):
        engine(gap)
        gap.rule_out_better("broken")

    monkeypatch.setattr(solve, "settle", settle)
    return solve.solve_problem(problem, query, Settings())


def best_plan(gap):
    return reference_plan(gap.task, gap.question, must_finish=True)


def test_a_right_engine_passes(monkeypatch, tower):
    result = solve_with(monkeypatch, tower, lambda b: b.offer_plan(best_plan(b), "right"), Query())
    assert (result.cost, result.cross_check) == (5, CrossCheck.AGREES)


def test_a_denied_plan_is_caught(monkeypatch, tower):
    with pytest.raises(InternalError, match="disagree"):
        solve_with(monkeypatch, tower, lambda _: None, Query(exactly=5))


def test_a_false_optimum_is_caught(monkeypatch, tower):
    def wasteful(gap):
        names = ["(move e d table)", "(move e table d)"]
        gap.offer_plan([*map(list(gap.task.action_names).index, names), *best_plan(gap)], "x")

    with pytest.raises(InternalError, match="disagree"):
        solve_with(monkeypatch, tower, wasteful, Query())


def test_an_illegal_plan_is_caught(monkeypatch, tower):
    with pytest.raises(InternalError, match="fails replay"):
        solve_with(monkeypatch, tower, lambda b: b.offer_plan(best_plan(b)[::-1], "x"), Query())
