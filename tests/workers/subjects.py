"""Functions for workers to run."""

import ctypes
import itertools
import os
import signal
from pathlib import Path

from satplan.errors import InputError
from satplan.runtime.workers import Worker

HERE = "tests.workers.subjects"


def hold_the_gil():
    while True:
        ctypes.PyDLL(None).sleep(1000)


def echo(value, report):
    return value


def own_pid(report):
    return os.getpid()


def read(path, report):
    return Path(path).read_text()


def print_then_return(report):
    print("from Python")
    os.write(1, b"from C\n")
    return "clean"


def report_then_hang(report):
    report("first")
    report(os.getpid())
    hold_the_gil()


def report_then_crash(report):
    report("best so far")
    os.kill(os.getpid(), signal.SIGKILL)


def fail(how, report):
    raise {
        "input": InputError("no such block", "tower.toml", 3),
        "bug": ZeroDivisionError("oops"),
        "memory": MemoryError(),
    }[how]


_kept = []


def keep(megabytes, report):
    _kept.append(b"x" * (megabytes << 20))
    return os.getpid()


def allocate_then_hang(megabytes, channel):
    keep(megabytes, None)
    channel.send(os.getpid())
    hold_the_gil()


def start_worker(megabytes, report):
    worker = Worker.borrow()
    worker.start(f"{HERE}:allocate_then_hang", [megabytes])
    report((os.getpid(), worker.receive()))
    hold_the_gil()


def count_up(log):
    for number in itertools.count():
        Path(log).write_text(str(number))
        yield number


def one_then_hang():
    yield None
    hold_the_gil()


def talk_before_listening(times, channel):
    for _ in range(times):
        channel.send(b"w" * 100_000)
    return [len(channel.receive()) for _ in range(times)]


def unread(channel):
    return channel.poll()
