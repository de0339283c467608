"""The engine on unified-planning's own example problems, judged by that library's validator."""

import re
from fractions import Fraction
from functools import reduce
from itertools import product

import pytest

pytest.importorskip("unified_planning")

from unified_planning import shortcuts as up
from unified_planning.engines import FailedValidationReason, SequentialPlanValidator
from unified_planning.engines import PlanGenerationResultStatus as Status
from unified_planning.exceptions import UPUsageError
from unified_planning.plans import ActionInstance, SequentialPlan
from unified_planning.test.examples import get_example_problems

from satplan.up import SatplanEngine
from satplan.up.translation import FEATURES, TEMPORAL_FEATURES

EXAMPLES = {
    name: example
    for name, example in get_example_problems().items()
    if SatplanEngine.supports(kind := example.problem.kind) and not kind.has_continuous_time()
}


def judge(problem, plan):
    validator = SequentialPlanValidator()
    validator.skip_checks = True
    return validator.validate(problem, plan)


def roads(costs):
    """Drive from a to c. A road that is not listed does not exist."""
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
        if cost is not None:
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


def tanks():
    """Bounded numbers, with increases that may meet on one fluent, and varying costs."""
    tank = up.UserType("Tank")
    level, size = (
        up.Fluent("level", up.IntType(0, 4), t=tank),
        up.Fluent("size", up.IntType(), t=tank),
    )
    heat = up.Fluent("heat", up.RealType(0, 9))
    pour = up.InstantaneousAction("pour", x=tank, y=tank)
    pour.add_decrease_effect(level(pour.x), 1)
    pour.add_increase_effect(level(pour.y), size(pour.x))
    boil, each = up.InstantaneousAction("boil", hard=up.BoolType()), up.Variable("t", tank)
    boil.add_effect(heat, heat * heat + Fraction(1, 3), boil.hard)
    boil.add_increase_effect(level(each), 1, up.LT(heat, level(each)), forall=[each])
    a, b = up.Object("a", tank), up.Object("b", tank)
    problem = up.Problem("tanks")
    problem.add_objects([a, b])
    for fluent in level, size, heat:
        problem.add_fluent(fluent, default_initial_value=2)
    problem.set_initial_value(size(b), 3)
    problem.add_actions([pour, boil])
    problem.add_goal(up.Equals(level(a), 4) & up.Not(up.LE(heat, 2)))
    problem.add_quality_metric(up.MinimizeActionCosts({pour: heat / 3, boil: level(a) + 1}))
    return problem


def pointers():
    """Nested object fluents, and assignments that may clash."""
    cell = up.UserType("Cell")
    after, home = up.Fluent("after", cell, c=cell), up.Fluent("home", cell, c=cell)
    link = up.InstantaneousAction("link", x=cell, y=cell)
    link.add_effect(after(link.x), after(after(link.y)))
    link.add_effect(after(link.y), home(link.x), up.Not(up.Equals(after(link.y), link.y)))
    a, b = up.Object("a", cell), up.Object("b", cell)
    problem = up.Problem("pointers")
    problem.add_objects([a, b])
    for fluent in after, home:
        problem.add_fluent(fluent, default_initial_value=a)
    problem.set_initial_value(home(a), b)
    problem.add_action(link)
    problem.add_goal(up.Not(up.Equals(after(after(b)), a)))
    problem.add_quality_metric(up.MinimizeSequentialPlanLength())
    return problem


DETOUR = roads({"ab": "0.1", "bc": "0.2", "ac": "0.5"})


def constrained(constraint):
    problem = roads({"ab": 1, "bc": 1, "ac": 1, "cb": 1})
    problem.add_trajectory_constraint(constraint(problem.fluent("At"), *problem.all_objects))
    return problem


def everywhere(at, a, *_):
    return up.Forall(up.Sometime(at(place := up.Variable("place", a.type))), place)


@pytest.mark.parametrize(
    ("constraint", "length"),
    [
        (everywhere, 2),
        (lambda at, a, b, c: up.SometimeBefore(at(c), at(b)), 2),
        (lambda at, a, b, c: up.And(up.SometimeAfter(at(a), at(b)), up.AtMostOnce(at(c))), 2),
        (lambda at, a, b, c: up.SometimeAfter(at(c), at(b)), None),
        (lambda at, a, b, c: up.Always(up.Not(at(c))), None),
    ],
)
def test_trajectory_constraints_are_kept_and_validated(constraint, length):
    problem = constrained(constraint)
    result = solve(problem)
    assert (result.plan and len(result.plan.actions)) == length
    assert result.status is (Status.SOLVED_OPTIMALLY if length else Status.UNSOLVABLE_PROVEN)
    a, _, c = problem.all_objects
    direct = SequentialPlan([ActionInstance(problem.actions[0], (a, c))])
    verdict = up.PlanValidator(name="satplan").validate(problem, direct)
    assert verdict.status.name == "INVALID"
    assert re.search("(always|sometime).*[(]at [bc][)]", verdict.log_messages[0].message)


def test_every_claimed_feature_is_tested():
    problems = [
        DETOUR,
        copying(),
        tanks(),
        pointers(),
        constrained(lambda at, a, b, c: up.Sometime(at(b))),
        *(example.problem for example in EXAMPLES.values()),
    ]
    tested = {feature for problem in problems for feature in problem.kind.features}
    # Our own problems have these, though version 1.3 of the library does not report them.
    static = {f"STATIC_FLUENTS_IN_{kind}_ASSIGNMENTS" for kind in ("BOOLEAN", "NUMERIC", "OBJECT")}
    assert tested | static == set(FEATURES) - set(TEMPORAL_FEATURES)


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
        (value,) = verdict.metric_evaluations.values()
        assert example.optimum in (value, None)
        for plan in example.valid_plans:
            assert value <= min(judge(problem, plan).metric_evaluations.values())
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
        (DETOUR, {"strategy": "mutexes"}, Status.UNSOLVABLE_INCOMPLETELY, None),
        (DETOUR, {"time_limit": 1e-9}, Status.TIMEOUT, None),
        (roads({"ab": 1}), {}, Status.UNSOLVABLE_PROVEN, None),
        (roads({"ab": "1/3", "bc": "1/3", "ac": 200}), {}, Status.SOLVED_OPTIMALLY, 2),
        (roads({"ab": "1/3", "bc": "1/3", "ac": "0.66666666666"}), {}, Status.SOLVED_OPTIMALLY, 1),
        (roads({"ac": "1/3"}), {"max_cost": "0.34"}, Status.SOLVED_SATISFICING, 1),
        (roads({"ac": "1/3"}), {"max_cost": "0.33"}, Status.UNSOLVABLE_INCOMPLETELY, None),
        (roads({"ab": 10**13, "bc": 10**13, "ac": 3 * 10**13}), {}, Status.SOLVED_OPTIMALLY, 2),
        (roads({"ab": 0.1, "bc": 0.2, "ac": 7}), {}, Status.SOLVED_SATISFICING, 2),
        (roads({"ab": 5, "bc": 5, "ac": None}), {}, Status.SOLVED_OPTIMALLY, 2),
        (DETOUR, {"time_limit": 0}, Status.TIMEOUT, None),
        (roads({"ac": -1}), {}, Status.SOLVED_SATISFICING, 1),
        (roads({"ab": 2, "bc": -3, "ac": 0}), {"at_most": 5}, Status.SOLVED_SATISFICING, 2),
    ],
)
def test_the_status_claims_only_what_is_proved(problem, options, status, length):
    result = up.OneshotPlanner(name="satplan", params=options).solve(problem)
    assert (result.status, result.plan and len(result.plan.actions)) == (status, length)


@pytest.mark.parametrize("problem", [tanks(), pointers()], ids=["tanks", "pointers"])
def test_every_short_sequence_is_judged_as_the_library_does(problem):
    steps = [
        ActionInstance(action, row)
        for action in problem.actions
        for row in product(
            *(
                [False, True] if p.type.is_bool_type() else problem.all_objects
                for p in action.parameters
            )
        )
    ]
    validator, values = up.PlanValidator(name="satplan"), []
    for actions in product(steps, repeat=2):
        plan = SequentialPlan(list(actions))
        ours, theirs = validator.validate(problem, plan), judge(problem, plan)
        assert (ours.status, ours.metric_evaluations) == (theirs.status, theirs.metric_evaluations)
        assert ours.inapplicable_action is theirs.inapplicable_action
        values += (theirs.metric_evaluations or {}).values()
    result = solve(problem)
    assert result.status is Status.SOLVED_OPTIMALLY
    assert min(judge(problem, result.plan).metric_evaluations.values()) <= min(values)


def test_a_final_value_is_maximised_within_a_length_and_must_be_linear():
    problem = tanks()
    heat = problem.fluent("heat")
    problem.clear_quality_metrics()
    problem.add_quality_metric(up.MaximizeExpressionOnFinalState(3 * heat()))
    result = up.OneshotPlanner(name="satplan", params={"at_most": 3}).solve(problem)
    assert [*judge(problem, result.plan).metric_evaluations.values()] == [13]
    problem.clear_quality_metrics()
    problem.add_quality_metric(up.MinimizeExpressionOnFinalState(heat * heat))
    assert solve(problem).status is Status.UNSUPPORTED_PROBLEM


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


def solve(problem, **options):
    assert SatplanEngine.supports(problem.kind)
    return up.OneshotPlanner(name="satplan").solve(problem, **options)


def painting(goal):
    """The names clash in PDDL, and `Object` is a type like any other."""
    thing, room = up.UserType("Object"), up.UserType("Room")
    red, dry = up.Fluent("is red", x=thing), up.Fluent("Is Red", x=thing)
    paint = up.InstantaneousAction("paint (it)", x=thing)
    paint.add_effect(red(paint.x), True)
    box, other, hall = up.Object("?a", thing), up.Object("?A", thing), up.Object("hall", room)
    problem = up.Problem("painting")
    problem.add_objects([box, other, hall])
    problem.add_fluent(red, default_initial_value=False)
    problem.add_fluent(dry, default_initial_value=True)
    problem.add_action(paint)
    problem.add_goal(goal(red, dry, box, other, up.Variable("x", thing)))
    problem.add_quality_metric(up.MinimizeSequentialPlanLength())
    return problem


@pytest.mark.parametrize(
    ("goal", "length"),
    [
        (lambda red, dry, a, b, x: up.Forall(red(x), x), 2),
        (lambda red, dry, a, b, x: up.Not(up.Equals(a, b)), 0),
        (lambda red, dry, a, b, x: up.Not(up.Equals(a, a)), None),
        (lambda red, dry, a, b, x: up.Equals(a, b), None),
        (lambda red, dry, a, b, x: up.Iff(red(a), dry(b)), 1),
        (lambda red, dry, a, b, x: up.Not(up.Iff(red(a), red(b))), 1),
        (lambda red, dry, a, b, x: up.Not(up.Implies(dry(a), up.Not(red(b)))), 1),
        (lambda red, dry, a, b, x: up.Exists(red(x) & up.Forall(red(x), x), x), 2),
        (lambda red, dry, a, b, x: up.Or(up.LT(2, 1), red(a)), 1),
        (lambda red, dry, a, b, x: up.FALSE(), None),
        (lambda red, dry, a, b, x: reduce(up.And, [red(a), dry(b)] * 600), 1),
    ],
)
def test_any_condition_is_solved(goal, length):
    problem = painting(goal)
    result = solve(problem)
    if length is None:
        assert result.status is Status.UNSOLVABLE_PROVEN
    else:
        assert (result.status, len(result.plan.actions)) == (Status.SOLVED_OPTIMALLY, length)
        assert judge(problem, result.plan)
        assert up.PlanValidator(name="satplan").validate(problem, result.plan)


def test_an_action_without_a_cost_is_free_and_several_metrics_claim_no_optimum():
    problem = roads({"ab": "1/3", "bc": "1/3", "ac": 200})
    tolls, free = problem.quality_metrics[0], up.MinimizeActionCosts({})
    problem.add_quality_metric(free)
    result = solve(problem)
    assert result.status is Status.SOLVED_SATISFICING
    verdict = up.PlanValidator(name="satplan").validate(problem, result.plan)
    assert verdict.metric_evaluations == {tolls: Fraction(2, 3), free: 0}
    problem.add_quality_metric(up.MinimizeSequentialPlanLength())
    assert not SatplanEngine.supports(problem.kind)
    problem.clear_quality_metrics()
    problem.add_quality_metric(free)
    assert solve(problem).status is Status.SOLVED_OPTIMALLY


def test_no_time_is_a_timeout_and_bad_params_are_the_callers_fault():
    assert solve(DETOUR, timeout=0).status is Status.TIMEOUT
    for params, words in ({"engine": "satt"}, "satt"), ({"at_mots": 3}, "at_most"):
        with pytest.raises(UPUsageError, match=words):
            up.OneshotPlanner(name="satplan", params=params).solve(DETOUR)


@pytest.mark.filterwarnings("ignore:We cannot establish")
def test_what_is_not_supported_is_never_ignored():
    problem = copying()
    problem.add_quality_metric(up.Oversubscription({problem.fluent("a"): 1}))
    result = up.OneshotPlanner(name="satplan").solve(problem)
    assert result.status is Status.UNSUPPORTED_PROBLEM
    assert "OVERSUBSCRIPTION" in result.log_messages[0].message


def test_a_step_of_another_problem_is_named():
    drive, (a, b, _) = DETOUR.actions[0], DETOUR.all_objects
    twin = up.InstantaneousAction(drive.name, x=a.type, y=a.type)
    for step, words in (
        (ActionInstance(up.InstantaneousAction("fly")), "action as 'fly'"),
        (ActionInstance(twin, (a, b)), "action as 'Drive there'"),
        (ActionInstance(drive, (b, up.Object("moon", a.type))), "object as 'moon'"),
    ):
        plan = SequentialPlan([ActionInstance(drive, (a, b)), step])
        verdict = up.PlanValidator(name="satplan").validate(DETOUR, plan)
        assert (bool(verdict), verdict.inapplicable_action) == (False, step)
        assert words in verdict.log_messages[0].message
