"""Expressions as checked terms. Python's parser reads them, and nothing is ever executed."""

import ast
import keyword
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from satplan.errors import InputError, did_you_mean
from satplan.frontends.goap import INTERVAL, Keys, ModelError, at_key, sorts
from satplan.frontends.goap.sorts import LISTS, NUMBERS, TRUTH, WHOLE, Sort, noun_for, sort_of
from satplan.frontends.goap.vocabulary import Definition, Vocabulary
from satplan.model.expressions import Term
from satplan.model.schemas import Enum, Integer
from satplan.model.terms import MAX_WORK, Evaluation, Lookup

MAX_CHARACTERS = 20_000
MAX_DEPTH = 80
"""Of operators, through every `let` that an expression uses."""
MAX_TERMS = 200_000

Scope = dict[str, Sort | Definition]

_SIGNS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "//"}
_SIGNS |= {ast.Mod: "%", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_FOLDS: dict[str, tuple[str, Any]] = {"any": ("or", False), "all": ("and", True), "sum": ("+", 0)}
_FOLDS |= {"min": ("min", None), "max": ("max", None)}
_WORDS = {"true": True, "false": False, "none": None}
GRAMMAR = frozenset(["and", "or", "not", "if", "else", "for", "in", "True", "False", "None"])

# Python's other keywords, such as `from`, are free to be names. They are marked for its parser.
_MARK = "\u01c2"
_PLAINER = str.maketrans("\\\xa0", "? ")  # no escapes, and no spaces that only look like one
_KEYWORDS = "|".join(sorted({*keyword.kwlist} - GRAMMAR))
_RESPELLED = re.compile(rf"""'[^']*'|"[^"]*"|\b({_KEYWORDS})\b|(?<![=!<>])(=)(?!=)""")


class Typed(NamedTuple):
    term: Term
    sort: Sort
    depth: int = 0


class Parser:
    """Each method takes the keys under which its text stands, for errors."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._words, self._keys, self._text = vocabulary, tuple[str, ...](), ""
        self._bodies: dict[tuple[Any, ...], Typed] = {}
        self._size = self._depth = 0
        self._rounds = 1
        """How often the loops around the term in hand repeat it, at least."""

    def conjuncts(self, keys: Keys, text: str, scope: Scope) -> list[Term]:
        tree = self._tree(keys, text)
        is_split = isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And)
        parts = tree.values if is_split and isinstance(tree, ast.BoolOp) else [tree]
        return [replace(self._of(p, scope, bool).term, text=_spelled(p)) for p in parts]

    def expression(self, keys: Keys, text: str, scope: Scope, *wanted: type) -> Typed:
        return self._of(self._tree(keys, text), scope, *wanted)

    def assignment(
        self, keys: Keys, target: str, text: str, scope: Scope, adds: bool
    ) -> tuple[Term, Term]:
        """A term for the variable's name, and one for its new value or for what is added to it."""
        variable = self._of(tree := self._tree(keys, target), scope)
        if variable.term.operator != "read":
            raise self._error(f"'{_spelled(tree)}' cannot change, since it is no variable", tree)
        if (adds and variable.sort != WHOLE) or (text == "toggle" and variable.sort != TRUTH):
            hint = "integers and enums are declared under 'variables'"
            raise self._error(f"'{target}' is {noun_for(variable.sort)}; {hint}", tree)
        value = self.expression(keys, f"not {target}" if text == "toggle" else text, scope)
        if not (adds and value.sort <= {int, bool}) and (
            Fraction in value.sort or not self._may_equal(variable.sort, value.sort)
        ):
            cause = (
                f"'{target}' is {noun_for(variable.sort)}, but '{text}' is {noun_for(value.sort)}"
            )
            raise ModelError.at(keys, cause)
        self._words.refuse_misspelt(value.sort, variable.sort)
        return variable.term.operands[0], value.term

    def choices(self, keys: Keys, written: object, scope: Scope) -> Typed:
        """The list of a `for`, with the sort of its items. One value is a list of one."""
        if not isinstance(written, str):
            found = _constant(self._words.loop_objects(keys, written))
        elif re.fullmatch(r"\d+-\d+", written):
            raise ModelError.at(keys, f'a range is written "{written.replace("-", "..")}"')
        elif (ends := INTERVAL.fullmatch(written)) and int(ends[1]) > int(ends[2]):
            raise ModelError.at(keys, f'a range is written low to high: "{ends[2]}..{ends[1]}"')
        else:
            first, dots, last = written.partition("..")
            text = f"range({first}, ({last}) + 1)" if dots else written
            found = self.expression(keys, text, scope)
            if not any(isinstance(each, LISTS) for each in found.sort):
                found = self._list([found])
        items = sorts.items_of(found.sort)
        if any(not (isinstance(each, str) or each is int) for each in items):
            raise ModelError.at(keys, f"expected objects or whole numbers, not {noun_for(items)}")
        return found._replace(sort=items)

    def presence(self, local: str, scope: Scope) -> list[Typed]:
        """The clause by which a loop passes over free slots, if it has any."""
        item, absences = self._named(local, scope, ast.Name(local)), self._words.absences
        if not any((each,) in absences for each in item.sort):
            return []
        return [_term("clause", TRUTH, _term("not", TRUTH, self._variable(absences, [item])))]

    def limit(self, keys: Keys, lists: Iterable[Term], rounds: int = 1) -> int:
        """Refuse loops within loops whose lists are known to be too long together."""
        for term in lists:
            if (rounds := rounds * len(at_key(keys, constant, term) or [0])) > MAX_WORK:
                raise ModelError.at(keys, f"too large: over {MAX_WORK:,} combinations of objects")
        return rounds

    def _tree(self, keys: Keys, text: str) -> ast.expr:
        self._keys, self._text = keys, text
        if len(text) > MAX_CHARACTERS:
            raise ModelError.at(keys, f"an expression has at most {MAX_CHARACTERS:,} characters")
        marked = _RESPELLED.sub(lambda m: m[0] + (_MARK if m[1] else m[2] or ""), text)
        try:
            return ast.parse(f"({marked.translate(_PLAINER)}\n)", mode="eval").body
        except (SyntaxError, ValueError) as error:
            if "too many nested" in (fault := getattr(error, "msg", str(error))):
                raise self._too_deep() from None
            cause = f"cannot read {text[:60]!r}: {fault.partition('.')[0]}"
            raise self._error(f"{cause}; expected such as 'a and not b' or 'x + 1'", text) from None
        except (RecursionError, MemoryError):
            raise self._too_deep() from None

    def _of(self, tree: ast.expr, scope: Scope, *wanted: type) -> Typed:
        self._depth, self._size = self._depth + 1, self._size + 1
        if self._size > MAX_TERMS:
            raise ModelError.at(self._keys, f"too large: the rules have over {MAX_TERMS:,} terms")
        if self._depth > MAX_DEPTH or (found := self._translated(tree, scope)).depth > MAX_DEPTH:
            raise self._too_deep()
        self._depth -= 1
        if wanted and (wrong := frozenset(v for v in found.sort if sorts.type_of(v) not in wanted)):
            cause = (
                f"expected {sorts.NOUNS[wanted[0]]}, but '{_spelled(tree)}' is {noun_for(wrong)}"
            )
            raise self._error(cause, tree)
        return found

    def _translated(self, tree: ast.expr, scope: Scope) -> Typed:
        match tree:
            case ast.Name(name):
                return self._named(name.removesuffix(_MARK), scope, tree)
            case ast.Constant(str(name)):
                name = name.removesuffix(_MARK)
                is_object = name in self._words.names
                return _constant(name) if is_object else self._named(name, {}, tree)
            case ast.Constant(None):
                return _constant(None)
            case ast.Constant(int(number) | float(number)) if number < 10**18:
                return _constant(Fraction(repr(number)) if isinstance(number, float) else number)
            case ast.UnaryOp(ast.Not(), operand):
                return _term("not", TRUTH, self._of(operand, scope, bool))
            case ast.UnaryOp(ast.USub(), operand):
                return _arithmetic("-", _constant(0), self._of(operand, scope, *NUMBERS))
            case ast.BoolOp(sign, operands):
                parts = (self._of(operand, scope, bool) for operand in operands)
                return _term("and" if isinstance(sign, ast.And) else "or", TRUTH, *parts)
            case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
                sides = (self._of(side, scope, *NUMBERS) for side in (left, right))
                return _arithmetic(_SIGNS[type(sign)], *sides)
            case ast.Compare(left, signs, rights):
                links = zip([left, *rights], signs, rights, strict=False)
                tests = [self._compared(*link, scope) for link in links]
                return tests[0] if len(tests) == 1 else _term("and", TRUTH, *tests)
            case ast.IfExp(test, one, other):
                yes, no = self._of(one, scope), self._of(other, scope)
                sort = self._mixed(yes.sort | no.sort, tree)
                return _term("choose", sort, self._of(test, scope, bool), yes, no)
            case ast.Tuple(items) | ast.List(items):
                return self._list([self._of(item, scope) for item in items])
            case ast.GeneratorExp() | ast.ListComp():
                return self._fold("append", (), tree, scope)
            case ast.Subscript() | ast.Attribute():
                return self._indexed(tree, scope)
            case ast.Call(ast.Name(name), arguments, []):
                return self._called(name.removesuffix(_MARK), arguments, scope, tree)
        hint = "; divide with //" if isinstance(getattr(tree, "op", None), ast.Div) else ""
        cause = f"'{_spelled(tree)}' is not in the language{hint or '; write it such as x + 1'}"
        raise self._error(cause, tree)

    def _named(self, name: str, scope: Scope, tree: ast.expr) -> Typed:
        words = self._words
        if isinstance(local := scope.get(name), frozenset):
            return Typed(Term("local", (), name, frozenset([name])), local)
        if definition := local or words.definitions.get((name, 0)):
            return self._expanded(definition, [])
        if name in words.kinds:
            return self._variable(Lookup({(): name}), [])
        if name in words.families:
            raise self._error(f"'{name}' needs an index, as in {words.families[name].key}", tree)
        if name in words.constants or name in words.names:
            words.read.update({name} & words.constants.keys())
            return _constant(words.constants.get(name, name))
        if name in _WORDS:
            return _constant(_WORDS[name])
        known = [*scope, *words.declared(), *sorted(words.names), *_WORDS]
        raise self._error(f"unknown name '{name}'{did_you_mean(name, known)}", name)

    def _variable(self, names: Lookup, indices: Sequence[Typed]) -> Typed:
        kind = self._words.kinds[next(iter(names.values()))]
        sort = WHOLE if isinstance(kind, Integer) else TRUTH
        sort = sort_of(kind.names) if isinstance(kind, Enum) else sort
        return _term("read", sort, _term("name", frozenset(), *indices, value=names))

    def _indexed(self, tree: ast.expr, scope: Scope) -> Typed:
        """`a[i, j]` is `a[i][j]`, and `a.x` is `a['x']`."""
        base, written = tree, list[ast.expr]()
        while isinstance(base, ast.Subscript | ast.Attribute):
            part = base.slice if isinstance(base, ast.Subscript) else ast.Constant(base.attr)
            written[:0] = part.elts if isinstance(part, ast.Tuple) else [part]
            base = base.value
        indices = [self._of(index, scope, str, int) for index in written]

        def check(keys: Sort, place: int) -> None:
            if not self._may_equal(keys, indices[place].sort):
                cause = f"'{_spelled(written[place])}' is {noun_for(indices[place].sort)}"
                index = f"the index of '{_spelled(base)}' is {noun_for(keys)}"
                raise self._error(f"{index}, but {cause}", tree)
            self._words.refuse_misspelt(indices[place].sort, keys)

        name = base.id.removesuffix(_MARK) if isinstance(base, ast.Name) else ""
        if name not in scope and (family := self._words.families.get(name)):
            if len(indices) != len(family.sets):
                raise self._error(f"'{_spelled(tree)}' must be indexed as in {family.key}", tree)
            for place, objects in enumerate(family.sets):
                check(sort_of(objects), place)
            key = tuple(constant(index.term) for index in indices)
            if None not in key and key not in family.names:
                raise self._error(f"there is no variable {_spelled(tree)}", tree)
            return self._variable(family.names, indices)
        found = self._of(base, scope)
        for place, index in enumerate(indices):
            if wrong := frozenset(each for each in found.sort if not isinstance(each, LISTS)):
                raise self._error(f"'{_spelled(tree)}' indexes {noun_for(wrong)}", tree)
            entries = sorts.entries_of(found.sort)
            check(sort_of(key for key, _ in entries), place)
            sort = sort_of(
                v for k, v in entries if (k if isinstance(k, str) else int) in index.sort
            )
            found = _term("item", self._mixed(sort, tree), found, index)
        return found

    def _compared(self, left: ast.expr, sign: ast.cmpop, right: ast.expr, scope: Scope) -> Typed:
        if type(sign) in _SIGNS:
            sides = (self._of(side, scope, *NUMBERS) for side in (left, right))
            return _term(_SIGNS[type(sign)], TRUTH, *sides)
        if isinstance(sign, ast.Eq | ast.NotEq):
            one, other = self._of(left, scope), self._of(right, scope)
            test, sort = _term("==", TRUTH, one, other), other.sort
        elif isinstance(right, ast.Tuple | ast.List):
            tests = [self._compared(left, ast.Eq(), item, scope) for item in right.elts]
            one = test = _term("or", sort := TRUTH, *tests)
        else:
            one, other = self._of(left, scope), self._of(right, scope, *LISTS)
            test, sort = _term("in", TRUTH, one, other), sorts.items_of(other.sort)
        if not self._may_equal(one.sort, sort):
            cause = (
                f"'{_spelled(left)}' is {noun_for(one.sort)}, and is compared with {noun_for(sort)}"
            )
            raise self._error(cause, left)
        return _term("not", TRUTH, test) if isinstance(sign, ast.NotEq | ast.NotIn) else test

    def _called(self, name: str, trees: list[ast.expr], scope: Scope, tree: ast.expr) -> Typed:
        if definition := self._words.definitions.get((name, len(trees))):
            return self._expanded(definition, [self._of(each, scope) for each in trees])
        match name, trees:
            case _, [items] if name in _FOLDS:
                return self._fold(*_FOLDS[name], items, scope)
            case "min" | "max", [_, *_]:
                numbers = [self._of(each, scope, int, Fraction) for each in trees]
                return reduce(lambda one, other: _arithmetic(name, one, other), numbers)
            case "abs", [operand]:
                number = self._of(operand, scope, int, Fraction)
                return _call(["n"], self._absolute(number.sort), [number])
            case "len", [items]:
                listed = self._of(items, scope, *LISTS)
                if any((each,) in self._words.absences for each in sorts.items_of(listed.sort)):
                    loop = ast.comprehension(ast.Name(f"item {self._depth}"), items, [], 0)
                    return self._fold("+", 0, ast.GeneratorExp(ast.Constant(1), [loop]), scope)
                return _term("len", WHOLE, listed)
            case "range", [_] | [_, _]:
                ends = [_constant(0), *(self._of(end, scope, int) for end in trees)][-2:]
                numbers_between = _term("range", frozenset([(int,)]), *ends)
                at_key(self._keys, constant, numbers_between.term)  # for the limit on its length
                return numbers_between
        known = [*_FOLDS, "abs", "len", "range", *(each for each, _ in self._words.definitions)]
        if name in known:
            raise self._error(f"'{_spelled(tree)}' has the wrong number of arguments", tree)
        hint = (
            f"; write {name}[...]" if name in self._words.declared() else did_you_mean(name, known)
        )
        raise self._error(f"unknown function '{name}'{hint}", name)

    def _absolute(self, sort: Sort) -> Typed:
        number = Typed(Term("local", (), "n", frozenset("n")), sort)
        return _arithmetic("max", number, _arithmetic("-", _constant(0), number))

    def _expanded(self, definition: Definition, arguments: list[Typed]) -> Typed:
        """A body is checked anew for each sort of arguments."""
        keys, parameters, text, scope = definition
        given, outer = [each.sort for each in arguments], (self._keys, self._text, self._rounds)
        if (key := (keys, *given)) not in self._bodies:
            self._rounds, inner = 1, scope | dict(zip(parameters, given, strict=True))
            try:
                self._bodies[key] = self.expression(keys, text, inner)
            except ModelError as error:
                if keys[0] != "board" or error.keys[0] != "board" or self._depth > MAX_DEPTH:
                    raise
                raise ModelError.at(outer[0], f"the arguments do not fit {keys[1]}") from None
            self._keys, self._text, self._rounds = outer
        body = self._bodies[key]
        outside = sorted(body.term.free.difference(parameters))  # an action's parameters
        passed = [self._named(name, scope, ast.Name(name)) for name in outside]
        return _call([*parameters, *outside], body, arguments + passed)

    def _fold(self, function: str, start: Any, tree: ast.expr, scope: Scope) -> Typed:
        if not isinstance(tree, ast.GeneratorExp | ast.ListComp):
            name = ast.Name(f"item {self._depth}")
            tree = ast.GeneratorExp(name, [ast.comprehension(name, tree, [], 0)])
        scope, clauses, rounds = dict(scope), [], self._rounds
        for loop in tree.generators:
            local = _spelled(loop.target)
            if not isinstance(loop.target, ast.Name) or local in scope:
                raise self._error(f"a loop needs a new name, not '{local}'", loop.target)
            items = self._of(loop.iter, scope, *LISTS)
            self._rounds = self.limit(self._keys, [items.term], self._rounds)
            scope[local] = sorts.items_of(items.sort)
            clauses.append(_term("clause", TRUTH, items, value=local))
            clauses += self.presence(local, scope)
            clauses += [_term("clause", TRUTH, self._of(test, scope, bool)) for test in loop.ifs]
        wanted = {"+": NUMBERS, "and": [bool], "or": [bool], "append": [str, int]}
        item = self._of(tree.elt, scope, *wanted.get(function, [int, Fraction]))
        self._rounds, sort = rounds, item.sort
        if function == "+":  # what has no truth value counts as false
            item, sort = _term("or", sort, item) if sort == TRUTH else item, sort - TRUTH | WHOLE
        sort = frozenset([tuple(sort)]) if function == "append" else sort
        term, _, depth = _term("fold", sort, item, *clauses, value=(function, start))
        bound = {clause.term.value for clause in clauses}
        return Typed(replace(term, free=term.free - bound), sort, depth + len(clauses))

    def _list(self, items: list[Typed]) -> Typed:
        sort = self._mixed(frozenset().union(*(item.sort for item in items)), "[")
        if all(item.term.operator == "constant" for item in items):
            return _constant(tuple(item.term.value for item in items))
        lists = frozenset([tuple(sort)])
        return reduce(lambda done, item: _term("append", lists, done, item), items, _constant(()))

    def _mixed(self, sort: Sort, tree: ast.expr | str) -> Sort:
        if bool in sort and len(sort) > 1:
            raise self._error("true and false cannot be mixed with other values", tree)
        return sort

    def _may_equal(self, one: Sort, other: Sort) -> bool:
        return sorts.may_equal(one, other, self._words.groups)

    def _error(self, cause: str, part: ast.expr | str) -> InputError:
        """At that part of the expression, if it can be found in the file."""
        word = part if isinstance(part, str) else _spelled(part)
        is_found = word in self._text and word not in "".join(self._keys[-1:])
        return ModelError.at(self._keys, cause, *[word] * is_found)

    def _too_deep(self) -> InputError:
        cause = f"the expression is nested over {MAX_DEPTH} deep, or a `let` uses itself"
        return ModelError.at(self._keys, cause)


def constant(term: Term) -> Any:
    """Its value, or None if it reads a parameter or the state."""
    try:
        return None if term.free else Evaluation({}, {}).value(term, {})
    except KeyError:
        return None


def _term(operator: str, sort: Sort, *operands: Typed, value: Any = None) -> Typed:
    terms = tuple(operand.term for operand in operands)
    free = frozenset[str]().union(*(term.free for term in terms))
    depth = 1 + max((operand.depth for operand in operands), default=0)
    return Typed(Term(operator, terms, value, free), sort, depth)


def _constant(value: Any) -> Typed:
    return Typed(Term("constant", (), value), sort_of([value]))


def _arithmetic(sign: str, one: Typed, other: Typed) -> Typed:
    is_whole = sign == "//" or Fraction not in one.sort | other.sort
    return _term(sign, WHOLE if is_whole else frozenset([Fraction]), one, other)


def _call(parameters: list[str], body: Typed, arguments: list[Typed]) -> Typed:
    call = _term("call", body.sort, *arguments, value=(tuple(parameters), body.term))
    return call._replace(depth=max(call.depth, body.depth + 1))


def _spelled(tree: ast.expr) -> str:
    try:
        return ast.unparse(tree).replace(_MARK, "")
    except (RecursionError, ValueError):  # too deep, or a number with too many digits
        return "..."
