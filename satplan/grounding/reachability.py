"""The facts that can become true when deletes are ignored, as a Datalog program for clingo.

The method is that of Helmert (2009), "Concise finite-domain representations for PDDL planning
tasks". Predicates, objects and variables are numbered, so no text of the user's reaches clingo.
"""

from collections.abc import Iterable, Sequence
from itertools import count
from math import prod
from typing import NamedTuple

import clingo
import numpy as np

from satplan import tuning
from satplan.grounding.facts import MAX_GROUND_SIZE, too_large
from satplan.model import expressions as ex
from satplan.model.schemas import Model, Schema
from satplan.rows import Ints

_SAMPLE_RATE = 1009


class _Literal(NamedTuple):
    text: str
    variables: tuple[str, ...]
    binds: bool = True
    """False for comparisons and negations, which only test the values that others give."""


def reachable_facts(model: Model) -> dict[str, Ints]:
    """For each predicate that can change, the objects of its facts, one fact a row."""
    program = _Program(model)
    control = clingo.Control(["--warn=none"])
    control.add(program.text())
    try:
        control.ground(context=_SizeGuard())
    except OverflowError:
        raise too_large(model, "the reachable facts") from None
    with control.solve(yield_=True) as models:
        # One conversion for the whole model: each call into clingo costs microseconds.
        text = str(clingo.Function("", next(iter(models)).symbols(shown=True)))
    numbers = np.array(text.translate(str.maketrans("p(),_", "-    ")).split(), np.int32)
    starts = np.flatnonzero(numbers < 0)
    starts = starts[np.argsort(-numbers[starts], kind="stable")]
    bounds = np.searchsorted(-numbers[starts], np.arange(len(model.arities) + 2))
    return {
        name: numbers[starts[bounds[i] : bounds[i + 1], None] + program.columns(name)]
        for i, name in enumerate(model.arities, 1)
        if name in model.changing
    }


class _SizeGuard:
    """Grounding cannot be interrupted from outside, but an exception in a callback ends it."""

    def __init__(self) -> None:
        self._sample: set[tuple[clingo.Symbol, ...]] = set()

    def sample(self, *fact: clingo.Symbol) -> list[clingo.Symbol]:
        self._sample.add(fact)
        if len(self._sample) * _SAMPLE_RATE > MAX_GROUND_SIZE:
            raise OverflowError
        return []


class _Program:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._predicates = {name: f"p{i}" for i, name in enumerate(model.arities, 1)}
        self._places = _constant_and_variable_places(model)
        self._terms = {name: str(i) for i, name in enumerate(model.objects)}
        self._types = {types: f"t{i}" for i, types in enumerate(model.members)}
        self._type_of: dict[str, ex.Types] = {}
        self._read: set[str] = set()
        self._shown: dict[str, int] = {}
        self._fresh = count()
        self._lines = ["#show."]

    def text(self) -> str:
        model = self._model
        for schema in model.schemas.values():
            self._add_schema(schema)
        for head, parameters, body in model.axioms:
            self._add_rules([head], self._relax(body, self._bind(parameters), set(parameters)))
        facts: dict[str, list[str]] = {}
        for types, name in self._types.items():
            facts[name] = [self._terms[member] for member in model.members[types]]
        for predicate, rows in model.init.items():
            if predicate in model.changing or predicate in self._read:
                for row in rows:
                    name, arguments = self._spell(predicate, row)
                    facts.setdefault(name, []).append(arguments)
        self._lines += [f"{name}({';'.join(pool)})." for name, pool in facts.items() if pool]
        self._lines += [f"#show {name}/{arity}." for name, arity in self._shown.items()]
        return "\n".join(self._lines)

    def columns(self, predicate: str) -> Ints:
        """Where each argument is among the numbers of a printed fact, the first being its name."""
        constant, variable = self._places[predicate]
        return np.argsort(constant + variable) + 1

    def _spell(self, predicate: str, terms: Sequence[str]) -> tuple[str, str]:
        """The name and the arguments of an atom."""
        constant, variable = self._places[predicate]
        name = self._predicates[predicate]
        for place in constant:
            name += "_" + self._terms[terms[place]]
        if predicate in self._model.changing:
            self._shown[name] = len(variable)
        return name, ",".join([self._terms[terms[place]] for place in variable])

    def _add_schema(self, schema: Schema) -> None:
        adding = [
            (effect, adds)
            for effect in schema.effects
            if (adds := [atom for atom in effect.literals if atom.positive])
        ]
        if not adding:
            return
        needed = {term for _, adds in adding for atom in adds for term in atom.terms}
        needed = needed.union(*(ex.terms_in(effect.condition) for effect, _ in adding))
        body = self._relax(schema.precondition, self._bind(schema.parameters), needed)
        applicable = self._project(body, needed) if len(adding) > 1 else None
        for effect, adds in adding:
            context = [*([applicable] if applicable else body), *self._bind(effect.variables)]
            self._add_rules(adds, self._relax(effect.condition, context, needed))

    def _add_rules(self, heads: list[ex.Atom], body: list[_Literal]) -> None:
        fired = self._project(body, {term for head in heads for term in head.terms})
        self._lines += [f"{self._literal(head).text}:-{fired.text}." for head in heads]

    def _bind(self, variables: ex.Variables) -> list[_Literal]:
        self._type_of |= variables
        for name in variables:
            self._terms.setdefault(name, f"V{len(self._terms)}")
        return [
            _Literal(f"{self._types[types]}({self._terms[name]})", (name,))
            for name, types in variables.items()
        ]

    def _relax(
        self, formula: ex.Formula, context: list[_Literal], needed: set[str]
    ) -> list[_Literal]:
        """A body that holds whenever context and formula can, and that binds what is `needed`.

        Universals and negated fluents are taken to hold. Each disjunction filters the bindings that
        the rest allows, so it neither multiplies the rules nor ranges over whole types.
        """
        body, disjunctions, pending = list(context), [], list(ex.conjuncts(formula))
        for part in pending:
            if isinstance(part, ex.Atom):
                if part.positive or part.predicate not in self._model.changing:
                    body.append(self._literal(part))
            elif isinstance(part, ex.Quantified) and not part.needs_all:
                body += self._bind(part.variables)
                pending += ex.conjuncts(part.body)
            elif isinstance(part, ex.Junction) and not self._is_free(part):
                disjunctions.append(part)
        needs = [needed]
        for disjunction in reversed(disjunctions):
            needs.append(needs[-1] | (ex.terms_in(disjunction) & _variables_of(body).keys()))
        for disjunction in disjunctions:
            needed_before = needs.pop()
            if len(body) * len(disjunction.parts) > tuning.ATOMS_COPIED:
                body = [self._project(body, needed_before)]
            after = self._auxiliary(name for name in _variables_of(body) if name in needs[-1])
            for case in disjunction.parts:
                self._add_rule(after, self._relax(case, body, needs[-1]))
            body = [after]
        return body

    def _is_free(self, formula: ex.Formula) -> bool:
        """Whether the relaxation always satisfies the formula."""
        if isinstance(formula, ex.Atom):
            return not formula.positive and formula.predicate in self._model.changing
        if isinstance(formula, ex.Junction):
            return (all if formula.needs_all else any)(map(self._is_free, formula.parts))
        return not isinstance(formula, ex.Quantified) or formula.needs_all

    def _project(self, body: list[_Literal], needed: set[str]) -> _Literal:
        head = self._auxiliary(name for name in _variables_of(body) if name in needed)
        self._add_rule(head, body)
        return head

    def _add_rule(self, head: _Literal, body: list[_Literal]) -> None:
        """Variables that the head lacks are projected away early where that splits the join."""
        while local := [name for name in _variables_of(body) if name not in head.variables]:
            buckets = {name: [part for part in body if name in part.variables] for name in local}
            name = min(local, key=lambda name: len(_variables_of(buckets[name])))
            joined = _variables_of(buckets[name]).keys()
            if len(joined) == len(_variables_of(body)):
                break
            inside = [part for part in body if part.variables and joined >= {*part.variables}]
            reduced = self._auxiliary(other for other in joined if other != name)
            self._emit(reduced, inside + _binders(joined, inside, body))
            body = [*(part for part in body if part not in inside), reduced]
        self._emit(head, body)

    def _emit(self, head: _Literal, body: list[_Literal]) -> None:
        rule = f"{head.text}:-{','.join([part.text for part in body]) or '#true'}"
        members = self._model.members
        if prod(len(members[self._type_of[name]]) for name in head.variables) > MAX_GROUND_SIZE:
            # This copy of the rule derives nothing, but shows the guard a sample of the heads.
            terms = [self._terms[name] for name in head.variables]
            mixed = "+".join(f"{pow(11, i, _SAMPLE_RATE)}*{t}" for i, t in enumerate(terms))
            call = f"@sample({len(self._lines)},{','.join(terms)})"
            self._lines.append(f"{rule},({mixed})\\{_SAMPLE_RATE}=1,0={call}.")
        self._lines.append(f"{rule}.")

    def _auxiliary(self, variables: Iterable[str]) -> _Literal:
        names = tuple(variables)
        return _Literal(f"a{next(self._fresh)}({','.join([self._terms[n] for n in names])})", names)

    def _literal(self, atom: ex.Atom) -> _Literal:
        if atom.predicate == ex.EQUALS:
            text = ("=" if atom.positive else "!=").join(self._terms[term] for term in atom.terms)
        else:
            self._read.add(atom.predicate)
            name, arguments = self._spell(atom.predicate, atom.terms)
            text = f"{'' if atom.positive else 'not '}{name}({arguments})"
        variables = tuple([term for term in atom.terms if term[0] == "?"])
        return _Literal(text, variables, atom.positive and atom.predicate != ex.EQUALS)


def _variables_of(body: list[_Literal]) -> dict[str, None]:
    return {name: None for part in body for name in part.variables}


def _binders(names: Iterable[str], inside: list[_Literal], body: list[_Literal]) -> list[_Literal]:
    """Literals that give values to the variables which `inside` only tests."""
    bound = {name for part in inside if part.binds for name in part.variables}
    tested = [name for name in names if name not in bound]
    return [next(part for part in body if part.binds and name in part.variables) for name in tested]


def _constant_and_variable_places(model: Model) -> dict[str, tuple[list[int], list[int]]]:
    """An argument that is never a variable becomes part of the predicate's name.

    In domains that come partly ground, each new fact then wakes a few rules instead of thousands.
    """
    atoms = [atom for head, _, body in model.axioms for atom in (head, *ex.atoms_in(body))]
    for schema in model.schemas.values():
        atoms += ex.atoms_in(schema.precondition)
        for effect in schema.effects:
            atoms += [*ex.atoms_in(effect.condition), *effect.literals]
    varies = {(a.predicate, i) for a in atoms for i, term in enumerate(a.terms) if term[0] == "?"}
    return {
        name: (
            [place for place in range(arity) if (name, place) not in varies],
            [place for place in range(arity) if (name, place) in varies],
        )
        for name, arity in model.arities.items()
    }
