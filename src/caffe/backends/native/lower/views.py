"""*Views* of maps. They make reshaping, permuting, cutting and repeating free until a kernel needs a map."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....core.shapes import Shape, with_size
from ....core.sizes import length


class Axis(NamedTuple):
    size: int
    along: int = 0  # which of the map's axes it walks
    step: int = 0


class IndexGrid(NamedTuple):
    """Indices that nested loops reach, such as those of a channel shuffle."""

    start: int
    loops: tuple[tuple[int, int], ...]  # each one's size and step

    @classmethod
    def of(cls, indices: NDArray) -> "IndexGrid | None":
        rest, loops = indices.ravel().astype(np.int64), []
        while len(rest) > 1:
            step = int(rest[1] - rest[0])
            size = 1 + int(np.argmin(np.append(np.diff(rest) == step, False)))
            if len(rest) % size or (np.diff(rest.reshape(-1, size)) != step).any():
                return None
            loops.append((size, step))
            rest = rest[::size]
        return cls(int(rest[0]), tuple(reversed(loops)))


@dataclass(frozen=True)
class View:
    """Elements of a map, in the row-major order of `axes`. It holds wherever the map is placed."""

    name: str
    axes: tuple[Axis, ...]
    start: Shape = (0, 0, 0, 0)

    @classmethod
    def of(cls, name: str, shape: Shape) -> "View":
        return cls(name, tuple(Axis(size, along, 1) for along, size in enumerate(shape)))

    @property
    def shape(self) -> Shape:
        return tuple(axis.size for axis in self.axes)

    def merged(self) -> "View":
        """The same elements in the same order, on as few axes as possible."""
        axes: list[Axis] = []
        for axis in self.axes:
            if axis.size == 1:
                continue
            if axes and (axes[-1].along, axes[-1].step) == (axis.along, axis.step * axis.size):
                axis = axis._replace(size=axes.pop().size * axis.size)
            axes.append(axis)
        return View(self.name, tuple(axes), self.start)

    def reshaped(self, shape: Shape) -> "View | None":
        """The same elements in this shape, or None if a new axis would have to walk two of the map's axes."""
        left, axes = list(reversed(self.merged().axes)), []
        for size in shape:
            whole = left.pop() if size > 1 else Axis(1)
            rest, remainder = divmod(whole.size, size)
            if remainder:
                return None
            axes.append(Axis(size, whole.along, whole.step * rest))
            if rest > 1:
                left.append(whole._replace(size=rest))
        return View(self.name, tuple(axes), self.start)

    def transposed(self, order: Sequence[int]) -> "View":
        return replace(self, axes=tuple(self.axes[index] for index in order))

    def sliced(self, index: int, kept: range) -> "View":
        return self.taken(index, IndexGrid(kept.start, ((length(kept), kept.step),)))

    def taken(self, index: int, grid: IndexGrid) -> "View":
        """The elements at the grid's indices along one axis. The grid's axes replace that one."""
        _, along, step = self.axes[index]
        new = (Axis(size, along, step * factor) for size, factor in grid.loops)
        start = with_size(self.start, along, self.start[along] + step * grid.start)
        return View(self.name, (*self.axes[:index], *new, *self.axes[index + 1 :]), start)

    def repeated(self, index: int, count: int) -> "View":
        """With a new axis before `index`, along which nothing changes."""
        return replace(self, axes=(*self.axes[:index], Axis(count), *self.axes[index:]))

    def broadcast(self, shape: Shape) -> "View":
        """The view repeated along its axes of size 1. It must have as many axes as `shape`."""
        pairs = zip(self.axes, shape, strict=True)
        return replace(self, axes=tuple(axis if axis.size == size else Axis(size) for axis, size in pairs))
