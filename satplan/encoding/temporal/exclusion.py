"""Which actions are never under way together, from the h2 mutexes of starts and ends.

Each action gets a fact that says it is running. Its end may delete that only if the action never
overlaps itself. This is first assumed of all, and withdrawn until the mutexes bear it out.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, reduce
from operator import and_

import numpy as np

from satplan.analysis.mutexes import find_mutexes
from satplan.encoding.temporal.activities import Activities, Activity, Snap
from satplan.rows import Rows
from satplan.runtime.scheduler import Work
from satplan.task import ConditionalEffects, Task


class Exclusion:
    def __init__(self, source: Activities, actions: Sequence[Activity]) -> None:
        self._source, self._actions = source, list(actions)
        first = source.task.num_fluents
        self._running = {action: 2 * (first + index) for index, action in enumerate(actions)}
        self._bits: dict[int, int] = {}
        self._together: dict[int, int] = {}
        self.overlapping: set[Activity] = set()
        """The actions that may overlap themselves."""
        self._setters: defaultdict[int, list[Snap]] = defaultdict(list)
        self._snaps = [s for _, s in source.timed] + [s for a in actions for s in a.snaps]
        for snap in self._snaps:
            for lit in snap.sets:
                self._setters[lit].append(snap)

    def find(self) -> Work[None]:
        while mutexes := find_mutexes(self._task()):
            literals = mutexes.literals.tolist()
            rows = (int.from_bytes(row.tobytes(), "little") for row in mutexes.together)
            self._bits = {lit: 1 << atom for atom, lit in enumerate(literals)}
            self._together = dict(zip(literals, rows, strict=True))
            found = {a for a in self._actions if self._may_meet(self._needs(a.snaps[0]), a)}
            if found <= self.overlapping:
                break
            self.overlapping |= found
            yield
        else:
            self.overlapping = set(self._actions)
        self.overlapping |= {action for action in self._actions if len(action.snaps) == 1}
        self._while = cache(self._holding)
        self._at = cache(lambda snap: self._beside(self._needs(snap)))
        self._during = {
            lit: reduce(int.__or__, map(self._at, snaps)) for lit, snaps in self._setters.items()
        }

    def _needs(self, snap: Snap) -> list[int]:
        needs = list(filter(self._source.is_fluent, snap.needs))
        if isinstance(snap.owner, Activity) and snap is not snap.owner.snaps[0]:
            needs.append(self._running[snap.owner])
        return needs

    def _task(self) -> Task:
        sure = {s: list(filter(s.surely_sets, s.sets)) for s in self._snaps}
        maybe = [(i, e) for i, s in enumerate(self._snaps) for e in s.sets if e not in sure[s]]
        for action in (action for action in self._actions if len(action.snaps) > 1):
            sure[action.snaps[0]].append(self._running[action])
            if action not in self.overlapping:
                sure[action.snaps[1]].append(self._running[action] ^ 1)
        owners, literals = np.array(maybe, np.int32).reshape(-1, 2).T
        initial = np.append(self._source.task.initial, np.zeros(len(self._actions), bool))
        return Task(
            [""] * len(initial),
            [""] * len(sure),
            initial,
            np.zeros(0, np.int32),
            Rows.of([self._needs(snap) for snap in sure]),
            Rows.of(list(sure.values())),
            np.ones(len(sure), np.int64),
            conditional=ConditionalEffects(owners, Rows.of([[]] * len(maybe)), literals),
        )

    def _beside(self, literals: Iterable[int]) -> int:
        """The atoms that may hold along with these, as bits."""
        known = [lit for lit in literals if lit in self._bits]
        beside = reduce(and_, (self._together[lit] for lit in known), -1)
        return beside if all(beside & self._bits[lit] for lit in known) else 0

    def _bit(self, action: Activity) -> int:
        return self._bits.get(self._running[action], -1)

    def _may_meet(self, literals: Iterable[int], action: Activity) -> bool:
        return bool(self._beside(literals) & self._bit(action))

    def may_hold(self, literals: Iterable[int]) -> bool:
        return bool(self._beside(filter(self._source.is_fluent, literals)))

    def before(self, snap: Snap) -> Callable[[int | Activity], bool]:
        """A test for the literals that may hold, and the actions that may run, as it comes."""
        action = snap.owner
        beside = self._at(snap)
        if isinstance(action, Activity) and snap is not action.snaps[0]:
            beside = beside & self._beside(self._held(action)) if action.shortest else -1

        def may_hold(item: int | Activity) -> bool:
            if isinstance(item, Activity):
                return len(item.snaps) > 1 and bool(beside & self._bit(item))
            return not self._source.is_fluent(item) or bool(beside & self._bits.get(item, -1))

        return may_hold

    def excludes(self, one: Activity, two: Activity) -> bool:
        """Whether one of them always ends by the time that the other starts."""
        return bool(self._while(two)[0] & ~self._while(one)[1])

    def keeps_out(self, action: Activity, snap: Snap) -> bool:
        """Whether the event never falls strictly between the action's start and end."""
        other, is_fluent = snap.owner, self._source.is_fluent
        if isinstance(other, int):
            return False
        held = self._held(other) or filter(is_fluent, other.invariant)
        return not self._beside(
            [self._running[action], *filter(is_fluent, action.invariant), *held]
        )

    def _holding(self, action: Activity) -> tuple[int, int]:
        """The atoms that hold while it runs, and those that may."""
        held = set(self._held(action))
        return sum(self._bits.get(lit, 0) for lit in held), self._beside(held)

    def may_occur(self, action: Activity) -> bool:
        return all(map(self._at, action.snaps)) and bool(self._beside(self._held(action)))

    def _held(self, action: Activity) -> list[int]:
        held = [self._running[action], *filter(self._source.is_fluent, action.invariant)]
        return held if action.shortest else []

    def is_safe(self, lit: int, action: Activity) -> bool:
        """Whether nothing undoes the literal while this durative action is under way."""
        return len(action.snaps) > 1 and not self._during.get(lit ^ 1, 0) & self._bit(action)

    def borrows(self, action: Activity, lit: int) -> bool:
        """Whether its end merely gives back what its start took."""
        start, end = action.snaps[0], action.snaps[-1]
        return start.consumes(lit) and end.surely_sets(lit) and self.is_safe(lit, action)

    def locks(self, actions: Sequence[Activity], apart: Sequence[Sequence[Activity]]) -> set[int]:
        """Literals that are only ever borrowed. A resource then says all that a borrower needs."""
        spoilt = {lit >> 1 for _, snap in self._source.timed for lit in snap.sets}
        borrowers = defaultdict(set)
        for action in actions:
            start, end = action.snaps[0], action.snaps[-1]
            loans = {lit for lit in start.needs if self.borrows(action, lit)}
            spoilt |= {lit >> 1 for lit in start.sets if lit ^ 1 not in loans}
            spoilt |= {lit >> 1 for lit in end.sets if lit not in loans}
            for lit in loans:
                borrowers[lit].add(action)
        return {
            lit
            for lit, each in borrowers.items()
            if lit >> 1 not in spoilt and self._source.holds_at_first(lit)
            if any(map(each.issubset, apart))
        }

    def resources(self, actions: Sequence[Activity]) -> tuple[list[list[Activity]], ...]:
        """Sets of actions that run one at a time and epsilon apart, and sets that may also touch.

        In one of the latter, an action may yet overlap itself.
        """
        ordered = sorted((a for a in actions if len(a.snaps) > 1), key=lambda a: -a.shortest)
        single = [action for action in ordered if action not in self.overlapping]
        lasting = [action for action in ordered if action.shortest]
        running = {action: self._beside([self._running[action]]) for action in single}
        takers = defaultdict(list)
        for action in single:
            for lit in filter(action.snaps[0].consumes, action.snaps[0].needs):
                takers[lit].append(action)
        apart: list[list[Activity]] = []
        for seed in sorted(takers.values(), key=lambda seed: -len(seed)):
            if not any(map(set(seed).issubset, apart)):
                apart.append([])
                meeting = 0
                for action in dict.fromkeys([*seed, *single]):
                    if not meeting & self._bit(action):
                        apart[-1].append(action)
                        meeting |= running[action]
        touching = []
        for group in apart:
            wider = [action for action in group if action.shortest]
            size = len(wider)
            for action in lasting:
                if all(self.excludes(action, other) for other in wider) and action not in wider:
                    wider.append(action)
            touching += [wider] if len(wider) > size else []
        return apart, touching
