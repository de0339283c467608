"""Problems whose optimal cost is known by construction."""

import json
from itertools import pairwise
from pathlib import Path

DOMAIN = """(define (domain corridor) (:predicates (at ?x) (next ?x ?y))
  (:action go :parameters (?x ?y) :precondition (and (at ?x) (next ?x ?y))
    :effect (and (not (at ?x)) (at ?y))))
"""
PHRASES = '[actions]\ngo = "walk from {x} to {y}"\n'
ENGLISH = "Walk from r0 to r1."
NO_PLAN = "No plan exists."


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8", newline="")


def write_tower(path, cost):
    """All blocks but the lowest must move to the table."""
    blocks = [f"b{n}" for n in range(cost + 1)]
    initial = [f"on({top}, {below})" for below, top in pairwise(["table", *blocks])]
    goal = [f"on({block}, table)" for block in blocks]
    write(path, f'kind = "blocks"\ninitial = {json.dumps(initial)}\ngoal = {json.dumps(goal)}\n')


def write_corridor(path, cost):
    rooms = [f"r{n}" for n in range(cost + 1)]
    doors = " ".join(f"(next {a} {b}) (next {b} {a})" for a, b in pairwise(rooms))
    write(Path(path).with_name("domain.pddl"), DOMAIN)
    write(
        path,
        f"(define (problem p) (:domain corridor) (:objects {' '.join(rooms)})\n"
        f"  (:init (at r0) {doors}) (:goal (at {rooms[-1]})))\n",
    )


def write_manifest(path, *listed):
    write(path, "".join(json.dumps(row) + "\n" for row in listed))


def rows(path="out.jsonl"):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def costs(path="out.jsonl"):
    return sorted((Path(row["problem"]).name, row["cost"]) for row in rows(path))
