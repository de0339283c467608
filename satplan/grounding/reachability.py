"""The facts that can become true when deletes are ignored, as a Datalog program.

The method is that of Helmert (2009), "Concise finite-domain representations for PDDL planning
tasks". The names of its further predicates have a space, unlike the user's.
"""

from itertools import count

from satplan import tuning
from satplan.grounding.datalog import Clause, least_model
from satplan.grounding.facts import MAX_GROUND_SIZE, too_large
from satplan.model import expressions as ex
from satplan.model.schemas import Model, Schema


def reachable_facts(model: Model) -> dict[str, set[ex.Objects]]:
    """For each predicate that can change, the objects of its facts."""
    facts = dict(model.init)
    facts[ex.EQUALS] = {(name, name) for name in model.objects}
    facts |= {
        f"type {types}": {(name,) for name in names} for types, names in model.members.items()
    }
    try:
        found = least_model(_Program(model).rules, facts, len(model.objects), MAX_GROUND_SIZE)
    except OverflowError:
        raise too_large(model, "the reachable facts") from None
    return {name: found[name] for name in model.arities if name in model.changing}


class _Program:
    def __init__(self, model: Model) -> None:
        self.rules: list[Clause] = []
        self._model, self._fresh = model, count()
        for schema in model.schemas.values():
            self._add_schema(schema)
        for head, parameters, body in model.axioms:
            self.rules.append(([head], self._relax(body, _typed(parameters), set(parameters))))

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
        body = self._relax(schema.precondition, _typed(schema.parameters), needed)
        if len(adding) > 1:
            body = [self._project(body, needed)]
        for effect, adds in adding:
            context = [*body, *_typed(effect.variables)]
            self.rules.append((adds, self._relax(effect.condition, context, needed)))

    def _relax(
        self, formula: ex.Formula, context: list[ex.Atom], needed: set[str]
    ) -> list[ex.Atom]:
        """A body that holds whenever context and formula can, and that binds what is `needed`.

        Universals and negated fluents are taken to hold. Each disjunction filters the bindings that
        the rest allows, so it neither multiplies the rules nor ranges over whole types.
        """
        body, disjunctions, pending = list(context), [], list(ex.conjuncts(formula))
        for part in pending:
            if isinstance(part, ex.Atom):
                if part.positive or part.predicate not in self._model.changing:
                    body.append(part)
            elif isinstance(part, ex.Quantified) and not part.needs_all:
                body += _typed(part.variables)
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
            after = self._auxiliary(body, needs[-1])
            for case in disjunction.parts:
                self.rules.append(([after], self._relax(case, body, needs[-1])))
            body = [after]
        return body

    def _is_free(self, formula: ex.Formula) -> bool:
        """Whether the relaxation always satisfies the formula."""
        if isinstance(formula, ex.Atom):
            return not formula.positive and formula.predicate in self._model.changing
        if isinstance(formula, ex.Junction):
            return (all if formula.needs_all else any)(map(self._is_free, formula.parts))
        return not isinstance(formula, ex.Quantified) or formula.needs_all

    def _project(self, body: list[ex.Atom], needed: set[str]) -> ex.Atom:
        head = self._auxiliary(body, needed)
        self.rules.append(([head], body))
        return head

    def _auxiliary(self, body: list[ex.Atom], needed: set[str]) -> ex.Atom:
        variables = tuple([name for name in _variables_of(body) if name in needed])
        return ex.Atom(f"case {next(self._fresh)}", variables)


def _typed(variables: ex.Variables) -> list[ex.Atom]:
    return [ex.Atom(f"type {types}", (name,)) for name, types in variables.items()]


def _variables_of(body: list[ex.Atom]) -> dict[str, None]:
    return {term: None for atom in body for term in atom.terms if term[0] == "?"}
