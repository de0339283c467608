"""Random claims that no plan lies within some bounds, with their truth from the brute force."""

import random
from dataclasses import replace
from functools import cache

from satplan.options import Objective
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.canonical import canonical
from satplan.verify.provers import Obligation
from satplan.verify.provers.closed_set import close_set
from satplan.verify.provers.counting import count_operators
from satplan.verify.provers.portfolio import add_up_landmarks, list_prefixes
from satplan.verify.provers.refutation import refute
from tests.support.brute_force import best_value
from tests.support.random_tasks import random_question, random_task

SEEDS = range(150)
_BOUND_OF = {
    Objective.COST: "max_cost",
    Objective.LENGTH: "max_length",
    Objective.STEPS: "max_steps",
}


@cache
def random_claims(seed):
    """A task, bounds that hold no plan, and if it has plans, bounds that just hold the best."""
    task, question, rng = random_task(seed), random_question(seed), random.Random(seed)
    if seed % 4 == 0:
        length = rng.randint(2, 4)
        question = replace(question, min_length=length * rng.choice([0, 1, 1]), max_length=length)
    monitored = ()
    if rng.random() < 0.2:
        required, forbidden = rng.sample(task.action_names, 2)
        monitored = [required], [forbidden] * rng.randint(0, 1)
        question = replace(question, no_revisit=question.max_length is not None)
    if question.objective is Objective.NONE:
        question = replace(question, objective=Objective.LENGTH)
    bounds = Bounds(question.min_length, question.max_length, question.max_cost)
    bounds = replace(bounds, no_revisit=question.no_revisit)
    task = canonical(task, *monitored)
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


def _prefixes(obligation):
    return finish(list_prefixes(obligation)) if obligation.bounds.max_length in range(5) else None


PROVERS = {
    "refutation": lambda obligation: finish(refute(obligation)),
    "landmarks": add_up_landmarks,
    "closed set": lambda obligation: finish(close_set(obligation, blind_successors=0)),
    "operator counting": lambda obligation: finish(count_operators(obligation)),
    "prefixes": _prefixes,
}


@cache
def true_proofs(kind):
    """Proofs of this kind for true claims, each beside its task and both bounds."""
    claims = [claim for claim in map(random_claims, SEEDS) if not claim[1].are_contradictory]
    proofs = [(*claim, PROVERS[kind](Obligation(*claim[:2]))) for claim in claims]
    return [entry for entry in proofs if entry[-1] is not None]
