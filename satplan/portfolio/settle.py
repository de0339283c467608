"""Settling a question: reduce it to simpler ones, simplify the task, and run the strategies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import inf

import numpy as np

from satplan import tuning
from satplan.analysis.structure import Structure
from satplan.errors import MAX_DIGITS, InputError, InternalError
from satplan.options import Engine, Objective, Settings, Strategy
from satplan.portfolio.schedules import schedule_for
from satplan.portfolio.schedules.slots import Schedule, Slot
from satplan.portfolio.workers import run_schedule
from satplan.results import Attempt
from satplan.runtime.clock import process_time
from satplan.search.simulation import is_plan, shorten, without_loops
from satplan.strategies import LIFTED_STRATEGIES, engines_of, implementation
from satplan.strategies.evidence import Evidence
from satplan.strategies.gap import Bound, Gap, Incumbent, News
from satplan.strategies.job import Job
from satplan.task import Task
from satplan.task.features import Feature
from satplan.task.question import Question
from satplan.transforms import needed_for
from satplan.transforms.simplification import simplify

BEYOND_THE_ENGINE = (
    "the numbers are past the limit of this engine: CP-SAT takes whole multiples of a unit within "
    f"62 bits, and search takes fractions of {MAX_DIGITS:,} digits and total costs within 61 bits"
)
_ONLY_TEMPORAL = (Strategy.COMPRESSION, Strategy.INTERVALS)


def solve_task(task: Task, question: Question, settings: Settings) -> Gap:
    """A closed gap."""
    gap = Gap(task, question)
    settle(gap, settings)
    require_settled(gap)
    return gap


def require_settled(gap: Gap) -> None:
    if not gap.is_settled and gap.task.numbers:
        raise InputError(BEYOND_THE_ENGINE)
    if not gap.is_settled:
        raise InternalError("every strategy ended without settling the question")


def settle(
    gap: Gap, settings: Settings, seconds: float = inf, evidence: list[Evidence] | None = None
) -> None:
    """Work until the gap is closed, no strategy has more to add, or the processor time is up.

    `evidence` is left with that of the last run of strategies.
    """
    if (strategy := settings.strategy) is not Strategy.AUTO:
        if strategy in _ONLY_TEMPORAL:
            raise InputError(f"strategy {strategy} does not support tasks without durative actions")
        if strategy in LIFTED_STRATEGIES:
            raise InputError(f"strategy {strategy} does not support questions about a ground task")
        is_boolean = settings.engine is Engine.SAT
        engines = engines_of(strategy, Feature.NONE if is_boolean else gap.task.features)
        if settings.engine not in (Engine.AUTO, *engines):
            raise InputError(f"strategy {strategy} needs engine {' or '.join(engines)}")
    if not gap.is_settled:
        _Portfolio(settings, process_time() + seconds, evidence).settle(gap)


@dataclass(frozen=True)
class _Portfolio:
    settings: Settings
    deadline: float
    evidence: list[Evidence] | None

    def settle(self, gap: Gap) -> None:
        task, question = gap.task, gap.question
        is_alone = self.settings.strategy is not Strategy.AUTO
        if task.numbers and self.settings.engine is Engine.SAT:
            from satplan.transforms.numeric.bits import numbers_as_bits

            simplified = simplify(task, needed_for(question), question.counts_cost)
            bits = numbers_as_bits(simplified, question)
            self.settle(_relay(gap, bits.task, question, bits.plan_back))
        elif task.numbers.cost_may_fall and question.counts_cost:
            # Neither a shorter plan nor one without loops need be as cheap.
            is_endless = question.max_length is None and question.objective is Objective.COST
            (self._improve_for_a_while if is_endless else self._run)(gap)
        elif question.no_revisit and not question.min_length and not task.num_monitors:
            # Cutting a loop out of a plan makes it no longer, dearer or slower.
            relaxed = replace(question, no_revisit=False)
            self.settle(_relay(gap, task, relaxed, partial(without_loops, task)))
        elif question.objective is Objective.NONE and self._is_best_optimised(task, question):
            self._stop_at_first_plan(gap)
        elif question.min_length and not is_alone:
            self._exact_length(gap)
        elif question.is_monotone and _has_side_bound(task, question) and not is_alone:
            # Ask first if any plan fits, as lower bounds on the objective would never show that.
            self.settle(_relay(gap, task, replace(question, objective=Objective.NONE), list))
            self._run(gap)
        else:
            self._run(gap)

    def _is_best_optimised(self, task: Task, question: Question) -> bool:
        """Optimising what is bounded is how "no" gets proved. Some strategies can do no other."""
        strategy = self.settings.strategy
        only_optimises = (
            strategy is not Strategy.AUTO
            and Feature.NO_OBJECTIVE not in implementation(strategy, task.features).supports
        )
        return question.is_monotone and (question.is_bounded or only_optimises)

    def _stop_at_first_plan(self, gap: Gap) -> None:
        objective = Objective.LENGTH if gap.question.max_cost is None else Objective.COST
        self._run(_relay(gap, gap.task, replace(gap.question, objective=objective), list), gap)

    def _improve_for_a_while(self, gap: Gap) -> None:
        """Where costs may fall for ever, there may be no best plan. Find one, then better ones."""
        self.settle(_relay(gap, gap.task, replace(gap.question, objective=Objective.NONE), list))
        if gap.incumbent is None:
            return
        brief = replace(
            self, deadline=min(self.deadline, process_time() + tuning.IMPROVING_SECONDS)
        )
        longest = len(gap.incumbent.plan)
        while process_time() < brief.deadline and longest < tuning.IMPROVED_LENGTH:
            within = Gap(gap.task, replace(gap.question, max_length=(longest := 2 * longest + 1)))
            within.absorb(gap.incumbent)
            within.announce = lambda news: None if isinstance(news, Bound) else gap.publish(news)
            try:
                brief.settle(within)
            except InputError:  # better plans are past the limit on numbers
                return

    def _exact_length(self, gap: Gap) -> None:
        """Ask "at most k" first: it may prune, its "no" is ours too, and its plan is a start."""
        task, question = gap.task, gap.question
        too_long = Schedule([Slot(Strategy.PIGEONHOLE, engine=self.settings.engine)], [])
        run_schedule(Job(task, question, Structure(task), gap), too_long, lambda: gap.is_settled)
        if gap.is_settled:
            return
        shorter = Gap(task, replace(question, min_length=0, objective=Objective.NONE))
        shorter.announce = lambda news: gap.publish(news) if isinstance(news, Attempt) else None
        self.settle(shorter)
        if shorter.settled_by is None:
            return
        gap.working = shorter.settled_by
        if shorter.incumbent is None:
            gap.rule_out_better()
            return
        gap.offer_plan(shorter.incumbent.plan)
        if task.num_actions and not task.numbers.cost_may_fall:
            gap.raise_bound(question.min_length * int(question.weights(task).min()))
        self._run(gap, shorter_plan=shorter.incumbent.plan)

    def _run(
        self, gap: Gap, asked: Gap | None = None, shorter_plan: Sequence[int] | None = None
    ) -> None:
        """Run the strategies on `gap`, until it is closed or the one that was `asked` is."""

        def is_done() -> bool:
            return (asked or gap).is_settled or process_time() > self.deadline

        if is_done():
            return
        question, strategy = gap.question, self.settings.strategy
        simplified = simplify(gap.task, needed_for(question), question.counts_cost)
        inner = _relay(gap, simplified.task, question, simplified.plan_back)
        inner.absorb(gap.bound)
        if gap.incumbent and question.is_monotone and not gap.task.numbers:
            kept = np.array(gap.incumbent.plan, int)
            plan = simplified.plan_forward(kept[np.isin(kept, simplified.origins)])
            if is_plan(simplified.task, plan):  # a start for those that improve plans
                inner.working = gap.incumbent.by
                inner.offer_plan(plan)
        job = Job(simplified.task, question, simplified.structure, inner, self.settings.encoding)
        if self.evidence is not None:
            self.evidence[:] = [Evidence(job.structure, question)]
            job = replace(job, evidence=self.evidence[0])
        if shorter_plan is not None:
            job = replace(job, shorter_plan=simplified.plan_forward(shorter_plan))
        if strategy is not Strategy.AUTO and (
            unsupported := job.features & ~implementation(strategy, job.features).supports
        ):
            raise InputError(f"strategy {strategy} does not support {unsupported.in_words()}")
        run_schedule(job, schedule_for(job, self.settings), is_done, self.settings.jobs)


def _has_side_bound(task: Task, question: Question) -> bool:
    """Whether something is bounded that the objective does not measure."""
    if question.objective is Objective.STEPS:
        return question.is_bounded
    other = question.max_length if question.objective is Objective.COST else question.max_cost
    is_uniform = (task.costs == 1).all() and Feature.VARIABLE_COSTS not in task.features
    return other is not None and not is_uniform


def _relay(
    outer: Gap, task: Task, question: Question, plan_back: Callable[[Sequence[int]], list[int]]
) -> Gap:
    """A gap for an equivalent question, whose news is passed on to `outer`."""
    # Even a best plan can hold needless actions, if they are free under the objective.
    may_idle = question.is_monotone and question.objective is not Objective.NONE
    may_idle = may_idle and not question.weights(task).all() and not task.numbers.cost_may_fall

    def pass_on(news: News) -> None:
        if isinstance(news, Attempt):
            outer.publish(news)
            return
        outer.working = news.by
        if isinstance(news, Incumbent):
            if may_idle:
                outer.offer_plan(plan_back(shorten(task, news.plan)))
            outer.offer_plan(plan_back(news.plan))
        elif question.objective is outer.question.objective:
            outer.raise_bound(news.value)
        elif inner.is_settled and inner.incumbent is None:
            outer.rule_out_better()

    inner = Gap(task, question, pass_on)
    return inner
