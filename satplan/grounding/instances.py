"""The ground actions of a model with state variables, as tests and changes of those variables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, cast

from satplan.errors import InputError
from satplan.grounding.bits import Change, Derived, Test
from satplan.grounding.cases import TRUE, Cases, Cube
from satplan.grounding.symbolic import Scope, Symbolic
from satplan.model.calls import join_call
from satplan.model.costs import cost_of
from satplan.model.expressions import Comparison, Fluent, Formula, Number, Term, conjuncts, show
from satplan.model.schemas import Enum, Integer, Kind, Model, Schema
from satplan.model.terms import MAX_WORK
from satplan.model.world import World
from satplan.task.polynomials import Polynomial


class Instance(NamedTuple):
    schema: Schema
    arguments: tuple[Any, ...]
    needs: list[Test]
    changes: list[Change]
    cost: Number
    surcharges: Sequence[tuple[list[Test], Number]] = ()

    @property
    def name(self) -> str:
        return join_call([self.schema.name, *map(str, self.arguments)])


class Instances(NamedTuple):
    model: Model
    kinds: dict[str, Kind]
    """Where expressions change a variable, only the values that it may reach, as an enum unless
    something adds to it."""
    actions: list[Instance]
    goal: list[list[Test]]
    derived: dict[int, tuple[str, Polynomial | list[list[Test]]]]
    """Each after those that it reads: its words, and its alternatives or what is not negative.
    A polynomial's variables are places in `kinds`."""


def instances_of(model: Model) -> Instances:
    """An action without parameters is kept even if it can never apply. A model without a start
    may be in any state."""
    expansion = _Expansion(model)
    try:
        return expansion.run()
    except (InputError, RecursionError) as error:
        cause = getattr(error, "cause", "too large: the conditions are nested too deeply")
        raise error_in(model, expansion.at_fault(), cause) from None


def error_in(model: Model, keys: tuple[str, ...], cause: str) -> InputError:
    cause = f"{'.'.join(keys)}: {cause}" if keys else cause
    return model.locate(cause, keys) if model.locate else InputError(cause, model.path)


class _Draft(NamedTuple):
    """An action whose first parameters are chosen, and which has passed the tests up to `step`."""

    order: tuple[int, ...]
    schema: Schema
    scope: Scope
    cube: Cube
    step: int
    is_tied: bool = False
    """Whether the state chose an argument, which may then be one that never comes up."""


class _Found(NamedTuple):
    draft: _Draft
    after: dict[int | None, Cases]
    costs: Cases


class _Expansion:
    """Relaxed reachability: a draft or an effect waits until each test of its cube can pass."""

    def __init__(self, model: Model) -> None:
        self._model, self._logic = model, Symbolic(model.kinds)
        self._reached = dict(enumerate(self._logic.full))
        self._pinned = {self._logic.variable(name) for name in model.assigned}
        """The variables that plain actions change."""
        for variable, name in enumerate(model.kinds):
            values = self._logic.values[variable]
            if values and model.values and variable not in self._pinned:
                self._reached[variable] = 1 << values.index(model.values[Fluent(name)])
        self._steps = {s.name: _steps(s) for s in model.schemas.values() if s.outcome}
        self._found: list[_Found] = []
        self._labels: dict[Cube | None, tuple[Term, Scope]] = {}
        self._replaced: dict[int, Cube | None] = {}
        self._used: set[int] = set()
        self._kinds = dict(model.kinds)
        self._keys: tuple[str, ...] = ()
        """Those of the file's entry that is being worked out."""
        self._spent, self._charged = Counter[tuple[str, ...]](), 0

    def at_fault(self) -> tuple[str, ...]:
        """After an error. The limit on work is blamed on the entry that took the most."""
        keys = self._keys
        self._turn_to()
        return self._spent.most_common(1)[0][0] if self._logic.work > MAX_WORK else keys

    def _turn_to(self, *keys: str) -> None:
        self._spent[self._keys] += self._logic.work - self._charged
        self._keys, self._charged = keys, self._logic.work

    def run(self) -> Instances:
        model, logic = self._model, self._logic
        cubes: dict[Term, Cube | None] = {}
        plain = [model.goal, *(s.precondition for s in model.schemas.values() if not s.outcome)]
        for formula in plain:  # the other terms are a question's conditions, or a game's goals
            self._turn_to(*["goal"] * (formula is model.goal))
            cubes |= {t: self._cube(t, {}) for t in conjuncts(formula) if isinstance(t, Term)}
        self._explore()
        self._forget_the_unreachable()

        def tests(part: Formula) -> list[Test]:
            if isinstance(part, Term):
                return self._tests(self._reduced(cubes[part]), part.text)
            return [cast("Comparison", part)]

        found: dict[str, list[Instance]] = {name: [] for name in model.schemas}
        for each in self._lay_out(sorted(self._found, key=lambda each: each.draft.order)):
            found[each.schema.name].append(each)
        world = World(model)
        for name, schema in model.schemas.items():
            if not schema.outcome:
                needs = [test for part in model.needs[name] for test in tests(part)]
                changes = [Change([], a[0].function, *a[1:]) for a in schema.assignments]
                found[name] = [Instance(schema, (), needs, changes, cost_of(world, schema, {}))]
            elif not (found[name] or schema.parameters):
                words = " and ".join(show(part, {}) for part in model.needs[name])
                found[name] = [Instance(schema, (), self._tests(None, words), [], 0)]
        goal = [tests(part) for part in conjuncts(model.goal)]
        labels = {self._reduced(cube): label for cube, label in self._labels.items()}
        derived: dict[int, Any] = {}
        for variable in reversed(range(len(model.kinds), len(logic.full))):
            if variable in self._used and (cases := logic.alternatives(variable)):
                term, scope = labels.get(((variable, TRUE),), (Term(""), {}))
                words = show(term, {name: str(value) for name, value in scope.items()})
                derived[variable] = words, [self._tests(case) for case in cases]
            elif variable in self._used:
                polynomial = logic.meanings[variable]
                derived[variable] = logic.spelled(polynomial), polynomial
        actions = [action for own in found.values() for action in own]
        return Instances(model, self._kinds, actions, goal, dict(reversed(derived.items())))

    def _cube(self, term: Term, scope: Scope) -> Cube | None:
        cube = self._logic.truth(self._logic.cases(term, scope))
        if cube and len(cube) == 1:
            self._labels.setdefault(cube, (term, scope))
        return cube

    def _explore(self) -> None:
        logic, reached = self._logic, self._reached
        waiting: list[tuple[Cube, Any]] = [
            ((), _Draft((), schema, {}, (), 0))
            for schema in self._model.schemas.values()
            if schema.outcome
        ]
        is_growing = bool(waiting)
        while is_growing:
            pending, waiting, is_growing = waiting[::-1], [], False
            logic.charge(len(pending) // 8)
            while pending:
                cube, then = entry = pending.pop()
                for variable in range(len(reached), len(logic.full)):
                    cases = logic.alternatives(variable)
                    reached[variable] = 0 if cases else logic.full[variable]
                    waiting += [(case, (variable, TRUE)) for case in cases]
                    is_growing = True
                if not isinstance(then, _Draft) and reached[then[0]] & then[1]:
                    continue
                if self._model.values and not all(reached[v] & mask for v, mask in cube):
                    waiting.append(entry)
                    continue
                is_growing = True
                if isinstance(then, _Draft):
                    pending += self._advanced(then)
                else:
                    reached[then[0]] |= then[1]
                is_growing |= len(reached) < len(logic.full)
        for variable in range(len(self._model.kinds)):
            logic.full[variable] = reached[variable]

    def _advanced(self, draft: _Draft) -> Iterator[tuple[Cube, Any]]:
        """Further drafts, or in the end the values that the action gives to variables."""
        logic, (order, schema, scope, cube, step, is_tied) = self._logic, draft
        if step == len(steps := self._steps[schema.name]):
            yield from self._completed(draft)
            return
        parameter, term = steps[step]
        self._turn_to("actions", schema.name, *(("for", parameter) if parameter else ["requires"]))
        options: dict[Any, list[Cube | None]] = {}
        if parameter is None:
            options[None] = [self._cube(term, scope)]
        else:
            for items, own in logic.cases(term, scope).items():
                logic.charge(len(items or ()))
                for item in items or ():
                    options.setdefault(item, []).append(own)
            options.pop(None, None)
        for place, (item, cubes) in enumerate(options.items()):
            if (both := logic.all_of(cube, logic.any_of(cubes))) is not None:
                inner = scope if parameter is None else {**scope, parameter: item}
                tied = is_tied or (parameter is not None and any(cubes))
                yield both, _Draft((*order, place), schema, inner, both, step + 1, tied)

    def _completed(self, draft: _Draft) -> Iterator[tuple[Cube, Any]]:
        logic, outcome, known = self._logic, cast("Term", draft.schema.outcome), dict(draft.cube)

        def possible(cases: Cases) -> Cases:
            return logic.gather((value, logic.given(own, known)) for value, own in cases.items())

        self._turn_to("actions", draft.schema.name, "cost")
        costs = possible(logic.concrete(logic.cases(outcome.operands[0], draft.scope)))
        if costs and not draft.is_tied and all(c is not None and c < 0 for c in costs):
            action = Instance(draft.schema, (*draft.scope.values(),), [], [], 0)
            raise InputError(f"the cost of {action.name} is negative")
        costs = logic.gather((c if c is None or c >= 0 else None, own) for c, own in costs.items())
        self._turn_to("actions", draft.schema.name, "effects")
        after = {v: possible(new) for v, new in logic.outcome(outcome.value, draft.scope).items()}
        if (cube := self._where_defined(draft.cube, costs, *after.values())) is None:
            return
        for variable, cases in after.items():
            if variable is None or not (values := logic.values[variable]):
                continue
            ways = list(cases.items())
            if isinstance(logic.kinds[variable], Integer):  # a range and an amount go together
                ways = [(value, way) for value, own in ways for way in logic.spread(own)]
                after[variable] = logic.gather(ways) or cases
            for value, own in ways:
                moves: list[tuple[Cube, Any]] = [((), value)]
                if isinstance(value, Polynomial):
                    olds = enumerate(values if value.constant else ())
                    moves = [(((variable, 1 << at),), old + value.constant) for at, old in olds]
                logic.charge(len(moves) // 2)
                for before, new in moves:
                    if new in values and (when := logic.all_of(cube, own, before)) is not None:
                        yield when, (variable, 1 << values.index(new))
        self._found.append(_Found(draft, after, costs))

    def _where_defined(self, cube: Cube | None, *results: Cases) -> Cube | None:
        logic, undefined = self._logic, (cases for cases in results if None in cases)
        defined = (logic.any_of(c for v, c in each.items() if v is not None) for each in undefined)
        return logic.all_of(cube, *defined)

    def _forget_the_unreachable(self) -> None:
        logic = self._logic
        for variable in range(len(self._model.kinds), len(logic.full)):
            if cases := logic.alternatives(variable):
                self._replaced[variable] = logic.any_of(map(self._reduced, cases))

    def _reduced(self, cube: Cube | None) -> Cube | None:
        full = self._logic.full
        parts = [
            self._replaced.get(variable, ((variable, mask & full[variable]),))
            for variable, mask in cube or ()
            if full[variable] & ~mask
        ]
        return self._logic.all_of(cube and (), *parts)

    def _lay_out(self, found: list[_Found]) -> Iterator[Instance]:
        """The kinds depend on all the changes, and the tests on the kinds."""
        logic, plans = self._logic, []
        counted: dict[int, bool] = {}
        for draft, after, costs in found:
            self._turn_to("actions", draft.schema.name, "effects")
            costs, after = self._reachable(costs), {v: self._reachable(after[v]) for v in after}
            cube = self._where_defined(self._reduced(draft.cube), costs, *after.values())
            if cube is None:
                continue
            plain = tuple(test for test in cube if not logic.alternatives(test[0]))
            if (cube := logic.all_of(plain, logic.given(cube, dict(plain)))) is None:
                continue
            changes, known = [], dict(cube)
            for variable, cases in after.items():
                if variable is not None:
                    own = [*self._changes(variable, self._remaining(cases, known), known)]
                    counted[variable] = counted.get(variable) or any(c[2] == "+=" for c in own)
                    changes += own
            if prices := self._remaining(costs, known):
                plans.append((draft, cube, changes, prices))
        for variable, is_counted in counted.items():
            name, kind = logic.meanings[variable], logic.kinds[variable]
            if variable not in self._pinned and (values := self._allowed(variable, -1)):
                if isinstance(kind, Integer) and (is_counted or len(values) < 3):
                    self._kinds[name] = Integer(values[0], values[-1])
                elif isinstance(kind, Integer | Enum):
                    self._kinds[name] = Enum(tuple(values))
        for draft, cube, changes, prices in plans:
            least = min(prices)
            yield Instance(
                draft.schema,
                tuple(draft.scope.values()),
                self._tests(cube),
                [Change(self._tests(when), logic.meanings[v], *how) for when, v, *how in changes],
                least,
                [(self._tests(own), cost - least) for cost, own in prices.items() if cost > least],
            )

    def _reachable(self, cases: Cases) -> Cases:
        return self._logic.gather((value, self._reduced(own)) for value, own in cases.items())

    def _remaining(self, cases: Cases, known: dict[int, int]) -> Cases:
        """The cases that may hold where the action applies."""
        logic = self._logic
        live = ((value, own) for value, own in cases.items() if value is not None)
        return logic.gather((value, logic.given(own, known)) for value, own in live)

    def _changes(
        self, variable: int, cases: Cases, known: dict[int, int]
    ) -> Iterator[tuple[Cube, int, str, Any]]:
        logic, old = self._logic, Polynomial.variable(variable)
        reachable = self._allowed(variable, -1)
        moved = {value: own for value, own in cases.items() if value != old}
        if reachable and any(moved.values()):
            when = logic.any_of(moved.values()) if old in cases else ()
            yield when or (), variable, "clear", None
        for value, own in moved.items():
            if isinstance(value, Polynomial) and not (value - old).degree:
                mask = known.get(variable, -1) & dict(own).get(variable, -1)
                if len(before := self._allowed(variable, mask)) != 1:
                    yield own, variable, "+=", value.constant
                    continue
                value = before[0] + value.constant
            if not reachable or value in reachable:
                yield own, variable, "=", value

    def _allowed(self, variable: int, mask: int) -> list[Any]:
        """The reachable values among these; none for a wide integer."""
        values, mask, found = self._logic.values[variable], mask & self._logic.full[variable], []
        self._logic.charge(mask.bit_count() // 16)
        while mask:
            found.append(values[(mask & -mask).bit_length() - 1])
            mask &= mask - 1
        return found

    def _tests(self, cube: Cube | None, words: str = "") -> list[Test]:
        if cube is None:
            return [Derived(-1, True, words)]
        return [test for variable, mask in cube for test in self._test(variable, mask)]

    def _test(self, variable: int, mask: int) -> Iterator[Test]:
        meanings = self._logic.meanings
        if isinstance(name := meanings[variable], str):
            fluent, kind, values = Fluent(name), self._kinds[name], self._allowed(variable, mask)
            if len(values) == 1:
                yield Comparison(fluent, "=", values[0])
            elif isinstance(kind, Integer):
                others = self._allowed(variable, ~mask)
                yield from (
                    Comparison(fluent, "!=", v) for v in others if values[0] < v < values[-1]
                )
                yield Comparison(fluent, "in", range(values[0], values[-1] + 1))
            else:
                yield from (Comparison(fluent, "!=", v) for v in self._allowed(variable, ~mask))
        elif isinstance(name, Polynomial) and name.degree == len(name.variables) == 1:
            fluent, least = Fluent(meanings[min(name.variables)]), -int(name.constant)
            yield Comparison(fluent, *((">=", least) if mask == TRUE else ("<=", least - 1)))
        else:
            self._used.add(variable)
            yield Derived(variable, mask == TRUE)


def _steps(schema: Schema) -> list[tuple[str | None, Term]]:
    """Each parameter with its list, and each test as soon as its parameters are chosen."""
    terms, names = cast("tuple[Term, ...]", conjuncts(schema.precondition)), [*schema.parameters]
    lists = zip(names, (term.operands[1] for term in terms), strict=False)
    steps: list[tuple[str | None, Term]] = [*lists, *((None, term) for term in terms[len(names) :])]
    return sorted(
        steps, key=lambda s: max(map(names.index, [s[0]] if s[0] else s[1].free), default=-1)
    )
