"""A task's constraints as monitors, preconditions and effects, derived here anew.

Each state of a plan is *looked at*: it must break nothing, and the monitors note what held in it.
Looking twice at states that agree on what a constraint reads changes nothing.

If a constraint reads only fluents that no conditional effect sets, the start is looked at here, and
each action that changes one of them looks ahead at the state that it makes. Otherwise every action
looks at the state in which it is taken, and the goal looks at the last.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from satplan.task import Task
from satplan.task.constraints import (
    FAILS,
    HOLDS,
    Gate,
    GroundConstraint,
    GroundFormula,
    gate,
    inputs,
    is_met,
    rewritten,
)

MONITORS_OF = {"always": 0, "never": 0, "at-most-once": 2}
"""The other kinds have one."""


class _Look(NamedTuple):
    """Its formulas read the state that is looked at, and the monitors as they were before."""

    notes: list[tuple[int, GroundFormula]]
    allowed: GroundFormula = HOLDS
    finished: GroundFormula = HOLDS
    """What a plan's last state needs, once it has been looked at."""
    finishes: GroundFormula = HOLDS
    """The same, before it has."""


def _look(kind: str, now: GroundFormula, other: GroundFormula, mark: int) -> _Look:
    seen, owes = mark + 2, gate(True, [now, _negated(other)])
    is_settled = gate(False, [other, gate(True, [mark ^ 1, _negated(now)])])
    return {
        "always": _Look([], now),
        "never": _Look([], _negated(now)),
        "sometime": _Look([(mark, now)], HOLDS, mark, gate(False, [mark, now])),
        "at-most-once": _Look(
            [(seen, now), (mark, gate(True, [seen, _negated(now)]))],
            gate(False, [mark ^ 1, _negated(now)]),
        ),
        "sometime-before": _Look([(mark, other)], gate(False, [mark, _negated(now)])),
        "sometime-after": _Look([(mark, owes), (mark ^ 1, other)], HOLDS, mark ^ 1, is_settled),
    }[kind]


def _negated(formula: GroundFormula) -> GroundFormula:
    if isinstance(formula, int):
        return formula ^ 1
    return Gate(not formula.needs_all, tuple(map(_negated, formula.parts)))


class Observers:
    """What is added to a task that has room for the monitors, from this fact on.

    The first monitor never holds. New derived facts follow the task's own.
    """

    def __init__(self, task: Task, first_monitor: int) -> None:
        self._task, self._never, self._mark = task, 2 * first_monitor, 2 * first_monitor + 2
        self._start, self._setters = (
            task.initial_state(),
            task.effects.transposed(2 * task.num_facts),
        )
        self._unsure = {*(task.conditional.literals >> 1).tolist()}
        self.needs: dict[int, list[GroundFormula]] = defaultdict(list)
        """By action, with -1 for the goal."""
        self.effects: list[tuple[int, int, list[int]]] = []
        """An action, a literal and its condition."""
        self.initial: list[int] = []
        """The monitors that start true."""
        self.derived: dict[Gate, int] = {}
        self.rules: list[tuple[int, list[int]]] = []

    def observe(self, constraint: GroundConstraint) -> None:
        task, read = self._task, {lit >> 1 for lit in constraint.literals}
        look = _look(constraint.kind, constraint.condition, constraint.other, self._mark)
        self._mark += 2 * MONITORS_OF.get(constraint.kind, 1)
        if read & self._unsure or max(read, default=0) >= task.num_fluents:
            self.needs[-1] += [look.allowed, look.finishes]
            self._add(range(task.num_actions), look, {})
            return
        self.needs[-1] += [HOLDS if is_met(look.allowed, self._start) else FAILS, look.finished]
        noted = (lit for lit, formula in look.notes if is_met(formula, self._start))
        self.initial += [lit >> 1 for lit in noted if not lit & 1]
        setters = (self._setters.row(2 * fact + sign).tolist() for fact in read for sign in (0, 1))
        for action in sorted({action for row in setters for action in row}):
            after: dict[int, GroundFormula] = {}
            for lit in [
                *task.preconditions.row(action).tolist(),
                *task.effects.row(action).tolist(),
            ]:
                after |= {lit: HOLDS, lit ^ 1: FAILS}
            self._add([action], look, after)

    def _add(self, actions: Iterable[int], look: _Look, known: dict[int, GroundFormula]) -> None:
        def given(formula: GroundFormula) -> GroundFormula:
            return rewritten(formula, lambda lit: known.get(lit, lit))

        allowed = given(look.allowed)
        cases = [(lit, self.literals(c)) for lit, f in look.notes for c in inputs(False, given(f))]
        for action in actions:
            self.needs[action].append(allowed)
            self.effects += ((action, lit, condition) for lit, condition in cases)

    def literals(self, formula: GroundFormula) -> list[int]:
        """Whose conjunction it is."""
        if formula == FAILS:
            return [self._never]
        return [p if isinstance(p, int) else self._derive(p) for p in inputs(True, formula)]

    def _derive(self, disjunction: Gate) -> int:
        if disjunction not in self.derived:
            head = self.derived[disjunction] = 2 * (self._task.num_facts + len(self.derived))
            for case in disjunction.parts:
                self.rules.append((head, self.literals(case)))
        return self.derived[disjunction]
