"""The least model of a Datalog program in which only static predicates are negated.

Each rule becomes a tree of hash joins, through which new rows flow in batches. A rule is planned
only once all its atoms have rows, so one that is ground or never applies costs next to nothing.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain, islice, product, starmap
from math import inf, prod
from operator import add, itemgetter
from typing import NamedTuple

from satplan.model.expressions import Atom, Objects

Clause = tuple[Sequence[Atom], Sequence[Atom]]
"""The heads and the body of a rule. Each variable occurs in a positive atom of the body."""

_BATCH = 200_000


class _Extension:
    """`rows` have been handed to the readers, and `pending` ones are about to be."""

    def __init__(self, is_static: bool = False) -> None:
        self.is_static = is_static
        self.rows: set[Objects] = set()
        self.pending: set[Objects] = set()
        self.readers: list[Callable[[Collection[Objects]], None]] = []
        self.waiting: list[int] = []
        """The rules that need it to have rows."""


class _Operand(NamedTuple):
    """A part of a body, or a join of several."""

    extension: _Extension
    variables: tuple[str, ...]
    positive: bool = True
    size: float = 0
    """As estimated."""


def least_model(
    rules: Sequence[Clause], facts: Mapping[str, set[Objects]], objects: int, limit: int
) -> dict[str, set[Objects]]:
    """Raises `OverflowError` rather than derive more than `limit` rows for a predicate or join."""
    evaluation = _Evaluation(rules, facts, objects, limit)
    try:
        return evaluation.run()
    finally:  # readers refer to each other in circles, which would keep every row alive
        for extension in evaluation.read:
            extension.readers.clear()


class _Evaluation:
    def __init__(
        self, rules: Sequence[Clause], facts: Mapping[str, set[Objects]], objects: int, limit: int
    ) -> None:
        self.read: list[_Extension] = []
        self._rules, self._objects, self._limit = rules, objects, limit
        self._named = {head.predicate: _Extension() for heads, _ in rules for head in heads}
        for name, rows in facts.items():
            extension = self._named.setdefault(name, _Extension(is_static=True))
            extension.rows = rows if extension.is_static else set(rows)
        self._sections: dict[tuple[str, tuple[int, ...]], dict[Objects, _Extension]] = {}
        self._joins: dict[object, _Extension] = {}
        self._changed: deque[_Extension] = deque()

    def run(self) -> dict[str, set[Objects]]:
        bodies = [list(map(self._part, body)) for _, body in self._rules]
        missing = [0] * len(bodies)
        for rule, body in enumerate(bodies):
            for part in body:
                if part.positive and not part.extension.rows:
                    part.extension.waiting.append(rule)
                    missing[rule] += 1
        ready = deque(rule for rule, count in enumerate(missing) if not count)
        while self._changed or ready:
            if not self._changed:
                rule = ready.popleft()
                self._start(self._rules[rule][0], bodies[rule])
                continue
            extension = self._changed.popleft()
            fresh, extension.pending = extension.pending, set()
            for rule in () if extension.rows else extension.waiting:
                missing[rule] -= 1
                ready += [rule] * (not missing[rule])
            extension.rows |= fresh
            for reader in extension.readers:
                reader(fresh)
        return {name: extension.rows for name, extension in self._named.items()}

    def _part(self, atom: Atom) -> _Operand:
        """The rows with the atom's constants. A new row finds those that it belongs to by a key."""
        name, terms, positive = atom
        whole = self._named.get(name) or _Extension(is_static=True)
        places = tuple([i for i, term in enumerate(terms) if term[0] != "?"])
        if not places:
            return _Operand(whole, terms, positive)
        if (sections := self._sections.get((name, places))) is None:
            sections = defaultdict(partial(_Extension, whole.is_static))
            self._sections[name, places] = sections
            key, rest = _picker(places), _picker([i for i in range(len(terms)) if i not in places])

            def deal(rows: Collection[Objects]) -> None:
                for constants, group in _grouped(rows, key).items():
                    self._add(sections[constants], map(rest, group))

            self._listen(whole, deal)
        variables = tuple([term for term in terms if term[0] == "?"])
        return _Operand(sections[tuple([terms[i] for i in places])], variables, positive)

    def _listen(self, source: _Extension, reader: Callable[[Collection[Objects]], None]) -> None:
        self.read.append(source)
        source.readers.append(reader)
        reader(source.rows)

    def _add(self, target: _Extension, rows: Iterable[Objects]) -> None:
        rows = iter(rows)
        while batch := set(islice(rows, _BATCH)):
            if batch := batch - target.rows:
                self._changed += [target] * (not target.pending)
                target.pending |= batch
            if len(target.rows) + len(target.pending) > self._limit:
                raise OverflowError

    def _start(self, heads: Sequence[Atom], body: list[_Operand]) -> None:
        """Heads with different variables get different joins, which spares their product."""
        if any(not part.positive and not part.variables and part.extension.rows for part in body):
            return
        body = [part for part in body if part.variables]
        joined: list[_Operand] = []
        wanted = [{term for term in head.terms if term[0] == "?"} for head in heads]
        for names, head in sorted(zip(wanted, heads, strict=True), key=lambda pair: -len(pair[0])):
            if not body:
                self._add(self._named[head.predicate], [head.terms])
                continue
            part = next((part for part in joined if names.issubset(part.variables)), None)
            if part is None:
                joined.append(part := self._planned(body, names))
            pick = _picker([(part.variables + head.terms).index(term) for term in head.terms])
            self._listen(part.extension, partial(self._conclude, head, pick))

    def _conclude(
        self, head: Atom, pick: Callable[[Objects], Objects], rows: Collection[Objects]
    ) -> None:
        self._add(self._named[head.predicate], (pick(row + head.terms) for row in rows))

    def _planned(self, body: list[_Operand], wanted: set[str]) -> _Operand:
        """Join the smallest part with its best partner, and drop variables as soon as may be."""
        domains: dict[str, float] = defaultdict(lambda: self._objects)
        tests = list(filter(_is_test, body))
        parts = [part for part in body if not _is_test(part)]
        bound = {name for part in parts for name in part.variables}
        for test in sorted(tests, key=lambda test: len(test.extension.rows)):
            if test.positive and (name := test.variables[0]) not in domains:
                domains[name] = float(len(test.extension.rows))
                parts += [test] * (name not in bound)
        tests = [t for t in tests if not t.positive or len(t.extension.rows) < self._objects]
        uses = Counter(chain(wanted, *(set(part.variables) for part in parts)))
        untested = {test for test in tests if test.variables[1:]}

        def combined(inputs: list[_Operand], size: float, tests: Iterable[_Operand]) -> _Operand:
            names = dict.fromkeys(name for part in inputs for name in part.variables)
            own = [test for test in tests if all(name in names for name in test.variables)]
            untested.difference_update(own)
            tested = {name for test in untested for name in test.variables}
            uses.subtract(name for part in inputs for name in set(part.variables))
            kept = tuple([name for name in names if uses[name] or name in tested])
            uses.update(kept)
            size = min(size, prod(domains[name] for name in kept))
            return _Operand(self._join(inputs, own, kept), kept, True, size)

        def growth(one: _Operand, other: _Operand) -> tuple[bool, float]:
            shared = [domains[name] for name in other.variables if name in one.variables]
            return not shared, one.size * other.size / prod(shared)

        sizes = [len(p.extension.rows) if p.extension.is_static else inf for p in parts]
        parts = [combined([part], size, tests) for part, size in zip(parts, sizes, strict=True)]
        while len(parts) > 1:
            links = Counter(name for part in parts for name in part.variables)
            one = min(parts, key=lambda p: (all(links[n] == 1 for n in p.variables), p.size))
            parts.remove(one)
            parts.remove(other := min(parts, key=partial(growth, one)))
            parts.append(combined([one, other], growth(one, other)[1], untested))
        return parts[0]

    def _join(
        self, inputs: list[_Operand], tests: list[_Operand], kept: Sequence[str]
    ) -> _Extension:
        """Of one part or two. Rules that need the same join share it."""
        columns = [name for part in inputs for name in part.variables]
        layout, picked = tuple(map(columns.index, columns)), tuple(map(columns.index, kept))
        checks = [(t.extension, tuple(map(columns.index, t.variables)), t.positive) for t in tests]
        if not inputs[1:] and not checks and len(kept) == len(columns):
            return inputs[0].extension
        signature = *(part.extension for part in inputs), layout, picked, *checks
        if signature in self._joins:
            return self._joins[signature]
        target = self._joins[signature] = _Extension()
        pick, filters = _picker(picked), [(e.rows, _picker(at), sign) for e, at, sign in checks]

        def emit(rows: Iterable[Objects]) -> None:
            for each in filters:
                rows = _tested(rows, *each)
            self._add(target, map(pick, rows))

        if not inputs[1:]:
            alike = _picker(layout)
            repeats = len(set(columns)) < len(columns)
            reader = (lambda rows: emit(r for r in rows if alike(r) == r)) if repeats else emit
            self._listen(inputs[0].extension, reader)
            return target
        shared = [name for name in inputs[0].variables if name in inputs[1].variables]
        keys = [_picker([part.variables.index(name) for name in shared]) for part in inputs]
        indexes: list[dict[Objects, list[Objects]]] = [defaultdict(list), defaultdict(list)]

        def match(side: int, rows: Collection[Objects]) -> None:
            pairs, own, other = [], indexes[side], indexes[1 - side]
            for key, group in _grouped(rows, keys[side]).items():
                own[key] += group
                if key in other:
                    pairs.append((other[key], group) if side else (group, other[key]))
            is_distinct = not filters and len(kept) == len(set(columns))
            if is_distinct and sum(len(one) * len(two) for one, two in pairs) > self._limit:
                raise OverflowError
            emit(starmap(add, chain.from_iterable(starmap(product, pairs))))

        for side, part in enumerate(inputs):
            self._listen(part.extension, partial(match, side))
        return target


def _is_test(part: _Operand) -> bool:
    """Negations and types only filter the rows of other parts."""
    return not part.positive or (part.extension.is_static and len(part.variables) == 1)


def _picker(places: Sequence[int]) -> Callable[[Objects], Objects]:
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def _tested(
    rows: Iterable[Objects], known: set[Objects], key: Callable[[Objects], Objects], positive: bool
) -> Iterable[Objects]:
    return (row for row in rows if (key(row) in known) is positive)


def _grouped(
    rows: Iterable[Objects], key: Callable[[Objects], Objects]
) -> dict[Objects, list[Objects]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups
