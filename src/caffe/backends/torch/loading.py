"""Importing torch, with the process set up for it."""

import ctypes
import os
import platform
import sys
from functools import cache

from ...core.errors import import_extra
from ...core.forking import BUILD_LOCK

# An idle OpenMP thread looks for work so many times before it sleeps. With the default of 300,000, a step
# takes many times as long whenever another process, or our own prefetching, wants the core.
SPINS = "5000"
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def import_torch(purpose: str) -> None:
    if sys.modules.get("torch"):
        return
    if ours := not {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"} & os.environ.keys():
        os.environ["GOMP_SPINCOUNT"] = SPINS
    try:
        with BUILD_LOCK:
            import_extra("torch", "train", purpose)
    finally:
        if ours:
            del os.environ["GOMP_SPINCOUNT"]


@cache
def keep_freed_memory() -> None:
    """Each training step frees what the next one needs. By default glibc returns it, to be paged in again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_TRIM_THRESHOLD, -1)
        mallopt(M_MMAP_MAX, 0)
