"""Blocks-world states as towers."""

from collections.abc import Iterable
from itertools import count, zip_longest

from satplan.model.calls import split_call
from satplan.render.text import WIDTH

MAX_DRAWN_HEIGHT = 20


def towers(state: Iterable[str]) -> list[list[str]]:
    """The towers that the `on` facts describe, each from the table up, ordered by their bases."""
    bases, above = [], {}
    for fact in state:
        match split_call(fact):
            case ["on", block, "table"]:
                bases.append(block)
            case ["on", block, support]:
                above[support] = block
    stacks = [[base] for base in sorted(bases)]
    for stack in stacks:
        while stack[-1] in above:
            stack.append(above.pop(stack[-1]))
    return stacks


def places(start: list[list[str]], plan: Iterable[str]) -> list[dict[str, tuple[int, int]]]:
    """The column and level of every block at the start, then of the block that each move takes."""
    now = {
        block: (column, level)
        for column, stack in enumerate(start)
        for level, block in enumerate(stack)
    }
    frames = [dict(now)]
    for move in plan:
        _, block, _, target = split_call(move)
        if target == "table":
            taken = {column for column, _ in now.values()}
            now[block] = next(column for column in count() if column not in taken), 0
        else:
            now[block] = now[target][0], now[target][1] + 1
        frames.append({block: now[block]})
    return frames


def draw_change(start: list[list[str]], end: list[list[str]]) -> list[str]:
    """Two states side by side; or, if they would not fit a screen, the last as a list."""
    left, right = _draw(start, "start"), _draw(end, "end")
    gap = len(left[0]) + 6
    if gap + len(right[0]) > WIDTH - 2 or max(len(left), len(right)) > MAX_DRAWN_HEIGHT + 2:
        return ["Final towers, from the table up:", *(f"  {' '.join(stack)}" for stack in end)]
    rows = [
        f"  {one:{gap}}{other}".rstrip() for one, other in zip_longest(left, right, fillvalue="")
    ]
    return rows[::-1]


def _draw(stacks: list[list[str]], caption: str) -> list[str]:
    """Rows of one width, from the caption up."""
    size = max((len(block) for stack in stacks for block in stack), default=0)
    rows = [
        " ".join(f"[{block:^{size}}]" if block else " " * (size + 2) for block in level)
        for level in zip_longest(*stacks)
    ]
    width = max(len(row) + 2 for row in [*rows, caption[2:]])
    return [row.center(width) for row in [caption, "=" * width, *rows]]
