"""The kinds of proof, as plain integer tables. None of their content is believed."""

from typing import NamedTuple

import numpy as np

from satplan.rows import Ints, Rows
from satplan.task import Task
from satplan.task.features import Feature
from satplan.verify.checker.audit import require, require_within

BOOLEAN_TASKS = (
    Feature.DECIMAL_COSTS | Feature.CONDITIONAL_EFFECTS | Feature.AXIOMS | Feature.MONITORS
)
"""Spelled out, so that what the planner learns to support does not reach the checker unasked."""

MAX_WEIGHT = 2**50
"""Every sum of weights is argued to stay within 64 bits from this limit on an action's cost."""


class Refutation(NamedTuple):
    """Lemmas that lead from the clauses in `formula.py` to a conflict."""

    invariants: Rows
    """Row i has literals that are false in every reachable state in which literal i is true."""
    loops: Rows
    """Sets of derived facts that may not support themselves."""
    lemmas: Rows
    lifetimes: Ints
    """For each clause and then each lemma: only lemmas with a lower number use it."""


class Landmarks(NamedTuple):
    """Zones that every plan must enter, at a total price that is over the budget."""

    measure: int
    zones: Rows
    """Literals, all false at the start, of which the goal needs one."""
    shares: Ints


class ClosedSet(NamedTuple):
    """States, none a goal, that a plan cannot leave without going over the budget."""

    measure: int
    timed: int
    """If not zero, the number of moves made so far is a part of each state."""
    invariants: Rows
    variables: Rows
    """Groups of fluents with at most one true. States leave out every other fluent."""
    patterns: Rows
    """The variables of each table."""
    entries: Ints
    """The tables, end to end: lower bounds on the remaining weight."""
    partitions: Ints
    """How many consecutive tables each sum has."""
    parents: Ints
    actions: Ints
    """State 0 is the start, and `actions[i]` leads from state `parents[i]` to state i + 1."""


class Prefixes(NamedTuple):
    """Every sequence of actions that keeps to the bounds, as a tree like that of `ClosedSet`."""

    parents: Ints
    actions: Ints


Proof = Refutation | Landmarks | ClosedSet | Prefixes

KINDS: dict[str, type[Proof]] = {
    "refutation": Refutation,
    "landmarks": Landmarks,
    "closed set": ClosedSet,
    "prefixes": Prefixes,
}

SUPPORTS = dict.fromkeys((Refutation, Landmarks, ClosedSet, Prefixes), BOOLEAN_TASKS)
"""The features of a task for which each kind is sound."""


def require_supported(task: Task, supported: Feature, by: str) -> None:
    others = task.features & ~supported
    require(not others, f"{by} does not support {others.in_words()}")
    require_within(task.costs, 0, MAX_WEIGHT, "the cost of an action")


def require_tree(task: Task, proof: Prefixes | ClosedSet) -> None:
    parents = proof.parents
    require(len(parents) == len(proof.actions) < 2**30, "parents and actions do not pair up")
    require_within(proof.actions, 0, task.num_actions, "an action")
    require_within(parents, 0, len(parents), "a parent")
    require((parents <= np.arange(len(parents))).all(), "a parent comes after its child")


def kind_of(proof: Proof | None) -> str | None:
    return next((name for name, kind in KINDS.items() if isinstance(proof, kind)), None)
