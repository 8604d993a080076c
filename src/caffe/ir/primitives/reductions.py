"""Sums and means over axes."""

from math import prod
from typing import TYPE_CHECKING

from ...core.shapes import Shape
from ..graph import Value
from ..table import OperandGradients, Primitive, primitive

if TYPE_CHECKING:
    from ..tracer import Tracer


class Reducing(Primitive):
    def shape(self, x: Value, axes: Shape) -> Shape:
        return tuple(1 if axis in axes else size for axis, size in enumerate(x.shape))

    def cost(self, y: Value) -> int:
        return prod(y.operands[0].shape)


@primitive("sum")
class SumOp(Reducing):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value, axes: Shape) -> OperandGradients:
        return [ops.broadcast(dy, x.shape)]


@primitive("mean")
class MeanOp(Reducing):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value, axes: Shape) -> OperandGradients:
        return [ops.broadcast(ops.div(dy, float(prod(x.shape[axis] for axis in axes))), x.shape)]
