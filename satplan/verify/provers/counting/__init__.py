"""Proofs by operator counting, from the constraints of the strategies or by running them again."""

from contextlib import closing, suppress
from math import inf

import numpy as np

from satplan.options import Objective
from satplan.rows import Rows
from satplan.solvers.solver import BeyondSolver
from satplan.strategies.evidence import Evidence
from satplan.strategies.gap import Gap
from satplan.strategies.operator_counting.counting import CountingSearch
from satplan.strategies.operator_counting.cutting_planes import CuttingPlanes
from satplan.strategies.operator_counting.program import Constraint, Support
from satplan.task.features import CLASSICAL, supports
from satplan.task.question import Question
from satplan.transforms.strips import Strips, to_strips
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.bounds import Measure
from satplan.verify.checker.branching import Inequality, Rule, System, Tree, combine
from satplan.verify.checker.counting import OperatorCounting, budgets
from satplan.verify.checker.counting.cases import Cases
from satplan.verify.provers import Obligation, Prover
from satplan.verify.provers.branching import find_tree
from satplan.verify.provers.counting.witnesses import Witnesses, place


@supports(CLASSICAL)
def reuse_counts(obligation: Obligation) -> Prover:
    """If the strategies had counted their way past the bounds."""
    task, evidence, support = obligation.task, obligation.evidence, obligation.reusable(Support)
    if evidence and support and _suffices(support, obligation, evidence.question):
        weights = evidence.question.weights(task)
        if strips := to_strips(task, obligation.structure, weights, in_stages=True):
            return (yield from _prove(obligation, strips, support))
    return None


@supports(CLASSICAL)
def count_operators(obligation: Obligation) -> Prover:
    task, bounds = obligation.task, obligation.bounds
    objective = Objective.COST if obligation.measure is Measure.COST else Objective.LENGTH
    question = Question(0, bounds.max_length, bounds.max_cost, objective=objective)
    strips = to_strips(task, obligation.structure, question.weights(task))
    if strips is None or not strips.num_actions:
        return None
    yield
    gap, evidence = Gap(task, question), Evidence(obligation.structure, question)
    with suppress(BeyondSolver):
        search = CountingSearch(CuttingPlanes(strips, gap, evidence=evidence)).run()
        with closing(search):
            for _ in search:
                if gap.incumbent or gap.is_settled:
                    break
                yield
    if gap.incumbent:
        obligation.confirm_no_counterexample(gap.incumbent.plan)
    elif (support := evidence.latest(Support)) and _suffices(support, obligation, question):
        return (yield from _prove(obligation, strips, support))
    return None


def _suffices(support: Support, obligation: Obligation, question: Question) -> bool:
    """Whether its bound, in the units of the question, is more than any plan within ours has."""
    bounds, dearest = obligation.bounds, int(question.weights(obligation.task).max(initial=0))
    by_length = None if bounds.max_length is None else bounds.max_length * dearest
    by_cost = bounds.max_cost if question.objective is Objective.COST else None
    limits = (most for most in (by_length, by_cost) if most is not None)
    return support.bound == inf or any(support.bound > most for most in limits)


def _prove(obligation: Obligation, strips: Strips, support: Support) -> Prover:
    """The planner's reasoning carries over if the checker's rows are as strong as its own.

    If not, it has at least picked the constraints, and a tree is sought for the checker's rows.
    """
    task, bounds, budget = (
        obligation.task,
        obligation.bounds,
        int(obligation.measure is Measure.COST),
    )
    order = sorted(range(len(support.constraints)), key=lambda i: place(support.constraints[i]))
    chosen, tree = [support.constraints[i] for i in order], None
    if not support.duals:
        limits, rows = budgets(task, bounds, strips.origins), [*map(_row, chosen)]
        if not (found := (yield from find_tree(System(limits + rows), limits[budget]))):
            return None
        used = [i for i, row in enumerate(rows) if found.uses(System([row]))]
        chosen, tree = (
            [chosen[i] for i in used],
            found.numbered(System(limits + [rows[i] for i in used])),
        )

    witnesses = Witnesses(task, strips)
    cases = Cases(task, obligation.invariants, witnesses.split)
    constraints = yield from witnesses.of(chosen)
    limits = budgets(task, bounds, cases.origins)
    try:
        system = System(limits + constraints.rows(cases, Audit()))
    except Rejected:
        return None
    tree = tree or _sum_of(system, budget, [support.duals[i] for i in order])
    try:
        tree.refute(system, Audit())
    except Rejected:
        if not (found := (yield from find_tree(system, limits[budget]))):
            return None
        tree = found.numbered(system)
    return OperatorCounting(obligation.unproved, witnesses.split, constraints, tree)


def _row(constraint: Constraint) -> Inequality:
    actions, signs, least = constraint.inequality
    return Inequality(dict(zip(actions.tolist(), signs.tolist(), strict=True)), least)


def _sum_of(system: System, budget: int, duals: list[int]) -> Tree:
    """One step: the constraints times their duals, and the budget as often as it takes."""
    factors = dict(zip(range(2, len(system.rows)), duals, strict=False))
    total = combine((system.rows[row], factor) for row, factor in factors.items())
    costs = system.rows[budget].weights
    factors[budget] = max([0, *(-(w // costs[c]) for c, w in total.weights.items() if c in costs)])
    return Tree(np.array([Rule.COMBINE]), Rows.of([[*factors]]), [*factors.values()], [1])
