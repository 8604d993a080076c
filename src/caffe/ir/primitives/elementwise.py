"""Primitives whose every element comes from the same place in their operands."""

from functools import reduce
from math import inf
from typing import TYPE_CHECKING

from ...core.shapes import Shape, broadcast_shape
from ..graph import Value
from ..ops import along
from ..table import OperandGradients, Primitive, SameShape, primitive

if TYPE_CHECKING:
    from ..tracer import Tracer

ValueOrNumber = Value | float


def summed_to(ops: "Tracer", dy: Value, x: ValueOrNumber | None, shape: Shape | None = None) -> Value | None:
    """The gradient of an operand x that was broadcast: dy, summed over the axes that were repeated.

    If x was reshaped before it was broadcast, `shape` is the shape that it had then.
    """
    if not isinstance(x, Value):
        return None
    shape = x.shape if shape is None else shape
    padded = (1,) * (len(dy.shape) - len(shape)) + shape
    axes = [axis for axis, size in enumerate(padded) if size != dy.shape[axis]]
    return ops.reshape(ops.sum(dy, axes) if axes else dy, x.shape)


class Broadcasting(Primitive):
    def shape(self, *args: ValueOrNumber) -> Shape:
        return reduce(broadcast_shape, [x.shape for x in args if isinstance(x, Value)])


@primitive("add")
class AddOp(Broadcasting):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, a: Value, b: ValueOrNumber) -> OperandGradients:
        return [summed_to(ops, dy, a), summed_to(ops, dy, b)]


@primitive("sub")
class SubOp(Broadcasting):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, a: Value, b: ValueOrNumber) -> OperandGradients:
        db = summed_to(ops, dy, b)
        return [summed_to(ops, dy, a), db and ops.scale(db, -1)]


@primitive("mul")
class MulOp(Broadcasting):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, a: Value, b: ValueOrNumber) -> OperandGradients:
        if a is b:
            return [ops.scale(ops.mul(dy, a), 2)]
        return [summed_to(ops, ops.mul(dy, b), a), summed_to(ops, ops.mul(dy, a), b)]


@primitive("div")
class DivOp(Broadcasting):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, a: Value, b: ValueOrNumber) -> OperandGradients:
        da = ops.div(dy, b)
        db = summed_to(ops, ops.mul(da, y), b)
        return [summed_to(ops, da, a), db and ops.scale(db, -1)]


@primitive("greater")
class GreaterOp(Broadcasting):
    pass


@primitive("equal")
class EqualOp(Broadcasting):
    pass


@primitive("maximum")
class MaximumOp(Broadcasting):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, a: Value, b: ValueOrNumber) -> OperandGradients:
        other = b if isinstance(b, Value) else ops.constant(b)
        _, db, da = WhereOp().gradient(ops, dy, y, ops.remembered(ops.greater(other, a)), b, a)
        return [da, db]


@primitive("where")
class WhereOp(Broadcasting):
    def gradient(
        self, ops: "Tracer", dy: Value, y: Value, condition: Value, a: ValueOrNumber, b: ValueOrNumber
    ) -> OperandGradients:
        da, db = ops.where(condition, dy, 0.0), ops.where(condition, 0.0, dy)
        return [None, summed_to(ops, da, a), summed_to(ops, db, b)]


@primitive("pow")
class PowOp(SameShape):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value, power: float) -> OperandGradients:
        if power in (0, 1):
            return [dy if power else None]
        at_zero = 0.0 if power > 1 else inf
        lower = x if power == 2 else ops.where(ops.equal(x, 0.0), at_zero, ops.div(y, x))  # as in Caffe
        return [ops.mul(dy, ops.scale(lower, power))]


@primitive("exp")
class ExpOp(SameShape):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value) -> OperandGradients:
        return [ops.mul(dy, y)]


@primitive("log")
class LogOp(SameShape):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value) -> OperandGradients:
        return [ops.div(dy, x)]


@primitive("sqrt")
class SqrtOp(SameShape):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value) -> OperandGradients:
        return [ops.div(dy, ops.scale(y, 2))]


@primitive("abs")
class AbsOp(SameShape):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value) -> OperandGradients:
        return [ops.mul(dy, ops.sign(x))]


@primitive("sign")
class SignOp(SameShape):
    """-1, 0 or 1."""

    def definition(self, ops: "Tracer", x: Value) -> Value:
        return ops.sub(ops.greater(x, 0.0), ops.greater(ops.scale(x, -1), 0.0))


@primitive("floor")
class FloorOp(SameShape):
    pass


@primitive("tanh")
class TanhOp(SameShape):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value) -> OperandGradients:
        return [ops.mul(dy, ops.scale(ops.mul(y, y), -1, shift=1))]  # from the top, as in Caffe


@primitive("sigmoid")
class SigmoidOp(SameShape):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value) -> OperandGradients:
        return [ops.mul(dy, ops.mul(y, ops.scale(y, -1, shift=1)))]  # from the top, as in Caffe


@primitive("softplus")
class SoftplusOp(SameShape):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value) -> OperandGradients:
        return [ops.mul(dy, ops.sigmoid(x))]


@primitive("relu")
class ReluOp(SameShape):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value, slope: float) -> OperandGradients:
        return [ops.relu_gradient(dy, x, slope)]


@primitive("relu_gradient")
class ReluGradientOp(SameShape):
    """dy where x > 0, and slope dy elsewhere."""

    def definition(self, ops: "Tracer", dy: Value, x: Value, slope: float) -> Value:
        return ops.where(ops.greater(x, 0.0), dy, ops.scale(dy, slope) if slope else 0.0)


@primitive("elu")
class EluOp(SameShape):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value, alpha: float) -> OperandGradients:
        return [ops.where(ops.greater(x, 0.0), dy, ops.mul(dy, ops.add(y, float(alpha))))]


@primitive("prelu")
class PreluOp(SameShape):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value, slopes: Value) -> OperandGradients:
        positive, lined_up = ops.greater(x, 0.0), along(1, slopes.shape, len(x.shape))
        return [
            ops.where(positive, dy, ops.affine(dy, slopes, None, 1)),
            summed_to(ops, ops.where(positive, 0.0, ops.mul(dy, x)), slopes, lined_up),
        ]


@primitive("clip")
class ClipOp(SameShape):
    def gradient(
        self, ops: "Tracer", dy: Value, y: Value, x: Value, low: float, high: float
    ) -> OperandGradients:
        return [ops.where(ops.equal(ops.clip(x, low, high), x), dy, 0.0)]


@primitive("affine")
class AffineOp(SameShape):
    def gradient(
        self, ops: "Tracer", dy: Value, y: Value, x: Value, scale: Value | None, bias: Value | None, axis: int
    ) -> OperandGradients:
        rank = len(x.shape)
        return [
            ops.affine(dy, scale, None, axis) if scale else dy,
            scale and summed_to(ops, ops.mul(dy, x), scale, along(axis, scale.shape, rank)),
            bias and summed_to(ops, dy, bias, along(axis, bias.shape, rank)),
        ]
