"""What a domain and problem declare: types, objects, predicates and functions."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from graphlib import CycleError, TopologicalSorter

from satplan.errors import did_you_mean
from satplan.frontends.pddl.syntax import NAME, Node, Outline, Syntax
from satplan.model.expressions import Objects, Types, show_types

ANY: Types = ("object",)
TOTAL_COST = "total-cost"

_KEYWORDS = ("and", "or", "not", "imply", "exists", "forall", "when")


class Vocabulary:
    def __init__(self, domain: Outline, problem: Outline) -> None:
        self.subtypes: dict[str, set[str]] = {"object": set()}
        self.objects: dict[str, Types] = {}
        self.predicates: dict[str, list[Types]] = {}
        self.functions: dict[str, list[Types]] = {TOTAL_COST: []}
        self.variable_types: set[Types] = set()
        self.below, self.members = cache(self._below), cache(self._members)
        for outline, keyword, declare in (
            (domain, ":types", self._declare_types),
            (domain, ":constants", self._declare_objects),
            (domain, ":predicates", self._declare_predicates),
            (domain, ":functions", self._declare_functions),
            (problem, ":objects", self._declare_objects),
        ):
            for section in outline.sections[keyword]:
                declare(outline.source, section)

    def _below(self, types: Types) -> frozenset[str]:
        """These types and all their subtypes."""
        found = set(self.subtypes if "object" in types else types)
        pending = list(found)
        while pending:
            fresh = self.subtypes[pending.pop()] - found
            found |= fresh
            pending += fresh
        return frozenset(found)

    def _members(self, types: Types) -> dict[str, None]:
        """The objects of these types, in order. Ask only once all objects are declared."""
        below = self.below(types)
        return {name: None for name, own in self.objects.items() if not below.isdisjoint(own)}

    def plain_facts(self, section: Node) -> dict[str, set[Objects]]:
        """The facts of each predicate whose every fact in the section is well formed.

        They are checked by columns, which is several times quicker than one by one.
        """
        listed: dict[str, list[Node]] = {name: [] for name in self.predicates}
        for node in section[1:]:
            if type(node) is list and node and type(node[0]) is str and node[0] in listed:
                listed[node[0]].append(node)
        found = {}
        for name, nodes in listed.items():
            if set(map(len, nodes)) == {len(self.predicates[name]) + 1}:
                _, *columns = zip(*nodes, strict=True)
                fits = zip(map(self.members, self.predicates[name]), columns, strict=True)
                with suppress(TypeError):  # a list in the place of an object
                    if all(members.keys() >= set(column) for members, column in fits):
                        found[name] = set(zip(*columns, strict=True)) or {()}
        return found

    def _declare_types(self, source: Syntax, section: Node) -> None:
        for item, name, parents in self._typed_list(source, section, 1, declares_types=True):
            source.name(section, item, "a type")
            self.subtypes.setdefault(name, set())
            for parent in parents:
                self.subtypes.setdefault(parent, set()).update({name} - {parent, "object"})
        try:
            TopologicalSorter(self.subtypes).prepare()
        except CycleError as error:
            cycle = ", ".join(sorted(set(error.args[1])))
            raise source.error(f"the types {cycle} are subtypes of each other", section) from None

    def _declare_objects(self, source: Syntax, section: Node) -> None:
        """An object may be declared again with the same type, a subtype or a supertype.

        It may have two types that are both of one kind; two unrelated ones are a slip.
        """
        kinds = self.subtypes.keys() - set(ANY)
        for item, name, types in self._typed_list(source, section, 1):
            source.name(section, item, "an object's name")
            earlier = self.objects.setdefault(name, types)
            if self.below(earlier).issuperset(types):
                self.objects[name] = types
            elif not self.below(types).issuperset(earlier):
                if any(self.below((kind,)) >= {*earlier, *types} for kind in kinds):
                    self.objects[name] = (*earlier, *types)
                    continue
                both = f"{show_types(earlier)} and {show_types(types)}"
                raise source.error(f"'{name}' is declared with two types, {both}", section, item)

    def _declare_predicates(self, source: Syntax, section: Node) -> None:
        for item in range(1, len(section)):
            self._declare_signature(source, section, item, self.predicates, "predicate")

    def _declare_functions(self, source: Syntax, section: Node) -> None:
        for item, part in enumerate(section[1:], 1):
            if part in ("-", "number", "-number"):
                continue
            if section[item - 1] == "-":
                cause = "object fluents are not supported: a function's type must be number"
                raise source.error(cause, section, item)
            self._declare_signature(source, section, item, self.functions, "function")

    def variables(self, source: Syntax, node: Node, first: int) -> Iterator[tuple[int, str, Types]]:
        for item, name, types in self._typed_list(source, node, first):
            source.name(node, item, "a variable such as ?x", prefix="?")
            yield item, name, types

    def _declare_signature(
        self, source: Syntax, section: Node, item: int, table: dict[str, list[Types]], what: str
    ) -> None:
        node = section[item]
        if isinstance(node, str):
            raise source.error(f"expected a {what} in brackets, such as ({node})", section, item)
        name = source.name(node, 0, f"a {what}'s name")
        if name in _KEYWORDS:
            raise source.error(f"'{name}' is a keyword and cannot name a {what}", node, 0)
        signature = [types for _, _, types in self.variables(source, node, 1)]
        if table.setdefault(name, signature) != signature:
            raise source.error(f"the {what} '{name}' is already declared differently", node, 0)

    def _typed_list(
        self, source: Syntax, node: Node, first: int, declares_types: bool = False
    ) -> Iterator[tuple[int, str, Types]]:
        """Each name's position, the name and its type. A dash may touch a word on either side."""
        waiting: list[tuple[int, str]] = []
        items = iter(range(first, len(node)))
        for item in items:
            word = node[item]
            if not isinstance(word, str):
                raise source.error("expected a name, not a list", node, item)
            if not word.startswith("-"):
                following = node[item + 1 : item + 2] if word.endswith("-") else ()
                typed = any(isinstance(part, list) or part in self.subtypes for part in following)
                waiting.append((item, word[:-1] if typed else word))
                if not typed:
                    continue
            if word == "-" or not word.startswith("-"):
                item = next(items, len(node))
            types = self._types(source, node, item, declares_types)
            yield from ((position, name, types) for position, name in waiting)
            waiting.clear()
        yield from ((position, name, ANY) for position, name in waiting)

    def _types(self, source: Syntax, node: Node, item: int, declares_types: bool) -> Types:
        if item == len(node):
            raise source.error("expected a type after '-'", node, item - 1)
        places = [(node, item)]
        if isinstance(either := node[item], list):
            if len(either) < 2 or either[0] != "either":
                raise source.error("expected a type, or (either type type ...)", either)
            places = [(either, member) for member in range(1, len(either))]
        types = []
        for parent, position in places:
            word = parent[position]
            name = word.removeprefix("-") if isinstance(word, str) else ""
            if not NAME.fullmatch(name):
                source.name(parent, position, "a type")
            if not declares_types and name not in self.subtypes:
                cause = f"the type '{name}' is not declared{did_you_mean(name, self.subtypes)}"
                raise source.error(cause, parent, position)
            types.append(name)
        return tuple(types)
