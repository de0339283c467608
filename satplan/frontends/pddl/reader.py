"""From the outlines of a domain and a problem to one checked `Definition`."""

from satplan.errors import did_you_mean
from satplan.frontends.pddl.formulas import FormulaReader
from satplan.frontends.pddl.model import (
    ALWAYS,
    EQUALS,
    Atom,
    Axiom,
    Call,
    Definition,
    Formula,
    Number,
    Objects,
    Schema,
    atoms_in,
)
from satplan.frontends.pddl.sections import Outline
from satplan.frontends.pddl.syntax import Node
from satplan.frontends.pddl.vocabulary import TOTAL_COST, Vocabulary, checked_name
from satplan.model.calls import join_call

_ACTION_KEYS = (":parameters", ":precondition", ":effect")


def read_definition(domain: Outline, problem: Outline) -> Definition:
    _check_domain_name(domain, problem)
    vocabulary = _vocabulary(domain, problem)
    metric = _metric(problem, vocabulary)
    in_domain = FormulaReader(domain.source, vocabulary, metric or TOTAL_COST)
    in_problem = FormulaReader(problem.source, vocabulary, metric or TOTAL_COST)
    schemas: dict[str, Schema] = {}
    for node in domain.sections[":action"]:
        schema = _schema(in_domain, node)
        if schemas.setdefault(schema.name, schema) is not schema:
            raise domain.source.error(f"the action '{schema.name}' is defined twice", node, 1)
    axioms = [_axiom(in_domain, node) for node in domain.sections[":derived"]]
    strata = _strata(domain, axioms)
    init, values = _initial_state(in_problem, problem.sections[":init"], strata, metric)
    goal = _goal(in_problem, problem)
    variable_types = in_domain.variable_types | in_problem.variable_types
    definition = Definition(
        name=problem.name,
        path=problem.source.path,
        init_line=problem.source.error("", (problem.sections[":init"] or [problem.node])[0]).line,
        objects=list(vocabulary.objects),
        members={types: vocabulary.members(types) for types in sorted(variable_types)},
        arities={name: len(signature) for name, signature in vocabulary.predicates.items()},
        schemas=schemas,
        axioms=axioms,
        strata=strata,
        init=init,
        values=values,
        goal=goal,
        has_metric=metric is not None,
    )
    _check_effects(domain, definition)
    return definition


def _check_domain_name(domain: Outline, problem: Outline) -> None:
    if node := problem.single(":domain"):
        wanted = checked_name(problem.source, node, 1, "the domain's name")
        if len(node) > 2:
            raise problem.source.error("expected (:domain NAME)", node)
        if wanted != domain.name:
            actual = f"{domain.source.path} defines '{domain.name}'"
            raise problem.source.error(f"this is for the domain '{wanted}', but {actual}", node, 1)


def _vocabulary(domain: Outline, problem: Outline) -> Vocabulary:
    vocabulary = Vocabulary()
    for outline, keyword, declare in (
        (domain, ":types", vocabulary.declare_types),
        (domain, ":constants", vocabulary.declare_objects),
        (domain, ":predicates", vocabulary.declare_predicates),
        (domain, ":functions", vocabulary.declare_functions),
        (problem, ":objects", vocabulary.declare_objects),
    ):
        for section in outline.sections[keyword]:
            declare(outline.source, section)
    return vocabulary


def _metric(problem: Outline, vocabulary: Vocabulary) -> str | None:
    """The function to minimise; None when every action costs 1."""
    node = problem.single(":metric")
    if node is None:
        return None
    if node[1:2] == ["maximize"]:
        raise problem.source.error("maximize is not supported, only minimize", node, 1)
    if len(node) == 3 and node[1] == "minimize":
        term = node[2] if isinstance(node[2], list) else [node[2]]
        if term == ["total-time"]:
            return None
        if len(term) == 1:
            return FormulaReader(problem.source, vocabulary, TOTAL_COST).call(node, 2, {}).function
    raise problem.source.error("only (:metric minimize (total-cost)) is supported", node)


def _schema(reader: FormulaReader, node: Node) -> Schema:
    source = reader.source
    name = checked_name(source, node, 1, "the action's name")
    place: dict[str, int] = {}
    for item in range(2, len(node), 2):
        key = node[item]
        if key not in _ACTION_KEYS:
            hint = (
                did_you_mean(key, _ACTION_KEYS) if isinstance(key, str) else "; is 'and' missing?"
            )
            raise source.error(f"expected :parameters, :precondition or :effect{hint}", node, item)
        if key in place or item + 1 == len(node):
            raise source.error(f"{key} must be given once, with a value", node, item)
        place[key] = item + 1
    parameters, precondition, effect = map(place.get, _ACTION_KEYS)
    scope = reader.parameters(
        reader.bracketed(node, parameters, "the parameters") if parameters else [], 0
    )
    return Schema(
        name,
        dict(scope.values()),
        reader.condition(node, precondition, scope) if precondition else ALWAYS,
        reader.effects(node, effect, scope) if effect else [],
    )


def _axiom(reader: FormulaReader, node: Node) -> Axiom:
    if len(node) != 3:
        raise reader.source.error("expected (:derived (PREDICATE VARIABLES) CONDITION)", node)
    head = reader.bracketed(node, 1, "a predicate")
    name = checked_name(reader.source, head, 0, "a predicate's name")
    signature = reader.vocabulary.predicates.get(name)
    if signature is None:
        raise reader.unknown_predicate(head)
    scope = reader.parameters(head, 1)
    if len(scope) != len(signature):
        cause = f"'{name}' takes {len(signature)} arguments, not {len(scope)}"
        raise reader.source.error(cause, head)
    parameters = dict(scope.values())
    return Axiom(Atom(name, tuple(parameters)), parameters, reader.condition(node, 2, scope))


def _strata(domain: Outline, axioms: list[Axiom]) -> dict[str, int]:
    """The lowest levels that put each derived predicate above those that it negates."""
    strata = {axiom.head.predicate: 0 for axiom in axioms}
    users: dict[str, list[tuple[str, bool, Node]]] = {name: [] for name in strata}
    for axiom, node in zip(axioms, domain.sections[":derived"], strict=True):
        for atom in atoms_in(axiom.body):
            if atom.predicate in strata:
                users[atom.predicate].append((axiom.head.predicate, not atom.positive, node))
    pending = list(reversed(strata))
    while pending:
        used = pending.pop()
        for user, negated, node in users[used]:
            if strata[user] < strata[used] + negated:
                strata[user] = strata[used] + negated
                if strata[user] >= len(strata):
                    cause = f"'{user}' cannot be stratified: it rests on a cycle through 'not'"
                    raise domain.source.error(cause, node, 1)
                pending.append(user)
    return strata


def _initial_state(
    reader: FormulaReader, sections: list[Node], derived: dict[str, int], metric: str | None
) -> tuple[dict[str, set[Objects]], dict[Call, Number]]:
    error = reader.source.error
    init: dict[str, set[Objects]] = {name: set() for name in reader.vocabulary.predicates}
    values: dict[Call, Number] = {}
    denied: list[tuple[Atom, Node]] = []
    for section in sections:
        for item in range(1, len(section)):
            node = reader.bracketed(section, item, "a fact")
            head = node[0] if node else None
            if head == EQUALS and len(node) == 3:
                call, value = reader.call(node, 1, {}), reader.number(node, 2)
                if values.setdefault(call, value) != value:
                    raise error(f"{join_call([call.function, *call.terms])} has two values", node)
                if value and call.function == metric:
                    raise error(f"({metric}) must start at 0", node, 2)
            elif head == "not" and len(node) == 2:
                denied.append((reader.atom(reader.bracketed(node, 1, "a fact"), {}), node))
            elif head in ("and", "or", "forall"):
                raise error(f":init is a plain list of facts, without '{head}'", node, 0)
            elif head == "at" and len(node) == 3 and isinstance(node[2], list):
                raise error("timed initial literals are not supported", node)
            else:
                predicate, objects, _ = reader.atom(node, {})
                if predicate in derived:
                    raise error(f"'{predicate}' is derived, so :init cannot set it", node)
                init[predicate].add(objects)
    for atom, node in denied:
        if atom.terms in init[atom.predicate]:
            raise error(":init says that this fact is both true and false", node)
    return init, values


def _goal(reader: FormulaReader, problem: Outline) -> Formula:
    node = problem.single(":goal")
    if node is None:
        raise problem.source.error("the problem has no :goal", problem.node)
    if len(node) != 2:
        raise problem.source.error(":goal takes one condition; join several with 'and'", node)
    return reader.condition(node, 1, {})


def _check_effects(domain: Outline, definition: Definition) -> None:
    for schema, node in zip(definition.schemas.values(), domain.sections[":action"], strict=True):
        for effect in schema.effects:
            causes = [
                f"'{atom.predicate}' is derived, so no effect can set it"
                for atom in effect.literals
                if atom.predicate in definition.strata
            ]
            if effect.costs and definition.has_metric:
                causes += [
                    f"the cost of '{schema.name}' depends on '{atom.predicate}', which can change; "
                    "state-dependent costs are not supported, so write one action for each case"
                    for atom in atoms_in(effect.condition)
                    if atom.predicate in definition.changing
                ]
            if causes:
                raise domain.source.error(causes[0], node, node.index(":effect"))
