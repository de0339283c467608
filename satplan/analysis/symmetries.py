"""Swaps of facts and actions that map a task onto itself, such as exchanging two equal balls.

Candidates come from colour refinement on the task's graph (McKay and Piperno 2014), without
backtracking, so some symmetries are missed. Each one reported has been verified edge by edge.
They preserve the length and cost of every plan.
"""

from collections.abc import Hashable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.rows import Ints
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, supports
from satplan.task.numbers import COST
from satplan.task.polynomials import Polynomial


class Symmetry(NamedTuple):
    """Two permutations, each its own inverse."""

    facts: Ints
    """Numeric variables are numbered after the facts."""
    actions: Ints


@supports(CLASSICAL | NUMERIC)
def find_symmetries(task: Task) -> list[Symmetry]:
    if not task.num_facts or 40 * len(task.preconditions.items) > tuning.SYMMETRY_WORK:
        return []
    graph = _Graph(task)
    colours = graph.refine(graph.colours)
    size = task.num_facts + len(task.numbers.variables)
    stored = np.append(np.arange(task.num_fluents), np.arange(task.num_facts, size))
    by_colour = stored[np.argsort(colours[stored], kind="stable")]
    cells = np.split(by_colour, np.flatnonzero(np.diff(colours[by_colour])) + 1)
    orbit = np.arange(size)
    found = []
    # Small cells come first: their swaps move one pair of objects, not several at once.
    for cell in sorted(cells, key=len):
        for one, other in pairwise(cell.tolist()):
            if orbit[one] == orbit[other] or graph.work > tuning.SYMMETRY_WORK:
                continue
            image = graph.swap(colours, one, other)
            if image is None:
                break
            facts, actions = image[:size], image[size : size + task.num_actions] - size
            found.append(Symmetry(facts, actions))
            while (orbit != orbit[facts]).any():
                merged = np.arange(size)
                np.minimum.at(merged, orbit, orbit[facts])
                orbit = merged[orbit]
    return found


def _scramble(values: Ints) -> Ints:
    mixed = (values ^ (values >> 31)) * 0x2545F4914F6CDD1D
    return np.asarray((mixed ^ (mixed >> 29)) * 0x1B873593CC9E2D51 + 1, np.int64)


class _NumericVertices:
    """A vertex for each comparison, numeric effect and product of variables, from `first` on."""

    def __init__(self, task: Task, first: int) -> None:
        numbers, self._first_variable, self._first = task.numbers, task.num_facts, first
        self.traits: list[int] = []
        self._numbered: dict[Hashable, int] = {}
        self._links: list[tuple[int, int]] = []
        self._reads: list[tuple[int, int]] = []
        self.variable_traits = [self._trait((v.initial, v.is_whole)) for v in numbers.variables]
        for fact, polynomial, is_strict in numbers.conditions:
            vertex = self._add(("compares", is_strict, polynomial.constant), fact)
            self._add_terms("term", polynomial, vertex)
        for action, effects in enumerate(numbers.effects, task.num_facts + len(numbers.variables)):
            for variable, amount, condition, divisor in effects:
                vertex = self._add(("adds", amount.constant, divisor.constant), action)
                if variable != COST:
                    self._links.append((vertex, 2 * (task.num_facts + variable) + 1))
                self._reads += [(vertex, lit) for lit in condition]
                self._add_terms("term", amount, vertex)
                self._add_terms("divides", divisor, vertex)

    def edges(self) -> list[Ints]:
        """Two kinds, each as rows of a vertex and a literal."""
        return [np.array(pairs, np.int64).reshape(-1, 2) for pairs in (self._links, self._reads)]

    def _trait(self, key: Hashable) -> int:
        return self._numbered.setdefault(key, 16 + len(self._numbered))  # above those of facts

    def _add(self, key: Hashable, owner: int) -> int:
        vertex = self._first + len(self.traits)
        self.traits.append(self._trait(key))
        self._links.append((vertex, 2 * owner))
        return vertex

    def _add_terms(self, role: str, polynomial: Polynomial, owner: int) -> None:
        for monomial, coefficient in polynomial.terms:
            if monomial:
                vertex = self._add((role, coefficient), owner)
                self._reads += [(vertex, 2 * (self._first_variable + v)) for v in monomial]


class _Graph:
    """Vertices are facts, actions, conditional effects and rules; edges say how they use facts."""

    def __init__(self, task: Task) -> None:
        conditional, rules = task.conditional, task.rules
        facts = task.num_facts + len(task.numbers.variables)
        counts = [facts, task.num_actions, len(conditional.actions), len(rules.heads)]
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
        numeric = _NumericVertices(task, size)
        uses += [(edges[:, 0], edges[:, 1]) for edges in numeric.edges()]
        self.users = np.concatenate([users for users, _ in uses]).astype(np.int64)
        self.used = np.concatenate([literals >> 1 for _, literals in uses]).astype(np.int64)
        self.kinds = np.concatenate([2 * i + (lits & 1) for i, (_, lits) in enumerate(uses)])
        self.factors = _scramble(self.kinds.astype(np.int64) + 1) | 1
        self.size = size + len(numeric.traits)
        self.work = 0

        traits = np.zeros(size, np.int64)
        traits[: task.num_fluents] = 1 + task.initial
        np.add.at(traits, task.goal >> 1, 4 << (task.goal & 1))
        traits[task.num_facts : action] = numeric.variable_traits
        traits[action:effect] = task.costs
        traits[rule:] = rules.strata
        traits = np.append(traits, np.array(numeric.traits, np.int64))
        self.colours = 5 * traits + np.repeat(np.arange(5), [*counts, len(numeric.traits)])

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
        before = (users * self.size + used) * 32 + kinds
        after = (image[users] * self.size + image[used]) * 32 + kinds
        same_edges = np.array_equal(np.sort(before), np.sort(after))
        return same_edges and np.array_equal(self.colours[image], self.colours)
