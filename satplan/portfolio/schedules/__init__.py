"""Which strategies run for which question, on which core, and with what share of its time."""

from satplan import tuning
from satplan.options import Encoding, Engine, Objective, Settings, Strategy
from satplan.portfolio.schedules.any_plan import for_any_plan
from satplan.portfolio.schedules.cpsat import for_cpsat
from satplan.portfolio.schedules.numeric import for_numbers
from satplan.portfolio.schedules.optima import for_general_questions, for_optima
from satplan.portfolio.schedules.sat import for_sat
from satplan.portfolio.schedules.slots import Schedule, Slot, on_one_core
from satplan.strategies.job import Job


def schedule_for(job: Job, settings: Settings) -> Schedule:
    engine = settings.engine
    if settings.strategy is not Strategy.AUTO:
        return Schedule([Slot(settings.strategy, engine=engine)], [])
    if engine is Engine.AUTO and settings.encoding is not Encoding.AUTO:
        engine = Engine.CPSAT if job.has_numbers else Engine.SAT
    first, second = (for_numbers if job.has_numbers else _for_booleans)(job, engine)
    if not job.task.num_actions:
        return Schedule([Slot(Strategy.MUTEXES, engine=engine), *first], [])
    return Schedule(first, second) if settings.jobs > 1 else on_one_core(Schedule(first, second))


def _for_booleans(job: Job, engine: Engine) -> Schedule:
    if engine is Engine.CPSAT:
        return for_cpsat(job)
    if engine is Engine.SAT:
        return for_sat(job)
    if not job.question.is_monotone or job.question.objective is Objective.STEPS:
        schedule = for_general_questions(job, engine)
    elif job.question.objective is Objective.NONE:
        schedule = for_any_plan(job, engine)
    else:
        schedule = for_optima(job, engine)
    return _with_puzzle_methods(job, schedule)


def _with_puzzle_methods(job: Job, schedule: Schedule) -> Schedule:
    """Both end at once on most tasks. Toggles and permutations need conditional effects."""
    if job.task.num_actions * job.task.num_fluents > tuning.PUZZLE_ENTRIES:
        return schedule
    first, second = schedule
    share = sum(slot.share for slot in second or first)
    slots = [Slot(Strategy.PARITY, share, 0 if job.task.conditional else 0.3)]
    if job.task.conditional:
        slots.append(Slot(Strategy.BIDIRECTIONAL, 3 * share))
    return Schedule(first, second + slots) if second else Schedule(first + slots, [])
