"""A PDDL domain and problem after checking. Conditions are in negation normal form.

A term is an object's name, or a variable, which starts with `?`. Within one action, rule or goal no
two variables share a name: a name that is bound again gets a suffix such as `;2`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from satplan.model.calls import join_call

Types = tuple[str, ...]
"""One type, or the members of an `either`."""
Variables = dict[str, Types]
Objects = tuple[str, ...]
Number = int | Fraction

EQUALS = "="


class Atom(NamedTuple):
    predicate: str
    terms: tuple[str, ...]
    positive: bool = True


class Junction(NamedTuple):
    """`and` if `needs_all`, else `or`. No part is a junction of the same kind."""

    needs_all: bool
    parts: tuple["Formula", ...]


class Quantified(NamedTuple):
    """`forall` if `needs_all`, else `exists`."""

    needs_all: bool
    variables: Variables
    body: "Formula"


Formula = Atom | Junction | Quantified
ALWAYS = Junction(True, ())


class Call(NamedTuple):
    """The value of a static function."""

    function: str
    terms: tuple[str, ...]


class Arithmetic(NamedTuple):
    operator: str
    operands: tuple["Amount", ...]


Amount = Number | Call | Arithmetic


class Effect(NamedTuple):
    """For every value of `variables` under which `condition` holds."""

    variables: Variables
    condition: Formula
    literals: list[Atom]
    costs: list[Amount]


class Schema(NamedTuple):
    name: str
    parameters: Variables
    precondition: Formula
    effects: list[Effect]


class Axiom(NamedTuple):
    """One `:derived` rule."""

    head: Atom
    parameters: Variables
    body: Formula


@dataclass(eq=False)
class Definition:
    name: str
    path: str
    """The problem file, for errors that only show when an action's cost is worked out."""
    init_line: int | None
    objects: list[str]
    members: dict[Types, dict[str, None]]
    """The objects of each type that some variable has, as an ordered set."""
    arities: dict[str, int]
    schemas: dict[str, Schema]
    axioms: list[Axiom]
    strata: dict[str, int]
    """For each derived predicate."""
    init: dict[str, set[Objects]]
    values: dict[Call, Number]
    goal: Formula
    has_metric: bool

    @cached_property
    def changing(self) -> set[str]:
        """The predicates that are derived or that some effect sets. The others are static."""
        effects = (effect for schema in self.schemas.values() for effect in schema.effects)
        return {atom.predicate for effect in effects for atom in effect.literals} | {*self.strata}


def junction(needs_all: bool, parts: list[Formula]) -> Formula:
    flat = [piece for part in parts for piece in operands(needs_all, part)]
    return flat[0] if len(flat) == 1 else Junction(needs_all, tuple(flat))


def operands(needs_all: bool, formula: Formula) -> tuple[Formula, ...]:
    """The formula's conjuncts if `needs_all`, else its disjuncts."""
    if isinstance(formula, Junction) and formula.needs_all == needs_all:
        return formula.parts
    return (formula,)


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return operands(True, formula)


def deciding_atoms(formula: Quantified) -> list[Atom]:
    """Literals that hold in every witness of an `exists`, or counterexample of a `forall`."""
    atoms = (p for p in operands(not formula.needs_all, formula.body) if isinstance(p, Atom))
    return [Atom(a.predicate, a.terms, a.positive != formula.needs_all) for a in atoms]


def atoms_in(formula: Formula) -> Iterator[Atom]:
    pending = [formula]
    while pending:
        part = pending.pop()
        if isinstance(part, Atom):
            yield part
        else:
            pending += part.parts if isinstance(part, Junction) else [part.body]


def terms_in(formula: Formula) -> set[str]:
    return {term for atom in atoms_in(formula) for term in atom.terms}


def show(formula: Formula, binding: Mapping[str, str]) -> str:
    """The formula as PDDL, with objects in place of the bound variables."""
    if isinstance(formula, Atom):
        terms = (binding.get(term, term).partition(";")[0] for term in formula.terms)
        text = join_call([formula.predicate, *terms])
        return text if formula.positive else f"(not {text})"
    if isinstance(formula, Junction):
        parts = [show(part, binding) for part in formula.parts]
        return join_call(["and" if formula.needs_all else "or", *parts])
    variables = join_call(
        f"{name.partition(';')[0]} - {show_types(types)}"
        for name, types in formula.variables.items()
    )
    keyword = "forall" if formula.needs_all else "exists"
    return join_call([keyword, variables, show(formula.body, binding)])


def show_types(types: Types) -> str:
    return types[0] if len(types) == 1 else join_call(["either", *types])
