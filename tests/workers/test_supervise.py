import os
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from satplan import tuning
from satplan.errors import InputError, InternalError
from satplan.options import Limits
from satplan.runtime.workers import Finished, Stopped, Worker, WorkerDied, cancelled_when, supervise
from satplan.runtime.workers.memory import cgroup_pools
from satplan.runtime.workers.supervise import run_limited, stream_limited
from tests.workers.subjects import HERE

posix = pytest.mark.skipif(os.name != "posix", reason="uses the C library's sleep and signals")


def run(name, *args, **options):
    return run_limited(f"{HERE}:{name}", args, **options)


def test_a_warm_worker_is_reused():
    assert run("own_pid").value == run("own_pid").value != os.getpid()


def test_relative_paths_follow_the_caller(tmp_path, monkeypatch):
    run("own_pid")
    (tmp_path / "note").write_text("here")
    monkeypatch.chdir(tmp_path)
    assert run("read", "note").value == "here"


def test_errors_reach_the_caller():
    with pytest.raises(InputError, match=r"tower\.toml:3: no such block"):
        run("fail", "input")
    with pytest.raises(InternalError, match=r"(?s)oops.*subjects\.py"):
        run("fail", "bug")
    assert run("fail", "memory").message == "the machine ran short of memory"


@posix
def test_the_time_limit_keeps_the_last_report():
    pid, reports = run("own_pid").value, []
    outcome = run("report_then_hang", limits=Limits(time_limit=0.5), on_report=reports.append)
    assert (outcome.value, reports) == (pid, ["first", pid])
    assert outcome.message == "the time limit of 0.5 s was reached"
    assert run("own_pid").value != pid


@posix
def test_a_crash_keeps_the_last_report():
    outcome = run("report_then_crash")
    assert (type(outcome.stop), outcome.value) == (WorkerDied, "best so far")
    assert "signal 9" in outcome.message


@posix
def test_a_run_can_be_cancelled():
    cancel = Event()
    with cancelled_when(cancel.is_set):
        outcome = run("report_then_hang", on_report=lambda _: cancel.set())
    assert outcome.message == "the run was cancelled"


@posix
def test_the_memory_limit_counts_a_workers_own_workers():
    outcome = run("start_worker", 200, limits=Limits(60, 150))
    assert outcome.message == "the memory limit of 150 MB was reached"


@posix
def test_without_a_limit_a_full_machine_stops_the_run(monkeypatch):
    monkeypatch.setattr(supervise, "spare_megabytes", lambda: -1)
    outcome = run("start_worker", 120, limits=Limits(time_limit=60))
    assert type(outcome.stop) is Stopped
    assert "short of memory" in outcome.message


def test_what_an_earlier_call_left_does_not_count():
    grown = run("keep", 120).value
    outcome = run("own_pid", limits=Limits(memory_limit=110))
    assert outcome.stop is None
    assert outcome.value != grown


def test_a_large_worker_is_not_kept(monkeypatch):
    monkeypatch.setattr(tuning, "IDLE_MEGABYTES", 50)
    assert run("keep", 60).value != run("own_pid").value


def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(lambda n: run("echo", n).value, range(60))) == list(range(60))


@pytest.mark.parametrize("limit", [0, -1, float("nan"), "5"])
def test_a_senseless_limit_is_bad_input(limit):
    with pytest.raises(InputError, match="time-limit"):
        Limits(time_limit=limit)


def test_a_stream_works_only_when_asked_and_leaves_its_worker_warm(tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "LONGEST_PAUSE", 10)
    pid, log = run("own_pid").value, tmp_path / "log"
    stream = stream_limited(f"{HERE}:count_up", [log], Limits())
    assert [next(stream) for _ in range(3)] == [0, 1, 2]
    stream.close()
    assert log.read_text() == "2"
    assert run("own_pid").value == pid


@posix
def test_a_stream_ends_at_its_limit():
    run("own_pid")
    stream = stream_limited(f"{HERE}:one_then_hang", [], Limits(time_limit=0.5))
    assert next(stream) is None
    with pytest.raises(Stopped, match="the time limit"):
        next(stream)
    assert list(stream) == []


def test_both_sides_can_send_more_than_a_pipe_holds():
    with Worker.borrow() as worker:
        worker.start(f"{HERE}:talk_before_listening", [20])
        for _ in range(20):
            worker.send(b"c" * 200_000)
        assert [worker.receive() for _ in range(21)][-1] == Finished([200_000] * 20)


def test_a_late_message_does_not_reach_the_next_call():
    with Worker.borrow() as worker:
        for _ in range(2):
            worker.start(f"{HERE}:unread")
            assert worker.receive() == Finished([])
            assert (worker.poll(), worker.receive(0)) == ([], None)
            worker.send("late")


def test_control_groups_of_both_versions_are_read(tmp_path):
    files = {
        "jobs/memory.max": "1000",
        "jobs/memory.current": "700",
        "jobs/memory.stat": "anon 600\ninactive_file 100\n",
        "jobs/mine/memory.max": "max",
        "memory/memory.limit_in_bytes": "500",
        "memory/memory.usage_in_bytes": "450",
        "memory/memory.stat": "total_inactive_file 0\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    membership = "0::/jobs/mine\n4:memory:/docker/abc\n1:cpu:/\n"
    assert list(cgroup_pools(membership, str(tmp_path))) == [(1000, 400), (500, 50)]
