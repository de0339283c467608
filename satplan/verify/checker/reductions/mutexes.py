"""Pairs of literals that hold together along no plan, proved from the start or from the goal.

Each round may rest on those before it (Alcazar and Torralba 2015).
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from satplan.rows import Rows
from satplan.task.features import Feature
from satplan.verify.checker.audit import Audit, require
from satplan.verify.checker.denial import NUMERIC_TASKS, Denial
from satplan.verify.checker.invariants import Invariants, as_set


class Mutexes(NamedTuple):
    is_backward: int
    pairs: Rows
    """Row i has literals that are false along every plan wherever literal i is true."""

    @property
    def supports(self) -> Feature:
        return NUMERIC_TASKS

    def apply(self, denial: Denial, audit: Audit) -> Denial:
        known = denial.known
        if not self.is_backward:
            return replace(denial, known=known.with_proved(self.pairs, audit))
        new = Invariants(denial.task, self.pairs)
        both = known | new
        require(not any(_ways_out(new, known, both)), "a pair called a dead end may not be one")
        audit.passed("dead ends proved by induction from the goal", len(self.pairs.items))
        return replace(denial, known=both)


def _ways_out(new: Invariants, known: Invariants, both: Invariants) -> Iterator[int]:
    """The rivals that a literal may have beside it at a plan's end, or just before it turns false.

    If there are none, then no state of a plan has a new pair: take the last that has.
    """
    task = known.task
    false_at_end = known.false_given(task.goal.tolist())
    if false_at_end & as_set(task.goal.tolist()):
        return
    for lit, rivals in enumerate(new.rivals):
        yield 0 if false_at_end >> lit & 1 else rivals & ~false_at_end
    for before, may_set, after in known.transitions:
        if ending := [lit ^ 1 for lit in may_set if new.rivals[lit ^ 1]]:
            false_before, false_after = known.false_given(before), both.false_given(after)
            if false_before & as_set(before) or false_after & as_set(after):
                continue
            false_before |= false_after & ~as_set(lit ^ 1 for lit in may_set)
            for lit in ending:
                if not false_before >> lit & 1:
                    yield new.rivals[lit] & ~false_before & ~(1 << (lit ^ 1))
