"""The plans within a question's bounds, and ever larger graphs that hold them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import DEAD_END, SATURATED, total_too_high
from satplan.enumeration.plan_graph import PlanGraph
from satplan.options import Objective
from satplan.search.astar import BLIND, NO_PRUNING, Heuristic
from satplan.search.explorer import Explorer, Limit
from satplan.search.pruning.stubborn import link, new_stubborn, select
from satplan.search.space import state_space, world_mask
from satplan.task import Task
from satplan.task.features import ANY_QUESTION, CLASSICAL, supports
from satplan.task.question import Question
from satplan.transforms import Keeps
from satplan.transforms.ordering import order_commuting
from satplan.transforms.simplification import simplify


class PlanSet:
    """Its main limit is the objective, or else the tighter bound. The other one is its side."""

    @supports(CLASSICAL | ANY_QUESTION)
    def __init__(
        self,
        task: Task,
        question: Question,
        skips_reorderings: bool = False,
        keeps_classes: bool = False,
    ) -> None:
        """With `skips_reorderings`, graphs need hold only one ordering of each plan's actions.

        If it `keeps_classes`, their plans still fall into the classes of `swaps` as all plans do.
        """
        if question.objective not in (Objective.COST, Objective.LENGTH):
            question = _by_tighter_bound(task, question)
        needed = Keeps.ALL if question.no_revisit or keeps_classes else Keeps.ALL & ~Keeps.STATES
        self.simplified = simplify(task, needed)
        skips_reorderings &= not question.no_revisit
        self._is_stubborn = skips_reorderings and not keeps_classes
        self._ranks = np.zeros(self.simplified.task.num_actions, np.int64)
        if skips_reorderings:
            self.simplified, self._ranks = order_commuting(self.simplified)
        self.task = self.simplified.task
        self.question = question = _in_lengths(self.task, question)
        longest = SATURATED if question.max_length is None else min(question.max_length, SATURATED)
        self.length = Limit(np.ones_like(self.task.costs), longest)
        self.cost = _cost_limit(self.task, question)
        """Its weights are zeros if no cost can break a bound."""
        if question.objective is Objective.COST:
            self.main = self.cost._replace(weights=np.ascontiguousarray(self.task.costs, np.int64))
            self.side = self.length._replace(weights=self.length.weights * (longest < SATURATED))
        else:
            self.main, self.side = self.length, self.cost
        self._links = link(self.task)
        self._space = state_space(self.task)

    def in_order(self, plan: Sequence[int]) -> list[int]:
        """In the simplified task's numbers, with the actions that always commute in their order."""
        return sorted(self.simplified.plan_forward(plan), key=self._ranks.item)

    def small_graph(self) -> PlanGraph | None:
        """The complete graph, if it is small."""
        explorer = self._explorer(BLIND)
        if not self.question.admits(self.question.min_length, 0):
            return replace(self._subgraph(explorer), floor=DEAD_END)  # unexpanded, so without goals
        explorer.advance(tuning.SMALL_EDGES)
        return self._subgraph(explorer) if explorer.ending else None

    def growing_graphs(self, most_edges: int) -> Iterator[PlanGraph]:
        """Graphs around the start that double in size."""
        explorer = self._explorer(BLIND)
        while not explorer.ending and explorer.num_edges < most_edges:
            explorer.advance(2 * explorer.num_edges + 64)
            yield self._subgraph(explorer)

    def subgraphs(self, plan: Sequence[int], most_edges: int = DEAD_END) -> Iterator[PlanGraph]:
        """Graphs up to a complete one. The first are the surroundings of a known plan.

        Its reorderings, detours and free loops lie there, and cost no search.
        """
        plan = self.in_order(plan)
        explorer = self._explorer(BLIND)
        explorer.follow(plan)
        shown = 0
        while shown < tuning.NEARBY_EDGES:
            explorer.widen(tuning.NEARBY_EDGES)
            if explorer.ending or explorer.num_edges >= min(2 * shown, tuning.NEARBY_EDGES):
                shown = explorer.num_edges
                yield self._subgraph(explorer)
            if explorer.ending:
                return
        if most_edges > tuning.NEARBY_EDGES:
            yield from self.guided_subgraphs(plan, most_edges)

    def guided_subgraphs(self, plan: Sequence[int], most_edges: int) -> Iterator[PlanGraph]:
        """Graphs from a search with pattern databases, up to a complete one or to this size.

        Unlike that of `subgraphs`, this plan is in the simplified task's numbers.
        """
        from satplan.search.heuristics.pattern_databases import Collection
        from satplan.search.heuristics.pattern_selection import improving

        collection = Collection(self.task, self.simplified.structure, self.main.weights)
        explorer = self._explorer(collection.heuristic())
        explorer.follow(plan)
        shown = explorer.num_edges
        for _ in improving(collection, explorer):
            if explorer.ending or explorer.num_edges >= most_edges:
                break
            if explorer.num_edges > shown * 3 // 2:
                shown = explorer.num_edges
                yield self._subgraph(explorer)
        yield self._subgraph(explorer)

    def trimmed(self, graph: PlanGraph) -> PlanGraph:
        """Without what lies on no plan within either bound."""
        graph = graph.within(self.main)
        return graph.within(self.side) if self.side.weights.any() else graph

    def confined(self, graph: PlanGraph, most: int) -> PlanGraph:
        """The graph for the plans whose main sum is at most `most`, with the other bounds built in.

        A side bound is left out if only a path that goes round many cycles could break it.
        """
        main, side, exactly = self.main._replace(most=most), self.side, self.question.min_length
        graph = graph.within(main)
        if exactly:
            graph = graph.with_counter(self.length, exactly).within(main)
        moves = 2 * graph.num_nodes if graph.has_cycle() else graph.num_nodes
        if lightest := int(main.weights.min(initial=DEAD_END)):
            moves = min(moves, most // lightest)
        if min(exactly or moves, moves) * int(side.weights.max(initial=0)) > side.most:
            if side.is_capped:
                raise total_too_high()
            graph = graph.with_counter(side).within(main)
        return graph

    def is_infinite(self, trimmed: PlanGraph) -> bool:
        """Whether some plan can go round a cycle as often as it likes."""
        question = self.question
        if question.max_length is not None or question.no_revisit:
            return False
        is_free = self.task.costs[trimmed.edges.actions] == 0
        return trimmed.with_edges(is_free | (question.max_cost is None)).has_cycle()

    def _explorer(self, heuristic: Heuristic) -> Explorer:
        task = self.task
        stubborn = new_stubborn(self._links, task.goal, task.costs, self._is_stubborn)
        pruning = NO_PRUNING._replace(select=select, data=stubborn)
        return Explorer(self._space, self.main, self.side, heuristic, pruning)

    def _subgraph(self, explorer: Explorer) -> PlanGraph:
        edges, is_goal, states = explorer.expanded()
        worlds = states & world_mask(self.task) if self.question.no_revisit else states[:, :0]
        return PlanGraph(edges, is_goal, worlds, explorer.floor)


@supports(CLASSICAL | ANY_QUESTION)
def runs_out_of_states(task: Task, question: Question) -> bool:
    """Whether too few states lie on the way to the goal for a plan this long to revisit none.

    False proves nothing. About as many states are explored as such a plan would visit.
    """
    if not (question.no_revisit and question.min_length):
        return False
    plans = PlanSet(task, Question(no_revisit=True, objective=Objective.LENGTH))
    for graph in plans.growing_graphs(tuning.PIGEONHOLE_EDGES):
        if graph.is_complete:
            return bool(plans.trimmed(graph).places.max() < question.min_length)
        if graph.places.max() >= 2 * question.min_length:
            break
    return False


def _by_tighter_bound(task: Task, question: Question) -> Question:
    """Make the objective that bound which prunes more."""
    by_cost = question.max_cost is not None and (
        question.max_length is None
        or question.max_cost * task.num_actions < question.max_length * sum(task.costs.tolist())
    )
    return replace(question, objective=Objective.COST if by_cost else Objective.LENGTH)


def _in_lengths(task: Task, question: Question) -> Question:
    """If all actions cost the same, cost is just length in other units."""
    price = int(task.costs.max(initial=0))
    if not price or (task.costs != price).any():
        return question
    longest = question.max_length
    if question.max_cost is not None:
        affordable = question.max_cost // price
        longest = affordable if longest is None else min(longest, affordable)
    return replace(question, max_length=longest, max_cost=None, objective=Objective.LENGTH)


def _cost_limit(task: Task, question: Question) -> Limit:
    most, longest = question.whole_cost, question.max_length
    if most is None or (longest is not None and longest * int(task.costs.max(initial=0)) <= most):
        return Limit(np.zeros_like(task.costs))
    weights = np.ascontiguousarray(task.costs, np.int64)
    return Limit(weights, min(most, SATURATED), is_capped=most >= SATURATED)
