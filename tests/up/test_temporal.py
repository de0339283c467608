"""The engine on temporal problems, judged by unified-planning's own validator."""

import random
from fractions import Fraction
from itertools import pairwise

import pytest

pytest.importorskip("unified_planning")

from unified_planning import shortcuts as up
from unified_planning.engines import PlanGenerationResultStatus as Status
from unified_planning.engines import TimeTriggeredPlanValidator, ValidationResultStatus
from unified_planning.exceptions import UPConflictingEffectsException
from unified_planning.plans import ActionInstance, SequentialPlan, TimeTriggeredPlan
from unified_planning.test.examples import get_example_problems

from satplan.model.calls import Notation
from satplan.model.timed_replay import replay_timed
from satplan.model.world import World
from satplan.results import TimedAction
from satplan.up import SatplanEngine
from satplan.up.relaxation import without_time
from satplan.up.restriction import Restriction
from satplan.up.translation import TEMPORAL_FEATURES, Translation

START, END, AT = up.StartTiming(), up.EndTiming(), up.GlobalStartTiming
EXAMPLES = {
    name: example
    for name, example in get_example_problems().items()
    if SatplanEngine.supports(kind := example.problem.kind) and kind.has_continuous_time()
}


@pytest.fixture(autouse=True)
def _proofs_do_not_depend_on_the_clock(monkeypatch):
    monkeypatch.setattr("satplan.tuning.UP_RELAXATION_SECONDS", 100)


def judge(problem, plan):
    validator = TimeTriggeredPlanValidator()
    validator.skip_checks = True
    return validator.validate(problem, plan)


def solve(problem, **params):
    assert SatplanEngine.supports(problem.kind)
    result = up.OneshotPlanner(name="satplan", params=params).solve(problem)
    if result.plan is not None:
        assert judge(problem, result.plan)
        assert SatplanEngine().validate(problem, result.plan)
    return result


def lasting(name, duration, needs=(), start=(), end=(), **parameters):
    action = up.DurativeAction(name, **parameters)
    action.set_fixed_duration(duration)
    for condition in needs:
        action.add_condition(START, condition)
    for timing, effects in (START, start), (END, end):
        for fluent, value in effects:
            action.add_effect(timing, fluent, value)
    return action


def posed(actions, goal, true=(), metric=None):
    problem = up.Problem("timed")
    for fluent in P, Q, R:
        problem.add_fluent(fluent, default_initial_value=fluent in true)
    problem.add_fluent(N, default_initial_value=1)
    problem.add_actions(actions)
    problem.add_goal(goal)
    if metric:
        problem.add_quality_metric(metric)
    return problem


P, Q, R, N = *map(up.Fluent, "pqr"), up.Fluent("n", up.RealType())


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name):
    example = EXAMPLES[name]
    assert solve(example.problem).status is Status.SOLVED_SATISFICING
    for plan in (*example.valid_plans, *example.invalid_plans):
        assert bool(SatplanEngine().validate(example.problem, plan)) == (
            plan in example.valid_plans
        )


def random_problem(rng):
    def condition():
        return rng.choice([P(), Q(), R(), ~P(), ~Q(), P() | R(), N() <= 2, N() >= 1])

    def add_effect(assign, increase, timing):
        when = condition() if rng.random() < 0.15 else True
        try:
            if rng.random() < 0.25:
                increase(timing, N, rng.choice([-1, 1]), when)
            else:
                assign(timing, rng.choice([P, Q, R]), rng.random() < 0.6, when)
        except UPConflictingEffectsException:
            pass

    def interval(low, high):
        return up.TimeInterval(low, high, False, rng.random() < 0.5)

    actions = [up.DurativeAction(name) for name in "abc"]
    for action in actions:
        limits = 1, rng.choice([2, 2, N + 2])
        rng.choice([action.set_closed_duration_interval, action.set_left_open_duration_interval])(
            *limits
        )
        for when in START, END, interval(START, END):
            if rng.random() < 0.3:
                action.add_condition(when, condition())
        for timing in START, END, rng.choice([START, END]):
            add_effect(action.add_effect, action.add_increase_effect, timing)
        if rng.random() < 0.3:
            action.add_condition(up.LeftOpenTimeInterval(START, END), condition())
    problem = posed(actions, condition(), [f for f in (P, Q, R) if rng.random() < 0.5])
    problem.add_quality_metric(up.MinimizeMakespan())
    problem.self_overlapping = rng.random() < 0.3
    for time in rng.sample(range(4), rng.randrange(3)):
        add_effect(problem.add_timed_effect, problem.add_increase_effect, AT(time))
    if rng.random() < 0.6:
        low = rng.randrange(3)
        high = rng.choice([AT(low), AT(low + 2), up.GlobalEndTiming()])
        problem.add_timed_goal(up.ClosedTimeInterval(AT(low), high), condition())
    return problem


def overlaps_itself(steps):
    spans = sorted((step.action.name, start, start + length) for start, step, length in steps)
    return any(one[0] == two[0] and two[1] < one[2] for one, two in pairwise(spans))


def relaxed_run_succeeds(model, problem, steps):
    events = [(start, 0, step.action.name) for start, step, _ in steps]
    events += [(start + length, 1, f"{step.action.name};end") for start, step, length in steps]
    times = sorted(timing.delay for timing in problem.timed_effects)
    events += [(time, 2, f"timed;{index}") for index, time in enumerate(times)]
    world = World(model)
    for *_, name in sorted(events):
        if not world.holds(model.schemas[name].precondition, {}):
            return False
        world.update(world.changes(model.schemas[name], {}))
    return world.holds(model.goal, {})


def test_random_plans_lie_between_the_restriction_and_the_relaxation():
    rng, restricted, relaxed, only_theirs = random.Random(1), 0, 0, 0
    for _ in range(70):
        problem, validator = random_problem(rng), SatplanEngine()
        validator.skip_checks = True
        translation = Translation(problem)
        narrow = Restriction(translation, translation.model).model()
        wide = without_time(translation, translation.model)
        for _ in range(12):
            steps = [
                (
                    Fraction(rng.randrange(8), 2),
                    ActionInstance(action),
                    Fraction(rng.choice("1222")),
                )
                for action in rng.choices(problem.actions, k=rng.randint(1, 3))
            ]
            plan = TimeTriggeredPlan(steps)
            ours, theirs = validator.validate(problem, plan), judge(problem, plan)
            assert (ours.status, ours.metric_evaluations) == (
                theirs.status,
                theirs.metric_evaluations,
            ), (problem, plan)
            is_legal = theirs and (problem.self_overlapping or not overlaps_itself(steps))
            schedule = [TimedAction(start, f"({s.action.name})", d) for start, s, d in steps]
            if replay_timed(narrow, Notation(), schedule, Fraction(1, 100), True).valid:
                assert is_legal, (problem, plan)
                restricted += 1
            elif is_legal:
                only_theirs += 1
            if is_legal and wide is not None:
                assert relaxed_run_succeeds(wide, problem, steps), (problem, plan)
                relaxed += 1
    assert min(restricted, relaxed, only_theirs) > 5


def test_every_claimed_feature_is_tested():
    problems = [random_problem(random.Random(seed)) for seed in range(9)]
    problems += [example.problem for example in EXAMPLES.values()]
    assert set(TEMPORAL_FEATURES) <= {name for each in problems for name in each.kind.features}


def test_no_plan_is_proved_only_if_events_at_one_time_cannot_help():
    one = lasting("one", 1, [~P()], start=[(Q, True)])
    two = lasting("two", 1, [~Q()], start=[(P, True)])
    crossing = posed([one, two], P() & Q())
    together = [(Fraction(0), ActionInstance(action), Fraction(1)) for action in (one, two)]
    assert judge(crossing, TimeTriggeredPlan(together))
    assert solve(crossing).status is Status.UNSOLVABLE_INCOMPLETELY
    spending = [
        lasting(f"buy {fluent.name}", 1, [R], start=[(R, False)], end=[(fluent, True)])
        for fluent in (P, Q)
    ]
    assert solve(posed(spending, P() & Q(), [R])).status is Status.UNSOLVABLE_PROVEN


def roads():
    return [
        lasting("direct", 9, end=[(R, True)]),
        lasting("first", Fraction(1, 3), end=[(Q, True)]),
        lasting("second", 2, [Q], end=[(R, True)]),
    ]


def test_the_makespan_improves_and_is_optimal_only_if_a_timed_effect_sets_it():
    problem = posed(roads(), R, metric=up.MinimizeMakespan())
    problem.epsilon = Fraction(1, 7)
    *earlier, final = up.AnytimePlanner(name="satplan").get_solutions(problem)
    spans = [min(judge(problem, each.plan).metric_evaluations.values()) for each in earlier]
    assert spans == sorted(set(spans), reverse=True)
    assert spans[-1] == Fraction(7, 3) + Fraction("0.142858")
    assert final.status is Status.SOLVED_SATISFICING
    problem.epsilon = None
    problem.add_timed_effect(AT(10), P, True)
    assert solve(problem).status is Status.SOLVED_OPTIMALLY


def test_costs_lengths_and_final_values_are_optimised(monkeypatch):
    monkeypatch.setattr("satplan.tuning.UP_IMPROVING_SECONDS", 100)
    direct, first, second = actions = roads()
    direct.add_increase_effect(END, N, 5)
    for metric, length in (
        (up.MinimizeActionCosts({direct: 1, first: Fraction(1, 3), second: Fraction(1, 2)}), 2),
        (up.MinimizeSequentialPlanLength(), 1),
        (up.MinimizeExpressionOnFinalState(N()), 2),
    ):
        result = solve(posed(actions, R, metric=metric))
        assert (result.status, len(result.plan.timed_actions)) == (Status.SOLVED_OPTIMALLY, length)


def test_a_metric_without_an_optimum_does_not_keep_the_caller_waiting(monkeypatch):
    monkeypatch.setattr("satplan.tuning.UP_IMPROVING_SECONDS", 0.1)
    monkeypatch.setattr("satplan.tuning.UP_RELAXATION_SECONDS", 0.1)
    actions = roads()
    actions[0].add_increase_effect(END, N, 5)
    result = solve(posed(actions, R, metric=up.MaximizeExpressionOnFinalState(N())))
    assert result.status is Status.SOLVED_SATISFICING


def test_epsilon_also_parts_events_that_do_not_interfere():
    actions = [lasting("a", 2, end=[(P, True)]), lasting("b", Fraction(9, 4), end=[(Q, True)])]
    problem = posed(actions, P() & Q())
    problem.epsilon = Fraction(1, 2)
    assert solve(problem).plan.extract_epsilon(problem) >= problem.epsilon


def test_object_fluents_open_durations_and_invariants():
    place = up.UserType("Place")
    at, fuel = up.Fluent("at", place), up.Fluent("fuel", up.IntType(0, 3))
    home, away = up.Object("home", place), up.Object("away", place)
    go = up.DurativeAction("go", to=place)
    go.set_open_duration_interval(fuel, 5)
    go.add_effect(END, at, go.to)
    go.add_decrease_effect(START, fuel, 2)
    fill = up.InstantaneousAction("fill")
    fill.add_increase_effect(fuel, 1)
    problem = posed([go, fill, lasting("permit", 1, end=[(P, True)])], up.Equals(at, away))
    problem.add_objects([home, away])
    problem.add_fluent(at, default_initial_value=home)
    problem.add_fluent(fuel, default_initial_value=0)
    problem.add_state_invariant(up.Equals(at, home) | P())
    names = [step.action.name for _, step, _ in solve(problem).plan.timed_actions]
    assert names.count("fill") >= 2
    assert "permit" in names


def test_a_makespan_makes_instantaneous_actions_timed():
    act = up.InstantaneousAction("act")
    act.add_effect(P, True)
    result = solve(posed([act], P, metric=up.MinimizeMakespan()))
    assert (result.status, result.plan.timed_actions[0][::2]) == (
        Status.SOLVED_OPTIMALLY,
        (0, None),
    )


def test_what_has_no_meaning_is_refused():
    problem = posed(roads(), R)
    verdict = SatplanEngine().validate(problem, SequentialPlan([]))
    assert verdict.status is ValidationResultStatus.UNKNOWN
    problem.add_timed_goal(up.GlobalEndTiming(), P)
    assert solve(problem).status is Status.UNSUPPORTED_PROBLEM
