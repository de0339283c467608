"""How many plans there are, by either method, as a series of ever better totals."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import accumulate, islice, pairwise
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from satplan import tuning
from satplan.analysis.relaxation import SATURATED, total_too_high
from satplan.analysis.structure import Structure
from satplan.enumeration.numeric.exploration import ExactPlans
from satplan.enumeration.numeric.graph import BY_LENGTH
from satplan.enumeration.plan_graph import PlanGraph
from satplan.enumeration.plan_set import PlanSet, runs_out_of_states
from satplan.enumeration.ranking import Plan, PlansBySteps, ranked_plans
from satplan.enumeration.swaps import paths_of, unlike_paths, unlike_plans
from satplan.results import CountStatus
from satplan.rows import Ints, Rows
from satplan.runtime.native import Kernel, jitable
from satplan.task import Task
from satplan.task.interference import split_into_steps
from satplan.task.question import Question
from satplan.transforms import Transformed
from satplan.transforms.ordering import order_commuting

_DEPTH, _COUNT, _BUDGET = range(3)
"""The registers of a walk. The count grows by at most one a step, so it fits in 64 bits."""


class Total(NamedTuple):
    """Only the last of a series is settled. The others are lower bounds, and need not rise."""

    plans: int
    status: CountStatus = CountStatus.UNKNOWN


PlanFinder = Callable[[Task, Question], tuple[int, ...] | None]
"""Gives any plan within the bounds, or None if there is none."""


def count_over_states(
    task: Task, question: Question, any_plan: PlanFinder, unordered: bool = False
) -> Iterator[Total]:
    """If `unordered`, here and below, the plans that swaps lead between count as one."""

    def unlike() -> Iterator[Plan | None]:
        known = any_plan(task, question)
        assert known is not None
        return unlike_plans(task, question, known)

    series = _count_over_states(task, question, any_plan, unordered)
    return _split(series, unlike) if unordered else series


def _split(
    multisets: Iterator[Total], unlike: Callable[[], Iterator[Plan | None]]
) -> Iterator[Total]:
    """Swaps keep a plan's multiset of actions, and multisets are the easier to count.

    So the functions below count those if `unordered`. That is a lower bound, and tells whether
    the plans are none or endless. `unlike` gives a plan of each class but one.
    """
    for total in multisets:
        if total.status is not CountStatus.EXACT or not total.plans:
            yield total
            continue
        yield Total(total.plans)
        count = 1
        for plan in unlike():
            count += plan is not None
            yield Total(count)
        yield Total(count, CountStatus.EXACT)


def _count_over_states(
    task: Task, question: Question, any_plan: PlanFinder, unordered: bool
) -> Iterator[Total]:
    if task.numbers:
        yield from _count_exactly(ExactPlans(task, question), any_plan(task, question), unordered)
        return
    plans = PlanSet(task, question, unordered)
    if runs_out_of_states(task, question):
        yield Total(0, CountStatus.EXACT)
    elif (graph := plans.small_graph()) is not None:
        yield from _count_paths(plans, graph, unordered)
    elif (plan := any_plan(task, question)) is None:
        yield Total(0, CountStatus.EXACT)
    else:
        yield Total(1)
        for graph in plans.subgraphs(plan):
            for total in _count_paths(plans, graph, unordered):
                yield total
                if total.status is not CountStatus.UNKNOWN:
                    return


def count_with_steps_of(
    task: Task, question: Question, best: tuple[int, ...], unordered: bool = False
) -> Iterator[Total]:
    """The plans that have as many parallel steps as this one."""
    yield Total(1)
    if task.numbers:
        steps = len(split_into_steps(task, best))
        series = _count_exactly(ExactPlans(task, question, steps), best, unordered)
    else:
        by_steps = PlansBySteps(task, question, best)
        series = _count_paths(by_steps.plans, by_steps.like_known(), unordered)
    unlike = partial(unlike_plans, task, question, best, as_many_steps=True)
    yield from _split(series, unlike) if unordered else series


def _count_exactly(
    plans: ExactPlans, known: tuple[int, ...] | None, unordered: bool
) -> Iterator[Total]:
    if known is None:
        yield Total(0, CountStatus.EXACT)
        return
    yield Total(1)
    for graph in plans.graphs(known):
        unfolded = graph.unfolded(plans.work)
        if (count := unfolded.count_paths()) is None or plans.is_infinite(graph, unfolded):
            yield Total(0, CountStatus.INFINITE)
            return
        if unordered:
            most = None if unfolded.is_complete else plans.work // 16
            for count in _count_multisets(islice(unfolded.ranked(BY_LENGTH, inf, True), most)):
                yield Total(count)
        yield Total(count, CountStatus.EXACT if unfolded.is_complete else CountStatus.UNKNOWN)
        if unfolded.is_complete:
            return


def _count_paths(plans: PlanSet, graph: PlanGraph, unordered: bool) -> Iterator[Total]:
    """In a graph that is not complete, only about as much work is spent as exploring it took."""
    effort = graph.num_edges
    graph, count = plans.trimmed(graph), 0
    if plans.is_infinite(graph):
        yield Total(0, CountStatus.INFINITE)
        return
    may_revisit = plans.question.no_revisit and graph.may_revisit()
    if may_revisit and unordered:
        most = None if graph.is_complete else effort // 16
        for count in _count_multisets(islice(ranked_plans(plans, graph), most)):
            yield Total(count)
    elif may_revisit:
        for count, _ in count_simple_paths(plans, graph, inf if graph.is_complete else 20 * effort):
            yield Total(count)
    elif plans.length.most == plans.cost.most == SATURATED and graph.has_cycle():
        raise total_too_high()  # plans go round it until they reach a bound that is past the limit
    else:
        for depth, count in enumerate(accumulate(_count_by_length(plans, graph, unordered))):
            yield Total(count)
            if not graph.is_complete and depth * graph.num_edges > 200 * effort:
                break
    if graph.is_complete:
        yield Total(count, CountStatus.EXACT)


def count_models(
    task: Task, question: Question, backend: str, unordered: bool = False
) -> Iterator[Total]:
    from satplan.enumeration.models import enumerate_models, without_numbers

    bits = without_numbers(task, question)

    def unlike() -> Iterator[Plan | None]:
        ordered = Transformed.of(bits.task)
        ordered = ordered if question.no_revisit else order_commuting(ordered)[0]
        models = enumerate_models(Structure(ordered.task), question, backend)
        found = (ordered.plan_back(each) for each in models if isinstance(each, tuple))
        plans = {tuple(bits.plan_back(plan)) for plan in found}
        return unlike_paths(task, task.initial_state(), paths_of(plans), min(plans))

    series = _count_models(bits.task, question, backend, unordered)
    return _split(series, unlike) if unordered else series


def _count_models(task: Task, question: Question, backend: str, unordered: bool) -> Iterator[Total]:
    from satplan.enumeration.models import enumerate_models, has_free_loop

    count = 0
    for found in enumerate_models(Structure(task), question, backend, unordered):
        if isinstance(found, tuple):
            count += 1
            if has_free_loop(task, question, found):
                yield Total(0, CountStatus.INFINITE)
                return
        yield Total(count)
    yield Total(count, CountStatus.EXACT)


def _count_multisets(plans: Iterable[Plan | None]) -> Iterator[int]:
    seen: set[Plan] = set()
    yield 0
    for plan in plans:
        if plan is not None:
            seen.add(tuple(sorted(plan)))
        yield len(seen)


def _count_by_length(plans: PlanSet, graph: PlanGraph, unordered: bool) -> Iterator[int]:
    """The number of plans of length 0, 1, 2 and so on, for as long as any may follow.

    A layer holds the nodes, each with the cost so far if that is bounded, and the number of paths
    to each as a big integer. If `unordered` it holds the set of their multisets instead, each a
    number with a digit for every action.
    """
    length, cost, prices = plans.length, plans.cost, plans.cost.weights
    counts_cost = prices.any()
    latest = length.most - graph.to_goal(length.weights).distance
    dearest = cost.most - (graph.to_goal(prices).distance if counts_cost else 0 * latest)
    nodes, spent, paths = np.zeros(1, np.int32), np.zeros(1, np.int64), np.ones(1, object)
    depth = 0
    if unordered:
        paths[0], width = {0}, min(length.most.bit_length(), 32)
        digits = np.unique(graph.edges.actions, return_inverse=True)[1]
    while True:
        ended = paths[graph.is_goal[nodes] & (depth >= plans.question.min_length)]
        yield len(set().union(*ended)) if unordered else int(ended.sum())
        depth += 1
        leaving = graph.leaving.take(nodes)
        parents, nodes = leaving.owners, graph.edges.targets[leaving.items]
        spent = spent[parents] + prices[graph.edges.actions[leaving.items]]
        is_in_time = depth <= latest[nodes]
        (alive,) = np.nonzero(is_in_time & (spent <= dearest[nodes]))
        if cost.is_capped and len(alive) < is_in_time.sum():
            raise total_too_high()
        if not len(alive):
            return
        keys = nodes[alive]
        order = alive[np.lexsort((spent[alive], keys)) if counts_cost else np.argsort(keys)]
        nodes, spent = nodes[order], spent[order]
        (firsts,) = np.nonzero(np.diff(nodes, prepend=-1) | np.diff(spent, prepend=-1))
        paths = paths[parents[order]]
        if unordered:
            paths = _joined(paths, width * digits[leaving.items[order]], firsts)
        else:
            paths = np.add.reduceat(paths, firsts)
        nodes, spent = nodes[firsts], spent[firsts]


def _joined(multisets: NDArray[Any], shifts: Ints, firsts: Ints) -> NDArray[Any]:
    """Each set with one more action, and then the union of each run of them."""
    parts = [(each, 1 << shift) for each, shift in zip(multisets, shifts.tolist(), strict=True)]
    runs = pairwise([*firsts.tolist(), len(parts)])
    return np.array([{m + unit for each, unit in parts[a:b] for m in each} for a, b in runs])


class _Walk(NamedTuple):
    moves: Rows
    """By node: the targets of its edges."""
    actions: Ints
    """Like `moves.items`."""
    costs: Ints
    min_length: int
    is_goal: Ints
    places: Ints
    latest: Ints
    dearest: Ints
    """By node: the most moves, and the most cost, with which the goal is still within bounds."""
    registers: Ints
    nodes: Ints
    cursors: Ints
    spent: Ints
    counts_before: Ints
    """These four are by depth."""
    is_visited: Ints
    times_taken: Ints
    plans_with: Ints


def count_simple_paths(
    plans: PlanSet, graph: PlanGraph, most_steps: float
) -> Iterator[tuple[int, Ints | None]]:
    """Every few tens of milliseconds, the plans so far; at the end, how many have each action.

    This walks depth first: what may follow depends on the whole path, so paths cannot be merged.
    Counting simple paths is #P-complete (Valiant 1979), and this visits each one.
    """
    length, cost, leaving = plans.length, plans.cost, graph.leaving
    walk = _Walk(
        leaving.with_items(graph.edges.targets[leaving.items]),
        graph.edges.actions[leaving.items],
        cost.weights,
        plans.question.min_length,
        graph.is_goal.astype(np.int64),
        graph.places,
        length.most - graph.to_goal(length.weights).distance,
        cost.most - graph.to_goal(cost.weights).distance,
        np.zeros(3, np.int64),
        *(np.zeros(graph.num_nodes, np.int64) for _ in range(5)),
        *(np.zeros(len(cost.weights), np.int64) for _ in range(2)),
    )
    walk.is_visited[walk.places[0]] = 1
    walk.registers[_COUNT] = graph.is_goal[0] and not walk.min_length
    call, steps = _advance.bind(walk), 0
    while walk.registers[_DEPTH] >= 0 and steps < most_steps:
        budget = tuning.COMPILED_WALK if call.is_compiled else tuning.INTERPRETED_WALK
        walk.registers[_BUDGET] = budget
        steps += budget
        if call.run() and cost.is_capped:
            raise total_too_high()
        yield int(walk.registers[_COUNT]), walk.plans_with if walk.registers[_DEPTH] < 0 else None


@Kernel
def _advance(walk: _Walk) -> int:
    """Returns how many paths were too dear."""
    depth, too_dear = walk.registers[_DEPTH], 0
    for _ in range(walk.registers[_BUDGET]):
        if depth < 0:
            break
        edge = walk.cursors[depth]
        if edge == walk.moves.starts[walk.nodes[depth] + 1]:
            _leave(walk, depth)
            depth -= 1
            continue
        walk.cursors[depth] += 1
        node, spent = walk.moves.items[edge], walk.spent[depth] + walk.costs[walk.actions[edge]]
        if walk.is_visited[walk.places[node]] or depth >= walk.latest[node]:
            continue
        if spent > walk.dearest[node]:
            too_dear += 1
        else:
            depth += 1
            walk.nodes[depth], walk.spent[depth] = node, spent
            walk.cursors[depth] = walk.moves.starts[node]
            walk.counts_before[depth] = walk.registers[_COUNT]
            walk.is_visited[walk.places[node]] = 1
            walk.times_taken[walk.actions[edge]] += 1
            if depth >= walk.min_length:
                walk.registers[_COUNT] += walk.is_goal[node]
    walk.registers[_DEPTH] = depth
    return too_dear


@jitable
def _leave(walk: _Walk, depth: int) -> None:
    """An action is credited with the plans below its first occurrence on the path."""
    walk.is_visited[walk.places[walk.nodes[depth]]] = 0
    if depth:
        action = walk.actions[walk.cursors[depth - 1] - 1]
        walk.times_taken[action] -= 1
        if walk.times_taken[action] == 0:
            walk.plans_with[action] += walk.registers[_COUNT] - walk.counts_before[depth]
