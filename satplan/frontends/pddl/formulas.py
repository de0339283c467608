"""Reading conditions, effects and expressions, and checking their names, arities and types."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import cast

from satplan.errors import InputError, did_you_mean
from satplan.frontends.pddl.syntax import Node, Syntax
from satplan.frontends.pddl.vocabulary import ANY, Vocabulary
from satplan.model import expressions as ex
from satplan.model.schemas import Effect
from satplan.results.words import plural

Scope = dict[str, tuple[str, ex.Types]]
"""For each variable as written, its unique name and its type."""

_NUMBER = re.compile(r"[+-]?(\d{1,40}\.?\d{0,40}|\.\d{1,40})(e[+-]?\d{1,2})?", re.ASCII)
_ANY_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.ASCII)
_TOO_LONG = "a number may have 40 digits on each side of the point, and an exponent of two digits"
_UNSUPPORTED = {
    **dict.fromkeys(["oneof", "probabilistic", "unknown"], "uncertainty is not supported"),
    **dict.fromkeys(
        ["always", "sometime", "at-most-once", "sometime-before", "sometime-after"],
        "a constraint belongs in :constraints, and cannot be part of a condition",
    ),
    "preference": "preferences are not supported",
}
_CONNECTIVES = ("and", "or", "not", "imply", "exists", "forall", "when")
_CHANGES = {"assign": "", "increase": "", "decrease": "-", "scale-up": "*", "scale-down": "/"}


class FormulaReader:
    """Reads the formulas of one file."""

    def __init__(self, source: Syntax, vocabulary: Vocabulary) -> None:
        self.source, self.vocabulary = source, vocabulary
        self.has_compared = self.has_decreased = False
        self.negative_increases: dict[ex.Fluent, Node] = {}
        """Each is an error if it turns out to be an action's cost."""
        self._is_durative = False
        self._times_bound: Counter[str] = Counter()
        self._mark = ""

    @contextmanager
    def allowing_duration(self) -> Iterator[None]:
        self._is_durative = True
        yield
        self._is_durative = False

    def parameters(self, node: Node, first: int) -> Scope:
        """Begin a new action or rule."""
        self._times_bound.clear()
        return self.bind(node, first)

    def begin_constraints(self, mark: str) -> None:
        """Variables from here on bear the mark, so that their formulas may go into any action."""
        self._mark = f";{mark}"

    def condition(self, parent: Node, item: int, scope: Scope, positive: bool = True) -> ex.Formula:
        node = self.source.bracketed(parent, item, "a condition")
        head = node[0] if node else "and"
        if head in ("and", "or"):
            parts = [self.condition(node, i, scope, positive) for i in range(1, len(node))]
            return ex.junction((head == "and") == positive, parts)
        if head == "not":
            self._expect(node, 1, "(not CONDITION)")
            return self.condition(node, 1, scope, not positive)
        if head == "imply":
            self._expect(node, 2, "(imply CONDITION CONDITION)")
            premise = self.condition(node, 1, scope, not positive)
            return ex.junction(not positive, [premise, self.condition(node, 2, scope, positive)])
        if head in ("exists", "forall"):
            self._expect(node, 2, f"({head} (VARIABLES) CONDITION)")
            bound = self.bind(self.source.bracketed(node, 1, "variables"), 0)
            body = self.condition(node, 2, scope | bound, positive)
            needs_all, variables = (head == "forall") == positive, dict(bound.values())
            if isinstance(body, ex.Quantified) and body.needs_all == needs_all:
                return ex.Quantified(needs_all, variables | body.variables, body.body)
            return ex.Quantified(needs_all, variables, body)
        if (
            isinstance(head, str)
            and head in ex.OPPOSITES
            and head != "!="
            and self._compares_numbers(node)
        ):
            self._expect(node, 2, f"({head} NUMBER NUMBER)", joins=False)
            self.has_compared = True
            left, right = (self.expression(node, side, scope) for side in (1, 2))
            return ex.Relation(left, head if positive else ex.OPPOSITES[head], right)
        if head == ex.EQUALS:
            return ex.Atom(ex.EQUALS, self._terms(node, [ANY, ANY], scope), positive)
        return self.atom(node, scope, positive)

    def _compares_numbers(self, node: Node) -> bool:
        objects, functions = self.vocabulary.objects, self.vocabulary.functions
        return node[0] != ex.EQUALS or any(
            isinstance(side, list)
            or (
                side not in objects
                and (side in functions or side == ex.DURATION.function or _NUMBER.fullmatch(side))
            )
            for side in node[1:]
        )

    def atom(self, node: Node, scope: Scope, positive: bool = True) -> ex.Atom:
        predicates = self.vocabulary.predicates
        if not node or not isinstance(node[0], str) or node[0] not in predicates:
            raise self.unknown_predicate(node)
        return ex.Atom(node[0], self._terms(node, predicates[node[0]], scope), positive)

    def effects(self, parent: Node, item: int, scope: Scope) -> list[Effect]:
        effects = [Effect({}, ex.TRUE, [], [], [])]
        self._effect(parent, item, scope, effects[0], effects)
        return [effect for effect in effects if effect.literals or effect.assignments]

    def call(self, parent: Node, item: int, scope: Scope) -> ex.Fluent:
        """A function without parameters may be written without brackets."""
        node, functions = parent[item], self.vocabulary.functions
        name = node if isinstance(node, str) else node[0] if node else None
        if not isinstance(name, str):
            raise self.source.error("expected a number or a function", parent, item)
        if name not in functions:
            cause = f"the function {name!r} is not declared{did_you_mean(name, functions)}"
            raise self.source.error(cause, parent, item)
        unique = f"{name};2" if name in self.vocabulary.predicates else name
        if isinstance(node, list):
            return ex.Fluent(unique, self._terms(node, functions[name], scope))
        if functions[name]:
            raise self.source.error(f"the function '{name}' needs its arguments", parent, item)
        return ex.Fluent(unique, ())

    def number(self, parent: Node, item: int) -> ex.Number:
        word = parent[item]
        if isinstance(word, list) and len(word) == 2 and word[0] == "-":
            return -self.number(word, 1)
        if isinstance(word, list) and len(word) == 3 and word[0] == "/":
            if not (divisor := self.number(word, 2)):
                raise self.source.error("this divides by zero", word, 2)
            quotient = Fraction(self.number(word, 1), divisor)
            return quotient.numerator if quotient.denominator == 1 else quotient
        if not isinstance(word, str) or not _NUMBER.fullmatch(word):
            is_long = isinstance(word, str) and _ANY_NUMBER.fullmatch(word)
            cause = _TOO_LONG if is_long else "expected a number such as 3, 0.25 or (/ 1 3)"
            raise self.source.error(cause, parent, item)
        return int(word) if word.isdigit() else Fraction(word)

    def unknown_predicate(self, node: Node) -> InputError:
        name = node[0] if node else None
        if not isinstance(name, str):
            cause = "expected a predicate's name; join several conditions or effects with 'and'"
        elif name in _UNSUPPORTED:
            cause = f"'{name}': {_UNSUPPORTED[name]}"
        elif name in (*_CONNECTIVES, *ex.OPPOSITES, *_CHANGES):
            cause = f"'{name}' is not allowed here"
        elif name in ("at", "over") and node[1:2] in (["start"], ["end"], ["all"]):
            cause = f"'{name} {node[1]}' may only enclose a durative action's condition or effect"
        elif name in self.vocabulary.functions:
            cause = f"'{name}' is a function, and needs a comparison or a change such as 'assign'"
        else:
            nearest = did_you_mean(name, [*self.vocabulary.predicates, *_CONNECTIVES, *_CHANGES])
            cause = f"the predicate {name!r} is not declared{nearest}"
        return self.source.error(cause, node, 0)

    def _effect(
        self, parent: Node, item: int, scope: Scope, current: Effect, effects: list[Effect]
    ) -> None:
        node = self.source.bracketed(parent, item, "an effect")
        head = node[0] if node else "and"
        if head == "and":
            for part in range(1, len(node)):
                self._effect(node, part, scope, current, effects)
        elif head == "not":
            self._expect(node, 1, "(not FACT)")
            current.literals.append(
                self.atom(self.source.bracketed(node, 1, "a fact"), scope, False)
            )
        elif head == "forall":
            self._expect(node, 2, "(forall (VARIABLES) EFFECT)")
            bound = self.bind(self.source.bracketed(node, 1, "variables"), 0)
            variables = current.variables | dict(bound.values())
            effects.append(Effect(variables, current.condition, [], [], []))
            self._effect(node, 2, scope | bound, effects[-1], effects)
        elif head == "when":
            self._expect(node, 2, "(when CONDITION EFFECT)")
            condition = ex.junction(True, [current.condition, self.condition(node, 1, scope)])
            effects.append(Effect(current.variables, condition, [], [], []))
            self._effect(node, 2, scope, effects[-1], effects)
        elif isinstance(head, str) and head in _CHANGES and not self._is_fact(node):
            self._expect(node, 2, f"({head} FUNCTION AMOUNT)", joins=False)
            change = self._assignment(node, scope)
            cast("list[ex.Assignment]", current.assignments).append(change)
        else:
            current.literals.append(self.atom(node, scope))

    def _is_fact(self, node: Node) -> bool:
        """A predicate may be called `assign` or `increase`."""
        return node[0] in self.vocabulary.predicates and not any(type(p) is list for p in node)

    def _assignment(self, node: Node, scope: Scope) -> ex.Assignment:
        target, amount = self.call(node, 1, scope), self.expression(node, 2, scope)
        if node[0] == "increase" and isinstance(amount, int | Fraction) and amount < 0:
            self.negative_increases.setdefault(target, node)
        if operator := _CHANGES[node[0]]:
            amount = ex.Arithmetic(operator, (0 if operator == "-" else target, amount))
        self.has_decreased |= node[0] == "decrease"
        return ex.Assignment(target, "+=" if node[0] in ("increase", "decrease") else "=", amount)

    def expression(
        self, parent: Node, item: int, scope: Scope, special: ex.Fluent | None = None
    ) -> ex.Expression:
        """`special` may be read here without being declared."""
        node = parent[item]
        if special is not None and node in (special.function, [special.function]):
            return special
        if node == "#t":
            raise self.source.error("continuous effects (#t) are not supported", parent, item)
        if node == ex.DURATION.function and self._is_durative:
            return ex.DURATION
        if isinstance(node, str) and node[0] in "+-.0123456789":
            return self.number(parent, item)
        if isinstance(node, list) and node and node[0] in ("+", "-", "*", "/"):
            amounts = [self.expression(node, i, scope, special) for i in range(1, len(node))]
            if len(amounts) < (1 if node[0] in "+-" else 2):
                raise self.source.error(f"'{node[0]}' needs two numbers or functions", node)
            return ex.Arithmetic(node[0], tuple(amounts) if len(amounts) > 1 else (0, *amounts))
        return self.call(parent, item, scope)

    def bind(self, node: Node, first: int) -> Scope:
        bound: Scope = {}
        for item, name, types in self.vocabulary.variables(self.source, node, first):
            if name in bound:
                raise self.source.error(f"the variable {name} is declared twice", node, item)
            self._times_bound[name] += 1
            times = self._times_bound[name]
            bound[name] = (name if times == 1 else f"{name};{times}") + self._mark, types
            self.vocabulary.variable_types.add(types)
        return bound

    def _terms(self, node: Node, signature: list[ex.Types], scope: Scope) -> tuple[str, ...]:
        """A variable may have a wider type than its place, as long as some object could fit."""
        if len(node) != len(signature) + 1:
            wanted = plural(len(signature), "argument")
            raise self.source.error(f"'{node[0]}' takes {wanted}, not {len(node) - 1}", node)
        vocabulary, terms = self.vocabulary, []
        for item, expected in enumerate(signature, 1):
            word = node[item]
            if not isinstance(word, str):
                raise self.source.error("expected an object or a variable", node, item)
            if word in scope:
                word, types = scope[word]
                if types != expected and not self._overlap(types, expected):
                    raise self._misfit(node, item, expected, scope)
            elif word not in vocabulary.members(expected):
                raise self._misfit(node, item, expected, scope)
            terms.append(word)
        return tuple(terms)

    def _overlap(self, one: ex.Types, other: ex.Types) -> bool:
        below, members = self.vocabulary.below, self.vocabulary.members
        return bool(below(one) & below(other)) or not members(one).keys().isdisjoint(members(other))

    def _misfit(self, node: Node, item: int, expected: ex.Types, scope: Scope) -> InputError:
        word, objects = node[item], self.vocabulary.objects
        if word in scope or word in objects:
            actual = ex.show_types(scope[word][1] if word in scope else objects[word])
            place = f"argument {item} of '{node[0]}' must have type {ex.show_types(expected)}"
            cause = f"'{word}' has type {actual}, but {place}"
        else:
            what = "variable" if word.startswith("?") else "object"
            cause = f"the {what} {word!r} is not declared{did_you_mean(word, [*scope, *objects])}"
        return self.source.error(cause, node, item)

    def _expect(self, node: Node, count: int, form: str, joins: bool = True) -> None:
        if len(node) != count + 1:
            hint = "; join several parts with 'and'" if joins and len(node) > count + 1 else ""
            raise self.source.error(f"expected {form}{hint}", node)
