"""The answer of `count` in words."""

from satplan.render.prose import in_steps, sentence
from satplan.render.text import describe_bounds, plural
from satplan.results import CrossCheck
from satplan.results.count import Count, CountStatus


def describe_count(result: Count) -> list[str]:
    bounds = describe_bounds(result.query, result.kind) + in_steps(result.steps)
    if result.status is CountStatus.UNKNOWN:
        known = f"at least {plural(result.lower_bound, 'plan')}" if result.lower_bound else None
        headline = (
            f"Unknown: {known}{bounds}."
            if known
            else f"Unknown: the plans{bounds} were not counted."
        )
        return [headline, *sentence(result.message)]
    if result.count is None:
        cycle = "a cycle" if result.query.max_cost is None else "a cycle of free actions"
        lines = [f"Infinitely many plans{bounds}.", f"A plan can go round {cycle} without end."]
    else:
        lines = [f"{plural(result.count, 'plan')}{bounds}."]
    by_states = result.engine == "astar"
    method = "over states" if by_states else f"by enumerating with {result.engine}"
    check = "Enumerating with sat" if by_states else "The count over states"
    agrees = f" {check} agrees." if result.cross_check is CrossCheck.AGREES else ""
    return [*lines, f"Counted {method} in {result.seconds:.2f} s.{agrees}"]
