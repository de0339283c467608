"""Flow constraints: what is used up must have been produced.

For single atoms this is the state equation (Bonet 2013). For pairs of atoms it is a simple form
of partial merging (Bonet and van den Briel 2014), which sees that a full hand must be emptied or
that a loaded truck must drive back.
"""

from collections.abc import Callable

import numpy as np

from satplan import tuning
from satplan.rows import Bools, Ints, Rows
from satplan.strategies.operator_counting.program import TOLERANCE, VIOLATION, Constraint, Point
from satplan.transforms.strips import Strips


def state_equation(strips: Strips) -> Callable[[Point], list[Constraint]]:
    producers, consumers = strips.added_by, strips.consumed_by
    gains = strips.is_goal.astype(int) - strips.initial
    return lambda _: [
        Constraint(producers.row(atom), consumers.row(atom), int(gains[atom]), ([2 * atom],))
        for atom in np.flatnonzero(consumers.sizes + gains > 0).tolist()
    ]


def absence_equation(strips: Strips) -> Callable[[Point], list[Constraint]]:
    """The state equation for each atom's absence, where that of its presence does not say it."""
    adds = strips.adds
    needs = strips.needs.take(adds.owners)
    was_false = needs.count_where(strips.mutex[adds.items[needs.owners], needs.items]) > 0
    deleters, adders = strips.deleted_by, adds.where(was_false).transposed(strips.num_atoms)
    losses = strips.mutex[strips.goal].any(axis=0).astype(int) - ~strips.initial

    def violated(point: Point) -> list[Constraint]:
        lost, gained = (
            np.bincount(rows.owners, point.counts[rows.items], rows.height)
            for rows in (deleters, adders)
        )
        return [
            Constraint(deleters.row(atom), adders.row(atom), int(losses[atom]), ([2 * atom + 1],))
            for atom in np.flatnonzero(losses - lost + gained > VIOLATION).tolist()
        ]

    return violated


def pair_equations(strips: Strips) -> Callable[[Point], list[Constraint]]:
    return lambda point: _violated_pairs(strips, point)


def _violated_pairs(strips: Strips, point: Point) -> list[Constraint]:
    """The equations that the counts violate, each for an atom beside one of some partners."""
    counts = point.counts
    used = np.flatnonzero(counts > TOLERANCE)
    atoms = np.union1d(strips.needs.take(used).items, strips.goal)
    if len(atoms) ** 2 * len(used) > tuning.PAIR_PRODUCTS:
        return []
    needs, consumes, adds = (
        strips.table(rows, used, atoms).astype(np.float32)
        for rows in (strips.needs, strips.consumes, strips.adds)
    )
    may_stay = ~strips.false_after(used, atoms) - adds
    times = counts[used, None].astype(np.float32)
    consumed = (consumes * times).T @ (needs - consumes / 2)
    # What is left for the actions that add the row's atom but not the column's to produce.
    owed = consumed + consumed.T - (may_stay + adds).T @ (adds * times)
    owed += np.outer(strips.is_goal[atoms], strips.is_goal[atoms])
    owed -= np.outer(strips.initial[atoms], strips.initial[atoms])
    np.fill_diagonal(owed, 0)

    lack = owed - (adds * times).T @ may_stay
    pairs = np.argwhere(np.triu(lack > VIOLATION))
    worst = np.argsort(-lack[tuple(pairs.T)], kind="stable")[: tuning.PAIR_EQUATIONS]
    found = [(lack[p, q], p, np.array([q])) for p, q in pairs[worst].tolist()]
    # Partners that exclude each other cannot all profit from one addition of the atom.
    is_owed = (owed > VIOLATION) & (lack <= VIOLATION)
    groups = strips.groups.where(np.isin(strips.groups.items, atoms[is_owed.any(axis=0)]))
    groups = groups.with_items(np.searchsorted(atoms, groups.items))
    for group in map(groups.row, np.flatnonzero(groups.sizes > 1).tolist()):
        firsts = np.flatnonzero(is_owed[:, group].sum(axis=1) > 1)
        if len(firsts):
            cells = np.ix_(firsts, group)
            serves = may_stay[:, group] @ is_owed[cells].T > 0
            lacks = (owed[cells] * is_owed[cells]).sum(axis=1)
            lacks -= (adds[:, firsts] * times * serves).sum(axis=0)
            found += [
                (amount, first, group[is_owed[first, group]])
                for amount, first in zip(lacks, firsts.tolist(), strict=True)
                if amount > VIOLATION
            ]
    found.sort(key=lambda entry: -entry[0])
    return [
        _pair_equation(strips, int(atoms[p]), atoms[q])
        for _, p, q in found[: tuning.PAIR_EQUATIONS]
    ]


def _pair_equation(strips: Strips, atom: int, partners: Ints) -> Constraint:
    """The balance of "the atom and one of the partners hold". No two partners hold together."""

    def marked(index: Rows, atoms: Ints) -> Bools:
        actions = np.zeros(strips.num_actions, bool)
        actions[index.take(atoms).items] = True
        return actions

    def adders(added: Ints, others: Ints) -> Ints:
        actions = np.flatnonzero(marked(strips.added_by, added))
        return actions[~strips.false_after(actions, others).all(axis=1)]

    alone = np.array([atom])
    held = marked(strips.needed_by, alone) & marked(strips.needed_by, partners)
    loses_partner = marked(strips.consumed_by, partners) & ~marked(strips.added_by, partners)
    producers = np.union1d(adders(alone, partners), adders(partners, alone))
    at_start, at_end = (
        int(s[atom] and s[partners].any()) for s in (strips.initial, strips.is_goal)
    )
    return Constraint(
        producers[~held[producers]],
        np.flatnonzero(held & (marked(strips.consumed_by, alone) | loses_partner)),
        at_end - at_start,
        ([2 * atom], (2 * partners).tolist()),
    )
