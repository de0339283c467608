"""Distinct plans, best first, by either method.

Each listing starts from a plan that is known to be best. Among its plans come Nones, which say
that the next plan may take a while.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from heapq import heappop, heappush
from math import inf

from satplan.analysis.structure import Structure
from satplan.enumeration.numeric.exploration import ExactPlans
from satplan.enumeration.numeric.graph import BY_LENGTH
from satplan.enumeration.plan_graph import PlanGraph
from satplan.enumeration.plan_set import PlanSet
from satplan.enumeration.ranking import Plan, PlansBySteps, ranked_plans
from satplan.enumeration.swaps import unlike_plans
from satplan.errors import InputError, InternalError
from satplan.options import Engine, Objective
from satplan.task import Task
from satplan.task.interference import split_into_steps
from satplan.task.polynomials import Number
from satplan.task.question import Question

Plans = Iterator[Plan | None]

_ENDLESS = "there are infinitely many such plans, so give a limit"


@dataclass(frozen=True)
class Selection:
    """How a listing picks from the plans within the bounds."""

    unordered: bool = False
    """One plan for each multiset of actions."""
    must_end: bool = False
    """Raise `InputError` once the plans turn out to be infinitely many."""
    fewest_steps: bool = False
    """If steps are the objective, only the best plans. No bound can say so."""
    engine: Engine = Engine.ASTAR


def list_distinct(task: Task, question: Question, best: Plan, selection: Selection) -> Plans:
    assert question.objective is not Objective.NONE
    prices: list[int] = question.weights(task).tolist()

    def value(plan: Plan) -> Number:
        if question.objective is Objective.STEPS:
            return len(split_into_steps(task, plan))
        if task.numbers and question.objective is Objective.COST:
            return task.plan_cost(plan)
        return sum(map(prices.__getitem__, plan))

    latest = value(best)
    by_steps = question.objective is Objective.STEPS
    if task.numbers and (by_steps or selection.engine is Engine.ASTAR):
        found = _exactly(task, question, best, latest, selection)
    elif by_steps:
        found = _by_steps(task, question, best, selection)
    elif selection.engine is Engine.ASTAR:
        found = _over_states(task, question, best, selection)
    else:
        from satplan.enumeration.models import without_numbers

        bits = without_numbers(task, question)
        has_free = not question.weights(bits.task).all()
        if has_free and question.max_length is None and question.max_cost != latest:
            limitation = f"engine {selection.engine} can rank plans only within a length bound"
            raise InputError(f"some actions are free, so {limitation}")
        found = _from_models(bits.task, question, int(latest), selection)
        if task.numbers:
            found = (plan and tuple(bits.plan_back(plan)) for plan in found)
    yield best
    yield None
    seen = {tuple(sorted(best)) if selection.unordered else best}
    for plan in found:
        if plan is None:
            yield None
        elif (key := tuple(sorted(plan)) if selection.unordered else plan) not in seen:
            seen.add(key)
            earlier, latest = latest, value(plan)
            if latest < earlier:
                raise InternalError(
                    f"the engines disagree: a plan of value {latest} follows one of {earlier}"
                )
            yield plan


def another_plan(
    task: Task, question: Question, known: Plan, unordered: bool = False
) -> Plan | None:
    """Any other plan within the bounds, or any that no swaps lead to. `known` need not be best."""
    question = replace(question, objective=Objective.NONE)
    if task.numbers:
        found = _in_any_order(ExactPlans(task, question), known, unordered)
    else:
        plans = PlanSet(task, question, unordered)
        graphs = plans.subgraphs(known)
        found = (plan for graph in graphs for plan in ranked_plans(plans, graph, unordered))
    order = sorted if unordered else list
    others = (plan for plan in found if plan is not None and order(plan) != order(known))
    return _first(task, question, known, others, unordered)


def another_with_steps_of(
    task: Task, question: Question, best: Plan, unordered: bool = False
) -> Plan | None:
    """The same, among the plans of fewest steps."""
    as_good = list_distinct(task, question, best, Selection(unordered, fewest_steps=True))
    return _first(task, question, best, (plan for plan in as_good if plan != best), unordered)


def _first(
    task: Task, question: Question, known: Plan, others: Plans, unordered: bool
) -> Plan | None:
    """A plan with other actions is the easier to find. Without one, the plans are finitely many."""
    other = next((plan for plan in others if plan is not None), None)
    if other is not None or not unordered:
        return other
    unlike = unlike_plans(task, question, known, question.objective is Objective.STEPS)
    return next((plan for plan in unlike if plan is not None), None)


def _in_any_order(plans: ExactPlans, known: Plan, unordered: bool) -> Plans:
    for graph in plans.graphs(known):
        yield from (unfolded := graph.unfolded(plans.work)).ranked(BY_LENGTH, inf, unordered)
        if unfolded.is_complete:
            return


def _exactly(
    task: Task, question: Question, best: Plan, optimum: Number, selection: Selection
) -> Plans:
    """As `_over_states`, for a task with numbers."""
    is_capped = selection.fewest_steps and question.objective is Objective.STEPS
    plans = ExactPlans(task, question, int(optimum) if is_capped else None)
    for graph in plans.graphs(best):
        if selection.must_end and plans.is_infinite(graph):
            raise InputError(_ENDLESS)
        yield from graph.ranked(plans.measure, max(plans.floor, optimum), selection.unordered)
        if graph.is_complete:
            return
        yield None


def _by_steps(task: Task, question: Question, best: Plan, selection: Selection) -> Plans:
    by_steps = PlansBySteps(task, question, best)
    if selection.fewest_steps:
        yield from ranked_plans(by_steps.plans, by_steps.like_known(), selection.unordered)
    elif selection.must_end and by_steps.plans.is_infinite(by_steps.graph):
        raise InputError(_ENDLESS)
    else:
        yield from by_steps.ranked(selection.unordered)


def _over_states(task: Task, question: Question, best: Plan, selection: Selection) -> Plans:
    """Each larger graph is ranked from the start, so plans come again; new ones in order."""
    plans = PlanSet(task, question, skips_reorderings=selection.unordered)
    optimum = sum(plans.main.weights[list(plans.simplified.plan_forward(best))].tolist())
    for explored in plans.subgraphs(best):
        if selection.must_end and plans.is_infinite(plans.trimmed(explored)):
            raise InputError(_ENDLESS)
        # No plan that is still unexplored weighs less than the floor.
        certain = min(max(explored.floor, optimum), plans.main.most)
        for graph, most in _stages(plans, explored, optimum, certain):
            yield from ranked_plans(plans, graph, selection.unordered, most)
            yield None


def _stages(
    plans: PlanSet, graph: PlanGraph, optimum: int, most: int
) -> Iterator[tuple[PlanGraph, int]]:
    """Rise to `most` by doubling, since building other bounds into a whole graph is dear."""
    if optimum < most and (plans.question.min_length or plans.side.weights.any()):
        graph = graph.within(plans.main._replace(most=most))
        slack, step = 0, int(plans.main.weights.max(initial=1))
        while optimum + slack < most and slack <= 64 * step:
            yield graph, optimum + slack
            slack = 2 * slack + step
    yield graph, most


def _from_models(task: Task, question: Question, optimum: int, selection: Selection) -> Plans:
    """Models come shortest first, and wait until no longer one can be lighter."""
    from satplan.enumeration.models import enumerate_models, has_free_loop

    prices = question.weights(task).tolist()
    certain, lightest = optimum, min(prices, default=1)
    waiting: list[tuple[int, Plan]] = []
    for found in enumerate_models(
        Structure(task), question, selection.engine.value, selection.unordered
    ):
        if isinstance(found, int):
            certain = max(optimum, found * lightest)
        elif selection.must_end and has_free_loop(task, question, found):
            raise InputError(_ENDLESS)
        else:
            heappush(waiting, (sum(prices[action] for action in found), found))
        while waiting and waiting[0][0] <= certain:
            yield heappop(waiting)[1]
        yield None
    yield from (plan for _, plan in sorted(waiting))
