"""Primitives that divide by a statistic of their operand."""

from math import prod
from typing import TYPE_CHECKING

from ...core.shapes import Shape
from ..graph import Value
from ..ops import KEEP
from ..table import OperandGradients, Primitive, SameShape, primitive
from ..windows import Window

if TYPE_CHECKING:
    from ..tracer import Tracer


@primitive("softmax")
class SoftmaxOp(SameShape):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value, axis: int) -> OperandGradients:
        return [ops.mul(ops.sub(dy, ops.sum(ops.mul(dy, y), (axis,))), y)]


@primitive("log_softmax")
class LogSoftmaxOp(SameShape):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value, axis: int) -> OperandGradients:
        return [ops.sub(dy, ops.mul(ops.softmax(x, axis), ops.sum(dy, (axis,))))]


@primitive("lrn")
class LrnOp(SameShape):
    def gradient(
        self, ops: "Tracer", dy: Value, y: Value, x: Value, span: int, alpha: float, beta: float, k: float
    ) -> OperandGradients:
        base = ops.remembered(ops.scale(ops.neighbour_mean(ops.mul(x, x), span), alpha, k))
        shared = ops.mul(x, ops.neighbour_mean(ops.div(ops.mul(dy, y), base), span))
        return [ops.sub(ops.mul(dy, ops.pow(base, -beta)), ops.scale(shared, 2 * alpha * beta))]

    def cost(self, y: Value) -> int:
        return prod(y.shape) * y.args[1]


@primitive("neighbour_mean")
class NeighbourMeanOp(SameShape):
    """The mean over an odd span of channels. Those beyond the first and the last count as zeros."""

    def definition(self, ops: "Tracer", x: Value, span: int) -> Value:
        planes = ops.reshape(x, (x.shape[0], 1, x.shape[1], prod(x.shape[2:])))
        return ops.reshape(ops.mean_pool(planes, Window((span, 1), (1, 1), (span // 2, 0), (1, 1))), x.shape)

    def cost(self, y: Value) -> int:
        return prod(y.shape) * y.args[1]


def channel_means(ops: "Tracer", x: Value) -> Value:
    return ops.mean(x, (0, *range(2, len(x.shape))))


def mean_and_gain(ops: "Tracer", x: Value, moments: Value, eps: float) -> tuple[Value, Value]:
    """In shapes that broadcast against x."""
    shape = 1, KEEP, *[1] * (len(x.shape) - 2)
    mean, variance = (ops.reshape(ops.slice(moments, 0, row, row + 1), shape) for row in range(2))
    return mean, ops.pow(ops.add(variance, float(eps)), -0.5)


@primitive("moments")
class MomentsOp(Primitive):
    """Two rows: each channel's mean, and its biased variance. `standardize` accounts for their gradient."""

    def shape(self, x: Value) -> Shape:
        return 2, x.shape[1]

    def definition(self, ops: "Tracer", x: Value) -> Value:
        mean = channel_means(ops, x)
        centred = ops.sub(x, mean)
        return ops.reshape(ops.concat([mean, channel_means(ops, ops.mul(centred, centred))], 0), (KEEP, KEEP))

    def cost(self, y: Value) -> int:
        return 4 * prod(y.args[0].shape)


@primitive("standardize")
class StandardizeOp(SameShape):
    """(x - mean) / sqrt(variance + eps) by channel. The moments must be those of x."""

    def definition(self, ops: "Tracer", x: Value, moments: Value, eps: float) -> Value:
        mean, gain = mean_and_gain(ops, x, moments, eps)
        return ops.mul(ops.sub(x, mean), gain)

    def gradient(
        self, ops: "Tracer", dy: Value, y: Value, x: Value, moments: Value, eps: float
    ) -> OperandGradients:
        return [ops.standardize_gradient(dy, ops.remembered(x), ops.remembered(moments), eps)]


@primitive("standardize_gradient")
class StandardizeGradientOp(SameShape):
    """(dy - mean(dy) - y mean(dy y)) / sqrt(variance + eps) by channel, where y is x standardized."""

    def definition(self, ops: "Tracer", dy: Value, x: Value, moments: Value, eps: float) -> Value:
        y, (_, gain) = ops.standardize(x, moments, eps), mean_and_gain(ops, x, moments, eps)
        # These are the sums that the gradients of a scale and a bias take, so a step computes them once.
        axes = [axis for axis, size in enumerate(x.shape) if axis != 1 and size != 1]
        count = float(prod(x.shape[axis] for axis in axes))
        slope, shift = (ops.div(ops.sum(z, axes), count) if axes else z for z in (ops.mul(dy, y), dy))
        drift = ops.add(ops.mul(y, slope), shift)
        return ops.mul(ops.sub(dy, drift), gain)

    def cost(self, y: Value) -> int:
        return 8 * prod(y.shape)
