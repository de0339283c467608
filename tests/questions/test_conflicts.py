import satplan

CORRIDOR = """
(define (domain corridor) (:predicates (at ?r) (door ?a ?b) (lit))
  (:action go :parameters (?a ?b) :precondition (and (lit) (at ?a) (door ?a ?b))
    :effect (and (not (at ?a)) (at ?b))))
(define (problem p) (:domain corridor) (:objects a b c)
  (:init (at a) (door a b) (door b c) {}) (:goal (at c)))
"""


def test_a_missing_fact_is_named_though_its_actions_were_never_grounded():
    assert satplan.explain(CORRIDOR.format("")).unachievable == ["(lit)"]


def test_a_fact_whose_action_is_forbidden_is_named_itself():
    explanation = satplan.explain(CORRIDOR.format("(lit)"), forbid=["(go a b)"])
    assert explanation.unachievable == ["(at b)"]
