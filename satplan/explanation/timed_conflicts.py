"""Why a problem with durative actions has no plan."""

from collections.abc import Iterator
from dataclasses import replace

from satplan.explanation import Explanation, Remedy
from satplan.model.schemas import Model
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
    if goals := _unreachable_goals(problem.model)[:1]:
        yield replace(explanation, conflict=goals, minimal=True, unachievable=goals)
        return
    relaxed = {"all": Query(objective=Objective.NONE, epsilon=query.epsilon)}
    for name in (name for name in reversed(CONDITIONS) if getattr(query, name)):
        relaxed = {
            name: Query.of(vars(query) | {name: None, "objective": Objective.NONE}),
            **relaxed,
        }
    if query.deadline is not None:
        soonest = replace(query, deadline=None, objective=Objective.MAKESPAN)
        relaxed = {"deadline": soonest, **relaxed}
    for bound, wider in relaxed.items() if query.is_narrowed else ():
        found = solve_timed(problem, wider, settings, lambda _: None)
        if found.plan is not None:
            remedy = Remedy(bound, found.makespan if bound == "deadline" else None, found.plan)
            least = found.makespan if found.status is Status.OPTIMAL else None
            yield replace(explanation, remedies=[remedy], least_makespan=least)
            return
        if found.status is Status.UNSOLVABLE:
            yield replace(explanation, message="there is no plan without the bounds either")
            return


def _unreachable_goals(model: Model) -> list[str]:
    """Those that are false at the start, and that no event which may ever occur makes true."""
    task = ground_events(model).task
    start, derived = task.initial_state(), set(task.rules.heads.tolist())
    effects = set(task.possible_effects.items.tolist())
    return [
        f"(not {name})" if lit & 1 else name
        for lit in task.goal.tolist()
        if (name := task.fact_names[lit >> 1]).startswith("(") and lit >> 1 not in derived
        if (lit >> 1 in start) == lit & 1 and lit not in effects
    ]
