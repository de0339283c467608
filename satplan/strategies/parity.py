"""Parity: the state equation modulo 2 (as in Christen, Eriksson, Pommerening and Helmert 2022).

Whatever the order, the actions that a plan uses an odd number of times must flip just the fluents
in which the goal differs from the start. If no set of actions does, there is no plan. The lightest
such set bounds every plan from below, and is a best plan itself if it can be put in some order.
"""

from collections.abc import Iterator

from satplan import tuning
from satplan.analysis.copies import Implications, next_values, value_of
from satplan.runtime.scheduler import Work
from satplan.strategies.job import Job
from satplan.task import Task
from satplan.task.features import ANY_QUESTION, CLASSICAL, supports


@supports(CLASSICAL | ANY_QUESTION)
def parity(job: Job) -> Iterator[None]:
    """Sets of fluents and of actions are integers, with a bit for each."""
    task, question = job.task, job.question
    if task.num_actions * task.num_fluents > tuning.PUZZLE_ENTRIES:
        return
    flips, target = yield from _equations(job)
    if question.min_length and question.min_length == question.max_length:
        flips = [2 * flipped + 1 for flipped in flips]  # each action also flips the length's parity
        target = 2 * target + question.min_length % 2
    basis: dict[int, tuple[int, int]] = {}
    idle: list[int] = []  # sets of actions that flip nothing
    for action, flipped in enumerate(flips):
        rest, actions = reduced(basis, flipped, 1 << action)
        if rest:
            basis[rest.bit_length()] = rest, actions
        elif len(idle) <= tuning.PARITY_FREEDOM:  # all of them would take quadratic memory
            idle.append(actions)
        if action % 256 == 255:
            yield
    rest, actions = reduced(basis, target, 0)
    if rest:
        job.gap.rule_out_better()
    elif len(idle) <= tuning.PARITY_FREEDOM and question.is_monotone:
        yield from _post_lightest(job, actions, idle)


def _equations(job: Job) -> Work[tuple[list[int], int]]:
    """What each action flips and what a plan must, among the fluents for which both are sure."""
    task, implications = job.task, Implications(job.structure)
    goal = {f: value for f, value in implications.of(task.goal).items() if f < task.num_fluents}
    sure, flips = sum(1 << fluent for fluent in goal), [0] * task.num_actions
    for action in range(task.num_actions):
        known = implications.of(task.preconditions.row(action))
        for fluent, new in next_values(task, action, known).items():
            if new == (old := value_of(2 * fluent, known)) ^ 1:
                flips[action] |= 1 << fluent
            elif new != old:
                sure &= ~(1 << fluent)
        if action % 64 == 63:
            yield
    target = sum(1 << fluent for fluent, value in goal.items() if value != task.initial[fluent])
    return [flipped & sure for flipped in flips], target & sure


def reduced(basis: dict[int, tuple[int, int]], vector: int, terms: int) -> tuple[int, int]:
    """Gaussian elimination. By its highest bit, the basis has a vector and what adds up to it."""
    while pivot := basis.get(vector.bit_length()):
        vector, terms = vector ^ pivot[0], terms ^ pivot[1]
    return vector, terms


def _post_lightest(job: Job, actions: int, idle: list[int]) -> Iterator[None]:
    """Go through all solutions in Gray code order."""
    weights = job.question.weights(job.task).tolist()
    by_weight = dict.fromkeys(weights, 0)
    for action, weight in enumerate(weights):
        by_weight[weight] |= 1 << action

    def rank(chosen: int) -> tuple[int, int]:
        return sum(w * (chosen & some).bit_count() for w, some in by_weight.items()), chosen

    best = rank(actions)
    for step in range(1, 2 ** len(idle)):
        actions ^= idle[(step & -step).bit_length() - 1]
        best = min(best, rank(actions))
        if step % 1024 == 0:
            yield
    weight, chosen = best
    job.gap.raise_bound(min(weight, job.gap.upper_bound))
    plan = yield from _in_some_order(job.task, [a for a in range(len(weights)) if chosen >> a & 1])
    if plan is not None:
        job.gap.offer_plan(plan)


def _in_some_order(task: Task, actions: list[int]) -> Work[list[int] | None]:
    """Greedily, which is enough where the actions commute."""
    state, plan = task.initial_state(), []
    while (action := next((a for a in actions if task.is_applicable(a, state)), None)) is not None:
        state = task.successor(action, state)
        plan.append(action)
        actions.remove(action)
        yield
    return plan if task.is_goal(state) else None
