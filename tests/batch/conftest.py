import pytest

from tests.batch.problems import write_corridor, write_tower


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working directory, with towers/t1..t3.toml and corridor/p1..p3.pddl, of those costs."""
    monkeypatch.chdir(tmp_path)
    for cost in (1, 2, 3):
        write_tower(f"towers/t{cost}.toml", cost)
        write_corridor(f"corridor/p{cost}.pddl", cost)
    return tmp_path
