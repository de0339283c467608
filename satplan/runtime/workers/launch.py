"""Starts a worker process that ends with its parent, even by `kill -9` while C code holds the GIL.

On POSIX the parent holds one end of a pipe that is never written, the lifeline, and the kernel
signals the worker when that end closes. Unlike Linux's PR_SET_PDEATHSIG, this does not fire when
the thread that started the worker ends. On Windows, a job object takes its members with it.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import IO, Any

# Thread pools for linear algebra slow numpy's import, and we do none.
_SINGLE_THREADED = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# It never imports the caller's main module, which therefore needs no main guard.
_BOOTSTRAP = (
    "import sys; sys.path.insert(0, {root!a}); import satplan; sys.path[:] = {path!a}; "
    "from satplan.runtime.workers.serve import main; main(*{args!a})"
)


def launch(
    preload: Sequence[str], share_input: bool
) -> tuple[subprocess.Popen[bytes], IO[bytes] | None]:
    """The process, with pipes as its standard streams, and our end of its lifeline."""
    if sys.platform == "win32":
        process = _start(preload, None, None, creationflags=subprocess.CREATE_NO_WINDOW)
        _adopt(process.pid)
        return process, None
    with ExitStack() as cleanup:
        from fcntl import F_DUPFD_CLOEXEC, fcntl

        def copy(descriptor: int) -> int:
            """Numbered above the standard streams, even where the caller has closed those."""
            cleanup.callback(os.close, number := fcntl(descriptor, F_DUPFD_CLOEXEC, 3))
            return number

        read_end, write_end = os.pipe()
        cleanup.callback(os.close, read_end)
        held = os.fdopen(write_end, "wb", buffering=0)
        shared, stdin = [theirs := copy(read_end)], None
        if share_input and sys.stdin is not None:
            stdin = copy(0)
            shared += [stdin, *_inherited_descriptors()]
        # The worker inherits the mask: Ctrl-C is for the caller, and PySAT does not survive it.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        cleanup.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        return _start(preload, theirs, stdin, pass_fds=shared), held


def _start(*args: object, **options: Any) -> subprocess.Popen[bytes]:
    """`args` are those of `serve.main`, and `options` are for `Popen`."""
    root = __file__.rsplit(os.sep, 4)[0]
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _BOOTSTRAP.format(root=root, path=_module_path(), args=args)],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | _SINGLE_THREADED,
        **options,
    )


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


def _inherited_descriptors() -> list[int]:
    """What the shell opened for arguments such as `<(generate)`."""
    found = []
    for argument in sys.argv:
        _, is_descriptor, number = argument.rpartition("/fd/")
        with suppress(OSError, ValueError, OverflowError):
            if is_descriptor and os.get_inheritable(int(number)):
                found.append(int(number))
    return found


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
