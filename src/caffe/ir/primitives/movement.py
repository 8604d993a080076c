"""Primitives that move values to places which follow from the shapes alone."""

from itertools import accumulate, pairwise
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from ...core.shapes import Shape, with_size
from ...core.sizes import length, sliced
from ..graph import Value
from ..ops import NewShape, resolved
from ..table import OperandGradients, Rearrangement, SameShape, SliceGradient, primitive
from .elementwise import summed_to

if TYPE_CHECKING:
    from ..tracer import Tracer


def window_of(ops: "Tracer", x: Value, offsets: Shape, sizes: Shape) -> Value:
    """The part of x that starts at the offsets on its trailing axes. Beyond x it has zeros."""
    first = len(x.shape) - len(sizes)
    for axis, (offset, size) in enumerate(zip(offsets, sizes, strict=True), first):
        if offset or size < x.shape[axis]:
            x = ops.slice(x, axis, offset, offset + size)
    missing = tuple(size - own for size, own in zip(sizes, x.shape[first:], strict=True))
    return ops.pad(x, (0,) * len(sizes), missing) if any(missing) else x


@primitive("identity")
class IdentityOp(SameShape, Rearrangement):
    """A copy, for when a session must return one value in two arrays."""

    element_type = None

    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value) -> OperandGradients:
        return [dy]


@primitive("reshape")
class ReshapeOp(Rearrangement):
    element_type = None

    def shape(self, x: Value, shape: NewShape) -> Shape:
        return resolved(shape, x.shape)

    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value, shape: NewShape) -> OperandGradients:
        return [ops.reshape(dy, x.shape)]


@primitive("broadcast")
class BroadcastOp(Rearrangement):
    """x in a shape to which NumPy would broadcast it."""

    element_type = None

    def shape(self, x: Value, shape: Shape) -> Shape:
        return shape

    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value, shape: Shape) -> OperandGradients:
        return [summed_to(ops, dy, x)]


@primitive("transpose")
class TransposeOp(Rearrangement):
    def shape(self, x: Value, order: Shape) -> Shape:
        return tuple(x.shape[axis] for axis in order)

    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value, order: Shape) -> OperandGradients:
        return [ops.transpose(dy, np.argsort(order).tolist())]


@primitive("concat")
class ConcatOp(Rearrangement):
    def shape(self, parts: tuple[Value, ...], axis: int) -> Shape:
        return with_size(parts[0].shape, axis, sum(part.shape[axis] for part in parts))

    def gradient(
        self, ops: "Tracer", dy: Value, y: Value, parts: tuple[Value, ...], axis: int
    ) -> OperandGradients:
        ends = pairwise([0, *accumulate(part.shape[axis] for part in parts)])
        return [ops.slice(dy, axis, start, stop) for start, stop in ends]


@primitive("slice")
class SliceOp(Rearrangement):
    def shape(self, x: Value, axis: int, start: int, stop: int | None) -> Shape:
        return with_size(x.shape, axis, length(sliced(x.shape[axis], start, stop)))

    def gradient(
        self, ops: "Tracer", dy: Value, y: Value, x: Value, axis: int, start: int, stop: int | None
    ) -> OperandGradients:
        return [SliceGradient(dy, axis, range(x.shape[axis])[start:stop].start)]


@primitive("crop")
class CropOp(Rearrangement):
    def shape(self, x: Value, like: Value, axis: int, offsets: Shape) -> Shape:
        return x.shape[:axis] + like.shape[axis:]

    def gradient(
        self, ops: "Tracer", dy: Value, y: Value, x: Value, like: Value, axis: int, offsets: Shape
    ) -> OperandGradients:
        axes = zip(x.shape[axis:], y.shape[axis:], offsets, strict=True)
        return [ops.pad(dy, offsets, tuple(whole - kept - offset for whole, kept, offset in axes))]


@primitive("pad")
class PadOp(Rearrangement):
    def shape(self, x: Value, before: Shape, after: Shape) -> Shape:
        first = len(x.shape) - len(before)
        return x.shape[:first] + tuple(map(sum, zip(x.shape[first:], before, after, strict=True)))

    def gradient(
        self, ops: "Tracer", dy: Value, y: Value, x: Value, before: Shape, after: Shape
    ) -> OperandGradients:
        return [window_of(ops, dy, before, x.shape[len(x.shape) - len(before) :])]


@primitive("flip")
class FlipOp(SameShape, Rearrangement):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value, axis: int) -> OperandGradients:
        return [ops.flip(dy, axis)]


@primitive("tile")
class TileOp(Rearrangement):
    def shape(self, x: Value, axis: int, count: int) -> Shape:
        return with_size(x.shape, axis, x.shape[axis] * count)

    def gradient(
        self, ops: "Tracer", dy: Value, y: Value, x: Value, axis: int, count: int
    ) -> OperandGradients:
        copies = ops.reshape(dy, (prod(x.shape[:axis]), count, prod(x.shape[axis:])))
        return [ops.reshape(ops.sum(copies, (1,)), x.shape)]
