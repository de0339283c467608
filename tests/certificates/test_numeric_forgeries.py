"""For each test of closed sets and invariants with numbers, a forgery that it stops."""

from contextlib import nullcontext
from functools import cache

import numpy as np
import pytest

from satplan.rows import Rows
from satplan.verify.checker.audit import Rejected
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.numeric import members, parallel_steps, tables
from satplan.verify.checker.numeric.closed_set import NumericClosedSet
from satplan.verify.checker.numeric.induction import Induction
from satplan.verify.checker.numeric.parallel_steps import NumericSteps
from satplan.verify.checker.numeric.resources import require_resources
from tests.certificates.numeric_sets import check, closed, with_tables
from tests.support.random_numeric import task_of

TASK = task_of(
    "xyz",
    [
        ("(< (x) 5)", "(increase (x) 1)"),
        ("(> (x) 0)", "(decrease (x) 1)"),
        ("()", "(increase (y) (x))"),
        ("()", "(increase (z) 1)"),
    ],
    [0, 0, 0],
    "(and (= (x) 2) (>= (y) 1) (>= (z) 1))",
)
X, Y, Z = ([v.name for v in TASK.numbers.variables].index(f"({name})") for name in "xyz")
TRUE = Bounds(max_length=3)


def ints(*numbers):
    return np.array(numbers, np.int64)


@cache
def honest():
    """One table counts x up to 2, and the other z up to 1."""
    return closed(TASK, TRUE, with_tables(TASK, ([], [X]), ([], [Z])))


def changed(whole, path, value):
    name, _, rest = path.partition(".")
    old = getattr(whole, name)
    new = changed(old, rest, value) if rest else value(old) if callable(value) else value
    return whole._replace(**{name: new})


def first(number):
    return lambda old: ints(number, *old[1:])


def first_item(number):
    return lambda old: old.with_items(first(number)(old.items))


def only(variable, sign):
    return sign * (np.arange(3) == variable)


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        ("clock", 3, "kind of clock"),
        ("measure", 2, "does not have"),
        ("parents", first(1), "a parent"),
        ("actions", first(1), "does not apply"),
        ("covers", first(99), "covering state is out of range"),
        ("covers", ints(0), "stands for itself"),
        ("covers", lambda old: np.roll(old, 1), "stands for itself"),
        ("covers", lambda old: 0 * old, "no better off"),
        ("resources", ints(0), "do not pair up"),
        ("resources", only(Z, 2), "sign of a resource"),
        ("resources", only(X, -1), "undo the lead"),
        ("resources", only(Y, -1), "may be worse"),
        ("traps", Rows.of([[999]]), "literal of a trap"),
        ("traps", Rows.of([TASK.goal.tolist()]), "out of a trap"),
        ("traps", Rows.of([[]]), "out of a trap"),
        ("tables.fluents", Rows.of([[]]), "lacks a part"),
        ("tables.fluents", Rows.of([[50], []]), "fluent of a table"),
        ("tables.variables", first_item(3), "variable of a table"),
        ("tables.variables", first_item(Y), "lacks what an effect reads"),
        ("tables.parents", first_item(3), "a parent"),
        ("tables.actions", first_item(2), "describes a table's state"),
        ("tables.sums", 65, "number of sums"),
        ("tables.sums", 1, "wrong number of entries"),
        ("tables.entries", first(2**50), "entry of a table"),
        ("tables.entries", first(-2), "entry of a table"),
        ("tables.entries", first(-1), "more than its weight"),
        ("tables.entries", lambda old: 2 * old, "more than its weight"),
        ("tables.entries", lambda old: old + 1, "goal at a distance"),
        ("tables.entries", lambda old: 0 * old, "may leave"),
        ("invariants.polynomials.sizes", first(-1), "number of terms"),
        ("invariants.polynomials.coefficients", lambda old: [*old, 1], "terms do not pair up"),
        ("invariants.polynomials.monomials", first_item(3), "a variable is out"),
        (
            "invariants.polynomials.monomials",
            lambda old: Rows.of([[X] * 5, *old.lists()[1:]]),
            "degree",
        ),
        ("invariants.polynomials.coefficients", lambda old: [-c for c in old], "by induction"),
        ("invariants.moduli", [], "moduli do not pair up"),
        ("invariants.moduli", lambda old: [-1] * len(old), "negative"),
        ("invariants.moduli", lambda old: [2] * len(old), "by induction"),
        ("invariants.never", ints(-1), "literal of an invariant"),
        ("invariants.never", TASK.goal, "by induction"),
    ],
)
def test_a_changed_part(path, value, reason):
    check(TASK, TRUE, honest())
    with pytest.raises(Rejected, match=reason):
        check(TASK, TRUE, changed(honest(), path, value))


@pytest.mark.parametrize(
    ("module", "name", "value", "reason"),
    [
        (members, "MAX_WORDS", 12, "states are over the limit"),
        (tables, "MAX_TABLES", 1, "too many tables"),
        (tables, "MAX_TRANSITIONS", 9, "a table has too many transitions"),
        (tables, "MAX_TRANSITIONS", 11, "the tables have too many transitions"),
        (tables, "MAX_CHARGES", 1, "too many charges"),
    ],
)
def test_a_limit_of_size(module, name, value, reason, monkeypatch):
    proof = honest()
    monkeypatch.setattr(module, name, value)
    with pytest.raises(Rejected, match=reason):
        check(TASK, TRUE, proof)


def test_tables_that_are_too_large_together_are_never_built(monkeypatch):
    proof = honest()
    monkeypatch.setattr(tables, "MAX_WORDS", 8)
    monkeypatch.delattr(tables, "graph_of")
    with pytest.raises(Rejected, match="tables are over the limit"):
        check(TASK, TRUE, proof)


@pytest.mark.parametrize(
    ("effect", "is_resource"),
    [
        ("(when (>= (x) 2) (increase (y) 1))", True),
        ("(when (<= (x) 2) (increase (y) 1))", False),
        ("(when (>= (x) 2) (decrease (y) 1))", False),
        ("(when (>= (x) 2) (increase (y) (- (x) 5)))", False),
        ("(when (>= (x) 2) (increase (y) (+ (z) 1)))", False),
        ("(when (>= (x) 2) (increase (y) (/ 1 (z))))", False),
        ("(when (>= (x) 2) (increase (z) 1))", False),
    ],
)
def test_only_a_sure_gain_may_hang_on_a_resource(effect, is_resource):
    others = [("()", f"({change} ({v}) 1)") for change in ("increase", "decrease") for v in "xyz"]
    task = task_of(
        "xyz", [("()", effect), *others], [0, 0, 1], "(and (>= (+ (x) (y)) 9) (= (z) 3))"
    )
    signs = ints(*(variable.name != "(z)" for variable in task.numbers.variables))
    with nullcontext() if is_resource else pytest.raises(Rejected, match="may be worse"):
        require_resources(task, signs, True)


def chain(length, variables):
    nodes = np.arange(length + 1)
    return NumericClosedSet(0, 0, nodes[:-1], 0 * nodes[1:], nodes, ints(*[0] * variables))


def test_a_set_with_a_goal():
    task = task_of("x", [("(< (x) 2)", "(increase (x) 1)")], [0], "(= (x) 2)")
    with pytest.raises(Rejected, match="is a goal"):
        check(task, Bounds(), chain(2, 1))


def test_a_number_that_would_fill_the_memory():
    task = task_of("x", [("()", "(scale-up (x) (x))")], [2], "(= (x) 8)")
    with pytest.raises(Rejected, match="limit of its size"):
        check(task, Bounds(), chain(60, 1))


def test_a_number_that_would_wrap_round_to_the_start():
    task = task_of("x", [("()", f"(assign (x) (+ (* {2**32} (x)) 1))")], [1], f"(> (x) {2**99})")
    for length in range(4):  # in 64 bits, the second state is its own successor
        with pytest.raises(Rejected, match="may leave"):
            check(task, Bounds(), chain(length, 1))


def test_true_invariants_that_allow_the_goal():
    with pytest.raises(Rejected, match="allow the goal"):
        check(TASK, Bounds(), Induction(honest().invariants))


def test_steps(monkeypatch):
    with pytest.raises(Rejected, match="no bound on its steps"):
        check(TASK, TRUE, NumericSteps(honest()))
    monkeypatch.setattr(parallel_steps, "MAX_ACTIONS", 3)
    with pytest.raises(Rejected, match="too many actions"):
        check(TASK, Bounds(max_steps=1), NumericSteps(honest()))
