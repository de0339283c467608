"""Which actions occur in every plan, and which in none."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from satplan.answers.optimum import only_optimal
from satplan.enumeration.usage import find_usage, usage_with_steps_of
from satplan.frontends.load import load_problem
from satplan.model.problem import Problem
from satplan.options import Objective, Query, Settings
from satplan.results import Status, without_plan
from satplan.results.usage import ActionUsage
from satplan.rows import Bools
from satplan.transforms.monitors import pose


def usage_of_sources(
    sources: Sequence[str | Path | Problem],
    query: Query,
    settings: Settings,
    optimal: bool,
    report: Callable[[ActionUsage], None],
) -> ActionUsage:
    problem = load_problem(sources)
    query, fewest_steps = only_optimal(problem, query, settings) if optimal else (query, None)
    task, question = pose(problem, replace(query, objective=Objective.NONE))
    names = list(task.action_names)

    def named(actions: Bools) -> list[str]:
        return sorted(names[action] for action in actions.nonzero()[0].tolist())

    result = ActionUsage(without_plan(query), query=query, kind=problem.kind)
    if fewest_steps is None:
        usages = find_usage(task, question, settings)
    else:
        result = replace(result, steps=fewest_steps.value)
        usages = usage_with_steps_of(task, question, fewest_steps.plan)
    for usage in usages:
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
