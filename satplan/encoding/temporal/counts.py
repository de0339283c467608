"""Linear constraints on how often each action occurs, in some best plan.

They are the state equation (van den Briel et al. 2007), and that no action in a plan is needless.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from satplan import tuning
from satplan.encoding.temporal.activities import Activities, Activity, Snap
from satplan.encoding.temporal.exclusion import Exclusion


class Balance(NamedTuple):
    """The counts times these weights, plus the constant, are at least 0."""

    weights: dict[Activity, int]
    constant: int


class Counts:
    def __init__(
        self, source: Activities, actions: Sequence[Activity], exclusion: Exclusion, may_drop: bool
    ) -> None:
        """Unless `may_drop`, a plan may need actions for its length or cost alone."""
        self._source, self._exclusion = source, exclusion
        self.actions = list(actions)
        self._wanted: set[int] = set()
        self._directions: set[tuple[int, int]] = set()
        if may_drop:
            self._keep_relevant()
        self._makers: defaultdict[int, Counter[Activity]] = defaultdict(Counter)
        self._takers: defaultdict[int, Counter[Activity]] = defaultdict(Counter)
        for action in self.actions:
            for snap in action.snaps:
                for lit in snap.sets:
                    self._makers[lit][action] += lit not in snap.needs
                for lit in filter(snap.consumes, snap.needs):
                    self._takers[lit][action] += 1
        self._timed = Counter(lit for _, snap in source.timed for lit in snap.sets)
        self.balances = [*self._state_equation(), *(self._useful() if may_drop else ())]
        self.most = self._upper_bounds()
        """For the actions that have a limit."""
        self.actions = [action for action in self.actions if self.most.get(action) != 0]
        self._touching: defaultdict[int | tuple[int], list[Snap]] = defaultdict(list)
        """By literal, and by variable in a tuple."""
        for snap in (*(s for _, s in source.timed), *(s for a in self.actions for s in a.snaps)):
            for lit in snap.sets:
                self._touching[lit].append(snap)
            for effect in snap.changes:
                self._touching[effect.variable,].append(snap)
        self.overlapping = {
            a
            for a in exclusion.overlapping & {*self.actions}
            if not (may_drop and self._waits_for_itself(a))
        }
        """The actions that may need to overlap themselves."""

    def gives(self, action: Activity) -> set[int]:
        given = {lit for snap in action.snaps for lit in snap.sets if self._source.is_fluent(lit)}
        return {lit for lit in given if not self._exclusion.borrows(action, lit)}

    def _keep_relevant(self) -> None:
        source, seen, kept = self._source, set[int](), set[Activity]()
        effects = {action: (self.gives(action), source.moves(action)) for action in self.actions}
        needed, snaps = source.task.goal.tolist(), [snap for _, snap in source.timed]
        while needed or snaps:
            for snap in snaps:
                needed += [
                    *snap.needs,
                    *(lit ^ s for lit in snap.effect_conditions for s in (0, 1)),
                ]
                read = [v for e in snap.changes for v in e.amount.variables | e.divisor.variables]
                self._directions.update((variable, sign) for variable in read for sign in (1, -1))
            for literals, directions in map(source.inputs, set(needed) - seen):
                self._wanted |= literals
                self._directions |= directions
            seen.update(needed)
            fresh = [
                action
                for action, (given, moved) in effects.items()
                if action not in kept and (given & self._wanted or moved & self._directions)
            ]
            kept.update(fresh)
            needed = [lit for action in fresh for lit in action.invariant]
            snaps = [snap for action in fresh for snap in action.snaps]
        self.actions = [action for action in self.actions if action in kept]

    def _given(self, lit: int) -> int:
        return self._source.holds_at_first(lit) + self._timed[lit]

    def _state_equation(self) -> Iterator[Balance]:
        """A literal is consumed no more often than it is made."""
        goal = set(filter(self._source.is_fluent, self._source.task.goal.tolist()))
        for lit in sorted(goal | self._takers.keys()):
            weights = self._makers[lit].copy()
            weights.subtract(self._takers[lit])
            yield Balance({a: w for a, w in weights.items() if w}, self._given(lit) - (lit in goal))
            if self._given(lit) == 1 and not +self._makers[lit]:
                yield from self._needs_of_one(list(self._takers[lit]))

    def _needs_of_one(self, rivals: Sequence[Activity]) -> Iterator[Balance]:
        """At most one of the rivals occurs, so what they need is made as often as they need it."""
        users = defaultdict(list)
        for action in rivals:
            for lit in {*action.snaps[0].needs, *action.invariant}:
                users[lit].append(action)
        for lit, each in users.items():
            if len(each) > 1 and self._source.is_fluent(lit) and not self._given(lit):
                weights = self._makers[lit].copy()
                weights.subtract(each)
                yield Balance(dict(weights), 0)

    def _useful(self) -> Iterator[Balance]:
        """An occurrence can be dropped unless it alone makes a wanted literal true."""
        source = self._source
        only_for: defaultdict[frozenset[int], list[Activity]] = defaultdict(list)
        for action in self.actions:
            if not source.moves(action) & self._directions:
                only_for[frozenset(self.gives(action) & self._wanted)].append(action)
        for literals, actions in only_for.items():
            if sum(len(self._makers[lit ^ 1]) for lit in literals) > tuning.MOST_UNDOERS:
                continue
            weights = Counter[Activity]()
            for lit in literals:
                weights.update(self._makers[lit ^ 1])
            weights.subtract(actions)
            yield Balance(dict(weights), sum(self._given(lit ^ 1) for lit in literals))

    def _waits_for_itself(self, action: Activity) -> bool:
        """Whether it is needless again until something undoes its work, and none can meanwhile."""
        source, literals = self._source, self.gives(action) & self._wanted
        variables = {variable for variable, _ in source.moves(action) & self._directions}
        useful = [
            snap
            for snap in action.snaps
            if literals & snap.sets.keys() or any(e.variable in variables for e in snap.changes)
        ]
        if len(useful) != 1 or len(action.snaps) == 1:
            return False
        constants = [e for e in useful[0].changes if len(e.amount.variables) == 1]
        assigned = {effect.variable for effect in constants if source.assigns(useful[0], effect)}
        if not (all(map(useful[0].surely_sets, literals)) and variables <= assigned):
            return False
        undoers = [snap for lit in literals for snap in self._touching[lit ^ 1]]
        undoers += [s for v in variables for s in self._touching[v,] if s is not useful[0]]
        return all(self._exclusion.keeps_out(action, snap) for snap in undoers)

    def add_windows(self, resource: Sequence[Activity]) -> None:
        """A literal that holds only while some action runs has room for so many of a resource."""
        epsilon, inside = self._source.epsilon, defaultdict(list)
        for action in (action for action in resource if action.shortest):
            for lit in filter(self._source.is_fluent, action.invariant):
                inside[lit].append(action)
        for lit, users in inside.items():
            least = min(action.shortest for action in users) + epsilon
            openers = [snap.owner for snap in self._touching[lit]]
            rooms = {
                action: (action.longest + epsilon) // least
                for action in openers
                if isinstance(action, Activity) and action.longest is not None
                if len(action.snaps) > 1 and action.snaps[1].surely_sets(lit ^ 1)
            }
            if len(rooms) == len(openers) and not self._given(lit):
                weights = Counter(rooms)
                weights.subtract(users)
                self.balances.append(Balance(dict(weights), 0))

    def _upper_bounds(self) -> dict[Activity, int]:
        most: dict[Activity, int] = {}
        known = -1
        while known < (known := len(most)):
            for weights, room in self.balances:
                if all(action in most for action, weight in weights.items() if weight > 0):
                    room += sum(w * most[action] for action, w in weights.items() if w > 0)
                    for action, weight in weights.items():
                        if weight < 0:
                            limit = max(room, 0) // -weight
                            most[action] = min(most.get(action, limit), limit)
        return most
