"""Proofs of "no plan" that follow from what is known of the reachable states, with no solver."""

from collections.abc import Iterator

from satplan.analysis.structure import count_states
from satplan.strategies.job import Job
from satplan.task.features import ANY_QUESTION, CLASSICAL, NUMERIC, supports


@supports(CLASSICAL | ANY_QUESTION)
def mutexes(job: Job) -> Iterator[None]:
    """If h2 mutexes rule the goal out, then simplification has found every action dead."""
    if not job.task.num_actions and not job.task.is_goal(job.task.initial_state()):
        job.gap.declare_unsolvable()
    yield


@supports(CLASSICAL | NUMERIC | ANY_QUESTION)
def pigeonhole(job: Job) -> Iterator[None]:
    """An exact length may exceed the upper bound or, without revisits, the number of states.

    Neither search nor a solver sees the second in good time.
    """
    least, most = job.question.min_length, job.question.max_length
    if (most is not None and least > most) or (job.question.no_revisit and _has_few_states(job)):
        job.gap.rule_out_better()
    yield


def _has_few_states(job: Job) -> bool:
    from satplan.enumeration.plan_set import runs_out_of_states

    if job.has_numbers:
        return False
    may_search = job.engine == "astar"
    return count_states(job.structure) <= job.question.min_length or (
        may_search and runs_out_of_states(job.task, job.question)
    )
