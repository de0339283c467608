; Dishes are prepared by hand, and then bake in an oven that is hot for a limited time.
(define (domain dinner)
  (:requirements :typing :durative-actions :numeric-fluents :timed-initial-literals)
  (:types dish)
  (:predicates (hands-free) (oven-cold) (oven-hot) (delivered ?d - dish) (prepared ?d - dish) (baked ?d - dish))
  (:functions (free-shelves) (preparing ?d - dish) (baking ?d - dish))

  (:durative-action prepare
    :parameters (?d - dish)
    :duration (= ?duration (preparing ?d))
    :condition (and (at start (hands-free)) (at start (delivered ?d)))
    :effect (and (at start (not (hands-free))) (at end (hands-free)) (at end (prepared ?d))))

  (:durative-action fire-oven
    :parameters ()
    :duration (= ?duration 50)
    :condition (at start (oven-cold))
    :effect (and (at start (not (oven-cold))) (at start (oven-hot)) (at end (not (oven-hot)))))

  (:durative-action bake
    :parameters (?d - dish)
    :duration (= ?duration (baking ?d))
    :condition (and (at start (prepared ?d)) (at start (>= (free-shelves) 1)) (over all (oven-hot)))
    :effect (and (at start (not (prepared ?d))) (at start (decrease (free-shelves) 1))
                 (at end (increase (free-shelves) 1)) (at end (baked ?d)))))
