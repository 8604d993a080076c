"""How many threads the engines use."""

import os
import sys
import time
from contextlib import suppress
from functools import cache, lru_cache
from math import ceil
from pathlib import Path

from .errors import SettingError

MOMENT_BITS = 20  # of nanoseconds: about a millisecond

_requested: int | None = None


def set_num_threads(count: int | None) -> None:
    """Use this many threads from the next forward on. None restores the default."""
    global _requested
    if count is not None and count < 1:
        raise SettingError(f"the number of threads must be at least 1, not {count}")
    _requested = None if count is None else int(count)


def get_num_threads() -> int:
    """The number of threads that a forward or a step may use.

    By default that is the number of cores that this process may use now, or OMP_NUM_THREADS if that is fewer.
    """
    if _requested:
        return _requested
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, most_threads(os.environ.get("OMP_NUM_THREADS", "")))


def threads_lately() -> int:
    """Like `get_num_threads`, but up to a millisecond old, since asking the system takes microseconds."""
    return _requested or threads_in(time.monotonic_ns() >> MOMENT_BITS)


@lru_cache(maxsize=1)
def threads_in(moment: int) -> int:
    return get_num_threads()


@cache
def most_threads(omp_num_threads: str) -> int:
    """OpenMP lists a count for each level of nesting. Anything but a positive number sets no limit."""
    outermost = omp_num_threads.partition(",")[0].strip()
    asked = int(outermost) if outermost.isdecimal() else 0
    return min([asked or sys.maxsize, *quotas(Path("/sys/fs/cgroup"), Path("/proc/self/cgroup"))])


def quotas(root: Path, membership: Path) -> list[int]:
    """The limits, in cores, on this process's control group and its ancestors, in either cgroup version."""
    groups = [Path()]
    with suppress(OSError):
        groups += [Path(line.split(":", 2)[2].lstrip("/")) for line in membership.read_text().splitlines()]
    found = []
    for group in {ancestor for own in groups for ancestor in (own, *own.parents)}:
        old = root / "cpu" / group
        for files in [root / group / "cpu.max"], [old / "cpu.cfs_quota_us", old / "cpu.cfs_period_us"]:
            with suppress(OSError):
                quota, period = " ".join(file.read_text() for file in files).split()
                if quota.isdecimal():  # "max" and -1 mean no limit
                    found.append(ceil(int(quota) / int(period)))
    return found
