"""Starts a worker process. It never imports the caller's main module, so needs no main guard."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import IO, Any

from satplan.runtime.workers import lifeline

# Thread pools for linear algebra slow numpy's import, and we do none.
_SINGLE_THREADED = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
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
        lifeline.adopt(process.pid)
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
