"""Projections of a task onto patterns (sets of variables), as explicit transition graphs.

All projections live in one pool of flat arrays. States and labels are numbered across the pool.
A label stands for the actions that act alike on a pattern; actions that cannot change it have none.
The state of a pattern's values is their mixed-radix number, with the first variable lowest.
"""

from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.rows import Bools, Ints
from satplan.runtime.native import Kernel, fill, jitable, reserve
from satplan.search.heuristics.variables import Variables, may_coexist

MAX_PATTERNS = 4_000
MAX_PATTERN_SIZE = 24
MAX_STATES = 3_000_000
MAX_TRANSITIONS = 24_000_000
MAX_USES = 12_000_000
"""Of the whole pool. They hold it to some hundreds of megabytes, and its indices to 32 bits."""

IMPOSSIBLE, ORDINARY, GOAL = 0, 1, 2
"""Kinds of abstract state. One that breaks a mutex, or is never reached, is impossible."""


class Pool(NamedTuple):
    size: Ints
    """One item: how many projections are kept. A candidate is built just after them."""
    state_starts: Ints
    label_starts: Ints
    use_starts: Ints
    """These three are by projection."""
    kinds: Ints
    arrivals: Ints
    """By state: where its incoming transitions start."""
    sources: Ints
    labels: Ints
    """These two are by transition. Self-loops are not stored."""
    has_loop: Bools
    """By label."""
    use_actions: Ints
    use_labels: Ints
    """Pairs of an action and its label."""


class Draft(NamedTuple):
    """The pattern to project onto, and scratch."""

    pattern: Ints
    """Its size, then its variables."""
    strides: Ints
    digits: Ints
    label_of: Ints
    table: Ints
    examples: Ints
    """By label of the candidate: one of its actions."""
    edges: Ints
    """Quadruples: source, target, label, and the source's previous edge."""
    last_edge: Ints
    stack: Ints


def new_pool() -> Pool:
    def ints(size: int) -> Ints:
        return reserve(size + 2, np.int32)

    return Pool(
        size=ints(0),
        state_starts=ints(MAX_PATTERNS),
        label_starts=ints(MAX_PATTERNS),
        use_starts=ints(MAX_PATTERNS),
        kinds=reserve(MAX_STATES, np.int8),
        arrivals=ints(MAX_STATES),
        sources=ints(MAX_TRANSITIONS),
        labels=ints(MAX_TRANSITIONS),
        has_loop=reserve(MAX_USES, bool),
        use_actions=ints(MAX_USES),
        use_labels=ints(MAX_USES),
    )


def new_draft(num_actions: int) -> Draft:
    return Draft(
        pattern=np.zeros(MAX_PATTERN_SIZE + 1, np.int32),
        strides=np.zeros(MAX_PATTERN_SIZE + 2, np.int64),
        digits=np.zeros(MAX_PATTERN_SIZE + 1, np.int64),
        label_of=np.full(num_actions, -1, np.int32),
        table=np.zeros(2 << num_actions.bit_length(), np.int32),
        examples=np.zeros(num_actions, np.int32),
        edges=reserve(4 * tuning.PATTERN_TRANSITIONS, np.int32),
        last_edge=reserve(tuning.PATTERN_STATES, np.int32),
        stack=reserve(tuning.PATTERN_STATES, np.int32),
    )


@Kernel
def project(variables: Variables, pool: Pool, draft: Draft) -> int:
    """Build the candidate for `draft.pattern`. Returns its transitions, or -1 if too large."""
    index, size = pool.size[0], draft.pattern[0]
    draft.strides[1] = 1
    for k in range(1, size + 1):
        draft.strides[k + 1] = draft.strides[k] * len(variables.values.row(draft.pattern[k]))
        if draft.strides[k + 1] > len(draft.stack):
            return -1
    base, states = pool.state_starts[index], draft.strides[size + 1]
    no_room = base + states > MAX_STATES or pool.use_starts[index] + len(draft.label_of) > MAX_USES
    if no_room or index == MAX_PATTERNS:
        return -1
    pool.state_starts[index + 1] = base + states
    _classify_states(variables, pool, draft, base, states)
    _assign_labels(variables, pool, draft)
    edges = 0
    for label in range(pool.label_starts[index], pool.label_starts[index + 1]):
        edges = _add_edges(variables, pool, draft, label, edges)
        if edges < 0:
            return -1
    if pool.arrivals[base] + edges > MAX_TRANSITIONS:
        return -1
    _drop_unreached(variables, pool, draft, base, states)
    store_by_target(pool, draft, base, states, edges)
    return edges


@jitable
def _classify_states(
    variables: Variables, pool: Pool, draft: Draft, base: int, states: int
) -> None:
    values, size, digits = variables.values, draft.pattern[0], draft.digits
    for k in range(1, size + 1):
        digits[k] = values.starts[draft.pattern[k]]
    for state in range(states):
        kind = GOAL
        for k in range(1, size + 1):
            if kind == GOAL and not variables.is_goal[digits[k]]:
                kind = ORDINARY
            for other in range(1, k + 1):
                if not may_coexist(variables, values.items[digits[k]], values.items[digits[other]]):
                    kind = IMPOSSIBLE
        pool.kinds[base + state] = kind
        draft.last_edge[state] = -1
        for k in range(1, size + 1):
            digits[k] += 1
            if digits[k] < values.starts[draft.pattern[k] + 1]:
                break
            digits[k] = values.starts[draft.pattern[k]]


@jitable
def _class_of(variables: Variables, draft: Draft, k: int, action: int) -> int:
    return int(variables.classes[variables.slot[draft.pattern[k]] + action])


@jitable
def _assign_labels(variables: Variables, pool: Pool, draft: Draft) -> None:
    index, size, changed_by = pool.size[0], draft.pattern[0], variables.changed_by
    first_use = uses = pool.use_starts[index]
    for variable in draft.pattern[1 : size + 1]:
        for action in changed_by.row(variable):
            if draft.label_of[action] < 0:
                draft.label_of[action] = 0
                pool.use_actions[uses] = action
                uses += 1
    pool.use_starts[index + 1] = uses
    slots = 1
    while slots < 2 * (uses - first_use):
        slots *= 2
    fill(draft.table[:slots], -1)
    labels = 0
    for use in range(first_use, uses):
        action = pool.use_actions[use]
        draft.label_of[action] = -1
        digest = 0
        for k in range(1, size + 1):
            digest = (digest + _class_of(variables, draft, k, action)) * 0x2545F491 & 0x7FFFFFFF
        slot = (digest >> 7) & (slots - 1)
        while draft.table[slot] >= 0:
            example, k = draft.examples[draft.table[slot]], 1
            while k <= size and _class_of(variables, draft, k, example) == _class_of(
                variables, draft, k, action
            ):
                k += 1
            if k > size:
                break
            slot = (slot + 1) & (slots - 1)
        if draft.table[slot] < 0:
            draft.table[slot] = labels
            draft.examples[labels] = action
            labels += 1
        pool.use_labels[use] = pool.label_starts[index] + draft.table[slot]
    pool.label_starts[index + 1] = pool.label_starts[index] + labels


@jitable
def _add_edges(variables: Variables, pool: Pool, draft: Draft, label: int, edges: int) -> int:
    """Append every combination of the label's moves on the pattern's variables."""
    index, size, digits, moves = pool.size[0], draft.pattern[0], draft.digits, variables.moves
    base = pool.state_starts[index]
    action = draft.examples[label - pool.label_starts[index]]
    pool.has_loop[label] = False
    is_guarded = False
    for k in range(1, size + 1):
        kind = _class_of(variables, draft, k, action)
        digits[k] = variables.move_starts[kind]
        if digits[k] == variables.move_starts[kind + 1]:
            return edges
        for at in range(digits[k], variables.move_starts[kind + 1], 3):
            is_guarded |= moves[at + 2] >= 0
    k = 0
    while k <= size:
        source = target = 0
        for k in range(1, size + 1):
            source += draft.strides[k] * moves[digits[k]]
            target += draft.strides[k] * moves[digits[k] + 1]
        is_possible = pool.kinds[base + source] and pool.kinds[base + target]
        if is_possible and (not is_guarded or _guards_allow(variables, draft)):
            if source == target:
                pool.has_loop[label] = True
            elif 4 * edges == len(draft.edges):
                return -1
            else:
                draft.edges[4 * edges] = source
                draft.edges[4 * edges + 1] = target
                draft.edges[4 * edges + 2] = label
                draft.edges[4 * edges + 3] = draft.last_edge[source]
                draft.last_edge[source] = edges
                edges += 1
        k = 1
        while k <= size:
            kind = _class_of(variables, draft, k, action)
            digits[k] += 3
            if digits[k] < variables.move_starts[kind + 1]:
                break
            digits[k] = variables.move_starts[kind]
            k += 1
    return edges


@jitable
def _guards_allow(variables: Variables, draft: Draft) -> bool:
    """Whether no variable of the pattern contradicts a literal that a conditional move needs."""
    values, size = variables.values, draft.pattern[0]
    for k in range(1, size + 1):
        guard = variables.moves[draft.digits[k] + 2]
        for other in range(1, size + 1 if guard >= 0 else 0):
            current = variables.moves[draft.digits[other]]
            for value, fluent in enumerate(values.row(draft.pattern[other])):
                if fluent == guard >> 1 and (value == current) == guard & 1:
                    return False
    return True


@jitable
def _drop_unreached(variables: Variables, pool: Pool, draft: Draft, base: int, states: int) -> None:
    """A reached state's kind is negated until the end."""
    start = 0
    for k in range(1, draft.pattern[0] + 1):
        start += draft.strides[k] * variables.start[draft.pattern[k]]
    draft.stack[0] = start
    pool.kinds[base + start] *= -1
    pending = 1
    while pending:
        pending -= 1
        edge = draft.last_edge[draft.stack[pending]]
        while edge >= 0:
            target = draft.edges[4 * edge + 1]
            if pool.kinds[base + target] > 0:
                pool.kinds[base + target] *= -1
                draft.stack[pending] = target
                pending += 1
            edge = draft.edges[4 * edge + 3]
    for state in range(base, base + states):
        pool.kinds[state] = max(IMPOSSIBLE, -pool.kinds[state])


@jitable
def store_by_target(pool: Pool, draft: Draft, base: int, states: int, edges: int) -> None:
    cursor = draft.last_edge
    fill(cursor[:states], 0)
    for edge in range(edges):
        cursor[draft.edges[4 * edge + 1]] += pool.kinds[base + draft.edges[4 * edge]] != IMPOSSIBLE
    for state in range(states):
        pool.arrivals[base + state + 1] = pool.arrivals[base + state] + cursor[state]
        cursor[state] = pool.arrivals[base + state]
    for edge in range(edges):
        source, target = base + draft.edges[4 * edge], draft.edges[4 * edge + 1]
        if pool.kinds[source] != IMPOSSIBLE:
            pool.sources[cursor[target]] = source
            pool.labels[cursor[target]] = draft.edges[4 * edge + 2]
            cursor[target] += 1
