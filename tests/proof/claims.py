"""Random claims that no plan lies within some bounds, with their truth from the brute force."""

import random
from dataclasses import replace
from functools import cache

from satplan.narrowing import narrow
from satplan.proof.bounds import Bounds
from satplan.proof.canonical import canonical
from satplan.query import Objective
from tests.support.brute_force import best_value
from tests.support.random_tasks import random_question, random_task

_BOUND_OF = {
    Objective.COST: "max_cost",
    Objective.LENGTH: "max_length",
    Objective.STEPS: "max_steps",
}


@cache
def random_claims(seed):
    """A task, bounds that hold no plan, and if it has plans, bounds that just hold the best."""
    task, question, rng = random_task(seed), random_question(seed), random.Random(seed)
    if rng.random() < 0.2:
        required, forbidden = rng.sample(task.action_names, 2)
        task = narrow(task, [required], [forbidden] * rng.randint(0, 1))
        question = replace(question, no_revisit=question.max_length is not None)
    if question.objective is Objective.NONE:
        question = replace(question, objective=Objective.LENGTH)
    task, bounds = canonical(task), Bounds.of(question)
    best = best_value(task, question)
    if best is None:
        return task, bounds.normalized(task), None
    name = _BOUND_OF[question.objective]
    true, false = (replace(bounds, **{name: value}).normalized(task) for value in (best - 1, best))
    return task, true, false


def finish(prover):
    while True:
        try:
            next(prover)
        except StopIteration as end:
            return end.value
