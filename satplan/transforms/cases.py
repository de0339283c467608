"""Actions with disjunctions or conditional effects, as cases with neither.

Cases multiply (Gazen and Knoblock 1997). Where there would be many, effects that have nothing to do
with each other take place in stages, one after another, and their cases only add up.
"""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.structure import Structure
from satplan.rows import Rows
from satplan.task.features import CLASSICAL, supports

_Case = frozenset[int]
_Effects = dict[tuple[int, ...], list[int]]
"""The literals that are set under each condition."""


class TooManyCases(Exception):
    """The task has no STRIPS form of a reasonable size."""


class Outcome(NamedTuple):
    """Where these fluent literals hold, those are set."""

    case: _Case
    effects: frozenset[int] = frozenset()


class Splitter:
    """Its cases cover every reachable state. While they are built, a value excludes the others."""

    @supports(CLASSICAL)
    def __init__(self, structure: Structure) -> None:
        self._task = task = structure.task
        self._bodies = task.rules.bodies.lists()
        self._rules_of = Rows.grouped(
            task.rules.heads, np.arange(len(self._bodies)), task.num_facts
        )
        self._variables = structure.variables.lists()
        self._variable_of = structure.variables.transposed(task.num_fluents).items.tolist()
        self._is_whole = structure.exactly_one.tolist()
        self._ways = cache(self._find_ways)

    def cases(self, condition: list[int]) -> list[list[int]]:
        return [self.needs(case) for case in self._holding(condition)]

    def needs(self, case: _Case) -> list[int]:
        """Without the negations that its values imply."""
        known = {self._variable_of[lit >> 1] for lit in case if not lit & 1}
        return sorted(lit for lit in case if not (lit & 1 and self._variable_of[lit >> 1] in known))

    def stages(self, action: int, most: float) -> list[list[Outcome]]:
        """One outcome of each, in order, does what the action does. The first has its precondition.

        A new stage starts where the last would get more than `most` outcomes.
        """
        needed = self._task.preconditions.row(action).tolist()
        stages = [list(map(Outcome, self._holding(needed)))]
        for effects in self._independent_effects(action):
            outcomes = [Outcome(frozenset())]
            for condition, literals in effects.items():
                fires = [Outcome(case, frozenset(literals)) for case in self._holding(condition)]
                outcomes = self._product(
                    outcomes, [*fires, *map(Outcome, self._failing(condition))]
                )
            if len(outcomes) > 1 and len(stages[-1]) > 1 and len(outcomes) * len(stages[-1]) > most:
                stages.append(outcomes)
            else:
                stages[-1] = self._product(stages[-1], outcomes)
        return stages

    def _independent_effects(self, action: int) -> list[_Effects]:
        """Sets of effects, of which none reads or writes a variable that another writes."""
        task, variable_of = self._task, self._variable_of
        effects: _Effects = {}
        for effect in task.conditional_by_action.row(action).tolist():
            condition = tuple(task.conditional.conditions.row(effect).tolist())
            effects.setdefault(condition, []).append(int(task.conditional.literals[effect]))
        listed: list[tuple[tuple[int, ...], list[int]]]
        listed = [*effects.items(), *(((), [lit]) for lit in task.effects.row(action).tolist())]
        written = {variable_of[lit >> 1] for _, literals in listed for lit in literals}
        linked: list[tuple[set[int], _Effects]] = []
        for condition, literals in listed:
            read = chain(*self._holding(condition), *self._failing(condition))
            variables = written & {variable_of[lit >> 1] for lit in chain(literals, read)}
            joined = {condition: list(literals)}
            for others, theirs in [each for each in linked if each[0] & variables]:
                linked.remove((others, theirs))
                variables |= others
                joined = theirs | {c: theirs.get(c, []) + lits for c, lits in joined.items()}
            linked.append((variables, joined))
        return [joined for _, joined in linked]

    def _product(self, outcomes: list[Outcome], others: list[Outcome]) -> list[Outcome]:
        product: dict[Outcome, None] = {}
        for case, effects in outcomes:
            implied = [other for other in others if other.case <= case]
            for other in implied[:1] or others:
                if _agree(case, other.case) and self._has_values(case | other.case, other.case):
                    product[Outcome(case | other.case, effects | other.effects)] = None
        if len(product) > tuning.CASES_EACH:
            raise TooManyCases
        return list(product)

    def _has_values(self, case: _Case, fresh: _Case) -> bool:
        """Whether the `fresh` literals leave a value to each variable that always has one."""
        variables = {self._variable_of[lit >> 1] for lit in fresh if lit & 1}
        whole = (self._variables[variable] for variable in variables if self._is_whole[variable])
        return not any(all(2 * fluent + 1 in case for fluent in each) for each in whole)

    def _find_ways(self, lit: int, depth: int) -> list[_Case]:
        """The literal in disjunctive normal form."""
        if (fact := lit >> 1) < self._task.num_fluents:
            others = [] if lit & 1 else self._variables[self._variable_of[fact]]
            return [frozenset([lit, *(2 * other + 1 for other in others if other != fact)])]
        if depth > tuning.RULE_DEPTH:
            raise TooManyCases
        rules = [self._bodies[rule] for rule in self._rules_of.row(fact)]
        if lit & 1:
            return _all_of([self._failing(body, depth + 1) for body in rules])
        return [case for body in rules for case in self._holding(body, depth + 1)]

    def _holding(self, condition: Sequence[int], depth: int = 0) -> list[_Case]:
        return _all_of([self._ways(lit, depth) for lit in condition])

    def _failing(self, condition: Sequence[int], depth: int = 0) -> list[_Case]:
        return [case for lit in condition for case in self._ways(lit ^ 1, depth)]


def _agree(one: _Case, other: _Case) -> bool:
    return not any(lit ^ 1 in one for lit in other)


def _all_of(disjunctions: list[list[_Case]]) -> list[_Case]:
    """Multiply out, leaving out cases that are contradictory or narrower than they need be."""
    cases: list[_Case] = [frozenset()]
    for alternatives in disjunctions:
        product: dict[_Case, None] = {}
        for case in cases:
            met = any(other <= case for other in alternatives)
            for other in [case] if met else alternatives:
                if _agree(case, other):
                    product[case | other] = None
            if len(product) > tuning.CASES_EACH:
                raise TooManyCases
        cases = list(product)
    return cases
