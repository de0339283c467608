"""A proof by listing: the last resort, for bounds that depend on a plan's whole history."""

from typing import NamedTuple

from satplan.rows import Ints
from satplan.task.features import Feature
from satplan.verify.checker.audit import Audit, require
from satplan.verify.checker.denial import NUMERIC_TASKS, Denial, require_tree

MAX_DEPTH = 1000


class Prefixes(NamedTuple):
    """Every sequence of actions that keeps to the bounds, as a tree."""

    parents: Ints
    actions: Ints

    @property
    def supports(self) -> Feature:
        return NUMERIC_TASKS

    def verify(self, denial: Denial, audit: Audit) -> None:
        task, bounds = denial.task, denial.bounds
        require_tree(task, self.parents, self.actions)
        prefixes: list[tuple[int, ...]] = [()]
        for parent, action in zip(self.parents.tolist(), self.actions.tolist(), strict=True):
            require(len(prefixes[parent]) < MAX_DEPTH, f"a prefix has over {MAX_DEPTH} moves")
            prefixes.append((*prefixes[parent], action))
        listed = set(prefixes)
        for prefix in prefixes:
            require(not bounds.admit(task, prefix), "a listed prefix is a plan")
            require(listed.issuperset(bounds.extensions(task, prefix)), "a prefix is missing")
        audit.passed("prefixes that are no plan, with every extension listed", len(listed))
