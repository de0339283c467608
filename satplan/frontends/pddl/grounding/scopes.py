"""Equivalent forms of a quantified formula that have fewer instances."""

from math import prod

from satplan.frontends.pddl.model import (
    Atom,
    Definition,
    Formula,
    Junction,
    Quantified,
    conjuncts,
    junction,
    operands,
    terms_in,
)

_MOST_ATOMS_COPIED = 200


def by_cases(formula: Quantified) -> list[Quantified]:
    """An `exists` over atoms and one disjunction, as one `exists` for each of its cases.

    The atoms of a case can then guide the join, and the disjunction needs no fact of its own.
    """
    parts = conjuncts(formula.body)
    atoms: list[Formula] = [part for part in parts if isinstance(part, Atom)]
    match [part for part in parts if not isinstance(part, Atom)]:
        case [Junction(_, cases)] if len(atoms) * len(cases) <= _MOST_ATOMS_COPIED:
            bodies = (junction(True, [*atoms, case]) for case in cases)
            return [part for body in bodies for part in by_cases(formula._replace(body=body))]
    return [formula]


def narrowed(formula: Quantified, definition: Definition) -> tuple[Formula, int]:
    """Bucket elimination (Dechter 1999). Also gives the most instances that any part has.

    `(exists (?a ?b ?c) (and (p ?a ?b) (q ?b ?c)))` has n^3 instances. With each quantifier around
    only the parts that mention its variable, it has about n^2.
    """
    needs_all, variables, body = formula
    sizes = {name: len(definition.members[types]) for name, types in variables.items()}
    parts = [(part, terms_in(part) & sizes.keys()) for part in operands(not needs_all, body)]

    def neighbours(name: str) -> set[str]:
        return {name}.union(*(names for _, names in parts if name in names))

    def instances(name: str) -> int:
        return prod(sizes[other] for other in neighbours(name))

    most = 0
    for _ in variables:
        name = min(sizes, key=instances)
        most = max(most, instances(name))
        inside = junction(not needs_all, [part for part, names in parts if name in names])
        bucket = Quantified(needs_all, {name: variables[name]}, inside), neighbours(name) - {name}
        parts = [*(pair for pair in parts if name not in pair[1]), bucket]
        del sizes[name]
    return junction(not needs_all, [part for part, _ in parts]), most
