"""Random constraints on random problems, against their definitions on whole lists of states."""

import random
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import groupby

import pytest

from satplan import load_problem, tuning
from satplan.commands.count import count_plans
from satplan.commands.plans import list_plans
from satplan.options import Query, Settings
from satplan.results import Status
from satplan.runtime.scheduler import finish
from satplan.solving import solve_problem
from satplan.transforms.monitors import pose
from satplan.verify.checker.claim import Claim
from satplan.verify.checker.posing import pose_claim
from satplan.verify.reference import Reference
from tests.support import brute_force
from tests.support.brute_force import named
from tests.support.random_numeric import Sample, holds, random_problem, text

LONGEST = 4
KINDS = ["always", "never", "sometime", "at-most-once", "sometime-before", "sometime-after"]


def keeps(kind, first, second):
    """By PDDL3, from the truth of the two conditions in each state."""
    when = [time for time, is_true in enumerate(first) if is_true]
    return {
        "always": all(first),
        "never": not any(first),
        "sometime": any(first),
        "at-most-once": sum(is_true for is_true, _ in groupby(first)) <= 1,
        "sometime-before": all(any(second[:time]) for time in when),
        "sometime-after": all(any(second[time:]) for time in when),
    }[kind]


def random_condition(rng, sample, depth=0):
    if depth < 2 and rng.random() < 0.4:
        return rng.choice(["and", "or"]), *(random_condition(rng, sample, depth + 1) for _ in "12")
    leaf = (rng.choice(sample.predicates),)
    if sample.functions and rng.random() < 0.5:
        leaf = rng.choice(["<", ">=", "="]), (sample.functions[0],), Fraction(rng.randint(0, 3))
    return ("not", leaf) if rng.random() < 0.3 else leaf


def boolean_sample(rng):
    sample = Sample(list("pqrs"), [], (frozenset(rng.sample("pqrs", 1)), frozenset()), {})

    def effect():
        change = rng.choice([fact := (rng.choice("pqrs"),), ("not", fact)])
        return ("when", random_condition(rng, sample, 1), change) if rng.random() < 0.2 else change

    for index in range(4):
        needs = random_condition(rng, sample, 1) if rng.random() < 0.5 else ("and",)
        sample.actions[f"a{index}"] = needs, ("and", effect(), effect())
    return replace(sample, goal=random_condition(rng, sample, 2))


@cache
def random_case(seed):
    """The problem, the conditions for its query, and each legal run with whether it is a plan.

    Some conditions hide behind a derived predicate, and some of those are recursive.
    """
    rng = random.Random(seed)
    sample = random_problem(seed, "simple") if seed % 4 == 3 else boolean_sample(rng)
    ends = dict(sample.runs(LONGEST))
    reaching = [plan for plan in ends if sample.is_goal(ends[plan])]

    def is_kept(plan, kind, *conditions):
        states = [ends[plan[:length]] for length in range(len(plan) + 1)]
        return keeps(kind, *([truth(c, state) for state in states] for c in conditions))

    truth = cache(lambda condition, state: holds(condition, state[0], dict(state[1])))
    chosen, left = [], reaching
    for kind in rng.sample(KINDS, rng.randint(1, 2)):
        for _ in range(8 if seed % 5 else 1):  # mostly, one that only some of the plans keep to
            drawn = kind, random_condition(rng, sample), random_condition(rng, sample)
            kept = [plan for plan in left if is_kept(plan, *drawn)]
            if 0 < len(kept) < len(left):
                break
        chosen, left = [*chosen, drawn], kept
    runs = dict.fromkeys(ends, False) | dict.fromkeys(left, True)
    options, written, rules = {}, [], ""
    for index, (kind, first, second) in enumerate(chosen):
        condition = text(first)
        if rng.random() < 0.4:
            loop = f"(and (d{index}) (p))" * rng.randint(0, 1)
            rules += f"(:derived (d{index}) (or {condition} {loop}))"
            condition = f"(d{index})"
        if kind == "never" or (kind in KINDS[:3] and rng.random() < 0.5):
            options.setdefault(kind, []).append(condition)
        else:
            written.append(f"({kind} {condition} {text(second) * kind.startswith('sometime-')})")
    domain, problem = sample.pddl
    domain = domain.replace("(:predicates", "(:predicates (d0) (d1)")[:-1] + rules + ")"
    problem = f"{problem[:-1]} (:constraints (and {' '.join(written)})))"
    return load_problem([domain, problem]), options, runs, 0 < len(left) < len(reaching)


@pytest.mark.parametrize("budget", [tuning.REGRESSED_LITERALS, -1])
def test_the_compiled_task_has_just_the_plans(monkeypatch, budget):
    monkeypatch.setattr(tuning, "REGRESSED_LITERALS", budget)
    telling = 0
    for seed in range(100):
        problem, options, runs, is_narrowed = random_case(seed)
        posed, question = pose(problem, Query(at_most=LONGEST, **options))
        expected = {plan for plan in runs if runs[plan]}
        assert named(posed.task, brute_force.plans(posed.task, question)) == expected, seed
        telling += is_narrowed
    assert telling > 30


def test_replay_the_reference_and_the_checker_each_find_just_the_plans():
    for seed in range(100):
        problem, options, runs, _ = random_case(seed)
        problem = problem.under(query := Query(at_most=LONGEST, **options))
        expected, replayer = {plan for plan in runs if runs[plan]}, problem.replayer()
        assert {plan for plan in runs if replayer(plan) is not None} == expected, seed
        some = random.Random(seed).sample(sorted(runs), min(len(runs), 20))
        assert all(problem.replay(plan).valid == runs[plan] for plan in some), seed
        assert named(problem.task, Reference(problem, query).plans()) == expected, seed
        task, _ = pose_claim(problem, Claim(Status.NO_PLAN, query))
        assert named(task, brute_force.plans(task, pose(problem, query)[1])) == expected, seed


@pytest.mark.parametrize("engine", ["sat", "astar"])
def test_optima_agree_with_the_reference(engine):
    for seed in range(60):
        problem, options, _, _ = random_case(seed)
        objective, no_revisit = ["length", "steps"][seed // 4 % 2], seed % 3 == 0
        if seed % 4 == 3 and engine == "sat":
            continue
        query = Query(at_most=LONGEST, objective=objective, no_revisit=no_revisit, **options)
        result = solve_problem(problem, query, Settings(engine))
        finish((reference := Reference(problem, query)).steps)
        value = len(result.steps or ()) if objective == "steps" else result.length
        assert (None if result.plan is None else value) == reference.value, seed


@pytest.mark.parametrize("engine", ["sat", "astar"])
def test_counts_and_listings_pass_their_checks(engine):
    settings = Settings(engine, cross_check=True)
    for seed in (seed for seed in range(24) if seed % 4 != 3):
        problem, options, runs, _ = random_case(seed)
        query = Query(at_most=3, **options)
        batches = list_plans(problem, query, settings, None, False, False)
        listed = sorted(tuple(each.plan) for batch, _ in batches for each in batch)
        assert listed == sorted(plan for plan in runs if runs[plan] and len(plan) <= 3), seed
        count = count_plans(problem, query, settings, False, lambda _: None)
        assert (count.count, count.cross_check) == (len(listed), "agrees"), seed
