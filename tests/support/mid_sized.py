"""Seeded problems of thousands of states, as PDDL text."""

import random

_COURIER = """
(define (domain courier) (:types place parcel)
  (:predicates (van ?p - place) (at ?x - parcel ?p - place) (in ?x - parcel)
               (road ?p ?q - place) (full))
  (:functions (total-cost) (toll ?p ?q - place))
  (:action drive :parameters (?p ?q - place) :precondition (and (van ?p) (road ?p ?q))
    :effect (and (not (van ?p)) (van ?q) (increase (total-cost) (toll ?p ?q))))
  (:action load :parameters (?x - parcel ?p - place)
    :precondition (and (van ?p) (at ?x ?p) (not (full)))
    :effect (and (not (at ?x ?p)) (in ?x) (full) (increase (total-cost) 1)))
  (:action unload :parameters (?x - parcel ?p - place) :precondition (and (van ?p) (in ?x))
    :effect (and (not (in ?x)) (at ?x ?p) (not (full)) (increase (total-cost) 1))))
"""


def courier(seed, places=5, parcels=4):
    """A van carries one parcel at a time round a ring of toll roads: 5,625 states."""
    rng = random.Random(seed)
    init, goal = ["(van p0)"], []
    for p in range(places):
        for q in ((p + 1) % places, (p - 1) % places):
            init.append(f"(road p{p} p{q}) (= (toll p{p} p{q}) {rng.randint(1, 4)})")
    for x in range(parcels):
        source, target = rng.sample(range(places), 2)
        init.append(f"(at x{x} p{source})")
        goal.append(f"(at x{x} p{target})")
    objects = [*(f"p{p}" for p in range(places)), "- place", *(f"x{x}" for x in range(parcels))]
    return (
        f"{_COURIER}(define (problem round) (:domain courier)"
        f" (:objects {' '.join(objects)} - parcel) (:init {' '.join(init)})"
        f" (:goal (and {' '.join(goal)})) (:metric minimize (total-cost)))"
    )


def towers(seed, blocks=6):
    """Six blocks have 4,051 states, and seven have 37,633."""
    rng = random.Random(seed)

    def stacked():
        names = rng.sample("abcdefgh"[:blocks], blocks)
        below = ["table" if rng.random() < 0.2 else name for name in names]
        return [f"on({a}, {b})" for a, b in zip(names, ["table", *below], strict=False)]

    return {"kind": "blocks", "initial": stacked(), "goal": stacked()}
