import pytest

from satplan.frontends.load import load_problem


@pytest.fixture
def load(tmp_path):
    """Loads a problem from its text."""

    def from_text(text, name="both.pddl"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return load_problem([tmp_path / name])

    return from_text
