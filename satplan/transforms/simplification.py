"""Smaller tasks with the same answer. What must be kept decides which of these may run."""

import numpy as np

from satplan import tuning
from satplan.analysis import mutexes
from satplan.analysis.relaxation import regress
from satplan.rows import Bools, Rows
from satplan.task import Task
from satplan.task.features import CLASSICAL
from satplan.transforms import Keeps, Transformed, transformation


def simplify(task: Task, needed: Keeps, counts_cost: bool = True) -> Transformed:
    return stages(task, needed, counts_cost)[-1]


def stages(task: Task, needed: Keeps, counts_cost: bool) -> list[Transformed]:
    """The part that is relevant, and then what its mutexes leave of it if that is less."""

    def relevant_part(source: Transformed) -> Transformed:
        for strongest in (drop_irrelevant, drop_irrelevant_actions, drop_unread_facts):
            if strongest.may_run(source, needed):
                return strongest(source)
        return source

    source = Transformed.of(task)
    if task.numbers:
        from satplan.transforms.numeric import relevance as numeric

        if not counts_cost and numeric.ignore_variable_costs.may_run(source, needed):
            source = numeric.ignore_variable_costs(source)
        if source.task.numbers and numeric.drop_irrelevant_numbers.may_run(source, needed):
            source = numeric.drop_irrelevant_numbers(source)
        if source.task.numbers:
            return [source]
    relevant = relevant_part(source)
    budget = tuning.CHEAP_MUTEX_WORK * (1 if needed is Keeps.EXISTENCE else 25)
    if mutexes.work(relevant.task) > budget or not drop_dead_actions.may_run(relevant, needed):
        return [relevant]
    alive = drop_dead_actions(relevant)
    return [relevant] if alive is relevant else [relevant, relevant_part(alive)]


@transformation(Keeps.EXISTENCE | Keeps.OPTIMA, CLASSICAL)
def drop_irrelevant(source: Transformed) -> Transformed:
    """Both of the next two, in one pass."""
    return source.restricted(*_relevance(source.task, drop_actions=True))


@transformation(Keeps.ALL & ~Keeps.PLANS, CLASSICAL)
def drop_irrelevant_actions(source: Transformed) -> Transformed:
    return source.restricted(_relevance(source.task, drop_actions=True)[0])


@transformation(Keeps.ALL & ~Keeps.STATES, CLASSICAL)
def drop_unread_facts(source: Transformed) -> Transformed:
    return source.restricted(*_relevance(source.task, drop_actions=False))


@transformation(Keeps.ALL, CLASSICAL)
def drop_dead_actions(source: Transformed) -> Transformed:
    """Those that h2 mutexes, forward and backward, prove to be in no plan."""
    pairs = source.structure.along_plans
    return source if pairs is None else source.restricted(pairs.alive & pairs.goal_possible)


def _relevance(task: Task, drop_actions: bool) -> tuple[Bools, Bools]:
    """The actions that can help toward the goal, and the facts that they or the goal read."""
    # An effect that may undo something needed is steered around by making its condition false.
    read = task.effect_conditions
    needs = task.preconditions
    if len(read.items):
        needs = needs.beside(read).beside(read.with_items(read.items ^ 1))
    bodies, heads = task.rules.bodies, 2 * task.rules.heads
    needs = Rows.stacked(needs, bodies, bodies.with_items(bodies.items ^ 1))
    helps = task.possible_effects
    helps = helps.where(~helps.within(task.preconditions))
    derives = Rows.sized(np.ones(2 * len(heads)), np.concatenate([heads, heads + 1]))
    wanted = task.goal
    if not drop_actions:
        wanted = np.append(wanted, needs.items[: needs.starts[task.num_actions]])
    relevant, needed = regress(needs, Rows.stacked(helps, derives), wanted, 2 * task.num_facts)
    return relevant[: task.num_actions] | (not drop_actions), needed[::2] | needed[1::2]
