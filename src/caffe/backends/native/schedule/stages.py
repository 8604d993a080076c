"""What planning a node works with: the tables that describe a shape, and the stages made so far.

The same planners serve fixed and open sizes. With open ones, `blocks` gives a single block that stands for
all, so a planner measures a block with `length`, and makes its choices from the `example` of each size.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain, pairwise
from math import prod
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ....core.sizes import example, formulas_of, is_open, larger, smaller, span
from ....ir.windows import Window
from ..codegen.library import Call, Library
from ..lower.nodes import Conv, MapShape, Pair, sliding
from ..threads import Task
from .arena import Address, Arena
from .memory import MemoryPlan, Tensor
from .regions import SCRATCH, within_reach
from .tables import OUTSIDE, AxisWindows, fill_crossings, fill_grid, fill_taps

T = TypeVar("T")

ITEMS_PER_THREAD = 4  # enough for the others to make up for a slow thread
MIN_ITEM_WORDS = 1 << 13  # that a simple kernel reads: a microsecond or two
MAX_UNROLLED_ENTRIES = 16


def split(count: int, parts: int) -> list[range]:
    """`range(count)` in at most `parts` pieces, none empty, whose lengths differ by one at most."""
    parts = min(parts, example(count))
    parts = parts if count >= parts else 1  # which an open count takes as a condition
    return [span(*ends) for ends in pairwise(count * i // parts for i in range(parts + 1))]


class ComputedTable(NamedTuple):
    """One that Python makes for each new size."""

    region: Address
    make: Callable[..., NDArray]
    sizes: tuple[int, ...]
    dtype: type


class PackedWeights:
    """Weights that never change, in the forms that kernels read. Programs for every shape share them."""

    def __init__(self, arena: Arena) -> None:
        self.arena = arena
        self._packed: dict[Hashable, Any] = {}

    def get(self, node: Conv, form: Hashable, pack: Callable[[], T]) -> T:
        key = node.filters.key(), node.groups, np.float32(node.scale).tobytes(), form
        if key not in self._packed:
            self._packed[key] = pack()
        return self._packed[key]


class Stages:
    def __init__(
        self,
        library: Library,
        weights: PackedWeights,
        memory: MemoryPlan,
        arena: Arena,
        threads: int,
        clear_border: Callable[["Stages", Tensor, Pair], Iterable[Task]],
    ) -> None:
        self.library, self.weights, self.memory, self.arena = library, weights, memory, arena
        self.target, self.threads, self._clear_border = library.target, threads, clear_border
        self.stages: list[list[Task]] = []
        self.scratch_words = 0
        self.scratch_start = 0  # the words before it hold rings
        self.alarm = arena.zeros(1, dtype=np.int64)
        self.computed_tables: list[ComputedTable] = []
        self._tables: dict[Hashable, Address] = {}
        self._fills: list[Task] = []  # of the tables that the next stage is the first to read

    def stage(self, items: Iterable[Task]) -> None:
        """Add items that may run at once, in any order, after all earlier stages."""
        if stage := list(items):
            while self.memory.to_clear:
                stage += self._clear_border(self, *self.memory.to_clear.pop())
            if self._fills:
                self.stages[-1:] = [[*self._fills, *chain(*self.stages[-1:])]]
                self._fills = []
            self.stages.append(stage)

    def blocks(self, count: int, least: int = 1, most: int | None = None, alone: bool = False) -> list[range]:
        """Split work evenly among the threads. A block is under `least` only if that is a thread's all.

        With `alone`, so little work is not shared at all: waiting for another thread would take longer.
        """
        least, share = max(example(least), 1), -(-count // self.threads)
        each = smaller(ITEMS_PER_THREAD, larger(1, share // least))
        parts = self.threads * larger(each, -(-share // example(most)) if most else 1)
        if alone:
            parts = smaller(parts, 1 + (count - 1) // least * parts)
        if not (formulas := formulas_of([count])):
            return split(count, parts)
        turn = formulas.counter(parts := smaller(parts, count))
        return [span(count * turn // parts, count * (turn + 1) // parts)]

    def pieces(self, shape: MapShape, reads: int, vectors: int = 1) -> list[tuple[range, range]]:
        """Pixels and channels for each item. With too few pixels, the channels go by so many `vectors`."""
        least, pixels = MIN_ITEM_WORDS // example(reads), example(shape.pixels)
        if pixels >= self.threads:
            blocks = self.blocks(shape.pixels, least // example(shape.channels), alone=True)
            return [(rows, span(0, shape.channels)) for rows in blocks]
        grain = vectors * self.target.lanes
        blocks = self.blocks(-(-shape.channels // grain), least // (grain * pixels), alone=True)
        return [(span(0, shape.pixels), span(part.start * grain, part.stop * grain)) for part in blocks]

    def scratch(self, words: int) -> Address:
        """Memory of whichever thread runs the item. Nothing in it outlasts the item."""
        self.scratch_words = larger(self.scratch_words, self.scratch_start + words)
        return SCRATCH + self.scratch_start

    def temporary(self, words: int) -> Address:
        """Memory that all threads see, from the first stage that names it to the last."""
        return self.memory.regions.new(words)

    def table(self, values: NDArray, dtype: type = np.int32) -> Address:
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
