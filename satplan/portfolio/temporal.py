"""Settling a question about durative actions."""

from satplan.errors import InputError
from satplan.options import Engine, Objective, Settings, Strategy
from satplan.portfolio.schedules.slots import Schedule, Slot, on_one_core
from satplan.portfolio.workers import run_schedule
from satplan.strategies import TEMPORAL_STRATEGIES, engines_of, implementation
from satplan.strategies.temporal.job import TimedJob
from satplan.task.features import Feature
from satplan.transforms.temporal.compression import envelopes


def settle_timed(job: TimedJob, settings: Settings) -> None:
    """Work until the gap is closed, or no strategy has more to add."""
    run_schedule(job, _schedule_for(job, settings), lambda: job.gap.is_settled, settings.jobs)


def _schedule_for(job: TimedJob, settings: Settings) -> Schedule:
    engine, strategy = settings.engine, settings.strategy
    if strategy is not Strategy.AUTO:
        if strategy not in TEMPORAL_STRATEGIES:
            known = ", ".join(TEMPORAL_STRATEGIES)
            raise InputError(f"strategy {strategy} does not support durative actions; {known} do")
        if unsupported := job.features & ~implementation(strategy, job.features).supports:
            raise InputError(f"strategy {strategy} does not support {unsupported.in_words()}")
        return Schedule([Slot(strategy, engine=engine)], [])
    is_any = job.question.objective is Objective.NONE
    is_timely = job.model.timed or job.question.deadline is not None or envelopes(job.model)
    searching = 15 if is_timely else 2
    if is_any and Feature.UPPER_BOUNDS not in job.features:
        improving = Slot(Strategy.NEIGHBOURHOODS, 1, 0.5)
    else:  # it runs the searches for a first plan too, without the bounds
        improving = Slot(Strategy.NEIGHBOURHOODS, 15, 0.05)
        searching = 8 if Feature.UPPER_BOUNDS in job.features else 1
    first = [
        Slot(Strategy.COMPRESSION, 10, engine=Engine.ASTAR if engine is Engine.AUTO else engine),
        Slot(Strategy.GREEDY, searching, 0.05 if is_timely else 0.3),
        improving,
    ]
    second = [Slot(Strategy.INTERVALS, 1 if is_any else 10), Slot(Strategy.HORIZONS, 2)]
    if engine is Engine.AUTO:
        second.append(Slot(Strategy.COMPRESSION, 20, engine=Engine.SAT))

    def allowed(slots: list[Slot]) -> list[Slot]:
        """Times are always CP-SAT's business, so the engine only says who may search."""
        if engine in (Engine.AUTO, Engine.ASTAR):
            return slots
        return [
            slot for slot in slots if engines_of(slot.strategy, job.features) != (Engine.ASTAR,)
        ]

    schedule = Schedule(allowed(first), allowed(second))
    return schedule if settings.jobs > 1 else on_one_core(schedule, delay=0.05)
