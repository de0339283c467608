"""A smaller task: without actions that never help, and without what no remaining action reads.

A literal is *wanted* if the goal or a kept action may need it to hold. A variable may be wanted
high, low or both. An action may go if it occurs in no plan, or if it never makes a wanted literal
true and never moves a variable the wanted way. Leave all those out of a plan. Then at each point,
each wanted literal holds if it did before, and each variable lies at least as far the wanted way.
So what is left is a plan, and it is no longer, no dearer and in no more steps.
"""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from satplan.rows import Bools, Ints, Rows
from satplan.task import ConditionalEffects, Rules, Task
from satplan.task.features import Feature
from satplan.task.numbers import COST, NumericEffect
from satplan.verify.checker.audit import Audit, require, require_within
from satplan.verify.checker.denial import NUMERIC_TASKS, Denial
from satplan.verify.checker.invariants import Invariants, as_set
from satplan.verify.checker.renumbering import renamed, renumbered

_Move = tuple[int, bool]
"""A variable, and whether upward."""


class Restriction(NamedTuple):
    """What is kept, in its new order."""

    actions: Ints
    facts: Ints
    variables: Ints
    ignores_cost: int
    """If not zero, the bound on the cost goes, and so do costs that depend on the state."""

    @property
    def supports(self) -> Feature:
        return NUMERIC_TASKS

    def apply(self, denial: Denial, audit: Audit) -> Denial:
        task, bounds = denial.task, denial.bounds
        if self.ignores_cost:
            task, bounds = _without_variable_costs(task), replace(bounds, max_cost=None)
        actions = _marks(self.actions, task.num_actions, "a kept action")
        facts = _marks(self.facts, task.num_facts, "a kept fact")
        variables = _marks(self.variables, len(task.numbers.variables), "a kept variable")
        # With all that is kept wanted both ways, it follows that nothing reads what is dropped.
        read, moves = _wanted(task, actions, facts.repeat(2), {*self.variables.tolist(), COST})
        is_closed = facts.repeat(2)[read].all() and all(v < 0 or variables[v] for v, _ in moves)
        require(is_closed, "a restriction drops something that is read")

        if (idle := ~actions & ~_dead(denial.known, ~actions)).any():
            require(not task.numbers.cost_may_fall, "any action may help where costs may fall")
            require(not _may_help(task, actions)[idle].any(), "a dropped action may help a plan")
            bounds = replace(bounds, min_length=0, no_revisit=False)
        if not (facts.all() and variables.all()):
            bounds = replace(bounds, no_revisit=False)
        audit.passed("actions dropped since no plan needs them", task.num_actions - actions.sum())
        audit.passed("facts dropped since nothing reads them", task.num_facts - facts.sum())

        new_fact = np.full(task.num_facts, -1)
        new_fact[self.facts] = np.arange(len(self.facts))
        smaller = self._smaller(task, new_fact)
        old = denial.known.exclusions
        pairs = np.column_stack([old.owners, old.items])
        pairs = renamed(pairs[facts[pairs >> 1].all(axis=1)], new_fact)
        known = Rows.grouped(pairs[:, 0], pairs[:, 1], 2 * smaller.num_fluents)
        bounds = replace(bounds, allows=None, excepts=None).normalized(smaller)
        return Denial(smaller, bounds, Invariants(smaller, known))

    def _smaller(self, task: Task, new_fact: Ints) -> Task:
        def rows(table: Rows, indices: Ints) -> Rows:
            taken = table.take(indices)
            taken = taken.where(new_fact[taken.items >> 1] >= 0)
            return taken.with_items(renamed(taken.items, new_fact))

        groups = np.searchsorted([task.num_fluents], self.facts, "right")
        is_monitor = (groups == 0) & (self.facts >= task.num_fluents - task.num_monitors)
        require((np.diff(2 * groups + is_monitor) >= 0).all(), "the kept facts are out of order")
        new_action = np.full(task.num_actions, -1, np.int32)
        new_action[self.actions] = np.arange(len(self.actions))
        (owners, conditions, literals), (heads, bodies, strata) = task.conditional, task.rules
        effects = np.flatnonzero((new_action[owners] >= 0) & (new_fact[literals >> 1] >= 0))
        effects = effects[new_action[owners[effects]].argsort(kind="stable")]
        rules = np.flatnonzero(new_fact[heads] >= 0)
        return replace(
            task,
            fact_names=[task.fact_names[fact] for fact in self.facts.tolist()],
            action_names=[task.action_names[action] for action in self.actions.tolist()],
            initial=task.initial[self.facts[groups == 0]],
            goal=renamed(task.goal, new_fact),
            preconditions=rows(task.preconditions, self.actions),
            effects=rows(task.effects, self.actions),
            costs=task.costs[self.actions],
            conditional=ConditionalEffects(
                new_action[owners[effects]],
                rows(conditions, effects),
                renamed(literals[effects], new_fact),
            ),
            rules=Rules(
                new_fact[heads[rules]].astype(np.int32), rows(bodies, rules), strata[rules]
            ),
            num_monitors=int(is_monitor.sum()),
            numbers=renumbered(task.numbers, self.variables.tolist(), new_fact, self.actions),
        )


def _marks(kept: Ints, size: int, what: str) -> Bools:
    require_within(kept, 0, size, what)
    counts = np.bincount(kept, minlength=size)
    require(counts.max(initial=0) <= 1, f"{what} is listed twice")
    return counts > 0


def _without_variable_costs(task: Task) -> Task:
    effects = [tuple(each for each in own if each.variable != COST) for own in task.numbers.effects]
    return replace(task, numbers=replace(task.numbers, effects=effects, cost_may_fall=False))


def _dead(known: Invariants, among: Bools) -> Bools:
    """The actions that the invariants keep out of every plan."""

    def is_impossible(literals: list[int]) -> bool:
        return bool(known.false_given(literals) & as_set(literals))

    dead = np.full(len(among), is_impossible(known.task.goal.tolist()))
    for action in np.flatnonzero(among & ~dead).tolist():
        before, _, after = known.transitions[action]
        dead[action] = is_impossible(before) or is_impossible(after)
    return dead


def _may_help(task: Task, kept: Bools) -> Bools:
    wanted, moves = _wanted(task, kept, np.zeros(2 * task.num_facts, bool), {COST})
    sets = task.possible_effects
    helps = sets.count_where(wanted[sets.items] & ~sets.within(task.preconditions)) > 0
    for action in np.flatnonzero(~kept).tolist() if moves else ():
        for each in task.numbers.effects_of(action):
            is_fixed = not (each.amount.variables or each.divisor.variables)
            ways = [each.amount.constant > 0] if is_fixed else [False, True]
            is_wanted = any((each.variable, way) in moves for way in ways)
            helps[action] |= is_wanted and each.variable != COST
    return helps


def _wanted(task: Task, kept: Bools, given: Bools, exact: set[int]) -> tuple[Bools, set[_Move]]:
    """The least sets with the `given` literals and with the `exact` variables both ways.

    What an effect reads is wanted both ways, so that the effect stays just what it was.
    """
    needs, reads = task.preconditions, task.effect_conditions
    read = reads.items[kept[reads.owners]]
    wanted = given.copy()
    wanted[np.concatenate([task.goal, needs.items[kept[needs.owners]], read, read ^ 1])] = True
    bodies: dict[int, list[int]] = defaultdict(list)
    for head, body in zip(task.rules.heads.tolist(), task.rules.bodies.lists(), strict=True):
        bodies[head] += body
    effects: dict[int, set[NumericEffect]] = defaultdict(set)
    for action in np.flatnonzero(kept).tolist() if task.numbers else ():
        for each in task.numbers.effects_of(action):
            effects[each.variable].add(each)

    derived = 2 * task.num_fluents + np.flatnonzero(wanted[2 * task.num_fluents :])
    found: list[int | _Move] = [*derived.tolist(), *_both_ways(exact)]
    seen = set(found)
    for want in found:
        more: list[int | _Move] = []
        if isinstance(want, tuple):
            for each in effects.pop(want[0], ()):
                more += _both_ways(each.amount.variables | each.divisor.variables)
                more += [lit ^ sign for lit in each.condition for sign in (0, 1)]
        elif (comparison := task.numbers.by_fact.get(want >> 1)) is None:
            more += [lit ^ (want & 1) for lit in bodies.get(want >> 1, ())]
        elif (polynomial := comparison.polynomial).degree > 1:
            more += _both_ways(polynomial.variables)
        else:
            more += [(v, (c > 0) != want & 1) for v, c in polynomial.coefficients.items()]
        found += (fresh := set(more) - seen)
        seen |= fresh
    wanted[[want for want in found if isinstance(want, int)]] = True
    return wanted, {want for want in found if isinstance(want, tuple)}


def _both_ways(variables: set[int] | frozenset[int]) -> list[_Move]:
    return [(variable, is_up) for variable in variables for is_up in (False, True)]
