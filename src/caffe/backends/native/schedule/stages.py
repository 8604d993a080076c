"""What planning a node works with: the tables that describe a shape, and the stages made so far."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ....ir.windows import Window
from ..codegen.library import Library
from ..lower.nodes import Conv, MapShape, Pair
from ..threads import Task
from .arena import Address, Arena
from .memory import MemoryPlan, Tensor
from .regions import MAX_WORDS, SCRATCH

T = TypeVar("T")

ITEMS_PER_THREAD = 4  # enough for the others to make up for a slow thread
MIN_ITEM_WORDS = 1 << 13  # that a simple kernel reads: a microsecond or two


def split(count: int, parts: int) -> list[range]:
    """`range(count)` in at most `parts` pieces, none empty, whose lengths differ by one at most."""
    parts = min(parts, count)
    return [range(*ends) for ends in pairwise(count * i // parts for i in range(parts + 1))]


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
        self.alarm = arena.zeros(1, dtype=np.int64)
        self._tables: dict[Hashable, Address] = {}

    def stage(self, items: Iterable[Task]) -> None:
        """Add items that may run at once, in any order, after all earlier stages."""
        if stage := list(items):
            while self.memory.to_clear:
                stage += self._clear_border(self, *self.memory.to_clear.pop())
            self.stages.append(stage)

    def blocks(self, count: int, least: int = 1, most: int | None = None, alone: bool = False) -> list[range]:
        """Split work evenly among the threads. A block is under `least` only if that is a thread's all.

        With `alone`, so little work is not shared at all: waiting for another thread would take longer.
        """
        if alone and count <= least:
            return [range(count)]
        share = -(-count // self.threads)
        each = min(ITEMS_PER_THREAD, max(1, share // max(least, 1)))
        return split(count, self.threads * max(each, -(-share // (most or share))))

    def pieces(self, shape: MapShape, reads: int, vectors: int = 1) -> list[tuple[range, range]]:
        """Pixels and channels for each item. With too few pixels, the channels go by so many `vectors`."""
        least = MIN_ITEM_WORDS // reads
        if shape.pixels >= self.threads:
            blocks = self.blocks(shape.pixels, least // shape.channels, alone=True)
            return [(rows, range(shape.channels)) for rows in blocks]
        grain = vectors * self.target.lanes
        blocks = self.blocks(-(-shape.channels // grain), least // (grain * shape.pixels), alone=True)
        return [(range(shape.pixels), range(part.start * grain, part.stop * grain)) for part in blocks]

    def scratch(self, words: int) -> Address:
        """Memory of whichever thread runs the item. Nothing in it outlasts the item."""
        self.scratch_words = max(self.scratch_words, words)
        return SCRATCH

    def temporary(self, words: int) -> Address:
        """Memory that all threads see, from the first stage that names it to the last."""
        return self.memory.regions.new(words)

    def table(self, values: NDArray, dtype: type = np.int32) -> Address:
        return self._table((dtype, values.dtype.char, values.tobytes()), lambda: values, dtype)

    def filled(self, value: float, channels: int) -> Address:
        """A pixel that holds one value."""
        return self._table(
            (value, channels), lambda: np.full(self.target.padded(channels), value), np.float32
        )

    def pixels(self, x: Tensor, size: Pair | None = None, stride: Pair = (1, 1)) -> Address:
        """A table of the offsets of x's pixels: all of them, or a grid of this size and stride."""
        image, row, pixel = x.strides
        sizes = x.shape.batch, *(size or x.shape.size)
        return self.grid(sizes, (image, stride[0] * row, stride[1] * pixel))

    def grid(self, sizes: tuple[int, ...], strides: tuple[int, ...]) -> Address:
        """A table of the offsets that nested loops reach."""
        return self._table((sizes, strides), lambda: reduce(np.add.outer, map(steps, sizes, strides)))

    def windows(self, x: Tensor, window: Window, size: Pair) -> Address:
        """A table with the offset of every tap of every window. It is negative outside the map."""
        axes = zip(size, window.stride, window.pad, strict=True)
        starts = [np.arange(count) * stride - pad for count, stride, pad in axes]
        return self.patches(x, starts, window.kernel, window.dilation)

    def patches(self, x: Tensor, starts: Sequence[NDArray], kernel: Pair, dilation: Pair) -> Address:
        """As `windows`, for windows that start at any rows and columns."""
        axes = zip(starts, kernel, dilation, strict=True)
        return self.crossings(x, *(first[:, None] + np.arange(taps) * step for first, taps, step in axes))

    def crossings(self, x: Tensor, rows: NDArray, columns: NDArray) -> Address:
        """As `windows`, from the rows and the columns of each window's taps."""

        def along(places: NDArray, length: int, stride: int) -> NDArray:
            return np.where((places >= 0) & (places < length), places * stride, -MAX_WORDS).astype(np.int32)

        def offsets() -> NDArray:
            # Spelling out both axes first gives NumPy long rows to add.
            down = along(rows, x.shape.height, x.strides.row).repeat(columns.shape[1], axis=1)
            across = np.tile(along(columns, x.shape.width, x.strides.pixel), rows.shape[1]).ravel()
            return steps(x.shape.batch, x.strides.image)[:, None, None] + np.tile(down, len(columns)) + across

        places = rows.shape, rows.tobytes(), columns.shape, columns.tobytes()
        return self._table((x.shape.batch, x.shape.size, x.strides, places), offsets)

    def _table(self, key: Hashable, make: Callable[[], NDArray], dtype: type = np.int32) -> Address:
        """Offsets are relative, so layers of one geometry share a table, and find it in the cache."""
        if key not in self._tables:
            self._tables[key] = self.arena.keep(make(), dtype)
        return self._tables[key]


def steps(count: int, stride: int) -> NDArray[np.int32]:
    return (np.arange(count) * stride).astype(np.int32)
