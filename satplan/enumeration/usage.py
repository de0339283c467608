"""Which actions occur in some plan, and which are missing from some plan."""

from collections.abc import Generator, Iterator, Sequence
from math import inf

import numpy as np

from satplan import tuning
from satplan.enumeration.numeric.exploration import ExactPlans
from satplan.enumeration.numeric.graph import BY_LENGTH
from satplan.enumeration.plan_graph import PlanGraph
from satplan.enumeration.plan_set import PlanSet
from satplan.enumeration.ranking import PlansBySteps
from satplan.enumeration.totals import PlanFinder, count_simple_paths
from satplan.task import Task
from satplan.task.interference import split_into_steps
from satplan.task.question import Question
from satplan.transforms import Transformed
from satplan.transforms.monitors import forbid, require


class Usage:
    """What is proved so far, by action. In the end each action is `used` or `never`, and each is
    `avoidable` or `always`."""

    def __init__(self, task: Task, plan: Sequence[int]) -> None:
        self.used, self.avoidable, self.never, self.always = np.zeros((4, task.num_actions), bool)
        self.witness(plan)

    def witness(self, plan: Sequence[int]) -> None:
        occurs = np.zeros_like(self.used)
        occurs[list(plan)] = True
        self.used |= occurs
        self.avoidable |= ~occurs


def find_usage(
    task: Task, question: Question, any_plan: PlanFinder, may_search: bool
) -> Iterator[Usage]:
    """The usage as it improves; nothing if there is no plan."""
    plan = any_plan(task, question)
    if plan is None:
        return
    usage = Usage(task, plan)
    yield usage
    if may_search and task.numbers:
        if (
            yield from _read_exactly(
                usage, ExactPlans(task, question), plan, tuning.EXACT_USAGE_ARCS
            )
        ):
            return
    elif may_search:
        plans = PlanSet(task, question)
        # Without a bound, the graph is the whole state space, and no heuristic would shrink it.
        most_edges = tuning.USAGE_EDGES if question.is_bounded else tuning.NEARBY_EDGES
        for graph in plans.subgraphs(plan, most_edges):
            if _read_graph(usage, plans, graph, tuning.USAGE_STEPS):
                usage.never, usage.always = ~usage.used, ~usage.avoidable
                yield usage
                return
            yield usage
    yield from _ask_solver(usage, task, question, any_plan)


def usage_with_steps_of(task: Task, question: Question, best: tuple[int, ...]) -> Iterator[Usage]:
    """Among the plans that have as many parallel steps as this one."""
    usage = Usage(task, best)
    yield usage
    if task.numbers:
        plans = ExactPlans(task, question, len(split_into_steps(task, best)))
        yield from _read_exactly(usage, plans, best, inf)
        return
    by_steps = PlansBySteps(task, question, best)
    _read_graph(usage, by_steps.plans, by_steps.like_known(), most_steps=inf)
    usage.never, usage.always = ~usage.used, ~usage.avoidable
    yield usage


def _read_exactly(
    usage: Usage, plans: ExactPlans, known: Sequence[int], most_work: float
) -> Generator[Usage, None, bool]:
    """Take in the plans of ever larger graphs, and say whether that placed every action."""
    for graph in plans.graphs(known):
        unfolded = graph.unfolded(plans.work)
        usage.used[[arc.action for arcs in unfolded.arcs for arc in arcs]] = True
        for action in np.flatnonzero(~usage.avoidable).tolist():
            usage.avoidable[action] = 0 in unfolded.to_goal(BY_LENGTH, without=action)
        if is_done := unfolded.is_complete or bool((usage.used & usage.avoidable).all()):
            usage.never, usage.always = ~usage.used, ~usage.avoidable
        yield usage
        if is_done or plans.work > most_work:
            break
    return is_done


def _read_graph(usage: Usage, plans: PlanSet, graph: PlanGraph, most_steps: float) -> bool:
    """Take in the graph's plans, and say whether they were all that there are."""
    original = plans.simplified.origins
    graph = plans.trimmed(graph)
    if plans.question.no_revisit and graph.may_revisit():
        steps = most_steps if graph.is_complete else 0
        for count, plans_with in count_simple_paths(plans, graph, steps):
            if plans_with is not None:
                usage.used[original] |= plans_with > 0
                usage.avoidable[original] |= plans_with < count
                return True
        return False
    graph = plans.confined(graph, plans.main.most)
    usage.used[original[graph.edges.actions]] = True
    for action in np.flatnonzero(~usage.avoidable[original]):
        without = graph.with_edges(graph.edges.actions != action)
        lightest = without.to_goal(plans.main.weights).distance[:1]
        usage.avoidable[original[action]] = plans.main.admits(0, 0, lightest)[0]
    return graph.is_complete


def _ask_solver(
    usage: Usage, task: Task, question: Question, any_plan: PlanFinder
) -> Iterator[Usage]:
    whole = Transformed.of(task)
    for action in np.flatnonzero(~usage.avoidable).tolist():
        if not usage.avoidable[action]:
            without = forbid(whole, whole.origins == action)
            if (plan := any_plan(without.task, question)) is None:
                usage.always[action] = True
            else:
                usage.witness(without.plan_back(plan))
            yield usage
    while not usage.used.all():
        # One "no" settles all the unused actions together.
        plan = any_plan(require(whole, {"an unused action": ~usage.used}).task, question)
        if plan is None:
            break
        usage.witness(plan)
        yield usage
    usage.never = ~usage.used
    yield usage
