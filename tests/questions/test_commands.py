import json
from decimal import Decimal
from itertools import islice
from pathlib import Path

import pytest

import satplan
from satplan.cli.app import run
from satplan.commands.count import count_plans
from satplan.enumeration import totals as counting
from satplan.enumeration.totals import Total
from satplan.options import Query, Settings
from satplan.results import CountStatus
from satplan.transforms import Transformed
from satplan.verify.plan_sets import Replays

BLOCKS = Path(__file__).parents[2] / "encodings" / "blocks-world.toml"

KNOWN = {
    ("on(e, d)", False): [0, 0, 0, 0, 0, 2, 12, 101, 664, 4802],
    ("on(e, d)", True): [0, 0, 0, 0, 0, 2, 12, 47, 202, 1033],
    ("on(e, table)", False): [0, 0, 0, 0, 2, 9, 73, 434, 3031, 20673],
    ("on(e, table)", True): [0, 0, 0, 0, 2, 9, 25, 94, 494, 2640],
}

ERRANDS = """
kind = "goap"
[goal]
bread = true
milk = true
[actions.bakery]
cost = 0.1
requires = { bread = false }
effects = { bread = true }
[actions.dairy]
cost = 0.2
requires = { milk = false }
effects = { milk = true }
[actions.market]
cost = 0.5
requires = { bread = false, milk = false }
effects = { bread = true, milk = true }
[actions.spoil]
requires = { milk = false }
effects = { milk = false, closed = true }
"""

FREE_WHISTLE = "[actions.whistle]\ncost = 0\neffects = { happy = true }\n"


@pytest.fixture
def errands(tmp_path):
    (tmp_path / "errands.toml").write_text(ERRANDS)
    return tmp_path / "errands.toml"


@pytest.fixture
def command(capsys):
    def run_command(*arguments):
        code = run([str(argument) for argument in arguments])
        output = capsys.readouterr().out
        return code, json.loads(output, parse_float=Decimal) if "--json" in arguments else output

    return run_command


@pytest.mark.parametrize(("last_goal", "no_revisit"), KNOWN)
def test_the_known_counts_of_the_blocks_world(tmp_path, last_goal, no_revisit):
    start, _, end = BLOCKS.read_text().rpartition("on(e, d)")
    (tmp_path / "blocks.toml").write_text(start + last_goal + end)
    problem = satplan.load_problem([tmp_path / "blocks.toml"])
    known = KNOWN[last_goal, no_revisit]

    def count(**options):
        return satplan.count(problem, no_revisit=no_revisit, **options).count

    assert [count(exactly=k) for k in range(10)] == known
    assert [count(exactly=k, engine="sat") for k in range(8)] == known[:8]
    assert count(at_most=9) == sum(known)
    assert len(list(satplan.plans(problem, exactly=7, no_revisit=no_revisit))) == known[7]


def test_a_big_count_keeps_every_digit(command):
    code, result = command("count", BLOCKS, "--exactly", 30, "--json")
    assert (code, result["status"], result["count"]) == (0, "exact", 91094516884956252615171)


def test_counts_of_none_and_of_no_end(command):
    assert command("count", BLOCKS, "--exactly", 4)[1].startswith("0 plans of exactly 4 moves.")
    code, result = command("count", BLOCKS, "--json")
    assert (code, result["status"], result["count"]) == (0, "infinite", None)


def test_a_count_that_a_limit_cuts_short_is_unknown(command):
    code, result = command("count", BLOCKS, "--no-revisit", "--time-limit", 0.2, "--json")
    assert (code, result["status"], result["count"]) == (20, "unknown", None)
    assert "time limit" in result["message"]


def test_lower_bounds_are_reported_on_the_way():
    reports = []
    count_plans(satplan.load_problem(BLOCKS), Query(at_most=9), Settings(), False, reports.append)
    bounds = [report.lower_bound for report in reports if report.status == "unknown"]
    assert bounds == sorted(bounds) and 0 < bounds[1] < bounds[-1] <= reports[-1].count


def test_a_wrong_count_is_caught(monkeypatch):
    assert satplan.count(BLOCKS, exactly=6, cross_check=True).cross_check == "agrees"
    for wrong in (11, 13):
        totals = [Total(wrong, CountStatus.EXACT)]
        monkeypatch.setattr(counting, "count_over_states", lambda *_, totals=totals: totals)
        with pytest.raises(satplan.InternalError, match="disagree"):
            settings = Settings(cross_check=True)
            count_plans(
                satplan.load_problem(BLOCKS), Query(exactly=6), settings, False, lambda _: None
            )


def test_require_and_forbid_split_the_plans():
    move = ["move(d, c, table)"]
    with_it = satplan.count(BLOCKS, exactly=8, require=move).count
    assert 0 < with_it == 664 - satplan.count(BLOCKS, exactly=8, forbid=move).count < 664


def test_the_listing_is_lazy_and_best_first():
    with satplan.plans(BLOCKS) as listing:
        plans = list(islice(listing, 200))
    assert [plan.length for plan in plans] == [5] * 2 + [6] * 12 + [7] * 101 + [8] * 85
    assert len({tuple(plan.plan) for plan in plans}) == 200
    assert not listing.state.complete


@pytest.mark.parametrize("engine", ["auto", "sat"])
def test_plans_with_exact_costs(command, errands, engine):
    def costs(*options):
        code, result = command("plans", errands, "--json", "--engine", engine, *options)
        assert code == 0
        return [str(plan["cost"]) for plan in result["plans"]], result["complete"]

    assert costs("--limit", 4) == (["0.3", "0.3", "0.5", "1.3"], False)
    assert costs("--optimal") == (["0.3", "0.3"], True)
    assert costs("--max-cost", "0.5", "--unordered") == (["0.3", "0.5"], True)
    assert costs("--objective", "length", "--optimal") == (["0.5"], True)


def test_free_cycles(command, errands):
    errands.write_text(ERRANDS + FREE_WHISTLE)
    assert satplan.count(errands, optimal=True).status == "infinite"
    assert satplan.count(errands, optimal=True, no_revisit=True).count == 2 + 2 * 3
    assert {plan.cost for plan in satplan.plans(errands, limit=50)} == {Decimal("0.3")}
    code, result = command("plans", errands, "--optimal", "--json")
    assert code == 2 and "infinitely many" in result["message"]


def test_plans_as_text(command):
    code, text = command("plans", BLOCKS, "--optimal")
    assert code == 0 and "Plan 2: 5 moves" in text and "That is all: 2 plans" in text
    assert command("plans", BLOCKS, "--at-most", 4) == (
        10,
        "No: there is no plan of at most 4 moves.\nA checked certificate agrees.\n",
    )


def test_a_listing_that_a_limit_cuts_short_is_unknown():
    listing = satplan.plans(BLOCKS, time_limit=0.3)
    assert all(plan.rank == rank for rank, plan in enumerate(listing, 1))
    assert listing.state.status == "unknown" and "time limit" in listing.state.message


@pytest.mark.parametrize(
    "option", [["--limit", 0], ["--objective", "steps", "--engine", "sat"], ["--require", "fly"]]
)
def test_bad_options(command, option):
    assert command("plans", BLOCKS, *option)[0] == 2


def test_unique(errands):
    result = satplan.solve(errands, unique=True)
    assert (result.unique, result.alternative) == (False, result.plan[::-1])
    assert satplan.solve(errands, unique=True, objective="length").unique
    assert satplan.solve(BLOCKS, unique=True, forbid=["move(d, c, e)"]).unique


def test_actions(command, errands):
    code, usage = command("actions", errands, "--optimal", "--json")
    assert (code, usage["always"], usage["never"]) == (
        0,
        ["(bakery)", "(dairy)"],
        ["(market)", "(spoil)"],
    )
    assert "Of 4 actions, 0 are in every plan, and 0 in none." in command("actions", errands)[1]
    assert command("actions", BLOCKS, "--at-most", 4)[0] == 10


def test_listed_plans_are_replayed_as_written():
    cases = Path(__file__).parents[1] / "cases" / "zero-cost-cycle"
    problem = satplan.load_problem([cases / "problem.pddl"])
    good = ["(ride s a)", "(ride a b)", "(ride b c)", "(ride c z)"]
    looping = [*good[:2], "(ride b s)", *good]

    def check(names, cost=1, **bounds):
        plan = [list(problem.task.action_names).index(name) for name in names]
        Replays(problem, Query(**bounds), Transformed.of(problem.task)).check(plan, names, cost)

    check(looping)
    for fault, arguments in {
        "invalid": {"names": good[1:]},
        "is invalid": {"names": good[:-1]},
        "costs 1, not 2": {"names": good, "cost": 2},
        "length": {"names": good, "at_most": 3},
        "too much": {"names": good, "max_cost": Decimal(0)},
        "forbidden": {"names": good, "forbid": good[:1]},
        "revisits": {"names": looping, "no_revisit": True},
    }.items():
        with pytest.raises(satplan.InternalError, match=fault):
            check(**arguments)


def test_no_plan_without_revisits_is_longer_than_the_states_allow():
    assert satplan.count(BLOCKS, exactly=501, no_revisit=True, time_limit=60).count == 0


def test_parallel_steps_as_the_objective(command, errands):
    steps = ["--objective", "steps"]
    assert command("count", BLOCKS, "--exactly", 6, *steps, "--engine", "sat")[1].startswith("12 ")
    listed = list(satplan.plans(errands, objective="steps", optimal=True))
    assert {found.steps for found in listed} == {1}
    assert {("(market)",), ("(bakery)", "(dairy)")} < {tuple(found.plan) for found in listed}
    text = command("count", errands, "--optimal", *steps)[1]
    assert text.startswith(f"{len(listed)} plans in 1 parallel step.")
    assert satplan.action_usage(errands, objective="steps", optimal=True).never == ["(spoil)"]
    assert command("plans", errands, "--limit", 5, *steps)[1].count("in 2 parallel steps") == 2


def test_without_an_objective_every_plan_is_a_best_one():
    options = {"at_most": 6, "objective": "none", "optimal": True}
    assert len(list(satplan.plans(BLOCKS, **options))) == satplan.count(BLOCKS, **options).count


@pytest.mark.parametrize("options", [{"engine": "sat"}, {"cross_check": True}])
def test_the_solver_counts_no_plans_without_trying_every_horizon(options):
    stuck = satplan.count(BLOCKS, forbid=["move(e, d, table)"], time_limit=60, **options)
    assert stuck.count == 0
