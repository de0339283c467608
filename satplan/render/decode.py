"""The answer of `decode` in words."""

from satplan.model.plans import Validation
from satplan.render import validate
from satplan.render.text import numbered


def describe(validation: Validation) -> list[str]:
    doubt = (
        []
        if validation.valid is not False
        else ["Do the problem, the formula and the model belong together?"]
    )
    return [*validate.describe(validation), *numbered(validation.plan), *doubt]
