"""Splitting a wide quantifier by bucket elimination (Dechter 1999).

`(exists (?a ?b ?c) (and (p ?a ?b) (q ?b ?c)))` has n^3 instances. With each quantifier around only
the parts that mention its variable, it has 2 n^2.
"""

from math import prod

from satplan.frontends.pddl.model import (
    Definition,
    Formula,
    Quantified,
    junction,
    operands,
    terms_in,
)


def narrowed(formula: Quantified, definition: Definition) -> tuple[Formula, int]:
    """An equivalent formula, and the most instances that any part of it has."""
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
