"""The kinds of mistake that make an answer invalid."""

from enum import StrEnum


class Mistake(StrEnum):
    UNKNOWN_ACTION = "unknown_action"
    UNKNOWN_OBJECT = "unknown_object"
    WRONG_ARITY = "wrong_arity"
    WRONG_TYPE = "wrong_type"
    PRECONDITION = "precondition"
    UNDEFINED_EFFECT = "undefined_effect"
    TIMING = "timing"
    CONSTRAINT = "constraint"
    GOAL = "goal"
    PLAN_EXISTS = "plan_exists"

    @property
    def words(self) -> str:
        return _WORDS.get(self, self.replace("_", " "))


_WORDS = {
    Mistake.WRONG_ARITY: "wrong number of arguments",
    Mistake.PRECONDITION: "precondition unmet",
    Mistake.CONSTRAINT: "constraint broken",
    Mistake.GOAL: "goal not reached",
    Mistake.PLAN_EXISTS: "said no plan, but there is one",
}
