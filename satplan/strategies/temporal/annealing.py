"""Simulated annealing (Kirkpatrick, Gelatt and Vecchi 1983) over plans of a compressed task.

The makespan alone is flat, since most steps are not critical. So the energy also has the times at
which the goals are reached, and the sum of all durations. Lateness is allowed, at a price.
"""

from collections.abc import Iterator, Sequence
from math import inf
from random import Random
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.runtime.choices import chosen
from satplan.runtime.clock import process_time, spend
from satplan.search.packed_numbers import as_float
from satplan.search.space import StateSpace
from satplan.search.temporal.annealing.guide import UNIT, Weights
from satplan.search.temporal.annealing.moves import MoveKind, Mover
from satplan.search.temporal.annealing.timestamps import WHOLE
from satplan.strategies.temporal.compression import Compressed
from satplan.strategies.temporal.job import TimedJob
from satplan.strategies.temporal.prices import prices_of
from satplan.strategies.temporal.timing import Timetable

_ROUNDING = 1e-11


class _Score(NamedTuple):
    value: float
    lateness: float
    busy: float
    finishes: float
    makespan: float


class Annealing:
    def __init__(
        self, job: TimedJob, source: Compressed, space: StateSpace, table: Timetable, longest: int
    ) -> None:
        """For plans of up to so many steps."""
        self._table, self._prices, timing = table, prices_of(job), table.timing
        spans = self._prices.time * np.where(timing.kinds == WHOLE, timing.durations, 0)
        spans = spans[: source.task.num_actions + 1]
        own = spans + self._prices.step
        unit = float(own.mean()) or 1.0
        own[:-1] += tuning.STEP_WEIGHT * unit
        own[-1] = 0
        self._weights = Weights(
            own, spans, self._prices.time * timing.floors, -np.ones_like(own), np.ones(4)
        )
        self._weights.dials[UNIT] = unit
        self._mover = Mover(source.task, space, self._weights, longest)
        self._mover.use(timing)
        limits = job.question.deadline, job.question.max_length
        self._deadline, self._most_steps = (inf if x is None else as_float(x) for x in limits)
        self._random, self._spent = Random(chosen().seed), [0.0] * len(MoveKind)
        self._score: _Score | None = None
        self._factors = 0.0, 0.0, 0.0
        self.best: list[int] | None = None
        """The plan of the least value in this round, of those that are not late."""
        self.record = inf
        self.moves = 0

    @property
    def value(self) -> float:
        """Of the current plan."""
        return self._score.value if self._score and not self._score.lateness else inf

    def adopt(self, actions: Sequence[int]) -> bool:
        """Go on from these, if they are a plan. Until there is one, moves plan from nothing."""
        if not self._mover.load(actions) or (score := self._judge()) is None:
            return False
        self._score = score
        self._mover.accept()
        return True

    def _judge(self) -> _Score | None:
        mover, table = self._mover, self._table
        if not mover.tidy():
            return None
        plan = mover.candidate
        if len(unknown := plan[table.timing.lasts[plan] < 0]):
            timing = table.timing
            for action in set(unknown.tolist()):
                table.describe(action)
                self._weights.own[action] += self._prices.cost * max(0, table.timing.costs[action])
            if table.timing is not timing:
                mover.use(table.timing)
            mover.load(plan)  # for the durations
        mover.measure.run()
        makespan, cost, lateness, busy, finishes = mover.steps.totals.tolist()
        prices, size = self._prices, len(plan)
        value = prices.time * makespan + prices.cost * cost + prices.step * size
        lateness += max(0, makespan * (1 - _ROUNDING) - self._deadline)
        lateness += max(0, size - self._most_steps) * (1 + makespan) / (1 + size)
        if not lateness and value < self.record - _ROUNDING * abs(value):
            self.best, self.record = plan.tolist(), value
        return _Score(value, lateness, busy, finishes, makespan)

    def _energy(self, score: _Score) -> float:
        late, busy, finishes = self._factors
        return score.value + late * score.lateness + busy * score.busy + finishes * score.finishes

    def _weigh(self, score: _Score) -> float:
        """Scale the parts of the energy to this plan, and return the size of its value."""
        timely = self._prices.time * score.makespan
        scale = timely + abs(score.value - timely) or 1.0
        self._factors = (
            tuning.LATENESS_WEIGHT * scale / (score.makespan or 1),
            tuning.BUSY_WEIGHT * timely / (score.busy or 1),
            tuning.GOAL_TIME_WEIGHT * timely / (score.finishes or 1),
        )
        return scale

    def cool(self, seconds: float, moves: int, heat: float) -> Iterator[None]:
        """One round, within both limits. The first heat is given as a share of the value."""
        spent, first, self.best, self.record = 0.0, self.moves, None, inf
        while (progress := max(spent / seconds, (self.moves - first) / moves)) < 1:
            start, kind = process_time(), min(MoveKind, key=self._spent.__getitem__)
            scale = self._weigh(self._score) if self._score else 0
            for _ in range(16):
                self._move(kind, heat * scale / tuning.COOLING**progress)
                if (took := process_time() - start) > tuning.SLICE / 8:
                    break
            self._spent[kind] += took / tuning.MOVE_SHARES[kind]
            if int((spent + took) / tuning.SLICE) > int(spent / tuning.SLICE):
                yield
            spent += took

    def _move(self, kind: MoveKind, heat: float) -> None:
        mover, old, time = self._mover, self._score, self._prices.time
        self.moves += 1
        spend(tuning.STEP_SECONDS * len(mover.plan))
        slack, limit = heat * self._random.expovariate(1), inf
        if old and time:
            others = abs(old.value - time * old.makespan) + self._factors[0] * old.lateness
            limit = tuning.OVERSHOOT * old.makespan + (slack + others) / time
        if not mover.rebuild(kind, limit) or (old and mover.candidate.tolist() == mover.plan):
            return
        threshold = self._energy(old) + slack if old else inf
        while (new := self._judge()) and self._energy(new) <= threshold:
            self._score = new
            mover.accept()
            if self._random.random() > tuning.SORTING_CHANCE or not mover.sort():
                break
