"""What planning a node works with: the tables that describe a shape, and the stages made so far."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ....ir.windows import Window
from ..codegen.compiler import Library
from ..codegen.target import Target
from ..lower.nodes import Conv, MapShape, Pair
from ..threads import SCRATCH, Task
from .arena import Address, Arena
from .memory import MAX_WORDS, MemoryPlan, Tensor

T = TypeVar("T")

ITEMS_PER_THREAD = 4  # enough for the others to make up for a slow thread
MIN_ITEM_WORDS = 1 << 13  # that a simple kernel reads: a microsecond or two


def split(count: int, parts: int) -> list[range]:
    """`range(count)` in at most `parts` pieces, none empty, whose lengths differ by one at most."""
    parts = min(parts, count)
    return [range(*ends) for ends in pairwise(count * i // parts for i in range(parts + 1))]


class PackedWeights:
    """Each node's weights in the forms that kernels read. Programs for every shape share them."""

    def __init__(self, target: Target, arena: Arena) -> None:
        self.target, self.arena = target, arena
        self._packed: dict[Hashable, Any] = {}

    def get(self, pack: Callable[..., T], node: Conv, *form: Hashable) -> T:
        key = pack, node.origin, node.weights.shape, node.groups, np.float32(node.scale).tobytes(), *form
        if key not in self._packed:
            self._packed[key] = pack(self.target, self.arena, node, *form)
        return self._packed[key]


class Stages:
    def __init__(
        self,
        library: Library,
        weights: PackedWeights,
        memory: MemoryPlan,
        slots: dict[str, Address],
        arena: Arena,
        threads: int,
    ) -> None:
        """`slots` are where each run puts the addresses of the caller's arrays."""
        self.library, self.weights, self.memory, self.arena = library, weights, memory, arena
        self.target, self.threads = library.target, threads
        self.stages: list[list[Task]] = []
        self.scratch_words = 0
        self.alarm = arena.zeros(1, dtype=np.int64)
        self._slots = slots
        self._tables: dict[Hashable, Address] = {}

    def stage(self, items: Iterable[Task]) -> None:
        """Add items that may run at once, in any order, after all earlier stages."""
        if stage := list(items):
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

    def slot(self, name: str) -> Address:
        """A place that holds a map's origin."""
        if name not in self._slots:
            self._slots[name] = self.arena.keep(np.array([self.memory[name].origin.byte]), np.int64)
        return self._slots[name]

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

        def along(axis: int, stride: int) -> NDArray:
            places = starts[axis][:, None] + np.arange(kernel[axis]) * dilation[axis]
            inside = (places >= 0) & (places < x.shape.size[axis])
            return np.where(inside, places * stride, -MAX_WORDS).astype(np.int32)

        def offsets() -> NDArray:
            # Spelling out both axes first gives NumPy long rows to add.
            down = np.tile(along(0, x.strides.row).repeat(kernel[1], axis=1), len(starts[1]))
            across = np.tile(along(1, x.strides.pixel), kernel[0]).ravel()
            return steps(x.shape.batch, x.strides.image)[:, None, None] + down + across

        places = tuple(axis.tobytes() for axis in starts)
        return self._table((x.shape.batch, x.shape.size, x.strides, places, kernel, dilation), offsets)

    def _table(self, key: Hashable, make: Callable[[], NDArray], dtype: type = np.int32) -> Address:
        """Offsets are relative, so layers of one geometry share a table, and find it in the cache."""
        if key not in self._tables:
            self._tables[key] = self.arena.keep(make(), dtype)
        return self._tables[key]


def steps(count: int, stride: int) -> NDArray[np.int32]:
    return (np.arange(count) * stride).astype(np.int32)
