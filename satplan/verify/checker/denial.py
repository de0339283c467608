"""What every proof has to show, and what each kind of proof has in common."""

import re
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from satplan.rows import Ints
from satplan.task import Task
from satplan.task.features import Feature
from satplan.verify.checker.audit import Audit, require, require_within
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.invariants import Invariants

BOOLEAN_TASKS = (
    Feature.DECIMAL_COSTS
    | Feature.METRIC
    | Feature.CONDITIONAL_EFFECTS
    | Feature.AXIOMS
    | Feature.MONITORS
)
"""Spelled out, so that what the planner learns to support does not reach the checker unasked."""

LINEAR_TASKS = BOOLEAN_TASKS | Feature.NUMBERS | Feature.VARIABLE_COSTS
NUMERIC_TASKS = LINEAR_TASKS | Feature.NONLINEAR | Feature.FRACTIONS | Feature.FALLING_COSTS

MAX_WEIGHT = 2**50
"""Every sum of weights is argued to stay within 64 bits from this limit on an action's cost."""


@dataclass(frozen=True)
class Denial:
    """The statement that no plan of the task lies within the bounds."""

    task: Task
    bounds: Bounds
    known: Invariants
    """Already proved of each state along each plan of the task, though not of all others."""

    @staticmethod
    def of(task: Task, bounds: Bounds) -> "Denial":
        return Denial(task, bounds, Invariants(task))


class Proof(Protocol):
    """A `NamedTuple` of numbers, none of which is believed. `file_format` lists their forms."""

    @property
    def supports(self) -> Feature:
        """The features of a task for which it is sound."""

    def verify(self, denial: Denial, audit: Audit) -> None:
        """Raise `Rejected` unless this proves the denial."""


class Reduction(Protocol):
    """A step before a proof, in the same form."""

    @property
    def supports(self) -> Feature: ...

    def apply(self, denial: Denial, audit: Audit) -> Denial:
        """A denial that implies the given one. Raises `Rejected` unless that is so."""


def kind_of(shape: type) -> str:
    """The name of a class of proofs or reductions in a file, such as `closed set`."""
    return re.sub("(?<=.)([A-Z])", r" \1", shape.__name__).lower()


def require_supported(task: Task, supported: Feature, by: str) -> None:
    others = task.features & ~supported
    require(not others, f"{by} does not support {others.in_words()}")
    require_within(task.costs, 0, MAX_WEIGHT, "the cost of an action")


def require_tree(task: Task, parents: Ints, actions: Ints) -> None:
    """Node 0 is the root, and `actions[i]` leads from node `parents[i]` to node i + 1."""
    require(len(parents) == len(actions) < 2**30, "parents and actions do not pair up")
    require_within(actions, 0, task.num_actions, "an action")
    require_within(parents, 0, len(parents), "a parent")
    require((parents <= np.arange(len(parents))).all(), "a parent comes after its child")
