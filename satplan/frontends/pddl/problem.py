"""A PDDL problem as its author wrote it."""

from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from satplan.errors import InputError
from satplan.frontends.pddl.model import Definition, atoms_in, conjuncts, show
from satplan.frontends.pddl.replay import Replayer, bind_action, replay
from satplan.model.calls import join_call
from satplan.model.plans import Validation
from satplan.model.problem import Problem

if TYPE_CHECKING:
    from satplan.task import Task

_MAX_PARTS_SHOWN = 8


class PddlProblem(Problem):
    kind = "pddl"

    def __init__(self, definition: Definition) -> None:
        self.name, self.definition = definition.name, definition

    def ground(self) -> "Task":
        from satplan.frontends.pddl.grounding.build import ground

        return ground(self.definition)

    def replay(self, plan: Sequence[str], starts: Sequence[Decimal] | None = None) -> Validation:
        try:
            return replay(self.definition, plan)
        except RecursionError:
            cause = "conditions and derived predicates are nested too deeply to evaluate"
            raise InputError(cause, self.definition.path) from None

    def replayer(self) -> Replayer:
        return Replayer(self.definition)

    def resolve_action(self, text: str) -> str:
        schema, binding = bind_action(self.definition, text)
        return join_call([schema.name, *binding.values()])

    def static_preconditions(self, action: str) -> list[str]:
        """The action's preconditions that no action can change, which `task` leaves out."""
        schema, binding = bind_action(self.definition, action)
        changing = self.definition.changing
        return [
            show(part, binding)
            for part in conjuncts(schema.precondition)
            if not any(atom.predicate in changing for atom in atoms_in(part))
        ]

    def describe_literal(self, lit: int) -> str:
        return self._describe(lit, depth=2)

    def _describe(self, lit: int, depth: int) -> str:
        """An auxiliary fact is shown as the disjunction that it stands for."""
        if not self.task.fact_names[lit >> 1].startswith("<"):
            return super().describe_literal(lit)
        if not depth:
            return "(or ...)"
        heads, bodies, _ = self.task.rules
        cases = [
            _abridged(
                "and", [self._describe(part, depth - 1) for part in bodies.row(rule).tolist()]
            )
            for rule in (heads == lit >> 1).nonzero()[0][: _MAX_PARTS_SHOWN + 1]
        ]
        return f"(not {_abridged('or', cases)})" if lit & 1 else _abridged("or", cases)


def _abridged(keyword: str, parts: list[str]) -> str:
    shown = parts[:_MAX_PARTS_SHOWN] + ["..."] * (len(parts) > _MAX_PARTS_SHOWN)
    return shown[0] if len(shown) == 1 else join_call([keyword, *shown])
