"""The engine on unified-planning's own example problems, judged by that library's validator."""

from fractions import Fraction

import pytest

pytest.importorskip("unified_planning")

from unified_planning import shortcuts as up
from unified_planning.engines import FailedValidationReason, SequentialPlanValidator
from unified_planning.engines import PlanGenerationResultStatus as Status
from unified_planning.plans import SequentialPlan
from unified_planning.test.examples import get_example_problems

from satplan.up import SatplanEngine
from satplan.up.engine import FEATURES

EXAMPLES = {
    name: example
    for name, example in get_example_problems().items()
    if SatplanEngine.supports(example.problem.kind)
}


def judge(problem, plan):
    validator = SequentialPlanValidator()
    validator.skip_checks = True
    return validator.validate(problem, plan)


def roads(costs):
    """Drive from a to c. A road without a cost does not exist."""
    place = up.UserType("Place")
    at, road = up.Fluent("At", x=place), up.Fluent("Road", x=place, y=place)
    toll = up.Fluent("toll", up.RealType(), x=place, y=place)
    drive = up.InstantaneousAction("Drive there", x=place, y=place)
    drive.add_precondition(at(drive.x) & road(drive.x, drive.y))
    drive.add_effect(at(drive.x), False)
    drive.add_effect(at(drive.y), True)
    places = {name: up.Object(name, place) for name in "abc"}
    problem = up.Problem("roads")
    problem.add_objects(places.values())
    problem.add_fluent(at, default_initial_value=False)
    problem.add_fluent(road, default_initial_value=False)
    problem.add_fluent(toll)
    problem.add_action(drive)
    problem.set_initial_value(at(places["a"]), True)
    for (x, y), cost in costs.items():
        problem.set_initial_value(road(places[x], places[y]), True)
        problem.set_initial_value(toll(places[x], places[y]), Fraction(cost))
    problem.add_goal(at(places["c"]))
    problem.add_quality_metric(up.MinimizeActionCosts({drive: toll(drive.x, drive.y)}))
    return problem


def copying():
    """Swap a pair of flags, and copy a constant into a third."""
    a, b, c, constant = map(up.Fluent, ["a", "b", "c", "constant"])
    swap = up.InstantaneousAction("swap")
    for fluent, value in (a, b), (b, a), (c, constant):
        swap.add_effect(fluent, value)
    problem = up.Problem("copying")
    for fluent in a, b, c, constant:
        problem.add_fluent(fluent, default_initial_value=fluent in (a, constant))
    problem.add_action(swap)
    problem.add_goal(up.And(a, up.Not(b), c))
    problem.add_quality_metric(up.MinimizeSequentialPlanLength())
    return problem


DETOUR = roads({"ab": "0.1", "bc": "0.2", "ac": "0.5"})


def test_every_claimed_feature_is_tested():
    problems = [DETOUR, copying(), *(example.problem for example in EXAMPLES.values())]
    tested = {feature for problem in problems for feature in problem.kind.features}
    # `copying` has this one, though version 1.3 of the library does not report it.
    assert tested | {"STATIC_FLUENTS_IN_BOOLEAN_ASSIGNMENTS"} == set(FEATURES)


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name):
    example = EXAMPLES[name]
    problem = example.problem
    with up.OneshotPlanner(name="satplan") as planner:
        result = planner.solve(problem)
    verdict = judge(problem, result.plan)
    assert verdict
    if problem.quality_metrics:
        assert result.status is Status.SOLVED_OPTIMALLY
        assert [*verdict.metric_evaluations.values()] == [example.optimum]
    else:
        assert result.status is Status.SOLVED_SATISFICING

    with up.PlanValidator(name="satplan") as validator:
        for plan in example.valid_plans:
            for actions in plan.actions, plan.actions[1:], plan.actions[:-1]:
                tried = SequentialPlan(actions)
                ours, theirs = validator.validate(problem, tried), judge(problem, tried)
                assert (ours.status, ours.reason) == (theirs.status, theirs.reason)
                assert ours.metric_evaluations == theirs.metric_evaluations
                if ours.reason is FailedValidationReason.INAPPLICABLE_ACTION:
                    assert ours.inapplicable_action is theirs.inapplicable_action


@pytest.mark.parametrize(
    ("problem", "options", "status", "length"),
    [
        (DETOUR, {}, Status.SOLVED_OPTIMALLY, 2),
        (copying(), {}, Status.SOLVED_OPTIMALLY, 2),
        (DETOUR, {"at_most": 1}, Status.SOLVED_SATISFICING, 1),
        (DETOUR, {"objective": "length"}, Status.SOLVED_SATISFICING, 1),
        (DETOUR, {"exactly": 3}, Status.UNSOLVABLE_INCOMPLETELY, None),
        (DETOUR, {"time_limit": 1e-9}, Status.TIMEOUT, None),
        (roads({"ab": 1}), {}, Status.UNSOLVABLE_PROVEN, None),
        (roads({"ac": "1/3"}), {}, Status.SOLVED_SATISFICING, 1),
        (roads({"ac": -1}), {}, Status.UNSUPPORTED_PROBLEM, None),
    ],
)
@pytest.mark.filterwarnings("ignore:The PDDL printer cannot exactly represent")
def test_the_status_claims_only_what_is_proved(problem, options, status, length):
    result = up.OneshotPlanner(name="satplan", params=options).solve(problem)
    assert (result.status, result.plan and len(result.plan.actions)) == (status, length)


def test_anytime_plans_improve_up_to_the_optimum():
    with up.AnytimePlanner(name="satplan", params={"engine": "sat"}) as planner:
        *earlier, final = planner.get_solutions(DETOUR)
    costs = [[*judge(DETOUR, result.plan).metric_evaluations.values()] for result in earlier]
    assert {result.status for result in earlier} == {Status.INTERMEDIATE}
    assert costs in (
        [[Fraction("0.5")]],
        [[Fraction("0.3")]],
        [[Fraction("0.5")], [Fraction("0.3")]],
    )
    assert (final.status, len(final.plan.actions)) == (Status.SOLVED_OPTIMALLY, 2)
