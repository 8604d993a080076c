"""The working memory of programs that run one at a time, and the arrays that they return."""

import weakref
from collections.abc import Sequence
from math import prod

import numpy as np
from numpy.typing import NDArray

from ....core.memory import Holder
from ....core.shapes import Floats, Shape
from ....core.sizes import is_open
from .arena import HUGE_PAGE, aligned_pages
from .regions import placed, stacked

MIN_RECYCLED_WORDS = 1 << 14  # the C library reuses smaller blocks by itself
IDLE_RUNS = 4  # after which the arrays of a size that none of them wanted are let go


class Workspace:
    """One block of memory. Like a blob in Caffe, it grows to the largest size that is asked for."""

    def __init__(self) -> None:
        self.pages: NDArray[np.uint8] = np.empty(0, np.uint8)
        self.start = 0

    def place(self, sizes: Sequence[int], first: Sequence[int], last: Sequence[int]) -> list[int]:
        """Each region's offset from `start`. For open sizes, `reserve` must follow once they are known."""
        if is_open(*sizes):
            return stacked(sizes, first, last)
        offsets, total = placed(sizes, first, last)
        self.reserve(total)
        return offsets

    def reserve(self, total: int) -> None:
        """This may move `start`."""
        if total > len(self.pages):
            self.pages = aligned_pages(total, huge=total >= HUGE_PAGE)
            self.start = self.pages.ctypes.data


class Recycler:
    """Hands out an array again once nobody holds it, since the system takes long to supply new pages.

    In training, each weight thus takes turns between two arrays.
    """

    def __init__(self) -> None:
        self._lent: dict[int, list[tuple[Floats, weakref.ref]]] = {}
        self._last_wanted: dict[int, int] = {}
        self._runs = 0

    def arrays(self, shapes: Sequence[Shape]) -> list[Floats]:
        self._runs += 1
        if self._lent and self._runs % IDLE_RUNS == 0:  # or inputs of ever new sizes would fill the memory
            for words in [words for words, run in self._last_wanted.items() if run < self._runs - IDLE_RUNS]:
                del self._lent[words], self._last_wanted[words]
        return list(map(self._empty, shapes))

    def _empty(self, shape: Shape) -> Floats:
        if (words := prod(shape)) < MIN_RECYCLED_WORDS:
            return np.empty(shape, np.float32)
        lent, self._last_wanted[words] = self._lent.setdefault(words, []), self._runs
        free = next((index for index, (_, holder) in enumerate(lent) if holder() is None), None)
        buffer = np.empty(words, np.float32) if free is None else lent.pop(free)[0]
        lent.append((buffer, weakref.ref(holder := Holder(buffer))))
        return np.asarray(holder).reshape(shape)
