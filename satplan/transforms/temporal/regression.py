"""Lifted regression: what must hold before some effects, for a condition to hold after them.

It is exact for literals, except that a precondition never counts on two parameters being one
object, which would make it a disjunction. It takes no notice of derived predicates, or of
changes to numbers that are conditional or spelled with other terms.
"""

from collections.abc import Iterator, Sequence

from satplan.model import expressions as ex
from satplan.model.schemas import Effect, Model, Schema

FALSE = ex.Junction(False, ())


def joined(needs_all: bool, parts: Sequence[ex.Formula]) -> ex.Formula:
    """A junction without repeated or constant parts."""
    flat = [piece for part in parts for piece in ex.operands(needs_all, part)]
    if (decisive := ex.Junction(not needs_all, ())) in flat:
        return decisive
    return ex.junction(needs_all, list({repr(part): part for part in flat}.values()))


def negated(formula: ex.Formula) -> ex.Formula:
    if isinstance(formula, ex.Junction):
        return joined(not formula.needs_all, [negated(part) for part in formula.parts])
    if isinstance(formula, ex.Quantified):
        return quantified(not formula.needs_all, formula.variables, negated(formula.body))
    return ex.negated(formula)


def quantified(needs_all: bool, variables: ex.Variables, body: ex.Formula) -> ex.Formula:
    is_trivial = not variables or body == ex.Junction(needs_all, ())
    return body if is_trivial else ex.Quantified(needs_all, variables, body)


def same_objects(model: Model, one: ex.Atom, other: ex.Atom, scope: ex.Variables) -> ex.Formula:
    """When two atoms name the same fact."""
    if one.predicate != other.predicate:
        return FALSE
    pairs = [pair for pair in zip(one.terms, other.terms, strict=True) if pair[0] != pair[1]]
    for pair in pairs:
        left, right = (model.members[scope[t]] if t in scope else {t: None} for t in pair)
        if left.keys().isdisjoint(right):
            return FALSE
    return joined(True, [ex.Atom(ex.EQUALS, pair) for pair in pairs])


class Regression:
    def __init__(self, model: Model, first: Schema) -> None:
        self._model, self._first = model, first
        self._values: dict[ex.Fluent, ex.Expression] = {}
        for effect in filter(_is_plain, first.effects):
            for change in effect.assignments:
                value, old = change.expression, self._values.get(change.fluent, change.fluent)
                is_set = change.operator == "="
                self._values[change.fluent] = value if is_set else ex.Arithmetic("+", (old, value))

    def followed_by(self, second: Schema) -> Schema:
        """One action that does both. They have the same parameters."""
        first, second = self._first, second.substituted(self._values)
        later = [
            each._replace(condition=self._before(each.condition, first.parameters | each.variables))
            for each in second.effects
        ]
        needs = [first.precondition, self._before(second.precondition, first.parameters, True)]
        effects = [*self._surviving(later), *map(self._after_assignments, later)]
        effects = [effect for effect in effects if effect.condition != FALSE]
        return first._replace(precondition=joined(True, needs), effects=effects)

    def making(self, literal: ex.Atom, scope: ex.Variables) -> ex.Formula:
        """When the literal holds afterwards, if it was false before."""
        made = self._sets(self._first.effects, literal, scope)
        if literal.positive or made == FALSE:
            return made
        return joined(
            True, [made, negated(self._sets(self._first.effects, negated(literal), scope))]
        )

    def _before(self, formula: ex.Formula, scope: ex.Variables, surely: bool = False) -> ex.Formula:
        if isinstance(formula, ex.Junction):
            return joined(
                formula.needs_all, [self._before(part, scope, surely) for part in formula.parts]
            )
        if isinstance(formula, ex.Quantified):
            body = self._before(formula.body, scope | formula.variables, surely)
            return quantified(formula.needs_all, formula.variables, body)
        if not isinstance(formula, ex.Atom):
            return formula
        made = self._sets(self._first.effects, formula, scope, surely)
        spared = negated(self._sets(self._first.effects, negated(formula), scope))
        if formula.positive:
            return joined(False, [made, joined(True, [formula, spared])])
        return joined(True, [spared, joined(False, [formula, made])])

    def _sets(
        self, effects: list[Effect], literal: ex.Formula, scope: ex.Variables, surely: bool = False
    ) -> ex.Formula:
        """When the effects set the literal. `surely` leaves out coincidences of parameters."""
        assert isinstance(literal, ex.Atom)
        cases = []
        for effect in effects:
            own = {name: types for name, types in effect.variables.items() if name not in scope}
            for atom in effect.literals:
                if atom.positive == literal.positive:
                    same = same_objects(self._model, atom, literal, scope | own)
                    if own or same == ex.TRUE or not surely:
                        cases.append(quantified(False, own, joined(True, [same, effect.condition])))
        return joined(False, cases)

    def _surviving(self, later: list[Effect]) -> Iterator[Effect]:
        """The first effects, less what the later ones overwrite. An add wins by itself."""
        plain = [change for effect in filter(_is_plain, later) for change in effect.assignments]
        reset = {change.fluent for change in plain if change.operator == "="}
        reset |= {change.fluent for change in plain} & self._assigned()
        for effect in self._first.effects:
            literals, scope = [], self._first.parameters | effect.variables
            for atom in effect.literals:
                undone = self._sets(later, negated(atom), scope) if atom.positive else FALSE
                if undone == FALSE:
                    literals.append(atom)
                else:
                    condition = joined(True, [effect.condition, negated(undone)])
                    yield Effect(effect.variables, condition, [atom], [])
            changes = [change for change in effect.assignments if change.fluent not in reset]
            yield effect._replace(literals=literals, assignments=changes)

    def _assigned(self) -> set[ex.Fluent]:
        changes = self._first.assignments
        return {each.fluent for each in changes if each.operator == "="} & self._values.keys()

    def _after_assignments(self, effect: Effect) -> Effect:
        """An increase of what was just assigned becomes an assignment of the sum."""
        changes = list(effect.assignments)
        for index, change in enumerate(changes if _is_plain(effect) else ()):
            if change.operator == "+=" and change.fluent in self._assigned():
                total = ex.Arithmetic("+", (self._values[change.fluent], change.expression))
                changes[index] = ex.Assignment(change.fluent, "=", total)
        return effect._replace(assignments=changes)


def _is_plain(effect: Effect) -> bool:
    return not effect.variables and effect.condition == ex.TRUE
