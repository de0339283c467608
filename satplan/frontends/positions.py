"""Lines and columns, worked out only when there is an error to report."""

from satplan.errors import InputError


def error_at_offset(cause: str, path: str, text: str, offset: int) -> InputError:
    start = text.rfind("\n", 0, offset) + 1
    end = text.find("\n", offset)
    line = text[start:] if end < 0 else text[start:end]
    return InputError(cause, path, text.count("\n", 0, offset) + 1, offset - start + 1, line)
