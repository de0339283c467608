(define (problem p) (:domain corridor) (:objects r0 r1 r2)
  (:init (at r0) (next r0 r1) (next r1 r0) (next r1 r2) (next r2 r1)) (:goal (at r2)))
