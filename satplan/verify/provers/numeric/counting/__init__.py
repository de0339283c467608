"""Proofs by operator counting with numbers. The strategy says which constraints it takes."""

from dataclasses import replace
from math import inf

from satplan.options import Objective
from satplan.runtime.scheduler import Turn, take_turns
from satplan.strategies.evidence import Evidence
from satplan.strategies.gap import Gap
from satplan.strategies.job import Job
from satplan.strategies.numeric.refined import Refined
from satplan.task.features import CLASSICAL, NUMERIC, supports
from satplan.task.question import Question
from satplan.verify.checker.bounds import Measure
from satplan.verify.provers import Obligation, Prover

_NOTHING = Refined(0, [], [], [])


def is_counted(obligation: Obligation) -> bool:
    """Whether the strategies had counted their way past the bounds."""
    refined, evidence = obligation.reusable(Refined), obligation.evidence
    return bool(refined and evidence and _suffices(refined, obligation, evidence.question))


@supports(CLASSICAL | NUMERIC)
def count_with_numbers(obligation: Obligation) -> Prover:
    from satplan.verify.provers.numeric.counting.attempt import attempt

    first = Turn(attempt(obligation, obligation.reusable(Refined) or _NOTHING))
    turns = [first] if is_counted(obligation) else [first, Turn(_afresh(obligation))]
    return (yield from take_turns(turns))


def _suffices(refined: Refined, obligation: Obligation, question: Question) -> bool:
    bounds = obligation.bounds
    if question.objective is Objective.COST and bounds.max_cost is not None:
        return refined.bound == inf or not bounds.allow_cost(int(refined.bound))
    return refined.bound > (bounds.max_length if bounds.max_length is not None else 2**62)


def _afresh(obligation: Obligation) -> Prover:
    from satplan.strategies.numeric.operator_counting import operator_counting
    from satplan.verify.provers.numeric.counting.attempt import attempt

    task, bounds = obligation.task, obligation.bounds
    objective = Objective.COST if obligation.measure is Measure.COST else Objective.LENGTH
    question = Question(0, bounds.max_length, bounds.max_cost, objective=objective)
    if bounds.min_length == bounds.max_length:
        question = replace(question, min_length=bounds.min_length)
    gap, evidence = Gap(task, question), Evidence(obligation.structure, question)
    job = Job(task, question, obligation.structure, gap, evidence=evidence)
    for _ in operator_counting(job):
        if gap.is_settled or _suffices(evidence.latest(Refined) or _NOTHING, obligation, question):
            break
        yield
    if gap.incumbent:
        obligation.confirm_no_counterexample(gap.incumbent.plan)
    refined = evidence.latest(Refined)
    return (yield from attempt(obligation, refined)) if refined else None
