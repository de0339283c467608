"""Ends a worker when its parent dies, even by `kill -9` and while C code holds the GIL.

On POSIX the parent holds one end of a pipe that is never written, and the kernel signals the worker
when that end closes. Unlike Linux's PR_SET_PDEATHSIG, this does not fire when the thread that
started the worker ends. On Windows, the parent holds a job object that takes its members with it.
"""

import os
import sys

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

    def adopt(pid: int) -> None:
        """In the parent: tie a process to this one."""
        process = ctypes.c_void_p(_kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
        _kernel.AssignProcessToJobObject(_job(), process)
        _kernel.CloseHandle(process)

else:

    def die_when_closed(descriptor: int) -> None:
        """In the worker: have the kernel end this process when the pipe's other end closes."""
        import fcntl
        import signal

        if sys.platform == "linux":
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGKILL)
        else:  # the BSDs always send SIGIO; a handler in C needs no GIL
            import ctypes

            libc = ctypes.CDLL(None)
            libc.signal(signal.SIGIO, libc._exit)
        fcntl.fcntl(descriptor, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
        try:
            os.read(descriptor, 1)
        except BlockingIOError:
            return
        os._exit(1)  # the parent died before the signal was set up
