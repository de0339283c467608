"""Ways to solve a subtask. Each yields better and better plans, and None while it works.

One that ends has nothing more to try. That proves nothing.
"""

from collections.abc import Generator
from random import Random

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import earliest_steps
from satplan.encoding.literals import constants, in_state
from satplan.encoding.pattern import add_pattern, derived_supports
from satplan.encoding.templates import state_template
from satplan.rows import Ints
from satplan.search.driver import Ending
from satplan.search.weighted import Temper, WeightedSearch
from satplan.solvers import solver_for_models
from satplan.solvers.pseudo_boolean import new_sum
from satplan.strategies.improvement.subtasks import Subtask

Plans = Generator[list[int] | None, None, None]


def by_search(subtask: Subtask, seconds: float, rng: Random) -> Plans:
    """No one setting suits every domain, so each attempt draws its own."""
    temper = Temper(*map(rng.choice, ((1, 1.5, 2, 3, 5), (0.6, 0.8, 1), (0.1, 0.5, 1))))
    search = WeightedSearch(subtask.task, subtask.plan, temper)
    while search.ending is not Ending.EXHAUSTED and search.words < tuning.WEIGHTED_WORDS:
        search.run_for(min(seconds / 3, tuning.SLICE))
        if search.ending is Ending.FOUND:
            search.go_on_below(int(subtask.task.plan_cost(search.path)))
            yield search.path
        else:
            yield None


def by_solver(engine: str, subtask: Subtask, seconds: float, rng: Random) -> Plans:
    """Choose from a pattern in which runs of the old steps alternate with other actions."""
    task, solver = subtask.task, solver_for_models(engine)
    # Derived facts are known only between rounds, so with rules each old step needs its own.
    width = 1 if task.rules else tuning.STEPS_PER_ROUND
    runs = [[], *(subtask.plan[at : at + width] for at in range(0, len(subtask.plan), width))]
    places = min(tuning.PLACES_PER_SECOND * seconds, tuning.PATTERN_PLACES / 10)
    others = rng.sample(range(task.num_actions), min(task.num_actions, int(places / len(runs))))
    others.sort(key=earliest_steps(task).__getitem__)
    rounds = [np.array(run + others, int) for run in runs]
    rules, supports = state_template(task, None), derived_supports(task)

    def with_derived(fluents: Ints) -> Ints:
        state = np.append(fluents, solver.new_vars(task.num_facts - task.num_fluents))
        rules.copy_into(solver, state)
        return state

    state, taken = with_derived(constants(task.initial)), np.zeros(0, np.int32)
    for actions in rounds:
        literals, fluents = add_pattern(solver, task, supports, state, actions)
        state, taken = with_derived(fluents), np.append(taken, literals)
        yield None
    solver.add_columns(in_state(state, task.goal))
    pattern, best = np.concatenate(rounds), subtask.cost
    total = new_sum(solver, task.costs[pattern], best)
    total.add(taken)
    while (answer := solver.solve([total.at_most(best - 1)], solver.turn // 4)) is not False:
        plan = pattern[solver.values(taken)].tolist() if answer else None
        best = best if plan is None else int(task.plan_cost(plan))
        yield plan
