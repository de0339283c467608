"""The answers of `encode` and `decode`, as text."""

from satplan.model.plans import Validation
from satplan.render.text import numbered, plural
from satplan.render.validation import describe_validation
from satplan.results.encoded import Encoded


def describe_encoded(encoded: Encoded) -> list[str]:
    if encoded.path is None:
        return [f"Nothing was written: {encoded.message}."]
    return [
        f"Wrote {encoded.path}: {plural(encoded.steps, f'{encoded.encoding} step')}, "
        f"{plural(encoded.variables, 'variable')}, {plural(encoded.clauses, 'clause')}."
    ]


def describe_decoded(validation: Validation) -> list[str]:
    doubt = (
        []
        if validation.valid is not False
        else ["Do the problem, the formula and the model belong together?"]
    )
    return [*describe_validation(validation), *numbered(validation.plan), *doubt]
