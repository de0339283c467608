"""Conditions, in negation normal form, and the expressions whose values they compare.

A term is an object's name, or a variable, which starts with `?`. Within one action, rule or goal no
two variables share a name: a name that is bound again gets a suffix such as `;2`. So does a
function that has the name of a predicate.
"""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple, TypeVar, cast

from satplan.model.calls import join_call, show_value
from satplan.results import as_written
from satplan.results.words import number

Types = tuple[str, ...]
"""One type, or the members of an `either`."""
Variables = dict[str, Types]
Objects = tuple[str, ...]
Fact = tuple[str, Objects]
"""A predicate or a function, with its arguments."""
Number = int | Fraction
Value = bool | Number | str

EQUALS = "="
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": Fraction,
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "in": lambda value, values: value in values,
}

OPPOSITES = {"<": ">=", "<=": ">", "=": "!=", "!=": "=", ">": "<=", ">=": "<"}


class Fluent(NamedTuple):
    """The value of a function, which may be static."""

    function: str
    terms: tuple[str, ...] = ()

    def bound(self, binding: Mapping[str, str]) -> "Fluent":
        return Fluent(self.function, tuple(map(binding.get, self.terms, self.terms)))


TOTAL_TIME = Fluent("total-time")
"""Only a metric reads it."""
DURATION = Fluent("?duration")


class Arithmetic(NamedTuple):
    operator: str
    operands: tuple["Expression", ...]


@dataclass(frozen=True, eq=False, repr=False)
class Term:
    """An expression or a condition of a model file. `model.terms` says what each operator means."""

    operator: str
    operands: tuple["Term", ...] = ()
    value: Any = None
    free: frozenset[str] = frozenset()
    """The local names that it reads."""
    text: str = ""
    """As it was written, if it is a whole condition."""

    def negated(self) -> "Term":
        return Term("not", (self,), None, self.free, f"not ({self.text})")


class Update(NamedTuple):
    """An effect of a model file. It happens for each binding that passes its `clauses`."""

    clauses: tuple[Term, ...]
    target: Term
    """Its value is the name of a state variable."""
    adds: bool
    value: Term


Expression = Number | Fluent | Arithmetic


class Relation(NamedTuple):
    """Between numbers. It fails if a side has no value, and so does its opposite."""

    left: Expression
    operator: str
    right: Expression


class Comparison(NamedTuple):
    """Of a state variable with constants."""

    left: Fluent
    operator: str
    right: Value | range | list[Value]
    """A range or a list for `in`."""

    def admits(self, value: Value) -> bool:
        return bool(OPERATORS[self.operator](value, self.right))

    def __str__(self) -> str:
        name, right = self.left.function, self.right
        if isinstance(right, range):
            return f"{name} = {right.start}..{right.stop - 1}"
        if isinstance(right, list):
            return f"{name} = {' or '.join(map(str, right))}"
        return f"{name} {self.operator} {show_value(right)}"


class Assignment(NamedTuple):
    fluent: Fluent
    operator: Literal["=", "+="]
    value: Value | Expression

    @property
    def expression(self) -> Expression:
        return cast("Expression", self.value)

    @property
    def constant(self) -> Value:
        """A state variable is only set to, or changed by, a constant."""
        return cast("Value", self.value)

    @property
    def is_decrease(self) -> bool:
        """As it is written: what it takes away may itself be negative."""
        if isinstance(amount := self.value, Arithmetic):
            return self.operator == "+=" and amount.operator == "-" and amount.operands[0] == 0
        return self.operator == "+=" and isinstance(amount, Number) and amount < 0

    def __str__(self) -> str:
        if self.operator == "+=" and int(self.constant) < 0:
            return f"{self.fluent.function} -= {-int(self.constant)}"
        return f"{self.fluent.function} {self.operator} {show_value(self.value)}"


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

    def deciding_atoms(self) -> list[Atom]:
        """Literals that hold in every witness of an `exists`, or counterexample of a `forall`."""
        atoms = (p for p in operands(not self.needs_all, self.body) if isinstance(p, Atom))
        return [Atom(a.predicate, a.terms, a.positive != self.needs_all) for a in atoms]


Formula = Atom | Comparison | Relation | Junction | Quantified | Term
TRUE = Junction(True, ())
_Part = TypeVar("_Part", Formula, Expression)


def junction(needs_all: bool, parts: list[Formula]) -> Formula:
    flat = [piece for part in parts for piece in operands(needs_all, part)]
    return flat[0] if len(flat) == 1 else Junction(needs_all, tuple(flat))


def operands(needs_all: bool, formula: Formula) -> tuple[Formula, ...]:
    """The formula's conjuncts if `needs_all`, else its disjuncts."""
    if isinstance(formula, Junction) and formula.needs_all == needs_all:
        return formula.parts
    return (formula,)


def negated(formula: Formula) -> Formula:
    """The opposite, unless a number that it compares has no value."""
    if isinstance(formula, Atom):
        return formula._replace(positive=not formula.positive)
    if isinstance(formula, Junction):
        return junction(not formula.needs_all, [*map(negated, formula.parts)])
    if isinstance(formula, Quantified):
        return Quantified(not formula.needs_all, formula.variables, negated(formula.body))
    if isinstance(formula, Term):
        return formula.negated()
    return formula._replace(operator=OPPOSITES[formula.operator])


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return operands(True, formula)


def _leaves(root: Formula | Expression) -> Iterator[Atom | Fluent]:
    pending = [root]
    while pending:
        part = pending.pop()
        if isinstance(part, (Atom, Fluent)):
            yield part
        elif isinstance(part, Junction | Arithmetic):
            pending += part[1]
        elif isinstance(part, Relation):
            pending += [part.right, part.left]
        elif isinstance(part, Quantified | Comparison):
            pending.append(part.body if isinstance(part, Quantified) else part.left)


def atoms_in(formula: Formula | Expression) -> list[Atom]:
    return [leaf for leaf in _leaves(formula) if isinstance(leaf, Atom)]


def fluents_in(root: Formula | Expression) -> list[Fluent]:
    return [leaf for leaf in _leaves(root) if isinstance(leaf, Fluent)]


def terms_in(root: Formula | Expression) -> set[str]:
    return {term for leaf in _leaves(root) for term in leaf.terms}


def substituted(part: _Part, meanings: Mapping[Fluent, Expression]) -> _Part:
    """A formula or an expression with these expressions in place of those fluents."""
    new: Formula | Expression = part
    if isinstance(part, Fluent):
        new = meanings.get(part, part)
    elif isinstance(part, Arithmetic):
        new = Arithmetic(part.operator, tuple(substituted(p, meanings) for p in part.operands))
    elif isinstance(part, Relation):
        left, right = (substituted(side, meanings) for side in (part.left, part.right))
        new = Relation(left, part.operator, right)
    elif isinstance(part, Junction):
        new = Junction(part.needs_all, tuple(substituted(p, meanings) for p in part.parts))
    elif isinstance(part, Quantified):
        new = part._replace(body=substituted(part.body, meanings))
    return cast("_Part", new)


def show(formula: Formula, binding: Mapping[str, str]) -> str:
    """The formula as it is written, with objects in place of the bound variables."""
    if isinstance(formula, Comparison):
        return str(formula)
    if isinstance(formula, Term):
        return re.sub(r"'[^']*'|\.?\w+", lambda word: binding.get(word[0], word[0]), formula.text)
    if isinstance(formula, Relation):
        left, right = (show_expression(side, binding) for side in (formula.left, formula.right))
        is_negated = formula.operator == "!="
        return f"(not (= {left} {right}))" if is_negated else f"({formula.operator} {left} {right})"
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


def show_expression(expression: Expression, binding: Mapping[str, str]) -> str:
    if expression == DURATION:
        return DURATION.function
    if isinstance(expression, Fluent):
        function, terms = expression.bound(binding)
        return join_call(word.partition(";")[0] for word in (function, *terms))
    if isinstance(expression, Arithmetic):
        operands = [show_expression(part, binding) for part in expression.operands]
        return join_call([expression.operator, *operands])
    return number(as_written(expression))


def show_types(types: Types) -> str:
    return types[0] if len(types) == 1 else join_call(["either", *types])
