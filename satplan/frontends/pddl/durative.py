"""Reading durative actions: what must hold and what happens at start, over all and at end."""

from collections.abc import Iterator

from satplan.frontends.pddl.formulas import FormulaReader, Scope
from satplan.frontends.pddl.syntax import Node
from satplan.model import expressions as ex
from satplan.model.schemas import Durative, Effect, Model, Schema

START, END, ALL = "start", "end", "all"

_KEYS = (":parameters", ":duration", ":condition", ":effect")
_TIMES = {("at", "start"): START, ("at", "end"): END, ("over", "all"): ALL}
_MIRRORED = {"<=": ">=", ">=": "<=", "=": "=", "<": ">", ">": "<"}


def read_durative(model: Model, reader: FormulaReader, node: Node) -> tuple[Schema, Durative]:
    """The schema is the action's start."""
    source = reader.source
    name = source.name(node, 1, "the action's name")
    parameters, duration, condition, effect = source.keyed(node, _KEYS)
    declared = source.bracketed(node, parameters, "the parameters") if parameters else []
    scope = reader.parameters(declared, 0)
    if not duration:
        raise source.error(f"the durative action '{name}' needs a :duration", node, 1)
    action = _DurativeReader(model, reader, name, scope)
    with reader.allowing_duration():
        limits = list(action.limits(node, duration))
        needs = action.conditions(node, condition, scope) if condition else {}
        if effect:
            action.read_effects(node, effect, scope, {}, {})

    def event(time: str, *more: ex.Formula) -> Schema:
        precondition = ex.junction(True, [needs.get(time, ex.TRUE), *more])
        return Schema(name, dict(scope.values()), precondition, action.effects[time])

    end = event(END, *(limit for time, limit in limits if time == END))
    at_start = tuple(limit for time, limit in limits if time == START)
    return event(START), Durative(at_start, needs.get(ALL, ex.TRUE), end, tuple(action.memory))


class _DurativeReader:
    def __init__(self, model: Model, reader: FormulaReader, name: str, scope: Scope) -> None:
        self._model, self._reader, self._source = model, reader, reader.source
        self._name, self._parameters = name, dict(scope.values())
        self.effects: dict[str, list[Effect]] = {START: [], END: []}
        self.memory: list[Effect] = []

    def limits(
        self, parent: Node, item: int, time: str = START
    ) -> Iterator[tuple[str, ex.Relation]]:
        node = self._source.bracketed(parent, item, "a duration such as (= ?duration 5)")
        scope = {name: (name, types) for name, types in self._parameters.items()}
        if node[:1] in ([], ["and"]):
            for part in range(1, len(node)):
                yield from self.limits(node, part, time)
        elif _time_of(node) in (START, END):
            yield from self.limits(node, 2, node[1])
        elif len(node) == 3 and node[0] in list(_MIRRORED) and ex.DURATION.function in node[1:]:
            is_first = node[1] == ex.DURATION.function
            limit = self._reader.expression(node, 2 if is_first else 1, scope)
            if ex.DURATION in ex.fluents_in(limit):
                raise self._source.error("?duration cannot bound itself", node)
            yield time, ex.Relation(ex.DURATION, node[0] if is_first else _MIRRORED[node[0]], limit)
        else:
            raise self._source.error("expected (= ?duration VALUE), or <= or >=", node)

    def conditions(self, parent: Node, item: int, scope: Scope) -> dict[str, ex.Formula]:
        node = self._part(parent, item, "a condition")
        if time := _time_of(node):
            return {time: self._reader.condition(node, 2, scope)}
        if node[:1] in ([], ["and"]):
            parts = [self.conditions(node, part, scope) for part in range(1, len(node))]
            times = [time for time in (START, ALL, END) if any(time in part for part in parts)]
            return {t: ex.junction(True, [part[t] for part in parts if t in part]) for t in times}
        if node[0] == "forall" and len(node) == 3:
            bound = self._reader.bind(self._source.bracketed(node, 1, "variables"), 0)
            inside = self.conditions(node, 2, scope | bound)
            return {t: ex.Quantified(True, dict(bound.values()), f) for t, f in inside.items()}
        if node[0] == "preference":
            raise self._reader.unknown_predicate(node)
        raise self._source.error("expected (at start ...), (over all ...) or (at end ...)", node)

    def read_effects(
        self,
        parent: Node,
        item: int,
        scope: Scope,
        variables: ex.Variables,
        given: dict[str, ex.Formula],
    ) -> None:
        node = self._part(parent, item, "an effect")
        if (time := _time_of(node)) in (START, END):
            condition = self._condition_at(time, given, variables, node)
            for effect in self._reader.effects(node, 2, scope):
                joined = ex.junction(True, [condition, effect.condition])
                wider = effect._replace(variables=variables | effect.variables, condition=joined)
                self.effects[time].append(wider)
        elif node[:1] in ([], ["and"]):
            for part in range(1, len(node)):
                self.read_effects(node, part, scope, variables, given)
        elif node[0] == "forall" and len(node) == 3:
            bound = self._reader.bind(self._source.bracketed(node, 1, "variables"), 0)
            self.read_effects(node, 2, scope | bound, variables | dict(bound.values()), given)
        elif node[0] == "when" and len(node) == 3:
            more = self.conditions(node, 1, scope)
            both = {t: ex.junction(True, [given.get(t, ex.TRUE), f]) for t, f in more.items()}
            self.read_effects(node, 2, scope, variables, given | both)
        else:
            if not time:
                self._reader.effects(parent, item, scope)  # it names a continuous effect
            raise self._source.error("expected (at start EFFECT) or (at end EFFECT)", node)

    def _part(self, parent: Node, item: int, what: str) -> Node:
        """A condition or an effect, unless its times are misplaced."""
        node, error = self._source.bracketed(parent, item, what), self._source.error
        if len(node) > 3 and _time_of(node[:3]):
            raise error(f"'{node[0]} {node[1]}' takes one part; join several with 'and'", node)
        if node[:1] not in (["and"], ["forall"], ["when"], ["preference"]):
            for inner in _timed_within(node):
                cause = f"'{inner[0]} {inner[1]}' may only stand inside and, forall and when"
                raise error(f"{cause}, with no other time around it", inner)
        return node

    def _condition_at(
        self, time: str, given: dict[str, ex.Formula], variables: ex.Variables, node: Node
    ) -> ex.Formula:
        """An effect at the end may depend on the start. A hidden fact then remembers that."""
        if ALL in given:
            raise self._source.error("'over all' in an effect's condition is not supported", node)
        if time == START and END in given:
            raise self._source.error("an effect at the start cannot depend on the end", node)
        if time == START or START not in given:
            return given.get(time, ex.TRUE)
        memo = ex.Atom(f"{self._name};{len(self.memory)}", (*self._parameters, *variables))
        self._model.arities[memo.predicate] = len(memo.terms)
        self._model.init[memo.predicate] = set()
        self.memory.append(Effect(variables, ex.TRUE, [memo._replace(positive=False)], []))
        self.memory.append(Effect(variables, given[START], [memo], []))
        return ex.junction(True, [memo, given.get(END, ex.TRUE)])


def _timed_within(node: Node) -> Iterator[Node]:
    for part in node:
        if isinstance(part, list):
            yield from [part] if _time_of(part) else _timed_within(part)


def _time_of(node: Node) -> str:
    """`at` may also be a predicate, whose arguments are words."""
    if len(node) == 3 and isinstance(node[2], list) and not any(type(p) is list for p in node[:2]):
        return _TIMES.get((node[0], node[1]), "")
    return ""
