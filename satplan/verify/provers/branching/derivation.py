"""A tree as the search builds it. It names rows by what they say, and gets its numbers last."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from satplan.rows import Rows
from satplan.verify.checker.branching import Disjunction, Inequality, Rule, System, Tree, cases


def key_of(row: Inequality) -> Hashable:
    return frozenset(row.weights.items()), row.least


def _key_of_all(disjunction: Disjunction) -> Hashable:
    return tuple(tuple(map(key_of, rows)) for rows in disjunction)


class Sum(NamedTuple):
    """Rows are named by their places in the search's pool."""

    factors: Mapping[int, int]
    divisor: int = 1
    result: int | None = None
    """None if it is absurd."""
    then: "Node | None" = None


class Branching(NamedTuple):
    disjunction: Disjunction
    is_split: bool
    assumed: Sequence[Sequence[int]]
    children: Sequence["Node"]


Node = Sum | Branching


class Refuted(NamedTuple):
    node: Node
    needs: set[int]
    """The rows from outside that it rests on."""


class Derivation:
    """A refutation. A caller may drop each constraint that it does not use, before `numbered`."""

    def __init__(self, root: Node, pool: Sequence[Inequality], needs: set[int]) -> None:
        self._root, self._pool, self._needs = root, pool, needs

    def uses(self, system: System) -> bool:
        """Whether it rests on any of these constraints."""
        keys = *map(key_of, system.rows), *map(_key_of_all, system.disjunctions)
        return not self._used.isdisjoint(keys)

    @cached_property
    def _used(self) -> set[Hashable]:
        used = {key_of(self._pool[row]) for row in self._needs}
        chosen = {
            id(node.disjunction): node.disjunction
            for node, _, _ in self._walk()
            if isinstance(node, Branching) and not node.is_split
        }
        return used.union(map(_key_of_all, chosen.values()))

    def _walk(self) -> Iterator[tuple[Node, int, Sequence[int]]]:
        """Each node, how many rows its parent had beyond the system's, and those that it gains."""
        pending: list[tuple[Node, int, Sequence[int]]] = [(self._root, 0, ())]
        while pending:
            yield (entry := pending.pop())
            node, height = entry[0], entry[1] + len(entry[2])
            if isinstance(node, Branching):
                below = zip(node.children, node.assumed, strict=True)
                pending += reversed([(child, height, rows) for child, rows in below])
            elif node.then is not None and node.result is not None:
                pending.append((node.then, height, [node.result]))

    def numbered(self, system: System) -> Tree:
        """For any system that has the constraints that are used."""
        given = {key_of(row): place for place, row in enumerate(system.rows)}
        choices = {_key_of_all(each): place for place, each in enumerate(system.disjunctions)}
        places = {row: given[key_of(self._pool[row])] for row in self._needs}
        steps: list[tuple[Rule, Mapping[int, int], int]] = []
        for node, height, gained in self._walk():
            places |= {row: place for place, row in enumerate(gained, len(system.rows) + height)}
            if isinstance(node, Sum):
                factors = {places[row]: factor for row, factor in node.factors.items()}
                steps.append((Rule.COMBINE, factors, node.divisor))
            elif node.is_split:
                steps.append((Rule.SPLIT, *next(cases(node.disjunction))[0]))
            else:
                steps.append((Rule.CHOOSE, {}, choices[_key_of_all(node.disjunction)]))
        rules, terms, constants = zip(*steps, strict=True)
        factors_in_order = [factor for each in terms for factor in each.values()]
        return Tree(np.array(rules), Rows.of(map(list, terms)), factors_in_order, list(constants))
