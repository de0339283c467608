"""What a front end hands over: a model, and the notation in which its author wrote it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from satplan.errors import InputError
from satplan.model.calls import Notation, join_call, show_value
from satplan.model.expressions import Formula, conjuncts, show, show_expression
from satplan.model.patterns import ActionPattern
from satplan.model.replay import Replayer, Validation, bind_action, replay
from satplan.model.schemas import Constraint, Model
from satplan.options import Query
from satplan.results import Cost, TimedAction, as_written
from satplan.results.words import number

if TYPE_CHECKING:
    from satplan.grounding.bits import Bits
    from satplan.task import State, Task

_MAX_PARTS_SHOWN = 8


class Problem:
    """A problem that has been read and checked. It pickles, so that workers can take it."""

    def __init__(
        self,
        model: Model,
        notation: Notation | None = None,
        read_condition: Callable[[str, Model], Formula] | None = None,
    ) -> None:
        """`read_condition` takes text in the author's language, and a model that it may extend."""
        self.model, self.notation = model, notation or Notation()
        self.name, self.kind = model.name, self.notation.kind
        self._read_condition = read_condition
        self.sources: Sequence[Any] = ()
        """What it was read from, for writing a changed copy."""

    def under(self, query: Query) -> "Problem":
        """With the query's conditions among its constraints, in place of any earlier query's."""
        constraints = self.model.constraints
        if query.conditions == [(c.kind, c.text) for c in constraints if c.text is not None]:
            return self
        model = replace(self.model, constraints=[c for c in constraints if c.text is None])
        for kind, text in query.conditions:
            try:
                if self._read_condition is None:
                    raise InputError("this kind of problem takes no conditions as text")
                condition = self._read_condition(text, model)
            except InputError as error:
                raise InputError(f"{kind} {text[:200]!r}: {error.cause}") from None
            model.constraints.append(Constraint(kind, condition, text=text))
        return self.with_model(model)

    def with_model(self, model: Model) -> "Problem":
        return type(self)(model, self.notation, self._read_condition)

    @cached_property
    def task(self) -> "Task":
        """It has every action that may ever apply and every fluent that may ever change.

        Dropping even an idle action would change counts and exact lengths. The names are the
        same in every version, because certificates refer to them.
        """
        return self._grounding[0]

    @cached_property
    def _grounding(self) -> "tuple[Task, Bits]":
        if self.model.is_temporal:
            cause = "this has no meaning with durative actions or timed literals"
            raise InputError(
                f"{cause}; solve, validate, explain, check and batch take them", self.model.path
            )
        from satplan.grounding import ground  # it imports numpy
        from satplan.grounding.constraints import with_constraints, with_probes

        task, bits = ground(with_probes(self.model))
        return with_constraints(task, self.model), bits

    @cached_property
    def with_numbers(self) -> "Problem | None":
        """If `task` counts in binary: this problem with its integers as numeric variables.

        That task has the same actions, and is only for solving. Certificates refer to this one.
        """
        is_wide = self._grounding[1].counts_in_binary
        return _WithNumbers(self.model, self.notation, self._read_condition) if is_wide else None

    def replay(self, plan: Sequence[str], starts: Sequence[Decimal] | None = None) -> Validation:
        """Run actions such as `(move e d table)` on the model, without `task`.

        Neighbours with equal `starts` are simultaneous.
        """
        try:
            return replay(self.model, self.notation, plan, starts)
        except RecursionError:
            cause = "conditions and derived predicates are nested too deeply to evaluate"
            raise InputError(cause, self.model.path) from None

    def replay_timed(
        self, schedule: Sequence[TimedAction], epsilon: Decimal, exactly: bool = False
    ) -> Validation:
        from satplan.model.timed_replay import replay_timed

        return replay_timed(self.model, self.notation, schedule, Fraction(epsilon), exactly)

    def replayer(self) -> Replayer:
        """For many plans with names from `task`: a function that gives the cost of a valid one."""
        return Replayer(self.model, self.notation)

    def resolve_action(self, text: str) -> str:
        """The name in `task` of an action that a user typed; `InputError` if there is none.

        A well-formed action that can never apply is no error, though `task` may lack it.
        """
        schema, binding = bind_action(self.model, self.notation, text)
        return join_call([schema.name, *binding.values()])

    def patterns(self, texts: Iterable[str]) -> list[ActionPattern]:
        """Of required or forbidden actions: each once, and sorted by name."""
        found = {str(p): p for p in (ActionPattern(self.model, self.notation, t) for t in texts)}
        return [found[name] for name in sorted(found)]

    def static_preconditions(self, action: str) -> list[str]:
        """The action's preconditions that no action can change, if `task` leaves them out."""
        if not self.model.is_pruned:
            return []
        schema, binding = bind_action(self.model, self.notation, action)
        return [
            show(part, binding)
            for part in conjuncts(schema.precondition)
            if self.model.is_static(part)
        ]

    def describe_literal(self, lit: int, depth: int = 2) -> str:
        """A literal of `task` in the author's terms.

        An auxiliary fact is shown as the disjunction that it stands for, `depth` levels down.
        """
        if self.model.kinds:
            return self._grounding[1].meaning(lit)
        if not (name := self.task.fact_names[lit >> 1]).startswith("<"):
            return self.notation.describe(name, not lit & 1)
        if not name.startswith("<or-"):  # a comparison, or whether a number has a value
            return self.notation.describe(name[1:-1], not lit & 1)
        if not depth:
            return "(or ...)"
        heads, bodies, _ = self.task.rules
        cases = [
            _abridged("and", [self.describe_literal(p, depth - 1) for p in bodies.row(r).tolist()])
            for r in (heads == lit >> 1).nonzero()[0][: _MAX_PARTS_SHOWN + 1]
        ]
        return f"(not {_abridged('or', cases)})" if lit & 1 else _abridged("or", cases)

    def describe_state(self, state: "State") -> list[str]:
        """What a person would list for a state of `task`: nothing that is false."""
        if self.model.kinds:
            values = sorted(self._grounding[1].decode(state).items())
            return [f"{name} = {show_value(v)}" for name, v in values if v is not False]
        names = map(self.task.fact_names.__getitem__, state)
        facts = sorted(name for name in names if not name.startswith(self.notation.unlisted))
        if not self.task.numbers:
            return facts
        return facts + [f"(= {name} {number(v)})" for name, v in self.values_in(state).items()]

    def draw(self, state: "State") -> list[str] | None:
        """The rows of the problem's board in a state of `task`; None if it has no board."""
        has_board = self.notation.has_board
        return self.notation.draw(self._grounding[1].decode(state)) if has_board else None

    def start_at(self, state: "State") -> dict[str, Any]:
        """For a GOAP file that starts from a state of `task`: the table that replaces its
        `initial`, and the `rows` that replace those of its board."""
        return self.notation.start(self._grounding[1].decode(state))

    def values_in(self, state: "State") -> dict[str, Cost]:
        """The numeric variables that have a value, by name and in the author's units."""
        from satplan.task.numbers import value_flag, values_in

        true = set(map(self.task.fact_names.__getitem__, state))
        return {
            name: as_written(value * unit)
            for (name, _, unit, _), value in sorted(
                zip(self.task.numbers.variables, values_in(state), strict=True)
            )
            if name not in self._undefined_at_start or value_flag(name) in true
        }

    @cached_property
    def _undefined_at_start(self) -> set[str]:
        names = {variable.name for variable in self.task.numbers.variables}
        return names - {show_expression(fluent, {}) for fluent in self.model.values}


class _WithNumbers(Problem):
    @cached_property
    def task(self) -> "Task":
        from satplan.grounding.constraints import with_constraints, with_probes
        from satplan.grounding.integers import with_numeric_integers

        return with_constraints(with_numeric_integers(with_probes(self.model)), self.model)


def _abridged(keyword: str, parts: list[str]) -> str:
    shown = parts[:_MAX_PARTS_SHOWN] + ["..."] * (len(parts) > _MAX_PARTS_SHOWN)
    return shown[0] if len(shown) == 1 else join_call([keyword, *shown])
