"""Pattern databases and pruning, each against the brute force."""

import random
from dataclasses import replace
from itertools import combinations

import numpy as np

from satplan.analysis.structure import Structure
from satplan.options import Engine, Objective, Settings
from satplan.portfolio.settle import solve_task
from satplan.runtime.bits import pack
from satplan.runtime.native import Kernel, compiling_at_once
from satplan.search.astar import BLIND
from satplan.search.driver import EXPANDED, Ending
from satplan.search.formulation import formulate
from satplan.search.heuristics.cost_partitioning import estimate
from satplan.search.heuristics.pattern_databases import Collection
from satplan.search.heuristics.pattern_selection import CausalGraph, refined
from satplan.search.pruning.pruner import Pruner
from satplan.task.question import Question
from tests.support import brute_force
from tests.support.random_tasks import make_task, random_question, random_task

LOOK_UP = Kernel(estimate)


def test_pattern_databases_never_overestimate():
    informed = 0
    for seed in range(150):
        task = random_task(seed)
        collection = Collection(task, Structure(task), task.costs)
        variables = range(len(collection.domain_sizes))
        patterns = [p for size in (1, 2, 3) for p in combinations(variables, size)]
        for pattern in random.Random(seed).sample(patterns, min(len(patterns), 8)):
            assert collection.try_pattern(pattern)
            collection.keep_candidate()
        for _ in refined(collection, CausalGraph(collection), 100, 0.001):
            pass
        plans = zip(range(20), brute_force.plans(task, Question(max_length=5)), strict=False)
        for state in {state for _, plan in plans for state in task.trajectory(plan)}:
            values = np.array([fact in state for fact in range(task.num_fluents)])
            collection.partition_for(pack(values))
            data = collection.heuristic().data
            truth = brute_force.best_value(replace(task, initial=values), Question())
            estimated = LOOK_UP.bind(data, pack(values)).interpret()
            assert estimated <= truth
            informed += estimated > 0
    assert informed > 150


def twins(seed):
    """Two copies of a random task, which may share their first fluent."""
    task = random_task(seed, adl=False)
    shared, size = seed % 2, task.num_fluents

    def copy(literals):
        return [lit if lit >> 1 < shared else lit + 2 * (size - shared) for lit in literals]

    rows = zip(task.preconditions.lists(), task.effects.lists(), task.costs.tolist(), strict=True)
    actions = list(rows)[:6]
    actions += [(copy(pre), copy(effect), cost) for pre, effect, cost in actions]
    goal = sorted({*task.goal.tolist(), *copy(task.goal.tolist())})
    return make_task([*task.initial, *task.initial[shared:]], goal, actions)


def finish(search):
    while not search.ending:
        search.run(100)
    return search


def test_stubborn_sets_and_symmetries_keep_the_optimum_and_save_work():
    plain_work = pruned_work = 0
    for seed in range(450):
        task = twins(seed) if seed % 3 else random_task(seed, adl=True)
        question = replace(random_question(seed), no_revisit=False)
        question = replace(question, objective=Objective.COST)
        asked, pruner = formulate(task, question), Pruner(Structure(task), question)
        plain, pruned = finish(asked.start(BLIND)), finish(asked.start(BLIND, pruner.pruning))
        assert pruned.ending is plain.ending
        if plain.ending is Ending.FOUND:
            plan = pruner.plan_back(pruned.data.space, pruned.path)
            brute_force.assert_is_plan(task, question, plan)
            assert task.plan_cost(plan) == task.plan_cost(plain.path)
        plain_work += plain.registers[EXPANDED]
        pruned_work += pruned.registers[EXPANDED]
    assert pruned_work < 0.8 * plain_work


def test_the_compiled_kernel_agrees_with_the_brute_force():
    for seed in range(2000, 2200):
        task, question = random_task(seed), random_question(seed)
        with compiling_at_once():
            gap = solve_task(task, question, Settings(Engine.ASTAR))
        brute_force.assert_settled_rightly(gap)
