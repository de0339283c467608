"""An option is declared once, and a command is one module with its rendering."""

import sys
from pathlib import Path

import pytest

from satplan import commands, render
from satplan.cli.app import all_commands
from satplan.options import SHARED

MANUAL = Path(__file__).parents[2] / "docs" / "cli.md"

COMMAND = """
from dataclasses import dataclass
from typing import Annotated
from satplan.commands import LIMITS, Request, command
from satplan.options import Option, whole_number

@dataclass
class Size:
    actions: int

@command(*LIMITS)
def size(*problem, times: Annotated[int, Option("A factor.", "N", whole_number(1))] = 1, **options) -> Size:
    "Count the actions."
    return Request.of(problem, options).run_brief(_size, times).value

def _size(problem, times, report):
    return Size(problem.task.num_actions * times)
"""  # noqa: E501


def test_a_new_command_needs_only_its_module_and_its_rendering(satplan, monkeypatch):
    for package, text in ((commands, COMMAND), (render, "describe = lambda s: [f'{s.actions}!']")):
        folder = Path(package.__name__).resolve()
        folder.mkdir()
        (folder / "size.py").write_text(text)
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(folder)])
    try:
        assert "Count the actions." in satplan("--help").out
        assert satplan("size tower.toml --times 2").out == "200!\n"
        assert satplan("size tower.toml --json --jobs 1").json == {"actions": 100}
        assert "times must be a whole number" in satplan("size tower.toml --times 0").err
        assert "actions" in satplan("schema size").out
    finally:
        for package in (commands, render):
            del sys.modules[f"{package.__name__}.size"]


@pytest.mark.parametrize("name", SHARED)
def test_each_shared_option_is_a_flag_and_is_in_the_manual(satplan, name):
    assert SHARED[name].flag in satplan("solve --help").out
    assert f"`{SHARED[name].flag}" in MANUAL.read_text()


def test_every_command_about_a_problem_takes_the_limits(satplan):
    for name in set(all_commands()) - {"report", "compile", "examples", "schema"}:
        text = satplan(f"{name} --help").out
        assert all(flag in text for flag in ("--time-limit", "--memory-limit", "--jobs"))
