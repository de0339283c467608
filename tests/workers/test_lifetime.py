"""Callers that are scripts of their own, with no main guard."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from satplan.errors import InputError
from satplan.runtime.workers import Worker
from tests.workers.subjects import HERE

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals and fork")

PRELUDE = f"""
import os, sys, threading
sys.path.append({str(Path(__file__).parents[2])!r})
from satplan.runtime.workers.serve import start_early
from satplan.runtime.workers.supervise import run_limited
def run(name, *args, **options):
    return run_limited("{HERE}:" + name, args, **options).value
"""


def start(script, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", PRELUDE + script], text=True, **pipes, **options)


def output(script, given="", **options):
    return start(script, **options).communicate(given, timeout=60)


@pytest.mark.parametrize("how", [signal.SIGINT, getattr(signal, "SIGKILL", None)])
def test_no_descendant_outlives_the_caller(how):
    caller = start(
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "run('start_worker', 1, on_report=lambda pids: print(*pids, flush=True))"
    )
    descendants = [psutil.Process(int(pid)) for pid in caller.stdout.readline().split()]
    assert len(descendants) == 2
    caller.send_signal(how)
    try:
        caller.communicate(timeout=30)  # each of them holds standard error open while it lives
    except subprocess.TimeoutExpired:
        for process in descendants:
            process.kill()
        raise


def test_a_worker_outlives_the_thread_that_started_it():
    script = """
pids = []
thread = threading.Thread(target=lambda: pids.append(run("own_pid")))
thread.start(); thread.join()
print(pids == [run("own_pid")])
"""
    assert output(script) == ("True\n", "")


def test_a_forked_child_gets_workers_of_its_own():
    script = """
first = run("own_pid")
if os.fork() == 0:
    print(run("own_pid") != first)
    sys.exit()
os.wait()
print(run("own_pid") == first)
"""
    assert output(script)[0] == "True\nTrue\n"


def test_stray_prints_stay_out_of_standard_output():
    assert output("print(run('print_then_return'))") == ("clean\n", "from Python\nfrom C\n")


def test_a_caller_may_have_closed_its_standard_streams():
    assert output("os.close(0); os.close(2); print(run('print_then_return'))") == ("clean\n", "")


def test_a_commands_memory_limit_counts_the_command_itself():
    script = """
from satplan.options import Limits
start_early("json")
ballast = b"x" * (100 << 20)
print(run_limited("{HERE}:report_then_hang", [], Limits(30, 100)).message)
"""
    assert output(script.format(HERE=HERE)) == ("the memory limit of 100 MB was reached\n", "")


def test_the_users_files_shadow_no_module(tmp_path):
    (tmp_path / "ctypes.py").write_text("raise SystemExit('shadowed')")
    assert output("print(run('echo', 1))", cwd=tmp_path) == ("1\n", "")


def test_a_prestarted_worker_reads_standard_input_and_the_caller_stays_light():
    script = "start_early('numpy'); print(run('read', '/dev/stdin'), 'numpy' in sys.modules)"
    assert output(script, "piped") == ("piped False\n", "")


def test_a_frozen_program_is_not_started_again(monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    with pytest.raises(InputError, match="frozen program"):
        Worker()
