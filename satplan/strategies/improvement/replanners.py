"""Ways to solve a subtask. Each yields better and better plans, and None while it works.

One that ends has nothing more to try. That proves nothing.
"""

from collections.abc import Generator
from itertools import chain
from random import Random

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import earliest_steps
from satplan.encoding.literals import constants, in_state
from satplan.encoding.pattern import add_pattern, derived_supports
from satplan.encoding.templates import state_template
from satplan.rows import Ints
from satplan.search.driver import Ending
from satplan.search.weighted import WeightedSearch
from satplan.solvers import solver_for_models
from satplan.solvers.pseudo_boolean import new_sum
from satplan.strategies.improvement.subtasks import Subtask

Plans = Generator[list[int] | None, None, None]

WEIGHTS = (1, 1.5, 2, 3, 5)
LOYALTIES = (1, 0.5, 0.1)
ACTIONS_PER_SECOND = 5000
STEPS_PER_ROUND = 5


def by_search(subtask: Subtask, most: int, seconds: float, rng: Random) -> Plans:
    """The first plan may cost as much as `most`. Other plans as good open other improvements."""
    task = subtask.task
    typical = max(1, task.plan_cost(subtask.plan)) / max(1, len(subtask.plan))
    sizes, tastes = np.minimum(task.costs / typical, 100), np.ones(task.num_actions)
    tastes[subtask.plan] = rng.choice(LOYALTIES) if most <= task.plan_cost(subtask.plan) else 3
    search = WeightedSearch(task, most + 1, sizes, rng.choice(WEIGHTS), tastes)
    while search.ending is not Ending.EXHAUSTED:
        search.run_for(min(seconds / 3, tuning.SLICE))
        if search.ending is Ending.FOUND:
            search.go_on_below(int(task.plan_cost(search.path)))
            yield search.path
        else:
            yield None


def by_solver(engine: str, subtask: Subtask, most: int, seconds: float, rng: Random) -> Plans:
    """Choose from a pattern in which other actions alternate with runs of the old steps."""
    task, solver = subtask.task, solver_for_models(engine)
    others = rng.sample(
        range(task.num_actions), min(task.num_actions, int(ACTIONS_PER_SECOND * seconds))
    )
    others.sort(key=earliest_steps(task).__getitem__)
    # Derived facts are known only between rounds, so with rules each old step needs its own.
    width = 1 if task.rules else STEPS_PER_ROUND
    rounds = [subtask.plan[at : at + width] + others for at in range(0, len(subtask.plan), width)]
    rules, supports = state_template(task, None), derived_supports(task)
    fluents, chosen = constants(task.initial), np.zeros(0, np.int32)

    def with_derived(fluents: Ints) -> Ints:
        state = np.append(fluents, solver.new_vars(task.num_facts - task.num_fluents))
        rules.copy_into(solver, state)
        return state

    for actions in (others, *rounds):
        places, fluents = add_pattern(
            solver, task, supports, with_derived(fluents), np.array(actions, int)
        )
        chosen = np.append(chosen, places)
        yield None
    solver.add_columns(in_state(fluents, task.goal))
    pattern = np.array([*others, *chain(*rounds)], int)
    total = new_sum(solver, task.costs[pattern], most)
    total.add(chosen)
    most = min(most, int(task.plan_cost(subtask.plan)) - 1)
    while (answer := solver.solve([total.at_most(most)], solver.turn // 4)) is not False:
        plan = pattern[solver.values(chosen)].tolist() if answer else None
        most = most if plan is None else int(task.plan_cost(plan)) - 1
        yield plan
