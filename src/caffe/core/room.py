"""Room in the process's memory. LLVM and new threads end the process if they find none."""

import ctypes
import mmap
import sys

SPARE = 64 << 20  # bytes: ample for compiling a kernel, or for a thread's first allocations
THREAD_BYTES = 16 << 20  # twice the usual stack


def has_room(size: int = 0) -> bool:
    """Whether the address space holds so many more bytes and some to spare. Asking touches no memory."""
    if sys.platform == "win32":
        return True
    try:
        with mmap.mmap(-1, SPARE, mmap.MAP_PRIVATE), mmap.mmap(-1, size + 1, mmap.MAP_PRIVATE, prot=0):
            return True
    except (OSError, OverflowError, MemoryError):
        return False


def release_freed_memory() -> None:
    """Give the system the freed memory that glibc keeps for later allocations."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(ctypes.c_size_t(0))
