"""Swaps of facts and actions that map a task onto itself, such as exchanging two equal balls.

Candidates come from colour refinement on the task's graph (McKay and Piperno 2014), without
backtracking, so some symmetries are missed. Each one reported has been verified edge by edge.
They preserve the length and cost of every plan.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.rows import Ints
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports


class Symmetry(NamedTuple):
    """Two permutations, each its own inverse."""

    facts: Ints
    actions: Ints


@supports(CLASSICAL)
def find_symmetries(task: Task) -> list[Symmetry]:
    if not task.num_facts or 40 * len(task.preconditions.items) > tuning.SYMMETRY_WORK:
        return []
    graph = _Graph(task)
    colours = graph.refine(graph.colours)
    by_colour = np.argsort(colours[: task.num_fluents], kind="stable")
    cells = np.split(by_colour, np.flatnonzero(np.diff(colours[by_colour])) + 1)
    orbit = np.arange(task.num_facts)
    found = []
    # Small cells come first: their swaps move one pair of objects, not several at once.
    for cell in sorted(cells, key=len):
        for one, other in pairwise(cell.tolist()):
            if orbit[one] == orbit[other] or graph.work > tuning.SYMMETRY_WORK:
                continue
            image = graph.swap(colours, one, other)
            if image is None:
                break
            facts = image[: task.num_facts]
            actions = image[task.num_facts : task.num_facts + task.num_actions] - task.num_facts
            found.append(Symmetry(facts, actions))
            while (orbit != orbit[facts]).any():
                merged = np.arange(task.num_facts)
                np.minimum.at(merged, orbit, orbit[facts])
                orbit = merged[orbit]
    return found


def _scramble(values: Ints) -> Ints:
    mixed = (values ^ (values >> 31)) * 0x2545F4914F6CDD1D
    return np.asarray((mixed ^ (mixed >> 29)) * 0x1B873593CC9E2D51 + 1, np.int64)


class _Graph:
    """Vertices are facts, actions, conditional effects and rules; edges say how they use facts."""

    def __init__(self, task: Task) -> None:
        conditional, rules = task.conditional, task.rules
        counts = [task.num_facts, task.num_actions, len(conditional.actions), len(rules.heads)]
        _, action, effect, rule, size = np.cumsum([0, *counts]).tolist()
        effects = effect + np.arange(counts[2])
        uses = [
            (action + task.preconditions.owners, task.preconditions.items),
            (action + task.effects.owners, task.effects.items),
            (effect + conditional.conditions.owners, conditional.conditions.items),
            (effects, conditional.literals),
            (effects, 2 * (action + conditional.actions)),
            (rule + rules.bodies.owners, rules.bodies.items),
            (rule + np.arange(counts[3]), 2 * rules.heads),
        ]
        self.users = np.concatenate([users for users, _ in uses]).astype(np.int64)
        self.used = np.concatenate([literals >> 1 for _, literals in uses]).astype(np.int64)
        self.kinds = np.concatenate([2 * i + (lits & 1) for i, (_, lits) in enumerate(uses)])
        self.factors = _scramble(self.kinds.astype(np.int64) + 1) | 1
        self.size = size
        self.work = 0

        traits = np.zeros(size, np.int64)
        traits[: task.num_fluents] = 1 + task.initial
        np.add.at(traits, task.goal >> 1, 4 << (task.goal & 1))
        traits[action:effect] = task.costs
        traits[rule:] = rules.strata
        self.colours = 4 * traits + np.repeat(np.arange(4), counts)

    def refine(self, colours: Ints) -> Ints:
        classes = 0
        while True:
            self.work += 2 * len(self.users) + 4 * self.size + 2000
            colours = _scramble(colours)
            np.add.at(colours, self.users, colours[self.used] * self.factors)
            colours = _scramble(colours)
            np.add.at(colours, self.used, colours[self.users] * self.factors)
            before, classes = classes, 1 + int(np.count_nonzero(np.diff(np.sort(colours))))
            if classes <= before:
                return colours

    def swap(self, colours: Ints, one: int, other: int) -> Ints | None:
        """An automorphism that exchanges two vertices and is its own inverse, if one is found."""
        left, right = colours, colours
        for _ in range(8):
            left, right = left.copy(), right.copy()
            left[[one, other]] += (1, 2)
            right[[other, one]] += (1, 2)
            left, right = self.refine(left), self.refine(right)
            moved = np.flatnonzero(left != right)
            sources = moved[np.argsort(left[moved], kind="stable")]
            targets = moved[np.argsort(right[moved], kind="stable")]
            if (left[sources] != right[targets]).any():
                return None
            image = np.arange(self.size)
            image[sources] = targets
            if self._is_symmetry(image):
                return image
            undecided = np.flatnonzero(np.diff(left[sources]) == 0)
            if not len(undecided):
                return None
            one, other = sources[undecided[0]], targets[undecided[0]]
        return None

    def _is_symmetry(self, image: Ints) -> bool:
        if (image[image] != np.arange(self.size)).any():
            return False
        moved = (image[self.users] != self.users) | (image[self.used] != self.used)
        users, used, kinds = self.users[moved], self.used[moved], self.kinds[moved]
        before = (users * self.size + used) * 16 + kinds
        after = (image[users] * self.size + image[used]) * 16 + kinds
        same_edges = np.array_equal(np.sort(before), np.sort(after))
        return same_edges and np.array_equal(self.colours[image], self.colours)
