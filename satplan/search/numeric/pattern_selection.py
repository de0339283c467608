"""Choosing patterns with numeric variables, by the flaws of their abstract plans.

A pattern starts from one goal and takes in what its plan fails on, as in `pattern_selection`. An
addition that lowers the estimate has made the projection too large to explore, and is taken back.
"""

import random
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from satplan import tuning
from satplan.analysis.numeric.projection import NumericProjector
from satplan.runtime.choices import chosen
from satplan.runtime.clock import perf_counter
from satplan.runtime.scheduler import Work
from satplan.search.heuristics.cost_partitioning import UNREACHABLE
from satplan.search.numeric.pattern_databases import Explored, NumericCollection
from satplan.task import MAX_TOTAL
from satplan.task.numbers import COST


class _Trial(NamedTuple):
    pattern: frozenset[int]
    distance: int
    plan: list[list[int]]
    """For each step, the actions that could take it."""
    is_cut_off: bool
    """Whether the plan only leads to where exploring stopped."""


class NumericChooser:
    def __init__(self, collection: NumericCollection, weighs_cost: bool) -> None:
        self._collection, self._weighs_cost = collection, weighs_cost
        self._task = task = collection.structure.task
        self._projector = NumericProjector(task, collection.structure.ranges)
        self._group_of: dict[int, list[int]] = {}
        groups = collection.structure.boolean_structure.mutex_groups
        for group in sorted(groups.with_items(collection.places[groups.items]).lists(), key=len):
            self._group_of |= dict.fromkeys(group, group)
        self._rng = random.Random(chosen().seed)
        self._goals = self._rng.sample(task.goal.tolist(), len(task.goal))
        self._waiting = deque(self._goals)
        """The goals whose own pattern might gain from more room."""
        self._own: dict[int, _Trial] = {}
        self._unfinished = frozenset[int]()
        """A pattern with several goals that was still growing when its time was up."""
        self._left_out = set[int]()
        """What the last such pattern had no room for. The next takes that in before more goals."""
        self._kept: dict[frozenset[int], int] = {}
        self._candidate: tuple[frozenset[int], Explored] | None = None
        self._most, self._share, self._at_start = 0, tuning.NUMERIC_CHOOSING, 0

    def choose(self, seconds: float) -> Iterator[None]:
        """Each goal gets a pattern of its own, and then patterns take in other goals too."""
        self._candidate = None  # the other choosers have overwritten it
        self._most = int(seconds * tuning.NUMERIC_STATES_PER_SECOND)
        is_early = len(self._own) < len(self._goals)
        has_paid = is_early or self._collection.at_start > self._at_start * tuning.WORTHWHILE_ROUND
        self._share = tuning.NUMERIC_CHOOSING if has_paid else self._share / 2
        self._at_start, allowed = self._collection.at_start, seconds * self._share

        deadline = perf_counter() + allowed * (1.5 if is_early else 0.25)
        for _ in range(len(self._waiting)):
            if perf_counter() > deadline:
                break
            goal = self._waiting.popleft()
            first = (
                self._own[goal].pattern if goal in self._own else self._projector.read_by([goal])
            )
            self._own[goal], is_final = yield from self._grow(first, [goal], deadline + allowed)
            self._waiting += [] if is_final else [goal]

        deadline = perf_counter() + allowed * 0.75
        for goal in self._by_distance() if len(self._own) == len(self._goals) > 1 else ():
            if perf_counter() > deadline:
                break
            first = self._own[goal].pattern | self._left_out
            if self._unfinished and not self._left_out:
                first, self._unfinished = self._unfinished, frozenset()
            self._left_out = set()
            best, is_final = yield from self._grow(first, self._by_distance(), deadline)
            if perf_counter() > deadline and best.pattern != first:
                self._unfinished = best.pattern
            if is_final:
                break

    def _by_distance(self) -> list[int]:
        """The goals, roughly from the farthest to the nearest."""
        jitter = self._rng.uniform
        return sorted(self._goals, key=lambda goal: -self._own[goal].distance * jitter(1, 1.5))

    def _grow(
        self, first: Iterable[int], goals: list[int], deadline: float
    ) -> Work[tuple[_Trial, bool]]:
        """Keep the last pattern that raised the estimate, and say if its plan has no flaw left."""
        best = current = yield from self._try(first)
        if best is None or current is None:
            return _Trial(frozenset(), 0, [], False), True
        ignored: set[int] = set()
        setbacks, flaws = 0, set[int]()
        while (
            not current.is_cut_off and current.distance < UNREACHABLE and setbacks < tuning.SETBACKS
        ):
            flaws = self._flaws(current, ignored, goals)
            if not flaws or (perf_counter() > deadline and current.pattern != first):
                break
            trials = []
            for item in self._rng.sample(sorted(flaws), min(2, len(flaws))):
                trial = yield from self._try(current.pattern | {item})
                if trial and trial.distance >= current.distance + trial.is_cut_off:
                    trials.append(trial)
                else:
                    ignored.update(self._group_of.get(item, [item]))
                    if len(goals) > 1 and item not in self._projector.read_by(goals):
                        self._left_out = {item}
                if trial and trial.pattern >= flaws:
                    break
            setbacks += not trials
            current = max(trials or [current], key=lambda trial: trial.distance)
            best = current if current.distance > best.distance else best
        has_variables = max(best.pattern, default=0) >= self._task.num_facts
        if has_variables and best.distance > self._kept.get(best.pattern, 0):
            if not self._candidate or self._candidate[0] != best.pattern:
                yield from self._try(best.pattern)
            if self._candidate:
                self._collection.keep_explored(self._candidate[1])
                self._kept[best.pattern], self._candidate = best.distance, None
        return best, not (flaws or setbacks or current.is_cut_off)

    def _try(self, items: Iterable[int]) -> Work[_Trial | None]:
        collection, self._candidate = self._collection, None
        pattern = self._projector.closed(f for i in items for f in self._group_of.get(i, [i]))
        if pattern is None:
            return None
        explored = yield from collection.explore(self._projector.project(pattern), self._most)
        if explored is None:
            return None
        self._candidate = pattern, explored
        collection.solve_candidate()
        start = end = collection.num_states
        distance, plan = int(collection.saturator.distances[start]), []
        for actions, after in collection.abstract_plan(start) if distance < UNREACHABLE else ():
            end = after
            if actions[0] < self._task.num_actions:
                plan.append(actions[:20].tolist())
        return _Trial(pattern, distance, plan, end - start >= explored.expanded)

    def _flaws(self, trial: _Trial, ignored: set[int], goals: list[int]) -> set[int]:
        """What the pattern lacks of the first condition or cost that its plan gets wrong."""
        task, projector, known = self._task, self._projector, self._task.numbers.by_fact
        true = {fluent for fluent, value in enumerate(task.initial.tolist()) if value}
        values = [variable.initial for variable in task.numbers.variables]
        settled = trial.pattern | ignored

        def holds(lit: int) -> bool:
            if lit >> 1 in known:
                return known[lit >> 1].holds(values) != lit & 1
            return lit >> 1 >= task.num_fluents or (lit >> 1 in true) != lit & 1

        def lacking(literals: list[int]) -> list[set[int]]:
            unmet = (projector.read_by([lit]) - settled for lit in literals if not holds(lit))
            return [items for items in unmet if items]

        for choices in trial.plan:
            unmet, action = min(
                ((lacking(projector.needs[action]), action) for action in choices),
                key=lambda pair: len(pair[0]),
            )
            fired = [e for e in task.numbers.effects_of(action) if all(map(holds, e.condition))]
            prices = [e for e in fired if e.variable == COST and self._weighs_cost]
            unmet += filter(None, (projector.inputs_of(effect) - settled for effect in prices))
            if unmet:
                return self._rng.choice(unmet)
            may_set = projector.may_set.get(action, ())
            sets = projector.sets[action] + [lit for row, lit in may_set if all(map(holds, row))]
            true.difference_update(lit >> 1 for lit in sets)
            true.update(lit >> 1 for lit in sets if not lit & 1)
            for variable, change in [(e.variable, e.change(values)) for e in fired]:
                if variable != COST:
                    values[variable] = max(-MAX_TOTAL, min(values[variable] + change, MAX_TOTAL))
        return next(iter(lacking(goals)), set())
