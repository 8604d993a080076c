"""Memory that kernels point into. An *arena* hands it out, and frees all of it at once."""

import mmap
from contextlib import suppress
from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..lower.nodes import UnsupportedError

WORD = 4  # bytes
CACHE_LINE = 64
LINE_WORDS = CACHE_LINE // WORD
HUGE_PAGE = 2 << 20
FIRST_CHUNK = 1 << 20
CHUNK = 64 << 20  # only the pages that are touched cost memory


class Address:
    """An address in bytes, for planners. As with the emitter's `Pointer`, adding to it moves by words."""

    __slots__ = ("byte",)

    def __init__(self, byte: int) -> None:
        self.byte = byte

    @classmethod
    def of(cls, array: NDArray) -> "Address":
        return cls(array.ctypes.data)

    def __add__(self, words: int) -> "Address":
        return Address(self.byte + WORD * words)

    def __index__(self) -> int:
        return self.byte


def map_pages(size: int) -> mmap.mmap:
    # Python's default is a shared mapping, which a forked child would write through to its parent.
    private: dict[str, Any] = {"flags": mmap.MAP_PRIVATE} if hasattr(mmap, "MAP_PRIVATE") else {}
    try:
        return mmap.mmap(-1, size, **private)
    except OSError as error:
        raise UnsupportedError(f"the system refuses {size} bytes of memory") from error


def aligned_pages(size: int, huge: bool) -> NDArray[np.uint8]:
    """At least so many bytes of zeros, which start on a huge page if that is asked for."""
    chunk = map_pages(size + 2 * HUGE_PAGE * huge)
    pages = np.frombuffer(chunk, np.uint8)
    if not huge:
        return pages
    with suppress(AttributeError, OSError):
        chunk.madvise(mmap.MADV_HUGEPAGE)
    return pages[-pages.ctypes.data % HUGE_PAGE :]


class Arena:
    """Hands out zeroed, aligned arrays one after another, on huge pages where the system has them."""

    def __init__(self) -> None:
        self._chunks: list[NDArray[np.uint8]] = []
        self._free: NDArray[np.uint8] = np.empty(0, np.uint8)

    def zeros(self, *shape: int, dtype: DTypeLike = np.float32) -> NDArray:
        size = prod(shape) * np.dtype(dtype).itemsize
        return self.take(size).view(dtype).reshape(shape)

    def keep(self, array: NDArray, dtype: DTypeLike = np.float32) -> Address:
        copy = self.zeros(*array.shape, dtype=dtype)
        copy[...] = array
        return Address.of(copy)

    def take(self, size: int) -> NDArray[np.uint8]:
        if size > len(self._free):
            self._free = self._more_pages(size)
        # The spare line keeps arrays of round sizes from starting in the same cache set.
        block, self._free = self._free[:size], self._free[size + -size % CACHE_LINE + CACHE_LINE :]
        return block

    def _more_pages(self, size: int) -> NDArray[np.uint8]:
        """A new chunk. The first is on small pages, so that a small program takes little memory."""
        small = not self._chunks and size <= FIRST_CHUNK
        self._chunks.append(aligned_pages(FIRST_CHUNK if small else max(size, CHUNK), huge=not small))
        return self._chunks[-1]
