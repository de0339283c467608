"""Lower bounds and proofs: the critical path, and then a model of every plan on CP-SAT.

The model has a few copies of each action. Where its best solution leans on further occurrences,
those actions get more copies, until that solution is a plan or none beats the incumbent.
"""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache

from satplan.encoding.arithmetic import Linear, constant, indicator, plus, weighted_sum
from satplan.encoding.temporal.activities import Activities, Activity
from satplan.encoding.temporal.copies import Analysis, CopyModel
from satplan.encoding.temporal.counts import Counts
from satplan.encoding.temporal.critical_path import CriticalPaths
from satplan.encoding.temporal.exclusion import Exclusion
from satplan.options import Objective
from satplan.runtime.scheduler import Work, finish
from satplan.solvers.formula import TRUE
from satplan.solvers.solver import BeyondSolver
from satplan.strategies.gap import INFINITY
from satplan.strategies.temporal.job import TimedJob
from satplan.task.features import Feature, supports
from satplan.task.polynomials import Number, common_divisor, exact

# Tuned
MODELLED_ACTIONS = 5000  # A larger task gets only its critical path.
ALL_COPIED = 150  # Actions. A task with more gets copies only of those that solutions use.
LAZY_ROUNDS = 4  # Then a small task gets a copy of every action.
MOST_COPIES = 1500  # The model is quadratic in them.
FIRST_EFFORT = 0.2  # CP-SAT's deterministic seconds. It doubles after a search that ends nothing.
TIDYING = 0.25  # Of that, to rid a solution of further occurrences that it does not need.
STRETCH = 4  # By this factor a model follows longer durations and larger changes than the last.
MOST_STRETCH = 2**20  # Beyond it, what keeps solutions from being plans is something else.
PROBING_CONFLICTS = 100  # For each step of a bisection. Without one, makespans fall tick by tick.
SMALL_MODEL = 300  # Variables. With real ones, it is quicker with its whole linear relaxation.

TIMED_QUESTIONS = Feature.TIME | Feature.UPPER_BOUNDS | Feature.EXACT_LENGTH | Feature.NO_OBJECTIVE


@supports(TIMED_QUESTIONS)
def intervals(job: TimedJob) -> Iterator[None]:
    if (analysis := (yield from _analyse(job))) is not None:
        with suppress(BeyondSolver):
            yield from _Refinement(job, analysis).run()


def _has_metric(job: TimedJob) -> bool:
    return job.question.objective is Objective.COST or job.question.max_cost is not None


def _rule_out(job: TimedJob, below: Number) -> None:
    """No plan within the question's bounds has a lower value."""
    is_bounded = job.features & (Feature.UPPER_BOUNDS | Feature.EXACT_LENGTH)
    if job.gap.incumbent is None and not is_bounded:
        job.gap.declare_unsolvable()
    else:
        job.gap.raise_bound(below)


def _analyse(job: TimedJob) -> Work[Analysis | None]:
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
    is_rewarded = _has_metric(job) and job.shared.time_weight < 0
    if gap.is_settled or len(earliest) > MODELLED_ACTIONS or is_rewarded:
        return None
    exclusion = Exclusion(source, list(earliest))
    yield from exclusion.find()
    if not exclusion.may_hold(source.task.goal.tolist()):
        gap.declare_unsolvable()
        return None
    may_drop = not (question.min_length or (_has_metric(job) and _may_fall(job)))
    counts = Counts(source, list(filter(exclusion.may_occur, earliest)), exclusion, may_drop)
    paths = CriticalPaths(source, counts.actions)
    yield from paths.build()
    after = cache(lambda snap: finish(paths.from_state(exclusion.before(snap))))
    apart, touching = exclusion.resources(counts.actions)
    return Analysis(source, earliest, after, exclusion, counts, apart, touching)


def _may_fall(job: TimedJob) -> bool:
    return job.shared.events.task.numbers.cost_may_fall or job.shared.time_weight < 0


def _metric(job: TimedJob) -> tuple[Number, Number]:
    """The value to be minimised of a plan without cost or time, and what a unit of cost adds."""
    task, sign = job.shared.events.task, -1 if job.model.maximises else 1
    return sign * task.metric.start, sign * Fraction(task.metric.factor, 10**task.cost_decimals)


class _Refinement:
    def __init__(self, job: TimedJob, analysis: Analysis) -> None:
        self._job, self._analysis = job, analysis
        self._copies: dict[Activity, int] = {}
        self._stretch, self._stalls = STRETCH, 0

    def run(self) -> Work[None]:
        gap, actions = self._job.gap, self._analysis.counts.actions
        rounds = 0
        while not gap.is_settled and sum(self._copies.values()) <= MOST_COPIES:
            yield from self._build()
            unseen = yield from self._solve()
            if unseen is None:
                return
            rounds += 1
            if rounds == LAZY_ROUNDS and len(actions) <= ALL_COPIED:
                unseen = {action: 1 for action in actions if action not in self._copies} | unseen
            for action, count in unseen.items():
                known = self._copies.get(action, 0)
                self._copies[action] = known + min(count, known + 1)

    def _time_limit(self) -> Number | None:
        job, question = self._job, self._job.question
        limits = [question.deadline]
        best = None if job.gap.incumbent is None else job.gap.upper_bound
        if question.objective is Objective.MAKESPAN:
            limits.append(best)
        if _has_metric(job) and job.shared.time_weight and not _may_fall(job):
            values = question.max_cost, best if question.objective is Objective.COST else None
            start, weight = _metric(job)[0], job.shared.time_weight
            limits += [exact(Fraction(v - start, weight)) for v in values if v is not None]
        return min((limit for limit in limits if limit is not None), default=None)

    def _build(self) -> Work[None]:
        question = self._job.question
        self._limit = self._time_limit()
        model = self._model = CopyModel(self._analysis, self._copies, self._limit, self._stretch)
        yield from model.build()
        actions = self._analysis.counts.actions
        model.require_counts(dict.fromkeys(actions, 1), -question.min_length)
        if question.max_length is not None:
            model.require_counts(dict.fromkeys(actions, -1), question.max_length)
        self._lowest: Number | None = None
        values = {
            Objective.MAKESPAN: plus({}, model.makespan, model.clock.tick),
            Objective.COST: self._metric_variable() if _has_metric(self._job) else {},
        }
        if question.max_cost is not None:
            model.reals.demand(plus(constant(question.max_cost), values[Objective.COST], -1))
        model.finish()
        length = model.length() if question.objective is Objective.LENGTH else {}
        self._value = values.get(question.objective) or self._above(length)
        self._doubts = self._above(weighted_sum((indicator(lit), 1) for lit in model.doubts))

    def _above(self, value: Linear, when: int = TRUE, least: Number | None = None) -> Linear:
        """One variable that is at least this value if the literal holds."""
        reals = self._model.reals
        low, high = reals.bounds(value)
        unit = common_divisor([*value.values(), least or 0]) or 1
        above = reals.variable(low if least is None else least, high, reals.is_real(value), unit)
        reals.demand(plus(above, value, -1), when)
        return above

    def _metric_variable(self) -> Linear:
        job, model = self._job, self._model
        (start, unit), (fixed, added) = _metric(job), model.cost()
        time = (model.makespan, model.clock.tick * job.shared.time_weight)
        base = weighted_sum((({TRUE: 1}, start), (fixed, unit), time))
        total = plus(base, added.known, unit)
        least = min(model.reals.bounds(base)[0], model.reals.bounds(total)[0])
        if _may_fall(job):
            # The variable's lowest value stands for all that are lower still.
            self._lowest = least = min(least, job.question.max_cost or 0) - 1
            return self._above(total, -added.lower, least)
        metric = self._above(total, -added.lower, least)
        model.reals.demand(plus(metric, base, -1))
        return metric

    def _solve(self) -> Work[dict[Activity, int] | None]:
        """The further occurrences that a solution leans on, or None if no more can be done."""
        job, gap, model = self._job, self._job.gap, self._model
        ((value, unit),), (doubts,) = self._value.items(), self._doubts
        while not gap.is_settled:
            limit = self._time_limit()
            if limit is not None and (self._limit is None or 5 * limit < 4 * self._limit):
                return {}
            below = gap.upper_bound
            if below < INFINITY:
                model.reals.demand(plus(constant(below), self._value, -1), is_strict=True)
            least = min(gap.lower_bound, model.reals.bounds(self._value)[1] - unit)
            if self._lowest is None:
                model.reals.demand(plus(self._value, constant(least), -1))
            found = yield from self._search(self._value, {})
            if found is False:
                _rule_out(job, below)
                return None
            proved = model.solver.proved_bound()
            is_best = found and proved >= model.solver.value_of(value)
            if found and job.question.objective is not Objective.NONE:
                is_open = job.question.objective is Objective.COST and self._lowest is not None
                if not is_open or proved > model.solver.range_of(value)[0]:
                    gap.raise_bound(min(below, exact(int(proved) * unit)))
            if not found and gap.upper_bound == below:
                self._stalls += 1
            if not found or gap.is_settled:
                continue
            if any(map(model.reals.holds_now, model.doubts)):
                model.solver.hint_last_model()
                yield from self._search(
                    self._doubts, {value: model.solver.value_of(value)}, TIDYING
                )
            if not (yield from self._offer()):
                continue
            if unseen := model.unseen():
                if (
                    gap.incumbent is None
                    and self._copies
                    and (yield from self._search(self._value, {doubts: 0}))
                ):
                    yield from self._offer()
                return unseen
            if gap.upper_bound == below:
                self._stretch *= STRETCH
                return {} if self._stretch <= MOST_STRETCH else None
            if is_best and not self._is_attained:
                return None
        return None

    def _search(
        self, objective: Linear, at_most: dict[int, int], share: float = 1
    ) -> Work[bool | None]:
        reals, solver = self._model.reals, self._model.solver
        is_linear = not self._copies or (reals.has_reals and solver.num_vars < SMALL_MODEL)
        solver.options.update(
            linearization_level=2 if is_linear else self._stalls % 2,
            cp_model_presolve=self._stalls > 0,
            binary_search_num_conflicts=PROBING_CONFLICTS,
        )
        reals.minimise(objective)
        return solver.search(share * FIRST_EFFORT * 2**self._stalls, at_most)

    def _offer(self) -> Work[bool]:
        """The copies of the last solution, unless it turns out to have no exact times."""
        model, self._is_attained = self._model, True
        (objective,) = self._value if model.reals.is_real(self._value) else model.makespan
        if model.reals.has_reals:
            if (found := (yield from model.reals.make_exact(objective))) is None:
                return False
            self._is_attained = found.is_attained
        self._job.gap.offer_schedule(model.schedule())
        return True
