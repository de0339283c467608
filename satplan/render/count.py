"""The answer of `count` in words."""

from satplan.commands.count import Count
from satplan.render.text import describe_check, sentence
from satplan.results import CountStatus
from satplan.results.words import describe_bounds, in_any_order, in_steps, plural, with_metric


def describe(result: Count) -> list[str]:
    bounds = describe_bounds(result.query, result.kind) + in_steps(result.steps)
    bounds += with_metric(result.metric) + in_any_order(result.unordered)
    if result.status is CountStatus.UNKNOWN:
        known = f"at least {plural(result.lower_bound, 'plan')}{bounds}"
        finding = known if result.lower_bound else f"the plans{bounds} were not counted"
        return [f"Unknown: {finding}.", *sentence(result.message)]
    if result.count is None:
        is_priced = (result.query.max_cost, result.query.exact_cost, result.metric) != (None,) * 3
        cycle = "a cycle of free actions" if is_priced else "a cycle"
        lines = [f"Infinitely many plans{bounds}.", f"A plan can go round {cycle} without end."]
    else:
        lines = [f"{plural(result.count, 'plan')}{bounds}."]
    method = "over states" if result.engine == "astar" else f"by enumerating with {result.engine}"
    check = describe_check(result.cross_check, result.checked_by)
    return [*lines, " ".join([f"Counted {method} in {result.seconds:.2f} s.", *check])]
