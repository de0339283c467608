"""Sentences and paragraphs, as lists of lines."""

from satplan.render.text import plural


def sentence(message: str | None) -> list[str]:
    """A message with its capital and its full stop; no line if there is none."""
    return [f"{message[0].upper()}{message[1:].rstrip('.')}."] if message else []


def paragraphs(*blocks: list[str]) -> list[str]:
    """The blocks that are not empty, with a blank line between each two."""
    return [line for lines in blocks if lines for line in ["", *lines]][1:]


def in_steps(steps: int | None) -> str:
    """Words that follow "plan" or its bounds, with a leading space."""
    return "" if steps is None else f" in {plural(steps, 'parallel step')}"
