"""What a front end hands over: a problem as its author wrote it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from satplan.model.plans import Validation
    from satplan.results import Cost
    from satplan.task import State, Task


class Problem(ABC):
    """A problem that has been read and checked. It pickles, so that workers can take it."""

    kind: str
    """`pddl`, `blocks` or `goap`."""
    name: str

    @cached_property
    def task(self) -> "Task":
        return self.ground()

    @abstractmethod
    def ground(self) -> "Task":
        """Keep every action that may ever apply and every fluent that may ever change.

        Dropping even an idle action would change counts and exact lengths. The numbering is the
        same on every run, because certificates refer to it.
        """

    @abstractmethod
    def replay(self, plan: Sequence[str], starts: Sequence[Decimal] | None = None) -> "Validation":
        """Run actions such as `(move e d table)` on the problem as written, without `task`."""

    @abstractmethod
    def resolve_action(self, text: str) -> str:
        """The name in `task` of an action that a user typed; `InputError` if there is none.

        A well-formed action that can never apply is no error, though `task` may lack it.
        """

    def replayer(self) -> "Callable[[Sequence[str]], Cost | None]":
        """For many plans with names from `task`: a function that gives the cost of a valid one."""
        return lambda plan: replayed.cost if (replayed := self.replay(plan)).valid else None

    def static_preconditions(self, action: str) -> list[str]:
        """The action's preconditions that no action can change, if `task` leaves them out."""
        return []

    def describe_literal(self, lit: int) -> str:
        """A literal of `task` in the author's terms."""
        name = self.task.fact_names[lit >> 1]
        return f"(not {name})" if lit & 1 else name

    def describe_state(self, state: "State") -> list[str]:
        """The facts that a person would list for a state of `task`."""
        names = self.task.fact_names
        return sorted(names[fact] for fact in state if not names[fact].startswith("<"))
