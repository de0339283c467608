"""The checker's own clauses, and their text for outside checkers such as drat-trim.

Soundness needs only that every plan within the bounds gives them a model.
Literals are numbered as in a task: `2 * variable`, plus one if negated. The numbering and the
order of the clauses belong to the file format.
"""

from collections import defaultdict
from itertools import cycle, pairwise

import numpy as np

from satplan.rows import Ints, Rows
from satplan.task import Task
from satplan.verify.checker.audit import Rejected, require, require_within
from satplan.verify.checker.bounds import MAX_BUDGET, Bounds
from satplan.verify.checker.invariants import Invariants
from satplan.verify.checker.steps import footprints

MAX_HORIZON = 1000
MAX_LITERALS = 10**8


def horizon(bounds: Bounds) -> int:
    """Parallel steps if they are bounded, else moves."""
    layers = bounds.max_length if bounds.max_steps is None else bounds.max_steps
    if layers is None:
        raise Rejected("a refutation needs a bound on the number of moves or steps")
    require(layers <= MAX_HORIZON, f"a refutation spans at most {MAX_HORIZON} moves")
    return max(layers, 0)


class Clauses:
    """Clauses by the array."""

    def __init__(self, max_literals: int) -> None:
        self.num_variables = 0
        self.parts: list[Rows] = []
        self._room = max_literals

    def fresh(self, count: int) -> Ints:
        self.num_variables += count
        require(2 * self.num_variables < 2**31, "the formula is too large for 32-bit literals")
        return 2 * np.arange(self.num_variables - count, self.num_variables)

    def add(self, clauses: Rows) -> None:
        self._room -= len(clauses.items)
        require(self._room >= 0, "the formula is too large")
        self.parts.append(clauses)

    def hold(self, literals: Ints) -> None:
        self.add(_singles(literals))

    def imply(self, causes: Ints, results: Ints) -> None:
        pairs = np.column_stack([causes ^ 1, results])
        self.add(Rows.sized(np.full(len(pairs), 2), pairs.ravel()))

    def imply_any(self, causes: Ints, options: Rows) -> None:
        self.add(_prefixed(causes ^ 1, options))

    def conjunctions(self, parts: Rows) -> Ints:
        """For each row, a new literal that is true just when all of the row is."""
        wholes = self.fresh(parts.height)
        self.imply(wholes[parts.owners], parts.items)
        self.imply_any(wholes ^ 1, parts.with_items(parts.items ^ 1))
        return wholes

    def exclude_later(self, firsts: Rows, seconds: Rows) -> None:
        """Row by row, no literal of `firsts` holds beside a higher one of `seconds`."""
        keys = np.sort(firsts.owners.astype(np.int64) << 32 | firsts.items)
        so_far = self.fresh(len(keys))  # this or a lower one of its row of `firsts` holds
        self.imply(keys & 0xFFFFFFFF, so_far)
        same_row = keys[:-1] >> 32 == keys[1:] >> 32
        self.imply(so_far[:-1][same_row], so_far[1:][same_row])
        below = np.searchsorted(keys, seconds.owners.astype(np.int64) << 32 | seconds.items) - 1
        has_lower = below >= firsts.starts[seconds.owners]
        self.imply(so_far[below[has_lower]], seconds.items[has_lower] ^ 1)

    def limit_sum(self, choices: list[dict[int, int]], least: int, most: int) -> None:
        """Each choice maps literals, of which at most one holds, to the amounts that they add."""
        totals = {0: int(self.fresh(1)[0])}
        self.hold(np.array([totals[0]]))
        for choice in choices:
            require(len(totals) * len(choice) <= self._room // 30, "the formula is too large")
            following: dict[int, int] = defaultdict(lambda: int(self.fresh(1)[0]))
            clauses = []
            for total, reached in totals.items():
                # Under an upper bound alone, a total that is too low may be carried along.
                clauses.append([reached ^ 1, following[total], *(choice if least else ())])
                for lit, amount in choice.items():
                    onward = [following[total + amount]] if total + amount <= most else []
                    clauses.append([reached ^ 1, lit ^ 1, *onward])
            self.add(Rows.of(clauses))
            totals = following
        self.add(Rows.of([reached ^ 1] for total, reached in totals.items() if total < least))


class PlanFormula(Clauses):
    def __init__(
        self,
        task: Task,
        bounds: Bounds,
        invariants: Invariants,
        loops: Rows,
        max_literals: int = MAX_LITERALS,
    ) -> None:
        super().__init__(max_literals)
        require_within(loops.items, task.num_fluents, task.num_facts, "a fact of a loop")
        self.task = task
        loops = Rows.stacked(_singles(np.arange(task.num_fluents, task.num_facts)), loops)
        pairs, supports = invariants.exclusions, _outside_rules(task, loops)
        self.states = [self._state(pairs, loops, supports) for _ in range(horizon(bounds) + 1)]
        """A task's literal, plus one of these offsets, is that literal in that state."""
        effects = _effect_tables(task)
        self.moves = [self._transition(now, then, *effects) for now, then in pairwise(self.states)]
        """For each layer, the literal of each action."""

        self.hold(self.states[0] + 2 * np.arange(task.num_fluents) + ~task.initial)
        self.hold(self.states[-1] + task.goal)
        if bounds.are_contradictory:
            self.add(Rows.of([[]]))
        elif bounds.max_steps is None:
            self._in_sequence(bounds)
        else:
            self._in_parallel(bounds)
        self.clauses = Rows.stacked(*self.parts)
        self.parts.clear()

    def _state(self, pairs: Rows, loops: Rows, supports: Rows) -> int:
        state = 2 * self.num_variables
        self.fresh(self.task.num_facts)
        self.imply(state + pairs.owners, state + (pairs.items ^ 1))
        if loops.height:
            rules = self.task.rules
            bodies = self.conjunctions(_shifted(rules.bodies, state))
            self.imply(bodies, state + 2 * rules.heads)
            supported = self.fresh(loops.height)
            self.imply(state + 2 * loops.items, supported[loops.owners])
            self.imply_any(supported, supports.with_items(bodies[supports.items]))
        return state

    def _transition(self, now: int, then: int, literals: Ints, adds: Rows, setters: Rows) -> Ints:
        task, conditional = self.task, self.task.conditional
        moves = self.fresh(task.num_actions)
        self.imply(moves[task.preconditions.owners], now + task.preconditions.items)
        firing = _prefixed(moves[conditional.actions], _shifted(conditional.conditions, now))
        fired = np.concatenate([moves[task.effects.owners], self.conjunctions(firing)])

        # An effect takes hold, unless it is a delete and its action also adds the fluent.
        self.imply_any(fired, _prefixed(then + literals, adds.with_items(fired[adds.items])))

        # A literal holds only if it held before or an effect set it.
        every, causes = np.arange(2 * task.num_fluents), setters.with_items(fired[setters.items])
        self.imply_any(then + every, _prefixed(now + every, causes))
        return moves

    def _in_sequence(self, bounds: Bounds) -> None:
        """One action a layer. A shorter plan leaves the last layers empty."""
        busy = self.fresh(len(self.moves))
        self.imply(busy[1:], busy[:-1])
        self.hold(busy[: bounds.min_length])
        for layer, moves in enumerate(self.moves):
            row = Rows.sized([len(moves)], moves)
            self.exclude_later(row, row)
            self.imply(moves, np.full_like(moves, busy[layer]))
            self.imply_any(busy[[layer]], row)
        if bounds.max_cost is not None:
            prices, price_of = np.unique(self.task.costs, return_inverse=True)
            choices = []
            for moves in self.moves:
                paid = self.fresh(len(prices))
                self.imply(moves, paid[price_of])
                choices.append(dict(zip(paid.tolist(), prices.tolist(), strict=True)))
            self.limit_sum(choices, 0, int(bounds.max_cost))
        if bounds.no_revisit:
            for layer, flag in enumerate(busy):
                self._differ(self.states[layer + 1], self.states[: layer + 1], flag)

    def _differ(self, state: int, others: list[int], condition: int) -> None:
        """Under the condition, the state differs from each of the others in some fluent."""
        world = 2 * np.arange(self.task.num_fluents - self.task.num_monitors)
        here, there = np.tile(state + world, len(others)), np.add.outer(others, world).ravel()
        differs = self.fresh(len(here))
        for sign in (0, 1):
            self.imply_any(differs, _prefixed(here ^ sign, _singles(there ^ sign)))
        by_other = Rows.sized([len(world)] * len(others), differs)
        self.imply_any(np.full(len(others), condition), by_other)

    def _in_parallel(self, bounds: Bounds) -> None:
        """Actions share a layer unless they interfere. Revisits are not ruled out."""
        task, prints = self.task, list(footprints(self.task, range(self.task.num_actions)))
        undoers = Rows.of([*undoes] for undoes, _ in prints).transposed(2 * task.num_fluents)
        keepers = Rows.of([*keeps] for _, keeps in prints).transposed(2 * task.num_fluents)
        for moves in self.moves:
            harmful, harmed = (rows.with_items(moves[rows.items]) for rows in (undoers, keepers))
            self.exclude_later(harmful, harmed)
            self.exclude_later(harmed, harmful)
        every = [move for moves in self.moves for move in moves.tolist()]
        totals = ([1], bounds.min_length, bounds.max_length), (task.costs, 0, bounds.max_cost)
        for amounts, least, most in totals:
            if most is not None and most < MAX_BUDGET:
                choices = [{move: int(amount)} for move, amount in zip(every, cycle(amounts))]
                self.limit_sum(choices, least, int(most))


def _effect_tables(task: Task) -> tuple[Ints, Rows, Rows]:
    """By effect, its literal and the adds that override it; by literal, its effects."""
    actions = np.concatenate([task.effects.owners, task.conditional.actions]).astype(np.int64)
    literals = np.concatenate([task.effects.items, task.conditional.literals])
    keys, slots = np.unique(actions << 32 | literals >> 1, return_inverse=True)
    is_add = literals & 1 == 0
    adds = Rows.grouped(slots[is_add], np.flatnonzero(is_add), len(keys) + 1)
    setters = _singles(literals).transposed(2 * task.num_fluents)
    return literals, adds.take(np.where(is_add, len(keys), slots)), setters


def _outside_rules(task: Task, loops: Rows) -> Rows:
    """For each set of facts, the rules that derive one of them without needing any of them.

    If any fact of the set holds, so does the body of such a rule (Lin and Zhao 2004).
    """
    bodies = task.rules.bodies.lists()
    rules_of = _singles(task.rules.heads).transposed(task.num_facts).lists()
    supports = []
    for loop in loops.distinct().lists():
        rules, inside = [r for fact in loop for r in rules_of[fact]], {2 * fact for fact in loop}
        supports.append([rule for rule in rules if inside.isdisjoint(bodies[rule])])
    return Rows.of(supports)


def _singles(literals: Ints) -> Rows:
    return Rows(np.arange(len(literals) + 1, dtype=np.int32), literals.astype(np.int32))


def _prefixed(firsts: Ints, rows: Rows) -> Rows:
    return Rows.sized(rows.sizes + 1, np.insert(rows.items, rows.starts[:-1], firsts))


def _shifted(rows: Rows, offset: int) -> Rows:
    return rows.with_items(rows.items + offset)
