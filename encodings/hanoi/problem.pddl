; Question: how few moves carry a tower of four discs from the left peg to the right one, if no
; disc may ever rest on a smaller one?
; Answer: 2^4 - 1 moves. The best plan costs 15.
(define (problem four-discs)
  (:domain hanoi)
  (:objects d1 d2 d3 d4 - disc  left middle right - peg)
  (:init
    (on d1 d2) (on d2 d3) (on d3 d4) (on d4 left)
    (clear d1) (clear middle) (clear right)
    (fits-on d1 d2) (fits-on d1 d3) (fits-on d1 d4) (fits-on d2 d3) (fits-on d2 d4) (fits-on d3 d4)
    (fits-on d1 left) (fits-on d1 middle) (fits-on d1 right)
    (fits-on d2 left) (fits-on d2 middle) (fits-on d2 right)
    (fits-on d3 left) (fits-on d3 middle) (fits-on d3 right)
    (fits-on d4 left) (fits-on d4 middle) (fits-on d4 right))
  (:goal (and (on d1 d2) (on d2 d3) (on d3 d4) (on d4 right))))
