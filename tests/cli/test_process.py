"""What shows only in a process of its own: imports, signals, pipes and terminals."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TOWER = ROOT / "encodings" / "blocks-world.toml"
SATPLAN = [sys.executable, str(ROOT / "cli.py")]

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


def test_the_command_imports_nothing_heavy_itself():
    script = (
        "import atexit, sys; from satplan.cli import main; "
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    command = [sys.executable, "-c", script, "solve", TOWER, "--exactly=5"]
    ran = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=True)
    imported = set(ran.stderr.split())
    assert ran.stdout.startswith("Yes: 5 moves")
    assert "typer" in imported
    assert not imported & {"numpy", "rich", "jinja2", "numba", "ortools", "pysat"}


@posix_only
def test_a_closed_pipe_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    ran = subprocess.run([*SATPLAN, "examples"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ran.returncode, ran.stderr) == (141, b"")


@posix_only
def test_a_piped_problem_still_gets_its_page(tmp_path):
    command = [*SATPLAN, "solve", "/dev/stdin", "--html", tmp_path / "page"]
    subprocess.run(command, input=TOWER.read_bytes(), capture_output=True, check=True)
    assert "Why it is allowed" in (tmp_path / "page").read_text()


@posix_only
def test_a_terminal_shows_progress_until_ctrl_c(tmp_path):
    os.mkfifo(never_written := tmp_path / "problem.toml")
    screen, terminal = os.openpty()
    with subprocess.Popen(
        [*SATPLAN, "solve", never_written, "--json", "--time-limit", "60"],
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        shown = b""
        while b"working" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        out, _ = process.communicate()
    os.close(screen)
    assert process.returncode == 130
    assert b'"message": "interrupted"' in out
