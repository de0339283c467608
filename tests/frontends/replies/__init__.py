"""Replies in the styles of language models, written and labelled by a model.

In `tuning.txt` and `held_out.txt`, a line `=== DOMAIN: LABEL` opens a reply. The label is `good`
or `draft` (the domain's two plans), other steps, `no plan`, `empty`, or `doubt` for a reply that
gives no one answer. `$GOOD` and `$DRAFT` stand for those plans, `$GOOD1` and `$DRAFT1` numbered.
"""

import re
from pathlib import Path
from string import Template

from satplan.frontends.load import load_problem
from satplan.frontends.phrases import load_phrases
from satplan.frontends.plan_text import UnreadablePlan, parse_plan

BLOCKS = """(define (domain blocks)
  (:predicates (clear ?x) (ontable ?x) (handempty) (holding ?x) (on ?x ?y))
  (:action pick-up :parameters (?x) :precondition (and (clear ?x) (ontable ?x) (handempty))
    :effect (and (holding ?x) (not (clear ?x)) (not (ontable ?x)) (not (handempty))))
  (:action put-down :parameters (?x) :precondition (holding ?x)
    :effect (and (clear ?x) (handempty) (ontable ?x) (not (holding ?x))))
  (:action stack :parameters (?x ?y) :precondition (and (clear ?y) (holding ?x))
    :effect (and (handempty) (clear ?x) (on ?x ?y) (not (clear ?y)) (not (holding ?x))))
  (:action unstack :parameters (?x ?y) :precondition (and (on ?x ?y) (clear ?x) (handempty))
    :effect (and (holding ?x) (clear ?y) (not (on ?x ?y)) (not (clear ?x)) (not (handempty)))))"""
TOWER = """(define (problem tower) (:domain blocks) (:objects a b c d)
  (:init (handempty) (on b c) (ontable a) (ontable c) (ontable d) (clear a) (clear b) (clear d))
  (:goal (on c b)))"""
LOGISTICS = """(define (domain logistics)
  (:predicates (obj ?p) (truck ?t) (airplane ?a) (at ?x ?l) (in ?p ?v) (in-city ?l ?c))
  (:action drive-truck :parameters (?t ?from ?to ?c)
    :precondition (and (truck ?t) (at ?t ?from) (in-city ?from ?c) (in-city ?to ?c))
    :effect (and (not (at ?t ?from)) (at ?t ?to)))
  (:action fly-airplane :parameters (?a ?from ?to) :precondition (and (airplane ?a) (at ?a ?from))
    :effect (and (not (at ?a ?from)) (at ?a ?to)))"""
for kind in ("truck", "airplane"):
    LOGISTICS += f"""
  (:action load-{kind} :parameters (?p ?v ?l) :effect (and (not (at ?p ?l)) (in ?p ?v))
    :precondition (and (obj ?p) ({kind} ?v) (at ?v ?l) (at ?p ?l)))
  (:action unload-{kind} :parameters (?p ?v ?l) :effect (and (at ?p ?l) (not (in ?p ?v)))
    :precondition (and (obj ?p) ({kind} ?v) (at ?v ?l) (in ?p ?v)))"""
PARCEL = """(define (problem parcel) (:domain logistics) (:objects a0 t0 p0 c0 l0-0 l0-1 l1-0)
  (:init (obj p0) (truck t0) (airplane a0) (in-city l0-0 c0) (in-city l0-1 c0)
    (at t0 l0-1) (at p0 l0-1) (at a0 l0-0))
  (:goal (at p0 l1-0)))"""
DISGUISE = {"pick-up": "attack", "put-down": "succumb", "unstack": "feast", "stack": "overcome"}
DISGUISE |= {"clear": "province", "ontable": "planet", "handempty": "harmony", "holding": "pain"}
DISGUISE |= {"on": "craves"}


def disguised(text):
    return re.sub(r"[\w-]+", lambda word: DISGUISE.get(word[0], word[0]), text)


PROBLEMS = {
    "blocks": load_problem([BLOCKS, TOWER]),
    "mystery": load_problem([disguised(BLOCKS), disguised(TOWER)]),
    "logistics": load_problem([LOGISTICS + ")", PARCEL]),
}
PHRASES = {
    "blocks": {
        "actions": {
            "pick-up": "pick up the {x} block",
            "put-down": ["put down the {x} block", "put the {x} block down"],
            "stack": "stack the {x} block on top of the {y} block",
            "unstack": "unstack the {x} block from on top of the {y} block",
        },
        "objects": {"a": "red", "b": "blue", "c": "orange", "d": "yellow", "e": "white"},
    },
    "mystery": {
        "actions": {
            "attack": "attack object {x}",
            "succumb": "succumb object {x}",
            "overcome": "overcome object {x} from object {y}",
            "feast": "feast object {x} from object {y}",
        }
    },
    "logistics": {
        "actions": {
            "load-truck": "load {p} into {v} at {l}",
            "load-airplane": "load {p} into {v} at {l}",
            "unload-truck": "unload {p} from {v} at {l}",
            "unload-airplane": "unload {p} from {v} at {l}",
            "drive-truck": "drive {t} from {from} to {to} in {c}",
            "fly-airplane": "fly {a} from {from} to {to}",
        },
        "objects": {"a0": "airplane_0", "t0": "truck_0", "p0": "package_0", "c0": "city_0"}
        | {f"l{c}-{n}": f"location_{c}_{n}" for c, n in ("00", "01", "10")},
    },
}
_TOWER = "(unstack b c) (put-down b) (pick-up c) (stack c b)", "(pick-up c) (stack c b)"
_FLIGHT = "(load-airplane p0 a0 l0-0) (fly-airplane a0 l0-0 l1-0) (unload-airplane p0 a0 l1-0)"
_DRIVE = "(load-truck p0 t0 l0-1) (drive-truck t0 l0-1 l0-0 c0) (unload-truck p0 t0 l0-0)"
PLANS = {
    "blocks": _TOWER,
    "mystery": tuple(map(disguised, _TOWER)),
    "logistics": (f"{_DRIVE} {_FLIGHT}", _FLIGHT),
}


def corpus(name):
    """Each reply as its line, domain, whether it needs phrases, label and text."""
    content = (Path(__file__).parent / f"{name}.txt").read_text(encoding="utf-8")
    for found in re.finditer(r"(?ms)^=== (\w+)( in English)?: (.*?)\n(.*?)(?=^===|\Z)", content):
        domain, in_english, label, text = found.groups()
        plans = dict(zip(("good", "draft"), PLANS[domain], strict=True))
        lists = {}
        for which, plan in plans.items():
            steps = re.findall(r"\(.*?\)", plan)
            lists[which.upper()] = "\n".join(steps)
            lists[f"{which.upper()}1"] = "\n".join(f"{n}. {s}" for n, s in enumerate(steps, 1))
        line = 1 + content.count("\n", 0, found.start())
        reply = Template(text).safe_substitute(lists)
        yield line, domain, bool(in_english), plans.get(label, label), reply


def reading(domain, reply, with_phrases=True):
    """What the reply is read as, in the terms of the labels."""
    model = PROBLEMS[domain].model
    try:
        phrases = load_phrases(PHRASES[domain], model) if with_phrases else None
        plan = parse_plan(reply, "reply", model, phrases)
    except UnreadablePlan:
        return "doubt"
    return "no plan" if plan.says_no_plan else " ".join(plan.actions).lower() or "empty"
