"""Sentences and paragraphs, as lists of lines."""


def sentence(message: str | None) -> list[str]:
    """A message with its capital and its full stop; no line if there is none."""
    return [f"{message[0].upper()}{message[1:].rstrip('.')}."] if message else []


def paragraphs(*blocks: list[str]) -> list[str]:
    """The blocks that are not empty, with a blank line between each two."""
    return [line for lines in blocks if lines for line in ["", *lines]][1:]
