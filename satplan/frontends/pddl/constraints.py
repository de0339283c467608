"""Reading PDDL3's hard constraints, and the conditions that come with a question."""

import ast
import re
from collections.abc import Sequence
from itertools import product
from math import prod

from satplan.errors import InputError, did_you_mean
from satplan.frontends.pddl.formulas import FormulaReader, Scope
from satplan.frontends.pddl.syntax import Node, Syntax, domain_and_problem
from satplan.frontends.pddl.vocabulary import TOTAL_COST, Vocabulary
from satplan.model import expressions as ex
from satplan.model.calls import join_call, split_call
from satplan.model.schemas import MAX_CONSTRAINTS, TOO_MANY_CONSTRAINTS, Constraint, Model

_CONDITIONS = {
    **dict.fromkeys(("always", "sometime", "at-most-once", "at end"), 1),
    **dict.fromkeys(("sometime-before", "sometime-after"), 2),
}
_REFUSED = {
    "preference": "preferences",
    **dict.fromkeys(("within", "always-within", "hold-during", "hold-after"), "timed constraints"),
}
_CALL = re.compile(r"(?<![\w-])(?!(?:and|or|not|imply|exists|forall)\()[\w-]++\([^()?]*+\)")
_ONE_CONDITION = "expected one condition, such as (on a b), or on(a, b) and not clear(a)"


def add_constraints(
    model: Model, reader: FormulaReader, parent: Node, first: int, scope: Scope
) -> None:
    """Of the items from `first` on. `scope` has the variables of each `forall` around them."""
    source = reader.source
    for item in range(first, len(parent)):
        node = source.bracketed(parent, item, "a constraint")
        is_at_end = node[:2] == ["at", "end"] and len(node) > 2
        kind = "at end" if is_at_end else source.name(node, 0, "a constraint") if node else "and"
        start = len(kind.split())
        if kind == "and":
            add_constraints(model, reader, node, 1, scope)
        elif kind == "forall":
            if len(node) != 3:
                raise source.error("expected (forall (VARIABLES) CONSTRAINT)", node)
            bound = reader.bind(source.bracketed(node, 1, "variables"), 0)
            add_constraints(model, reader, node, 2, scope | bound)
        elif kind in _REFUSED:
            raise source.error(f"'{kind}': {_REFUSED[kind]} are not supported", node, 0)
        elif kind not in _CONDITIONS:
            hint = did_you_mean(kind, _CONDITIONS)
            raise source.error(
                f"expected a constraint such as 'always', not '{kind}'{hint}", node, 0
            )
        elif len(node) != start + _CONDITIONS[kind]:
            raise source.error(f"expected ({kind}{' CONDITION' * _CONDITIONS[kind]})", node)
        elif kind in ("always", "at end"):  # `forall` can move inside these
            condition = reader.condition(node, start, scope)
            condition = ex.Quantified(True, dict(scope.values()), condition) if scope else condition
            if is_at_end:
                model.goal = ex.junction(True, [model.goal, condition])
            else:
                model.constraints.append(Constraint(kind, condition))
        else:
            _add_instances(model, reader, node, scope)


def _add_instances(model: Model, reader: FormulaReader, node: Node, scope: Scope) -> None:
    members = [
        [(o, types) for o in reader.vocabulary.members(types)] for _, types in scope.values()
    ]
    if len(model.constraints) + prod(map(len, members)) > MAX_CONSTRAINTS:
        raise reader.source.error(TOO_MANY_CONSTRAINTS, node)
    for row in product(*members):
        instance = dict(zip(scope, row, strict=True))
        first, *others = (reader.condition(node, item, instance) for item in range(1, len(node)))
        model.constraints.append(Constraint(node[0], first, others[0] if others else ex.TRUE))


def read_condition(files: Sequence[tuple[str, str]], text: str, model: Model) -> ex.Formula:
    """About the problem in these paths and texts, which unlike its vocabulary can be pickled."""
    domain, problem = domain_and_problem(files, False)
    source, vocabulary = Syntax("", _in_brackets(text.lower())), Vocabulary(domain, problem)
    if len(source.root) != 1:
        raise InputError(_ONE_CONDITION)
    reader = FormulaReader(source, vocabulary)
    reader.begin_constraints(f"condition{len(model.constraints)}")
    condition = reader.condition(source.root, 0, {})
    model.members = model.members | {t: vocabulary.members(t) for t in vocabulary.variable_types}
    metric = problem.single(":metric") or []
    for name in {fluent.function for fluent in ex.fluents_in(condition)} - model.assigned:
        if name == TOTAL_COST or (model.has_metric and metric[2] in (name, [name])):
            raise InputError(f"({name}) only adds up the plan's cost; bound that with --max-cost")
    return condition


def _in_brackets(text: str) -> str:
    """From `on a b`, and from calls such as `on(a, b)` under `and`, `or` and `not`."""
    code, calls = _CALL.subn(lambda call: repr(join_call(split_call(call[0]))), text)
    if not calls:
        return text if "(" in text or not text else f"({text})"

    def spelled(node: ast.expr) -> str:
        match node:
            case ast.Constant(str(call)) if call.count("(") == 1:
                return call
            case ast.UnaryOp(ast.Not(), operand):
                return f"(not {spelled(operand)})"
            case ast.BoolOp(operator, parts):
                return join_call([type(operator).__name__.lower(), *map(spelled, parts)])
        raise SyntaxError

    try:
        return spelled(ast.parse(code, mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # the last two are from nesting
        raise InputError(_ONE_CONDITION) from None
