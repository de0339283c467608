"""The steps of grounding by reachability in order, and the final numbering of facts."""

import numpy as np

from satplan.grounding.facts import NEVER, Facts, Table
from satplan.grounding.instantiate import Instantiator
from satplan.grounding.names import Names
from satplan.grounding.prune import literals_read, prune
from satplan.grounding.reachability import reachable_facts
from satplan.model.costs import cost_of, cost_terms, whole_costs
from satplan.model.expressions import Atom, Number, conjuncts, show
from satplan.model.schemas import Model
from satplan.model.world import World
from satplan.rows import Ints, Rows
from satplan.task import ConditionalEffects, Rules, Task


def reachable_instances(model: Model) -> Task:
    facts = Facts(model, reachable_facts(model))
    instantiator = Instantiator(model, facts)
    draft = instantiator.run()

    sizes = [len(rows) for _, rows in facts.groups]
    auxiliary = np.repeat([head.startswith("<") for head, _ in facts.groups], sizes)
    derived = auxiliary | np.repeat([head in model.strata for head, _ in facts.groups], sizes)
    initial = np.zeros(facts.count, bool)
    initial[facts.initially_true] = True
    draft = prune(draft, initial, derived, auxiliary)

    used = np.zeros(facts.count, bool)
    for literals in (literals_read(draft), draft.effects.items, draft.conditional.literals):
        used[literals >> 1] = True
    used[NEVER] = False
    goal, hopeless = _goal(model, draft.goal)
    fluents, others = np.flatnonzero(used & ~derived), np.flatnonzero(used & derived)
    num_fluents = len(fluents) + len(hopeless)
    numbers = np.zeros(facts.count, np.int32)
    numbers[fluents] = np.arange(len(fluents))
    numbers[others] = np.arange(len(others)) + num_fluents
    renamed: Ints = np.column_stack([2 * numbers, 2 * numbers + 1]).ravel()

    def rename(rows: Rows) -> Rows:
        return rows.with_items(renamed[rows.items])

    stuck = [2 * (len(fluents) + i) + value for i, value in enumerate(hopeless.values())]
    fact_groups = [
        *_select(facts.groups, fluents),
        *((name[1:-1], Table().values) for name in hopeless),
        *_select(facts.groups, others),
    ]
    action_groups = _select(instantiator.instances, draft.actions)
    costs, decimals = _costs(model, facts, action_groups)
    actions, conditions, written = draft.conditional
    heads, bodies, strata = draft.rules
    return Task(
        fact_names=Names(model.objects, fact_groups),
        action_names=Names(model.objects, action_groups),
        initial=np.array([*initial[fluents], *hopeless.values()], bool),
        goal=np.array([*dict.fromkeys(renamed[goal].tolist()), *stuck], np.int32),
        preconditions=rename(draft.preconditions),
        effects=rename(draft.effects),
        costs=costs,
        cost_decimals=decimals,
        conditional=ConditionalEffects(actions, rename(conditions), renamed[written]),
        rules=Rules(numbers[heads], rename(bodies), strata),
    )


def _goal(model: Model, rows: Rows) -> tuple[Ints, dict[str, bool]]:
    """The goal's literals, and the name and fixed value of a fluent for each hopeless conjunct."""
    parts = sorted(conjuncts(model.goal), key=lambda part: not isinstance(part, Atom))
    hopeless = {}
    for index in rows.owners[rows.items == NEVER].tolist():
        part = parts[index]
        if isinstance(part, Atom):
            hopeless[show(part._replace(positive=True), {})] = not part.positive
        else:
            hopeless[show(part, {})] = False
    return rows.items[rows.items != NEVER], hopeless


def _select(groups: list[tuple[str, Ints]], chosen: Ints) -> list[tuple[str, Ints]]:
    """The rows with the chosen numbers, which ascend and count through all the groups."""
    starts = np.cumsum([0, *(len(rows) for _, rows in groups)])
    cuts = np.searchsorted(chosen, starts).tolist()
    return [
        (head, rows if end - cut == len(rows) else rows[chosen[cut:end] - start])
        for (head, rows), start, cut, end in zip(groups, starts, cuts, cuts[1:], strict=False)
        if cut < end
    ]


def _costs(model: Model, facts: Facts, groups: list[tuple[str, Ints]]) -> tuple[Ints, int]:
    """Only actions that survive are priced, so values that no action needs may be missing."""
    if not model.has_metric or not groups:
        return np.ones(sum(len(rows) for _, rows in groups), np.int64), 0
    world = World(model)
    amounts: list[Number] = []
    positions = []
    for name, rows in groups:
        schema = model.schemas[name]
        terms = cost_terms(schema)
        columns = [i for i, parameter in enumerate(schema.parameters) if parameter in terms]
        firsts, which = facts.distinct(rows[:, columns])
        positions.append(which + len(amounts))
        for row in rows[firsts].tolist():
            binding = {p: model.objects[o] for p, o in zip(schema.parameters, row, strict=True)}
            amounts.append(cost_of(world, schema, binding))
    units, decimals = whole_costs(model, amounts)
    return np.array(units, np.int64)[np.concatenate(positions)], decimals
