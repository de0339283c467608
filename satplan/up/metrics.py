"""A unified-planning quality metric as the costs or the metric of a `Model`."""

from dataclasses import replace
from fractions import Fraction
from math import gcd, lcm
from typing import Any

from satplan.errors import InputError
from satplan.frontends.pddl.metric import degree_of
from satplan.model import expressions as ex
from satplan.model.costs import MAX_WHOLE_COST, decimals_of, is_decimal
from satplan.model.schemas import Effect, Model, Schema
from satplan.model.world import Inapplicable, World
from satplan.up.formulas import Lookups
from satplan.up.translation import Translation

_SPENT = ex.Fluent("cost:total")


def priced(translation: Translation, metric: Any) -> tuple[Model, Fraction, bool]:
    """The model to solve under this metric, the factor on its costs, and whether they are exact."""
    exactly = measured(translation, metric), Fraction(1), True
    has_costs = metric is not None and metric.is_minimize_action_costs()
    if not has_costs or translation.model.assigned or translation.formulas.compares:
        return exactly
    if any(lookups.variables for _, lookups in translation.action_costs(metric).values()):
        return exactly
    model = _with_cost_tables(translation, metric)
    costs = {Fraction(cost) for cost in model.values.values()}
    if min(costs, default=0) < 0:
        return exactly
    largest = max(costs, default=Fraction(0))
    if all(map(is_decimal, costs)) and largest * 10 ** decimals_of(costs) <= MAX_WHOLE_COST:
        return model, Fraction(1), True
    exact = Fraction(lcm(*(c.denominator for c in costs)), gcd(*(c.numerator for c in costs)))
    scale = min(exact, MAX_WHOLE_COST / largest)
    model.values = {key: round(Fraction(cost) * scale) for key, cost in model.values.items()}
    return model, scale, scale == exact


def measured(translation: Translation, metric: Any, is_timed: bool = False) -> Model:
    """The model in which a plan's cost is the exact value of this metric."""
    base = translation.model
    if metric is None or metric.is_minimize_makespan():
        return replace(base, metric=ex.TOTAL_TIME) if base.assigned and not is_timed else base
    is_length = metric.is_minimize_sequential_plan_length()
    if is_length and not is_timed:
        return measured(translation, None, is_timed)
    if is_length or metric.is_minimize_action_costs():
        schemas, units = {}, dict.fromkeys(base.schemas, (1, Lookups()))
        costs = units if is_length else translation.action_costs(metric)
        for name, (cost, lookups) in costs.items():
            _, parameters, needs, effects, *_ = base.schemas[name]
            paid = lookups.effect({}, ex.TRUE, [], [ex.Assignment(_SPENT, "+=", cost)])
            schemas[name] = Schema(name, parameters, needs, [*effects, paid])
        return replace(base, schemas=schemas, values={**base.values, _SPENT: 0}, metric=_SPENT)
    expression = translation.formulas.expression(metric.expression, {}, lookups := Lookups())
    if lookups.variables or degree_of(expression, base.assigned) > 1:
        raise InputError(f"the metric {metric.expression} is not linear", base.path)
    maximises = metric.is_maximize_expression_on_final_state()
    model = replace(base, metric=expression, maximises=maximises)
    try:
        World(model).metric(0)
    except Inapplicable as fault:
        raise InputError(f"the metric {fault}", base.path) from None
    return model


def _with_cost_tables(translation: Translation, metric: Any) -> Model:
    """Each action's cost is a table, named as the action is, which are then all the `values`.

    An action whose cost is undefined does not apply.
    """
    base, world = translation.model, World(translation.model)
    model = replace(base, schemas={}, values={}, has_metric=True)
    model.arities, model.init = dict(base.arities), dict(base.init)
    for name, (cost, _) in translation.action_costs(metric).items():
        schema = base.schemas[name]
        read = {p: types for p, types in schema.parameters.items() if p in ex.terms_in(cost)}
        static: list[ex.Formula] = [
            part
            for part in ex.conjuncts(schema.precondition)
            if isinstance(part, ex.Atom) and part.predicate not in base.changing
            if all(term in read or term[0] != "?" for term in part.terms)
        ]
        needs, defined = [schema.precondition], f"cost-of:{name}"
        rows, is_total = set(), True
        for binding in world.instances(read, ex.junction(True, static), {}):
            row = tuple(binding[parameter] for parameter in read)
            try:
                model.values[ex.Fluent(name, row)] = world.number(cost, binding)
                rows.add(row)
            except Inapplicable:
                is_total = False
        if not is_total:
            model.arities[defined], model.init[defined] = len(read), rows
            needs.append(ex.Atom(defined, tuple(read)))
        effects = [*schema.effects, Effect({}, ex.TRUE, [], [ex.Fluent(name, tuple(read))])]
        model.schemas[name] = Schema(name, schema.parameters, ex.junction(True, needs), effects)
    return model
