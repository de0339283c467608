"""A model seen as a database: which objects a variable can take, and how large a join will be.

This is all that the lifted methods know of a model in advance. It takes time linear in its text.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from functools import cache, cached_property
from math import prod
from operator import itemgetter

from satplan.model import expressions as ex
from satplan.model.schemas import Model, Schema
from satplan.rows import Ints

Domain = frozenset[str]
Domains = dict[str, Domain]
"""By variable."""

MAX_VARIABLES = 200
"""Of one action, rule or goal. Joins are compiled recursively."""
MAX_ARITY = 30
"""An index names its places by the bits of an int32."""

_UNDERSTOOD = {
    *("name", "path", "init_line", "objects", "members", "arities", "init", "schemas", "goal"),
    *("axioms", "strata", "values", "has_metric"),
}
"""The fields of a `Model` that lifted methods read, or may ignore."""


def is_relational(model: Model) -> bool:
    """Whether it has only predicates and action costs, so that the lifted methods take it."""
    blank = type(model)("")
    others = {field.name for field in fields(model)} - _UNDERSTOOD
    groups = [([model.goal], 0), *(([a.body], len(a.parameters)) for a in model.axioms)]
    for schema in model.schemas.values():
        name, parameters, precondition, effects = schema[:4]
        if schema != Schema(name, parameters, precondition, effects):
            return False
        bound = len(parameters) + max((len(each.variables) for each in effects), default=0)
        groups.append(([precondition, *(each.condition for each in effects)], bound))
    return (
        all(getattr(model, name) == getattr(blank, name) for name in others)
        and not model.assigned
        and max(model.arities.values(), default=0) <= MAX_ARITY
        and all(bound + max(map(_variables, parts)) <= MAX_VARIABLES for parts, bound in groups)
    )


def most_instances(model: Model) -> int:
    """Of the actions and their effects, by the types alone. It is quicker than any estimate."""

    def count(variables: ex.Variables) -> int:
        return prod(len(model.members.get(types, ())) for types in variables.values())

    return sum(
        count(schema.parameters)
        * max((count(each.variables) for each in schema.effects), default=1)
        for schema in model.schemas.values()
    )


def _variables(formula: ex.Formula) -> int:
    """How many it binds; too many if it has anything but atoms."""
    if isinstance(formula, ex.Junction):
        return sum(map(_variables, formula.parts))
    if isinstance(formula, ex.Quantified):
        return len(formula.variables) + _variables(formula.body)
    return 0 if isinstance(formula, ex.Atom) else MAX_VARIABLES + 1


def flattened(formula: ex.Formula) -> tuple[ex.Variables, list[ex.Formula]]:
    """The variables of its outer `exists`, and the conjuncts within and beside those."""
    variables: ex.Variables = {}
    parts, pending = [], list(ex.conjuncts(formula))
    for part in pending:
        if isinstance(part, ex.Quantified) and not part.needs_all:
            variables |= part.variables
            pending += ex.conjuncts(part.body)
        else:
            parts.append(part)
    return variables, parts


def positive_atoms(parts: Iterable[ex.Formula]) -> list[ex.Atom]:
    return [part for part in parts if isinstance(part, ex.Atom) and part.positive]


class Relations:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.rows: dict[str, set[ex.Objects]] = dict(model.init)
        """What is true at the start. Users may add predicates of their own."""
        self.rows[ex.EQUALS] = {(name, name) for name in model.objects}
        self.numbered: dict[str, Ints] = {}
        """For those who turn rows into arrays, so that it is done once."""
        self.column = cache(self._column)
        self.listing = cache(self._listing)
        self._members = cache(lambda types: frozenset(model.members[types]))

    def _column(self, predicate: str, place: int) -> Domain:
        return frozenset(map(itemgetter(place), self.rows[predicate]))

    def _listing(self, domain: Domain) -> str:
        """A static predicate that holds of just these objects."""
        name = f";domain {len(self.rows)}"
        self.rows[name] = {(member,) for member in domain}
        return name

    def is_static(self, atom: ex.Atom) -> bool:
        return atom.predicate in self.rows and atom.predicate not in self.model.changing

    def domains(self, variables: ex.Variables, parts: Iterable[ex.Formula]) -> Domains:
        """For each variable, at least the objects with which the parts can come to hold."""
        return self._narrowed(variables, parts, self.places)

    def _narrowed(
        self,
        variables: ex.Variables,
        parts: Iterable[ex.Formula],
        places: dict[tuple[str, int], Domain],
    ) -> Domains:
        found = {name: self._members(types) for name, types in variables.items()}
        for atom in positive_atoms(parts) if found else ():
            is_static = self.is_static(atom)
            for place, term in enumerate(atom.terms):
                if term in found:
                    at = atom.predicate, place
                    column = self.column(*at) if is_static else places.get(at, found[term])
                    if not found[term] <= column:
                        found[term] &= column
        return found

    @cached_property
    def places(self) -> dict[tuple[str, int], Domain]:
        """For each argument of a predicate that effects change, the objects that may get there."""
        sources: dict[tuple[str, int], set[Domain]] = {
            (name, place): {self.column(name, place)}
            for name in self.model.changing - self.model.strata.keys()
            for place in range(self.model.arities[name])
        }
        for variables, parts, adds in self.rules():
            domains = self._narrowed(variables, parts, {})
            for predicate, terms, _ in adds if all(domains.values()) else ():
                for place, term in enumerate(terms):
                    sources[predicate, place].add(domains.get(term) or frozenset([term]))
        return {at: frozenset().union(*domains) for at, domains in sources.items()}

    def rules(self) -> Iterator[tuple[ex.Variables, list[ex.Formula], list[ex.Atom]]]:
        """For each effect: all its variables, all its conditions, and what it adds."""
        for schema in self.model.schemas.values():
            for effect in schema.effects:
                hidden, parts = flattened(
                    ex.junction(True, [schema.precondition, effect.condition])
                )
                variables = schema.parameters | effect.variables | hidden
                yield variables, parts, positive_atoms(effect.literals)

    @cached_property
    def interchangeable(self) -> list[list[str]]:
        """Classes of objects, of which swapping two changes neither the start, a rule nor the goal.

        Their facts are the same once each is left blank, so none has both.
        """
        model = self.model
        parts = [model.goal, *(axiom.body for axiom in model.axioms)]
        for schema in model.schemas.values():
            parts.append(schema.precondition)
            parts += (part for each in schema.effects for part in (each.condition, *each.literals))
        named = set().union(*map(ex.terms_in, parts))
        traits: dict[str, set[object]] = {
            name: set() for name in model.objects if name not in named
        }
        for types, members in model.members.items():
            for name in traits.keys() & members:
                traits[name].add(types)
        for predicate, rows in model.init.items():
            for row in rows:
                for name in traits.keys() & row:
                    traits[name].add((predicate, tuple([item != name and item for item in row])))
        classes: dict[frozenset[object], list[str]] = {}
        for name, own in traits.items():
            classes.setdefault(frozenset(own), []).append(name)
        return list(classes.values())

    def matches(self, atom: ex.Atom, free: Domains) -> float:
        """About how many rows fit the atom, once all but the free variables have values."""
        most = prod(float(len(free[term])) for term in set(atom.terms) if term in free)
        if (rows := self.rows.get(atom.predicate)) is None:
            return most
        known = (place for place, term in enumerate(atom.terms) if term not in free)
        keys = prod(len(self.column(atom.predicate, place)) for place in known)
        return min(most, max(1, len(rows) / max(1, keys)))

    def join_size(self, atoms: Sequence[ex.Atom], free: Domains) -> float:
        """About how many values of the variables satisfy the atoms. It tends to be too high."""

        def share(atom: ex.Atom) -> float:
            whole = prod(float(len(free[term])) for term in set(atom.terms) if term in free)
            return self.matches(atom, free) / max(1, whole)

        size = 1.0
        while atoms := [atom for atom in atoms if not free.keys().isdisjoint(atom.terms)]:
            best = min(atoms, key=share)
            size *= self.matches(best, free)
            free = {name: domain for name, domain in free.items() if name not in best.terms}
        return size * prod(float(len(domain)) for domain in free.values())

    def ground_size(self, at_start: bool = False) -> float:
        """About how many actions and effects there are, if whatever can change is reachable.

        That may be far too many. Those that apply `at_start` are mostly far too few.
        """

        def instances(variables: ex.Variables, condition: ex.Formula) -> float:
            atoms = positive_atoms(ex.conjuncts(condition))
            known = [atom for atom in atoms if at_start or self.is_static(atom)]
            return self.join_size(known, self.domains(variables, atoms))

        size = 0.0
        for schema in self.model.schemas.values():
            effects = sum(instances(each.variables, each.condition) for each in schema.effects)
            size += instances(schema.parameters, schema.precondition) * max(1, effects)
        return size
