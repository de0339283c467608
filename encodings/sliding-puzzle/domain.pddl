; Tiles slide into the one empty square. problem.pddl has the question and its answer.
(define (domain sliding-puzzle)
  (:requirements :strips :typing :disjunctive-preconditions)
  (:types tile square)
  (:predicates
    (at ?tile - tile ?square - square)
    (empty ?square - square)
    (beside ?one ?other - square))

  (:action slide
    :parameters (?tile - tile ?from ?to - square)
    :precondition (and (at ?tile ?from) (empty ?to) (or (beside ?from ?to) (beside ?to ?from)))
    :effect (and (at ?tile ?to) (not (at ?tile ?from)) (empty ?from) (not (empty ?to)))))
