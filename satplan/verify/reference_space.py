"""The reference's own account of states and their successors.

A state is an integer with one bit for each true fact. Above those bits, a numeric task has the
serial number of its variables' values.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from fractions import Fraction
from math import inf, prod
from typing import NamedTuple

from satplan.errors import InternalError
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, Feature, supports
from satplan.task.numbers import COST
from satplan.task.polynomials import Number, Polynomial
from satplan.verify.reference_history import History

_Footprints = list[tuple[set[int], set[int]]]
_Actions = Sequence[Container[str]]
"""Groups of names."""

_WORK_PER_SLICE = 100_000
"""Tests of a condition, which take some five milliseconds together."""
_WORK_PER_SUCCESSOR = 40
"""What a successor takes, in those tests."""
_WORK_PER_LITERAL = 5
"""Likewise, of a constraint."""


class _Test(NamedTuple):
    """Holds where `state & read == true`."""

    read: int
    true: int

    @staticmethod
    def of(literals: Iterable[int]) -> "_Test":
        sides = [0, 0]
        for lit in literals:
            sides[lit & 1] |= 1 << (lit >> 1)
        true, false = sides
        return _Test(true | false, -1 if true & false else true)


class Move(NamedTuple):
    action: int
    cost: Number
    effects: list[tuple[_Test, _Test]]
    """Each is a condition, and the literals that it sets."""
    duty: int
    """A bit for each required group of actions that this one is in."""


class ReferenceSpace:
    """Use `reference_space`, since this class leaves the numbers to its subclass."""

    def __init__(self, task: Task, required: _Actions, forbidden: _Actions) -> None:
        self._task, self._work = task, 0
        self._fluents, duties = 2**task.num_fluents - 1, 2 ** len(required) - 1
        self._history = history = History(task.constraints, len(required))
        self._finished = _Test(duties | history.judged, duties | history.wanted)
        self._goal = _Test.of(task.goal.tolist())
        self._strata: dict[int, list[tuple[int, _Test]]] = defaultdict(list)
        heads, bodies, strata = task.rules
        for head, body, level in zip(heads.tolist(), bodies.lists(), strata.tolist(), strict=True):
            self._strata[level].append((1 << head, _Test.of(body)))
        self.start = self._begin(sum(1 << fact for fact in task.initial.nonzero()[0].tolist()))
        self.first_history = history.after(0, self.start)

        effects = [[(_Test(0, 0), _Test.of(row))] for row in task.effects.lists()]
        owners, conditions, literals = task.conditional
        for action, condition, lit in zip(owners, conditions.lists(), literals, strict=True):
            effects[action].append((_Test.of(condition), _Test.of([int(lit)])))
        names = task.action_names if required or forbidden else [""] * task.num_actions
        self._preconditions = list(map(_Test.of, task.preconditions.lists()))
        self._moves = [
            (
                *self._preconditions[action],
                Move(
                    action,
                    cost,
                    effects[action],
                    sum((name in group) << i for i, group in enumerate(required)),
                ),
            )
            for action, (name, cost) in enumerate(zip(names, task.costs.tolist(), strict=True))
            if not any(name in group for group in forbidden)
        ]
        self.cheapest = int(min(task.costs.tolist(), default=0))
        self._counted_goals = goals = self._goal.read & self._fluents if self._goal.true >= 0 else 0
        touched = (sum((e.read & goals).bit_count() for _, e in each) for each in effects)
        self._most_goals_at_once = max([1, *touched])
        self._footprints: _Footprints = []

    def is_slice_over(self) -> bool:
        self._work += _WORK_PER_SUCCESSOR // 4
        slices, self._work = divmod(self._work, _WORK_PER_SLICE)
        return slices > 0

    def is_goal(self, state: int, history: int) -> bool:
        is_finished = history & self._finished.read == self._finished.true
        return is_finished and state & self._goal.read == self._goal.true

    def moves_left(self, state: int) -> float:
        """At least the unmet goals, over the most that one action can change."""
        unmet = ((state ^ self._goal.true) & self._counted_goals).bit_count()
        return -(-unmet // self._most_goals_at_once)

    def successors(self, state: int, history: int) -> list[tuple[Move, int, int]]:
        """Each move that breaks no constraint, with the state and the history after it."""
        following = [(move, to, history | move.duty) for move, to in self._moves_from(state)]
        if not self._task.constraints:
            return following
        self._work += _WORK_PER_LITERAL * self._history.work * len(following)
        following = [(move, to, self._history.after(old, to)) for move, to, old in following]
        return [each for each in following if not each[2] & self._history.broken]

    def _moves_from(self, state: int) -> list[tuple[Move, int]]:
        self._work += len(self._moves)
        following = []
        for move in [move for read, true, move in self._moves if state & read == true]:
            changed = added = 0
            for condition, effect in move.effects:
                if state & condition.read == condition.true:
                    changed, added = changed | effect.read, added | effect.true
            following.append(self._arrive(move, state, state & self._fluents & ~changed | added))
            self._work += _WORK_PER_SUCCESSOR + 2 * len(move.effects)
        return following

    def may_join(self, action: int, began: int, step: frozenset[int]) -> bool:
        self._footprints = self._footprints or self._with_constraints(self._find_footprints())
        (read, true), (undoes, keeps) = self._preconditions[action], self._footprints[action]
        others = [self._footprints[other] for other in step]
        self._work += _WORK_PER_SUCCESSOR * len(step)
        interferes = any(undoes & kept or keeps & undone for undone, kept in others)
        return bool(step) and action not in step and began & read == true and not interferes

    def _find_footprints(self) -> _Footprints:
        """The rule is the certificate checker's, which shares nothing with the planner either."""
        from satplan.verify.checker.steps import footprints

        return list(footprints(self._task, range(self._task.num_actions)))

    def _with_constraints(self, prints: _Footprints) -> _Footprints:
        """All actions that may change what a constraint reads undo and keep a token of it."""
        parts = _parts(self._task)
        for index, constraint in enumerate(self._task.constraints, 2 * self._task.num_facts):
            read = _closure({lit ^ sign for lit in constraint.literals for sign in (0, 1)}, parts)
            for undoes, keeps in prints:
                if undoes & read:
                    undoes.add(index)
                    keeps.add(index)
        return prints

    def _begin(self, fluents: int) -> int:
        return self._derive(fluents)

    def _arrive(self, move: Move, before: int, fluents: int) -> tuple[Move, int]:
        return move, self._derive(fluents)

    def _derive(self, state: int) -> int:
        for rules in self._strata.values():
            before = None
            while state != before:
                before = state
                self._work += 2 * len(rules)
                for head, (read, true) in rules:
                    if state & read == true:
                        state |= head
        return state


class _NumericSpace(ReferenceSpace):
    def __init__(self, task: Task, required: _Actions, forbidden: _Actions) -> None:
        self._values: list[tuple[Number, ...]] = []
        self._compared: dict[tuple[Number, ...], int] = {}
        """For some values, the part of a state that follows from them."""
        self._changes = [
            [(_Test.of(effect.condition), effect) for effect in effects]
            for effects in task.numbers.effects or [()] * task.num_actions
        ]
        super().__init__(task, required, forbidden)
        self._targets = self._linear_goals()

    def moves_left(self, state: int) -> float:
        """Also at least what a linear goal lacks, over the most that one action adds to it."""
        left, values = super().moves_left(state), self._values[state >> self._task.num_facts]
        self._work += _WORK_PER_SUCCESSOR * len(self._targets)
        for polynomial, sign, gain in self._targets:
            if (lack := -sign * _evaluate(polynomial, values)) > 0:
                left = max(left, -(-lack // gain) if gain else inf)
        return left

    def _linear_goals(self) -> list[tuple[Polynomial, int, Number]]:
        """Each needs `sign * polynomial >= 0`, and no action adds more than its gain to that."""
        known = {each.fact: each.polynomial for each in self._task.numbers.conditions}
        goals = [(known[g >> 1], -1 if g & 1 else 1) for g in self._task.goal if g >> 1 in known]
        signed = [{m: sign * c for m, c in polynomial.terms} for polynomial, sign in goals]
        writers = defaultdict(list)
        for action, changes in enumerate(self._changes):
            for _, effect in changes:
                writers[effect.variable].append((action, effect))
        targets, floors = [], {}
        for goal, terms in zip(goals, signed, strict=True):
            floor = -terms.pop((), 0)
            floors[frozenset(terms.items())] = floor
            if floor + floors.get(frozenset((m, -c) for m, c in terms.items()), -floor) > 0:
                return [(Polynomial((((), 1),)), -1, 0)]  # two goals contradict each other
            moving = [(c, *writer) for m, c in terms.items() for writer in writers[m[0]]]
            read = (m for _, _, e in moving for m, _ in e.amount.terms + e.divisor.terms)
            if all(len(monomial) == 1 for monomial in terms) and not any(read):
                gains = defaultdict[int, Number](int)
                for weight, action, effect in moving:
                    gain = weight * _evaluate(effect.amount, ())
                    gains[action] += max(gain, 0) if effect.condition else gain
                targets.append((*goal, max([0, *gains.values()])))
        return targets

    def _find_footprints(self) -> _Footprints:
        """To change variable v is to undo `~v`, which its readers keep."""
        task, prints, parts = self._task, super()._find_footprints(), _parts(self._task)
        for action, (undoes, keeps) in enumerate(prints):
            effects = [effect for _, effect in self._changes[action]]
            undoes.update(~effect.variable for effect in effects if effect.variable != COST)
            tested = task.effect_conditions.row(action).tolist()
            tested += [lit for effect in effects for lit in effect.condition]
            read = {~v for e in effects for m, _ in e.amount.terms + e.divisor.terms for v in m}
            read.update(task.preconditions.row(action).tolist(), tested, (t ^ 1 for t in tested))
            keeps |= _closure(read, parts)
        return prints

    def _begin(self, fluents: int) -> int:
        return self._with_values(fluents, tuple(v.initial for v in self._task.numbers.variables))

    def _arrive(self, move: Move, before: int, fluents: int) -> tuple[Move, int]:
        old = self._values[before >> self._task.num_facts]
        new: list[Number] = [*old, 0]  # the last is for `COST`
        for (read, true), (variable, amount, _, divisor) in self._changes[move.action]:
            if before & read == true:
                change, by = _evaluate(amount, old), _evaluate(divisor, old)
                new[variable] += change if by == 1 else Fraction(change, by)
                self._work += _WORK_PER_SUCCESSOR + _size(new[variable]) ** 2
        if extra := new.pop():
            if extra < 0 and not self._task.numbers.cost_may_fall:
                name = self._task.action_names[move.action]
                raise InternalError(f"{name} can cost less than was proved of it")
            move = move._replace(cost=move.cost + extra)
        return move, self._with_values(fluents, tuple(new))

    def _with_values(self, fluents: int, values: tuple[Number, ...]) -> int:
        if (compared := self._compared.get(values)) is None:
            compared = len(self._values) << self._task.num_facts
            for fact, polynomial, is_strict in self._task.numbers.conditions:
                value = _evaluate(polynomial, values)
                compared |= (value > 0 if is_strict else value >= 0) << fact
            self._values.append(values)
            self._compared[values] = compared
            self._work += _WORK_PER_SUCCESSOR * len(self._task.numbers.conditions)
        self._work += _WORK_PER_SUCCESSOR + len(values)
        return self._derive(fluents | compared)


def _parts(task: Task) -> dict[int, set[int]]:
    """What each derived literal rests on directly. Variable v is `~v`."""
    parts = defaultdict[int, set[int]](set)
    for head, body in zip(task.rules.heads.tolist(), task.rules.bodies.lists(), strict=True):
        parts[2 * head].update(body)
        parts[2 * head + 1].update(lit ^ 1 for lit in body)
    for fact, polynomial, _ in task.numbers.conditions:
        parts[2 * fact] = parts[2 * fact + 1] = {~v for m, _ in polynomial.terms for v in m}
    return parts


def _closure(newest: set[int], parts: dict[int, set[int]]) -> set[int]:
    found: set[int] = set()
    while newest:
        found |= newest
        newest = {part for whole in newest for part in parts[whole]} - found
    return found


def _evaluate(polynomial: Polynomial, values: Sequence[Number]) -> Number:
    total: Number = 0
    for monomial, coefficient in polynomial.terms:
        total += prod(map(values.__getitem__, monomial), start=coefficient)
    return total


def _size(number: Number) -> int:
    """In machine words. Repeated squaring soon makes a single step slow."""
    return (number.numerator.bit_length() + number.denominator.bit_length()) // 64


@supports(CLASSICAL | NUMERIC | Feature.CONSTRAINTS)
def reference_space(task: Task, required: _Actions, forbidden: _Actions) -> ReferenceSpace:
    return (_NumericSpace if task.numbers else ReferenceSpace)(task, required, forbidden)
