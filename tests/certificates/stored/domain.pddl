; Power spreads from the plant along closed switches. Inspecting a live node logs it.
(define (domain grid)
  (:requirements :adl :derived-predicates :action-costs)
  (:types node)
  (:predicates (plant ?n - node) (wire ?a ?b - node) (closed ?a ?b - node)
               (live ?n - node) (at ?n - node) (logged ?n - node))
  (:functions (total-cost))
  (:derived (live ?n - node) (plant ?n))
  (:derived (live ?n - node) (exists (?m - node) (and (live ?m) (closed ?m ?n))))
  (:action walk
    :parameters (?a ?b - node)
    :precondition (and (at ?a) (wire ?a ?b))
    :effect (and (not (at ?a)) (at ?b)))
  (:action close
    :parameters (?a ?b - node)
    :precondition (and (at ?a) (wire ?a ?b) (not (closed ?a ?b)))
    :effect (and (closed ?a ?b) (increase (total-cost) 2)))
  (:action inspect
    :parameters (?n - node)
    :precondition (at ?n)
    :effect (and (when (live ?n) (logged ?n)) (increase (total-cost) 0.5))))
