"""Why a problem with durative actions has no plan."""

from collections.abc import Iterator
from dataclasses import replace

from satplan.explanation import Cause, Explanation, Remedy
from satplan.explanation.roots import Reach, with_roots
from satplan.explanation.shortfalls import find_shortfalls
from satplan.options import CONDITIONS, Objective, Query, Settings
from satplan.problem import Problem
from satplan.results import Result, Status
from satplan.timed_solving import solve_timed
from satplan.transforms.temporal.events import ground_events


def explain_no_schedule(
    problem: Problem, result: Result, settings: Settings
) -> Iterator[Explanation]:
    """Each explanation says more than the one before, and stands if a limit comes first."""
    query = result.query
    explanation = Explanation(result.status, query=query, kind=problem.kind)
    yield explanation
    events = ground_events(problem.model)
    task, chosen = events.task, events.duration_variable
    unknown = [c.fact for c in task.numbers.conditions if chosen in c.polynomial.variables]

    def describe(lit: int) -> str:
        return problem.notation.describe(task.fact_names[lit >> 1].strip("<>"), not lit & 1)

    reach = Reach(problem.model, task, describe, unknown=unknown)
    if (lost := reach.lost_goal()) is not None and not describe(lost).startswith("or-"):
        yield (explanation := replace(explanation, conflict=[describe(lost)], minimal=True))
        yield (explanation := with_roots(explanation, reach.roots(lost)))
        if any(root.cause is not Cause.NEVER for root in explanation.roots):
            return
    elif query.is_narrowed:
        yield (explanation := _with_remedy(explanation, problem, settings))
    if explanation.least_makespan is None:
        for shortfalls in find_shortfalls(problem, query, settings):
            yield replace(explanation, shortfalls=shortfalls, roots=[])


def _with_remedy(explanation: Explanation, problem: Problem, settings: Settings) -> Explanation:
    query = explanation.query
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
            return replace(explanation, remedies=[remedy], least_makespan=least)
        if found.status is Status.UNSOLVABLE:
            return replace(explanation, message="there is no plan without the bounds either")
    return explanation
