; Question: how few crossings take a wolf, a goat and a cabbage over the river, if the farmer may
; never leave one with something that it eats?
; Answer: seven, and the goat must come back once. The best plan costs 7.
(define (problem wolf-goat-cabbage)
  (:domain river-crossing)
  (:objects wolf goat cabbage - passenger  west east - bank)
  (:init
    (boat-at west) (at wolf west) (at goat west) (at cabbage west)
    (eats wolf goat) (eats goat cabbage))
  (:goal (forall (?passenger - passenger) (at ?passenger east))))
