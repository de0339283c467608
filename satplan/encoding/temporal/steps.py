"""Plans of so many happenings: forall-steps of events, each with a time (Shin and Davis 2005).

Happenings are epsilon apart, no action overlaps itself, and ranges are guessed. So it only finds
plans: a formula without a model proves nothing.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.structure import Structure
from satplan.analysis.temporal.footprints import Use
from satplan.encoding.numeric.terms import Linear, constant, indicator, plus, weighted_sum
from satplan.encoding.temporal.activities import Activity, Snap
from satplan.encoding.temporal.copies import Analysis
from satplan.encoding.unrolling import Unrolling
from satplan.options import Encoding
from satplan.results import TimedAction
from satplan.rows import Ints, Rows
from satplan.solvers.formula import FALSE, TRUE, Template
from satplan.solvers.solver import IntegerSolver
from satplan.task import Task
from satplan.task.numbers import COST, NumericEffect, NumericVariable
from satplan.task.polynomials import Number, Polynomial, common_divisor, exact
from satplan.task.ranges import Interval
from satplan.task.renumbering import restrict


class StepTask:
    """What the formulas of all horizons share. The last variable of `task` is the cost so far."""

    def __init__(self, analysis: Analysis, is_priced: bool) -> None:
        self.analysis, self.source = analysis, analysis.source
        source, self.actions = self.source, analysis.counts.actions
        ground = dict(zip(source.actions, source.events.actions, strict=True))
        events = {s: e for (_, s), (_, e) in zip(source.timed, source.events.timed, strict=True)}
        for action in self.actions:
            events[action.snaps[-1]] = ground[action].end or 0
            events[action.snaps[0]] = ground[action].start
        self.snaps = sorted(events, key=events.__getitem__)
        """By their numbers in `task`."""
        self.varying = {action for action in self.actions if ground[action].duration is None}
        self.task = self._task(list(events.values()), is_priced)
        self.structure = Structure(self.task)
        guess = Interval(
            -tuning.STEP_VALUES * source.magnitude, tuning.STEP_VALUES * source.magnitude
        )
        # Proved ranges would take the duration for a constant.
        ranges = [guess] * len(self.task.numbers.variables)
        ranges = ranges if self.varying else self.structure.ranges
        self.structure.ranges = [*(each.meet(guess) for each in ranges[:-1]), Interval()]
        self.interference = self._interference()

        known = [action.longest or action.shortest for action in self.actions]
        known += [action.shortest for action in self.actions]
        guessed = list(self._durations())
        is_open = any(action.longest is None for action in self.varying)
        self.longest = max([source.magnitude * is_open, *known, *(most for _, most in guessed)])
        times = [source.epsilon, *known, *(time for time, _ in source.timed)]
        ticks = [common_divisor(times + [unit for unit, _ in guessed]), common_divisor(times)]
        ticks = [tick for tick in ticks if tick * tuning.STEP_TICKS_PER_EPSILON >= source.epsilon]
        self.is_exact, self.tick = bool(ticks), min(ticks, default=source.epsilon)

    def _task(self, events: list[int], is_priced: bool) -> Task:
        """Ends lose their invariants, which other events of their step may undo."""
        whole = self.source.task
        kept = np.isin(np.arange(whole.num_actions), events)
        task = restrict(whole, kept, np.ones(whole.num_facts, bool))
        total = len(whole.numbers.variables)

        def changes(snap: Snap) -> Iterator[NumericEffect]:
            for effect in (*snap.changes, NumericEffect(COST, Polynomial.number(snap.cost))):
                if effect.variable != COST:
                    yield effect
                elif is_priced and effect.amount:
                    yield effect._replace(variable=total)

        numbers = replace(
            whole.numbers,
            variables=[*whole.numbers.variables, NumericVariable("<cost>", 0)],
            effects=[tuple(changes(snap)) for snap in self.snaps],
        )
        return replace(task, preconditions=Rows.of([s.needs for s in self.snaps]), numbers=numbers)

    def _interference(self) -> Template:
        """Events may share an item only if all use it in one way, and that is not to assign it."""
        ways = defaultdict[int, defaultdict[object, list[int]]](lambda: defaultdict(list))
        template = Template()
        for snap, event in zip(self.snaps, template.new_vars(len(self.snaps)), strict=True):
            uses = defaultdict(list)
            for item, use in self.source.footprint(snap).possible:
                uses[item].append(use)
            for item, (use, *others) in uses.items():
                ways[item][snap if others or use is Use.ASSIGN else use].append(event)
        rivals = [list(each.values()) for each in ways.values() if len(each) > 1]
        used = template.any_of(Rows.of([events for each in rivals for events in each]))
        template.add_at_most_one(Rows.sized([len(each) for each in rivals], used))
        return template

    def _durations(self) -> Iterator[tuple[Number, Number]]:
        """For each comparison of a duration, a guess at the unit and the size that meet it."""
        variable, numbers = self.source.events.duration_variable, self.source.task.numbers
        sizes = [max(each.initial, -each.initial) or 1 for each in numbers.variables]
        for condition in numbers.conditions if self.varying else ():
            terms = condition.polynomial.terms
            own = Polynomial(tuple((m, max(c, -c)) for m, c in terms if variable in m))
            rest = Polynomial(tuple((m, max(c, -c)) for m, c in terms if variable not in m))
            if own and rest:
                slope, parts = own.value(sizes), tuning.DIVIDED_TICKS if own.degree > 1 else 1
                unit = Fraction(common_divisor(c for _, c in rest.terms), slope * parts)
                yield unit, Fraction(rest.value([self.source.magnitude] * len(sizes)), slope)

    def ticks(self, time: Number) -> int:
        """Rounded up."""
        return -(-time // self.tick)

    def reads_duration(self, action: Activity) -> tuple[bool, bool]:
        """Whether its invariant does, and whether its end does."""
        source, end = self.source, action.snaps[-1]
        held = {v for lit in action.invariant for v, _ in source.inputs(lit)[1]}
        read = {v for lit in (*end.needs, *end.effect_conditions) for v, _ in source.inputs(lit)[1]}
        read.update(v for e in end.changes for v in e.amount.variables | e.divisor.variables)
        return source.events.duration_variable in held, source.events.duration_variable in read


class _Running(NamedTuple):
    """An action between two steps. Its times mean something only while the literal holds."""

    holds: int
    due: Linear
    duration: Linear


class TimedUnrolling(Unrolling):
    """A timed literal is like an action that is under way from the first, and due at its time."""

    def __init__(self, solver: IntegerSolver, steps: StepTask, horizon: int) -> None:
        """Times are counted in ticks, and have room for so many steps."""
        self._solver, self._steps, source = solver, steps, steps.source
        last = max((time for time, _ in source.timed), default=0)
        self._latest = steps.ticks(last + horizon * (steps.longest + 2 * source.epsilon))
        super().__init__(solver, steps.task, steps.structure, Encoding.FORALL)
        assert self.numbers is not None
        self.arithmetic, self._values = self.numbers.arithmetic, self.numbers.values
        self._makespan, self._now = self._new_time(), self._new_time()
        self._acted = FALSE
        self._starts: list[tuple[int, Linear, Activity, Linear]] = []
        self._running: dict[Activity | Snap, _Running] = {
            snap: _Running(TRUE, constant(steps.ticks(time)), {}) for time, snap in source.timed
        }

    def _new_time(self) -> Linear:
        return {self._solver.new_integer(0, self._latest): 1}

    def _new_state(self) -> Ints:
        """The events of a step that read a duration all read the same one."""
        steps = self._steps
        self._chosen: Linear = {self._solver.new_integer(0, steps.ticks(steps.longest)): 1}
        if self.numbers and (variable := steps.source.events.duration_variable) is not None:
            self.numbers.values[-1][variable] = plus({}, self._chosen, steps.tick)
        return super()._new_state()

    def extend(self) -> None:
        steps, arithmetic, chosen = self._steps, self.arithmetic, self._chosen
        super().extend()
        steps.interference.copy_into(self._solver, self.actions[-1])
        occurs = dict(zip(steps.snaps, self.actions[-1].tolist(), strict=True))
        acts = arithmetic.any_of(occurs[snap] for a in steps.actions for snap in a.snaps)
        if self.horizon > 1:
            busy, before, self._now = self.busy(self.horizon - 1), self._now, self._new_time()
            self._solver.add_clause([-busy, self.busy(self.horizon - 2)])
            passed = plus(self._now, before, -1)
            arithmetic.require(passed)
            is_apart = arithmetic.any_of([acts, arithmetic.all_of([busy, self._acted])])
            arithmetic.require(plus(passed, constant(-steps.ticks(steps.source.epsilon))), is_apart)
        arithmetic.require(plus(self._makespan, self._now, -1), acts)
        self._acted = acts
        for _, snap in steps.source.timed:
            remains = self._end(old := self._running[snap], occurs[snap], FALSE)
            self._running[snap] = old._replace(holds=remains)
        for action in steps.actions:
            duration = constant(steps.ticks(action.shortest))
            duration = chosen if action in steps.varying else duration
            start, end = occurs[action.snaps[0]], occurs[action.snaps[-1]]
            self._starts += [(start, self._now, action, duration)] * (start != FALSE)
            earliest = steps.ticks(steps.analysis.earliest[action])
            arithmetic.require(plus(self._now, constant(-earliest)), start)
            if start != FALSE and len(action.snaps) > 1:
                self._advance(action, start, end, duration)
            elif end != start:  # a start that is not yet possible never was
                self._solver.add_clause([-end])
        for group in (*steps.analysis.apart, *steps.analysis.touching):
            running = [self._running[a].holds for a in group if a in self._running]
            self._solver.add_at_most_one(Rows.of([[lit for lit in running if lit != FALSE]]))

    def _end(self, old: _Running, end: int, at_once: int) -> int:
        """What is under way ends just when it is due. Returns whether it goes on."""
        arithmetic, left = self.arithmetic, plus(old.due, self._now, -1)
        self._solver.add_clause([-end, old.holds, at_once])
        goes_on = arithmetic.all_of([old.holds, -end])
        arithmetic.require_zero(left, arithmetic.all_of([end, -at_once]))
        arithmetic.require(left, goes_on, is_strict=True)
        return goes_on

    def _advance(self, action: Activity, start: int, end: int, duration: Linear) -> None:
        """It may start again as it ends, or start and end at once if it takes no time."""
        arithmetic, old = self.arithmetic, self._running.get(action, _Running(FALSE, {}, {}))
        at_once = FALSE if action.shortest else arithmetic.all_of([start, end, -old.holds])
        goes_on, begins = self._end(old, end, at_once), arithmetic.all_of([start, -at_once])
        self._solver.add_clause([-start, -goes_on])
        arithmetic.require_zero(duration, at_once)
        arithmetic.require(duration, begins, is_strict=True)
        invariant = self.holds(np.array(action.invariant, np.int32), -2)
        for literal in invariant.tolist():
            self._solver.add_clause([-arithmetic.any_of([old.holds, at_once]), literal])

        def carried(new: Linear, kept: Linear) -> Linear:
            if old.holds == FALSE:
                return new
            value = self._new_time()
            arithmetic.require_zero(plus(value, new, -1), begins)
            arithmetic.require_zero(plus(value, kept, -1), -begins)
            return value

        due = carried(plus(self._now, duration), old.due)
        if action in self._steps.varying and any(reads := self._steps.reads_duration(action)):
            is_read = arithmetic.all_of([old.holds, TRUE if reads[0] else end])
            arithmetic.require_zero(plus(old.duration, duration, -1), is_read)
            duration = carried(duration, old.duration)
        self._running[action] = _Running(arithmetic.any_of([begins, goes_on]), due, duration)

    def goal(self) -> list[int]:
        """Also, all actions have ended and all timed literals have happened."""
        return [*super().goal(), *(-each.holds for each in self._running.values())]

    def length(self) -> Linear:
        return weighted_sum((indicator(start), 1) for start, *_ in self._starts)

    def makespan(self) -> Linear:
        return plus({}, self._makespan, self._steps.tick)

    def cost(self) -> Linear:
        return self._values[-1][-1]

    def schedule(self) -> list[TimedAction]:
        """Of the solver's last model. It is valid as it is if the clock `is_exact`."""
        value, tick = self.arithmetic.value, self._steps.tick
        return [
            TimedAction(exact(value(time) * tick), action.name, exact(value(duration) * tick))
            for start, time, action, duration in self._starts
            if value(indicator(start))
        ]
