"""A closed set of states for a task that is not ground. The replay's own code makes each move.

Take a plan within the bounds. By induction, each of its states but the last is listed, at the same
length and with no more spent. Its last move then leads from a listed state to a goal.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from satplan.model import expressions as ex
from satplan.model.costs import cost_of
from satplan.model.schemas import Model, Schema
from satplan.model.world import Binding, World
from satplan.rows import Ints, Rows
from satplan.task.features import Feature
from satplan.verify.checker.audit import Audit, Rejected, require, require_within
from satplan.verify.checker.denial import Denial


class Limits(NamedTuple):
    min_length: int
    max_length: int | None
    below_cost: ex.Number | None


class Node(NamedTuple):
    flipped: frozenset[ex.Fact]
    """The facts that differ from the start."""
    length: int


class Walker:
    """One world, which is moved from node to node."""

    def __init__(self, model: Model, limits: Limits) -> None:
        is_plain = not (model.kinds or model.is_numeric or model.is_temporal or model.constraints)
        require(is_plain, "a lifted set supports only predicates and action costs")
        self.model, self.limits, self._world = model, limits, World(model)
        self.start = self._here = Node(frozenset(), 0)
        self._true_at_start = set(self._world.facts())
        self._cheapest = min(map(self._least_cost, model.schemas.values()), default=0)

    def _least_cost(self, schema: Schema) -> ex.Number:
        if not self.model.has_metric:
            return 1
        costs = [(each, cost) for each in schema.effects for cost in each.costs]
        fixed = [c for e, c in costs if isinstance(c, int | Fraction) and e[:2] == ({}, ex.TRUE)]
        return sum(fixed) if len(fixed) == len(costs) else 0

    def _at(self, node: Node) -> World:
        differing = self._here.flipped ^ node.flipped
        self._world.update(
            {f: (f in self._true_at_start) != (f in node.flipped) for f in differing}
        )
        self._here = node
        return self._world

    def moves(self, node: Node) -> Iterator[tuple[Schema, Binding]]:
        """Nothing else may be asked until they are all out."""
        for schema in self.model.schemas.values():
            applies = ex.Quantified(False, schema.parameters, schema.precondition)
            yield from ((schema, each) for each in self._at(node).deciding_instances(applies, {}))

    def allows(self, node: Node, schema: Schema, binding: Binding) -> bool:
        members = self.model.members
        is_typed = all(binding[name] in members[types] for name, types in schema.parameters.items())
        return is_typed and self._at(node).allows(schema, binding)

    def after(self, node: Node, schema: Schema, binding: Binding) -> tuple[Node, ex.Number]:
        """With the move's cost."""
        changes = (world := self._at(node)).changes(schema, binding)
        flipped = [
            fact for fact, value in changes.items() if value != (fact in self._true_at_start)
        ]
        after = Node(node.flipped.difference(changes).union(flipped), node.length + 1)
        return after, cost_of(world, schema, binding)

    def is_plan(self, node: Node, spent: ex.Number) -> bool:
        fits = self._fits(node.length, spent) and node.length >= self.limits.min_length
        return fits and self._at(node).holds(self.model.goal, {})

    def may_go_on(self, node: Node, spent: ex.Number) -> bool:
        return self._fits(node.length + 1, spent + max(self._cheapest, 0))

    def _fits(self, length: int, spent: ex.Number) -> bool:
        _, longest, below = self.limits
        return (longest is None or length <= longest) and (below is None or spent < below)


class LiftedSet(NamedTuple):
    parents: Ints
    moves: Rows
    """Move i leads from node `parents[i]` to node i + 1. It is a schema and its objects, each
    numbered in the order of their names."""

    @property
    def supports(self) -> Feature:
        return Feature.NONE

    def verify(self, denial: Denial, audit: Audit) -> None:
        raise Rejected("a lifted set is no proof about a ground task")

    def verify_lifted(self, model: Model, limits: Limits, audit: Audit) -> None:
        walker, schemas, objects = (
            Walker(model, limits),
            sorted(model.schemas),
            sorted(model.objects),
        )
        require(len(self.parents) == self.moves.height, "parents and actions do not pair up")
        require_within(self.parents, 0, len(self.parents), "a parent")
        listed: list[tuple[Node, ex.Number]] = [(walker.start, 0)]
        for parent, move in zip(self.parents.tolist(), self.moves.lists(), strict=True):
            require(parent < len(listed), "a parent comes after its child")
            require(move and move[0] < len(schemas), "an action is out of range")
            schema = model.schemas[schemas[move[0]]]
            is_whole = len(move) == 1 + len(schema.parameters)
            require(is_whole and all(o < len(objects) for o in move[1:]), "an action is malformed")
            binding = dict(zip(schema.parameters, [objects[o] for o in move[1:]], strict=True))
            # Any nodes would do as members, but only a legal move is sure to have a cost.
            require(walker.allows(listed[parent][0], schema, binding), "an action does not apply")
            node, cost = walker.after(listed[parent][0], schema, binding)
            listed.append((node, listed[parent][1] + cost))

        members, count = dict(sorted(listed, key=lambda entry: -entry[1])), 0
        require(not walker.is_plan(walker.start, 0), "the start is a goal")
        for node, spent in members.items():
            for action in list(walker.moves(node)) if walker.may_go_on(node, spent) else ():
                after, cost = walker.after(node, *action)
                require(not walker.is_plan(after, spent + cost), "a move reaches the goal")
                is_listed = members.get(after, spent + cost + 1) <= spent + cost
                is_covered = is_listed or not walker.may_go_on(after, spent + cost)
                require(is_covered, "a plan may leave the set of states")
                count += 1
        audit.passed("states, the start among them, from which a plan might go on", len(members))
        audit.passed("moves that reach no goal, and stay in the set or use up a bound", count)
