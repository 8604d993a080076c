"""Primitives that make integers, or move values to places that integers name."""

from math import prod
from typing import TYPE_CHECKING

import numpy as np

from ...core.shapes import Shape, with_size
from ..graph import INDEX, Value
from ..ops import along
from ..table import OperandGradients, Primitive, Rearrangement, SameShape, primitive

if TYPE_CHECKING:
    from ..tracer import Tracer

MAX_EXACT_INDEX = 1 << 24  # float32 holds every whole number up to this


@primitive("to_index")
class ToIndexOp(SameShape, Rearrangement):
    """Whole floats as integers. The tracer puts this and `to_float` wherever they are needed."""

    element_type = INDEX


@primitive("to_float")
class ToFloatOp(SameShape, Rearrangement):
    index_args = (0,)


@primitive("indices")
class IndicesOp(SameShape, Rearrangement):
    """A wrong index is reported only after the run, so it becomes 0 here, where it can do no harm."""

    element_type = INDEX


@primitive("positions")
class PositionsOp(Primitive):
    def shape(self, x: Value, axis: int) -> Shape:
        return (x.shape[axis],)


@primitive("length")
class LengthOp(Primitive):
    def shape(self, x: Value, axis: int) -> Shape:
        return ()


@primitive("top_k")
class TopKOp(Primitive):
    element_type = INDEX

    def shape(self, x: Value, k: int, axis: int) -> Shape:
        return with_size(x.shape, axis, k)

    def cost(self, y: Value) -> int:
        return prod(y.operands[0].shape)


@primitive("take")
class TakeOp(Rearrangement):
    index_args = (1,)

    def shape(self, x: Value, indices: Value, axis: int) -> Shape:
        return x.shape[:axis] + indices.shape + x.shape[axis + 1 :]

    def gradient(
        self, ops: "Tracer", dy: Value, y: Value, x: Value, indices: Value, axis: int
    ) -> OperandGradients:
        rows = prod(x.shape[:axis]), prod(indices.shape), prod(x.shape[axis + 1 :])
        places = ops.broadcast(ops.reshape(indices, (1, rows[1], 1)), rows)
        return [ops.reshape(ops.add_along(ops.reshape(dy, rows), places, 1, x.shape[axis]), x.shape)]


@primitive("take_along")
class TakeAlongOp(Rearrangement):
    index_args = (1,)

    def shape(self, x: Value, indices: Value, axis: int) -> Shape:
        return indices.shape

    def gradient(
        self, ops: "Tracer", dy: Value, y: Value, x: Value, indices: Value, axis: int
    ) -> OperandGradients:
        if indices.shape[axis] != 1 or x.shape[axis] > MAX_EXACT_INDEX:
            return [ops.add_along(dy, indices, axis, x.shape[axis])]
        # One pick, as of a label's score, is a comparison, which fuses with its neighbours.
        return [ops.where(is_picked(ops, x, indices, axis), dy, 0.0)]


def is_picked(ops: "Tracer", x: Value, indices: Value, axis: int) -> Value:
    """1 for the one element of x along the axis that each index names, and 0 for the others."""
    length = x.shape[axis]
    return ops.equal(indices, ops.constant(np.arange(length).reshape(along(axis, (length,), len(x.shape)))))


@primitive("put_along")
class PutAlongOp(Primitive):
    index_args = (1,)

    def shape(self, x: Value, indices: Value, length: int) -> Shape:
        return (*x.shape[:-1], length)

    def gradient(
        self, ops: "Tracer", dy: Value, y: Value, x: Value, indices: Value, length: int
    ) -> OperandGradients:
        return [ops.take_along(dy, indices, len(x.shape) - 1)]


@primitive("add_along")
class AddAlongOp(Primitive):
    """Zeros of this length on the axis, to which each element of x is added at its index."""

    index_args = (1,)

    def shape(self, x: Value, indices: Value, axis: int, length: int) -> Shape:
        return with_size(x.shape, axis, length)

    def cost(self, y: Value) -> int:
        return prod(y.operands[0].shape)
