import pytest

from satplan import tuning


@pytest.fixture(params=["near", "guided"])
def exploration(request, monkeypatch):
    """Small tasks take the route of large ones too: a first plan, then a heuristic."""
    if request.param == "guided":
        monkeypatch.setattr(tuning, "SMALL_EDGES", 1)
        monkeypatch.setattr(tuning, "NEARBY_EDGES", 1)
    return range(250) if request.param == "near" else range(250, 330)
