; A farmer's boat holds one passenger. problem.pddl has the question and its answer.
(define (domain river-crossing)
  (:requirements :adl)
  (:types passenger bank)
  (:predicates
    (boat-at ?bank - bank)
    (at ?passenger - passenger ?bank - bank)
    (eats ?eater ?eaten - passenger))

  (:action row-alone
    :parameters (?from ?to - bank)
    :precondition (and
      (boat-at ?from) (not (= ?from ?to))
      (forall (?eater ?eaten - passenger)
        (imply (eats ?eater ?eaten) (not (and (at ?eater ?from) (at ?eaten ?from))))))
    :effect (and (boat-at ?to) (not (boat-at ?from))))

  (:action ferry
    :parameters (?passenger - passenger ?from ?to - bank)
    :precondition (and
      (boat-at ?from) (at ?passenger ?from) (not (= ?from ?to))
      (forall (?eater ?eaten - passenger)
        (imply (and (eats ?eater ?eaten) (at ?eater ?from) (at ?eaten ?from))
               (or (= ?passenger ?eater) (= ?passenger ?eaten)))))
    :effect (and (boat-at ?to) (not (boat-at ?from))
                 (at ?passenger ?to) (not (at ?passenger ?from)))))
