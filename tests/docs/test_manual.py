"""Runs the examples of the README and of every page, in order, in a copy of encodings/.

`python` blocks run in one namespace for each page. In `console` blocks, a line that starts with
`$ ` is a command. The lines shown after it must appear in its output, in that order; `...` stands
for any text, and times may differ. Other blocks are not run.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from satplan.cli.app import run

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SHELL_FUNCTIONS = f"""
python() {{ {shlex.quote(sys.executable)} "$@"; }}
satplan() {{ python {shlex.quote(str(ROOT / "cli.py"))} "$@"; }}
"""

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_examples(page, tmp_path, monkeypatch, capfd):
    text = page.read_text()
    if "import unified_planning" in text or "from unified_planning" in text:
        pytest.importorskip("unified_planning")
    shutil.copytree(ROOT / "encodings", tmp_path, dirs_exist_ok=True)
    if "encodings/" in "".join(body for _, body in BLOCK.findall(text)):  # as in a checkout
        shutil.copytree(ROOT / "encodings", tmp_path / "encodings")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        language, body = block.groups()
        if language == "python":
            blank_lines = "\n" * text.count("\n", 0, block.start(2))  # for tracebacks
            exec(compile(blank_lines + body, page, "exec"), namespace)
        elif language == "console":
            for example in re.split(r"(?m)^\$ ", body.replace("\\\n", " "))[1:]:
                command, *shown = example.splitlines()
                check_command(command, shown, capfd)


def check_command(command, shown, capfd):
    capfd.readouterr()
    if command.startswith("satplan ") and not re.search(r"[|<>;&*$]", command):
        code = run(shlex.split(command, comments=True)[1:])  # spares starting a process
    else:
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        code = subprocess.call(["bash", "-c", SHELL_FUNCTIONS + command], env=environment)
    output = "".join(capfd.readouterr())
    report = f"$ {command}\n{output}"
    shows_an_error = any(line.startswith("satplan: ") for line in shown)
    assert code in ((2,) if shows_an_error else (0, 10, 20)), report
    lines = iter(map(normalised, output.splitlines()))
    for line in shown:
        if line.strip() not in ("", "..."):
            pattern = re.escape(normalised(line)).replace(re.escape("..."), ".*")
            assert any(re.fullmatch(pattern, found) for found in lines), f"no {line!r} in {report}"


def normalised(line):
    return re.sub(r"\d+\.\d+ s\b", "some s", " ".join(line.split()))


@each_page
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
