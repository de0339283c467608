"""The brackets that models put around a plan and its steps, for want of a standard.

`(define (plan p) (:domain d) (:steps (:action go :parameters (a b))))` holds the step `(go a b)`.
"""

import re
from collections.abc import Container

Expression = list["str | Expression"]
"""What is between two brackets, with its spaces and comments."""

_LIST = r":?(?:\w++-)?(?:plan|solution|sequence|steps|actions)(?![\w-])"
_STEP = r":?(?:action|step)(?![\w-])"
OPENING = rf"\((?=(?:define|{_LIST})[\ \w:-]*+[\n(;)]|(?=:){_STEP}|{_STEP}[\ \d:]*+\(|\s*+[(;])"
_TOKEN = re.compile(r";.*+|[()]|[^();]++")
_IS_STEP = re.compile(rf"(?i)\s*+{_STEP}(?:\s++\d++:?)?|\d++[:.]?(?=\s*+$)")
_IS_LIST = re.compile(rf"(?i)(?:define|{_LIST})(?: [\w-]++(?=\s*+$| *+\n))?|(?=\s*+$)")
_NEXT_STEP = re.compile(rf"(?i)(?:\s|;.*+)*+(?=\({_STEP})")
_IS_HEADER = re.compile(rf"(?i)(?!{_LIST}|{_STEP})(?::\w|(?:domain|problem)\s)")
_MAX_DEPTH = 20


def unwrap(text: str, start: int, is_whole: bool, verbs: Container[str]) -> tuple[str, int]:
    """The steps in the bracket at `start`, each on its old line, and where the bracket ends.

    If the text `is_whole`, as a closed fence is, missing brackets at its end are a slip and no
    sign that it was cut short. A `ValueError` says that the brackets do not match.
    """
    expression, end = _parse(text, start, is_whole)
    if _IS_STEP.match(_head(expression)):  # no bracket is around the list
        steps = [_flat(expression, verbs)]
        while gap := _NEXT_STEP.match(text, end):
            expression, end = _parse(text, gap.end(), is_whole)
            steps += [gap[0], _flat(expression, verbs)]
        return "".join(steps), end
    flat = _flat(expression, verbs)
    is_echo = _head(expression).lower().startswith("define") and not flat.strip()
    return text[start:end] if is_echo else flat, end


def _parse(text: str, start: int, is_whole: bool) -> tuple[Expression, int]:
    opened: list[Expression] = []
    for token in _TOKEN.finditer(text, start):
        if token[0] == "(":
            if len(opened) == _MAX_DEPTH:
                raise ValueError
            opened.append([])
        elif token[0] != ")":
            opened[-1].append(token[0])
        elif len(opened) == 1:
            return opened[0], token.end()
        else:
            opened[-2].append(opened.pop())
    if not (is_whole and text.rstrip().endswith(")")):
        raise ValueError
    while len(opened) > 1:
        opened[-2].append(opened.pop())
    return opened[0], len(text)


def _flat(expression: Expression, verbs: Container[str]) -> str:
    head, written = _head(expression), _written(expression)
    rest, breaks = expression[bool(head) :], "\n" * written.count("\n")
    words = head.lower().split()
    inner = [each for each in rest if isinstance(each, list)]
    if words and words[0] in verbs and not inner:
        return written
    if _IS_HEADER.match(head) or (words[:1] == ["define"] and _is_domain(inner)):
        return breaks
    if step := _IS_STEP.match(head):
        name, has_parameters, after = head[step.end() :].partition(":parameters")
        if has_parameters and inner and not after.strip() and "?" not in _head(inner[0]):
            return f"({' '.join([*name.split(), *_head(inner[0]).split()])}){breaks}"
        if not inner:
            return f"({' '.join(name.split())}){breaks}" if name.strip() else written
        return written if name.strip() else _joined([name, *rest], verbs)
    if opening := _IS_LIST.match(head):
        return _joined([head[opening.end() :], *rest], verbs)
    return written


def _joined(parts: Expression, verbs: Container[str]) -> str:
    """Without keywords that only name what follows, such as `:steps`."""
    return "".join(
        _flat(each, verbs)
        if isinstance(each, list)
        else re.sub(rf"(?i)(?<!\S)(?=:)(?:{_LIST}|:(?:name|domain|problem) [\w-]++)", "", each)
        for each in parts
    )


def _is_domain(sections: list[Expression]) -> bool:
    return bool(sections) and _head(sections[0]).lower().startswith("domain")


def _head(expression: Expression) -> str:
    first = expression[0] if expression else ""
    return first if isinstance(first, str) and not first.startswith(";") else ""


def _written(expression: Expression) -> str:
    return f"({''.join(p if isinstance(p, str) else _written(p) for p in expression)})"
