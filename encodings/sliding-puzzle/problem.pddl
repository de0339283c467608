; Question: how few slides put this eight-puzzle in order?
; Answer: eight, and every slide brings a tile nearer home. The best plan costs 8.
;
;         a b c        a b c
;     1   4 1 3        1 2 3
;     2   7 . 5   ->   4 5 6
;     3   8 2 6        7 8 .
(define (problem eight-puzzle)
  (:domain sliding-puzzle)
  (:objects t1 t2 t3 t4 t5 t6 t7 t8 - tile  a1 b1 c1 a2 b2 c2 a3 b3 c3 - square)
  (:init
    (at t4 a1) (at t1 b1) (at t3 c1)
    (at t7 a2) (empty b2) (at t5 c2)
    (at t8 a3) (at t2 b3) (at t6 c3)
    (beside a1 b1) (beside b1 c1) (beside a2 b2) (beside b2 c2) (beside a3 b3) (beside b3 c3)
    (beside a1 a2) (beside a2 a3) (beside b1 b2) (beside b2 b3) (beside c1 c2) (beside c2 c3))
  (:goal (and
    (at t1 a1) (at t2 b1) (at t3 c1)
    (at t4 a2) (at t5 b2) (at t6 c2)
    (at t7 a3) (at t8 b3))))
