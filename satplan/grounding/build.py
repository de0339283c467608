"""The task of the reachable instances, without what cannot change or cannot apply."""

from itertools import count

import numpy as np

from satplan import tuning
from satplan.grounding.facts import ALWAYS, NEVER, Facts, Names, Table
from satplan.grounding.instantiate import Instantiator, RawTask, take
from satplan.grounding.numbers import NumberFacts
from satplan.grounding.reachability import reachable_facts
from satplan.model.costs import cost_of, cost_terms, whole_costs
from satplan.model.expressions import Atom, Number, conjuncts, show
from satplan.model.schemas import Model
from satplan.model.world import World
from satplan.rows import Bools, Ints, Rows
from satplan.task import ConditionalEffects, Rules, Task


def reachable_instances(model: Model) -> Task:
    facts = Facts(model, reachable_facts(model))
    instantiator = Instantiator(model, facts)
    draft = instantiator.run()

    sizes = [len(rows) for _, rows in facts.groups]
    auxiliary = np.repeat([head.startswith("<") for head, _ in facts.groups], sizes)
    numeric = instantiator.numbers
    auxiliary[numeric.fluents] = False
    derived = auxiliary | np.repeat([head in model.strata for head, _ in facts.groups], sizes)
    auxiliary[numeric.negated] = False
    initial = np.zeros(facts.count, bool)
    initial[facts.initially_true] = initial[numeric.true_at_start()] = True
    draft = _prune(draft, initial, derived, auxiliary, numeric)
    derived[[condition.fact for condition in numeric.conditions.values()]] = True

    used = np.zeros(facts.count, bool)
    for literals in (_literals_read(draft), draft.effects.items, draft.conditional.literals):
        used[literals >> 1] = True
    used[NEVER] = used[list(numeric.changes)] = False
    marked, draft = draft, _without_markers(draft, used) if numeric.changes else draft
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
    task = Task(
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
    if model.is_numeric:
        from satplan.grounding.normal_form import with_numbers

        return with_numbers(task, model, numeric, marked, renamed, used)
    return task


def _without_markers(draft: RawTask, used: Bools) -> RawTask:
    return draft._replace(
        effects=draft.effects.where(used[draft.effects.items >> 1]),
        conditional=take(draft.conditional, np.flatnonzero(used[draft.conditional.literals >> 1])),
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
    if model.is_numeric or not model.has_metric or not groups:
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


def _prune(
    draft: RawTask, initial: Bools, derived: Bools, auxiliary: Bools, numeric: NumberFacts
) -> RawTask:
    """Keeps every plan and state. The arrays mark facts. Then only the goal can hold `NEVER`."""
    for rounds in count(1):
        draft = _tidy(draft)
        read = _literals_read(draft)
        constant, value = _constants(draft, initial, derived, numeric)
        shortcuts = _shortcuts(draft.rules, auxiliary & ~constant)
        replaced = constant.copy()
        replaced[[NEVER, *shortcuts]] = [False] + [True] * len(shortcuts)
        mentioned = (read, draft.effects.items, draft.conditional.literals)
        if not any(replaced[literals >> 1].any() for literals in mentioned):
            break
        if rounds >= tuning.PRUNING_ROUNDS and rounds * (len(read) + 50_000) > tuning.PRUNING_WORK:
            break
        draft = _substitute(draft, constant, value, shortcuts)
    return _without_unread_rules(draft, len(initial))


def _literals_read(draft: RawTask) -> Ints:
    tables = (draft.preconditions, draft.conditional.conditions, draft.goal, draft.rules.bodies)
    return np.concatenate([rows.items for rows in tables])


def _without_unread_rules(draft: RawTask, num_facts: int) -> RawTask:
    """Keep the rules that some action or goal depends on, in the order of their strata."""
    heads, bodies, strata = draft.rules
    if not len(heads):
        return draft
    feeds = Rows.grouped(heads[bodies.owners], bodies.items >> 1, num_facts).lists()
    needed = np.zeros(num_facts, bool)
    needed[_literals_read(draft._replace(rules=Rules())) >> 1] = True
    pending = np.flatnonzero(needed).tolist()
    seen = set(pending)
    while pending:
        fresh = set(feeds[pending.pop()]) - seen
        seen |= fresh
        pending += fresh
    needed[list(seen)] = True
    order = np.lexsort((heads, strata))
    return draft._replace(rules=take(draft.rules, order[needed[heads[order]]]))


def _tidy(draft: RawTask) -> RawTask:
    """Drop impossible actions, effects and rules, and put every row in its simplest form."""
    preconditions, possible = _conjunctions(draft.preconditions)
    effects, conditional = _resolve_conditions(draft, preconditions, possible)
    effects = effects.where(effects.items > ALWAYS).distinct()
    effects = effects.where(~_follows_its_opposite(effects))  # the add wins
    if conditional:
        owners, literals = conditional.actions, conditional.literals
        moot = _contains(effects, owners, literals) | _contains(effects, owners, literals & ~1)
        conditional = take(conditional, np.flatnonzero(~moot))
    actions = draft.actions
    if not possible.all():
        kept = np.flatnonzero(possible)
        actions = actions[kept]
        preconditions, effects = preconditions.take(kept), effects.take(kept)
        renumbered = np.cumsum(possible, dtype=np.int32) - 1
        conditional = conditional._replace(actions=renumbered[conditional.actions])
    bodies, possible = _conjunctions(draft.rules.bodies)
    rules = take(draft.rules._replace(bodies=bodies), np.flatnonzero(possible))
    goal = draft.goal.where(draft.goal.items != ALWAYS)
    return RawTask(actions, preconditions, effects, conditional, rules, goal)


def _resolve_conditions(
    draft: RawTask, preconditions: Rows, possible: Bools
) -> tuple[Rows, ConditionalEffects]:
    """An effect whose condition the precondition decides is unconditional, or goes."""
    actions, conditions, literals = draft.conditional
    if not len(actions):
        return draft.effects, draft.conditional
    conditions, live = _conjunctions(conditions)
    owners = actions[conditions.owners]
    live &= conditions.count_where(_contains(preconditions, owners, conditions.items ^ 1)) == 0
    live &= possible[actions] & (literals > ALWAYS)
    conditions = conditions.where(~_contains(preconditions, owners, conditions.items))
    sure = live & (conditions.sizes == 0)
    effects = draft.effects.beside(Rows.grouped(actions[sure], literals[sure], len(possible)))
    conditional = ConditionalEffects(actions, conditions, literals)
    return effects, take(conditional, np.flatnonzero(live & ~sure))


def _conjunctions(rows: Rows) -> tuple[Rows, Bools]:
    """The rows sorted and without repeats, and which of them can hold."""
    rows = rows.where(rows.items != ALWAYS).distinct()
    clashes = np.flatnonzero((rows.items == NEVER) | _follows_its_opposite(rows))
    possible = np.ones(rows.height, bool)
    possible[np.searchsorted(rows.starts, clashes, side="right") - 1] = False
    return rows, possible


def _follows_its_opposite(rows: Rows) -> Bools:
    """In sorted rows, the negative literals whose fact also occurs positively."""
    return ~rows.firsts_or(rows.items[1:] ^ 1 != rows.items[:-1])


def _contains(rows: Rows, owners: Ints, items: Ints) -> Bools:
    """Whether each item is in its owner's row. The rows are sorted."""
    keys = np.append(rows.owners.astype(np.int64) << 32 | rows.items, 2**62)
    sought = owners.astype(np.int64) << 32 | items
    found: Bools = keys[keys.searchsorted(sought)] == sought
    return found


def _constants(
    draft: RawTask, initial: Bools, derived: Bools, numeric: NumberFacts
) -> tuple[Bools, Bools]:
    """Which facts have one value in every state, and that value."""
    written = np.zeros(2 * len(initial), bool)
    written[draft.effects.items] = written[draft.conditional.literals] = True
    constant = ~np.where(initial, written[1::2], written[0::2])
    constant[draft.rules.heads] = constant[numeric.varying(written[0::2])] = False
    unconditional = draft.rules.heads[draft.rules.bodies.sizes == 0]
    value = initial & ~derived
    constant[unconditional] = value[unconditional] = True
    return constant, value


def _shortcuts(rules: Rules, candidates: Bools) -> dict[int, tuple[int, ...]]:
    """Auxiliary facts with one rule become its body; those with equal rules become one fact."""
    chosen = np.flatnonzero(candidates[rules.heads])
    heads, bodies, _ = take(rules, chosen[np.argsort(rules.strata[chosen], kind="stable")])
    cases: dict[int, set[tuple[int, ...]]] = {}
    for head, body in zip(heads.tolist(), bodies.lists(), strict=True):
        cases.setdefault(head, set()).add(tuple(body))
    shortcuts: dict[int, tuple[int, ...]] = {}
    first_with: dict[frozenset[tuple[int, ...]], int] = {}
    for head, own in cases.items():
        if len(own) == 1:
            shortcuts[head] = own.pop()
        elif (twin := first_with.setdefault(frozenset(own), head)) != head:
            shortcuts[head] = (2 * twin,)
    return shortcuts


def _substitute(
    draft: RawTask, constant: Bools, value: Bools, shortcuts: dict[int, tuple[int, ...]]
) -> RawTask:
    literals = np.arange(2 * len(constant), dtype=np.int32)
    decided = np.where(value.repeat(2) ^ (literals & 1), ALWAYS, NEVER)
    meaning = np.where(constant.repeat(2), decided, literals).astype(np.int32)
    singles = Rows.sized(np.ones_like(meaning), meaning)
    expansions = Rows.stacked(singles, Rows.of(shortcuts.values()))
    row_of = literals.copy()
    row_of[[2 * fact for fact in shortcuts]] = len(literals) + np.arange(len(shortcuts))

    def rewrite(rows: Rows) -> Rows:
        if not shortcuts:
            return rows.with_items(meaning[rows.items])
        pieces = expansions.take(row_of[rows.items])
        return Rows(pieces.starts[rows.starts], pieces.items)

    actions, conditions, written = draft.conditional
    return RawTask(
        draft.actions,
        rewrite(draft.preconditions),
        draft.effects.with_items(meaning[draft.effects.items]),
        ConditionalEffects(actions, rewrite(conditions), meaning[written]),
        draft.rules._replace(bodies=rewrite(draft.rules.bodies)),
        rewrite(draft.goal),
    )
