"""A* on numeric tasks. It ends, and proves no more, if a number is too large or gets rounded."""

from collections.abc import Iterator

from satplan.analysis.numeric.induction import goal_is_out_of_reach
from satplan.options import Objective
from satplan.search.astar import BLIND
from satplan.search.formulation import SEARCHABLE, Formulation, formulate
from satplan.strategies.job import Job
from satplan.strategies.search import ends_blindly, fewest_steps, post
from satplan.task.features import supports


@supports(SEARCHABLE)
def astar(job: Job) -> Iterator[None]:
    formulation = formulate(job.task, job.question)
    by_steps = job.question.objective is Objective.STEPS
    has_ended = not by_steps and (yield from ends_blindly(job.gap, formulation))
    will_end = job.gap.is_settled or (by_steps and job.question.max_length is not None)
    if not will_end and goal_is_out_of_reach(job.task, job.structure.ranges):
        job.gap.declare_unsolvable()
    elif by_steps:
        yield from fewest_steps(job.gap, formulation, BLIND)
    elif not has_ended:
        yield from with_numeric_patterns(job, formulation)


def with_numeric_patterns(job: Job, formulation: Formulation) -> Iterator[None]:
    from satplan.analysis.numeric.projection import PROJECTABLE
    from satplan.search.heuristics.pattern_selection import improving
    from satplan.search.numeric.dominance import with_dominance
    from satplan.search.numeric.pattern_databases import NumericCollection
    from satplan.search.numeric.pattern_selection import NumericChooser
    from satplan.search.pruning.pruner import Pruner

    pruner, sides = Pruner(job.structure, job.question), formulation.sides
    pruning = with_dominance(pruner.pruning, job.task, sides)
    yield
    collection = NumericCollection(job.structure, formulation.weights, sides.weighs_cost)
    if job.evidence:
        job.evidence.keep(collection.choices)
    search = formulation.start(collection.heuristic(), pruning)
    choosers = []
    if job.task.features in PROJECTABLE:
        choosers.append(NumericChooser(collection, sides.weighs_cost).choose)
    for _ in improving(collection, search, choosers):
        if post(job.gap, search, pruner.plan_back(search.data.space, search.path)):
            return
        yield
