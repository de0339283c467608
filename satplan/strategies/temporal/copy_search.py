"""A timed question put to the model of copies: its bounds, its objective and the searches."""

from collections.abc import Mapping
from fractions import Fraction
from functools import cache

from satplan import tuning
from satplan.encoding.numeric.terms import Linear, constant, indicator, plus, weighted_sum
from satplan.encoding.temporal.activities import Activities, Activity
from satplan.encoding.temporal.copies import Analysis, CopyModel
from satplan.encoding.temporal.counts import Counts
from satplan.encoding.temporal.critical_path import CriticalPaths
from satplan.encoding.temporal.exclusion import Exclusion
from satplan.options import Objective
from satplan.runtime.scheduler import Work, finish
from satplan.solvers.formula import TRUE
from satplan.strategies.gap import INFINITY
from satplan.strategies.temporal.job import TimedJob
from satplan.task.polynomials import Number, common_divisor, exact


def analyse(job: TimedJob) -> Work[Analysis | None]:
    """It posts the critical path. None if that settles it, or no model is to be made."""
    question, gap = job.question, job.gap
    source = Activities(job.shared.events, job.shared.footprints, question.epsilon)
    yield from source.read()
    paths = CriticalPaths(source, source.actions)
    yield from paths.build()
    times = yield from paths.from_start()
    makespan = times.makespan()
    if makespan is None:
        gap.declare_unsolvable()
    elif question.deadline is not None and makespan > question.deadline:
        gap.raise_bound(INFINITY)
    elif question.objective is Objective.MAKESPAN:
        gap.raise_bound(makespan)
    elif question.objective is Objective.COST and not _may_fall(job):
        gap.raise_bound(_metric(job)[0] + job.shared.time_weight * makespan)
    starts = {a: times.of(a.snaps[0]) for a in source.actions if times.of(a.snaps[-1]) is not None}
    earliest = {action: time for action, time in starts.items() if time is not None}
    yield
    # A metric that rewards waiting has no least value, or one that earliest times do not find.
    is_rewarded = question.reads_metric and job.shared.time_weight < 0
    if gap.is_settled or len(earliest) > tuning.MODELLED_ACTIONS or is_rewarded:
        return None
    exclusion = Exclusion(source, list(earliest))
    yield from exclusion.find()
    if not exclusion.may_hold(source.task.goal.tolist()):
        gap.declare_unsolvable()
        return None
    may_drop = not (question.min_length or (question.reads_metric and _may_fall(job)))
    counts = Counts(source, list(filter(exclusion.may_occur, earliest)), exclusion, may_drop)
    paths = CriticalPaths(source, counts.actions)
    yield from paths.build()
    after = cache(lambda snap: finish(paths.from_state(exclusion.before(snap))))
    apart, touching = exclusion.resources(counts.actions)
    for resource in apart:
        counts.add_windows(resource)
    locks = exclusion.locks(counts.actions, apart)
    return Analysis(source, earliest, after, exclusion, counts, apart, touching, locks)


def _may_fall(job: TimedJob) -> bool:
    return job.shared.events.task.numbers.cost_may_fall or job.shared.time_weight < 0


def _metric(job: TimedJob) -> tuple[Number, Number]:
    """The value to be minimised of a plan without cost or time, and what a unit of cost adds."""
    task, sign = job.shared.events.task, -1 if job.model.maximises else 1
    return sign * task.metric.start, sign * Fraction(task.metric.factor, 10**task.cost_decimals)


def _time_limit(job: TimedJob) -> Number | None:
    """No plan of interest takes longer."""
    question = job.question
    limits = [question.deadline]
    best = None if job.gap.incumbent is None else job.gap.upper_bound
    if question.objective is Objective.MAKESPAN:
        limits.append(best)
    if question.reads_metric and job.shared.time_weight and not _may_fall(job):
        values = question.max_cost, best if question.objective is Objective.COST else None
        start, weight = _metric(job)[0], job.shared.time_weight
        limits += [exact(Fraction(v - start, weight)) for v in values if v is not None]
    return min((limit for limit in limits if limit is not None), default=None)


class CopySearch:
    def __init__(
        self,
        job: TimedJob,
        analysis: Analysis,
        copies: Mapping[Activity, int],
        stretch: int,
    ) -> None:
        self._job, self._analysis, self._has_copies = job, analysis, bool(copies)
        self._limit = _time_limit(job)
        self.model = CopyModel(analysis, copies, self._limit, stretch)
        self._lowest: Number = -INFINITY
        """The objective's least value stands for all that are lower still, if costs may fall."""
        self.is_attained = True
        """Whether the last schedule is the best with its order of events."""

    def build(self) -> Work[None]:
        question, model = self._job.question, self.model
        yield from model.build()
        actions = self._analysis.counts.actions
        model.require_counts(dict.fromkeys(actions, 1), -question.min_length)
        if question.max_length is not None:
            model.require_counts(dict.fromkeys(actions, -1), question.max_length)
        metric = self._metric_variable() if question.reads_metric else {}
        if question.max_cost is not None:
            model.reals.demand(plus(constant(question.max_cost), metric, -1))
        yield from model.finish()
        if question.objective is Objective.MAKESPAN:
            self._value = plus({}, model.makespan, model.clock.tick)
        elif question.objective is Objective.COST:
            self._value = metric
        else:
            self._value = self._above(
                model.length() if question.objective is Objective.LENGTH else {}
            )
        self._doubts = self._above(weighted_sum((indicator(lit), 1) for lit in model.doubts))
        ((self._objective, self._unit),) = self._value.items()

    def _above(self, value: Linear, *floors: Linear, unless: int = -TRUE) -> Linear:
        """A variable that is at least each floor, and at least the value unless a literal holds."""
        reals, parts = self.model.reals, (value, *floors)
        lows, highs = zip(*map(reals.bounds, parts), strict=True)
        unit = common_divisor(c for part in parts for c in part.values()) or 1
        above = reals.variable(min(lows), max(highs), any(map(reals.is_real, parts)), unit)
        reals.demand(plus(above, value, -1), -unless)
        for floor in floors:
            reals.demand(plus(above, floor, -1))
        return above

    def _metric_variable(self) -> Linear:
        job, model = self._job, self.model
        (start, unit), (fixed, added) = _metric(job), model.cost()
        time = (model.makespan, model.clock.tick * job.shared.time_weight)
        least = weighted_sum((({TRUE: 1}, start), (fixed, unit), time))
        total = plus(least, added.known, unit)
        if _may_fall(job):
            known = job.gap.upper_bound, job.question.max_cost or 0, model.reals.bounds(total)[0]
            lowest = min(known) // 1 - 1
            least = constant(lowest)
            self._lowest = lowest if job.question.objective is Objective.COST else -INFINITY
        return self._above(total, least, unless=added.lower)

    @property
    def is_outdated(self) -> bool:
        """Whether the incumbent has so improved that a new model is called for."""
        limit = _time_limit(self._job)
        if limit is not None and (self._limit is None or 5 * limit < 4 * self._limit):
            return True
        return self._job.gap.upper_bound <= self._lowest

    def improve(self, stalls: int, plans_only: bool = False) -> Work[bool | None]:
        """Look for the best solution below the incumbent. Each stall doubles the effort."""
        gap, reals = self._job.gap, self.model.reals
        if gap.upper_bound < INFINITY:
            reals.demand(plus(constant(gap.upper_bound), self._value, -1), is_strict=True)
        least = min(gap.lower_bound, reals.bounds(self._value)[1] - self._unit)
        reals.demand(plus(self._value, constant(least), -1))
        return self._search(
            self._value, dict.fromkeys(self._doubts, 0) if plans_only else {}, stalls, 1
        )

    def bound(self) -> Number:
        """After `improve` has found one: no solution is below this."""
        bound = exact(int(self.model.solver.proved_bound()) * self._unit)
        return bound if bound > self._lowest else -INFINITY

    @property
    def is_best(self) -> bool:
        return self.model.solver.proved_bound() >= self.model.solver.value_of(self._objective)

    @property
    def is_in_doubt(self) -> bool:
        return any(map(self.model.reals.holds_now, self.model.doubts))

    def tidy(self, stalls: int) -> Work[bool | None]:
        """Look for a solution that is as good as the last, and more nearly a plan."""
        solver = self.model.solver
        solver.hint_last_model()
        as_good = {self._objective: solver.value_of(self._objective)}
        return self._search(self._doubts, as_good, stalls, tuning.TIDYING)

    def _search(
        self, objective: Linear, at_most: dict[int, int], stalls: int, share: float
    ) -> Work[bool | None]:
        reals, solver = self.model.reals, self.model.solver
        is_linear = not self._has_copies or (
            reals.has_reals and solver.num_vars < tuning.SMALL_MODEL
        )
        solver.options.update(
            linearization_level=2 * (stalls % 2 == 0) if is_linear else int(stalls % 4 == 3),
            cp_model_presolve=stalls > 0,
            new_linear_propagation=False,  # the older propagator is made for differences of times
            binary_search_num_conflicts=tuning.PROBING_CONFLICTS,
        )
        reals.minimise(objective)
        return solver.search(share * tuning.FIRST_COPY_EFFORT * 2**stalls, at_most)

    def offer(self) -> Work[bool]:
        """The copies of the last solution, unless it turns out to have no exact times."""
        model = self.model
        (objective,) = self._value if model.reals.is_real(self._value) else model.makespan
        if model.reals.has_reals:
            if (found := (yield from model.reals.make_exact(objective))) is None:
                return False
            self.is_attained = found.is_attained
        self._job.gap.offer_schedule(model.schedule())
        return True
