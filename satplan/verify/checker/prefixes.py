"""Checks a list of every sequence of actions within the bounds.

This is the last resort, for bounds that depend on a plan's whole history.
"""

from collections.abc import Iterator

import numpy as np

from satplan.task import Task
from satplan.verify.checker.audit import Audit, require, require_within
from satplan.verify.checker.claim import Bounds
from satplan.verify.checker.kinds import ClosedSet, Prefixes

MAX_DEPTH = 1000

Prefix = tuple[int, ...]


def require_tree(task: Task, proof: Prefixes | ClosedSet) -> None:
    parents = proof.parents
    require(len(parents) == len(proof.actions) < 2**30, "parents and actions do not pair up")
    require_within(proof.actions, 0, task.num_actions, "an action")
    require_within(parents, 0, len(parents), "a parent")
    require((parents <= np.arange(len(parents))).all(), "a parent comes after its child")


def extensions(task: Task, bounds: Bounds, prefix: Prefix) -> Iterator[Prefix]:
    state = task.trajectory(prefix)[-1]
    for action in range(task.num_actions):
        if task.is_applicable(action, state) and bounds.allow_prefix(task, (*prefix, action)):
            yield (*prefix, action)


def verify(task: Task, bounds: Bounds, proof: Prefixes, audit: Audit) -> None:
    require_tree(task, proof)
    prefixes: list[Prefix] = [()]
    for parent, action in zip(proof.parents.tolist(), proof.actions.tolist(), strict=True):
        require(len(prefixes[parent]) < MAX_DEPTH, f"a prefix has over {MAX_DEPTH} moves")
        prefixes.append((*prefixes[parent], action))
    listed = set(prefixes)
    for prefix in prefixes:
        require(not bounds.admit(task, prefix), "a listed prefix is a plan")
        require(listed.issuperset(extensions(task, bounds, prefix)), "a prefix is missing")
    audit.passed("prefixes that are no plan, with every extension listed", len(listed))
