"""Which strategies run for which question, on which core, and with what share of its time."""

from typing import NamedTuple

from satplan import tuning
from satplan.options import Encoding, Engine, Objective, Settings, Strategy
from satplan.strategies.job import Job


class Slot(NamedTuple):
    strategy: Strategy
    share: float = 1
    """Of its worker's time, relative to the others."""
    delay: float = 0
    """Seconds before it starts, unless the worker would be idle."""
    engine: Engine = Engine.AUTO
    """For a strategy that can run under several."""


class Schedule(NamedTuple):
    """The slots of each worker. Those of the first can settle any question by themselves."""

    first: list[Slot]
    second: list[Slot]


def schedule_for(job: Job, settings: Settings) -> Schedule:
    engine = settings.engine
    if settings.strategy is not Strategy.AUTO:
        return Schedule([Slot(settings.strategy, engine=engine)], [])
    if engine is Engine.AUTO and settings.encoding is not Encoding.AUTO:
        engine = Engine.CPSAT if job.has_numbers else Engine.SAT
    first, second = (_for_numbers if job.has_numbers else _for_two_workers)(job, engine)
    if not job.task.num_actions:
        return Schedule([Slot(Strategy.MUTEXES, engine=engine), *first], [])
    return Schedule(first, second) if settings.jobs > 1 else on_one_core(Schedule(first, second))


def on_one_core(schedule: Schedule, delay: float = 0.3) -> Schedule:
    first, second = schedule
    first = [slot for slot in first if not any(_is_same(slot, other) for other in second)]
    return Schedule(first + _scaled(second, sum(slot.share for slot in second) / 3, delay), [])


def _is_same(one: Slot, other: Slot) -> bool:
    engines = {one.engine, other.engine} - {Engine.AUTO}
    return one.strategy == other.strategy and len(engines) < 2


def _for_two_workers(job: Job, engine: Engine) -> Schedule:
    if engine is Engine.CPSAT:
        return Schedule(_by_horizons(job, engine=engine), [])
    if not job.question.is_monotone or job.question.objective is Objective.STEPS:
        return _for_general_questions(job, engine)
    if job.question.objective is Objective.NONE:
        return _for_any_plan(job, engine)
    return _for_optima(job, engine)


def _for_numbers(job: Job, engine: Engine) -> Schedule:
    """CP-SAT cannot be paused, so a solver's strategy that is seldom needed starts late."""
    question = job.question
    if not question.is_monotone or question.objective is Objective.STEPS:
        search, solvers = [Slot(Strategy.ASTAR, 10)], [Slot(Strategy.HORIZONS, 5)]
        solvers.append(Slot(Strategy.OPERATOR_COUNTING, 5, 0.05))
    elif question.objective is Objective.NONE:
        search = [Slot(Strategy.LOOKAHEAD, 5), Slot(Strategy.GREEDY, 5), Slot(Strategy.ASTAR, 1, 2)]
        solvers = [
            Slot(Strategy.GEOMETRIC_HORIZONS, 5),
            Slot(Strategy.GOAL_AGENDA, 5, 0.1),
            Slot(Strategy.OPERATOR_COUNTING, 2, 0.5),
            Slot(Strategy.HORIZONS, 1, 5),
        ]
    else:
        search = [
            Slot(Strategy.ASTAR, 10),
            Slot(Strategy.GREEDY, 2),
            Slot(Strategy.LOOKAHEAD, 1, 0.1),
        ]
        solvers = [
            Slot(Strategy.OPERATOR_COUNTING, 10),
            Slot(Strategy.HORIZONS, 2, 0.2 if engine is Engine.CPSAT or question.is_bounded else 5),
            Slot(Strategy.GEOMETRIC_HORIZONS, 1, 0.5),
            Slot(Strategy.GOAL_AGENDA, 1, 1),
        ]
    search.append(Slot(Strategy.RATIONAL, 0.1, 0.5))
    if engine is Engine.CPSAT:
        return Schedule(solvers, [])
    return Schedule(search, solvers if engine is Engine.AUTO else [])


def _for_general_questions(job: Job, engine: Engine) -> Schedule:
    if engine is Engine.SAT:
        return Schedule(_by_horizons(job), [])
    return Schedule([Slot(Strategy.ASTAR)], _by_horizons(job, 3) if engine is Engine.AUTO else [])


def _for_any_plan(job: Job, engine: Engine) -> Schedule:
    all_goals = [Slot(Strategy.GEOMETRIC_HORIZONS), Slot(Strategy.PDR, 0.1, 0.2)]
    if engine is Engine.SAT:
        first = [*_goal_by_goal(job), *_scaled(all_goals, 0.05, 1)]
        return Schedule(first, _scaled(all_goals, 3) if _goal_by_goal(job) else [])
    greedy = [Slot(Strategy.GREEDY), Slot(Strategy.LOOKAHEAD, 1, 0.02)]
    by_sat = _scaled([*_goal_by_goal(job), *_scaled(all_goals, 1.1, 0.05)], 6)
    return Schedule(greedy, by_sat if engine is Engine.AUTO else [])


def _for_optima(job: Job, engine: Engine) -> Schedule:
    """Each includes a quick way to some plan, for loose bounds and in case a limit comes first."""
    if engine is Engine.SAT:
        first_plan = [*_goal_by_goal(job), Slot(Strategy.GEOMETRIC_HORIZONS, 1, 0.05)]
        counting = Slot(Strategy.OPERATOR_COUNTING, 6, 0.03)
        first = [*_by_horizons(job, 4), counting, *_scaled(first_plan, 1, 0.3)]
        return Schedule(first, [Slot(Strategy.COST_DEEPENING, 20)])
    if engine is Engine.ASTAR:
        return Schedule([Slot(Strategy.ASTAR, 10), Slot(Strategy.LOOKAHEAD, 1, 0.3)], [])
    second = [
        Slot(Strategy.OPERATOR_COUNTING, 10),
        Slot(Strategy.COST_DEEPENING, 8, 0.5),
        *_by_horizons(job, 2, 0.5),
        Slot(Strategy.LOOKAHEAD, 2, 0.3),
    ]
    return Schedule([Slot(Strategy.ASTAR, 10)], second)


def _goal_by_goal(job: Job) -> list[Slot]:
    """The goal agenda has an encoding of its own, so it gives way to one that was named."""
    return [Slot(Strategy.GOAL_AGENDA)] if job.encoding is Encoding.AUTO else []


def _by_horizons(
    job: Job, share: float = 1, delay: float = 0, engine: Engine = Engine.SAT
) -> list[Slot]:
    """Rising horizons, with the strategies that settle what they would take too long over."""
    pdr = 4 if job.task.num_actions <= tuning.PDR_ACTIONS else 1
    slots = [Slot(Strategy.HORIZONS, 4, 0, engine), Slot(Strategy.PDR, pdr, 0.03, engine)]
    if job.shorter_plan is not None:
        slots.append(Slot(Strategy.DETOURS, 10, 0.03, engine))
    if engine is Engine.CPSAT:  # it starts each of PDR's many tiny queries from scratch
        slots.append(Slot(Strategy.PDR, 2 * pdr, 1, Engine.SAT))
    return _scaled(slots, share, delay)


def _scaled(slots: list[Slot], share: float, delay: float = 0) -> list[Slot]:
    """The slots with this share among them, each starting that much later."""
    total = sum(slot.share for slot in slots)
    return [s._replace(share=s.share * share / total, delay=s.delay + delay) for s in slots]
