"""What is counted: actions, each perhaps split into cases that say more about the state before it.

Each move of a plan falls under some case of its action. A set of literals is a Python integer.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from satplan.rows import Ints, Rows
from satplan.task import Task
from satplan.verify.checker.audit import require, require_within
from satplan.verify.checker.invariants import Invariants, as_set

MAX_NODES = 2048
"""Of the tree that splits an action. One that would take more is left whole."""
MAX_CASES = 2**18
"""Beyond one for each action."""


class Outcome(NamedTuple):
    made: int
    """What a move may turn from false to true."""
    false: int
    """What is surely false after it."""


class Cases:
    """Case i is a use of action `origins[i]` in a state that has the literals `needs[i]`.

    Action `num_actions` stands for the goal. If that has several cases, one of them ends each plan
    as a free move, which sets the new literal `ended`. The goal is then that and what all share.
    """

    def __init__(self, task: Task, known: Invariants, split: Ints) -> None:
        """With nothing to `split`, the cases are the task's actions."""
        self._known = known
        require_within(split, 0, task.num_actions + 1, "an action to split")
        self.ended = 2 * task.num_facts
        self._fluents = 2 * task.num_fluents
        self._positive = as_set(range(0, self.ended + 1, 2))
        self._bodies: dict[int, list[list[int]]] = {}
        for head, body in zip(task.rules.heads.tolist(), task.rules.bodies.lists(), strict=True):
            self._bodies.setdefault(head, []).append(body)
        self._effects = [{(): plain} for plain in (*task.effects.lists(), [self.ended])]
        actions, conditions, literals = task.conditional
        for action, when, lit in zip(actions, conditions.lists(), literals.tolist(), strict=True):
            self._effects[action].setdefault(tuple(when), []).append(lit)

        cases = [[needs] for needs in (*task.preconditions.lists(), task.goal.tolist())]
        room = MAX_CASES
        for action in set(split.tolist()):
            cases[action] = self._split(cases[action][0], self._effects[action])
            require((room := room + 1 - len(cases[action])) >= 0, "there are too many cases")
        common = set.intersection(*map(set, cases[-1] or [[]]))
        self.goal = cases.pop()[0] if len(cases[-1]) == 1 else [*sorted(common), self.ended]
        self.origins = np.arange(len(cases)).repeat([*map(len, cases)])
        self.needs = [[*case, self.ended ^ 1] for each in cases for case in each]
        self._needs = Rows.of(self.needs)
        sets = Rows.stacked(task.possible_effects, Rows.of([[self.ended]])).take(self.origins)
        self.setters = sets.transposed(self.ended + 2)
        """For each literal, the cases whose action has it as an effect."""
        start = 2 * np.arange(task.num_fluents) + ~task.initial
        self.start = as_set([*start.tolist(), self.ended ^ 1])
        self.false_before = cache(lambda case: self.false_given(self.needs[case]))
        self.outcome = cache(lambda case: self.outcome_given(case, self.false_before(case)))

    def require_fluents(self, literals: Ints) -> None:
        """Only effects change these, which is untrue of derived facts and comparisons."""
        others = literals[literals >> 1 != self.ended >> 1]
        require_within(others, 0, self._fluents, "a literal of a constraint")

    def opposites(self, literals: int) -> int:
        return (literals & self._positive) << 1 | literals >> 1 & self._positive

    def is_impossible(self, false: int) -> bool:
        """Whether some literal and its opposite would both be false."""
        return bool(false & false >> 1 & self._positive)

    def false_given(self, literals: Sequence[int]) -> int:
        """What is false in each state along a plan in which all these literals hold."""
        known = self._known.false_given(lit for lit in literals if lit < self.ended)
        return known | as_set(lit ^ 1 for lit in literals if lit >= self.ended)

    def setting(self, literals: list[int], needing_none_of: Sequence[int] = ()) -> list[int]:
        """The cases that have one of the literals as an effect, but for some that never apply."""
        found = np.unique(self.setters.take(np.unique(np.array(literals, int))).items)
        if needing_none_of:
            needs = self._needs.take(found)
            found = found[needs.count_where(np.isin(needs.items, needing_none_of)) == 0]
        return [case for case in found.tolist() if not self.is_impossible(self.false_before(case))]

    def outcome_given(self, case: int, false: int) -> Outcome:
        """In a state in which the literals of `false` are false."""
        true, possible, sure = self.opposites(false), 0, 0
        for when, effects in self._effects[self.origins[case]].items():
            condition, literals = as_set(when), as_set(effects)
            possible |= 0 if condition & false else literals
            sure |= 0 if condition & ~true else literals
        sure &= ~((possible & self._positive) << 1)  # an add wins over a delete
        possible &= ~(true | self.opposites(sure))
        return Outcome(possible, false & ~possible | self.opposites(sure))

    def _split(self, needs: list[int], conditions: Iterable[Sequence[int]]) -> list[list[int]]:
        leaves, nodes = [], [frozenset(needs)]
        for case in nodes:
            if len(nodes) > MAX_NODES:
                return [needs]
            if not self.is_impossible(false := self.false_given([*case])):
                for options in self._choices(sorted(case), conditions):
                    if not any(all(false >> (lit ^ 1) & 1 for lit in each) for each in options):
                        nodes += map(case.union, options)
                        break
                else:
                    leaves.append(sorted(case))
        return leaves

    def _choices(
        self, case: list[int], conditions: Iterable[Sequence[int]]
    ) -> Iterator[Sequence[Sequence[int]]]:
        """Lists of conjunctions. Where the case holds, one of each list does."""
        for lit in case:
            if (bodies := self._bodies.get(lit >> 1)) and lit & 1:
                yield from ([[part ^ 1] for part in body] for body in bodies)
            elif bodies:
                yield bodies
        for condition in conditions:
            yield [condition, *([part ^ 1] for part in condition)]
