"""The bounds to loosen, so that there is a plan."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from satplan import tuning
from satplan.explanation import Remedy
from satplan.options import CONDITIONS, MAX_LENGTH_BOUND, Objective, Query, Settings
from satplan.problem import Problem
from satplan.results import Result, Status
from satplan.solving import solve_problem


def find_remedies(problem: Problem, query: Query, settings: Settings) -> Iterator[Remedy]:
    """Each bound loosened by itself as little as will do."""

    def best(**changes: Any) -> Result:
        return solve_problem(problem, replace(query, **changes), settings)

    def other_lengths(asked: int, shortest: list[str]) -> Iterator[Remedy]:
        most = MAX_LENGTH_BOUND if query.at_most is None else query.at_most
        if len(shortest) <= most:
            yield Remedy("exactly", len(shortest), shortest)
        if most < asked:
            if (plan := best(at_most=None, objective=Objective.NONE).plan) is not None:
                yield Remedy("at_most", asked, plan)
        elif len(shortest) < asked:
            for length in range(asked + 1, min(asked + tuning.LONGER_LENGTHS, most) + 1):
                if (plan := best(exactly=length, objective=Objective.NONE).plan) is not None:
                    yield Remedy("exactly", length, plan)
                    return

    if query.exactly is not None or query.at_most is not None:
        fewest = best(exactly=None, at_most=None, objective=Objective.LENGTH)
        shortest, given = fewest.plan, query.at_most if fewest.status is Status.OPTIMAL else None
        if shortest is not None and query.exactly is not None:
            yield from other_lengths(query.exactly, shortest)
        elif shortest is not None:
            yield Remedy.over("at_most", len(shortest), shortest, given)
    for bound in ("max_cost", "exact_cost"):
        if getattr(query, bound) is not None:
            cheapest = best(**{bound: None}, objective=Objective.COST)
            if cheapest.plan is not None:
                is_least = bound == "max_cost" and cheapest.status is Status.OPTIMAL
                yield Remedy.over(
                    bound, cheapest.cost, cheapest.plan, query.max_cost if is_least else None
                )
    for bound in ("require", "forbid", *CONDITIONS, "no_revisit"):
        if getattr(query, bound) and (plan := best(**{bound: None}).plan) is not None:
            yield Remedy(bound, None, plan)
