import math

import pytest

from satplan.goap.search import compiler


@pytest.fixture(autouse=True)
def no_background_compiler(monkeypatch):
    """It has its own test. Anywhere else it would only compete with `warm_up`."""
    monkeypatch.setattr(compiler, "_PATIENCE", math.inf)
