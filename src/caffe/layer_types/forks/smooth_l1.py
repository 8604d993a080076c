"""The loss for box offsets, in the forms that SSD and the R-CNN family gave it."""

from math import prod

from ...core.errors import ShapeError
from ...core.shapes import Shape, with_size
from ...ir.ops import Ops, T
from ...proto.caffe_pb2 import LayerParameter
from ..ambiguous import Ambiguous
from ..base import Arity, require
from ..losses import Loss, per_item
from ..registry import register


def smooth_l1(ops: Ops[T], gap: T, sigma: float = 1) -> T:
    size, knee = ops.abs(gap), 1 / sigma**2
    parabola = ops.scale(ops.mul(gap, gap), sigma**2 / 2)
    return ops.where(ops.greater(size, knee), ops.sub(size, knee / 2), parabola)


@register("SmoothL1Loss")
class SmoothL1Loss(Loss, Ambiguous):
    """The sum of f(a - b), divided by the batch size.

    f(d) = (s d)^2 / 2 if |d| < 1 / s^2, and otherwise |d| - 1 / (2 s^2), where s is `sigma`. A third bottom
    multiplies d, and a fourth f(d). With three bottoms the gradient lacks that factor, as in Fast R-CNN.

    With up to three bottoms, a `loss_param` or a second top selects R-FCN's form. That divides as
    `loss_param` says, by N H W by default, and its second top sums f over the channels.
    """

    arity = Arity(bottoms=(2, 4), tops=(1, 2))
    label_bottoms = (2, 3)

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.sigma = spec.smooth_l1_loss_param.sigma
        require(self.sigma, "sigma must not be 0")
        require(len(spec.bottom) < 4 or len(spec.top) < 2, "with four bottoms it has no second top")
        self.per_position = len(spec.bottom) < 4 and (spec.HasField("loss_param") or len(spec.top) == 2)

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        x = bottoms[0]
        if not x or any(other[:1] != x[:1] or prod(other) != prod(x) for other in bottoms):
            raise ShapeError(f"its bottoms must have one shape, but they have {', '.join(map(str, bottoms))}")
        if len(bottoms) == 3 and prod(x[2:]) > 1 and not self.per_position:
            self.warn(
                "it divides by the batch size, as Fast R-CNN does, but R-FCN divides by the map's size too. "
                "Add loss_param { normalization: BATCH_SIZE } for the first, or FULL for the second."
            )
        return [(), with_size(x, 1, 1)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        a, b, *weights = (ops.reshape(x, bottoms[0].shape) for x in bottoms)
        gap, weights = ops.remembered(ops.sub(a, b)), [*map(ops.detach, weights)]
        if len(weights) == 2:
            return [per_item(ops, ops.mul(smooth_l1(ops, ops.mul(gap, weights[0]), self.sigma), weights[1]))]
        if weights:
            gap = ops.with_gradient_of(ops.mul(gap, weights[0]), gap)
        terms = smooth_l1(ops, gap, self.sigma)
        if not self.per_position:
            return [per_item(ops, terms)]
        terms = ops.sum(terms, (1,)) if len(terms.shape) > 1 else ops.reshape(terms, (-1, 1))
        return [self.normalized(ops, terms, None), ops.detach(terms)][: max(len(self.spec.top), 1)]
