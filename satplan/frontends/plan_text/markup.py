"""From text to lines: fences, tags, wrappers, planners' logs, tables and JSON."""

import json
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import count

from satplan.frontends.plan_text import cues, lisp
from satplan.frontends.plan_text.lines import LineReader
from satplan.frontends.plan_text.parts import Line, key
from satplan.frontends.plan_text.vocabulary import Vocabulary
from satplan.frontends.written_plan import TimedSteps, WrittenPlan
from satplan.model.calls import join_call, split_call

CUT_SHORT = "the plan seems to be cut short"

_LOG = re.compile(
    r"(?m)ff: found legal plan as follows|The empty plan solves it"  # FF, Metric-FF
    r"|Solution found!\n.*Actual search time:.*"  # Fast Downward
    r"|Time: \(ACTION\) \[action Duration; action Cost\]"  # LPG
    r"|;;;; Solution Found|^; Plan found with metric.*"  # POPF and OPTIC
    r"|^PLAN FOUND: \d++ steps"  # Madagascar
    r"|^(?:Found Plan:|Problem Solved)(?=\n\d++\.\d++:)"  # ENHSP
    r"|^(Found new plan|Rescheduled Plan):$(?=\n\d++\.\d++:)"  # TFD
)
_LOG_END = re.compile(
    r"(?im)(?=\n\n *+(?!step)[^\s\d(]|^(\[t=.*\] )?plan[ -](length|cost):|^\d++ actions |\Z)"
)
_TFD_END = re.compile(r"(?=\n\D)|\Z")
_OPENING = re.compile(
    r"""(?imx) (?=[`~<\[({\w\ ]) (?:
      (?P<fence>(?:```++|^\ *+~~~++)(?:[\w+-]++$)?)
    | (?<!`)<(?P<tag>(?:final.?)?(?:answer|plan)|solution|actions|output|pddl)>(?!\ (?:tags?|and)\b)
    | (?P<end>\[(?:(?:pddl\ |query\ )?plan[\ _]end|end[\ _](?:of\ )?plan|/plan)\])
    | (?P<start>\[(?:pddl\ |query\ )?plan\](?!\ (?:tags?|and)\b))
    | ^\ *+(?P<json>(?=\{\s*+"|\[\s*+(?:["{]|\[\s*+")))
    | ^\ *+(?P<lisp>LISP)
    | ^\ *+\w*plan\((?:[\w-]++,)? (?P<prolog>\s*+\[[^\[\]]*+\]\s*+) \)
    )""".replace("LISP", lisp.OPENING)
)
_MAY_ENCLOSE = re.compile(rf"[`~<\[{{]|{lisp.OPENING}", re.I)
_FENCE = re.compile(r"```++|~~~++")
_MAX_DEPTH = 3
_ARGUMENTS = ("args", "arguments", "parameters", "params", "objects")
_REMARK_COLUMN = re.compile(
    r"(?i)state|result|effect|condition|note|comment|expla|reason|descri|why|purpose|cost|after"
)


class Scanner:
    def __init__(self, names: Vocabulary, timed: TimedSteps | None) -> None:
        self._names, self._reader = names, LineReader(names)
        self._timed, self._blocks = timed, count()

    def lines(self, text: str) -> Iterator[Line]:
        """Of a planner's log, only the plans are kept."""
        position, number = 0, 1
        while log := _LOG.search(text, position):
            end = (_TFD_END if log[1] else _LOG_END).search(text, log.end())
            assert end  # at the latest where the text ends
            number += text.count("\n", position, log.end())
            yield from self._enclosed(text[log.end() : end.start()], number, 0, cues.Cue.FINAL)
            position, number = end.end(), number + text.count("\n", log.end(), end.end())
        if not position:
            yield from self._scan(text, 1, _MAX_DEPTH)

    def _scan(self, text: str, number: int, depth: int) -> Iterator[Line]:
        position, is_open = 0, True  # the prompt may have opened [PLAN]
        while depth and _MAY_ENCLOSE.search(text, position):
            if not (opening := _OPENING.search(text, position)):
                break
            before, kind = text[position : opening.start()], opening.lastgroup or ""
            if kind == "end" and is_open and not before.strip():
                yield Line(number, "", "[]", next(self._blocks))
            yield from self._plain(before, number)
            number += before.count("\n")
            position, is_open = opening.end(), kind == "start"
            if kind == "start":
                yield self._mark(number, cues.Cue.FINAL)
            elif kind == "json":
                line, position = self._json(text, position, number)
                yield line
            elif kind == "prolog":
                yield from self._enclosed(opening[kind], number, 0)
            elif kind == "lisp":
                is_whole, verbs = depth < _MAX_DEPTH, self._names.verbs
                try:
                    inner, position = lisp.unwrap(text, position - 1, is_whole, verbs)
                except ValueError:
                    yield self._unclosed(number, "a bracket")
                    return
                yield from self._enclosed(inner, number, 0)
            elif opening[0] == "```" and before.rstrip().endswith(")") and position == len(text):
                break  # the prompt may have opened the fence
            elif kind != "end":
                tag = opening["tag"]
                ending = re.compile(f"</{re.escape(tag)}>", re.I) if tag else _FENCE
                if not (closing := ending.search(text, position)):
                    yield self._unclosed(number, opening[0])
                    return
                inner, position = text[position : closing.start()], closing.end()
                yield from self._enclosed(inner, number, depth - 1, cues.Cue.FINAL if tag else None)
            number += text.count("\n", opening.start(), position)
        yield from self._plain(text[position:], number)

    def _enclosed(
        self, text: str, number: int, depth: int, cue: cues.Cue | None = None
    ) -> Iterator[Line]:
        if cue:
            yield self._mark(number, cue)
        lines = list(self._scan(text, number, depth))
        if not lines and cues.says_no_plan(text):  # in a comment
            lines = [Line(number, text, text, next(self._blocks))]
        yield from lines or [Line(number, "", "[]", next(self._blocks))]

    def _unclosed(self, number: int, what: str) -> Line:
        fault = f"{CUT_SHORT}: {what} is not closed"
        return Line(number, "", "", -1, cue=cues.Cue.FINAL, fault=fault)

    def _mark(self, number: int, cue: cues.Cue) -> Line:
        return Line(number, "", "", next(self._blocks), is_heading=True, cue=cue)

    def _plain(self, text: str, first: int) -> Iterator[Line]:
        block, rows = next(self._blocks), text.split("\n")
        header: list[str] = []
        for at, written in enumerate(rows):
            if "|" in written and at + 1 < len(rows) and _is_rule(rows[at + 1]):
                header = _cells(written)
            elif "|" not in written or not (header or written.lstrip().startswith("|")):
                header = []
                yield from self._reader.read(first + at, written, block) if written else ()
            elif not _is_rule(written):
                for line in self._reader.read(first + at, _row_as_step(written, header), block):
                    line.written = written
                    yield line

    def _json(self, text: str, start: int, number: int) -> tuple[Line, int]:
        """One line that stands for the JSON, and where that ends."""
        line, end = Line(number, "", "", next(self._blocks)), len(text)
        decoder = json.JSONDecoder(parse_float=Decimal if self._timed else None)
        try:
            data, end = decoder.raw_decode(text, start)
            line.whole = self._of_json(data)
        except json.JSONDecodeError as error:
            line.number += text.count("\n", start, error.pos)
            line.fault = f"not valid JSON: {error.msg}"
        except RecursionError:
            line.fault = "the JSON is too deeply nested"
        except ValueError as error:
            line.fault = str(error)
        return line, end

    def _of_json(self, data: object) -> WrittenPlan:
        if isinstance(data, dict):
            names = ["schedule"] * bool(self._timed) + ["plan", "actions", "steps", "answer"]
            plan = next((data[name] for name in names if data.get(name) is not None), None)
            words = [plan, *(data.get(name) for name in ("status", "result", "answer"))]
            says_so = any(isinstance(each, str) and cues.says_no_plan(each) for each in words)
            is_bounded = data.get("status") == "no_plan" and "query" in data  # ours, within bounds
            if not is_bounded and (says_so or data.get("solvable") is False):
                if isinstance(plan, list) and plan:
                    raise ValueError("the JSON gives a plan, and says that there is none")
                return WrittenPlan([], says_no_plan=True)
            data = plan.strip().splitlines() if isinstance(plan, str) else plan
        if not isinstance(data, list):
            raise ValueError("the JSON has no list of actions under 'plan'")
        return self.listed(data)

    def listed(self, items: Sequence[object]) -> WrittenPlan:
        """A `ValueError` says what is wrong with an item."""
        if self._timed:
            return WrittenPlan.timed(list(map(self._timed.of_item, items)))
        names, actions = self._names, []
        for step, text in enumerate(map(self._item_as_text, items), 1):
            is_one = key(text) and not re.search(r"\)[^\w)]*+\w|\n.", text)
            if names.phrases and (meant := names.phrases.actions(text)):
                actions += meant
            elif key(text) in names.arities or (is_one and names.kind(text) == "action"):
                actions.append(join_call(split_call(text)))
            else:
                raise ValueError(f"step {step} must be one action, such as '(move e d table)'")
        return WrittenPlan(actions)

    def _item_as_text(self, item: object) -> str:
        """Empty if it is no action, or if its arguments have names and so no known order."""
        if isinstance(item, dict):
            name = next((item[k] for k in ("action", "name", "operator") if k in item), None)
            arguments = next((item[k] for k in _ARGUMENTS if k in item), None)
            if arguments is None and not self._names.arities.get(key(str(name))):
                arguments = []
            item = [name, *arguments] if isinstance(arguments, list) else None
        if isinstance(item, list) and all(type(each) in (str, int) for each in item):
            return " ".join(map(str, item))
        return item if isinstance(item, str) else ""


def _cells(row: str) -> list[str]:
    return [cell.strip(" *`") for cell in row.strip().strip("|").split("|")]


def _is_rule(row: str) -> bool:
    return "|" in row and "-" in row and not row.strip("|-: ")


def _row_as_step(row: str, header: list[str]) -> str:
    """A table's row as an item of a list, without the columns of remarks."""
    cells = _cells(row)
    number = re.fullmatch(r"(?i)(?:step )?(\d{1,9})\.?", cells[0])
    columns = list(zip(header or [""] * len(cells), cells, strict=False))[bool(number) :]
    columns = [(name, cell) for name, cell in columns if cell.strip("-\u2013\u2014 ")]
    kept = [(name, cell) for name, cell in columns if not _REMARK_COLUMN.search(name)]
    if calls := [cell for _, cell in kept if cell.endswith(")")]:
        text = calls[0]
    elif len(kept) > 3 and not all(re.search(r"\d", name) for name, _ in kept[1:]):
        text = " | ".join(cell for _, cell in kept)  # the order of the arguments is unknown
    else:
        text = " ".join(cell for _, cell in kept).replace(", ", " " if kept[1:] else ", ")
    if number and not int(number[1]) and (not text or re.match(r"(?i)\W*+(init|start)", text)):
        return ""
    return f"{number[1]}. {text}" if number else f"- {text}"
