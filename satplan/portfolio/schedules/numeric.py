"""The schedules for tasks with numbers."""

from satplan.options import Engine, Objective, Strategy
from satplan.portfolio.schedules.slots import Schedule, Slot
from satplan.strategies.job import Job


def for_numbers(job: Job, engine: Engine) -> Schedule:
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
