"""The forks' activations, and their products of blobs."""

from math import inf, log, prod

from ...core.errors import ShapeError
from ...core.shapes import Shape, broadcast_shape, with_size
from ...ir.ops import KEEP, LOWEST, Ops, T
from ...proto.caffe_pb2 import TRAIN, LayerParameter
from ..activations import Activation
from ..base import Arity, MathLayer, require
from ..registry import register
from ..traits import Keeps, Reads
from .common import require_axes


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


def is_bounded(spec: LayerParameter) -> bool:
    return bool(spec.relu_param.relu6 or spec.relu_param.maximum > 0 or spec.relu_param.minimum)


@register("ReLU", when=is_bounded)
class BoundedReLU(Activation):
    """y is at most 6 with `relu6`, at most a positive `maximum`, and at least a `minimum` that is not 0.

    No gradient passes on a bound.
    """

    def apply(self, ops: Ops[T], x: T) -> T:
        settings = self.spec.relu_param
        high = min(6.0 if settings.relu6 else -LOWEST, settings.maximum if settings.maximum > 0 else -LOWEST)
        low, rectified = settings.minimum or LOWEST, ops.relu(x, settings.negative_slope)
        y = ops.clip(rectified, low, max(low, high))
        return ops.with_gradient_of(y, ops.where(ops.add(ops.equal(y, low), ops.equal(y, high)), 0.0, y))


@register("HardSigmoid")
class HardSigmoid(Activation):
    """y = `alpha` x + `beta`, kept within 0 and 1. PyTorch's has an alpha of 1 / 6."""

    def apply(self, ops: Ops[T], x: T) -> T:
        settings = self.spec.hard_sigmoid_param
        return ops.clip(ops.scale(x, settings.alpha, settings.beta), 0, 1)


@register("HardSwish")
class HardSwish(Activation):
    """y = x min(max(x + 3, 0), 6) / 6."""

    def apply(self, ops: Ops[T], x: T) -> T:
        return ops.mul(x, ops.clip(ops.scale(x, 1 / 6, 0.5), 0, 1))


@register("Insanity")
class Insanity(Activation):
    """y = x if x > 0, otherwise x / a. TRAIN draws each a from `lb` to `ub`. TEST uses the mean of 1 / a."""

    backward_reads = Reads.BOTTOM_SIGN

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.low, self.high = spec.insanity_param.lb, spec.insanity_param.ub
        require(
            -inf < self.low < self.high < inf and self.low and self.high, "lb must be below ub, and neither 0"
        )
        self.is_random = spec.phase == TRAIN
        self.in_place_keeps = Keeps.SIGNS if self.low > 0 else Keeps.NOTHING

    def apply(self, ops: Ops[T], x: T) -> T:
        if not self.is_random:
            return ops.relu(x, log(abs(self.high / self.low)) / (self.high - self.low))
        divisors = ops.scale(ops.uniform_like(x), self.high - self.low, self.low)
        return ops.div(x, ops.where(ops.greater(x, 0.0), 1.0, divisors))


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


@register("Mul")
class Mul(MathLayer):
    """The product of two bottoms, broadcast as in NumPy. With one, the factor is a blob of `mul_shape`."""

    arity = Arity(bottoms=(1, 2))

    def param_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [tuple(self.spec.mul_param.mul_shape)] * (len(bottoms) == 1)

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        a, b = *bottoms, *self.param_shapes(*bottoms)
        return [broadcast_shape(a, b)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        a, b = bottoms + params
        return [ops.mul(a, b)]


@register("MaskPooling")
class MaskPooling(MathLayer):
    """y = x m, the second bottom m having one channel."""

    arity = Arity(bottoms=2)
    keeps_positions = True

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [require_axes(bottoms[0], 4)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        x, mask = bottoms
        # Not checked earlier, since published nets declare any shape for masks that a script will give.
        if tuple(mask.shape) != (needed := with_size(tuple(x.shape), 1, 1)):
            raise ShapeError(f"a bottom of shape {x.shape} needs masks of shape {needed}, not {mask.shape}")
        return [ops.mul(x, mask)]
