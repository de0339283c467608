"""A plan as someone wrote it, and what its replay shows."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from satplan.results import Cost, Status


class WrittenPlan(NamedTuple):
    actions: list[str]
    """Each as `(name argument ...)`, in the order in which they start."""
    starts: list[Decimal] | None = None
    """The time of each action, if the plan gives times. Actions at one time are simultaneous."""


@dataclass(frozen=True)
class Validation:
    valid: bool | None
    """None only if a limit came before the replay ended; `status` is then `unknown`."""
    plan: list[str] = field(default_factory=list)
    length: int = 0
    cost: Cost | None = None
    """Known once every step is legal, even if the goal is then unmet."""
    failed_step: int | None = None
    """The first step that cannot be taken, counted from 1."""
    reason: str | None = None
    """Why the plan is invalid, as a sentence without its full stop."""
    condition: str | None = None
    """The precondition that is false at `failed_step`."""
    caused_by: int | None = None
    """The earlier step that made `condition` false; None if it has been false from the start."""
    unmet_goals: list[str] = field(default_factory=list)
    best_status: Status | None = None
    """With `optimal=True`: how the search for the best plan ended."""
    optimal: bool | None = None
    """If asked and settled: whether no plan is cheaper."""
    best_cost: Cost | None = None
    """The cost of the cheapest plan known; the optimum if `best_status` is `optimal`."""
    best_plan: list[str] | None = None
    lower_bound: Cost | None = None
    gap: Cost | None = None
    """`cost` minus `best_cost`."""
    message: str | None = None
    """The limit that stopped the replay, or the search for the best plan."""
    status: Status | None = None
