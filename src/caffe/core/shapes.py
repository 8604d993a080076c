"""Shapes, and the checks that every user of one needs."""

from collections.abc import Iterable
from math import prod
from operator import index
from typing import SupportsIndex

import numpy as np
from numpy.typing import NDArray

from . import limits
from .errors import LimitError, ShapeError
from .sizes import Size

Shape = tuple[int, ...]
Floats = NDArray[np.float32]


def checked_shape(sizes: Iterable[SupportsIndex]) -> Shape:
    """The sizes as plain integers, provided that a blob can have them. Open sizes stay open."""
    shape: Shape = tuple([size if type(size) is Size else index(size) for size in sizes])  # type: ignore[misc]
    if len(shape) > limits.BLOB_AXES:
        raise LimitError(f"a shape has {len(shape)} axes, and the limit is {limits.BLOB_AXES}")
    if [size for size in shape if size < 0]:
        raise ShapeError(f"the shape {shape} has a negative size")
    if prod(filter(None, shape)) > limits.BLOB_ELEMENTS:
        raise LimitError(f"the shape {shape} is over the limit of {limits.BLOB_ELEMENTS} elements")
    return shape


def canonical_axis(axis: int, shape: Shape) -> int:
    """The axis counted from the front. A negative one counts from the back."""
    if not -len(shape) <= axis < len(shape):
        raise ShapeError(f"a bottom of shape {shape} has no axis {axis}")
    return axis % len(shape)


def broadcast_shape(a: Shape, b: Shape) -> Shape:
    """As in NumPy, whose own function takes no open sizes."""
    sizes = []
    for x, y in zip((1,) * (len(b) - len(a)) + a, (1,) * (len(a) - len(b)) + b, strict=True):
        x, y = (y, x) if type(x) is Size else (x, y)  # a plain 1 settles it without any condition
        if x != 1 and x != y and y != 1:
            raise ShapeError(f"the shapes {a} and {b} cannot be broadcast together")
        sizes.append(y if x == 1 else x)
    return tuple(sizes)


def with_size(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


def as_four_axes(shape: Shape) -> Shape:
    """Num, channels, height and width: Caffe's oldest layers take missing axes to have size 1."""
    if len(shape) > 4:
        raise ShapeError(f"expected at most 4 axes, but found the shape {shape}")
    return shape + (1,) * (4 - len(shape))
