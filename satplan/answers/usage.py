"""Which actions occur in every plan, and which in none."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from satplan.answers.optimum import only_optimal, without_plan
from satplan.engines.counting.usage import find_usage
from satplan.frontends.load import load_problem
from satplan.narrowing import pose
from satplan.problem import Problem
from satplan.query import Objective, Query, Settings
from satplan.results.solution import Status
from satplan.results.usage import ActionUsage
from satplan.rows import Bools


def usage_of_sources(
    sources: Sequence[str | Path | Problem],
    query: Query,
    settings: Settings,
    optimal: bool,
    report: Callable[[ActionUsage], None],
) -> ActionUsage:
    problem = load_problem(sources)
    if optimal:
        query = only_optimal(problem, query, settings)
    task, question = pose(problem, replace(query, objective=Objective.NONE))
    names = list(task.action_names)

    def named(actions: Bools) -> list[str]:
        return sorted(names[action] for action in actions.nonzero()[0].tolist())

    result = ActionUsage(without_plan(query), query=query, kind=problem.kind)
    for usage in find_usage(task, question, settings):
        sometimes = usage.used & usage.avoidable
        undecided = named(~(usage.always | usage.never | sometimes))
        result = replace(
            result,
            status=Status.UNKNOWN if undecided else Status.FEASIBLE,
            always=named(usage.always),
            sometimes=named(sometimes),
            never=named(usage.never),
            undecided=undecided,
        )
        report(result)
    return result
