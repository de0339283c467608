"""Random questions about all plans, and their answers by brute force."""

import random

from satplan.options import Objective
from satplan.task.question import Question
from tests.support import brute_force
from tests.support.random_tasks import random_task
from tests.support.running import narrow


def random_case(seed, bounded=True):
    """A task, perhaps with required and forbidden actions, and a question on it.

    With `bounded`, the brute force lists every plan. Without, there is no length bound.
    """
    rng = random.Random(f"case {seed}")
    task = random_task(seed)
    if rng.random() < 0.3:
        required, forbidden = (rng.sample(task.action_names, rng.randint(0, 1)) for _ in range(2))
        task = narrow(task, required, forbidden)
    length = rng.choice([0, 1, 2, 3, 3, 4, 4])
    min_length, max_length = rng.choice([(0, length), (length, length)]) if bounded else (0, None)
    return task, Question(
        min_length,
        max_length,
        max_cost=rng.choice([None, rng.randint(0, 9 if bounded else 4)]),
        no_revisit=rng.random() < 0.3,
        objective=rng.choice([Objective.COST, Objective.LENGTH]),
    )


def is_infinite(task, question):
    """Whether a plan passes a state on a cycle that no bound limits."""
    if question.max_length is not None or question.no_revisit:
        return False

    def moves(state, spent):
        for action in range(task.num_actions):
            total = 0 if question.max_cost is None else spent + int(task.costs[action])
            if task.is_applicable(action, state) and total <= (question.max_cost or 0):
                yield task.successor(action, state), total

    def after(point):
        points = list(moves(*point))
        for later in points:
            points += {*moves(*later)}.difference(points)
        return points

    start = task.initial_state(), 0
    return any(
        point in later and any(task.is_goal(state) for state, _ in later)
        for point in {start, *after(start)}
        for later in [after(point)]
    )


def all_plans(task, question):
    """Every plan of a finite set, which may revisit states at a cost."""
    if question.max_length is not None or question.no_revisit or question.max_cost is None:
        return list(brute_force.plans(task, question))
    found = []

    def extend(plan, states, spent):
        if task.is_goal(states[-1]):
            found.append(plan)
        for action in range(task.num_actions):
            total = spent[-1] + int(task.costs[action])
            if task.is_applicable(action, states[-1]) and total <= question.max_cost:
                state = task.successor(action, states[-1])
                if (state, total) not in zip(states, spent, strict=True):
                    extend((*plan, action), (*states, state), (*spent, total))

    extend((), (task.initial_state(),), (0,))
    return found


def is_small(task):
    """Whether the brute force can walk the paths without a length bound."""
    return len(brute_force.states(task)) <= 8
