"""Whether the address space has room left. LLVM and new threads end the process if they find none."""

import mmap
import sys

SPARE = 64 << 20  # bytes: ample for compiling a kernel, or for a thread's first allocations
THREAD_BYTES = 16 << 20  # twice the usual stack


def has_room(size: int = 0) -> bool:
    """For so many bytes and some to spare. Asking touches no memory."""
    if sys.platform == "win32":
        return True
    try:
        with mmap.mmap(-1, SPARE, mmap.MAP_PRIVATE), mmap.mmap(-1, size + 1, mmap.MAP_PRIVATE, prot=0):
            return True
    except (OSError, OverflowError, MemoryError):
        return False
