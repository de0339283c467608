"""The steps of grounding in order, and the final numbering of facts."""

import numpy as np

from satplan.errors import InputError
from satplan.frontends.names import Names
from satplan.frontends.pddl.costs import Prices, as_written, cost_terms, decimals_of
from satplan.frontends.pddl.grounding.facts import NEVER, Facts, Table
from satplan.frontends.pddl.grounding.instantiate import Draft, Instantiator
from satplan.frontends.pddl.grounding.prune import literals_read, prune, take_rules
from satplan.frontends.pddl.grounding.reachability import reachable_facts
from satplan.frontends.pddl.model import Atom, Definition, Number, Schema, conjuncts, show
from satplan.rows import Bools, Ints, Rows
from satplan.task import MAX_ACTION_COST, ConditionalEffects, Rules, Task


def ground(definition: Definition) -> Task:
    facts = Facts(definition, reachable_facts(definition))
    instantiator = Instantiator(definition, facts)
    draft = instantiator.run()

    sizes = [len(rows) for _, rows in facts.groups]
    auxiliary = np.repeat([head.startswith("<") for head, _ in facts.groups], sizes)
    derived = auxiliary | np.repeat([head in definition.strata for head, _ in facts.groups], sizes)
    initial = np.zeros(facts.count, bool)
    initial[facts.initially_true] = True
    draft = _without_unread_rules(prune(draft, initial, derived, auxiliary), facts.count)

    used = np.zeros(facts.count, bool)
    for literals in (literals_read(draft), draft.effects.items, draft.conditional.literals):
        used[literals >> 1] = True
    used[NEVER] = False
    goal, hopeless = _goal(definition, draft.goal)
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
    action_groups = _select([(s.name, rows) for s, rows in instantiator.instances], draft.actions)
    costs, decimals = _costs(definition, facts, action_groups)
    actions, conditions, written = draft.conditional
    heads, bodies, strata = draft.rules
    return Task(
        fact_names=Names(definition.objects, fact_groups),
        action_names=Names(definition.objects, action_groups),
        initial=np.array([*initial[fluents], *hopeless.values()], bool),
        goal=np.array([*dict.fromkeys(renamed[goal].tolist()), *stuck], np.int32),
        preconditions=rename(draft.preconditions),
        effects=rename(draft.effects),
        costs=costs,
        cost_decimals=decimals,
        conditional=ConditionalEffects(actions, rename(conditions), renamed[written]),
        rules=Rules(numbers[heads], rename(bodies), strata),
    )


def _without_unread_rules(draft: Draft, num_facts: int) -> Draft:
    """Keep the rules that some action or goal depends on, in the order of their strata."""
    heads, bodies, strata = draft.rules
    if not len(heads):
        return draft
    feeds = Rows.grouped(heads[bodies.owners], bodies.items >> 1, num_facts).lists()
    needed: Bools = np.zeros(num_facts, bool)
    needed[literals_read(draft._replace(rules=Rules())) >> 1] = True
    pending = np.flatnonzero(needed).tolist()
    seen = set(pending)
    while pending:
        fresh = set(feeds[pending.pop()]) - seen
        seen |= fresh
        pending += fresh
    needed[list(seen)] = True
    order = np.lexsort((heads, strata))
    return draft._replace(rules=take_rules(draft.rules, order[needed[heads[order]]]))


def _goal(definition: Definition, rows: Rows) -> tuple[Ints, dict[str, bool]]:
    """The goal's literals, and the name and fixed value of a fluent for each hopeless conjunct."""
    parts = sorted(conjuncts(definition.goal), key=lambda part: not isinstance(part, Atom))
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


def _costs(
    definition: Definition, facts: Facts, groups: list[tuple[str, Ints]]
) -> tuple[Ints, int]:
    """Only actions that survive are priced, so values that no action needs may be missing."""
    if not definition.has_metric or not groups:
        return np.ones(sum(len(rows) for _, rows in groups), np.int64), 0
    prices = Prices(definition)
    amounts: list[Number] = []
    positions = []
    for name, rows in groups:
        schema: Schema = definition.schemas[name]
        terms = cost_terms(schema)
        columns = [i for i, parameter in enumerate(schema.parameters) if parameter in terms]
        firsts, which = facts.distinct(rows[:, columns])
        positions.append(which + len(amounts))
        for row in rows[firsts].tolist():
            objects = map(definition.objects.__getitem__, row)
            amounts.append(prices.of(schema, dict(zip(schema.parameters, objects, strict=True))))
    decimals = max(map(decimals_of, set(amounts)))
    if max(amounts) * 10**decimals > MAX_ACTION_COST:
        cause = (
            f"an action costs {as_written(max(amounts))}, and costs have {decimals} decimals; "
            f"with the point removed, a cost may be at most {MAX_ACTION_COST:,}"
        )
        raise InputError(cause, definition.path, definition.init_line)
    units = np.array([int(amount * 10**decimals) for amount in amounts], np.int64)
    return units[np.concatenate(positions)], decimals
