"""A claim that a plan is unique, as the denial that there is any other.

The task is rebuilt so that a plan must first follow the claimed one and then leave it, as in Katz
et al. (2018). Where order is ignored, it follows and leaves the graph of the plan's reorderings.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np

from satplan.rows import Ints, Rows
from satplan.task import ConditionalEffects, Rules, State, Task
from satplan.task.polynomials import Number
from satplan.verify.checker import renumbering
from satplan.verify.checker.audit import Audit, require
from satplan.verify.checker.bounds import Bounds

MAX_NODES = 5000
"""Beyond those of the plan itself."""


class _Node(NamedTuple):
    state: State
    length: int
    cost: Number
    serial: int | None
    """A number of its own, where paths must not merge."""


class Reorderings:
    """A graph in which each path from the start to the end is the plan, or is like it."""

    def __init__(self, task: Task, plan: Sequence[int], as_tree: bool = False) -> None:
        """Paths of a tree never merge, so each is a plan that was added."""
        self._task, self._plan = task, tuple(plan)
        self._start = _Node(task.initial_state(), 0, 0, 0 if as_tree else None)
        self._arcs: dict[_Node, dict[int, _Node]] = {self._start: {}}
        self._ends = {reduce(self._link, plan, self._start)}

    def has(self, actions: Sequence[int]) -> bool:
        node: _Node | None = self._start
        for action in actions:
            node = node and self._arcs[node].get(action)
        return node in self._ends

    def add_swaps(self, bounds: Bounds) -> None:
        """Of neighbours that lead to one world at one cost in either order, through plans only."""
        if self._start.serial is None:
            self._add_diamonds()
            self._require_one_class()
            return
        task, plans = self._task, [self._plan]

        def outcome(actions: Sequence[int]) -> tuple[State, Number]:
            return task.world(task.trajectory(actions)[-1]), task.plan_cost(actions)

        for plan in plans:
            for at in range(len(plan) - 1):
                other = (*plan[:at], plan[at + 1], plan[at], *plan[at + 2 :])
                is_new_plan = not self.has(other) and bounds.admit(task, other)
                if is_new_plan and outcome(plan[: at + 2]) == outcome(other[: at + 2]):
                    self._ends.add(reduce(self._link, other, self._start))
                    plans.append(other)

    def _after(self, node: _Node, action: int) -> _Node | None:
        task, (state, length, cost, serial) = self._task, node
        if not task.is_applicable(action, state):
            return None
        cost += task.step_cost(action, state)
        fresh = None if serial is None else len(self._arcs)
        return _Node(task.successor(action, state), length + 1, cost, fresh)

    def _link(self, node: _Node, action: int) -> _Node:
        target = self._arcs[node].get(action) or self._after(node, action)
        assert target is not None
        self._arcs[node][action] = target
        self._arcs.setdefault(target, {})
        require(len(self._arcs) <= len(self._plan) + MAX_NODES, "the plan has too many reorderings")
        return target

    def _add_diamonds(self) -> None:
        """Each new arc lies between two nodes of the graph, so every path goes on to the end."""
        arcs, tried = self._arcs, set[tuple[_Node, int, int]]()
        while pairs := {(n, a, b) for n in arcs for a in arcs[n] for b in arcs[arcs[n][a]]} - tried:
            tried |= pairs
            for node, first, second in pairs:
                middle = self._after(node, second)
                if middle and self._after(middle, first) == arcs[arcs[node][first]][second]:
                    self._link(self._link(node, second), first)

    def _require_one_class(self) -> None:
        """By induction, swaps join all paths to a node, if they join the arcs into it."""
        arcs, is_apart = self._arcs, "the plan's reorderings cannot be shown to be alike"
        ways_in: dict[_Node, list[set[tuple[_Node, int]]]] = {node: [] for node in arcs}
        for node, out in arcs.items():
            for action, target in out.items():
                ways_in[target].append({(node, action)})
        for out in arcs.values():
            for (a, one), (b, other) in combinations(out.items(), 2):
                if (end := arcs[one].get(b)) and end == arcs[other].get(a):
                    met = [each for each in ways_in[end] if (one, b) in each or (other, a) in each]
                    ways_in[end] = [each for each in ways_in[end] if each not in met]
                    ways_in[end].append(set().union(*met))
        require(all(len(classes) <= 1 for classes in ways_in.values()), is_apart)

    def other_plans(self, bounds: Bounds, audit: Audit) -> Task:
        """A task with a plan for each plan that leaves the graph, of the same length and cost."""
        task = self._task
        # The order must not depend on that of a set, since proofs refer to it.
        nodes, place = [self._start], {self._start: 0}
        for node in nodes:
            for _, target in sorted(self._arcs[node].items()):
                if place.setdefault(target, len(nodes)) == len(nodes):
                    nodes.append(target)
        for node in nodes:
            fits = node.length >= bounds.min_length and bounds.allow_cost(node.cost)
            is_plan = fits and task.is_goal(node.state)
            require(node in self._ends or not is_plan, "a part of the plan is a plan too")
        audit.passed("states on the plan, from which another would have to branch off", len(nodes))

        left, copies = len(nodes), []
        for at, node in enumerate(nodes):
            holds = np.tile([False, True], task.num_facts)
            holds[[2 * fact + sign for fact in node.state for sign in (0, 1)]] ^= True
            unmet = task.preconditions.count_where(~holds[task.preconditions.items])
            for action in np.flatnonzero(unmet == 0).tolist():
                stays = action in self._arcs[node]
                copies.append((action, at, place[self._arcs[node][action]] if stays else left))
        return _with_copies(task, len(nodes), np.array(copies, int).reshape(-1, 3))


def _with_copies(task: Task, left: int, copies: Ints) -> Task:
    """New monitors say at which node the plan is; number `left` says that it has left the graph.

    The task's actions and its goal need that. A copy is an action, its node and the next.
    """
    first, count = task.num_fluents, left + 1
    new_fact = np.arange(task.num_facts) + count * (np.arange(task.num_facts) >= first)

    renamed = partial(renumbering.renamed, new_fact=new_fact)

    def rows(table: Rows) -> Rows:
        return table.with_items(renamed(table.items))

    actions = np.append(np.arange(task.num_actions), copies[:, 0])
    sources = 2 * (first + np.append(np.full(task.num_actions, left), copies[:, 1]))
    moves = np.column_stack([2 * (first + copies[:, 1]) + 1, 2 * (first + copies[:, 2])])
    advance = Rows.sized(2 * (np.arange(len(actions)) >= task.num_actions), moves.ravel())
    owned, (heads, bodies, strata) = task.conditional_by_action.take(actions), task.rules
    names, nodes = list(task.fact_names), [f"<at node {node}>" for node in range(count)]
    return replace(
        task,
        fact_names=[*names[:first], *nodes, *names[first:]],
        action_names=[*task.action_names, *(task.action_names[a] for a in copies[:, 0].tolist())],
        initial=np.append(task.initial, np.arange(count) == 0),
        goal=np.append(renamed(task.goal), np.int32(2 * (first + left))),
        preconditions=rows(task.preconditions.take(actions)).beside(
            Rows.sized(np.ones(len(actions)), sources)
        ),
        effects=task.effects.take(actions).beside(advance),
        costs=task.costs[actions],
        conditional=ConditionalEffects(
            owned.owners,
            rows(task.conditional.conditions.take(owned.items)),
            task.conditional.literals[owned.items],
        ),
        rules=Rules(new_fact[heads].astype(np.int32), rows(bodies), strata),
        num_monitors=task.num_monitors + count,
        numbers=renumbering.renumbered(
            task.numbers, range(len(task.numbers.variables)), new_fact, actions
        ),
    )
