; A baker buys flour, bakes with it and sells the bread, on little cash.
(define (domain bakery)
  (:requirements :typing :numeric-fluents)
  (:types bread)
  (:predicates (oven-hot))
  (:functions (cash) (flour) (gas) (stock ?b - bread) (takes ?b - bread) (price ?b - bread))

  (:action buy-sack
    :precondition (>= (cash) 4.5)
    :effect (and (decrease (cash) 4.5) (increase (flour) 5)))

  (:action heat-oven
    :precondition (not (oven-hot))
    :effect (and (oven-hot) (increase (gas) 3)))

  (:action bake-tray
    :parameters (?b - bread)
    :precondition (and (oven-hot) (>= (flour) (* 4 (takes ?b))))
    :effect (and (decrease (flour) (* 4 (takes ?b))) (increase (stock ?b) 4) (increase (gas) 0.5)))

  (:action sell
    :parameters (?b - bread)
    :precondition (>= (stock ?b) 1)
    :effect (and (decrease (stock ?b) 1) (increase (cash) (price ?b)))))
