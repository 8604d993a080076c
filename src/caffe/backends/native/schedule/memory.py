"""Where each value lives: channels last, in blocks that are reused once their readers have run."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..codegen.target import Target
from ..lower.nodes import ChannelConcat, MapNode, MapShape, NodeGraph, Pair, UnsupportedError
from .arena import Address, Arena

MAX_WORDS = 1 << 30  # tables hold int32 offsets, and need room to mark those outside the map


class Strides(NamedTuple):
    image: int
    row: int
    pixel: int


@dataclass(frozen=True)
class Tensor:
    """A pixel's channels are adjacent. The lanes that fill up its last vector may hold anything."""

    origin: Address
    shape: MapShape
    strides: Strides

    def broadcast(self, shape: MapShape) -> "Tensor":
        """With as many pixels as `shape`, by standing still on the axes where it has only one."""
        own, wanted = ((x.batch, *x.size) for x in (self.shape, shape))
        strides = (stride * (a == b) for stride, a, b in zip(self.strides, own, wanted, strict=True))
        return Tensor(self.origin, shape._replace(channels=self.shape.channels), Strides(*strides))


@dataclass(frozen=True)
class Region:
    start: Address
    words: int
    pool: Hashable  # it is reused only within its pool. Blocks with borders have one, and start as zeros.


class MemoryPlan:
    """Places values as the nodes are planned, in order.

    `borders` gives the rows and columns of zeros that a value's readers expect around it. A value in
    `dense` is never touched by vectors, so its pixels are not filled up.
    """

    def __init__(
        self,
        graph: NodeGraph,
        borders: dict[str, Pair],
        dense: set[str],
        target: Target,
        arena: Arena,
        workspace: Arena,
    ) -> None:
        self._shapes, self._constants = graph.shapes, graph.constants
        self._target, self._arena, self._workspace = target, arena, workspace
        self.parts = parts_of_concats(graph, target.lanes)
        self._places: dict[str, tuple[str, int]] = {}  # of each part, in the outermost ChannelConcat
        for name in (node.output for node in reversed(graph.nodes) if node.output in self.parts):
            whole, channel = self.parts[name]
            owner, start = self._places.get(whole, (whole, 0))
            self._places[name] = owner, start + channel
        self._dense = dense - self.parts.keys()
        self._borders: dict[str, Pair] = defaultdict(lambda: (0, 0))
        for name, border in borders.items():
            owner = self._owner(name)
            self._borders[owner] = widest(self._borders[owner], border)
        self._reads_left = Counter(map(self._owner, graph.readers().elements()))
        self._tensors = {name: callers(graph.shapes[name]) for name in graph.inputs + graph.outputs}
        self._blocks: dict[str, Region] = {}
        self._free: dict[Hashable, list[Region]] = defaultdict(list)

    def __getitem__(self, name: str) -> Tensor:
        if name in self.parts:
            whole_name, channel = self._places[name]
            whole = self[whole_name]
            return replace(whole, origin=whole.origin + channel, shape=self._shapes[name])
        if name not in self._tensors:
            self._tensors[name] = self._place(name)
        return self._tensors[name]

    def retire(self, node: MapNode) -> None:
        """Free what this node was the last to read."""
        for owner in map(self._owner, node.inputs):
            self._reads_left[owner] -= 1
            if not self._reads_left[owner] and owner in self._blocks:
                self.release(self._blocks.pop(owner))

    def borrow(self, words: int, pool: Hashable = None) -> Region:
        """The block freed last that is large enough, since that one is likeliest to be in the cache."""
        for block in reversed(self._free[pool]):
            if block.words >= words:
                self._free[pool].remove(block)
                return block
        allocate = self._arena.zeros if pool else self._workspace.empty
        return Region(Address.of(allocate(within_reach(words))), words, pool)

    def release(self, block: Region) -> None:
        self._free[block.pool].append(block)

    def _owner(self, name: str) -> str:
        return self._places[name][0] if name in self.parts else name

    def _place(self, name: str) -> Tensor:
        shape, (top, left) = self._shapes[name], self._borders[name]
        pixel = shape.channels if name in self._dense else self._target.padded(shape.channels)
        row = (shape.width + 2 * left) * pixel
        strides = Strides((shape.height + 2 * top) * row, row, pixel)
        corner = top * row + left * pixel
        if name in self._constants:
            within_reach(shape.batch * strides.image)
            filling = (0, 0), (top, top), (left, left), (0, pixel - shape.channels)
            start = self._arena.keep(np.pad(self._constants[name].transpose(0, 2, 3, 1), filling))
            return Tensor(start + corner, shape, strides)
        # Nothing ever writes a border, so it stays zero as long as the block keeps one geometry.
        pool = (strides, top, left) if top or left else None
        block = self._blocks[name] = self.borrow(shape.batch * strides.image, pool)
        return Tensor(block.start + corner, shape, strides)


def callers(flat: MapShape) -> Tensor:
    """One of the caller's arrays. It has an origin only during a run."""
    return Tensor(Address(0), flat, Strides(within_reach(flat.channels), 0, 0))


def within_reach(words: int) -> int:
    if words >= MAX_WORDS:
        raise UnsupportedError(f"a value of {words} floats is too large; the limit is {MAX_WORDS}")
    return words


def widest(a: Pair, b: Pair) -> Pair:
    return max(a[0], b[0]), max(a[1], b[1])


def parts_of_concats(graph: NodeGraph, lanes: int) -> dict[str, tuple[str, int]]:
    """The values that can be written straight into a concatenation, with its name and their channel."""
    parts: dict[str, tuple[str, int]] = {}
    for node in graph.nodes:
        if isinstance(node, ChannelConcat):
            channel = 0
            for name in node.inputs:
                channels = graph.shapes[name].channels
                if channel % lanes == 0 and channels % lanes == 0 and name not in graph.constants:
                    parts.setdefault(name, (node.output, channel))
                channel += channels
    return parts
