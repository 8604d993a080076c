"""Memory in which a kernel cannot stray by one float unnoticed."""

import ctypes
import mmap
import sys

import numpy as np

from caffe.backends.native.schedule.arena import Arena, map_pages

CANARY = 0xFF  # four of them are a NaN
PROTECT = None if sys.platform == "win32" else ctypes.CDLL(None).mprotect


class GuardedArena(Arena):
    """Every array touches a page that faults, at one end. The rest of its pages holds canaries."""

    def __init__(self, at_start):
        super().__init__()
        self.at_start, self.margins = at_start, []

    def take(self, size):
        page = mmap.PAGESIZE
        pages = np.frombuffer(map_pages(size + -size % page + 2 * page), np.uint8)
        inner = pages[page:-page]
        for guard in (pages[:page], pages[-page:]) if PROTECT else ():
            assert PROTECT(ctypes.c_void_p(guard.ctypes.data), ctypes.c_size_t(page), 0) == 0
        cut = size if self.at_start else len(inner) - size
        block, margin = (inner[:cut], inner[cut:])[:: 1 if self.at_start else -1]
        margin[:] = CANARY
        self.margins.append(margin)
        return block

    def intact(self):
        return all((margin == CANARY).all() for margin in self.margins)


class GuardedWorkspace:
    """Each region is an array of its own, and starts full of NaNs."""

    start = 0

    def __init__(self, arena):
        self.arena = arena

    def place(self, sizes, first, last):
        blocks = [self.arena.take(size) for size in sizes]
        for block in blocks:
            block[:] = CANARY
        return [block.ctypes.data for block in blocks]
