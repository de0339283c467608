"""The states along a plan, and what is met of the goal in each. Nothing is ground or searched."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from satplan.frontends.load import Source, load_problem
from satplan.model import expressions as ex
from satplan.model.calls import show_value
from satplan.model.constraints import Phase, Tracker
from satplan.model.replay import bind_action
from satplan.model.schemas import Constraint
from satplan.model.world import Changes, World
from satplan.options import Query
from satplan.problem import Problem


class Change(NamedTuple):
    added: list[str]
    deleted: list[str]
    goals: list[int]
    """Those that were met and no longer are, or the reverse."""


@dataclass(frozen=True)
class Trace:
    start: list[str]
    """Of what actions can change. A model file's false booleans are listed too."""
    kind: str | None = None
    goal: list[tuple[str, bool]] | None = None
    """Its parts, then the constraints, each with whether the start meets it."""
    derived: frozenset[str] = frozenset()
    """Predicates whose facts are left out."""
    boards: list[list[str] | None] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)


def trace(
    sources: Sequence[Source],
    query: Query,
    legs: Sequence[Sequence[str]],
    report: Callable[[Trace], None],
) -> Trace:
    """The start, and the net change over each leg of a legal plan without durative actions."""
    problem = load_problem(sources).under(query)
    model, world = problem.model, World(problem.model)
    now: Changes = {(name, row): True for name in model.changing for row in model.init[name]}
    changing = model.kinds.keys() or model.assigned
    now |= {fluent: value for fluent, value in model.values.items() if fluent.function in changing}

    def board() -> list[str] | None:
        has_board = problem.notation.has_board
        return problem.notation.draw({f[0]: v for f, v in now.items()}) if has_board else None

    # Such a constraint is owing just while its part of the goal is false.
    parts = list(ex.conjuncts(model.goal))
    watched = [*(Constraint("sometime-after", ex.TRUE, part) for part in parts), *model.constraints]
    names = [*(_describe_goal(problem, part) for part in parts), *map(str, model.constraints)]
    tracker = Tracker(replace(model, constraints=watched))
    tracker.observe_all(world)
    met = _met(tracker)
    goal, derived = list(zip(names, met, strict=True)), frozenset(model.strata)
    report(Trace(start := _facts(problem, now), problem.kind, goal, derived, boards := [board()]))
    changes = []
    for leg in legs:
        old: Changes = {}
        for action in leg:
            after = world.changes(*bind_action(model, problem.notation, action))
            tracker.observe(world, overwritten := world.update(after))
            old = overwritten | old
            now |= after
        new = {fact: now[fact] for fact in old if now[fact] != old[fact]}
        was_met, met = met, _met(tracker)
        flipped = [i for i in range(len(met)) if met[i] != was_met[i]] if met != was_met else []
        deleted = _facts(problem, {fact: old[fact] for fact in new})
        changes.append(Change(_facts(problem, new), deleted, flipped))
        boards.append(board())
    return Trace(start, problem.kind, goal, derived, boards, changes)


def _met(tracker: Tracker) -> list[bool]:
    unmet = Phase.OWING, Phase.BROKEN
    return [phase not in unmet for phase in tracker.phases]


def _describe_goal(problem: Problem, part: ex.Formula) -> str:
    if isinstance(part, ex.Atom):
        return problem.notation.describe(ex.show(part._replace(positive=True), {}), part.positive)
    return ex.show(part, {})


def _facts(problem: Problem, values: Changes) -> list[str]:
    facts = []
    for fact, value in values.items():
        name = ex.show_expression(ex.Fluent(*fact), {})
        if problem.model.kinds:
            facts.append(f"{fact[0]} = {show_value(value)}")
        elif (
            value is True and ";" not in fact[0] and not name.startswith(problem.notation.unlisted)
        ):
            facts.append(name)
        elif type(value) is int or isinstance(value, Fraction):
            facts.append(f"(= {name} {ex.show_expression(value, {})})")
    return sorted(facts)
