"""How many threads the engines use."""

import os
from contextlib import suppress
from functools import cache
from math import ceil
from pathlib import Path

from .errors import SettingError

_requested: int | None = None


def set_num_threads(count: int | None) -> None:
    """Use this many threads from the next forward on. None means every core that this process may use."""
    global _requested
    if count is not None and count < 1:
        raise SettingError(f"the number of threads must be at least 1, not {count}")
    _requested = None if count is None else int(count)


def get_num_threads() -> int:
    return _requested or usable_cores()


@cache
def usable_cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([allowed, *quotas(Path("/sys/fs/cgroup"), Path("/proc/self/cgroup"))])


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
