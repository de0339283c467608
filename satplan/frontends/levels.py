"""A copy of a problem's file that starts from another state. All else stays as it was typed."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import takewhile
from numbers import Real
from typing import TYPE_CHECKING, Any

from satplan.errors import InputError
from satplan.frontends.load import SourceText, load_problem
from satplan.frontends.model_file import decode
from satplan.frontends.pddl.syntax import domain_and_problem
from satplan.model.calls import join_call, split_call
from satplan.model.expressions import show_expression
from satplan.problem import Problem
from satplan.results import as_written
from satplan.results.words import number

if TYPE_CHECKING:
    from satplan.task import State

_SIGN = "A level written by satplan explore"
"""Only a file with this is replaced by another level."""
_SIGNED = re.compile(rf"\A[#;] {_SIGN}\.\n")


def starting_from(
    problem: Problem, sources: Sequence[Any], state: "State", suffix: str
) -> tuple[str, Problem]:
    """The new file's text, and the problem that is read from it. `suffix` is that of its name."""
    if not sources:
        raise InputError("a level is a copy of a file, and this problem was read from none")
    if problem.kind != "pddl":
        text = _model_file(problem, sources[0], state, suffix)
        return text, load_problem(SourceText("the level", text))
    domain, outline = domain_and_problem(sources, is_file=True)
    text = outline.source.replaced(outline.sections[":init"], _init(problem, state), outline.node)
    text = f"; {_SIGN}.\n{_SIGNED.sub('', text)}"
    files = [SourceText("the level", text), SourceText(domain.source.path, domain.source.text)]
    return text, load_problem(files[: 1 + (domain.source is not outline.source)])


def _init(problem: Problem, state: "State") -> str:
    model, task = problem.model, problem.task
    fluents = {name: fact in state for fact, name in enumerate(task.fact_names[: task.num_fluents])}
    written = (join_call([p, *row]) for p, rows in model.init.items() for row in sorted(rows))
    facts = [name for name, holds in fluents.items() if holds and name.startswith("(")]
    facts += (name for name in written if name not in fluents)
    values = {
        show_expression(fluent, {}): as_written(Fraction(value))
        for fluent, value in model.values.items()
    }
    for name, value in (values | problem.values_in(state)).items():
        if isinstance(value, Fraction):
            raise InputError(
                f"the level has {name} = {value}, which PDDL cannot write; try another --seed"
            )
        facts.append(f"(= {name} {number(value)})")
    return "\n    ".join(["(:init", *facts]) + ")"


def _model_file(problem: Problem, source: Any, state: "State", suffix: str) -> str:
    import msgspec
    import tomlkit

    data = dict(source) if isinstance(source, Mapping) else decode(source.text, source.path)
    if problem.kind == "blocks":
        facts = map(split_call, problem.describe_state(state))
        start: dict[str, Any] = {"initial": [f"{p}({', '.join(terms)})" for p, *terms in facts]}
    else:
        start = problem.start_at(state)
    was_toml = isinstance(source, SourceText) and not source.text.lstrip().startswith("{")
    data = msgspec.to_builtins(data, builtin_types=[Decimal], str_keys=True, enc_hook=_as_in_a_file)
    is_json = suffix == ".json" or (suffix != ".toml" and not was_toml)
    if is_json:
        data = {"name": "", **data} | {
            "name": f"{_SIGN} from {problem.name.removeprefix(f'{_SIGN} from ')}"
        }
    else:
        data = tomlkit.parse(source.text) if was_toml else tomlkit.item(_for_toml(data))
    if start["initial"] or "initial" in data:
        data["initial"] = _with_last_remarks(start["initial"], data.get("initial"))
    if "rows" in start:
        data["board"]["rows"] = (
            start["rows"] if is_json else tomlkit.item(start["rows"]).multiline(True)
        )
    if is_json:
        encoded = msgspec.json.Encoder(decimal_format="number").encode(data)
        return msgspec.json.format(encoded).decode() + "\n"
    return f"# {_SIGN}.\n{_SIGNED.sub('', tomlkit.dumps(data))}"


def _with_last_remarks(new: Any, old: Any) -> Any:
    """TOML's parser counts the comments above a table as the end of the one before."""
    import tomlkit

    if isinstance(old, tomlkit.items.Table):
        new = tomlkit.item(new)
        for _, remark in [*takewhile(lambda entry: entry[0] is None, old.value.body[::-1])][::-1]:
            new.add(remark)
    return new


def _as_in_a_file(value: Any) -> Any:
    """Of what only a dict can hold: a range, `bool`, an enum's class, or another kind of number."""
    if isinstance(value, range) and value.step == 1:
        return f"{value.start}..{value.stop - 1}"
    if isinstance(value, Real):
        return Decimal(str(value))
    return "bool" if value is bool else list(value)


def _for_toml(value: Any) -> Any:
    import tomlkit

    if isinstance(value, dict):
        return {key: _for_toml(each) for key, each in value.items() if each is not None}
    if isinstance(value, list | tuple):
        return [*map(_for_toml, value)]
    return tomlkit.value(number(value)) if isinstance(value, Decimal) else value
