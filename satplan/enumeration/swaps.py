"""Plans up to swaps of neighbouring actions that commute.

Two actions commute in a state if both orders lead to one world at one cost. Plans are alike if such
swaps lead from one to the other, through plans only. Unlike the independence of Mazurkiewicz's
traces, this depends on the state, so there is no normal form. Classes of prefixes are grown a
layer at a time instead.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import combinations
from typing import Any, NamedTuple

from satplan.enumeration.numeric.exploration import ExactPlans
from satplan.enumeration.plan_graph import PlanGraph
from satplan.enumeration.plan_set import PlanSet
from satplan.enumeration.ranking import Plan, PlansBySteps
from satplan.task import State, Task
from satplan.task.interference import split_into_steps
from satplan.task.polynomials import Number
from satplan.task.question import Question

_Pairs = set[tuple[int, int]]


class Paths(NamedTuple):
    """A finite set of plans as a deterministic automaton."""

    start: Any
    moves: Callable[[Any], Iterable[tuple[int, Any]]]
    """From a node: actions, each with the next node."""
    is_plan: Callable[[Any], bool]


class _Prefix(NamedTuple):
    """One of a class of prefixes that are alike and have the same completions."""

    plan: Plan
    node: Any
    state: State
    cost: Number


def unlike_plans(
    task: Task, question: Question, known: Plan, as_many_steps: bool = False
) -> Iterator[Plan | None]:
    """`unlike_paths`, of the plans within the bounds. These must be finitely many."""
    if task.numbers:
        steps = len(split_into_steps(task, known)) if as_many_steps else None
        exact = ExactPlans(task, question, steps)
        unfolded = (graph.unfolded(exact.work) for graph in exact.graphs(known))
        arcs = (whole := next(graph for graph in unfolded if graph.is_complete)).arcs
        paths = Paths(0, lambda node: [arc[:2] for arc in arcs[node]], whole.goals.__contains__)
    elif as_many_steps:
        by_steps = PlansBySteps(task, question, known)
        paths = _paths_in(by_steps.plans, by_steps.like_known())
    else:
        plans = PlanSet(task, question, skips_reorderings=True, keeps_classes=True)
        complete = (graph for graph in plans.subgraphs(known) if graph.is_complete)
        paths = _paths_in(plans, plans.trimmed(plans.small_graph() or next(complete)))
        known = tuple(plans.simplified.plan_back(plans.in_order(known)))
    return unlike_paths(task, task.initial_state(), paths, known)


def _paths_in(plans: PlanSet, graph: PlanGraph) -> Paths:
    length, cost = plans.length, plans.cost
    latest = (length.most - graph.to_goal(length.weights).distance).tolist()
    dearest = (cost.most - graph.to_goal(cost.weights).distance).tolist()
    _, targets, actions = graph.edges
    columns = plans.simplified.origins[actions], targets, cost.weights[actions]
    places = graph.places.tolist() if plans.question.no_revisit and graph.may_revisit() else None

    @cache
    def edges(node: int) -> list[tuple[int, int, int]]:
        return [*zip(*(each[graph.leaving.row(node)].tolist() for each in columns), strict=True)]

    def moves(head: tuple[int, int, int, frozenset[int]]) -> Iterator[tuple[int, Any]]:
        node, depth, spent, left = head
        left = left | {places[node]} if places else left
        for action, target, price in edges(node):
            fits = depth < latest[target] and spent + price <= dearest[target]
            if fits and not (places and places[target] in left):
                yield action, (target, depth + 1, spent + price, left)

    def is_plan(head: tuple[int, int, int, frozenset[int]]) -> bool:
        return bool(graph.is_goal[head[0]]) and head[1] >= plans.question.min_length

    return Paths((0, 0, 0, frozenset()), moves, is_plan)


def paths_of(plans: set[Plan]) -> Paths:
    """Each prefix is a node."""
    tree: dict[Plan, dict[int, Plan]] = {}
    for plan in plans:
        for size, action in enumerate(plan):
            tree.setdefault(plan[:size], {})[action] = plan[: size + 1]
    return Paths((), lambda prefix: tree.get(prefix, {}).items(), plans.__contains__)


def unlike_paths(task: Task, start: State, paths: Paths, known: Plan) -> Iterator[Plan | None]:
    """One plan of each class but that of the known plan, shortest first. None marks a slow spell.

    Prefixes that are a swap apart may end at different nodes, for a bound or a monitor. They stay
    a pair of `twins`, and are extended together until they meet or are plans.
    """
    successor, world = lru_cache(2**16)(task.successor), lru_cache(2**16)(task.world)
    layer, twins, depth = [_Prefix((), paths.start, start, 0)], _Pairs(), 0
    forks: list[dict[int, int]] = []
    """By prefix of the layer before: where each action leads in this one."""
    own: int | None = 0
    while layer:
        ends = {place for place, prefix in enumerate(layer) if paths.is_plan(prefix.node)}
        roots = _roots(len(layer), (pair for pair in twins if ends.issuperset(pair)))
        skipped = roots[own] if own is not None and depth == len(known) else None
        yield from (layer[end].plan for end in sorted({roots[end] for end in ends} - {skipped}))

        longer: list[_Prefix] = []
        steps: list[dict[int, int]] = [{} for _ in layer]
        for (plan, node, state, cost), row in zip(layer, steps, strict=True):
            for action, target in paths.moves(node):
                row[action], total = len(longer), cost + task.step_cost(action, state)
                longer.append(_Prefix((*plan, action), target, successor(action, state), total))
            yield None
        twins = {
            (steps[p][a], steps[q][a]) for p, q in twins for a in steps[p].keys() & steps[q].keys()
        }
        for fork in forks:
            for (a, p), (b, q) in combinations(fork.items(), 2):
                if b in steps[p] and a in steps[q]:
                    one, other = longer[steps[p][b]], longer[steps[q][a]]
                    if one.cost == other.cost and world(one.state) == world(other.state):
                        twins.add((steps[p][b], steps[q][a]))

        roots = _roots(len(longer), ((p, q) for p, q in twins if longer[p].node == longer[q].node))
        places = {root: place for place, root in enumerate(dict.fromkeys(roots))}
        layer, merged = [longer[root] for root in places], [places[root] for root in roots]
        twins = {(merged[p], merged[q]) for p, q in twins if merged[p] != merged[q]}
        forks = [{action: merged[place] for action, place in row.items()} for row in steps]
        own = forks[own][known[depth]] if own is not None and depth < len(known) else None
        depth += 1


def _roots(size: int, pairs: Iterable[tuple[int, int]]) -> list[int]:
    """By number, one that stands for all that the pairs connect it with."""
    parents = list(range(size))

    def root(item: int) -> int:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    for one, other in pairs:
        parents[root(one)] = root(other)
    return [*map(root, range(size))]
