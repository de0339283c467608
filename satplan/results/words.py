"""Numbers and bounds in words, for the sentences in results and for their renderers."""

from decimal import Decimal
from fractions import Fraction

from satplan.options import Query
from satplan.results import Attempt

_HOLDS = {"always": "always holds", "never": "never holds", "sometime": "holds at some point"}


def number(value: int | Decimal | Fraction) -> str:
    """Every digit, with no exponent. `str` refuses integers of over 4,300 digits."""
    if isinstance(value, Fraction):
        return f"{number(value.numerator)}/{number(value.denominator)}"
    return f"{Decimal(value):f}"


def plural(count: int | Decimal | Fraction, noun: str) -> str:
    """Such as `1 move` and `5 moves`."""
    return f"{number(count)} {noun}{'' if count == 1 else 's'}"


def action_noun(kind: str | None) -> str:
    """What a problem of this kind calls its actions."""
    return "move" if kind == "blocks" else "action"


def with_metric(metric: int | Decimal | Fraction | None) -> str:
    """Words that follow "plan" or its bounds, with a leading space."""
    return "" if metric is None else f" with a metric of {number(metric)}"


def in_steps(steps: int | None) -> str:
    """Words that follow "plan" or its bounds, with a leading space."""
    return "" if steps is None else f" in {plural(steps, 'parallel step')}"


def in_any_order(unordered: bool) -> str:
    """Words that follow "plan" or its bounds."""
    return ", leaving out reorderings" * unordered


def describe_bounds(query: Query, kind: str | None) -> str:
    """The bounds as words that follow "plan", with a leading space; empty if there are none."""
    noun = action_noun(kind)
    lengths = {"exactly": query.exactly, "at most": query.at_most}
    sizes = [f"{how} {plural(k, noun)}" for how, k in lengths.items() if k is not None]
    phrases = [f" of {' and '.join(sizes)}"] if sizes else []
    if query.max_cost is not None:
        phrases.append(f" costing at most {number(query.max_cost)}")
    if query.exact_cost is not None:
        phrases.append(f" costing exactly {number(query.exact_cost)}")
    if query.deadline is not None:
        phrases.append(f" that ends by {number(query.deadline)}")
    if query.require:
        phrases.append(f" with {' and '.join(query.require)}")
    if query.forbid:
        phrases.append(f" without {' or '.join(query.forbid)}")
    if query.conditions:
        said = (f"{text} {_HOLDS[kind]}" for kind, text in query.conditions)
        phrases.append(f" in which {' and '.join(said)}")
    if query.no_revisit:
        phrases.append(" without revisiting a state")
    return ",".join(phrases)


def describe_attempt(attempt: Attempt) -> str:
    asked = ", ".join(filter(None, (f"horizon {attempt.horizon}", attempt.encoding, attempt.bound)))
    answer = f"{attempt.answer} in {attempt.seconds:.3f} s" if attempt.finished else "working"
    return f"{asked}: {attempt.variables:,} variables, {attempt.clauses:,} clauses: {answer}"
