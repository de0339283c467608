"""Reading and checking a blocks model file."""

from pathlib import Path
from typing import Any, Literal

import msgspec

from satplan.errors import InputError, did_you_mean
from satplan.frontends.blocks.problem import TABLE, BlocksProblem, Fact
from satplan.frontends.model_file import convert, error_at
from satplan.model.calls import split_call
from satplan.model.problem import Problem


class BlocksFile(msgspec.Struct, forbid_unknown_fields=True):
    """A blocks world. Facts are written `on(a, b)`, `on(a, table)` or `clear(a)`."""

    kind: Literal["blocks"]
    initial: list[str]
    goal: list[str]
    name: str | None = None
    schema: str | None = msgspec.field(default=None, name="$schema")


def read(data: dict[str, Any], path: str, text: str) -> Problem:
    model = convert(data, BlocksFile, path, text)

    def error(cause: str, key: str, written: str) -> InputError:
        return error_at(cause if text else f"{key}: {cause}", path, text, [key, written])

    def facts(key: str, entries: list[str]) -> dict[Fact, str]:
        parsed = {}
        for written in entries:
            fact = tuple(split_call(written.lower()))
            if fault := _fault_in_fact(fact):
                raise error(f"'{written}' {fault}", key, written)
            parsed[fact] = written
        return parsed

    initial, goal = facts("initial", model.initial), facts("goal", model.goal)
    if fault := _fault_in_towers(list(initial)):
        raise error(fault[0], "initial", initial[fault[1]])
    supports = {fact[1]: fact[2] for fact in initial if fact[0] == "on"}
    for fact, written in goal.items():
        for block in fact[1:]:
            if block != TABLE and block not in supports:
                nearest = did_you_mean(block, [*supports, TABLE])
                raise error(f"the start has no block '{block}'{nearest}", "goal", written)
    return BlocksProblem(model.name or Path(path).stem, supports, list(goal))


def _fault_in_fact(fact: Fact) -> str | None:
    if (fact[:1], len(fact)) not in ((("on",), 3), (("clear",), 2)):
        return "is not a fact; write on(a, b), on(a, table) or clear(a)"
    if not all(word.replace("-", "a").replace("_", "a").isalnum() for word in fact):
        return "has a name that is not made of letters, digits, '-' and '_'"
    if fact[1] == TABLE:
        return "treats the table as a block"
    return "puts a block on itself" if fact[2:] == fact[1:2] else None


def _fault_in_towers(facts: list[Fact]) -> tuple[str, Fact] | None:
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
