"""From the outlines of a domain and a problem to one checked `Model`."""

from functools import partial
from itertools import chain

from satplan.errors import did_you_mean
from satplan.frontends.pddl.constraints import add_constraints, read_condition
from satplan.frontends.pddl.durative import read_durative
from satplan.frontends.pddl.formulas import FormulaReader
from satplan.frontends.pddl.metric import add_metric
from satplan.frontends.pddl.syntax import Node, Outline
from satplan.frontends.pddl.vocabulary import Vocabulary
from satplan.model.expressions import (
    EQUALS,
    TRUE,
    Assignment,
    Atom,
    Formula,
    Number,
    Quantified,
    atoms_in,
    show_expression,
    terms_in,
)
from satplan.model.schemas import Axiom, Effect, Model, Schema
from satplan.problem import Problem

_ACTION_KEYS = (":parameters", ":vars", ":precondition", ":effect")


def read_problem(domain: Outline, problem: Outline) -> Problem:
    files = [(each.path, each.text) for each in dict.fromkeys((domain.source, problem.source))]
    return Problem(read_model(domain, problem), read_condition=partial(read_condition, files))


def read_model(domain: Outline, problem: Outline) -> Model:
    _check_domain_name(domain, problem)
    vocabulary = Vocabulary(domain, problem)
    model = Model(
        name=problem.name,
        path=problem.source.path,
        init_line=problem.source.error("", (problem.sections[":init"] or [problem.node])[0]).line,
        objects=list(vocabulary.objects),
        arities={name: len(signature) for name, signature in vocabulary.predicates.items()},
        init={name: set() for name in vocabulary.predicates},
    )
    in_domain = FormulaReader(domain.source, vocabulary)
    in_problem = FormulaReader(problem.source, vocabulary)
    for node in _actions(domain):
        if node[0] == ":action":
            schema = _schema(in_domain, node)
        else:
            schema, model.durative[schema.name] = read_durative(model, in_domain, node)
        if model.schemas.setdefault(schema.name, schema) is not schema:
            raise domain.source.error(f"the action '{schema.name}' is defined twice", node, 1)
    model.axioms = [_axiom(in_domain, node) for node in domain.sections[":derived"]]
    model.strata = _strata(domain, model.axioms)
    for node in domain.sections[":timeless"]:
        _add_timeless(model, in_domain, node)
    _add_start(model, in_problem, problem)
    model.goal = _goal(in_problem, problem)
    for outline, reader in ((domain, in_domain), (problem, in_problem)):
        reader.begin_constraints(outline.kind)
        for node in outline.sections[":constraints"]:
            add_constraints(model, reader, node, 1, {})
    model.members = {t: vocabulary.members(t) for t in sorted(vocabulary.variable_types)}
    _check_effects(domain, model)
    add_metric(model, in_problem, in_domain, problem)
    return model


def _actions(domain: Outline) -> list[Node]:
    return domain.sections[":action"] + domain.sections[":durative-action"]


def _check_domain_name(domain: Outline, problem: Outline) -> None:
    if node := problem.single(":domain"):
        wanted = problem.source.name(node, 1, "the domain's name")
        if len(node) > 2:
            raise problem.source.error("expected (:domain NAME)", node)
        if wanted != domain.name:
            actual = f"{domain.source.path} defines '{domain.name}'"
            raise problem.source.error(f"this is for the domain '{wanted}', but {actual}", node, 1)


def _schema(reader: FormulaReader, node: Node) -> Schema:
    source = reader.source
    name = source.name(node, 1, "the action's name")
    parameters, local, precondition, effect = source.keyed(node, _ACTION_KEYS)
    declared = source.bracketed(node, parameters, "the parameters") if parameters else []
    scope = reader.parameters(declared, 0)
    hidden = reader.bind(source.bracketed(node, local, "the variables"), 0) if local else {}
    schema = Schema(
        name,
        dict(scope.values()),
        reader.condition(node, precondition, scope | hidden) if precondition else TRUE,
        reader.effects(node, effect, scope | hidden) if effect else [],
    )
    if not hidden:
        return schema
    variables = dict(hidden.values())
    parts = [part for each in schema.effects for part in (each.condition, *each.literals)]
    numbers = [part for each in schema.assignments for part in (each.fluent, each.expression)]
    if variables.keys() & {*chain(*map(terms_in, parts), *map(terms_in, numbers))}:
        cause = "PDDL 1.2 :vars are not supported in effects; move them to :parameters"
        raise source.error(cause, node, node.index(":vars"))
    return schema._replace(precondition=Quantified(False, variables, schema.precondition))


def _add_timeless(model: Model, reader: FormulaReader, section: Node) -> None:
    nodes = (reader.source.bracketed(section, item, "a fact") for item in range(1, len(section)))
    for predicate, objects, _ in [reader.atom(node, {}) for node in nodes]:
        if predicate in model.strata:
            raise reader.source.error("a derived predicate cannot be :timeless", section)
        model.init[predicate].add(objects)
        model.timeless.add((predicate, objects))


def _axiom(reader: FormulaReader, node: Node) -> Axiom:
    if len(node) != 3:
        raise reader.source.error("expected (:derived (PREDICATE VARIABLES) CONDITION)", node)
    head = reader.source.bracketed(node, 1, "a predicate")
    name = reader.source.name(head, 0, "a predicate's name")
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


def _add_start(model: Model, reader: FormulaReader, problem: Outline) -> None:
    error = reader.source.error
    undeclared: list[Node] = []
    timed: dict[Number, list[Effect]] = {}
    denied: list[tuple[Atom, Node]] = []
    for section in problem.sections[":init"]:
        plain = reader.vocabulary.plain_facts(section)
        plain = {name: rows for name, rows in plain.items() if name not in model.strata}
        for name, rows in plain.items():
            model.init[name] |= rows
        for item in range(1, len(section)):
            node = reader.source.bracketed(section, item, "a fact")
            head = node[0] if node else None
            if type(head) is str and head in plain:
                continue
            if head == EQUALS and len(node) == 3:
                if type(node[1]) is list and _is_undeclared(node[1], reader.vocabulary):
                    undeclared.append(node)
                    continue
                call, value = reader.call(node, 1, {}), reader.number(node, 2)
                if model.values.setdefault(call, value) != value:
                    raise error(f"{show_expression(call, {})} has two values", node)
            elif head == "not" and len(node) == 2:
                denied.append((reader.atom(reader.source.bracketed(node, 1, "a fact"), {}), node))
            elif head in ("and", "or", "forall"):
                raise error(f":init is a plain list of facts, without '{head}'", node, 0)
            elif head == "at" and len(node) == 3 and isinstance(node[2], list):
                time, effect = _timed_literal(model, reader, node)
                timed.setdefault(time, []).append(effect)
            else:
                predicate, objects, _ = reader.atom(node, {})
                if predicate in model.strata:
                    raise error(f"'{predicate}' is derived, so :init cannot set it", node)
                model.init[predicate].add(objects)
    for atom, node in denied:
        if atom.terms in model.init[atom.predicate]:
            raise error(":init says that this fact is both true and false", node)
    model.timed = sorted(timed.items(), key=lambda pair: pair[0])
    for time, effects in model.timed:
        changes = {change for effect in effects for change in effect.assignments}
        if len(changes) > len({change.fluent for change in changes}):
            cause = f"a function gets two values at time {show_expression(time, {})}"
            raise error(cause, problem.sections[":init"][0])
    for node in undeclared:
        if _is_misspelt(node[1], model, reader.vocabulary):
            reader.call(node, 1, {})


def _timed_literal(model: Model, reader: FormulaReader, node: Node) -> tuple[Number, Effect]:
    """`(at 9 (open))`, `(at 9 (not (open)))` or `(at 9 (= (price) 4))`."""
    time, change, error = reader.number(node, 1), node[2], reader.source.error
    if time < 0:
        raise error("the time of a timed literal cannot be negative", node, 1)
    if change[:1] == [EQUALS] and len(change) == 3:
        assignment = Assignment(reader.call(change, 1, {}), "=", reader.number(change, 2))
        return time, Effect({}, TRUE, [], [], [assignment])
    is_negated = change[:1] == ["not"] and len(change) == 2
    fact = reader.source.bracketed(change, 1, "a fact") if is_negated else change
    if (atom := reader.atom(fact, {}, not is_negated)).predicate in model.strata:
        raise error(f"'{atom.predicate}' is derived, so :init cannot set it", fact)
    return time, Effect({}, TRUE, [atom], [])


def _is_undeclared(call: Node, vocabulary: Vocabulary) -> bool:
    is_flat = bool(call) and all(isinstance(word, str) for word in call)
    return is_flat and call[0] not in vocabulary.functions


def _is_misspelt(call: Node, model: Model, vocabulary: Vocabulary) -> bool:
    """A value that nothing can read is harmless, unless a similar function lacks just that one."""
    name, *objects = call
    lacking = [
        function
        for function, signature in vocabulary.functions.items()
        if len(signature) == len(objects) and (function, tuple(objects)) not in model.values
    ]
    return bool(did_you_mean(name, lacking))


def _goal(reader: FormulaReader, problem: Outline) -> Formula:
    node = problem.single(":goal")
    if node is None:
        raise problem.source.error("the problem has no :goal", problem.node)
    if len(node) != 2:
        raise problem.source.error(":goal takes one condition; join several with 'and'", node)
    return reader.condition(node, 1, {})


def _check_effects(domain: Outline, model: Model) -> None:
    for schema, node in zip(model.schemas.values(), _actions(domain), strict=True):
        at_end = model.durative[schema.name].end.effects if schema.name in model.durative else []
        for atom in (atom for effect in schema.effects + at_end for atom in effect.literals):
            if atom.predicate in model.strata:
                cause = f"'{atom.predicate}' is derived, so no effect can set it"
                raise domain.source.error(cause, node, node.index(":effect"))
