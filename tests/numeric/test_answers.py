"""Numeric problems through the public commands, as users see them."""

import json
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest

import satplan
from satplan.errors import InputError
from satplan.render import explain, solve, validate
from satplan.render.text import numbered

CASES = Path(__file__).with_name("cases")


def case(name):
    return CASES / name / "domain.pddl", CASES / name / "problem.pddl"


def market(folder, goal, metric="", cash=0):
    """Selling earns a third, and there are five things to sell. Waiting only takes time."""
    (domain := folder / "domain.pddl").write_text("""
        (define (domain market) (:requirements :fluents) (:functions (cash) (stock) (days))
          (:action sell :precondition (>= (stock) 1)
            :effect (and (decrease (stock) 1) (increase (cash) (/ 1 3))))
          (:action wait :effect (increase (days) 1)))""")
    (problem := folder / "problem.pddl").write_text(f"""
        (define (problem p) (:domain market)
          (:init (= (cash) {cash}) (= (stock) 5) (= (days) 0)) (:goal {goal}) {metric})""")
    return domain, problem


def test_counting_among_endless_states(tmp_path):
    files = market(tmp_path, "(and (>= (cash) 1) (>= (days) 1))")
    assert satplan.count(*files).status == "infinite"
    assert satplan.count(*case("past-64-bits")).status == "infinite"
    best = satplan.count(*files, optimal=True, cross_check=True)
    assert (best.count, best.cross_check) == (4, "agrees")
    assert [found.length for found in satplan.plans(*files, limit=6)] == [4, 4, 4, 4, 5, 5]
    with pytest.raises(InputError, match="infinitely many"):
        list(satplan.plans(*files, must_end=True))
    assert satplan.count(*files, optimal=True, engine="sat").count == 4
    with pytest.raises(InputError, match=r"sat and cpsat .* with engine auto or astar"):
        satplan.count(*files, no_revisit=True, engine="cpsat")
    # The days go on without end, but never back.
    assert satplan.count(*market(tmp_path, "(and (= (stock) 3) (= (days) 2))")).count == 6


def test_a_drift_that_will_set_off_an_effect_is_not_endless(tmp_path):
    domain, problem = market(tmp_path, "(>= (stock) 5)")
    spoils = "(and (increase (days) 1) (when (>= (days) 300) (decrease (stock) 1)))"
    domain.write_text(domain.read_text().replace("(increase (days) 1)", spoils))
    assert satplan.count(domain, problem).count == 301


def test_a_metric_that_is_maximised(tmp_path):
    files = market(tmp_path, "(>= (days) 1)", "(:metric maximize (cash))")
    best = satplan.count(*files, at_most=3, optimal=True, cross_check=True)
    assert (best.count, best.metric, best.cross_check) == (3, Fraction(2, 3), "agrees")
    listing = satplan.plans(*files, at_most=2, limit=3, cross_check=True)
    assert [found.cost for found in listing] == [Fraction(1, 3), Fraction(1, 3), 0]
    assert listing.state.cross_check == "agrees"
    assert satplan.action_usage(*files, at_most=3, optimal=True).always == ["(sell)", "(wait)"]
    assert satplan.solve(*files, at_most=1, unique=True).unique
    with pytest.raises(InputError, match="give --at-most"):
        satplan.count(*files, optimal=True)


def test_grading_under_maximize(tmp_path):
    files = market(tmp_path, "(>= (days) 1)", "(:metric maximize (- 0 (cash)))")
    verdict = satplan.validate(*files, plan=["(sell)", "(wait)"], optimal=True)
    assert (verdict.optimal, verdict.best_cost, verdict.gap) == (False, 0, Fraction(1, 3))
    assert "the best plan reaches 0, which is 1/3 more" in validate.describe(verdict)[1]
    (tmp_path / "m.csv").write_text(
        "problem,domain,plan,expected,require\n"
        "problem.pddl,domain.pddl,(sell) (wait),0,\n"
        "problem.pddl,domain.pddl,(sell) (wait),-0.333,(sell)\n"
    )
    for resumed in (0, 2):
        summary = satplan.run_batch(tmp_path / "m.csv", output=tmp_path / "out.jsonl", jobs=1)
        assert (summary.resumed, summary.total.valid, summary.total.missed) == (resumed, 2, 0)
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    gaps = sorted(json.loads(line, parse_float=Decimal)["gap"] for line in lines)
    assert gaps == [0, Decimal(1) / 3]


def test_a_negative_bound_needs_a_metric_that_can_be_negative(tmp_path):
    files = market(tmp_path, "(>= (stock) 0)", "(:metric minimize (cash))", cash=-1)
    assert satplan.count(*files, max_cost=-0.5, forbid=["(wait)"]).count == 2
    with pytest.raises(InputError, match="from 0 up"):
        satplan.solve(*case("battery"), max_cost=-1)
    assert [found.cost for found in satplan.plans(*case("weighted-metric"), limit=2)] == [15, 17]


def test_explaining_amounts_and_shortages(tmp_path):
    lines = explain.describe(satplan.explain(*case("battery")))
    assert "(charge) is 15: +10 by action 2" in map(str.strip, lines)
    short = satplan.explain(
        *market(tmp_path, "(and (<= (stock) 4) (= (cash) 2))"), forbid=["(wait)"]
    )
    assert (short.conflict, short.minimal) == (["(>= (cash) 2)"], True)
    assert "(stock) needs 6, has 5: 1 short." in explain.describe(short)
    unmet = satplan.validate(*market(tmp_path, "(>= (cash) 2)"), plan=["(sell)"])
    assert validate.describe(unmet)[-2] == "  (cash) is 1/3"


def test_long_repeats_are_shown_once(tmp_path):
    assert numbered([*"ab" * 6, "a", *"c" * 1000]) == [
        "     1-12. [a b] x 6",
        "       13. a",
        "  14-1013. c x 1,000",
    ]
    files = market(tmp_path, "(>= (days) 1200)", "(:metric minimize (* 2 (days)))")
    result = satplan.solve(*files, forbid=["(sell)"])
    assert "  1-1200. (wait) x 1,200  ; cost 2400, total 2400" in solve.describe(result)
    satplan.write_html(result, page := tmp_path / "page.html", *files)
    text = page.read_text()
    assert len(text) < 30_000
    assert "cost 2400, total 2400" in text
    assert "(days) is 1200: +1200 by actions 1-1200" in text
