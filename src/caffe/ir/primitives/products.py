"""Matrix products and convolutions, where nearly all of the time goes."""

from math import prod
from typing import TYPE_CHECKING

from ...core.shapes import Shape
from ..graph import Value
from ..ops import along
from ..table import OperandGradients, Primitive, primitive
from ..windows import Window
from .elementwise import summed_to

if TYPE_CHECKING:
    from ..tracer import Tracer


class MultiplyAdding(Primitive):
    """A primitive whose whole cost is multiply-adds."""


def bias_gradient(ops: "Tracer", dy: Value, bias: Value | None) -> Value | None:
    return bias and summed_to(ops, dy, bias, along(1, (prod(bias.shape),), len(dy.shape)))


def swapped(ops: "Tracer", x: Value) -> Value:
    *batch, rows, columns = range(len(x.shape))
    return ops.transpose(x, (*batch, columns, rows))


@primitive("matmul")
class MatmulOp(MultiplyAdding):
    def shape(self, a: Value, b: Value) -> Shape:
        return a.shape[:-1] + b.shape[-1:]

    def gradient(self, ops: "Tracer", dy: Value, y: Value, a: Value, b: Value) -> OperandGradients:
        da, db = ops.matmul(dy, swapped(ops, b)), ops.matmul(swapped(ops, a), dy)
        return [summed_to(ops, da, a), summed_to(ops, db, b)]

    def cost(self, y: Value) -> int:
        return 2 * prod(y.shape) * y.args[0].shape[-1]


@primitive("linear")
class LinearOp(MultiplyAdding):
    def shape(self, x: Value, weights: Value, bias: Value | None, transposed: bool) -> Shape:
        return x.shape[0], weights.shape[transposed]

    def gradient(
        self,
        ops: "Tracer",
        dy: Value,
        y: Value,
        x: Value,
        weights: Value,
        bias: Value | None,
        transposed: bool,
    ) -> OperandGradients:
        return [
            ops.linear(dy, weights, None, not transposed),
            ops.outer_sum(x, dy) if transposed else ops.outer_sum(dy, x),
            bias_gradient(ops, dy, bias),
        ]

    def cost(self, y: Value) -> int:
        return 2 * prod(y.shape) * y.args[0].shape[1]


@primitive("outer_sum")
class OuterSumOp(MultiplyAdding):
    """a^T b: the outer products of two matrices' rows, summed."""

    def shape(self, a: Value, b: Value) -> Shape:
        return a.shape[1], b.shape[1]

    def definition(self, ops: "Tracer", a: Value, b: Value) -> Value:
        return ops.matmul(swapped(ops, a), b)

    def cost(self, y: Value) -> int:
        return 2 * prod(y.shape) * y.args[0].shape[0]


@primitive("conv")
class ConvOp(MultiplyAdding):
    def shape(self, x: Value, weights: Value, bias: Value | None, window: Window, groups: int) -> Shape:
        return x.shape[0], weights.shape[0], *window.output_size(x.shape[2:])

    def gradient(
        self,
        ops: "Tracer",
        dy: Value,
        y: Value,
        x: Value,
        weights: Value,
        bias: Value | None,
        window: Window,
        groups: int,
    ) -> OperandGradients:
        # The bottom's gradient comes last, so that it is still in the cache for the layer below.
        db, dw = bias_gradient(ops, dy, bias), ops.conv_weight_gradient(dy, x, window, groups)
        return [ops.conv_input_gradient(dy, weights, x.shape[2:], window, groups), dw, db]

    def cost(self, y: Value) -> int:
        return 2 * prod(y.shape) * prod(y.args[1].shape[1:])


class Scattering(MultiplyAdding):
    """Each cell of the first operand adds its filter to the result."""

    def cost(self, y: Value) -> int:
        return 2 * prod(y.args[0].shape) * prod(y.args[1].shape[1:])


@primitive("deconv")
class DeconvOp(Scattering):
    def shape(self, x: Value, weights: Value, bias: Value | None, window: Window, groups: int) -> Shape:
        return x.shape[0], weights.shape[1] * groups, *window.transposed_size(x.shape[2:])

    def gradient(
        self,
        ops: "Tracer",
        dy: Value,
        y: Value,
        x: Value,
        weights: Value,
        bias: Value | None,
        window: Window,
        groups: int,
    ) -> OperandGradients:
        return [
            ops.conv(dy, weights, None, window, groups),
            ops.conv_weight_gradient(x, dy, window, groups),
            bias_gradient(ops, dy, bias),
        ]


@primitive("conv_input_gradient")
class ConvInputGradientOp(Scattering):
    """A deconvolution onto maps of the given size, which a stride may leave larger than `deconv`'s."""

    def shape(self, dy: Value, weights: Value, size: Shape, window: Window, groups: int) -> Shape:
        return dy.shape[0], weights.shape[1] * groups, *size


@primitive("conv_weight_gradient")
class ConvWeightGradientOp(MultiplyAdding):
    """For each output, input and tap: the sum, over the batch and the windows, of dy times x at that tap."""

    def shape(self, dy: Value, x: Value, window: Window, groups: int) -> Shape:
        return dy.shape[1], x.shape[1] // groups, *window.kernel

    def cost(self, y: Value) -> int:
        return 2 * prod(y.args[0].shape) * prod(y.shape[1:])
