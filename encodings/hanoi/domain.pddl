; The Towers of Hanoi. problem.pddl has the question and its answer.
(define (domain hanoi)
  (:requirements :strips :typing)
  (:types disc peg - place)
  (:predicates
    (on ?disc - disc ?below - place)
    (clear ?place - place)
    (fits-on ?disc - disc ?below - place))

  (:action move
    :parameters (?disc - disc ?from ?to - place)
    :precondition (and (on ?disc ?from) (clear ?disc) (clear ?to) (fits-on ?disc ?to))
    :effect (and (on ?disc ?to) (not (on ?disc ?from)) (clear ?from) (not (clear ?to)))))
