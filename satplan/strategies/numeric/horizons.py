"""Rising horizons over exact integers on CP-SAT."""

from collections.abc import Iterator
from contextlib import suppress
from math import inf, prod

from satplan.analysis.structure import Structure, count_states
from satplan.solvers.cpsat import CpSat
from satplan.solvers.solver import BeyondSolver
from satplan.strategies.horizons import Ascent, encodings_for
from satplan.strategies.job import Job
from satplan.task.features import ANY_QUESTION, CLASSICAL, NUMERIC, supports


@supports(CLASSICAL | NUMERIC | ANY_QUESTION)
def horizons(job: Job) -> Iterator[None]:
    """It ends without a claim once the numbers outgrow the solver."""
    solver = CpSat(linearization_level=1)
    with suppress(BeyondSolver):
        yield from Ascent(job, encodings_for(job)[0], solver, _most_states(job.structure)).run()


def _most_states(structure: Structure) -> float:
    task, ranges = structure.task, structure.ranges
    is_finite = all(-inf < low and high < inf for low, high in ranges)
    if not is_finite or not all(variable.is_whole for variable in task.numbers.variables):
        return inf
    others = task.num_fluents - len(structure.boolean.fluents)
    values = prod(int(high - low) + 1 for low, high in ranges)
    return count_states(structure.boolean_structure) * values << others
