"""A blocks world as its author wrote it."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING

from satplan.errors import InputError, did_you_mean
from satplan.model.calls import join_call, split_call
from satplan.model.plans import Validation
from satplan.model.problem import Problem

if TYPE_CHECKING:
    from satplan.task import State, Task

TABLE = "table"

Fact = tuple[str, ...]
"""`("on", block, support)` or `("clear", block)`."""


@dataclass(eq=False)
class BlocksProblem(Problem):
    name: str
    supports: dict[str, str]
    """What each block is on at the start."""
    goal: list[Fact]

    kind = "blocks"

    def ground(self) -> "Task":
        from satplan.frontends.blocks.ground import ground

        return ground(self)

    def initial_facts(self) -> list[Fact]:
        blocks, covered = sorted(self.supports), set(self.supports.values())
        clear: list[Fact] = [("clear", block) for block in blocks if block not in covered]
        return [("on", block, self.supports[block]) for block in blocks] + clear

    def replay(self, plan: Sequence[str], starts: Sequence[Decimal] | None = None) -> Validation:
        steps = [join_call(split_call(action.lower())) for action in plan]
        state = set(self.initial_facts())
        deleted_by: dict[Fact, int] = {}
        for step, action in enumerate(steps, 1):
            try:
                _, block, source, target = split_call(self.resolve_action(action))
            except InputError as error:
                return Validation.bad_step(steps, step, error.cause)
            needs = [("on", block, source), ("clear", block), ("clear", target)]
            for fact in needs:
                if fact not in state and fact != ("clear", TABLE):
                    return Validation.blocked(steps, step, join_call(fact), deleted_by.get(fact))
            for fact in needs[0], needs[2]:
                state.discard(fact)
                deleted_by[fact] = step
            state |= {("on", block, target), ("clear", source)}
        unmet = [join_call(fact) for fact in self.goal if fact not in state]
        return Validation.finished(steps, len(steps), unmet)

    def resolve_action(self, text: str) -> str:
        name, *places = split_call(text.lower()) or [""]
        if name != "move":
            raise InputError(f"unknown action '{name}'; the only one is move(Block, From, To)")
        if len(places) != 3:
            raise InputError(f"move(Block, From, To) takes 3 arguments, not {len(places)}")
        for place in places:
            if place != TABLE and place not in self.supports:
                nearest = did_you_mean(place, [*self.supports, TABLE])
                raise InputError(f"unknown block '{place}'{nearest}")
        action = join_call([name, *places])
        if places[0] == TABLE:
            raise InputError(f"{action} is no move: the table stays where it is")
        if len(set(places)) < 3:
            raise InputError(f"{action} is no move: block, source and target must all differ")
        return action

    def describe_literal(self, lit: int) -> str:
        predicate, block, *rest = split_call(self.task.fact_names[lit >> 1])
        if predicate == "clear":
            return f"{'something' if lit & 1 else 'nothing'} is on {block}"
        support = "the table" if rest[0] == TABLE else rest[0]
        return f"{block} is {'not on' if lit & 1 else 'on'} {support}"

    def describe_state(self, state: "State") -> list[str]:
        return [fact for fact in super().describe_state(state) if fact.startswith("(on ")]
