"""Reading and checking a blocks model file, and the model that it stands for."""

from pathlib import Path
from typing import Any, Literal

import msgspec

from satplan.errors import InputError, did_you_mean
from satplan.frontends.model_file import convert, error_at
from satplan.model.calls import Notation, join_call, split_call
from satplan.model.expressions import TRUE, Atom, Formula, Junction
from satplan.model.schemas import Effect, Model, Schema
from satplan.problem import Problem

TABLE = "table"

_Words = tuple[str, ...]
"""`("on", block, support)` or `("clear", block)`."""


def _atoms(text: str, positive: bool = True) -> list[Atom]:
    return [Atom(name, tuple(terms), positive) for name, *terms in map(str.split, text.split(","))]


_NEEDS = _atoms("on ?block ?from, clear ?block, clear ?to")
_DIFFER = _atoms("= ?block ?from, = ?block ?to, = ?from ?to", False)
_SETS = _atoms("on ?block ?to, clear ?from") + _atoms("on ?block ?from, clear ?to", False)
_MOVE = Schema(
    "move",
    {"?block": ("block",), "?from": ("place",), "?to": ("place",)},
    Junction(True, (*_NEEDS, *_DIFFER)),
    [Effect({}, TRUE, _SETS, [])],
)
_VOCABULARY = """(define (domain blocks) (:types block - place)
    (:predicates (on ?block - block ?support - place) (clear ?place - place)))"""


class BlocksFile(msgspec.Struct, forbid_unknown_fields=True):
    """A blocks world. Facts are written `on(a, b)`, `on(a, table)` or `clear(a)`."""

    kind: Literal["blocks"]
    initial: list[str]
    goal: list[str]
    name: str | None = None
    schema: str | None = msgspec.field(default=None, name="$schema")


class BlocksNotation(Notation):
    kind, unlisted = "blocks", ("(clear ",)

    def __init__(self, places: dict[str, None]) -> None:
        self._places = places

    def fault(self, words: list[str]) -> str | None:
        name, *places = words
        if name != "move":
            return f"unknown action '{name}'; the only one is move(Block, From, To)"
        if len(places) != 3:
            return f"move(Block, From, To) takes 3 arguments, not {len(places)}"
        for place in places:
            if place not in self._places:
                return f"unknown block '{place}'{did_you_mean(place, self._places)}"
        if places[0] == TABLE:
            return f"{join_call(words)} is no move: the table stays where it is"
        if len(set(places)) < 3:
            return f"{join_call(words)} is no move: block, source and target must all differ"
        return None

    def describe(self, fact: str, is_true: bool) -> str:
        predicate, block, *rest = split_call(fact)
        if predicate == "clear":
            return f"{'nothing' if is_true else 'something'} is on {block}"
        support = "the table" if rest[0] == TABLE else rest[0]
        return f"{block} is {'on' if is_true else 'not on'} {support}"


def read(data: dict[str, Any], path: str, text: str) -> Problem:
    file = convert(data, BlocksFile, path, text)

    def error(cause: str, key: str, written: str) -> InputError:
        return error_at(cause if text else f"{key}: {cause}", path, text, [key, written])

    def facts(key: str, entries: list[str]) -> dict[_Words, str]:
        parsed = {}
        for written in entries:
            fact = tuple(split_call(written.lower()))
            if fault := _fault_in_fact(fact):
                raise error(f"'{written}' {fault}", key, written)
            parsed[fact] = written
        return parsed

    initial, goal = facts("initial", file.initial), facts("goal", file.goal)
    if fault := _fault_in_towers(list(initial)):
        raise error(fault[0], "initial", initial[fault[1]])
    supports = {fact[1]: fact[2] for fact in initial if fact[0] == "on"}
    for fact, written in goal.items():
        for block in fact[1:]:
            if block != TABLE and block not in supports:
                nearest = did_you_mean(block, [*supports, TABLE])
                raise error(f"the start has no block '{block}'{nearest}", "goal", written)
    blocks = dict.fromkeys(sorted(supports))
    places = {TABLE: None} | blocks  # ties go to early actions, and the table never blocks a goal
    clear = blocks.keys() - supports.values() | {TABLE}
    model = Model(
        file.name or Path(path).stem,
        {"move": _MOVE},
        Junction(True, tuple(Atom(fact[0], fact[1:]) for fact in goal)),
        objects=list(places),
        members={("block",): blocks, ("place",): places},
        arities={"on": 2, "clear": 1},
        init={"on": set(supports.items()), "clear": {(place,) for place in clear}},
        timeless={("clear", (TABLE,))},
        is_pruned=False,
        path=path,
    )
    return Problem(model, BlocksNotation(places), _read_condition)


def _read_condition(text: str, model: Model) -> Formula:
    from satplan.frontends.pddl.constraints import read_condition

    objects = f"{' '.join(model.members['block',])} - block {TABLE} - place"
    problem = f"(define (problem blocks) (:objects {objects}))"
    return read_condition([("blocks", _VOCABULARY + problem)], text, model)


def _fault_in_fact(fact: _Words) -> str | None:
    if (fact[:1], len(fact)) not in ((("on",), 3), (("clear",), 2)):
        return "is not a fact; write on(a, b), on(a, table) or clear(a)"
    if not all(word.replace("-", "a").replace("_", "a").isalnum() for word in fact):
        return "has a name that is not made of letters, digits, '-' and '_'"
    if fact[1] == TABLE:
        return "treats the table as a block"
    return "puts a block on itself" if fact[2:] == fact[1:2] else None


def _fault_in_towers(facts: list[_Words]) -> tuple[str, _Words] | None:
    """Why the facts are not a set of towers, and the fact that shows it."""
    below: dict[str, str] = {}
    above: dict[str, str] = {}
    for fact in facts:
        if fact[0] == "on":
            _, block, support = fact
            if block in below:
                return f"{block} is on both {below[block]} and {support}", fact
            if support in above:
                return f"two blocks, {above[support]} and {block}, are on {support}", fact
            below[block] = support
            if support != TABLE:
                above[support] = block
    for fact in facts:
        if fact[-1] != TABLE and fact[-1] not in below:
            nearest = did_you_mean(fact[-1], [TABLE, *below.keys() - {fact[1]}])
            return f"{fact[-1]} has no support: say what it is on{nearest}", fact
        if fact[0] == "clear" and fact[1] in above:
            return f"{fact[1]} is not clear: {above[fact[1]]} is on it", fact
    standing = [block for block, support in below.items() if support == TABLE]
    for block in standing:
        if block in above:
            standing.append(above[block])
    if floating := sorted(below.keys() - standing):
        cause = f"the blocks {', '.join(floating[:10])} form a cycle that never reaches the table"
        return cause, ("on", floating[0], below[floating[0]])
    return None
