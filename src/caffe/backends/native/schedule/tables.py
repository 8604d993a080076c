"""The tables through which kernels find their pixels and their constants.

A table of offsets is filled at once if its sizes are fixed. With open sizes it lies in working memory, and a
kernel fills it in each run.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....core.sizes import is_open
from ....ir.windows import Window
from ..codegen.library import Call, Library
from ..lower.nodes import Pair, sliding
from ..threads import Task
from .arena import Address, Arena
from .filling import OUTSIDE, AxisWindows, fill_crossings, fill_grid, fill_taps
from .memory import MemoryPlan, Tensor
from .regions import within_reach

MAX_UNROLLED_ENTRIES = 16


class ComputedTable(NamedTuple):
    """A table that Python makes anew for each shape."""

    region: Address
    make: Callable[..., NDArray]
    sizes: tuple[int, ...]
    dtype: type


class TableMaker:
    def __init__(self, library: Library, memory: MemoryPlan, arena: Arena) -> None:
        self.library, self.target, self.memory, self.arena = library, library.target, memory, arena
        self.computed_tables: list[ComputedTable] = []
        self._tables: dict[Hashable, Address] = {}
        self._fills: list[Task] = []  # of the tables that no stage has read yet

    def temporary(self, words: int) -> Address:
        """Memory that all threads see, from the first stage that uses it to the last."""
        return self.memory.regions.new(words)

    def table(self, values: NDArray, dtype: type = np.int32) -> Address:
        """A table of these values."""
        key = dtype, values.dtype.char, values.tobytes()
        return self._shared(key, lambda: self.arena.keep(values, dtype))

    def computed_table(self, make: Callable[..., NDArray], *sizes: int, dtype: type = np.int32) -> Address:
        """The table that `make` gives for these sizes, which may be open."""
        if not is_open(*sizes):
            return self.arena.keep(make(*sizes), dtype)
        self.computed_tables.append(ComputedTable(region := self.temporary(0), make, sizes, dtype))
        return region

    def filled(self, value: float, channels: int) -> Address:
        """A pixel that holds one value."""
        return self._shared(
            (value, channels),
            lambda: self.computed_table(
                lambda n: np.full(n, value), self.target.padded(channels), dtype=np.float32
            ),
        )

    def pixels(self, x: Tensor, size: Pair | None = None, stride: Pair = (1, 1)) -> Address:
        """A table of the offsets of x's pixels: all of them, or a grid of this size and stride."""
        if x.ring:
            return self.windows(x, sliding(stride=stride), size or x.shape.size)
        image, row, pixel = x.strides
        sizes = x.shape.batch, *(size or x.shape.size)
        return self.grid(sizes, (image, stride[0] * row, stride[1] * pixel))

    def grid(self, sizes: tuple[int, ...], strides: tuple[int, ...]) -> Address:
        """A table of the offsets that nested loops reach."""
        pairs = [pair for pair in zip(sizes, strides, strict=True) if is_open(pair[0]) or pair[0] > 1]
        loops = [*[1, 0] * (3 - len(pairs)), *chain(*pairs)]  # few ranks mean few kernels

        def calls(table: Address) -> Task:
            return [self.library.get(fill_grid, len(loops) // 2)(result=table, loops=loops)]

        return self._shared(tuple(loops), lambda: self._filled_by(calls, prod(sizes), is_open(*loops)))

    def windows(self, x: Tensor, window: Window, size: Pair) -> Address:
        """A table with the offset of every tap of every window. It is negative outside the map."""
        return self.patches(
            x, *map(AxisWindows, size, window.stride, window.pad, window.kernel, window.dilation)
        )

    def patches(self, x: Tensor, down: AxisWindows, across: AxisWindows) -> Address:
        """As `windows`. The offsets along each axis are worked out behind the table."""
        if x.ring:
            return self.crossings(x, down.places(), across.places())
        (image, *strides), axes = x.strides, (down, across)
        words = x.shape.batch * prod(axis.windows * axis.taps for axis in axes)

        def calls(table: Address) -> Task:
            places = table + words, table + (words + down.windows * down.taps)
            along = [
                self.library.get(fill_taps)(**axis._asdict(), length=length, stride=stride, result=place)
                for axis, length, stride, place in zip(axes, x.shape.size, strides, places, strict=True)
            ]
            shapes = [(axis.windows, axis.taps) for axis in axes]
            return [*along, self._crossing(x, shapes, places, table)]

        key = x.shape.batch, *x.shape.size, image, *strides, *down, *across
        total = words + sum(axis.windows * axis.taps for axis in axes)
        return self._shared(("patches", key), lambda: self._filled_by(calls, total, is_open(*key)))

    def crossings(self, x: Tensor, rows: NDArray, columns: NDArray) -> Address:
        """As `windows`, from the row and the column of each window's taps."""
        offsets = (rows % x.ring if x.ring else rows) * x.strides.row, columns * x.strides.pixel
        places = [
            self.table(np.where((taps >= 0) & (taps < length), along, OUTSIDE))
            for taps, length, along in zip((rows, columns), x.shape.size, offsets, strict=True)
        ]

        def calls(table: Address) -> Task:
            return [self._crossing(x, [rows.shape, columns.shape], places, table)]

        key = x.shape.batch, x.strides.image, rows.shape, columns.shape, *(place.byte for place in places)
        words = x.shape.batch * rows.size * columns.size
        return self._shared(key, lambda: self._filled_by(calls, words, is_open(words)))

    def _crossing(self, x: Tensor, shapes: Sequence[Pair], places: Iterable[Address], table: Address) -> Call:
        (rows, row_taps), (columns, column_taps), (down, across) = *shapes, places
        # Only an open table is filled often enough to pay for a kernel of its own.
        is_unrolled = (
            is_open(rows, columns) and not is_open(column_taps) and column_taps <= MAX_UNROLLED_ENTRIES
        )
        return self.library.get(fill_crossings, column_taps if is_unrolled else 0)(
            images=x.shape.batch,
            image_stride=x.strides.image,
            rows=rows,
            row_taps=row_taps,
            down=down,
            columns=columns,
            column_taps=column_taps,
            across=across,
            result=table,
        )

    def _filled_by(self, calls: Callable[[Address], Task], words: int, in_each_run: bool) -> Address:
        if in_each_run:
            self._fills.append(calls(table := self.temporary(words)))
            return table
        for call in calls(table := Address.of(self.arena.zeros(within_reach(words), dtype=np.int32))):
            call.run()
        return table

    def _shared(self, key: Hashable, make: Callable[[], Address]) -> Address:
        """Offsets are relative, so layers of one geometry share a table, and find it in the cache."""
        if (table := self._tables.get(key)) is None:
            table = self._tables[key] = make()
        return table
