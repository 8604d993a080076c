"""Where each map lives: channels last, in a region of its own or inside another map."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....core.records import record
from ..codegen.target import Target
from ..lower.nodes import MapShape, NodeGraph, Pair
from .arena import WORD, Address, Arena
from .regions import Regions, region_address, with_spare_line, within_reach
from .sharing import Sharing

NO_BORDER = 0, 0


class Strides(NamedTuple):
    image: int
    row: int
    pixel: int


@record
class Tensor:
    """A map in memory. A pixel's channels are adjacent, and the spare lanes after them may hold anything."""

    origin: Address
    shape: MapShape
    strides: Strides
    ring: int = 0  # if not 0, it holds only so many rows, and each takes the place of an earlier one

    def broadcast(self, shape: MapShape) -> "Tensor":
        """The tensor with as many pixels as `shape`: an axis of one pixel gets a stride of 0."""
        own, wanted = ((x.batch, *x.size) for x in (self.shape, shape))
        strides = (stride * (a == b) for stride, a, b in zip(self.strides, own, wanted, strict=True))
        return Tensor(self.origin, shape._replace(channels=self.shape.channels), Strides(*strides))


def strides_of(shape: MapShape, pixel: int, border: Pair = NO_BORDER) -> Strides:
    row = (shape.width + 2 * border[1]) * pixel
    return Strides((shape.height + 2 * border[0]) * row, row, pixel)


class MemoryPlan:
    """Places each map when a planner first asks for it.

    `borders` gives the rows and columns of zeros that a map's readers expect around it. A map in `dense` is
    never touched by vectors, so its pixels are not filled up.
    """

    def __init__(
        self, graph: NodeGraph, borders: dict[str, Pair], dense: set[str], target: Target, arena: Arena
    ) -> None:
        self._shapes, self._constants, self._target, self._arena = (
            graph.shapes,
            graph.constants,
            target,
            arena,
        )
        edges = graph.inputs + graph.outputs
        self.regions, self.sharing = Regions(len(edges)), Sharing(graph, borders, dense, target.lanes)
        self.to_clear: list[tuple[Tensor, Pair]] = []  # new maps, with the borders that must be set to zero
        self._borders: dict[str, Pair] = defaultdict(lambda: NO_BORDER)
        for name, border in borders.items():
            owner = self.sharing.outermost(name)
            self._borders[owner] = widest(self._borders[owner], border)
        self._tensors = {
            name: self._tensor(name, region_address(number)) for number, name in enumerate(edges, 1)
        }

    def __getitem__(self, name: str) -> Tensor:
        if name not in self._tensors:
            self._tensors[name] = self._place(name)
        return self._tensors[name]

    def place_ring(self, name: str, origin: Address, rows: int) -> int:
        """Give a map only so many rows, at this place. Returns their size in words."""
        x = self._tensor(name, origin)
        self._tensors[name] = replace(x, strides=x.strides._replace(image=0), ring=rows)
        return with_spare_line(WORD * rows * x.strides.row) // WORD

    def _place(self, name: str) -> Tensor:
        if name in self.sharing.twins:
            return self._tensor(name, self[self.sharing.twins[name]].origin)
        if inside := self.sharing.in_outermost.get(name):
            whole = self[inside.whole]
            (top, left), (down, across), (image, row, pixel) = inside.start, inside.step, whole.strides
            origin = whole.origin + (top * row + left * pixel + inside.channel)
            return Tensor(origin, self._shapes[name], Strides(image, down * row, across * pixel))
        x, (top, left) = self._tensor(name, Address(0)), self._borders[name]
        corner = top * x.strides.row + left * x.strides.pixel
        if name in self._constants:
            filling = (0, 0), (top, top), (left, left), (0, x.strides.pixel - x.shape.channels)
            start = self._arena.keep(np.pad(self._constants[name].transpose(0, 2, 3, 1), filling))
            return replace(x, origin=start + corner)
        x = replace(x, origin=self.regions.new(x.shape.batch * x.strides.image) + corner)
        if top or left:
            self.to_clear.append((x, (top, left)))
        return x

    def _tensor(self, name: str, origin: Address) -> Tensor:
        shape = self._shapes[name]
        pixel = shape.channels if name in self.sharing.dense else self._target.padded(shape.channels)
        strides = strides_of(shape, pixel, self._borders[name])
        within_reach(shape.batch * strides.image)
        return Tensor(origin, shape, strides)


def widest(a: Pair, b: Pair) -> Pair:
    return max(a[0], b[0]), max(a[1], b[1])
