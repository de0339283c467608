; Question: what is the least gas and work that ends the morning with 20 in the till and two rye
; loaves put aside?
; Answer: three trays of rye. The best plan costs 5.9.
(define (problem morning)
  (:domain bakery)
  (:objects rye baguette - bread)
  (:init
    (= (cash) 5) (= (flour) 0) (= (gas) 0)
    (= (stock rye) 0) (= (takes rye) 0.75) (= (price rye) 3.2)
    (= (stock baguette) 0) (= (takes baguette) 0.3) (= (price baguette) 1.8))
  (:goal (and (>= (cash) 20) (>= (stock rye) 2)))
  (:metric minimize (+ (gas) (* 0.1 (total-time)))))
