"""Relaxed plans in which actions are repeated (Scala, Saetti, Serina and Gerevini 2020).

A plan here is a list of atoms, each of which stands for its best supporter. The relaxation forgets
that actions use things up, so a planner may also mind stocks: it prefers actions that take a small
share of them, and its estimate grows with what the plan would overdraw.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.numeric.subgoaling import Subgoaling, relax_by_subgoals
from satplan.analysis.relaxation import MAX_ESTIMATE, UNREACHED, list_true_atoms
from satplan.rows import Ints
from satplan.runtime.heap import new_heap, pop, push, top_key, top_payload
from satplan.runtime.native import copy, fill, jitable
from satplan.search.heuristics.ff import WAITING_BITS, RelaxedPlanner, planner_for
from satplan.search.packed_numbers import Floats, PackedNumbers, evaluate, in_words, tabulated
from satplan.search.randomness import random
from satplan.search.space import StateSpace, apply
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, supports


class _Stocks(NamedTuple):
    """By stock."""

    held: Floats
    spent: Floats
    """By the relaxed plan."""
    uses: Floats


class NumericPlanner(NamedTuple):
    base: RelaxedPlanner
    subgoaling: Subgoaling
    arithmetic: PackedNumbers
    """With a polynomial for each comparison of the relaxation."""
    compared: Ints
    """The facts of those that something needs."""
    rows: Ints
    """By fact: its polynomial, or -1."""
    weights: Ints
    """By operator."""
    slack: Floats
    """By literal of a comparison: how far it is from failing; negative if it does."""
    surplus: Floats
    """By atom of the plan: the slack that the actions which need it would use up."""
    repeats: Ints
    depth: Ints
    """By atom: about how many different actions lead up to it."""
    actions: Ints
    """By atom of the plan."""
    counts: Ints
    """By action. After `numeric_plan` the last item is the sum: the estimate."""
    scratch: Ints
    minds_stocks: bool
    stocks: _Stocks
    seed: Ints
    sources: Ints
    """By atom: the stocks that are turned into it, as bits. See `with_recipes`."""


@supports(CLASSICAL | NUMERIC)
def new_numeric_planner(
    task: Task, space: StateSpace, weights: Ints, minds_stocks: bool
) -> NumericPlanner:
    """`weights` has a positive number for each action."""
    subgoaling, conditions = relax_by_subgoals(replace(task, numbers=in_words(task)))
    relaxation = subgoaling.relaxation
    atoms, facts = relaxation.goal + 1, np.array([each.fact for each in conditions], np.int32)
    rows = np.full(atoms // 2, -1, np.int32)
    rows[facts] = np.arange(len(facts))
    needed = relaxation.needed_by.sizes
    polynomials = tabulated([each.polynomial for each in conditions], space.first_value)
    by_operator = np.append(weights, 0)[relaxation.action_of].astype(np.int64)
    room = atoms + len(relaxation.makes.items) + len(subgoaling.gains.rates)
    return NumericPlanner(
        planner_for(relaxation, task.num_actions, np.zeros_like(by_operator))._replace(
            heap=new_heap(room),
            purpose=np.arange(atoms, dtype=np.int32),
        ),
        subgoaling,
        space.numbers.data._replace(polynomials=polynomials),
        facts[needed[2 * facts] + needed[2 * facts + 1] > 0],
        rows,
        by_operator,
        slack=np.zeros(atoms),
        surplus=np.zeros(atoms),
        repeats=np.zeros(atoms, np.int32),
        depth=np.zeros(atoms, np.int32),
        actions=np.zeros(atoms, np.int32),
        counts=np.zeros(task.num_actions + 1, np.int64),
        scratch=space.start.copy(),
        minds_stocks=minds_stocks,
        stocks=_Stocks(*np.zeros((3, subgoaling.stocks.max() + 1))),
        seed=np.zeros(1, np.int64),
        sources=np.zeros(0, np.int64),
    )


def with_recipes(planner: NumericPlanner) -> NumericPlanner:
    """One whose plans make enough for all their consumers, and make a stock from itself only as a
    last resort. That suits crafting, but not trade."""
    return planner._replace(sources=np.zeros(len(planner.slack), np.int64))


@jitable
def slack_in(planner: NumericPlanner, atom: int, state: Ints) -> float:
    value = evaluate(planner.arithmetic, planner.rows[atom >> 1], state)
    return -1 - value if atom & 1 else value


@jitable
def numeric_plan(planner: NumericPlanner, space: StateSpace, state: Ints) -> int:
    """Fill `base.plan`, nearest atom first, and return its length; -1 at a dead end."""
    base, counts, stocks = planner.base, planner.counts, planner.stocks
    relaxation, heap = base.relaxation, base.heap
    if not _explore(planner, space, state):
        return -1
    fill(base.is_marked, False)
    for stock in range(len(stocks.spent)):
        stocks.held[stock] = stocks.spent[stock] = stocks.uses[stock] = 0
    heap[0] = length = estimate = 0
    push(heap, 0, relaxation.goal)
    while heap[0]:  # farthest first, so that an atom's consumers come before it
        atom = top_payload(heap)
        pop(heap)
        operator = base.supporter[atom]
        for needed in relaxation.needs.row(operator):
            if not base.is_marked[needed] and base.distance[needed]:
                base.is_marked[needed] = True
                planner.surplus[needed] = 0
                push(heap, -base.distance[needed], needed)
        if not planner.weights[operator]:
            continue
        action, repeats = relaxation.action_of[operator], planner.repeats[atom]
        planner.actions[atom] = action
        base.stack[length] = atom
        length += 1
        repeats = int(_wanted(planner, atom) + 0.999) if len(planner.sources) else repeats
        more = max(0, repeats - counts[action])
        estimate += planner.weights[operator] * more
        counts[action] += more
        _consume(planner, atom, more)
    for stock in range(len(stocks.spent) if planner.minds_stocks else 0):
        if stocks.spent[stock] > stocks.held[stock]:
            uncovered = stocks.uses[stock] * (1 - stocks.held[stock] / stocks.spent[stock])
            estimate += int(tuning.OVERDRAFT_WEIGHT * uncovered + 0.99)
    for at in range(length):
        base.plan[at] = base.stack[length - 1 - at]
        counts[planner.actions[base.plan[at]]] = 0
    counts[len(counts) - 1] = min(estimate, MAX_ESTIMATE)
    return length


@jitable
def _wanted(planner: NumericPlanner, atom: int) -> float:
    """How often its supporter must run to make its surplus too."""
    repeats = float(planner.repeats[atom])
    if planner.rows[atom >> 1] < 0:
        return repeats
    return float(
        min(repeats * (1 - planner.surplus[atom] / planner.slack[atom]), tuning.RELAXED_REPEATS)
    )


@jitable
def _consume(planner: NumericPlanner, atom: int, more: int) -> None:
    """Account for what the atom's supporter uses up, and for `more` runs of its action."""
    (atoms, rates), stocks = planner.subgoaling.losses, planner.stocks
    operator, wanted = planner.base.supporter[atom], _wanted(planner, atom)
    for at in range(atoms.starts[operator], atoms.starts[operator + 1]):
        needed, rate = atoms.items[at], rates[at] * _amount(planner, operator)
        stock = planner.subgoaling.stocks[needed]
        stocks.held[stock] = max(stocks.held[stock], rate + max(0.0, planner.slack[needed]))
        stocks.spent[stock] += rate * more
        stocks.uses[stock] += more
        total = max(rate * wanted, stocks.spent[stock])
        planner.surplus[needed] = max(planner.surplus[needed], total - rate)


@jitable
def plan_for_one_goal(planner: NumericPlanner, choice: int) -> int:
    """After `numeric_plan`, keep just what serves one goal, in the order of a depth-first walk.

    The goal is the nearest, or if `choice` is positive, any that is not met.
    """
    base = planner.base
    relaxation, stack = base.relaxation, base.stack
    fill(base.is_marked, False)
    stack[0] = relaxation.goal
    size, length = 1, 0
    while size:
        atom = stack[size - 1]
        operator = base.supporter[atom]
        best, best_rank = -1, -(2**62)
        for needed in relaxation.needs.row(operator):
            if base.distance[needed] and not base.is_marked[needed]:
                rank = planner.depth[needed] << 32 | base.distance[needed]
                if atom == relaxation.goal:
                    rank = (needed + 1) * choice % 1009 if choice else -base.distance[needed]
                if rank > best_rank:
                    best, best_rank = needed, rank
        if best >= 0:
            base.is_marked[best] = True
            size -= atom == relaxation.goal
            stack[size] = best
            size += 1
            continue
        size -= 1
        if planner.weights[operator]:
            base.plan[length] = atom
            length += 1
    return length


@jitable
def _explore(planner: NumericPlanner, space: StateSpace, state: Ints) -> bool:
    """The additive heuristic, where a comparison costs as many repetitions as it takes."""
    base, gains, slack = planner.base, planner.subgoaling.gains, planner.slack
    relaxation, heap, distance, progress = base.relaxation, base.heap, base.distance, base.progress
    copy(base.fresh, progress)
    fill(distance, UNREACHED)
    fill(base.supporter, -1)
    fill(planner.sources, 0)
    heap[0] = 0
    true_atoms = list_true_atoms(relaxation, state, base.stack)
    for fact in planner.compared:
        slack[2 * fact] = slack_in(planner, 2 * fact, state)
        slack[2 * fact + 1] = -1 - slack[2 * fact]
        base.stack[true_atoms] = 2 * fact + (slack[2 * fact] < 0)
        true_atoms += 1
    for atom in base.stack[:true_atoms]:
        distance[atom] = planner.depth[atom] = 0
    while distance[relaxation.goal] == UNREACHED:
        if true_atoms:
            true_atoms -= 1
            reached, atom = 0, int(base.stack[true_atoms])
        elif heap[0]:
            reached, atom = top_key(heap), top_payload(heap)
            pop(heap)
            if reached > distance[atom]:
                continue
        else:
            return False
        for operator in relaxation.needed_by.row(atom):
            now = progress[operator] + (reached << WAITING_BITS) - 1
            progress[operator] = now
            if now & (2**WAITING_BITS - 1):
                continue
            before, weight = now >> WAITING_BITS, planner.weights[operator]
            if planner.minds_stocks:
                weight += _scarcity(planner, operator)
            for made in relaxation.makes.row(operator):
                if before + weight < distance[made]:
                    _support(planner, made, operator, before + weight, 1, atom)
            for at in range(gains.atoms.starts[operator], gains.atoms.starts[operator + 1]):
                made = gains.atoms.items[at]
                if before + weight > distance[made]:
                    continue
                repeats = _repeats(planner, space, operator, at, state)
                cost = before + weight * repeats
                if len(planner.sources):
                    is_circular = (
                        _sources(planner, operator) >> planner.subgoaling.stocks[made] % 63 & 1
                    )
                    cost += is_circular * tuning.RELAXED_REPEATS
                # Random ties keep probes from going round in circles.
                if cost < distance[made] or (cost == distance[made] and random(planner.seed) & 256):
                    _support(planner, made, operator, cost, repeats, atom)
    return True


@jitable
def _support(
    planner: NumericPlanner, atom: int, operator: int, cost: int, repeats: int, trigger: int
) -> None:
    base, cost = planner.base, min(cost, MAX_ESTIMATE)
    if base.distance[atom] == cost == MAX_ESTIMATE:  # supporters could come to form a cycle
        return
    if cost < base.distance[atom]:
        base.distance[atom] = cost
        push(base.heap, cost, atom)
    base.supporter[atom] = operator
    planner.repeats[atom] = repeats
    planner.depth[atom] = planner.depth[trigger] + 1
    if len(planner.sources):
        planner.sources[atom] = _sources(planner, operator)


@jitable
def _sources(planner: NumericPlanner, operator: int) -> int:
    stocks = 0
    for used in planner.subgoaling.losses.atoms.row(operator):
        stocks |= planner.sources[used] | 1 << planner.subgoaling.stocks[used] % 63
    return stocks


@jitable
def _scarcity(planner: NumericPlanner, operator: int) -> int:
    """A price for the shares of its stocks that the operator uses up."""
    (atoms, rates), share = planner.subgoaling.losses, 0.0
    for at in range(atoms.starts[operator], atoms.starts[operator + 1]):
        share += rates[at] / (rates[at] + max(0.0, planner.slack[atoms.items[at]]))
    return int(tuning.SCARCITY_WEIGHT * share)


@jitable
def _amount(planner: NumericPlanner, operator: int) -> float:
    """What its rates are multiplied by, now or once it has the right sign."""
    atom = planner.subgoaling.amounts[operator]
    return 1.0 if atom < 0 else float(max(1.0, planner.slack[atom] + 1))


@jitable
def _repeats(
    planner: NumericPlanner, space: StateSpace, operator: int, at: int, state: Ints
) -> int:
    subgoaling, slack = planner.subgoaling, planner.slack
    atom, gain = subgoaling.gains.atoms.items[at], subgoaling.gains.rates[at]
    if gain == 0:
        apply(space, subgoaling.relaxation.action_of[operator], state, planner.scratch)
        gain = slack_in(planner, atom, planner.scratch) - slack[atom]
        if not gain > 0:  # it may help in another state, so it is a last resort
            return tuning.RELAXED_REPEATS + (
                int(-slack[atom])
                if -slack[atom] < tuning.RELAXED_REPEATS
                else tuning.RELAXED_REPEATS
            )
    else:
        gain *= _amount(planner, operator)
    needed = -slack[atom] / gain
    return (
        max(1, int(needed + 0.999999))
        if 0 <= needed < tuning.RELAXED_REPEATS
        else tuning.RELAXED_REPEATS
    )
