"""A unified-planning problem as ours, by way of that library's PDDL writer."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from unified_planning.exceptions import UPException
from unified_planning.io.pddl_writer import ConverterToPDDLString, PDDLWriter
from unified_planning.model.walkers import Simplifier
from unified_planning.plans import ActionInstance, SequentialPlan

from satplan.frontends.pddl.files import read_pddl
from satplan.model.calls import join_call, split_call


class Translation:
    """Raises `InputError` for a problem that satplan cannot read."""

    def __init__(self, source: Any) -> None:
        self.source = source
        self._writer = PDDLWriter(source, rewrite_bool_assignments=True)
        self.problem = read_pddl(
            [("domain", self._writer.get_domain()), ("problem", self._writer.get_problem())]
        )

    def plan_from(self, actions: Sequence[str]) -> Any:
        calls = ([*map(self._writer.get_item_named, split_call(action))] for action in actions)
        instances = [ActionInstance(action, objects) for action, *objects in calls]
        return SequentialPlan(instances, self.source.environment)

    def actions_of(self, plan: Any) -> list[str]:
        return [self._spell(instance) for instance in plan.actions]

    def _spell(self, instance: Any) -> str:
        items = [instance.action, *(argument.object() for argument in instance.actual_parameters)]
        try:
            return join_call([self._writer.get_pddl_name(item) for item in items])
        except UPException:  # of another problem, or left out because it can never apply
            return "(<inapplicable>)"

    def quality(self, metric: Any, plan: Any) -> int | Fraction:
        """A legal plan's exact value. The PDDL rounds costs, and drops those of idle actions."""
        if metric.is_minimize_sequential_plan_length():
            return len(plan.actions)
        simplifier = Simplifier(self.source.environment, self.source)
        total: int | Fraction = 0
        for step in plan.actions:
            arguments = dict(zip(step.action.parameters, step.actual_parameters, strict=True))
            cost = metric.get_action_cost(step.action).substitute(arguments)
            total += simplifier.simplify(cost).constant_value()
        return total

    @property
    def has_exact_costs(self) -> bool:
        """Whether no cost was rounded, as a third is. Otherwise our optimum may not be theirs."""
        expressions = [
            metric.get_action_cost(action)
            for metric in self.source.quality_metrics
            if metric.is_minimize_action_costs()
            for action in self.source.actions
        ]
        expressions = [expression.simplify() for expression in expressions]
        expressions += self.source.explicit_initial_values.values()
        expressions += self.source.fluents_defaults.values()
        while expressions:
            expression = expressions.pop()
            expressions += expression.args
            if expression.is_real_constant():
                value = expression.constant_value()
                if Fraction(f"{float(value):.{ConverterToPDDLString.DECIMAL_PRECISION}g}") != value:
                    return False
        return True
