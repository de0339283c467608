import math

import pytest

from satplan import tuning


@pytest.fixture(autouse=True)
def no_background_compiler(monkeypatch):
    """It has its own test. Anywhere else it would only compete with `warm_up`."""
    monkeypatch.setattr(tuning, "GOAP_PATIENCE", math.inf)
