"""The checker's program for some refinements, and the search for a tree that refutes it."""

from itertools import compress
from math import lcm

import numpy as np

from satplan.rows import Rows
from satplan.runtime.scheduler import Work
from satplan.strategies.numeric.operator_counting.state_equation import StateEquation as Planners
from satplan.strategies.numeric.refined import Refined
from satplan.task.polynomials import ONE
from satplan.task.ranges import Interval
from satplan.transforms.strips import to_strips
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.bounds import Measure
from satplan.verify.checker.branching import Inequality, System, Tree
from satplan.verify.checker.counting.constraints import Constraints
from satplan.verify.checker.denial import Denial
from satplan.verify.checker.numeric.counting import Limits, NumericCounting, Refinements
from satplan.verify.checker.numeric.counting.equation import StateEquation
from satplan.verify.checker.numeric.counting.program import Program
from satplan.verify.checker.numeric.induction import Claim, Reachable
from satplan.verify.checker.numeric.regions import is_whole
from satplan.verify.provers import Obligation, Prover
from satplan.verify.provers.branching import find_tree
from satplan.verify.provers.counting.witnesses import Witnesses
from satplan.verify.provers.numeric.counting.separation import Kind, Separation
from satplan.verify.provers.numeric.induction import bounds_of, for_file, proved_ranges

_NO_TREE = Tree(np.zeros(0, np.int64), Rows.of([]), [], [])


def attempt(obligation: Obligation, refined: Refined) -> Prover:
    task = obligation.task
    denial = Denial(task, obligation.bounds, obligation.invariants)
    equation = StateEquation(denial, reachable := invariants_of(obligation))
    yield
    if not (limits := (yield from _limits(refined, equation))):
        return None
    measure = Measure.NOTHING if task.numbers.cost_may_fall else obligation.measure
    parts = (Rows.of([*each[part]] for each in refined.projections) for part in range(3))
    refinements = Refinements._make([limits, measure, *parts, Rows.of(refined.checkpoints)])
    try:
        program = refinements.program(denial.bounds, equation, Audit())
    except Rejected:  # a projection is over the checker's limit
        return None
    boolean, rows = yield from _classical_cuts(obligation, refined, equation)
    separation = Separation(program, denial.bounds)
    landmarks = separation.stated[Kind.LANDMARK].values()
    system = System(program.rows + rows, [*program.disjunctions, *landmarks])
    if not (found := (yield from find_tree(system, program.rows[-1], separation))):
        return None
    boolean = _only(boolean, [found.uses(System([row])) for row in rows])
    witnesses = (
        Rows.of(witness for witness, cut in each.items() if found.uses(System([], [cut])))
        for each in separation.stated.values()
    )
    proof = NumericCounting._make([for_file(reachable), refinements, boolean, *witnesses, _NO_TREE])
    return proof._replace(tree=found.numbered(proof.system(program, denial.bounds, Audit())))


def invariants_of(obligation: Obligation) -> Reachable:
    task, claims = obligation.task, []
    for total, is_strict in Planners(obligation.structure).guarded_sums():
        total *= lcm(*(factor.denominator for _, factor in total.terms))
        claims.append(Claim(total - ONE if is_strict and is_whole(task, total) else total))
    return proved_ranges(task, obligation.structure.ranges, claims)


def _limits(refined: Refined, equation: StateEquation) -> Work[Limits | None]:
    """The ranges of projected variables that induction does not give."""
    task, known = equation.task, equation.reachable.where([])
    ranges = [Interval()] * len(task.numbers.variables)
    for _, numbers, _ in refined.projections:
        for variable, each in numbers.items():
            ranges[variable] = each
    claims = [claim for claim in bounds_of(ranges) if known.least(claim.polynomial) < 0]
    polynomials = for_file(Reachable(task, claims, ())).polynomials
    if not claims:
        return Limits(polynomials, _NO_TREE)
    system = Program(equation).breaking([claim.polynomial for claim in claims])
    found = yield from find_tree(system)
    return Limits(polynomials, found.numbered(system)) if found else None


def _classical_cuts(
    obligation: Obligation, refined: Refined, equation: StateEquation
) -> Work[tuple[Constraints, list[Inequality]]]:
    """Those on the Boolean part that the checker can follow, and their rows."""
    structure, cases = obligation.structure, equation.cases
    task, fluents = structure.boolean
    weights = np.ones(task.num_actions, np.int64)
    if not (refined.cuts and (strips := to_strips(task, structure.boolean_structure, weights))):
        return Constraints(), []
    *tables, starts = yield from Witnesses(task, strips).of(refined.cuts)
    # Any other literal belongs to a case of the goal, and is false at the start.
    names = np.append(np.column_stack([2 * fluents, 2 * fluents + 1]), cases.ended)
    renamed = [table.with_items(names.take(table.items, mode="clip")) for table in tables]
    found = Constraints._make([*renamed, names[starts[starts < 2 * len(fluents)]]])
    try:
        return found, found.rows(cases, Audit())
    except Rejected:  # some rest on cases of actions, which are counted whole here
        return (balances := Constraints(found.balances)), balances.rows(cases, Audit())


def _only(constraints: Constraints, is_used: list[bool]) -> Constraints:
    marks = iter(is_used)
    balances, zones, cycles = (
        np.array([*compress(range(table.height), marks)], int)
        for table in (constraints.balances, constraints.zones, constraints.cycles)
    )
    return constraints._replace(
        balances=constraints.balances.take(balances),
        zones=constraints.zones.take(zones),
        pairs=constraints.pairs.take(zones),
        cycles=constraints.cycles.take(cycles),
    )
