import json
import shlex
import shutil
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import pytest

from satplan.cli.app import run

ENCODINGS = Path(__file__).parents[2] / "encodings"


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_float=Decimal)


@pytest.fixture
def satplan(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds tower.toml and dragon.toml."""
    shutil.copy(ENCODINGS / "blocks-world.toml", tmp_path / "tower.toml")
    shutil.copy(ENCODINGS / "dragon-boss.toml", tmp_path / "dragon.toml")
    monkeypatch.chdir(tmp_path)

    def command(line):
        return Ran(run(shlex.split(line)), *capsys.readouterr())

    return command
