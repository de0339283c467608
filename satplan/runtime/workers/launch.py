"""Starts a worker process that ends with its parent, even by `kill -9` while C code holds the GIL.

On POSIX the parent holds one end of a pipe that is never written, the lifeline, and the kernel
signals the worker when that end closes. Unlike Linux's PR_SET_PDEATHSIG, this does not fire when
the thread that started the worker ends. On Windows, a job object takes its members with it.
"""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from satplan.errors import InputError

if TYPE_CHECKING:
    from subprocess import Popen

# Thread pools for linear algebra slow numpy's import, and we do none.
_SINGLE_THREADED = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# It never imports the caller's main module, which therefore needs no main guard.
_BOOTSTRAP = (
    "import sys; sys.path.insert(0, {root!a}); import satplan; sys.path[:] = {path!a}; "
    "from satplan.runtime.workers.serve import main; main(*{args!a})"
)


class Forked:
    """A child process, with as much of `Popen` as a worker needs."""

    def __init__(self, pid: int, stdin: IO[bytes], stdout: IO[bytes]) -> None:
        self.pid, self.stdin, self.stdout = pid, stdin, stdout
        self.returncode: int | None = None

    def kill(self) -> None:
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

    def wait(self) -> None:
        with suppress(ChildProcessError):  # another thread has waited
            self.returncode = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


class Launched(NamedTuple):
    process: "Popen[bytes] | Forked"
    """With the pipes to and from it as `stdin` and `stdout`."""
    lifeline: IO[bytes] | None


def spawn(preload: Sequence[str]) -> Launched:
    """In a new interpreter, which is safe whatever this process has done."""
    import subprocess

    if getattr(sys, "frozen", False):  # `sys.executable` would run the whole program again
        raise InputError(
            "a frozen program has no Python interpreter in which to start a worker; "
            "it can plan with satplan.goap"
        )

    def start(lifeline: int | None, **options: Any) -> "Popen[bytes]":
        root, args = __file__.rsplit(os.sep, 4)[0], (preload, lifeline)
        return subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-c",
                _BOOTSTRAP.format(root=root, path=_module_path(), args=args),
            ],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _SINGLE_THREADED,
            **options,
        )

    if sys.platform == "win32":
        process = start(None, creationflags=subprocess.CREATE_NO_WINDOW)
        _adopt(process.pid)
        return Launched(process, None)
    theirs, ours = _pipe()
    with theirs, _without_interrupts():
        return Launched(start(theirs.fileno(), pass_fds=[theirs.fileno()]), ours)


def fork(preload: Sequence[str], serve: Callable[..., None]) -> Launched:
    """Only for a process that has just begun. It saves starting Python again, and the worker can
    read our standard input and what the shell opened for arguments such as `<(generate)`."""
    (lifeline, held), (incoming, stdin), (stdout, outgoing) = _pipe(), _pipe(), _pipe()
    with lifeline, incoming, outgoing, _without_interrupts():
        if pid := os.fork():
            return Launched(Forked(pid, stdin, stdout), held)
        try:
            for ours in (held, stdin, stdout):
                ours.close()
            os.environ.update(_SINGLE_THREADED)
            sys.path[:] = _module_path()
            serve(preload, lifeline.fileno(), (incoming, outgoing))
        finally:
            os._exit(1)


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    """Numbered above the standard streams, even where the caller has closed those."""
    from fcntl import F_DUPFD_CLOEXEC, fcntl

    ends = os.pipe()
    read_end, write_end = (fcntl(end, F_DUPFD_CLOEXEC, 3) for end in ends)
    for end in ends:
        os.close(end)
    return os.fdopen(read_end, "rb", buffering=0), os.fdopen(write_end, "wb", buffering=0)


@contextmanager
def _without_interrupts() -> Iterator[None]:
    """The worker inherits the mask: Ctrl-C is for the caller, and PySAT does not survive it."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _module_path() -> list[str]:
    """Ours, with the user's folder last, where a `random.py` of theirs shadows nothing."""
    here = current_folder()
    entries = [os.path.normpath(os.path.join(here, entry)) for entry in sys.path]  # noqa: PTH118
    return sorted(entries, key=lambda entry: entry == here)


def current_folder() -> str:
    try:
        return os.getcwd()  # noqa: PTH109
    except FileNotFoundError:  # absolute paths still work from a deleted folder
        return os.sep


if sys.platform == "win32":
    import ctypes
    from functools import cache

    _EXTENDED_LIMIT_INFORMATION = 9
    _KILL_ON_JOB_CLOSE = 0x2000
    _SET_QUOTA_AND_TERMINATE = 0x0101
    _kernel = ctypes.WinDLL("kernel32")
    _kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = ctypes.c_void_p

    @cache
    def _job() -> ctypes.c_void_p:
        job = ctypes.c_void_p(_kernel.CreateJobObjectW(None, None))
        limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, on 64 bits
        limits[4] = _KILL_ON_JOB_CLOSE
        _kernel.SetInformationJobObject(
            job, _EXTENDED_LIMIT_INFORMATION, limits, ctypes.sizeof(limits)
        )
        return job

    def _adopt(pid: int) -> None:
        """Tie a process to this one."""
        process = ctypes.c_void_p(_kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
        _kernel.AssignProcessToJobObject(_job(), process)
        _kernel.CloseHandle(process)
