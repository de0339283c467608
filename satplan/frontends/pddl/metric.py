"""Reading the metric. In a task that is otherwise classical, it becomes the actions' costs."""

from collections import defaultdict
from fractions import Fraction
from typing import Any

from satplan.frontends.pddl.formulas import FormulaReader
from satplan.frontends.pddl.syntax import Node, Outline
from satplan.frontends.pddl.vocabulary import TOTAL_COST
from satplan.model import expressions as ex
from satplan.model.costs import is_decimal
from satplan.model.schemas import Effect, Model
from satplan.model.world import Inapplicable, World

_TOTAL_COST = ex.Fluent(TOTAL_COST)


def add_metric(
    model: Model, reader: FormulaReader, domain: FormulaReader, problem: Outline
) -> None:
    """The actions, the start and the goal must have been read."""
    model.values.setdefault(_TOTAL_COST, 0)
    metric: ex.Expression = ex.TOTAL_TIME
    if node := problem.single(":metric"):
        if len(node) != 3 or node[1] not in ("minimize", "maximize"):
            raise reader.source.error("expected (:metric minimize EXPRESSION), or maximize", node)
        metric = reader.expression(node, 2, {}, special=ex.TOTAL_TIME)
        model.maximises = node[1] == "maximize"
        if model.maximises and metric == _TOTAL_COST:
            raise reader.source.error("maximize (total-cost) is not supported", node, 1)
    counts_actions = metric == ex.TOTAL_TIME and not model.maximises
    is_numeric = reader.has_compared or domain.has_compared or domain.has_decreased
    is_numeric |= model.is_temporal
    if not (is_numeric or model.maximises) and _is_classical(model, metric):
        _as_action_costs(model, metric)
        if isinstance(metric, ex.Fluent) and (place := domain.negative_increases.get(metric)):
            raise domain.source.error("an action's cost must not be negative", place, 2)
    elif node and not counts_actions:
        model.metric = metric
        _check(model, reader, node)


def _is_classical(model: Model, metric: ex.Expression) -> bool:
    """Whether numbers only add up costs from 0, each a decimal that is the same in every state."""
    if not isinstance(metric, ex.Fluent) or metric.terms or model.values.get(metric):
        return False
    counters = {metric, _TOTAL_COST} - {ex.TOTAL_TIME}
    values = defaultdict[str, set[Any]](set)
    for (function, _), value in model.values.items():
        values[function].add(value)
    for effect in (each for schema in model.schemas.values() for each in schema.effects):
        for change in effect.assignments:
            if change.fluent not in counters or change.operator != "+=":
                return False
            if not counters.isdisjoint(ex.fluents_in(change.expression)):
                return False
            reads = {atom.predicate for atom in ex.atoms_in(effect.condition)}
            if change.fluent == metric and not reads.isdisjoint(model.changing):
                return False
            if change.fluent == metric and not _stays_decimal(change.expression, values):
                return False
    return True


def _stays_decimal(
    expression: ex.Expression, values: dict[str, set[ex.Number]], divides: bool = False
) -> bool:
    """Whether it is sure to be a finite decimal, or with `divides`, its reciprocal is."""
    if not isinstance(expression, ex.Arithmetic):
        numbers = values[expression.function] if isinstance(expression, ex.Fluent) else {expression}
        return all(is_decimal(1 / Fraction(n) if divides else n) for n in numbers if n)
    operator, (first, *others) = expression
    if divides and operator in "+-":
        return False
    return _stays_decimal(first, values, divides) and all(
        _stays_decimal(part, values, divides != (operator == "/")) for part in others
    )


def _as_action_costs(model: Model, metric: ex.Expression) -> None:
    def priced(effect: Effect) -> Effect:
        costs = [change.expression for change in effect.assignments if change.fluent == metric]
        return effect._replace(costs=costs, assignments=())

    model.has_metric = metric != ex.TOTAL_TIME
    for schema in model.schemas.values():
        effects = [priced(effect) if effect.assignments else effect for effect in schema.effects]
        schema.effects[:] = [effect for effect in effects if effect.literals or effect.costs]


def _check(model: Model, reader: FormulaReader, node: Node) -> None:
    assert model.metric is not None
    if degree_of(model.metric, model.assigned | {ex.TOTAL_TIME.function}) > 1:
        cause = "the metric must be linear: it multiplies or divides by a number that changes"
        raise reader.source.error(cause, node, 2)
    try:
        World(model).metric(0)
    except Inapplicable as fault:
        raise reader.source.error(f"the metric {fault}", node, 2) from None


def degree_of(expression: ex.Expression, changing: set[str]) -> int:
    if not isinstance(expression, ex.Arithmetic):
        return isinstance(expression, ex.Fluent) and expression.function in changing
    first, *others = (degree_of(part, changing) for part in expression.operands)
    if expression.operator in "+-":
        return max(first, *others)
    return first + sum(others) * (2 if expression.operator == "/" else 1)
