"""Whether the best plan is the only one."""

from satplan.answers.optimum import as_good_as
from satplan.answers.replays import Replays
from satplan.enumeration.listing import another_plan, list_by_steps
from satplan.model.problem import Problem
from satplan.options import Objective, Query
from satplan.results import Result
from satplan.results.ranked_plan import Selection
from satplan.transforms.monitors import pose


def second_best(problem: Problem, query: Query, result: Result) -> list[str] | None:
    """Another plan that is as good as the result's; without an objective, any other plan."""
    assert result.plan is not None and result.cost is not None
    query = as_good_as(query, result.cost, len(result.plan))
    task, question = pose(problem, query)
    number = {name: action for action, name in enumerate(task.action_names)}
    known = tuple(number[name] for name in result.plan)
    if query.objective is Objective.STEPS:
        as_good = list_by_steps(task, question, known, Selection(), only_best=True)
        other = next((plan for plan in as_good if plan not in (None, known)), None)
    else:
        other = another_plan(task, question, known)
    if other is None:
        return None
    names = [task.action_names[action] for action in other]
    Replays(problem, query).check(other, names, task.written_cost(task.plan_cost(other)))
    return names
