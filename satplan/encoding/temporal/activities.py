"""The ground events of a temporal task, in the form that its bounds and models read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from satplan.analysis.temporal.footprints import Footprint, Footprints, Part
from satplan.model.calls import split_call
from satplan.runtime.scheduler import Work
from satplan.task import holds
from satplan.task.numbers import COST, NumericEffect
from satplan.task.polynomials import Number, Polynomial, exact
from satplan.transforms.temporal.events import Events, GroundAction


@dataclass(eq=False)
class Snap:
    """A start, an end, an instantaneous action, or the timed literals of one time."""

    needs: Sequence[int]
    """Without the invariant, which events at the same time may undo."""
    sets: dict[int, list[Sequence[int]]]
    """For each literal, the conditions of the effects that set it."""
    changes: Sequence[NumericEffect]
    cost: int
    owner: "Activity | int" = 0
    """Or the index of the timed literals."""

    def surely_sets(self, lit: int) -> bool:
        return () in self.sets.get(lit, ()) and not (lit & 1 and lit ^ 1 in self.sets)

    def consumes(self, lit: int) -> bool:
        return lit in self.needs and self.surely_sets(lit ^ 1)

    @property
    def effect_conditions(self) -> list[int]:
        conditions = [c for each in self.sets.values() for c in each]
        return [lit for c in (*conditions, *(e.condition for e in self.changes)) for lit in c]


@dataclass(eq=False)
class Activity:
    """A ground action. Each of its durations lies between `shortest` and `longest`."""

    name: str
    snaps: tuple[Snap, ...]
    """The start, and then the end if there is one."""
    invariant: Sequence[int]
    shortest: Number
    longest: Number | None

    @property
    def is_rigid(self) -> bool:
        return self.shortest == self.longest


@dataclass(eq=False)
class Activities:
    events: Events
    footprints: Footprints
    epsilon: Number
    actions: list[Activity] = field(default_factory=list)
    timed: list[tuple[Number, Snap]] = field(default_factory=list)

    def read(self) -> Work[None]:
        self.task = task = self.events.task
        self.initial = task.initial_state()
        self.rules: defaultdict[int, list[list[int]]] = defaultdict(list)
        for head, body in zip(task.rules.heads.tolist(), task.rules.bodies.lists(), strict=True):
            self.rules[head].append(body)
        for index, (time, event) in enumerate(self.events.timed):
            self.timed.append((time, self._snap(event)))
            self.timed[-1][1].owner = index
        for action in self.events.actions:
            self.actions.append(self._activity(action))
            if not len(self.actions) % 1000:
                yield

    def _activity(self, action: GroundAction) -> Activity:
        snaps = [self._snap(action.start)]
        snaps += [] if action.end is None else [self._snap(action.end, action.invariant)]
        low, high = action.duration or 0, action.duration
        for sign, limit in self._limits(self.events.duration_variable, snaps):
            if sign > 0:
                low = max(low, limit)
            else:
                high = limit if high is None else min(high, limit)
        activity = Activity(action.name, tuple(snaps), action.invariant, low, high)
        for snap in snaps:
            snap.owner = activity
        return activity

    def _limits(self, variable: int | None, snaps: Sequence[Snap]) -> Iterator[tuple[int, Number]]:
        """The lower (1) and upper (-1) limits that their conditions set on this variable alone."""
        known = self.task.numbers.by_fact
        for lit in (lit for snap in snaps for lit in snap.needs if lit >> 1 in known):
            test = known[lit >> 1].polynomial * (-1 if lit & 1 else 1)
            if variable is not None and test.variables == {variable} and test.degree == 1:
                factor = test.coefficients[variable]
                yield 1 if factor > 0 else -1, exact(Fraction(-test.constant, factor))

    def room(self, action: Activity, variable: int, amount: Number) -> Number | None:
        """How far from its first value the variable can be once the start has added the amount."""
        if variable == COST:
            return None
        first = self.task.numbers.variables[variable].initial
        limits = self._limits(variable, action.snaps[:1])
        rooms = [sign * (first - limit - amount) for sign, limit in limits if sign * amount < 0]
        return min(rooms, default=None)

    def _snap(self, event: int, invariant: Sequence[int] = ()) -> Snap:
        task = self.task
        sets: dict[int, list[Sequence[int]]] = {e: [()] for e in task.effects.row(event).tolist()}
        for effect in task.conditional_by_action.row(event).tolist() if task.conditional else ():
            condition = tuple(task.conditional.conditions.row(effect).tolist())
            sets.setdefault(int(task.conditional.literals[effect]), []).append(condition)
        needs = [lit for lit in task.preconditions.row(event).tolist() if lit not in invariant]
        return Snap(needs, sets, task.numbers.effects_of(event), int(task.costs[event]))

    def footprint(self, snap: Snap) -> Footprint:
        if isinstance(snap.owner, int):
            return self.footprints.of_timed(snap.owner)
        return self.footprints.of(snap.owner.name, Part(snap.owner.snaps.index(snap)))

    def holds_at_first(self, lit: int) -> bool:
        return holds([lit], self.initial)

    def is_fluent(self, lit: int) -> bool:
        """Whether it is part of the state: not derived, and not private to one occurrence."""
        return lit >> 1 < self.task.num_fluents and lit >> 1 not in self.memory

    @cached_property
    def memory(self) -> set[int]:
        """The facts by which an end recalls its own start."""
        effects = [e for each in self.events.model.durative.values() for e in each.memory]
        hidden = {atom.predicate for effect in effects for atom in effect.literals}
        names = self.task.fact_names[: self.task.num_fluents] if hidden else ()
        return {fact for fact, name in enumerate(names) if split_call(name)[0] in hidden}

    @cached_property
    def magnitude(self) -> int:
        """The largest first value or constant."""
        numbers = self.task.numbers
        constants = [effect.amount.constant for each in numbers.effects for effect in each]
        constants += [variable.initial for variable in numbers.variables]
        constants += [condition.polynomial.constant for condition in numbers.conditions]
        return 1 + int(max((max(c, -c) for c in constants), default=0))

    def inputs(self, lit: int) -> tuple[set[int], set[tuple[int, int]]]:
        """The fluent literals that may help it to hold, and the variables, each with a sign."""
        found, pending, variables = {lit}, [lit], set[tuple[int, int]]()
        for each in pending:
            if (condition := self.task.numbers.by_fact.get(each >> 1)) is not None:
                for monomial, factor in condition.polynomial.terms:
                    helping = 1 if (factor > 0) != each & 1 else -1
                    signs = (helping,) if len(monomial) == 1 else (1, -1)
                    variables.update((v, sign) for v in monomial for sign in signs)
            parts = {part ^ each & 1 for body in self.rules.get(each >> 1, ()) for part in body}
            pending += parts - found
            found |= parts
        return set(filter(self.is_fluent, found)), variables

    def assigns(self, snap: Snap, effect: NumericEffect) -> bool:
        """Whether the variable's new value has nothing to do with its old one."""
        rest = effect.amount + Polynomial.variable(effect.variable)
        is_alone = sum(other.variable == effect.variable for other in snap.changes) == 1
        return is_alone and not (
            effect.condition or effect.divisor.variables or effect.variable in rest.variables
        )

    def signs(self, effect: NumericEffect) -> tuple[int, ...]:
        """The ways in which it may move its variable."""
        amount = effect.amount
        if effect.divisor.variables or amount.variables - {self.events.duration_variable}:
            return 1, -1
        return tuple({1 if factor > 0 else -1 for _, factor in amount.terms})

    def moves(self, action: Activity) -> set[tuple[int, int]]:
        """The variables, each with a sign, that it may leave moved. Giving back a loan does not."""
        loans = self.loans(action)
        effects = [e for snap in action.snaps for e in snap.changes if e.variable not in loans]
        moved = {(effect.variable, sign) for effect in effects for sign in self.signs(effect)}
        return moved | {(variable, 1 if by > 0 else -1) for variable, by in loans.items()}

    def loans(self, action: Activity) -> dict[int, Number]:
        """What the start adds to each variable that the end then restores."""
        start, end = action.snaps[0].changes, action.snaps[-1].changes
        changed = [effect.variable for effect in (*start, *end)]
        return {
            effect.variable: effect.amount.constant
            for effect in start
            if effect.is_constant
            and changed.count(effect.variable) == 2
            and effect._replace(amount=-effect.amount) in end
        }
