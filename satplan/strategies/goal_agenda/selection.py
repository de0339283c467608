"""Which actions look useful for some literals, and in which order to offer them to the solver."""

from typing import NamedTuple

import numpy as np

from satplan.analysis.relaxation import UNREACHED, Relaxation, RelaxedPlanningGraph
from satplan.encoding.parallel import disabling_order
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.native import Kernel
from satplan.task import Task

_NEVER = 2**62
_OPERATOR_BITS = 31
_NOISE = 1024


class Breadth(NamedTuple):
    achievers: int
    """For each literal that is needed; the easiest are taken."""
    shortcuts: int
    """At most, for each achiever."""


class Selector:
    def __init__(self, task: Task, relaxation: Relaxation) -> None:
        self._relaxation = relaxation
        self._num_actions = task.num_actions
        self._first_derived = 2 * task.num_fluents
        self._made_by = relaxation.makes.transposed(relaxation.goal + 1)
        effects = task.possible_effects
        undone = Rows.stacked(effects.with_items(effects.items ^ 1), Rows.of([[]]))
        self._undoes = undone.take(relaxation.action_of)
        self._disabling_rank = np.argsort(disabling_order(task))
        self._random = np.random.default_rng(0)

    def pattern(
        self, graph: RelaxedPlanningGraph, targets: Ints, breadth: Breadth | None, vary: bool
    ) -> Ints:
        """Actions in the order in which they become possible.

        Without a breadth, all are taken. Ties are broken at random, and with `vary` near ties too.
        """
        chosen = graph.operators.layers != UNREACHED
        # The relaxation says nothing of how a derived fact becomes false.
        if breadth is not None and not (targets[targets >= self._first_derived] & 1).any():
            noise = self._random.integers(0, _NOISE * (3 if vary else 1), len(chosen))
            difficulty = graph.operators.estimates.astype(np.int64) * _NOISE + noise
            keys = np.where(chosen, difficulty << _OPERATOR_BITS | np.arange(len(chosen)), _NEVER)
            chosen = self._neighbourhood(graph, keys, targets, breadth)
        taken = np.zeros(self._num_actions + 1, bool)
        taken[self._relaxation.action_of[chosen]] = True
        actions = np.flatnonzero(taken[:-1])
        return actions[np.lexsort((self._disabling_rank[actions], graph.operators.layers[actions]))]

    def _neighbourhood(
        self, graph: RelaxedPlanningGraph, keys: Ints, targets: Ints, breadth: Breadth
    ) -> Bools:
        needs, makes = self._relaxation.needs, self._relaxation.makes
        chosen = np.zeros(needs.height, bool)
        safe = graph.atoms.layers == 0
        needed = np.zeros_like(safe)
        needed[targets] = True
        stack = np.zeros(2 * len(needed), np.int32)
        call = _choose_achievers.bind(
            needs, self._undoes, self._made_by, keys, breadth.achievers, needed, safe, chosen, stack
        )
        call.sized(breadth.achievers * len(makes.items)).run()

        # Add some shortcuts: other ways to make what is needed from what is then at hand.
        at_hand = graph.atoms.layers == 0
        at_hand[makes.take(np.flatnonzero(chosen)).items] = True
        useful = np.unique(self._made_by.take(np.flatnonzero(needed & ~safe)).items)
        wants = needs.take(useful)
        shortcuts = useful[(wants.count_where(~at_hand[wants.items]) == 0) & ~chosen[useful]]
        chosen[self._random.permutation(shortcuts)[: breadth.shortcuts * chosen.sum()]] = True
        return chosen


@Kernel
def _choose_achievers(
    needs: Rows,
    undoes: Rows,
    made_by: Rows,
    keys: Ints,
    achievers: int,
    needed: Bools,
    safe: Bools,
    chosen: Bools,
    stack: Ints,
) -> int:
    """Choose achievers for what is needed, unless it is safe: true, and undone by none chosen."""
    size = 0
    for atom in range(len(needed)):
        stack[size] = atom
        size += needed[atom] and not safe[atom]
    while size:
        size -= 1
        atom = stack[size]
        last = -1
        for _ in range(achievers):
            best = _NEVER
            for i in range(made_by.starts[atom], made_by.starts[atom + 1]):
                if last < keys[made_by.items[i]] < best:
                    best = keys[made_by.items[i]]
            if best == _NEVER:
                break
            last = best
            operator = best & (1 << _OPERATOR_BITS) - 1
            chosen[operator] = True
            for i in range(needs.starts[operator], needs.starts[operator + 1]):
                stack[size] = needs.items[i]
                size += not needed[needs.items[i]] and not safe[needs.items[i]]
                needed[needs.items[i]] = True
            for i in range(undoes.starts[operator], undoes.starts[operator + 1]):
                stack[size] = undoes.items[i]
                size += needed[undoes.items[i]] and safe[undoes.items[i]]
                safe[undoes.items[i]] = False
    return 0
