"""Proving that a part of a plan can be repeated without end, though each round reaches new states.

A round that restores the fluents moves the numbers by some drift. If more rounds go the same way,
each later state moves along a ray of its own, so one pass along the plan decides them all at once.
This is the self-covering run of Karp and Miller (1969), with linear effects.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache

from satplan import tuning
from satplan.task import State, Task
from satplan.task.numbers import COST, NumericCondition, values_in
from satplan.task.polynomials import Number, Polynomial


def has_repeatable_part(task: Task, plan: Sequence[int], must_be_free: bool) -> bool:
    """False proves nothing. With `must_be_free`, repeating must not raise the plan's cost."""
    states = task.trajectory(plan)
    fluents = [{fact for fact in state if fact < task.num_fluents} for state in states]
    feeds: dict[int, list[int]] = {}
    for head, body in zip(task.rules.heads.tolist(), task.rules.bodies.lists(), strict=True):
        feeds.setdefault(head, []).extend(lit >> 1 for lit in body)

    @cache
    def compared(action: int | None) -> list[NumericCondition]:
        """The comparisons on which an action depends, or else the goal."""
        read = task.goal.tolist()
        if action is not None:
            read = [lit for effect in task.numbers.effects_of(action) for lit in effect.condition]
            for rows in (task.preconditions, task.effect_conditions):
                read += rows.row(action).tolist()
        facts = {lit >> 1 for lit in read}
        while more := {fact for head in facts for fact in feeds.get(head, ())} - facts:
            facts |= more
        return [task.numbers.by_fact[fact] for fact in facts & task.numbers.by_fact.keys()]

    def repeats(first: int, last: int) -> bool:
        pairs = zip(values_in(states[first]), values_in(states[last]), strict=True)
        drift = start = {v: new - old for v, (old, new) in enumerate(pairs) if new != old}
        if must_be_free and sum(map(task.step_cost, plan[first:last], states[first:last])) > 0:
            return False
        for time in range(first, len(plan)):
            if not drift:
                return time >= last or not start
            if not _stay(compared(plan[time]), states[time], drift):
                return False
            moved = dict(drift)
            for variable, amount, _, divisor in task.fired_changes(plan[time], states[time]):
                slope = _slope(amount, drift)
                if slope is None or (divisor.variables and (slope or divisor.variables & {*drift})):
                    return False
                moved[variable] = moved.get(variable, 0) + slope
            if moved.pop(COST, 0) > 0 and must_be_free:
                return False
            drift = {variable: by for variable, by in moved.items() if by}
            if time + 1 == last and not _is_multiple(drift, start):
                return False
        return _stay(compared(None), states[-1], drift)

    latest = {
        tuple(plan[first:last]): (first, last)
        for last in range(len(plan) + 1)
        for first in range(max(0, last - tuning.LONGEST_REPEATED_PART), last)
        if fluents[first] == fluents[last]
    }
    return any(repeats(*part) for part in latest.values())


def _is_multiple(drift: dict[int, Number], of: dict[int, Number]) -> bool:
    """By a factor that is not negative."""
    factors = {Fraction(drift.get(variable, 0)) / by for variable, by in of.items()}
    return drift.keys() <= of.keys() and len(factors) == 1 and min(factors) >= 0


def _slope(polynomial: Polynomial, drift: dict[int, Number]) -> Number | None:
    """How much one drift adds to it; None if that depends on the state."""
    if any(len(term) > 1 and not drift.keys().isdisjoint(term) for term, _ in polynomial.terms):
        return None
    return sum(factor * drift.get(v, 0) for v, factor in polynomial.coefficients.items())


def _stay(conditions: list[NumericCondition], state: State, drift: dict[int, Number]) -> bool:
    """Whether each is as true or false as now, however far the numbers drift."""
    for fact, polynomial, _ in conditions:
        slope = _slope(polynomial, drift)
        if slope is None or (slope < 0 if fact in state else slope > 0):
            return False
    return True
