"""Which actions look useful for some literals, and in which order to offer them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import UNREACHED, Relaxation, RelaxedPlanningGraph
from satplan.encoding.parallel import disabling_order
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.choices import chosen
from satplan.runtime.native import Kernel
from satplan.task import Task

_NEVER = 2**62
_OPERATOR_BITS = 31
_NOISE = 1024
"""The random part of an achiever's key, in which one step of its estimate is worth this much."""


class Pattern(NamedTuple):
    actions: Ints
    waypoints: Callable[[int], list[tuple[int, int]]]
    """For a literal, those that its easiest achiever needs, each after its negated estimate."""


class Selector:
    def __init__(self, task: Task, relaxation: Relaxation) -> None:
        self._relaxation = relaxation
        self._num_actions = task.num_actions
        self._first_derived = 2 * task.num_fluents
        self._made_by = relaxation.makes.transposed(relaxation.goal + 1)
        effects = task.possible_effects
        undone = Rows.stacked(effects.with_items(effects.items ^ 1), Rows.of([[]]))
        self._undoes = undone.take(relaxation.action_of)
        self._undoes_nothing = Rows.sized(np.zeros(self._undoes.height), [])
        self._disabling_rank = np.argsort(disabling_order(task))
        self.uses = np.zeros(task.num_actions + 1, np.int64)
        """By action: how much harder than its estimate it counts, to make patterns vary."""
        self._random = np.random.default_rng(chosen().seed)

    def pattern(self, graph: RelaxedPlanningGraph, targets: Ints, effort: int) -> Pattern:
        """Actions in the order in which they become possible. At a high effort, all are taken.

        Effort 0 takes little more than a relaxed plan. Ties are broken at random, and above effort
        1 near ties too.
        """
        # Odd efforts offer more achievers, and even ones more shortcuts between fewer of them.
        achievers, per_achiever = round(1.4 ** (effort - 1)), 3
        if effort and effort % 2 == 0:
            achievers, per_achiever = (effort + 2) // 3, 50
        chosen = graph.operators.layers != UNREACHED
        noise = self._random.integers(0, _NOISE * (3 if effort > 1 else 1), len(chosen))
        difficulty = graph.operators.estimates.astype(np.int64) * _NOISE + noise
        difficulty += self.uses[self._relaxation.action_of] * _NOISE
        keys = np.where(chosen, difficulty << _OPERATOR_BITS | np.arange(len(chosen)), _NEVER)
        # The relaxation says nothing of how a derived fact becomes false.
        negates_derived = (targets[targets >= self._first_derived] & 1).any()
        if achievers <= tuning.ACHIEVERS and not negates_derived:
            chosen = self._neighbourhood(graph, keys, targets, achievers, per_achiever, effort > 0)
        taken = np.zeros(self._num_actions + 1, bool)
        taken[self._relaxation.action_of[chosen]] = True
        actions = np.flatnonzero(taken[:-1])

        def waypoints(lit: int) -> list[tuple[int, int]]:
            if not graph.atoms.estimates[lit]:
                return []
            makers = self._made_by.row(lit)
            needs = self._relaxation.needs.row(makers[keys[makers].argmin()])
            needs = needs[needs != self._relaxation.always]
            return list(zip((-graph.atoms.estimates[needs]).tolist(), needs.tolist(), strict=True))

        order = np.lexsort((self._disabling_rank[actions], graph.operators.layers[actions]))
        return Pattern(actions[order], waypoints)

    def _neighbourhood(
        self,
        graph: RelaxedPlanningGraph,
        keys: Ints,
        targets: Ints,
        achievers: int,
        per_achiever: int,
        repairs: bool,
    ) -> Bools:
        """The easiest `achievers` of each needed literal, and at most `per_achiever` shortcuts.

        With `repairs`, a true literal gets achievers too once a chosen action undoes it.
        """
        needs, makes = self._relaxation.needs, self._relaxation.makes
        chosen = np.zeros(needs.height, bool)
        safe = graph.atoms.layers == 0
        needed = np.zeros_like(safe)
        needed[targets] = True
        stack = np.zeros(2 * len(needed), np.int32)
        undoes = self._undoes if repairs else self._undoes_nothing
        call = _choose_achievers.bind(
            needs, undoes, self._made_by, keys, achievers, needed, safe, chosen, stack
        )
        call.sized(achievers * len(makes.items)).run()

        # Add some shortcuts: other ways to make what is needed from what is then at hand.
        at_hand = graph.atoms.layers == 0
        at_hand[makes.take(np.flatnonzero(chosen)).items] = True
        safe[self._undoes.take(np.flatnonzero(chosen)).items] = False
        useful = np.unique(self._made_by.take(np.flatnonzero(needed & ~safe)).items)
        wants = needs.take(useful)
        shortcuts = useful[(wants.count_where(~at_hand[wants.items]) == 0) & ~chosen[useful]]
        chosen[self._random.permutation(shortcuts)[: per_achiever * chosen.sum()]] = True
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
    """Choose achievers for what is needed, unless it is safe: true, and undone by none chosen.

    `analysis.relaxation.regress` would need every atom's achievers ranked first. On IPC tasks of
    2,000 to 9,000 actions, that sort alone took 2 to 6 times as long as choosing a whole pattern.
    """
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
            for achiever in made_by.row(atom):
                if last < keys[achiever] < best:
                    best = keys[achiever]
            if best == _NEVER:
                break
            last = best
            operator = best & (1 << _OPERATOR_BITS) - 1
            chosen[operator] = True
            for need in needs.row(operator):
                stack[size] = need
                size += not needed[need] and not safe[need]
                needed[need] = True
            for undone in undoes.row(operator):
                stack[size] = undone
                size += needed[undone] and safe[undone]
                safe[undone] = False
    return 0
