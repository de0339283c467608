"""Why a problem with durative actions has no plan."""

from collections.abc import Iterator
from dataclasses import replace

from satplan.explanation import NONE_WITHOUT_BOUNDS, Cause, Finding, Remedy
from satplan.explanation.roots import Reach, may_be_short, of_roots
from satplan.explanation.shortfalls import find_shortfalls
from satplan.explanation.trials import Trials, shrink
from satplan.model import expressions as ex
from satplan.options import CONDITIONS, Objective, Query, Settings
from satplan.problem import Problem
from satplan.results import Status
from satplan.timed_solving import solve_timed
from satplan.transforms.temporal.events import Events, ground_events


def explain_no_schedule(problem: Problem, query: Query, settings: Settings) -> Iterator[Finding]:
    wider = query
    if lost := _lost_goal(problem):
        yield lost
        if not may_be_short(lost["roots"]):
            return
    elif query.is_narrowed:
        yield (remedy := _remedy(problem, query, settings))
        if remedy.get("least_makespan") is not None:
            return
        if "message" in remedy:
            wider = Query(epsilon=query.epsilon)
    for shortfalls in find_shortfalls(problem.under(wider), wider, settings, lost.get("roots", ())):
        yield {"shortfalls": shortfalls, **of_roots([])}
    if not lost and not query.is_narrowed and not problem.model.constraints:
        yield from _conflicts(Trials(problem, query, settings))


def _lost_goal(problem: Problem) -> Finding:
    """One that cannot be reached even if time and deletes are ignored, with its roots."""
    events = ground_events(problem.model)
    task, chosen = events.task, events.duration_variable
    unknown = [c.fact for c in task.numbers.conditions if chosen in c.polynomial.variables]

    def describe(lit: int) -> str:
        return problem.notation.describe(task.fact_names[lit >> 1].strip("<>"), not lit & 1)

    reach = Reach(problem.model, task, describe, [*_self_defeating(events)], unknown=unknown)
    if not (lost := [lit for lit in reach.lost_goals() if not describe(lit).startswith("or-")]):
        return {}
    roots = [
        replace(root, cause=Cause.SELF_DEFEATING) if root.cause is Cause.FORBIDDEN else root
        for root in reach.roots(lost)
    ]
    return {"conflict": [describe(lost[0])], "minimal": True, **of_roots(roots)}


def _self_defeating(events: Events) -> Iterator[int]:
    """The events of actions whose start undoes what they need over all."""
    task = events.task
    for _, start, end, invariant, duration in events.actions:
        undone = {lit ^ 1 for lit in task.effects.row(start).tolist()}
        is_sure = duration and not len(task.conditional.literals)  # which may make it true again
        if end is not None and is_sure and undone.intersection(invariant):
            yield from (start, end)


def _conflicts(trials: Trials) -> Iterator[Finding]:
    model = trials.problem.model
    goals = {ex.show(goal, {}): goal for goal in ex.conjuncts(model.goal)}

    def has_plan(some: list[str]) -> bool | None:
        result = trials.solve(replace(model, goal=ex.junction(True, [goals[g] for g in some])))
        return None if result is None else result.plan is not None

    for conflict, is_minimal in shrink([*goals], has_plan):
        yield {"conflict": conflict, "minimal": is_minimal}


def _remedy(problem: Problem, query: Query, settings: Settings) -> Finding:
    relaxed = {"all": Query(objective=Objective.NONE, epsilon=query.epsilon)}
    for name in reversed(("require", "forbid", *CONDITIONS)):
        if getattr(query, name):
            wider = Query.of(vars(query) | {name: None, "objective": Objective.NONE})
            relaxed = {name: wider, **relaxed}
    if query.deadline is not None:
        soonest = replace(query, deadline=None, objective=Objective.MAKESPAN)
        relaxed = {"deadline": soonest, **relaxed}
    for bound, wider in relaxed.items():
        found = solve_timed(problem, wider, settings, lambda _: None)
        if found.plan is not None:
            value = found.makespan if bound == "deadline" else None
            least = value if found.status is Status.OPTIMAL else None
            remedy = Remedy.over(
                bound, value, found.plan, None if least is None else query.deadline
            )
            return {"remedies": [remedy], "least_makespan": least}
        if found.status is Status.UNSOLVABLE:
            return {"message": NONE_WITHOUT_BOUNDS}
    return {}
