(define (domain tank) (:functions (level))
  (:action fill :precondition (< (level) 5) :effect (increase (level) 1)))
(define (problem two) (:domain tank) (:init (= (level) 0)) (:goal (>= (level) 2)))
