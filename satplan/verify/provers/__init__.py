"""Provers, which find the proofs that the checker checks. Nothing here has to be trusted."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from satplan.analysis.structure import Structure
from satplan.errors import InternalError
from satplan.rows import Rows
from satplan.strategies.evidence import Evidence
from satplan.task import Task
from satplan.task.features import Feature
from satplan.verify.checker.bounds import Bounds, Measure
from satplan.verify.checker.denial import Proof
from satplan.verify.checker.invariants import Invariants

Prover = Generator[None, None, Proof | None]
"""Yields every few tens of milliseconds. Returns None if its kind of proof does not fit."""


_Work = TypeVar("_Work")


@dataclass(frozen=True)
class Obligation:
    """To show that no plan of the task lies within the bounds."""

    task: Task
    bounds: Bounds
    known: Invariants | None = None
    """What the checker will have proved by then. With it come all of `structure.along_plans`."""
    evidence: Evidence | None = None
    """From strategies that were given this task, though perhaps under other bounds. Its facts,
    actions and variables had the same numbers, but rules and effects may have had another order."""

    @property
    def features(self) -> Feature:
        return self.task.features

    @cached_property
    def structure(self) -> Structure:
        return self.evidence.structure if self.evidence else Structure(self.task)

    def reusable(self, kind: type[_Work]) -> _Work | None:
        return self.evidence.latest(kind) if self.evidence else None

    @cached_property
    def unproved(self) -> Rows:
        """The invariants that a proof must bring along."""
        if self.known is not None or self.task.numbers:
            return Rows.of([])
        groups = self.structure.mutex_groups
        partners = groups.take(groups.owners)
        grouped = 2 * np.column_stack([groups.items[partners.owners], partners.items])
        pairs = np.concatenate([grouped[grouped[:, 0] < grouped[:, 1]], self.structure.mutex_pairs])
        return Rows.grouped(pairs[:, 0], pairs[:, 1], 2 * self.task.num_fluents).distinct()

    @cached_property
    def invariants(self) -> Invariants:
        """All that the checker will have, once it has proved `unproved`."""
        return self.known or Invariants(self.task, self.unproved)

    @property
    def measure(self) -> Measure:
        """The bound that is most likely to tell."""
        if self.bounds.max_cost is not None:
            return Measure.COST
        return Measure.NOTHING if self.bounds.max_length is None else Measure.LENGTH

    def confirm_no_counterexample(self, actions: Sequence[int]) -> None:
        """Provers call this with what they found in a relaxation."""
        if self.bounds.admit(self.task, actions):
            plan = " ".join(self.task.action_names[action] for action in actions) or "no action"
            raise InternalError(
                f"the answer cannot be certified, as it rules out this plan: {plan}"
            )
