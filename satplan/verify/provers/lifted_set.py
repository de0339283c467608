"""Lists the states of a task that is not ground, breadth first. It suits only short plans."""

from itertools import islice
from math import prod

import numpy as np

from satplan import tuning
from satplan.errors import InternalError
from satplan.model import expressions as ex
from satplan.model.schemas import Model, Schema
from satplan.rows import Rows
from satplan.runtime.scheduler import Work
from satplan.verify.checker.lifted_set import LiftedSet, Limits, Node, Walker

_FALSE = "the answer cannot be certified, as it rules out a plan"


def list_states(model: Model, limits: Limits) -> Work[LiftedSet | None]:
    """None if that takes too many moves."""
    walker, room = Walker(model, limits), tuning.LIFTED_SET_MOVES
    if walker.is_plan(walker.start, 0):
        raise InternalError(_FALSE)
    if any(_blind_tries(model, schema) > room for schema in model.schemas.values()):
        return None if walker.may_go_on(walker.start, 0) else _listed(model, [], [])
    nodes: list[tuple[Node, ex.Number]] = [(walker.start, 0)]
    least, parents, moves = dict(nodes), [], []
    for parent, (node, spent) in enumerate(nodes):
        if spent > least[node] or not walker.may_go_on(node, spent):
            continue
        found = list(islice(walker.moves(node), room))
        if (room := room - len(found) - tuning.LIFTED_SET_STATE) <= 0:
            return None
        for schema, binding in found:
            after, cost = walker.after(node, schema, binding)
            if walker.is_plan(after, total := spent + cost):
                raise InternalError(_FALSE)
            if total < least.get(after, total + 1) and walker.may_go_on(after, total):
                least[after] = total
                nodes.append((after, total))
                parents.append(parent)
                moves.append([schema.name, *map(binding.__getitem__, schema.parameters)])
            yield
    return _listed(model, parents, moves)


def _listed(model: Model, parents: list[int], moves: list[list[str]]) -> LiftedSet:
    schemas, objects = (
        {name: at for at, name in enumerate(sorted(names))}
        for names in (model.schemas, model.objects)
    )
    rows = Rows.of([schemas[name], *map(objects.__getitem__, rest)] for name, *rest in moves)
    return LiftedSet(np.array(parents, np.int64), rows)


def _blind_tries(model: Model, schema: Schema) -> int:
    """The replay tries every object for a parameter that no true fact must name."""
    atoms = ex.Quantified(False, schema.parameters, schema.precondition).deciding_atoms()
    named = {t for a in atoms if a.positive and a.predicate not in model.strata for t in a.terms}
    free = (types for name, types in schema.parameters.items() if name not in named)
    return prod(len(model.members[types]) for types in free)
