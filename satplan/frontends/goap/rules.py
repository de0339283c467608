"""From declarations, actions, a start and a goal to a problem."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from enum import EnumType
from fractions import Fraction
from functools import partial
from typing import Any

from satplan.errors import InputError
from satplan.frontends import goap
from satplan.frontends.goap import BOOLEAN, Keys, ModelError, Written, at_key
from satplan.frontends.goap.board import Board
from satplan.frontends.goap.notation import GoapNotation
from satplan.frontends.goap.parser import GRAMMAR, Parser, Scope, constant
from satplan.frontends.goap.sorts import sort_of
from satplan.frontends.goap.vocabulary import Definition, Vocabulary, is_word, text_of
from satplan.model.costs import MAX_WHOLE_COST, decimals_of, is_decimal
from satplan.model.expressions import TRUE, Formula, Junction, Number, Term, Types, Update
from satplan.model.schemas import Effect, Model, Schema
from satplan.model.terms import WHOLE_NUMBER, Evaluation
from satplan.problem import Problem

DECLARATIONS = ("objects", "tables", "variables", "let", "board")

_TEST = re.compile(r"\s*(==?|!=|<=?|>=?)?(.*)", re.DOTALL)
_CHANGE = re.compile(r"\s*([-+]=|=)?(.*)", re.DOTALL)
_SIMPLE = re.compile(r"\w+\[[\w, ]+\]")
_TWINS = "a plan could not tell this action from"
_MARKS = re.compile(r"[\[(<>=+*]")


class Rules:
    """The model of some declarations and actions, without start or goal.

    What is only tests of variables against constants, and changes by constants, is read as such.
    Anything else becomes terms.
    """

    def __init__(
        self,
        declared: Written,
        actions: Sequence[tuple[str, Any]],
        booleans: Written | None = None,
        slots: Sequence[str] = (),
    ) -> None:
        """Each action is its name and its entry in a file. `booleans` may name more variables.
        The `slots` are objects that loops pass over while no target of a game has taken them."""
        self.words = words = Vocabulary()
        words.add_slots(slots)
        self._parser = Parser(words)
        self.board = self._declare({key: declared.get(key) or {} for key in DECLARATIONS})
        self.declared = set(words.kinds)
        self._has_terms = bool(words.constants or words.definitions)
        for _, action in actions:
            self._notice_booleans(action)
        self.mentioned = [*words.kinds][len(slots) :]
        for _, name, _ in words.entries("initial", booleans or {}):
            if not self._is_expression(name, {}):
                words.kinds.setdefault(goap.plain(name), BOOLEAN)
        self.model = Model("goap", kinds=words.kinds, has_metric=True, is_pruned=False)
        self._costs: dict[str, Number] = {}
        names: dict[str, str] = {}
        for name, action in actions:
            schema = self._schema(name, action)
            if twin := names.get(schema.name.casefold()):
                raise ModelError.at(("actions", name), f"{_TWINS} '{twin}'")
            names[schema.name.casefold()] = name
            self.model.schemas[schema.name] = schema
        for (name, _), definition in words.definitions.items():
            if not definition.parameters:  # others are checked where they are used
                self._parser.expression(definition.keys, name, {})
        self._check(names)

    def pose(self, initial: Written, goal: object) -> Problem:
        """`initial` overrides the board."""
        kinds, given = self.words.kinds, list(self.words.entries("initial", initial))
        drawn = self.board.start() if self.board else {}
        entries = [(("board", "legend"), name, value) for name, value in drawn.items()] + given
        values = goap.read_state(kinds, entries)
        model = replace(self.model, values=values, goal=Junction(True, (*self.goal(goal),)))
        if self.board:
            self.board.check_spelling(self.words)
        notation = GoapNotation(model, self.board, kinds.keys() - self.mentioned)
        return Problem(model, notation, partial(read_condition, self.words))

    def goal(self, written: object) -> Iterator[Formula]:
        kinds = self.words.kinds
        for keys, name, value in self.goal_entries(written):
            if name in kinds or not (name is None or self._is_expression(name, {}, True)):
                try:
                    yield goap.read_goal(kinds, keys, name, value)
                    continue
                except ModelError:
                    if name not in kinds or not isinstance(value, str):
                        raise
            yield from self._parser.conjuncts(keys, self.spelled(keys, name, value, {}), {})

    def goal_entries(self, written: object) -> Iterator[tuple[Keys, Any, object]]:
        """Each with its variable or expression, which is None if the value is a whole condition."""
        for part in _listed(("goal",), written):
            if isinstance(part, str):
                yield ("goal",), None, part
            else:
                yield from self.words.entries("goal", part)
        for name, value in self.board.goal().items() if self.board else ():
            yield ("board", "goal"), name, value

    def spelled(self, keys: Keys, name: str | None, test: object, scope: Scope) -> str:
        """An entry of a table of conditions, as an expression."""
        if name is None:
            return str(test)
        if name in self.words.kinds and not isinstance(test, str):
            at_key(keys, goap.read_comparison, self.words.kinds[name], test, name)
        left = self._variable(name)
        if isinstance(test, bool):
            return left if test else f"not {left}"
        if isinstance(test, list | tuple):
            return f"{left} in [{', '.join(self._value(keys, each, scope) for each in test)}]"
        sign, right = _TEST.fullmatch(text_of(keys, test)).groups()  # type: ignore[union-attr]
        if not sign and ".." in right and right.strip() not in self.words.names:
            return "({0}) <= {left} <= ({2})".format(*right.partition(".."), left=left)
        return f"{left} {sign or '=='} ({self._value(keys, right, scope)})"

    def _declare(self, declared: Written) -> Board | None:
        sections: dict[str, Any] = {key: _table((key,), value) for key, value in declared.items()}
        words, board = self.words, Board(sections["board"]) if sections["board"] else None
        if board:
            board.declare_cells(words)
        for name, written in sections["objects"].items():
            words.add_set(("objects", name), written)
        for written in sections["variables"].values():  # tables may use the values of enums
            if isinstance(written, list | tuple | EnumType):
                words.add_names(list(written))
        for name, written in sections["tables"].items():
            words.add_table(("tables", name), written)
        for name, written in sections["variables"].items():
            words.add_variable(("variables", name), written, self._bound)
        if board:
            board.declare_marks(words)
        for name, written in sections["let"].items():
            words.add_definition(("let", name), written)
        return board

    def _bound(self, keys: Keys, text: str, objects: dict[str, Any]) -> object:
        scope: Scope = {name: sort_of([value]) for name, value in objects.items()}
        term = self._parser.expression(keys, text, scope, int).term
        try:
            return Evaluation({}, {}).value(term, objects)
        except KeyError:
            raise ModelError.at(keys, "a range cannot depend on a variable") from None

    def _notice_booleans(self, action: Written) -> None:
        """Any name that is tested or set, and is not declared, is a boolean."""
        parts = [action.get("requires"), action.get("effects")]
        for table in (t for p in parts for t in (p if isinstance(p, list | tuple) else [p])):
            for name, value in table.items() if isinstance(table, Mapping) else ():
                if not (self._is_expression(name, action) or self._is_clause(name, value)):
                    self.words.kinds.setdefault(goap.plain(name), BOOLEAN)

    def _is_expression(self, key: object, action: Any, is_sure: bool = False) -> bool:
        """Of a key. Where nothing else is an expression, a boolean may have any name."""
        words, local = self.words, [*(action.get("for") or ()), *(action.get("let") or ())]
        if goap.plain(key) in words.kinds or not (is_sure or self._has_terms or local):
            return False
        is_declared = key in words.families or key in words.constants or key in local
        return is_declared or (key, 0) in words.definitions or bool(_MARKS.search(str(key)))

    def _is_clause(self, key: str, value: object) -> bool:
        is_keyword = key in ("for", "when") and not isinstance(value, bool)
        return is_keyword and key not in self.words.kinds

    def _schema(self, name: str, action: Mapping[str, Any]) -> Schema:
        keys = "actions", name
        call = at_key(keys, goap.action_name, name)
        requires, effects = action.get("requires") or {}, action.get("effects") or {}
        cost = action.get("cost", 1)
        try:
            self._costs[name] = at_key((*keys, "cost"), goap.read_cost, cost)
        except ModelError:
            if not isinstance(cost, str):
                raise
        is_plain = name in self._costs and not (action.get("for") or action.get("let"))
        if is_plain and (plain := self._plain(call, requires, effects, self._costs[name])):
            return plain
        scope: Scope = {}
        for local, text in _table((*keys, "let"), action.get("let")).items():
            at: Keys = (*keys, "let", self._local((*keys, "let", local), scope))
            scope[local] = Definition(at, [], text_of(at, text), scope)
        lists = self._loops((*keys, "for"), action.get("for"), scope)
        for local in action.get("let") or ():
            self._parser.expression((*keys, "let", local), local, scope)
        if lists and " " in call:
            raise ModelError.at(keys, "an action with parameters is named by one word")
        parameters, tests = dict[str, Types](), []
        for each, (items, text) in lists.items():
            parameters[each] = self._type(name, each, items, text, scope)
            sides = Term("local", (), each), items
            tests.append(Term("in", sides, None, items.free | {each}, f"{each} in {text}"))
        for part in _listed(at := (*keys, "requires"), requires):
            for key, test in [(None, part)] if isinstance(part, str) else part.items():
                place = at if key is None else (*at, key)
                tests += self._parser.conjuncts(place, self.spelled(place, key, test, scope), scope)
        outcome = self._outcome(name, effects, cost, scope)
        return Schema(call, parameters, Junction(True, (*tests,)), [], outcome)

    def _plain(self, call: str, requires: Any, effects: Any, cost: Number) -> Schema | None:
        """None if it needs terms, or has a mistake, which is then found again in those."""
        kinds = self.words.kinds
        try:
            needs = [goap.read_comparison(kinds[n], v, n) for n, v in requires.items()]
            sets = [goap.read_assignment(kinds[n], v, n) for n, v in effects.items()]
        except (InputError, KeyError, AttributeError):
            return None
        if any(getattr(kinds[each.fluent.function], "clamps", False) for each in sets):
            return None
        return Schema(call, {}, Junction(True, (*needs,)), [Effect({}, TRUE, [], [cost], sets)])

    def _outcome(self, name: str, effects: object, cost: Any, scope: Scope) -> Term:
        keys, updates, targets = ("actions", name, "effects"), [], dict[str, None]()
        for table in _listed(keys, effects):
            if isinstance(table, str):
                raise ModelError.at(keys, 'expected a table such as { hp = "-= 1" }', table)
            inner, given = dict(scope), {k: v for k, v in table.items() if self._is_clause(k, v)}
            lists = self._loops((*keys, "for"), given.get("for"), inner)
            clauses = [Term("clause", (term,), each) for each, (term, _) in lists.items()]
            clauses += [c.term for each in lists for c in self._parser.presence(each, inner)]
            if "when" in given:
                text = text_of(at := (*keys, "when"), given["when"])
                test = self._parser.expression(at, text, inner, bool)
                clauses.append(Term("clause", (test.term,)))
            for key in (key for key in table if key not in given):
                updates.append(self._update((*keys, key), table[key], inner, (*clauses,)))
                if table[key] not in (True, False, "toggle") or key not in self.words.kinds:
                    targets[key] = None
        words = f"{' and '.join(targets)} to stay in range"
        price = Term("constant", (), self._costs.get(name))
        if name not in self._costs:
            price = self._parser.expression((*keys[:2], "cost"), cost, scope, int, Fraction).term
            if (at_key((*keys[:2], "cost"), constant, price) or 0) < 0:
                raise ModelError.at((*keys[:2], "cost"), "a cost cannot be negative")
            words = f"the cost {cost} to be 0 or more{f', and {words}' * bool(targets)}"
        return Term("outcome", (price,), (*updates,), text=words)

    def _update(
        self, keys: Keys, written: object, scope: Scope, clauses: tuple[Term, ...]
    ) -> Update:
        if (name := keys[-1]) in self.words.kinds and not isinstance(written, str):
            at_key(keys, goap.read_assignment, self.words.kinds[name], written, name)
        sign, text = _CHANGE.fullmatch(text_of(keys, written)).groups()  # type: ignore[union-attr]
        text, adds = self._value(keys, text, scope), sign in ("+=", "-=")
        target, value = self._parser.assignment(keys, self._variable(name), text, scope, adds)
        if sign == "-=":
            value = Term("-", (Term("constant", (), 0), value), None, value.free)
        return Update(clauses, target, adds, value)

    def _loops(self, keys: Keys, written: object, scope: Scope) -> dict[str, tuple[Term, str]]:
        """The names of a `for`, which join the scope, each with its list."""
        lists = {}
        for name, items in _table(keys, written).items():
            at = (*keys, self._local((*keys, name), scope))
            term, scope[name], _ = self._parser.choices(at, items, scope)
            text = items if isinstance(items, str) else f"[{', '.join(map(str, term.value))}]"
            lists[name] = term, text
        self._parser.limit(keys, (term for term, _ in lists.values()))
        return lists

    def _local(self, keys: Keys, scope: Scope) -> str:
        if not goap.plain(name := keys[-1]).isidentifier() or name in GRAMMAR or name in scope:
            raise ModelError.at(keys, "expected a new name, made of letters, digits and '_'")
        return name

    def _type(self, action: str, name: str, items: Term, text: str, scope: Scope) -> Types:
        """It has all that a parameter may be. Where that depends on something, it has more."""
        sort: Any = scope[name]
        objects = constant(items)
        members: dict[str, None] = _AnyNumber() if objects is None and int in sort else {}
        for word in map(str, sorted(sort - {int}) if objects is None else objects):
            if not is_word(word) or (word in sort and WHOLE_NUMBER.fullmatch(word)):
                cause = f"{word!r} cannot be an argument; use one word or a whole number"
                raise ModelError.at(("actions", action, "for", name), cause)
            members[word] = None
        if objects is None or self.model.members.get((text,), members) != members:
            text = f"{text} ({name} of {action})"
        self.model.members[text,] = members
        return (text,)

    def _variable(self, key: str) -> str:
        """A name that is no expression is put in quotes."""
        if key not in self.words.kinds:
            return f"({key})"
        is_member = key.partition("[")[0] in self.words.families and _SIMPLE.fullmatch(key)
        is_name = key.isidentifier() and key not in GRAMMAR
        return key if is_name or is_member else repr(goap.plain(key))

    def _value(self, keys: Keys, written: object, scope: Scope) -> str:
        """A value that is an object is that, whatever else has its name."""
        text = text_of(keys, written).strip()
        return repr(text) if text in self.words.names and text not in scope else text

    def _check(self, names: dict[str, str]) -> None:
        model, decimals = self.model, decimals_of(self._costs.values())
        for name, amount in self._costs.items():
            if amount * 10**decimals > MAX_WHOLE_COST or not is_decimal(amount):
                cause = f"to {decimals} decimal places, this has over 12 digits; round the costs"
                raise ModelError.at(("actions", name, "cost"), cause)
        verbs = {name.casefold() for name, schema in model.schemas.items() if schema.parameters}
        for call, name in names.items():
            if " " in call and (verb := call.split()[0]) in verbs:
                raise ModelError.at(("actions", name), f"{_TWINS} '{names[verb]}'")
        model.objects = [*{word: None for members in model.members.values() for word in members}]


def read_condition(words: Vocabulary, text: str, model: Model | None = None) -> Formula:
    return Junction(True, (*Parser(words).conjuncts((), text, {}),))


class _AnyNumber(dict[str, None]):
    """These objects, and every whole number."""

    def __contains__(self, word: object) -> bool:
        return super().__contains__(word) or bool(WHOLE_NUMBER.fullmatch(str(word)))


def _table(keys: Keys, written: Any) -> Mapping[str, Any]:
    if written is not None and not isinstance(written, Mapping):
        raise ModelError.at(keys, "expected a table of names")
    return written or {}


def _listed(keys: Keys, written: Any) -> list[Any]:
    parts = list(written) if isinstance(written, list | tuple) else [written]
    if not all(isinstance(part, str | Mapping) for part in parts):
        raise ModelError.at(keys, "expected a table, an expression in quotes, or a list of those")
    return parts
