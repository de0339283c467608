import random
from itertools import product

import pytest

from satplan.grounding.datalog import least_model
from satplan.model.expressions import Atom

OBJECTS, VARIABLES = ["a", "b", "c"], ["?w", "?x", "?y", "?z"]
STATIC, DERIVED = {"s0": 0, "s1": 1, "t1": 1, "s2": 2}, {"d0": 0, "d1": 1, "d2": 2, "d3": 3}


def random_program(rng):
    def atom(arities, terms, positive=True):
        name = rng.choice(list(arities))
        return Atom(name, tuple(rng.choices(terms, k=arities[name])), positive)

    rules = []
    for _ in range(6):
        body = [atom(STATIC | DERIVED, 3 * VARIABLES + OBJECTS) for _ in range(rng.randrange(5))]
        terms = 3 * sorted({term for each in body for term in each.terms}) + OBJECTS
        body += [atom(STATIC, terms, False) for _ in range(rng.randrange(3))]
        rules.append(([atom(DERIVED, terms) for _ in range(rng.randint(1, 3))], body))
    facts = {
        name: {row for row in product(OBJECTS, repeat=arity) if rng.random() < chance}
        for arities, chance in ((STATIC, 0.5), (DERIVED, 0.15))
        for name, arity in arities.items()
    }
    return rules, facts


def naive_model(rules, facts):
    known, size = {(name, row) for name, rows in facts.items() for row in rows}, -1
    while size < (size := len(known)):
        for values, (heads, body) in product(product(OBJECTS, repeat=4), rules):
            value = dict(zip(VARIABLES, values, strict=True))
            ground = [(a.predicate, tuple(value.get(t, t) for t in a.terms)) for a in body + heads]
            if all((fact in known) == a.positive for a, fact in zip(body, ground, strict=False)):
                known.update(ground[len(body) :])
    return known


def test_the_model_is_the_least_one():
    derived = 0
    for seed in range(150):
        rules, facts = random_program(random.Random(seed))
        expected, given = naive_model(rules, facts), sum(map(len, facts.values()))
        found = least_model(rules, facts, len(OBJECTS), 1000)
        assert {(name, row) for name, rows in found.items() for row in rows} == expected
        assert sum(map(len, facts.values())) == given
        derived += len(expected) - given
    assert derived > 500


def test_only_what_is_derived_counts_against_the_limit():
    facts = {"p": {(str(i), str(j)) for i in range(30) for j in range(30)}}
    path = [Atom("p", (f"?{i}", f"?{i + 1}")) for i in range(8)]
    ends = least_model([([Atom("q", ("?0", "?8"))], path)], facts, 30, 1000)
    assert len(ends["q"]) == 900
    with pytest.raises(OverflowError):
        least_model([([Atom("q", ("?0", "?4", "?8"))], path)], facts, 30, 1000)
