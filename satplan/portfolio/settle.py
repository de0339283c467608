"""Settling a question: reduce it to its simplest form, simplify the task, run the strategies."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from math import prod

from satplan.options import Encoding, Engine, Objective, Settings
from satplan.portfolio.schedules import lineup
from satplan.portfolio.workers import run_lanes
from satplan.search.shorten import shorten, without_loops
from satplan.strategies.gap import Bound, Found, Gap, News, weights
from satplan.strategies.job import Job
from satplan.task import Task
from satplan.task.question import Question
from satplan.transforms.simplification import simplify


def settle(gap: Gap, settings: Settings) -> None:
    """Work until the gap is settled."""
    task, question = gap.task, gap.question
    name = _name(settings.engine)
    is_void = question.max_length is not None and question.min_length > question.max_length
    if is_void or _outlasts_states(gap, settings.engine):
        gap.rule_out_better(name)
    elif question.no_revisit and not question.min_length and not task.num_monitors:
        # Cutting a loop out of a plan makes it no longer, dearer or slower.
        relaxed = replace(question, no_revisit=False)
        settle(_relay(gap, task, relaxed, partial(without_loops, task)), settings)
    elif question.objective is Objective.NONE and question.is_bounded and question.is_monotone:
        _find_within_bounds(gap, settings)
    elif question.min_length and settings.encoding is Encoding.AUTO:
        _find_exact_length(gap, settings)
    elif question.is_monotone and _has_side_bound(task, question):
        _find_best_within_side_bound(gap, settings)
    else:
        _run_strategies(gap, settings, lambda: gap.is_settled)


def _find_within_bounds(gap: Gap, settings: Settings) -> None:
    """Optimise what is bounded, since that is how "no" gets proved, but stop at the first plan."""
    question = gap.question
    objective = Objective.LENGTH if question.max_cost is None else Objective.COST
    optimising = _relay(gap, gap.task, replace(question, objective=objective), list)
    _run_strategies(optimising, settings, lambda: gap.is_settled)


def _has_side_bound(task: Task, question: Question) -> bool:
    """Whether something is bounded that the objective does not measure."""
    if question.objective is Objective.STEPS:
        return question.is_bounded
    other = question.max_length if question.objective is Objective.COST else question.max_cost
    return other is not None and bool((task.costs != 1).any())


def _find_best_within_side_bound(gap: Gap, settings: Settings) -> None:
    """Ask first if any plan fits, as lower bounds on the objective would never show that."""
    fitting = _relay(gap, gap.task, replace(gap.question, objective=Objective.NONE), list)
    settle(fitting, settings)
    if not gap.is_settled:
        _run_strategies(gap, settings, lambda: gap.is_settled)


def _find_exact_length(gap: Gap, settings: Settings) -> None:
    """Ask "at most k" first: it may prune, its "no" is ours too, and its plan is a good start."""
    task, question = gap.task, gap.question
    length, name = question.min_length, _name(settings.engine)
    if question.objective is Objective.LENGTH:
        gap.raise_bound(length, name)
    elif question.objective is Objective.COST and task.num_actions:
        gap.raise_bound(length * int(task.costs.min()), name)
    shorter = Gap(task, replace(question, min_length=0, objective=Objective.NONE))
    if not gap.is_settled:
        settle(shorter, settings)
        if shorter.incumbent is None:
            gap.rule_out_better(shorter.bound.engine)
        else:
            gap.offer_plan(shorter.incumbent.plan, shorter.incumbent.engine)
    if not gap.is_settled:
        assert shorter.incumbent is not None
        _run_strategies(gap, settings, lambda: gap.is_settled, shorter.incumbent.plan)


def _outlasts_states(gap: Gap, engine: Engine) -> bool:
    """A plan that revisits no state needs more states than it has actions.

    Neither search nor a solver sees such a pigeonhole argument in good time.
    """
    if not (gap.question.no_revisit and gap.question.min_length):
        return False
    from satplan.analysis.structure import Structure
    from satplan.enumeration.plan_set import runs_out_of_states

    if engine in (Engine.AUTO, Engine.ASTAR) and runs_out_of_states(gap.task, gap.question):
        return True
    structure = Structure(gap.task)
    values = structure.variables.sizes + ~structure.exactly_one
    return bool(prod(values.tolist()) <= gap.question.min_length)


def _run_strategies(
    gap: Gap,
    settings: Settings,
    is_done: Callable[[], bool],
    shorter_plan: Sequence[int] | None = None,
) -> None:
    simplified = simplify(gap.task, gap.question)
    if simplified.unsolvable:
        gap.declare_unsolvable(_name(settings.engine))
        return
    inner = _relay(
        gap, simplified.task, gap.question, lambda plan: simplified.actions[list(plan)].tolist()
    )
    inner.absorb(gap.bound)
    job = Job(simplified.task, gap.question, simplified.structure, inner, settings.encoding)
    if shorter_plan is not None:
        job = replace(job, shorter_plan=simplified.actions.searchsorted(shorter_plan).tolist())
    lanes = min(settings.jobs, 2)
    run_lanes(job, partial(lineup, settings.engine, lanes), lanes, is_done)


def _relay(
    outer: Gap, task: Task, question: Question, translate: Callable[[Sequence[int]], list[int]]
) -> Gap:
    """A gap for an equivalent question, whose news is passed on to `outer`."""
    # Even a best plan can hold needless actions, if they are free under the objective.
    may_idle = question.is_monotone and question.objective is not Objective.NONE
    may_idle = may_idle and not weights(task, question.objective).all()

    def pass_on(news: News) -> None:
        if isinstance(news, Found):
            if may_idle:
                outer.offer_plan(translate(shorten(task, news.plan)), news.engine)
            outer.offer_plan(translate(news.plan), news.engine)
        elif not isinstance(news, Bound):
            outer.note_attempt(news)
        elif question.objective is outer.question.objective:
            outer.raise_bound(news.value, news.engine)
        elif inner.is_settled and inner.incumbent is None:
            outer.rule_out_better(news.engine)

    inner = Gap(task, question, pass_on)
    return inner


def _name(engine: Engine) -> str:
    """What the analysis proves is credited to the engine that it prepares for."""
    return Engine.ASTAR.value if engine is Engine.AUTO else engine.value
