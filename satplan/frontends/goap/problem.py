"""A GOAP problem as its author wrote it."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING

from satplan.errors import InputError, did_you_mean
from satplan.frontends.goap.model import Model, Operator, changed_by, unmet
from satplan.frontends.goap.values import Test, Value, show
from satplan.model.calls import join_call, split_call
from satplan.model.plans import Validation
from satplan.model.problem import Problem

if TYPE_CHECKING:
    from satplan.frontends.goap.ground import Grounding
    from satplan.task import State, Task


@dataclass(eq=False)
class GoapProblem(Problem):
    name: str
    model: Model
    initial: dict[str, Value]
    """Every variable has a value here."""
    goal: dict[str, Test]

    kind = "goap"

    def ground(self) -> "Task":
        return self._grounding.task

    def replay(self, plan: Sequence[str], starts: Sequence[Decimal] | None = None) -> Validation:
        steps = [join_call(split_call(action)) for action in plan]
        state, cost = dict(self.initial), Decimal(0)
        history: list[dict[str, Value]] = []  # the values that each step overwrote
        for step, action in enumerate(plan, 1):
            try:
                operator = self._operator(action)
            except InputError as error:
                return Validation.bad_step(steps, step, error.cause)
            steps[step - 1] = operator.call
            for name, test in unmet(self.model.needs(operator), state):
                held = [
                    i for i, old in enumerate(history, 1) if name in old and test.holds(old[name])
                ]
                return Validation.blocked(steps, step, test.describe(name), max(held, default=None))
            history.append({name: state[name] for name in operator.effects})
            state |= changed_by(operator, state)
            cost += operator.cost
        missing = [test.describe(name) for name, test in unmet(self.goal.items(), state)]
        exact = int(cost) if cost == int(cost) else cost.normalize()
        return Validation.finished(steps, exact, missing)

    def resolve_action(self, text: str) -> str:
        return self._operator(text).call

    def describe_literal(self, lit: int) -> str:
        return self._grounding.meanings[lit >> 1][lit & 1]

    def describe_state(self, state: "State") -> list[str]:
        """The true booleans, and the value of everything else."""
        described = []
        for name, field in sorted(self._grounding.fields.items()):
            value = field.decode(sum(1 << i for i in range(field.size) if field.first + i in state))
            if value is not False:
                described.append(f"{name} = {show(value)}")
        return described

    def _operator(self, text: str) -> Operator:
        words = split_call(text)
        if operator := self._by_call.get(join_call(words).casefold()):
            return operator
        name = " ".join(words)
        nearest = did_you_mean(name, (operator.name for operator in self.model.operators))
        raise InputError(f"unknown action '{name}'{nearest}")

    @cached_property
    def _by_call(self) -> dict[str, Operator]:
        return {operator.call.casefold(): operator for operator in self.model.operators}

    @cached_property
    def _grounding(self) -> "Grounding":
        from satplan.frontends.goap.ground import ground

        return ground(self.model, self.initial, self.goal)

    def __getstate__(self) -> dict[str, object]:
        """Without the task, so that unpickling needs no numpy."""
        return {key: getattr(self, key) for key in ("name", "model", "initial", "goal")}
