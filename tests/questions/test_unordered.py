"""Plans that differ in the order of independent actions are one: in counts, uniqueness, levels."""

import random
from dataclasses import replace
from functools import partial

import pytest

import satplan
from satplan.enumeration.listing import another_plan, another_with_steps_of
from satplan.enumeration.totals import count_models, count_over_states, count_with_steps_of
from satplan.errors import InputError
from satplan.options import Objective, Settings
from satplan.results import CountStatus
from satplan.search.census import Census
from satplan.search.nodes import path_to
from satplan.solving import any_plan
from satplan.task import literal
from satplan.task.features import CLASSICAL, NUMERIC
from satplan.task.question import Question
from satplan.transforms import Transformed
from satplan.transforms.ordering import order_commuting
from tests.questions.cases import all_plans, is_infinite, is_small, random_case
from tests.support import brute_force
from tests.support.puzzles import lights_out
from tests.support.random_numeric import random_numeric_tasks
from tests.support.random_tasks import make_task, random_task

FINDER = partial(any_plan, Settings())
ERRANDS = {
    "kind": "goap",
    "initial": {"bread": False, "milk": False, "post": False},
    "goal": {"bread": True, "milk": True, "post": True},
    "actions": {
        name: {"requires": {name: False}, "effects": {name: True}}
        for name in ("bread", "milk", "post")
    },
}
TRIPS = {
    "kind": "goap",
    "initial": {"home": True, "bakery": False, "dairy": False, "bread": False, "milk": False},
    "goal": {"home": True, "bread": True, "milk": True},
    "actions": {
        name: action
        for shop, item in (("bakery", "bread"), ("dairy", "milk"))
        for name, action in {
            f"to_{shop}": {"requires": {"home": True}, "effects": {"home": False, shop: True}},
            f"bring_{item}": {
                "requires": {shop: True},
                "effects": {"home": True, shop: False, item: True},
            },
        }.items()
    },
}


def multisets(plans):
    return {tuple(sorted(plan)) for plan in plans}


def classes(task, plans):
    def outcome(prefix):
        return task.world(task.trajectory(prefix)[-1]), task.plan_cost(prefix)

    alike = {plan: frozenset([plan]) for plan in plans}
    for plan in plans:
        for end in range(2, len(plan) + 1):
            other = (*plan[: end - 2], plan[end - 1], plan[end - 2], *plan[end:])
            is_apart = other in alike and other not in alike[plan]
            if is_apart and outcome(plan[:end]) == outcome(other[:end]):
                alike |= dict.fromkeys(both := alike[plan] | alike[other], both)
    return set(alike.values())


def assert_answers_rightly(task, question):
    expected = classes(task, plans := all_plans(task, question))
    *_, total = count_over_states(task, question, FINDER, True)
    assert total == (len(expected), CountStatus.EXACT)
    if plans:
        other = another_plan(task, question, plans[-1], True)
        assert (other is None) == (len(expected) == 1)
        assert other is None or (
            other in plans and not any({other, plans[-1]} <= each for each in expected)
        )
    return len(expected) < len(plans)


def lamps(seed):
    """Actions mostly toggle, and now and then set a lamp or look at one."""
    rng, actions, conditional = random.Random(seed), [], []
    for action in range(4):
        needs, sets = [], []
        for lamp in rng.sample(range(5), 2):
            on, kind = literal(lamp, rng.random() < 0.5), rng.random()
            if kind < 0.7:
                conditional += [(action, [on], on ^ 1), (action, [on ^ 1], on)]
            elif kind < 0.77:
                conditional.append((action, [rng.randrange(10)], on))
            else:
                (needs if kind < 0.85 else sets).append(on)
        actions.append((needs, sets, rng.randint(0, 2)))
    task = make_task([rng.random() < 0.5 for _ in range(5)], [], actions, conditional)
    end = task.trajectory(rng.choices(range(4), k=3))[-1]
    goal = [literal(lamp, lamp in end) for lamp in rng.sample(range(5), 3)]
    return make_task(task.initial, goal, actions, conditional)


def test_counts_and_other_plans_match_the_brute_force(exploration):
    merged = 0
    for seed in exploration[:80]:
        task, question = random_case(seed, bounded=seed % 3 > 0)
        if question.max_length is not None or (is_small(task) and not is_infinite(task, question)):
            merged += assert_answers_rightly(task, question)
        elif is_small(task):
            *_, total = count_over_states(task, question, FINDER, True)
            assert total.status is CountStatus.INFINITE
    for seed in exploration[:25]:
        merged += assert_answers_rightly(lamps(seed), Question(4 * (seed % 2), 4, 3 + seed % 4))
    assert merged > 20


def test_ordering_keeps_just_the_sorted_plans():
    mixed, question = 0, Question(max_length=3)
    for seed in range(150):
        task = lamps(seed) if seed % 3 else random_task(seed)
        ordered, ranks = order_commuting(Transformed.of(task))
        expected = {tuple(sorted(p, key=ranks.item)) for p in brute_force.plans(task, question)}
        assert set(brute_force.plans(ordered.task, question)) == expected, seed
        mixed += 1 < len(set(ranks)) < len(ranks)
    assert mixed > 10


@pytest.mark.parametrize("backend", ["sat", "cpsat"])
def test_solvers_block_every_reordering_and_no_more(backend):
    for seed in range(50 if backend == "sat" else 8):
        task, question = random_case(seed)
        *_, total = count_models(task, question, backend, True)
        assert total.plans == len(classes(task, all_plans(task, question)))


def test_numbers():
    merged = 0
    for index, (*_, task) in enumerate(random_numeric_tasks(20, CLASSICAL | NUMERIC)):
        merged += assert_answers_rightly(task, Question(0, 3, no_revisit=index % 3 == 0))
    assert merged > 3


def test_fewest_steps():
    question = Question(max_length=3, objective=Objective.STEPS)
    for task in map(random_task, range(30)):
        if plans := all_plans(task, question):
            steps = partial(brute_force.value, task, question)
            best = min(plans, key=steps)
            asked = replace(question, objective=Objective.NONE)
            *_, total = count_with_steps_of(task, asked, best, True)
            expected = classes(task, [plan for plan in plans if steps(plan) == steps(best)])
            assert total.plans == len(expected)
            other = another_with_steps_of(task, question, best, True)
            assert (other is None) == (len(expected) == 1)


def test_the_census_tells_which_states_have_one_solution():
    found = set()
    for task in map(lamps, range(20)):
        census = Census(task, unordered=True)
        while not census.ending:
            census.run(10_000)
        for node, (moves, ways) in enumerate(zip(*census.from_the_goals(), strict=True)):
            state = task.trajectory(path_to(census.data.nodes, node))[-1]
            level = replace(task, initial=task.initial & False)
            level.initial[list(state)] = True
            plans = all_plans(level, Question(max_length=max(moves, 0)))
            assert ways == min(2, len(multisets(plans)))
            found.add((ways, len(plans) > 1))
    assert found >= {(1, True), (2, True)}


def test_lights_out_is_not_gone_through_order_by_order():
    puzzle = lights_out(5, lambda _: True).replace("(define (problem", "|(define (problem")
    files = puzzle.split("|")
    assert satplan.count(*files, optimal=True, unordered=True, jobs=1).count == 4
    result = satplan.solve(*files, unique=True, unordered=True, jobs=1)
    assert not result.unique and sorted(result.alternative) != sorted(result.plan)


@pytest.mark.parametrize("engine", ["auto", "sat"])
def test_the_commands_agree(engine):
    for conditions in ({}, {"never": "milk and not bread"}):
        options = {"unordered": True, "engine": engine, "cross_check": True, **conditions}
        count = satplan.count(ERRANDS, **options)
        assert (count.count, count.cross_check, count.unordered) == (1, "agrees", True)
        assert len(list(satplan.plans(ERRANDS, **options))) == 1
        result = satplan.solve(ERRANDS, unique=True, **options)
        assert (result.unique, result.cross_check, result.unordered) == (True, "agrees", True)


@pytest.mark.parametrize("engine", ["auto", "sat"])
def test_orders_of_dependent_actions_differ(engine):
    options = {"unordered": True, "engine": engine, "cross_check": True, "at_most": 4}
    assert len(list(satplan.plans(TRIPS, **options))) == 1
    count = satplan.count(TRIPS, **options)
    assert (count.count, count.cross_check) == (2, "agrees")
    result = satplan.solve(TRIPS, unique=True, **options)
    assert result.unique is False
    assert result.alternative == [*result.plan[2:], *result.plan[:2]]


@pytest.mark.parametrize(
    "more", [{"no_revisit": True}, {"sometime": "bread != milk"}, {"at_most": 3}]
)
def test_swaps_may_change_what_a_bound_or_condition_remembers(more):
    count = satplan.count(ERRANDS, unordered=True, cross_check=True, **more)
    assert (count.count, count.cross_check) == (1, "agrees")


def test_a_level_with_two_orders_of_its_trips_is_not_unique():
    options = {"unique": True, "unordered": True}
    assert satplan.explore(TRIPS, moves=4, **options).status == "no_level"
    assert satplan.explore(TRIPS, hardest=True, **options).level.length == 3


def test_levels():
    assert satplan.explore(ERRANDS, hardest=True, unique=True).level.length == 1
    for more in ({}, {"max_states": 2}):
        level = satplan.explore(ERRANDS, moves=3, unique=True, unordered=True, **more).level
        assert (level.length, level.unique) == (3, True)


def test_it_is_refused_without_unique():
    for call in (satplan.solve, partial(satplan.explore, hardest=True)):
        with pytest.raises(InputError, match="--unique"):
            call(ERRANDS, unordered=True)
