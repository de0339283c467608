"""What holds at a point in time, given optional events whose times are variables.

A literal holds if an event set it and nothing has undone it since: a causal link, as in CPT (Vidal
and Geffner 2006). A number is its first value plus the changes so far. A *further* event stands for
any number of occurrences from its time on. It may have set a literal at any later point, and it
puts numbers in doubt, but it never gets in the way.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

from satplan.analysis.temporal.footprints import Use, interfere
from satplan.encoding.numeric.terms import Linear, constant, plus, weighted_sum
from satplan.encoding.temporal.activities import Activities, Activity, Snap
from satplan.encoding.temporal.exclusion import Exclusion
from satplan.encoding.temporal.moments import Clock, Estimate, Instant, Moment, Order, Repeats
from satplan.encoding.temporal.reals import Reals
from satplan.runtime.scheduler import Work
from satplan.solvers.formula import FALSE, TRUE
from satplan.solvers.solver import BeyondSolver
from satplan.task.numbers import COST, NumericEffect
from satplan.task.polynomials import Number, Polynomial

_OTHERWISE = {
    Order.APART: Order.APART,
    Order.BEFORE: Order.NOT_AFTER,
    Order.NOT_AFTER: Order.BEFORE,
}


class Timeline:
    def __init__(
        self,
        source: Activities,
        exclusion: Exclusion,
        reals: Reals,
        clock: Clock,
        moments: Sequence[Moment],
        largest_change: int,
        distance: Callable[[Snap, Snap], Number | None],
    ) -> None:
        """A change that reads the state and is larger than given puts its variable in doubt."""
        self._largest_change, self._distance = largest_change, distance
        self._source, self._exclusion, self._reals, self._clock = source, exclusion, reals, clock
        self._clause = reals.solver.add_clause
        self._epsilon = clock.ticks(source.epsilon)
        self._last = max((reals.bounds(moment.time)[1] for moment in moments), default=0)
        times = [time for time, _ in source.timed]
        gaps = [clock.ticks(two - one) for one, two in pairwise(times)]
        self._step = min([self._epsilon, *gaps])
        """The least time in which a literal can be undone and set again."""
        self.doubts: list[int] = []
        """Literals that the model of a plan needs only if the plan is not all in view."""
        self._orders: dict[tuple[Moment, Moment, Order], int] = {}
        self._first_made: dict[int, tuple[Linear, int]] = {}
        self._unproved: list[tuple[int, Instant]] = []
        self._ranks: dict[tuple[int, Instant], Linear] = {}
        self._holds: dict[tuple[int, Instant], int] = {}
        self._values: dict[tuple[int, Moment | None, Order], Estimate] = {}
        self._fires: dict[tuple[Moment, Sequence[int]], int] = {}
        self._changes: dict[tuple[Moment, NumericEffect], Estimate] = {}
        self._consumers: dict[tuple[int, Moment | None], dict[Moment | None, int]] = {}
        self._setters: defaultdict[int, list[Moment]] = defaultdict(list)
        self._changers: defaultdict[int, list[tuple[Moment, NumericEffect]]] = defaultdict(list)
        self._unsettled: list[tuple[Moment, NumericEffect | Sequence[int]]] = []
        for moment in moments:
            for lit in moment.snap.sets:
                self._setters[lit].append(moment)
            for effect in moment.snap.changes:
                self._changers[effect.variable].append((moment, effect))

    def order(self, one: Moment, two: Moment, order: Order) -> int:
        """A literal that may hold only if both are present, and in this order."""
        if isinstance(one.snap.owner, int) and isinstance(two.snap.owner, int) and one is not two:
            return TRUE if one.snap.owner < two.snap.owner else FALSE
        if (one, two, order) not in self._orders:
            least = 0 if one is two else self._distance(one.snap, two.snap)
            gap = max(self._clock.ticks(least or 0), self._epsilon * (order is Order.APART))
            self._orders[one, two, order] = self._reals.implying(
                weighted_sum(((two.time, 1), (one.time, -1), ({TRUE: -gap}, 1))),
                FALSE if least is None else one.present,
                two.present,
                is_strict=order is Order.BEFORE and not gap,
            )
        return self._orders[one, two, order]

    def keep_apart(self, one: Moment, two: Moment, unless: Sequence[int]) -> None:
        low, high = self._reals.bounds(plus(one.time, two.time, -1))
        if -self._epsilon < high and low < self._epsilon:
            orders = self.order(one, two, Order.APART), self.order(two, one, Order.APART)
            self._clause([-one.present, -two.present, *orders, *unless])

    def writes(self, moment: Moment, name: str, use: Use) -> int | None:
        """A literal that holds only if it so changes the fact or variable, if there is one."""
        task = self._source.task
        for lit in moment.snap.sets:
            if task.fact_names[lit >> 1] == name and use is (Use.DELETE if lit & 1 else Use.ADD):
                return self._sets(moment, lit)
        fired = [
            self._fired(moment, effect.condition)
            for effect in moment.snap.changes
            if effect.variable != COST and task.numbers.variables[effect.variable].name == name
        ]
        return self._reals.any_of(fired) if fired and use >= Use.INCREASE else None

    def _before(self, moment: Moment, point: Instant) -> int:
        if point.moment is None:
            return moment.present
        return self.order(moment, point.moment, point.order)

    def _place(self, moment: Moment, point: Instant, *when: int) -> int:
        """Whether it comes before the point. If the literals hold, it is on one side of it."""
        if point.moment is None:
            return moment.present
        if point.order is Order.APART and not self._may_interfere(moment, point.moment):
            raise BeyondSolver("an event reads what PDDL does not keep apart from it")
        before = self._before(moment, point)
        after = self.order(point.moment, moment, _OTHERWISE[point.order])
        self._clause([before, after, -point.moment.present, *(-lit for lit in when)])
        return before

    def _may_interfere(self, one: Moment, two: Moment) -> bool:
        uses, others = (self._source.footprint(each.snap).possible for each in (one, two))
        return any(
            (item, other) in others for item, use in uses for other in Use if interfere(use, other)
        )

    def require_made(self, lit: int, by: Linear, when: int) -> None:
        """That the literal has held at some time up to this one."""
        reals = self._reals
        if self._source.holds_at_first(lit) or not self._source.is_fluent(lit):
            return
        if lit not in self._first_made:
            time = reals.variable(0, self._last, not self._clock.is_exact)
            makers = [reals.implying(plus(time, m.time, -1), m.present) for m in self._setters[lit]]
            self._first_made[lit] = time, reals.any_of(makers)
        time, is_made = self._first_made[lit]
        self._clause([-when, is_made])
        reals.demand(plus(by, time, -1), when)

    def holds(self, lit: int, point: Instant) -> int:
        """A literal that may be true only if this one holds there."""
        if (lit, point) not in self._holds:
            self._holds[lit, point] = self._reals.solver.new_var()
            self._unproved.append((lit, point))
        return self._holds[lit, point]

    def require(self, lit: int, point: Instant, when: int) -> None:
        source, reader = self._source, point.reader or point.moment
        if source.is_fluent(lit):
            self._link(lit, point, when)
        elif lit >> 1 in source.memory:
            assert reader is not None
            recalled = self._sets(reader.start or reader, lit & ~1)
            self._clause([-when, -recalled if lit & 1 else recalled])
        elif (condition := source.task.numbers.by_fact.get(lit >> 1)) is not None:
            known, higher, _ = self._evaluated(condition.polynomial * (1 - 2 * (lit & 1)), point)
            self._reals.demand(known, when, -higher, is_strict=condition.is_strict != lit & 1)
        elif lit & 1:
            for body in source.rules[lit >> 1]:
                self._clause([-when, *(self.holds(part ^ 1, point) for part in body)])
        else:
            bodies = [[self._premise(p, lit, point) for p in b] for b in source.rules[lit >> 1]]
            self._clause([-when, *map(self._reals.all_of, bodies)])

    def _premise(self, lit: int, head: int, point: Instant) -> int:
        """Where rules may be recursive, what derives a fact has a lower rank than it."""
        rules = self._source.rules
        if lit & 1 or lit >> 1 not in rules or not self._source.events.model.axioms:
            return self.holds(lit, point)
        for each in {(lit, point), (head, point)} - self._ranks.keys():
            self._ranks[each] = self._reals.variable(0, len(rules), False)
        rise = plus(self._ranks[head, point], self._ranks[lit, point], -1)
        return self._reals.implying(rise, self.holds(lit, point), is_strict=True)

    def maintain(self, lit: int, start: Moment, end: Moment, when: int) -> None:
        """Require it from just after the start until just before the end."""
        first = Instant(start, Order.NOT_AFTER)
        if self._source.is_fluent(lit):
            self._link(lit, first, when, end)
            return
        self.require(lit, first, when)
        literals, directions = self._source.inputs(lit ^ 1)
        risks = [moment for each in sorted(literals) for moment in self._setters[each]]
        risks += [moment for v, _ in sorted(directions) for moment, _ in self._changers[v]]
        for risk in dict.fromkeys(risk for risk in risks if not risk.further):
            outside = self.order(risk, start, first.order), self.order(end, risk, first.order)
            kept = self.holds(lit, Instant(risk, first.order, start))
            self._clause([-when, -risk.present, *outside, kept])

    def _others(self, moments: Iterable[Moment], point: Instant) -> list[Moment]:
        return [m for m in moments if m is not point.moment or point.order is not Order.APART]

    def _link(self, lit: int, point: Instant, when: int, until: Moment | None = None) -> None:
        reals, reader = self._reals, point.moment
        threats: list[tuple[Moment, list[int]]] = []
        for threat in self._others(self._setters[lit ^ 1], point):
            if threat.further:
                continue
            fired = self._sets(threat, lit ^ 1)
            if until is None:
                before = self._place(threat, point, when, fired)
            else:
                before = self._before(threat, point)
                self._clause([-when, -fired, before, self.order(until, threat, Order.NOT_AFTER)])
            if FALSE not in (before, fired):
                threats.append((threat, [before] if fired == threat.present else [before, fired]))
        supports: dict[Moment | None, list[int]] = {
            setter: [before, self._sets(setter, lit)]
            for setter in self._others(self._setters[lit], point)
            if (before := self._before(setter, point)) != FALSE
        }
        if self._source.holds_at_first(lit):
            supports[None] = [-reals.all_of(literals) for _, literals in threats]
        links = {setter: reals.solver.new_var() for setter in supports}
        self._clause([-when, *links.values()])
        is_consumed = (
            reader is not None and point.order is Order.APART and reader.snap.consumes(lit)
        )
        since: Linear = {}
        if threats and links.keys() - {None}:
            since = reals.variable(0, self._last + self._step, not self._clock.is_exact)
            for threat, literals in threats:
                undone = plus(threat.time, constant(self._step))
                reals.demand(plus(since, undone, -1), when, *literals)
        for setter, link in links.items():
            for implied in {when, *supports[setter]} - {TRUE}:
                self._clause([-link, implied])
            if is_consumed and not (setter and setter.further):
                self._consumers.setdefault((lit, setter), {}).setdefault(reader, link)
            for latest in self._set_by(setter, lit, reader) if since and setter else ():
                reals.demand(plus(latest, since, -1), link)

    def _set_by(self, setter: Moment, lit: int, reader: Moment | None) -> Iterator[Linear]:
        """Times since which nothing has undone the literal, if this event set it last."""
        action = setter.snap.owner
        if (latest := setter.latest if setter.further else setter.time) is not None:
            yield latest
        if setter.further and setter.start and reader and isinstance(action, Activity):
            lead = action.shortest if self._exclusion.is_safe(lit, action) else 0
            yield plus(reader.time, constant(self._clock.ticks(lead)), -1)

    def _sets(self, moment: Moment, lit: int) -> int:
        if moment.further:
            return moment.present
        fired = self._reals.any_of(self._fired(moment, c) for c in moment.snap.sets.get(lit, ()))
        is_overruled = lit & 1 and lit ^ 1 in moment.snap.sets
        return self._reals.all_of([fired, -self._sets(moment, lit ^ 1)]) if is_overruled else fired

    def _fired(self, moment: Moment, condition: Sequence[int]) -> int:
        if condition and (moment, condition) not in self._fires:
            self._fires[moment, condition] = self._reals.solver.new_var()
            self._unsettled.append((moment, condition))
        return self._fires[moment, condition] if condition else moment.present

    def value(self, variable: int, point: Instant) -> Estimate:
        if variable == self._source.events.duration_variable:
            reader = point.reader or point.moment
            return reader.duration if reader else Estimate({})
        if (key := (variable, point.moment, point.order)) not in self._values:
            self._values[key] = self._sum_of_changes(variable, point)
        return self._values[key]

    def _sum_of_changes(self, variable: int, point: Instant) -> Estimate:
        reals, source = self._reals, self._source
        parts = [
            constant(0 if variable == COST else source.task.numbers.variables[variable].initial)
        ]
        doubts: dict[int, list[int]] = {1: [], -1: []}
        resets = [
            m for m, e in self._changers[variable] if not m.further and source.assigns(m.snap, e)
        ]
        for moment, effect in self._changers[variable]:
            if moment.further:
                assert isinstance(moment.snap.owner, Activity)
                is_loan = variable in source.loans(moment.snap.owner) and not resets
                if is_loan and (moment.start or not point.moment):
                    continue
                total = None if point.moment or resets else self._total(effect, moment.further)
                parts.append(total or {})
                unseen = moment.further.are_more
                if total is None:
                    unseen = self._may_outlast(moment, resets, point)
                for sign in source.signs(effect):
                    doubts[sign].append(unseen)
            elif self._others([moment], point):
                fired = self._fired(moment, effect.condition)
                before = self._place(moment, point, fired)
                counts = reals.all_of([before, fired]) if effect.condition else before
                change = self._change(moment, effect)
                parts.append(reals.gated(counts, change.known))
                doubts[1].append(reals.all_of([counts, change.higher]))
                doubts[-1].append(reals.all_of([counts, change.lower]))
        known = weighted_sum((part, 1) for part in parts)
        return Estimate(known, reals.any_of(doubts[1]), reals.any_of(doubts[-1]))

    def _may_outlast(self, further: Moment, resets: Sequence[Moment], point: Instant) -> int:
        """Whether one of them may come before the point, and after each assignment up to there."""
        reals, literals = self._reals, [self._before(further, point)]
        for reset in self._others(resets, point) if further.latest is not None else ():
            is_later = reals.implying(plus(further.latest or {}, reset.time, -1), is_strict=True)
            literals.append(reals.any_of([is_later, -self._place(reset, point, reset.present)]))
        return reals.all_of(literals)

    def _is_private(self, effect: NumericEffect) -> bool:
        """Whether its amount is linear in the duration, and reads nothing else."""
        read = effect.amount.variables - {self._source.events.duration_variable}
        return not (read or effect.divisor.variables or effect.amount.degree > 1)

    def _total(self, effect: NumericEffect, repeats: Repeats) -> Linear | None:
        rates = effect.amount.coefficients.values()
        if effect.condition or not self._is_private(effect) or (rates and repeats.duration is None):
            return None
        lasting = [(repeats.duration or {}, rate) for rate in rates]
        return weighted_sum([(repeats.number, effect.amount.constant), *lasting])

    def _evaluated(self, polynomial: Polynomial, point: Instant) -> Estimate:
        values = {variable: self.value(variable, point) for variable in polynomial.variables}
        known = [values[v].known if v in values else {} for v in range(max([-1, *values]) + 1)]
        doubts: dict[bool, list[int]] = {True: [], False: []}
        for monomial, factor in polynomial.terms:
            for _, higher, lower in map(values.__getitem__, monomial):
                doubts[factor > 0] += [higher, lower] if len(monomial) > 1 else [higher]
                doubts[factor < 0] += [higher, lower] if len(monomial) > 1 else [lower]
        total = self._reals.evaluated(polynomial, known)
        return Estimate(total, self._reals.any_of(doubts[True]), self._reals.any_of(doubts[False]))

    def _change(self, moment: Moment, effect: NumericEffect) -> Estimate:
        if self._is_private(effect):
            return self._evaluated(effect.amount, Instant(moment))
        if (moment, effect) not in self._changes:
            variables = self._source.task.numbers.variables
            is_real = effect.variable == COST or not variables[effect.variable].is_whole
            unit = min(self._clock.tick, 1) if is_real else 1
            most, lost = self._largest_change, self._reals.solver.new_var()
            change = self._reals.variable(-most, most, is_real, unit)
            self._changes[moment, effect] = Estimate(change, lost, lost)
            self.doubts.append(lost)
            self._unsettled.append((moment, effect))
        return self._changes[moment, effect]

    def finish(self) -> Work[None]:
        """Define what was named early, since it and the state depend on each other."""
        while self._unproved or self._unsettled:
            if self._unproved:
                key = self._unproved.pop()
                self.require(*key, self._holds[key])
            else:
                self._settle(*self._unsettled.pop())
            yield
        for links in self._consumers.values():
            if len(links) > 1:
                self._reals.solver.add_exclusive(list(links.values()))

    def _settle(self, moment: Moment, item: NumericEffect | Sequence[int]) -> None:
        reals, point = self._reals, Instant(moment)
        if isinstance(item, NumericEffect):
            change, lost, _ = self._changes[moment, item]
            top, bottom = (self._evaluated(p, point) for p in (item.amount, item.divisor))
            amount = reals.quotient(top[0], bottom[0]) if item.divisor.variables else top[0]
            reals.demand_equal(change, amount, -lost, self._fired(moment, item.condition))
            least = constant(reals.bounds(change)[0])
            huge = [reals.implying(plus(least, amount, sign)) for sign in (1, -1)]
            if self._source.assigns(moment.snap, item):  # then the old value's doubts cancel out
                top = self._evaluated(item.amount + Polynomial.variable(item.variable), point)
            self._clause([-lost, *top[1:], *bottom[1:], *huge])
        else:
            fired = self._fires[moment, item]
            self._clause([-fired, moment.present])
            self._clause([fired, -moment.present, *(self.holds(lit ^ 1, point) for lit in item)])
            for lit in item:
                self.require(lit, point, fired)
