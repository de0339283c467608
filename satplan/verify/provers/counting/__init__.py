"""Proofs by operator counting, from the constraints of the strategies or by running them again."""

from contextlib import closing, suppress
from dataclasses import replace
from functools import cache, partial
from itertools import compress
from math import inf

import numpy as np

from satplan.options import Objective
from satplan.rows import Rows
from satplan.solvers.solver import BeyondSolver
from satplan.strategies.evidence import Evidence
from satplan.strategies.gap import Gap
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


def has_counted(obligation: Obligation) -> bool:
    """Whether the strategies' counting bound is more than any plan within the bounds has."""
    evidence, support, bounds = obligation.evidence, obligation.reusable(Support), obligation.bounds
    if not (evidence and support):
        return False
    dearest = int(evidence.question.weights(obligation.task).max(initial=0))
    by_length = None if bounds.max_length is None else bounds.max_length * dearest
    by_cost = bounds.max_cost if evidence.question.objective is Objective.COST else None
    limits = (most for most in (by_length, by_cost) if most is not None)
    return support.bound == inf or any(support.bound > most for most in limits)


@supports(CLASSICAL)
def count_operators(obligation: Obligation) -> Prover:
    task, structure, bounds = obligation.task, obligation.structure, obligation.bounds
    objective = Objective.COST if obligation.measure is Measure.COST else Objective.LENGTH
    question = Question(0, bounds.max_length, bounds.max_cost, objective=objective)
    strips_form = cache(partial(to_strips, task, structure, question.weights(task)))
    if has_counted(obligation) and (proof := (yield from _prove(obligation, strips_form(True)))):
        return proof
    # Without stages, the planner keeps to the mutexes that the checker knows.
    strips = strips_form(False) or strips_form(True)
    if strips is None or not strips.num_actions:
        return None
    yield
    from satplan.strategies.operator_counting.counting import CountingSearch
    from satplan.strategies.operator_counting.cutting_planes import CuttingPlanes

    gap, evidence = Gap(task, question), Evidence(structure, question)
    with suppress(BeyondSolver):
        planes = CuttingPlanes(strips, gap, evidence=evidence)
        with closing(CountingSearch(planes).run()) as search:
            for _ in search:
                if gap.incumbent or gap.is_settled:
                    break
                yield
    if gap.incumbent:
        obligation.confirm_no_counterexample(gap.incumbent.plan)
    obligation = replace(obligation, evidence=evidence)
    return (yield from _prove(obligation, strips)) if has_counted(obligation) else None


def _prove(obligation: Obligation, strips: Strips | None) -> Prover:
    """The planner's reasoning carries over if the checker's rows are as strong as its own.

    If not, it has at least picked the constraints, and a tree is sought for the checker's rows.
    """
    task, bounds, support = obligation.task, obligation.bounds, obligation.reusable(Support)
    if strips is None or support is None:
        return None
    budget = int(obligation.measure is Measure.COST)
    order = sorted(range(len(support.constraints)), key=lambda i: place(support.constraints[i]))
    chosen, tree = [support.constraints[i] for i in order], None
    if not support.duals:
        limits, rows = budgets(task, bounds, strips.origins), [*map(_row, chosen)]
        if not (found := (yield from find_tree(System(limits + rows), limits[budget]))):
            return None
        is_used = [found.uses(System([row])) for row in rows]
        chosen = [*compress(chosen, is_used)]
        tree = found.numbered(System([*limits, *compress(rows, is_used)]))

    witnesses = Witnesses(task, strips)
    constraints = yield from witnesses.of(chosen)
    try:
        cases = Cases(task, obligation.invariants, witnesses.split)
        system = System(budgets(task, bounds, cases.origins) + constraints.rows(cases, Audit()))
    except Rejected:
        return None
    tree = tree or _sum_of(system, budget, [support.duals[i] for i in order])
    try:
        tree.refute(system, Audit())
    except Rejected:
        if not (found := (yield from find_tree(system, system.rows[budget]))):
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
