"""Memory whose address is not known while a program is planned: the caller's arrays, and working memory.

Each *region* has a range of made-up addresses, far above all real ones. The thread that makes a call swaps
them for real ones. So the caller's arrays may change between runs, and working memory is placed after the
planning, when it is known how long each region is in use.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ....core.sizes import example, largest
from ..lower.nodes import UnsupportedError
from .arena import CACHE_LINE, WORD, Address

MADE_UP = 1 << 61  # the first such address
OFFSET_BITS = 40
MIDDLE = 1 << OFFSET_BITS - 1  # a region starts halfway through its range, so that offsets may be negative
MAX_WORDS = 1 << 30  # tables hold int32 offsets, and need room to mark those outside the map


def region_address(number: int) -> Address:
    return Address(MADE_UP + (number << OFFSET_BITS) + MIDDLE)


SCRATCH = region_address(0)  # the running thread's own memory


def within_reach(words: int) -> int:
    if words >= MAX_WORDS:
        raise UnsupportedError(f"a value of {words} floats is too large; the limit is {MAX_WORDS}")
    return words


class Regions:
    """The regions of one program, by number: the scratch, the caller's arrays, then the working memory."""

    def __init__(self, callers: int) -> None:
        self.callers = slice(1, 1 + callers)
        self.sizes = [0] * self.callers.stop  # in bytes

    def new(self, words: int) -> Address:
        self.sizes.append(WORD * within_reach(words))
        return region_address(len(self.sizes) - 1)

    def lifetimes(self, calls: NDArray, stage_ends: NDArray) -> tuple[list[int], list[int]]:
        """The first and the last stage whose calls name each region. An unused one ends before it begins."""
        places = np.flatnonzero(calls >= MADE_UP)
        numbers, stages = calls[places] - MADE_UP >> OFFSET_BITS, np.searchsorted(stage_ends, places, "right")
        first, last = np.full(len(self.sizes), len(stage_ends)), np.full(len(self.sizes), -1)
        np.minimum.at(first, numbers, stages)
        np.maximum.at(last, numbers, stages)
        return first.tolist(), last.tolist()


def region_number(address: Address) -> int:
    return address.byte - MADE_UP >> OFFSET_BITS


def with_spare_line(size: int) -> int:
    """The spare line keeps regions of round sizes from starting in the same cache set."""
    return -(-size // CACHE_LINE) * CACHE_LINE + CACHE_LINE


def stacked(sizes: Sequence[int], first: Sequence[int], last: Sequence[int]) -> list[int]:
    """Offsets for open sizes. Regions that are in use together keep the order that suits the example."""
    usual, _ = placed(list(map(example, sizes)), first, last)
    used = [number for number, size in enumerate(sizes) if example(size) and first[number] <= last[number]]
    offsets = [0] * len(sizes)
    ends: dict[int, int] = {}  # by stage, of the highest region so far
    for number in sorted(used, key=usual.__getitem__):
        stages = range(first[number], last[number] + 1)
        offsets[number] = largest({ends.get(stage, 0) for stage in stages})
        ends.update(dict.fromkeys(stages, offsets[number] + with_spare_line(sizes[number])))
    return offsets


def placed(sizes: Sequence[int], first: Sequence[int], last: Sequence[int]) -> tuple[list[int], int]:
    """Offsets at which regions that are in use together do not overlap, and the total bytes.

    Each region takes the lowest gap that fits. That keeps the memory in use small, and so in the cache.
    """
    begin, end = defaultdict(list), defaultdict(list)
    for number, size in enumerate(sizes):
        if size and first[number] <= last[number]:
            begin[first[number]].append(number)
            end[last[number]].append(number)
    padded = list(map(with_spare_line, sizes))
    gaps, offsets, top = [[0, sum(padded) + 1]], [0] * len(sizes), 0
    for stage in sorted(begin.keys() | end.keys()):
        for number in begin[stage]:
            gap = next(gap for gap in gaps if gap[1] - gap[0] >= padded[number])
            offsets[number], gap[0] = gap[0], gap[0] + padded[number]
            top = max(top, gap[0])
            if gap[0] == gap[1]:
                gaps.remove(gap)
        for number in end[stage]:
            reopen(gaps, offsets[number], offsets[number] + padded[number])
    return offsets, top


def reopen(gaps: list[list[int]], start: int, stop: int) -> None:
    """Add a range to the sorted list of gaps, joined with any that it touches."""
    index = bisect(gaps, [start, stop])
    if index < len(gaps) and gaps[index][0] == stop:
        stop = gaps.pop(index)[1]
    if index and gaps[index - 1][1] == start:
        gaps[index - 1][1] = stop
    else:
        gaps.insert(index, [start, stop])
