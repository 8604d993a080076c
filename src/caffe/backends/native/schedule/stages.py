"""The stages of a program, to which each node's *planner* adds the calls that compute it.

The same planners serve fixed and open sizes. With open ones, `blocks` gives a single block that stands for
all, so a planner measures a block with `length`, and makes its choices from the `example` of each size.
"""

from collections.abc import Callable, Hashable, Iterable
from itertools import chain, pairwise
from typing import Any, TypeVar

import numpy as np

from ....core.sizes import example, formulas_of, larger, smaller, span
from ..codegen.library import Library
from ..lower.nodes import Conv, MapShape, Pair
from ..threads import Task
from .arena import Address, Arena
from .memory import MemoryPlan, Tensor
from .regions import SCRATCH
from .tables import TableMaker

T = TypeVar("T")

ITEMS_PER_THREAD = 4  # enough for the others to make up for a slow thread
MIN_ITEM_WORDS = 1 << 13  # that a simple kernel reads: a microsecond or two


def split(count: int, parts: int) -> list[range]:
    """`range(count)` in at most `parts` pieces, none empty, whose lengths differ by one at most."""
    parts = min(parts, example(count))
    parts = parts if count >= parts else 1  # which an open count takes as a condition
    return [span(*ends) for ends in pairwise(count * i // parts for i in range(parts + 1))]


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


class Stages(TableMaker):
    def __init__(
        self,
        library: Library,
        weights: PackedWeights,
        memory: MemoryPlan,
        arena: Arena,
        threads: int,
        clear_border: Callable[["Stages", Tensor, Pair], Iterable[Task]],
    ) -> None:
        super().__init__(library, memory, arena)
        self.weights, self.threads, self._clear_border = weights, threads, clear_border
        self.stages: list[list[Task]] = []
        self.scratch_words = 0
        self.scratch_start = 0  # the words before it hold rings
        self.alarm = arena.zeros(1, dtype=np.int64)
        self.alarm_address = Address.of(self.alarm)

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
        """Split `range(count)` evenly among the threads, into blocks of about `least` to `most`.

        With `alone`, work of up to `least` is not shared at all, since waiting for a thread would take
        longer.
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
        """Split a map into items of pixels and channels. Each output costs so many `reads`.

        If there are too few pixels to share, the channels are split, by so many `vectors` at a time.
        """
        least, pixels = MIN_ITEM_WORDS // example(reads), example(shape.pixels)
        if pixels >= self.threads:
            blocks = self.blocks(shape.pixels, least // example(shape.channels), alone=True)
            return [(rows, span(0, shape.channels)) for rows in blocks]
        grain = vectors * self.target.lanes
        blocks = self.blocks(-(-shape.channels // grain), least // (grain * pixels), alone=True)
        return [(span(0, shape.pixels), span(part.start * grain, part.stop * grain)) for part in blocks]

    def scratch(self, words: int) -> Address:
        """Private memory of whichever thread runs an item. It keeps nothing from one item to the next."""
        self.scratch_words = larger(self.scratch_words, self.scratch_start + words)
        return SCRATCH + self.scratch_start
