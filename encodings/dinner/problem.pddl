; Question: with one cook and two shelves, how soon can dinner be ready if the fish arrives after
; 30 minutes?
; Answer: after 75 minutes and two epsilons. The best plan costs 75.002.
(define (problem tonight)
  (:domain dinner)
  (:objects bread gratin fish - dish)
  (:init
    (hands-free) (oven-cold) (= (free-shelves) 2)
    (delivered bread) (= (preparing bread) 15) (= (baking bread) 25)
    (delivered gratin) (= (preparing gratin) 20) (= (baking gratin) 40)
    (at 30 (delivered fish)) (= (preparing fish) 10) (= (baking fish) 15))
  (:goal (forall (?d - dish) (baked ?d)))
  (:metric minimize (total-time)))
