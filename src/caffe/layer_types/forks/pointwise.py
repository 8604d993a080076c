"""The forks' activations, and SENet's gate."""

from math import prod

from ...core.errors import ShapeError
from ...core.shapes import Shape
from ...ir.ops import KEEP, LOWEST, Ops, T
from ..activations import Activation
from ..base import Arity, MathLayer
from ..registry import register
from ..traits import Keeps, Reads


@register("ReLU6")
class ReLU6(Activation):
    """y = min(x, 6) if x > 0, otherwise `negative_slope` x."""

    backward_reads = Reads.TOP
    in_place_keeps = Keeps.SIGNS | Keeps.PASSING

    def apply(self, ops: Ops[T], x: T) -> T:
        slope = self.spec.relu6_param.negative_slope
        rectified = ops.relu(x, slope)
        y = ops.clip(rectified, LOWEST, 6.0) if slope else ops.clip(x, 0.0, 6.0)
        # Unlike Clip, it passes no gradient at 6 itself.
        return ops.with_gradient_of(y, ops.where(ops.equal(y, 6.0), 0.0, rectified))


@register("Mish")
class Mish(Activation):
    """y = x tanh(log(1 + exp x))."""

    in_place_keeps = Keeps.SIGNS

    def apply(self, ops: Ops[T], x: T) -> T:
        return ops.mul(x, ops.tanh(ops.softplus(x)))


@register("Axpy")
class Axpy(MathLayer):
    """y = a x + b, from the bottoms a, x and b. a has one value for each item and channel."""

    arity = Arity(bottoms=3)
    works_in_place = False

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        a, x, b = bottoms
        if len(x) < 2 or x != b or a[:2] != x[:2] or prod(a[2:]) != 1:
            raise ShapeError(f"it takes the shapes (N, C) and twice (N, C, H, W), but is given {a}, {x}, {b}")
        return [x]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        a, x, b = bottoms
        return [ops.add(ops.mul(x, ops.reshape(a, [KEEP, KEEP] + [1] * (len(x.shape) - 2))), b)]
