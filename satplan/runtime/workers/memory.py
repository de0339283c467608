"""How much memory a process holds, and how much the machine has left."""

import mmap
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

MEGABYTE = 2**20

# For each version of Linux's control groups: the mount, then the names of the limit, of the usage
# and of the part of the usage that is file cache, which the kernel can drop.
_CGROUPS = {
    "": ("", "memory.max", "memory.current", "inactive_file"),
    "memory": ("/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def resident_megabytes(pid: int) -> float | None:
    """None once the process is gone."""
    if sys.platform == "linux":  # importing psutil would cost a short run a tenth of its time
        try:
            return int(_read(f"/proc/{pid}/statm").split()[1]) * mmap.PAGESIZE / MEGABYTE
        except OSError:
            return None
    import psutil

    try:
        return psutil.Process(pid).memory_info().rss / MEGABYTE
    except psutil.Error:
        return None


def spare_megabytes() -> float:
    """What can still be allocated before the machine, or our container, is nearly full."""
    import psutil

    machine = psutil.virtual_memory()
    pools = [(machine.total, machine.available), *cgroup_pools(_own_cgroups(), "/sys/fs/cgroup")]
    return min(free - min(total / 10, 1024 * MEGABYTE) for total, free in pools) / MEGABYTE


def cgroup_pools(membership: str, root: str) -> Iterator[tuple[int, int]]:
    """The size and the free bytes of each limited control group that encloses a process."""
    for line in membership.splitlines():
        _, controller, path = line.split(":", 2)
        if controller not in _CGROUPS:
            continue
        mount, limit_file, usage_file, cache_key = _CGROUPS[controller]
        parts = path.rstrip("/").split("/")
        for depth in range(1, len(parts) + 1):
            folder = root + mount + "/".join(parts[:depth])
            with suppress(OSError, ValueError):  # no such group, or its limit is "max"
                if (limit := int(_read(f"{folder}/{limit_file}"))) < 2**60:
                    usage = int(_read(f"{folder}/{usage_file}"))
                    stats = dict(map(str.split, _read(f"{folder}/memory.stat").splitlines()))
                    yield limit, limit - usage + int(stats.get(cache_key, 0))


@cache
def _own_cgroups() -> str:
    with suppress(OSError):
        return _read("/proc/self/cgroup")
    return ""


def _read(path: str) -> str:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        return file.read().decode(errors="replace")
