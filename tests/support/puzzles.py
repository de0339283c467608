"""Classic puzzles, modelled the obvious way, and random tasks of toggles and permutations."""

import random
from itertools import product

from satplan.task import literal
from tests.support.random_tasks import make_task


def lights_out(size, lit):
    cells = list(product(range(size), repeat=2))
    name = "c{0[0]}-{0[1]}".format
    near = [(a, b) for a in cells for b in cells if abs(a[0] - b[0]) + abs(a[1] - b[1]) <= 1]
    return f"""(define (domain lights) (:predicates (on ?c) (near ?a ?b))
      (:action press :parameters (?c) :effect (forall (?d) (when (near ?c ?d)
        (and (when (on ?d) (not (on ?d))) (when (not (on ?d)) (on ?d)))))))
    (define (problem p) (:domain lights) (:objects {" ".join(map(name, cells))})
      (:init {" ".join(f"(on {name(c)})" for c in cells if lit(c))}
        {" ".join(f"(near {name(a)} {name(b)})" for a, b in near)})
      (:goal (forall (?c) (not (on ?c)))))"""


def pancakes(stack):
    n = range(len(stack))
    maps = [f"(maps p{k} p{i} p{k - i})" for k in n[1:] for i in range(k + 1)]
    return f"""(define (domain stack) (:types place cake)
      (:predicates (at ?p - place ?c - cake) (maps ?k ?p ?q - place))
      (:action flip :parameters (?k - place) :precondition (exists (?p - place) (maps ?k ?p ?k))
        :effect (forall (?p ?q - place ?c - cake)
          (when (and (maps ?k ?p ?q) (at ?p ?c)) (and (not (at ?p ?c)) (at ?q ?c))))))
    (define (problem p) (:domain stack)
      (:objects {" ".join(f"p{i}" for i in n)} - place {" ".join(f"k{i}" for i in n)} - cake)
      (:init {" ".join(maps)} {" ".join(f"(at p{i} k{c})" for i, c in enumerate(stack))})
      (:goal (and {" ".join(f"(at p{i} k{i})" for i in n)})))"""


def random_puzzle(seed):
    """Two tokens on three places, and three lamps. Actions permute, toggle and set them, and now
    and then do something irregular."""
    rng = random.Random(seed)
    tokens, lamps = [range(3), range(3, 6)][: rng.randint(0, 2)], range(6, 9)
    actions, conditional = [], []
    for action in range(rng.randint(2, 5)):
        needs, sets, order = [], [], rng.sample(range(3), 3)
        for token in tokens:
            if rng.random() < 0.2:
                needs.append(literal(token[order[0]]))
                sets += [literal(token[order[0]], False), literal(token[order[1]])]
                continue
            for old, new in zip(token, order, strict=True):
                conditional += [(action, [2 * old], lit) for lit in (2 * old + 1, 2 * token[new])]
        for lamp in lamps:
            on, kind = literal(lamp, rng.random() < 0.5), rng.random()
            if kind < 0.4:
                conditional += [(action, [on], on ^ 1), (action, [on ^ 1], on)]
            elif kind < 0.5:
                needs.append(on)
                sets += [on ^ 1] * (kind < 0.46)
        if rng.random() < 0.15:
            condition = [
                2 * f + (rng.random() < 0.3) for f in rng.sample(range(9), rng.randint(1, 2))
            ]
            conditional.append((action, condition, rng.randrange(18)))
        actions.append((needs, sets, rng.choice([0, 1, 1, 2, 5]) if seed % 2 else 1))
    start, end = ([rng.choice(token) for token in tokens] for _ in range(2))
    initial = [f in start or (f in lamps and rng.random() < 0.5) for f in range(9)]
    goal = [*map(literal, end), *(literal(f, rng.random() < 0.5) for f in lamps)]
    return make_task(initial, goal[rng.random() < 0.1 :], actions, conditional)
