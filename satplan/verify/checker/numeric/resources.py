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
    for effects in set(task.numbers.effects):
        read = [e for e in effects if counts_cost or e.variable != COST]
        switches += [lit for effect in read for lit in effect.condition]
        for variable in {effect.variable for effect in read}:
            sign = -1 if variable == COST else better.get(variable, 0)
            own = [effect for effect in read if effect.variable == variable]
            sure = [e.amount for e in own if not e.condition and e.divisor == ONE]
            after = sum(sure, Polynomial.variable(variable) if variable != COST else ONE)
            is_monotone = keeps_up(after, sign) and all(
                keeps_up(e.divisor, 0) and keeps_up(e.amount, sign * (e.divisor == ONE))
                for e in own
                if e.condition or e.divisor != ONE
            )
            require(is_monotone, "an effect may undo the lead in a resource")

    bodies = task.rules.bodies.items.tolist()
    needed = {*task.goal.tolist(), *task.preconditions.items.tolist(), *bodies, *switches}
    needed.update(lit ^ 1 for lit in switches)
    if not needed.isdisjoint(2 * np.unique(task.rules.heads) + 1):
        needed.update(lit ^ 1 for lit in bodies)
    for fact, polynomial, _ in task.numbers.conditions:
        for lit in needed & {2 * fact, 2 * fact + 1}:
            require(keeps_up(polynomial, 1 - lit % 2 * 2), "more of a resource may be worse")
