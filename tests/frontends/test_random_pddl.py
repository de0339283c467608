import random

import pytest

from satplan import tuning
from tests.frontends.random_pddl import RandomProblem, bindings, holds, text


@pytest.mark.parametrize("seed", range(150))
def test_task_and_replay_agree_with_the_plain_meaning(seed, load, monkeypatch):
    if seed % 2:  # problems this small would never need a planned join
        monkeypatch.setattr(tuning, "FEW_BINDINGS", 0)
        monkeypatch.setattr(tuning, "WORTH_NARROWING", 0)
    if seed % 5 == 0:
        monkeypatch.setattr(tuning, "PRUNING_ROUNDS", 1)
        monkeypatch.setattr(tuning, "PRUNING_WORK", 0)
    meaning, rng = RandomProblem(seed), random.Random(seed)
    problem = load(meaning.pddl())
    task = problem.task
    numbers = {name: action for action, name in enumerate(task.action_names)}
    every_action = [
        text((name, *binding.values()))
        for name, (scope, _, _) in meaning.actions.items()
        for binding in bindings(scope, {})
    ]
    atoms, state, plan = meaning.init, task.initial_state(), []
    for _ in range(6):
        reached = holds(meaning.goal, meaning.derive(atoms), {})
        assert task.is_goal(state) == reached == problem.replay(plan).valid
        successors = meaning.successors(atoms)
        assert {n for n, a in numbers.items() if task.is_applicable(a, state)} == set(successors)
        for illegal in [name for name in every_action if name not in successors][:2]:
            assert problem.replay([*plan, illegal]).failed_step == len(plan) + 1
        if not successors:
            break
        plan.append(rng.choice(sorted(successors)))
        before, atoms = atoms, successors[plan[-1]]
        earlier, state = state, task.successor(numbers[plan[-1]], state)
        changed = {task.fact_names[fact] for fact in earlier ^ state if fact < task.num_fluents}
        assert changed == set(map(text, before ^ atoms))


@pytest.mark.parametrize("seed", range(40))
def test_tasks_keep_the_promises_that_engines_rely_on(seed, load):
    task = load(RandomProblem(seed).pddl()).task
    assert len(set(task.action_names)) == task.num_actions
    assert len(set(task.fact_names)) == task.num_facts
    conditions = [task.preconditions, task.conditional.conditions, task.rules.bodies]
    for rows in (*conditions, task.effects):
        assert all(len({lit >> 1 for lit in row}) == len(row) for row in rows.lists())
    negated = {lit >> 1 for rows in conditions for lit in rows.items.tolist() if lit & 1}
    assert not any(task.fact_names[fact].startswith("<") for fact in negated)
    assert set(task.possible_effects.items >> 1) <= set(range(task.num_fluents))
    heads, bodies, strata = task.rules
    assert strata.tolist() == sorted(strata)
    level = dict(zip(heads.tolist(), strata.tolist(), strict=True))
    for body, stratum in zip(bodies.lists(), strata, strict=True):
        assert all(level.get(lit >> 1, -1) + (lit & 1) <= stratum for lit in body)
