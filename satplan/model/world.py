"""One state of a model, on which formulas are evaluated as written, without grounding."""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import product
from typing import Any

from satplan.errors import is_too_large, too_many_digits
from satplan.model import expressions as ex
from satplan.model.schemas import Axiom, Model, Schema
from satplan.model.terms import Evaluation
from satplan.results import Cost, as_written

Binding = dict[str, str]
Changes = dict[ex.Fact, ex.Value | None]
"""None is for a function without a value."""
_Index = dict[ex.Objects, set[ex.Objects]]


class Inapplicable(Exception):
    """An effect or an expression is undefined. The text follows the name of what has it."""


class World:
    def __init__(self, model: Model, values: dict[ex.Fact, Any] | None = None) -> None:
        """The model's start, or one with these `values` of the functions."""
        self.model = model
        self._values: dict[Any, Any] = values or dict(model.values)
        self._true = {name: set(rows) for name, rows in model.init.items()}
        self._true[ex.EQUALS] = {(name, name) for name in model.objects}
        self._indexes: dict[str, dict[tuple[int, ...], _Index]] = {p: {} for p in self._true}
        self._axioms: dict[str, list[Axiom]] = {}
        for axiom in model.axioms:
            self._axioms.setdefault(axiom.head.predicate, []).append(axiom)
        self._derived: dict[ex.Fact, bool] = {}
        self._terms: dict[int, list[str]] = {}
        self._quantified: dict[tuple[object, ...], bool] = {}
        """Results in this state. Without them, nested quantifiers take exponential time."""
        self._open: list[_Fixpoint] = []

    def facts(self) -> list[ex.Fact]:
        """The true facts of the predicates that effects change."""
        names = self.model.changing - self._axioms.keys()
        return [(name, row) for name in names for row in self._true[name]]

    def allows(self, schema: Schema, binding: Binding) -> bool:
        return all(self.holds(part, binding) for part in self.model.needs[schema.name])

    def writes(self, schema: Schema, binding: Binding) -> Iterator[tuple[ex.Fact, str, ex.Value]]:
        """The effects that the action would have: where, `=` or `+=`, and the value."""
        for after in (schema.outcome and self.evaluation().of(schema.outcome, binding)) or ():
            yield from (((name, ()), "=", value) for name, value in after.items())
        for variables, condition, literals, _, assignments in schema.effects:
            for instance in self.instances(variables, condition, binding):
                for predicate, terms, positive in literals:
                    if (fact := (predicate, _bound(terms, instance))) not in self.model.timeless:
                        yield fact, "=", positive
                for (function, terms), operator, value in assignments:
                    if isinstance(value, ex.Fluent | ex.Arithmetic):
                        value = self.number(value, instance)
                    yield (function, _bound(terms, instance)), operator, value

    def changes(self, schema: Schema, binding: Binding) -> Changes:
        """The values after the action. Increments add up, and an add wins over a delete.

        Raises `Inapplicable` if an effect is undefined, or two disagree about a number.
        """
        after: dict[ex.Fact, Any] = {}
        increased = set()
        for fact, operator, value in self.writes(schema, binding):
            if isinstance(value, bool):
                after[fact] = value or after.get(fact, False)
            elif operator == "+=" and (fact in increased or fact not in after):
                after[fact] = after.get(fact, self.number(ex.Fluent(*fact), {})) + value
                increased.add(fact)
            elif operator == "+=" or fact in increased or after.setdefault(fact, value) != value:
                name = ex.show_expression(ex.Fluent(*fact), {})
                raise Inapplicable(f"assigns {name} and also changes it in another way")
        return after

    def update(self, changes: Changes) -> Changes:
        """Returns the old values of what really changed."""
        old: Changes = {}
        for fact, value in changes.items():
            name, row = fact
            if name in self.model.kinds or name not in self._true:
                if isinstance(value, int | Fraction) and is_too_large(value):
                    raise too_many_digits(ex.show_expression(ex.Fluent(*fact), {}))
                if self._values.get(fact) != value:
                    old[fact], self._values[fact] = self._values.get(fact), value
            elif (row in self._true[name]) != value:
                old[fact] = not value
                self._true[name] ^= {row}
                for places, index in self._indexes[name].items():
                    rows = index.setdefault(tuple([row[i] for i in places]), set())
                    rows ^= {row}
        if old:
            self._derived.clear()
            self._quantified.clear()
        return old

    def number(self, expression: ex.Expression, binding: Binding) -> ex.Number:
        """Exact. Raises `Inapplicable` if it has no value."""
        if isinstance(expression, ex.Fluent):
            value = self._values.get((expression.function, _bound(expression.terms, binding)))
            if value is None:
                name = ex.show_expression(expression, binding)
                raise Inapplicable(f"needs {name}, which :init leaves out")
            return value  # type: ignore[no-any-return]
        if isinstance(expression, ex.Arithmetic):
            values = [self.number(part, binding) for part in expression.operands]
            if expression.operator == "/" and 0 in values[1:]:
                raise Inapplicable("divides by zero")
            return reduce(ex.OPERATORS[expression.operator], values)
        return expression

    def evaluation(self) -> Evaluation:
        """For the terms of a model file, until the state changes."""
        return Evaluation(self.model.kinds, self._values)

    def set_duration(self, duration: ex.Number | None) -> None:
        if self._values.get(ex.DURATION) != duration:
            self._values[ex.DURATION] = duration
            self._quantified.clear()

    def metric(self, total_time: ex.Number) -> ex.Number:
        assert self.model.metric is not None
        self._values[ex.TOTAL_TIME] = total_time
        return self.number(self.model.metric, {})

    def values_read(self, formula: ex.Formula, binding: Binding) -> dict[str, Cost | None]:
        """By name, the functions that a condition compares, outside its quantifiers."""
        if isinstance(formula, ex.Term):
            (evaluation := self.evaluation()).of(formula, binding)
            return {name: value for name, value in evaluation.read.items() if type(value) is int}
        fluents = [fluent.bound(binding) for fluent in ex.fluents_in(formula)]
        values = {f: self._values.get(f) for f in fluents if all(t[0] != "?" for t in f.terms)}
        return {
            ex.show_expression(fluent, {}): None if value is None else as_written(value)
            for fluent, value in values.items()
            if fluent.function not in self.model.kinds
        }

    def holds(self, formula: ex.Formula, binding: Binding) -> bool:
        if isinstance(formula, ex.Atom):
            predicate, terms, positive = formula
            row = _bound(terms, binding)
            if predicate in self._axioms:
                return self._is_derived((predicate, row)) == positive
            return (row in self._true[predicate]) == positive
        if isinstance(formula, ex.Comparison):
            function, terms = formula.left
            return formula.admits(self._values[function, _bound(terms, binding)])
        if isinstance(formula, ex.Relation):
            try:
                sides = self.number(formula.left, binding), self.number(formula.right, binding)
            except Inapplicable:
                return False
            return bool(ex.OPERATORS[formula.operator](*sides))
        if isinstance(formula, ex.Junction):
            for part in formula.parts:
                if self.holds(part, binding) != formula.needs_all:
                    return not formula.needs_all
            return formula.needs_all
        if isinstance(formula, ex.Term):
            return bool(self.evaluation().of(formula, binding))
        if self._open:  # a fixpoint may yet change the answer
            return self._quantified_holds(formula, binding)
        if id(formula) not in self._terms:
            self._terms[id(formula)] = [term for term in ex.terms_in(formula) if term[0] == "?"]
        key = id(formula), *map(binding.get, self._terms[id(formula)])
        if key not in self._quantified:
            self._quantified[key] = self._quantified_holds(formula, binding)
        return self._quantified[key]

    def _quantified_holds(self, formula: ex.Quantified, binding: Binding) -> bool:
        return (next(self.deciding_instances(formula, binding), None) is None) == formula.needs_all

    def deciding_instances(self, formula: ex.Quantified, binding: Binding) -> Iterator[Binding]:
        """The witnesses of an `exists`, or the counterexamples of a `forall`."""
        atoms = formula.deciding_atoms()
        guides = [atom for atom in atoms if atom.positive and atom.predicate not in self._axioms]
        for instance in self._candidates(formula.variables, guides, binding):
            if self.holds(formula.body, instance) != formula.needs_all:
                yield instance

    def instances(
        self, variables: ex.Variables, formula: ex.Formula, binding: Binding
    ) -> list[Binding]:
        if not variables:
            return [binding] if self.holds(formula, binding) else []
        return list(self.deciding_instances(ex.Quantified(False, variables, formula), binding))

    def _candidates(
        self, variables: ex.Variables, guides: list[ex.Atom], binding: Binding
    ) -> Iterator[Binding]:
        """Values for the variables that make the guides true, the most selective guide first."""
        free = [name for name in variables if name not in binding]
        if not guides:
            for values in product(*(self.model.members[variables[name]] for name in free)):
                yield binding | dict(zip(free, values, strict=True))
            return
        options = [(self._matching(guide, binding), guide) for guide in guides]
        rows, chosen = min(options, key=lambda option: len(option[0]))
        unbound = [(i, t) for i, t in enumerate(chosen.terms) if t in free]
        rest = [guide for guide in guides if guide is not chosen]
        for row in rows:
            extended = dict(binding)
            for place, name in unbound:
                value = extended.setdefault(name, row[place])
                if value != row[place] or value not in self.model.members[variables[name]]:
                    break
            else:
                yield from self._candidates(variables, rest, extended)

    def _matching(self, atom: ex.Atom, binding: Binding) -> set[ex.Objects]:
        """The true rows of the atom's predicate that agree with what is already known."""
        terms = _bound(atom.terms, binding)
        places = tuple([i for i, term in enumerate(terms) if term[0] != "?"])
        indexes = self._indexes[atom.predicate]
        if places not in indexes:
            index = indexes[places] = {}
            for row in self._true[atom.predicate]:
                index.setdefault(tuple([row[i] for i in places]), set()).add(row)
        return indexes[places].get(tuple([terms[i] for i in places]), set())

    def _is_derived(self, fact: ex.Fact) -> bool:
        """Tabled evaluation: only the derived facts that are asked for are worked out.

        Within a stratum a fact counts as false until it is proved, and whatever read it is then
        tried again. That gives the least fixpoint, and recursion in the rules needs no stack.
        """
        if fact in self._derived:
            return self._derived[fact]
        stratum = self.model.strata[fact[0]]
        if self._open and self._open[-1].stratum == stratum:
            self._open[-1].note_read(fact)
            return False
        fixpoint = _Fixpoint(stratum, fact)
        self._open.append(fixpoint)
        while fixpoint.pending:
            fixpoint.current = current = fixpoint.pending.popitem()[0]
            if current not in self._derived and self._has_support(current):
                self._derived[current] = True
                fixpoint.pending |= fixpoint.readers[current]
        self._open.pop()
        for asked in fixpoint.readers:
            self._derived.setdefault(asked, False)
        return self._derived[fact]

    def _has_support(self, fact: ex.Fact) -> bool:
        for _, parameters, body in self._axioms[fact[0]]:
            binding = dict(zip(parameters, fact[1], strict=True))
            fits = all(binding[name] in self.model.members[t] for name, t in parameters.items())
            if fits and self.holds(body, binding):
                return True
        return False


def _bound(terms: tuple[str, ...], binding: Binding) -> ex.Objects:
    return tuple(map(binding.get, terms, terms)) if binding else terms


class _Fixpoint:
    """The facts of one stratum that are being worked out. The dicts are ordered sets."""

    def __init__(self, stratum: int, fact: ex.Fact) -> None:
        self.stratum, self.current = stratum, fact
        self.pending: dict[ex.Fact, None] = {fact: None}
        self.readers: dict[ex.Fact, dict[ex.Fact, None]] = {fact: {}}

    def note_read(self, fact: ex.Fact) -> None:
        if fact not in self.readers:
            self.readers[fact] = {}
            self.pending[fact] = None
        self.readers[fact][self.current] = None
