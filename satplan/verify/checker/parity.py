"""A proof by parity: no action changes whether an even number of certain fluents is true."""

from typing import NamedTuple

from satplan.rows import Ints
from satplan.task import Task
from satplan.task.features import Feature
from satplan.verify.checker.audit import Audit, require, require_within
from satplan.verify.checker.denial import BOOLEAN_TASKS, Denial


class Parity(NamedTuple):
    fluents: Ints
    counts_moves: int
    """If not zero, every action changes it instead, and the plan's length must be exact."""

    @property
    def supports(self) -> Feature:
        return BOOLEAN_TASKS

    def verify(self, denial: Denial, audit: Audit) -> None:
        task, bounds, step = denial.task, denial.bounds, bool(self.counts_moves)
        require_within(self.fluents, 0, task.num_fluents, "a fluent of a parity")
        fluents, goal = set(self.fluents.tolist()), set(task.goal.tolist())
        require(all(goal & {2 * f, 2 * f + 1} for f in fluents), "the goal leaves a fluent open")
        for action in range(task.num_actions):
            changes = [flipped for f, flipped in flips(task, action).items() if f in fluents]
            require(None not in changes, "an action may or may not flip a fluent")
            require(changes.count(True) % 2 == step, "an action breaks the parity")
        require(not step or bounds.min_length == bounds.max_length, "the length is not exact")
        differing = sum((2 * fluent in goal) != task.initial[fluent] for fluent in fluents)
        require((differing + step * bounds.min_length) % 2, "the goal has the right parity")
        audit.passed("actions that keep a parity which the goal lacks", task.num_actions)


def flips(task: Task, action: int) -> dict[int, bool | None]:
    """For each fluent that it may set: whether it changes it, or None if that depends."""
    needs = set(task.preconditions.row(action).tolist())
    effects = [(lit, set[int]()) for lit in task.effects.row(action).tolist()]
    for effect in task.conditional_by_action.row(action).tolist():
        condition = set(task.conditional.conditions.row(effect).tolist())
        effects.append((int(task.conditional.literals[effect]), condition))
    by_fluent: dict[int, list[tuple[int, set[int]]]] = {}
    for lit, condition in effects:
        by_fluent.setdefault(lit >> 1, []).append((lit, condition))

    def changes(old: int) -> bool | None:
        known, own = needs | {old}, by_fluent[old >> 1]
        possible = [(lit, c) for lit, c in own if not any(part ^ 1 in known for part in c)]
        if not all(condition <= known for _, condition in possible):
            return None
        return min((lit for lit, _ in possible), default=old) != old  # an add wins

    outcomes = {
        f: {changes(v) for v in (2 * f, 2 * f + 1) if v ^ 1 not in needs} for f in by_fluent
    }
    return {f: each.pop() if len(each) == 1 else None for f, each in outcomes.items()}
