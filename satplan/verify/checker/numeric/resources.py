"""Variables of which more, or less, never hurts.

A state that is better off in these, and otherwise the same, can follow every plan of the other and
stays better off at each step (a simulation: Torralba and Hoffmann 2015).
"""

import numpy as np

from satplan.rows import Ints
from satplan.task import Task
from satplan.task.numbers import COST
from satplan.task.polynomials import ONE, Polynomial
from satplan.verify.checker.audit import require, require_within


def require_resources(task: Task, signs: Ints, counts_cost: bool) -> None:
    """By variable, the sign is 1 if more is better, -1 if less is, and 0 if neither."""
    require(len(signs) == len(task.numbers.variables), "variables and signs do not pair up")
    require_within(signs, -1, 2, "the sign of a resource")
    better = {variable: sign for variable, sign in enumerate(signs.tolist()) if sign}

    def keeps_up(polynomial: Polynomial, sign: int) -> bool:
        """Whether it can only move that way, as a state gets better off."""
        moving = [(m, c) for m, c in polynomial.terms if not better.keys().isdisjoint(m)]
        return all(len(m) == 1 and c * better[m[0]] * sign > 0 for m, c in moving)

    switches = task.conditional.conditions.items.tolist()
    needed = {*switches, *(lit ^ 1 for lit in switches)}
    for effects in set(task.numbers.effects):
        read = [e for e in effects if counts_cost or e.variable != COST]
        for variable in {effect.variable for effect in read}:
            sign = -1 if variable == COST else better.get(variable, 0)
            after = Polynomial.variable(variable) if variable != COST else ONE
            for _, amount, condition, divisor in (e for e in read if e.variable == variable):
                if not condition and divisor == ONE:
                    after += amount
                    continue
                is_monotone = keeps_up(divisor, 0) and keeps_up(amount, sign * (divisor == ONE))
                require(is_monotone, "an effect may undo the lead in a resource")
                # It does no harm if only the better state gets a sure gain.
                is_gain = divisor == ONE and not amount.variables and amount.constant * sign > 0
                needed.update(condition, () if is_gain else (lit ^ 1 for lit in condition))
            require(keeps_up(after, sign), "an effect may undo the lead in a resource")

    bodies = task.rules.bodies.items.tolist()
    needed.update(task.goal.tolist(), task.preconditions.items.tolist(), bodies)
    if not needed.isdisjoint(2 * np.unique(task.rules.heads) + 1):
        needed.update(lit ^ 1 for lit in bodies)
    for fact, polynomial, _ in task.numbers.conditions:
        for lit in needed & {2 * fact, 2 * fact + 1}:
            require(keeps_up(polynomial, 1 - lit % 2 * 2), "more of a resource may be worse")
