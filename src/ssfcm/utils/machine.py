"""What the machine allows."""

import sys
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

import psutil

_OWN_CGROUPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


@cache
def memory_limit() -> int:
    """The bytes of the machine or, on Linux, of `ulimit -v`, a container or a cluster's job, if those are fewer."""
    limits = [psutil.virtual_memory().total + psutil.swap_memory().total]
    if sys.platform == "linux":
        limits += [psutil.Process().rlimit(psutil.RLIMIT_AS)[0], *_cgroup_limits()]
    return min(limit for limit in limits if limit > 0)


def _cgroup_limits() -> list[int]:
    """Of this process's group and those above it, in either version of the interface."""
    limits = []
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controller, group = line.split(":", 2)
        for folder in (own := PurePosixPath(group.lstrip("/")), *own.parents):
            with suppress(OSError, ValueError):  # no such file, or "max"
                name = "memory.limit_in_bytes" if controller else "memory.max"
                limits.append(int((_CGROUPS / controller / folder / name).read_text()))
    return limits
