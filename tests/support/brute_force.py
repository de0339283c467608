"""Slow and obvious answers, straight from the meaning of an action."""

from functools import cache

from satplan.options import Objective
from satplan.strategies.gap import INFINITY
from satplan.task.interference import split_into_steps
from satplan.task.question import Question


def plans(task, question):
    """Every plan within the bounds. Without a length bound, every plan that revisits no state."""

    @cache
    def moves(state):
        applicable = (a for a in range(task.num_actions) if task.is_applicable(a, state))
        return [(a, task.successor(a, state)) for a in applicable]

    def extend(plan, states):
        if task.is_goal(states[-1]) and question.admits(len(plan), task.plan_cost(plan)):
            yield plan
        if len(plan) == question.max_length:
            return
        for action, state in moves(states[-1]):
            if question.no_revisit and task.world(state) in map(task.world, states):
                continue
            if question.max_length is not None or state not in states:
                yield from extend((*plan, action), (*states, state))

    return extend((), (task.initial_state(),))


def named(task, plans):
    """The set of these plans, by the names of their actions. A None among them is no plan."""
    return {tuple(task.action_names[a] for a in plan) for plan in plans if plan is not None}


def states(task):
    """Those that can be reached, the nearest first."""
    found = [task.initial_state()]
    for state in found:
        for action in range(task.num_actions):
            if task.is_applicable(action, state) and task.successor(action, state) not in found:
                found.append(task.successor(action, state))
    return found


def value(task, question, plan):
    match question.objective:
        case Objective.COST:
            return task.plan_cost(plan)
        case Objective.LENGTH:
            return len(plan)
        case Objective.STEPS:
            return len(split_into_steps(task, plan))
    return 0


def best_value(task, question):
    """The optimum, or None without a plan. Paths that agree on all that matters are merged."""
    best = None
    layer = {(): ((), (task.initial_state(),))}
    seen = set()
    while layer:
        following = {}
        for plan, states in layer.values():
            if task.is_goal(states[-1]) and question.admits(len(plan), task.plan_cost(plan)):
                worth = value(task, question, plan)
                best = worth if best is None else min(best, worth)
            for action in range(task.num_actions):
                if len(plan) == question.max_length or not task.is_applicable(action, states[-1]):
                    continue
                state, longer = task.successor(action, states[-1]), (*plan, action)
                if question.no_revisit and task.world(state) in map(task.world, states):
                    continue
                if question.min_length == 0 and state in states and not task.numbers.cost_may_fall:
                    continue
                key = (state, task.plan_cost(longer))
                if question.min_length:
                    key += (len(longer),)
                if question.no_revisit:
                    key += (frozenset(states),)
                if question.objective is Objective.STEPS:
                    steps = split_into_steps(task, longer)
                    key += (len(steps), frozenset(steps[-1]), states[len(longer) - len(steps[-1])])
                if key not in seen:
                    seen.add(key)
                    following[key] = (longer, (*states, state))
        layer = following
    return best


def assert_is_plan(task, question, plan):
    states = task.trajectory(plan)
    assert len(states) == len(plan) + 1
    assert task.is_goal(states[-1])
    assert question.admits(len(plan), task.plan_cost(plan))
    assert not question.no_revisit or len(set(map(task.world, states))) == len(states)


def assert_settled_rightly(gap):
    task, question = gap.task, gap.question
    assert gap.is_settled
    assert (gap.incumbent and gap.incumbent.value) == best_value(task, question)
    if gap.incumbent:
        assert_is_plan(task, question, gap.incumbent.plan)
    if gap.bound.unsolvable or (gap.lower_bound == INFINITY and question == Question()):
        assert best_value(task, Question(objective=Objective.NONE)) is None
