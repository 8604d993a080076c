"""A shape, with memory for values and for their gradient."""

from math import prod
from typing import SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from .errors import ShapeError
from .memory import Memory, changes, next_version
from .shapes import Floats, Shape, as_four_axes, checked_shape


class Blob:
    """An N-d array of float32 `data`, with a `diff` of the same shape. Both start as zeros."""

    shape: Shape = ()
    count = 1

    def __init__(self, *shape: SupportsIndex) -> None:
        self.shape = checked_shape(shape)
        self.count = prod(self.shape)
        self.data_memory, self.diff_memory = Memory(self.count), Memory(self.count)
        self.stamp = next_version()  # changes with the shape, and when a memory is replaced

    def __repr__(self) -> str:
        return f"Blob({', '.join(map(str, self.shape))})"

    @property
    def data(self) -> Floats:
        """A live, writable view of the values. Assigning copies into it."""
        return self.data_memory.lease(self.shape)

    @data.setter
    def data(self, values: ArrayLike) -> None:
        self.data[...] = values

    @property
    def diff(self) -> Floats:
        """A live, writable view of the gradient. Assigning copies into it."""
        return self.diff_memory.lease(self.shape)

    @diff.setter
    def diff(self, values: ArrayLike) -> None:
        self.diff[...] = values

    @property
    def num(self) -> int:
        """The size of axis 0. For this and the next three, a missing axis has size 1."""
        return as_four_axes(self.shape)[0]

    @property
    def channels(self) -> int:
        """The size of axis 1."""
        return as_four_axes(self.shape)[1]

    @property
    def height(self) -> int:
        """The size of axis 2."""
        return as_four_axes(self.shape)[2]

    @property
    def width(self) -> int:
        """The size of axis 3."""
        return as_four_axes(self.shape)[3]

    def reshape(self, *shape: SupportsIndex) -> None:
        """Change the shape. The values stay, in row-major order, unless the blob outgrows its memory.

        It then gets new memory, which holds zeros.
        """
        if shape != self.shape:
            self.set_shape(checked_shape(shape))

    def set_shape(self, shape: Shape) -> None:
        """Like `reshape`, for a new shape that is known to be a tuple of ints within the limits."""
        self.shape, self.count, self.stamp = shape, prod(shape), changes.note()
        if self.count > self.data_memory.capacity:
            self.data_memory = Memory(self.count)
        if self.count > self.diff_memory.capacity:
            self.diff_memory = Memory(self.count)
        self.data_memory.count = self.diff_memory.count = self.count

    def share_data(self, other: "Blob") -> None:
        """Use the other blob's memory for the values, and let go of this one's."""
        self._check_count(other)
        if self.data_memory is not other.data_memory:
            self.data_memory, self.stamp = other.data_memory, changes.note()

    def share_diff(self, other: "Blob") -> None:
        """Use the other blob's memory for the gradient, and let go of this one's."""
        self._check_count(other)
        if self.diff_memory is not other.diff_memory:
            self.diff_memory, self.stamp = other.diff_memory, changes.note()

    def read(self) -> Floats:
        """The values, to be used at once. Unlike `data`, this does not count as a change."""
        values = self.data_memory.read(self.shape)
        values.flags.writeable = False
        return values

    def write(self, values: ArrayLike) -> None:
        """Take the shape of these values, and a copy of them."""
        self.reshape(*np.shape(values))
        self.data_memory.write(values)

    def _check_count(self, other: "Blob") -> None:
        if self.count != other.count:
            raise ShapeError(
                f"a blob of {self.count} elements, shaped {self.shape}, cannot share the memory "
                f"of one of {other.count}, shaped {other.shape}"
            )


class BlobVec(list[Blob]):
    """A layer's parameters."""

    def add_blob(self, *shape: SupportsIndex) -> None:
        """Append a parameter of this shape, which holds zeros."""
        self.append(Blob(*shape))

    def __setitem__(self, index: SupportsIndex, other: Blob) -> None:  # type: ignore[override]
        """The net goes on using the Blob that it has, so that one takes over the other's shape and memory."""
        self[index].reshape(*other.shape)
        self[index].share_data(other)
        self[index].share_diff(other)
