"""A proof by listing: the last resort, for bounds that depend on a plan's whole history."""

from typing import NamedTuple

from satplan.rows import Ints
from satplan.task.features import Feature
from satplan.verify.checker.audit import Audit, require
from satplan.verify.checker.denial import NUMERIC_TASKS, Denial, require_tree

MAX_DEPTH = 1000


class Prefixes(NamedTuple):
    """Every sequence of actions that keeps to the bounds, as a tree. No other node is looked at."""

    parents: Ints
    actions: Ints

    @property
    def supports(self) -> Feature:
        return NUMERIC_TASKS

    def verify(self, denial: Denial, audit: Audit) -> None:
        task, bounds = denial.task, denial.bounds
        require_tree(task, self.parents, self.actions)
        depths = [0]
        for parent in self.parents.tolist():
            depths.append(depths[parent] + 1)
        require(max(depths) <= MAX_DEPTH, f"a prefix has over {MAX_DEPTH} moves")
        arcs = zip(self.parents.tolist(), self.actions.tolist(), strict=True)
        child = {arc: node for node, arc in enumerate(arcs, 1)}
        reached: list[tuple[tuple[int, ...], int]] = [((), 0)]
        for prefix, node in reached:
            require(not bounds.admit(task, prefix), "a listed prefix is a plan")
            for longer in bounds.extensions(task, prefix):
                require((node, longer[-1]) in child, "a prefix is missing")
                reached.append((longer, child[node, longer[-1]]))
        audit.passed("prefixes that are no plan, with every extension listed", len(reached))
