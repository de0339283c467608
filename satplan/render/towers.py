"""Blocks-world states as towers."""

from collections.abc import Iterable
from itertools import zip_longest

from satplan.render.text import WIDTH

MAX_DRAWN_HEIGHT = 20


def towers(state: Iterable[str]) -> list[list[str]]:
    """The towers that the `on` facts describe, each from the table up, ordered by their bases."""
    bases, above = [], {}
    for fact in state:
        match fact.replace("(", " ").replace(")", " ").replace(",", " ").split():
            case ["on", block, "table"]:
                bases.append(block)
            case ["on", block, support]:
                above[support] = block
    stacks = [[base] for base in sorted(bases)]
    for stack in stacks:
        while stack[-1] in above:
            stack.append(above.pop(stack[-1]))
    return stacks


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
