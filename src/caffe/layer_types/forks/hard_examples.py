"""Losses that favour hard examples: R-FCN's online mining, and the focal loss."""

from math import log, prod

from ...core.errors import ShapeError
from ...core.shapes import Shape
from ...ir.ops import TINY, Ops, T
from ...proto.caffe_pb2 import LayerParameter
from ..base import Arity, MathLayer, require
from ..labels import Classes, class_axis, ignored_label
from ..losses import Loss, SoftmaxWithLoss, at_least
from ..registry import register
from .common import require_axes
from .smooth_l1 import SmoothL1Loss


@register("BoxAnnotatorOHEM")
class BoxAnnotatorOHEM(MathLayer):
    """Labels and box weights in which only each image's `roi_per_img` regions with the highest loss count.

    The bottoms are regions, their losses, their labels and their box weights. Other regions get
    `ignore_label` and weights of 0. Of equal losses the first is kept.
    """

    arity = Arity(bottoms=4, tops=2)
    works_in_place = False
    label_bottoms = (0, 1, 2, 3)

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = spec.box_annotator_ohem_param
        require(self.settings.roi_per_img, "roi_per_img must be positive")

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        regions, losses, labels, weights = bottoms
        count, cells = require_axes(regions, 2, 4)[0], prod(regions[2:])
        fits = regions[1] == 5 and prod(losses) == prod(labels) == count * cells
        if not (fits and len(weights) > 1 and (weights[0], prod(weights[2:])) == (count, cells)):
            raise ShapeError(
                "it takes regions (R, 5), losses (R, 1), labels (R, 1) and box weights (R, B), "
                f"but is given {', '.join(map(str, bottoms))}"
            )
        return [labels, weights]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        regions, losses, labels, weights = map(ops.detach, bottoms)
        images, losses = ops.reshape(ops.slice(regions, 1, 0, 1), (-1,)), ops.reshape(losses, (-1,))
        # Each region is compared with every other, to count those of its image that rank ahead of it.
        order = ops.positions(losses, 0)
        own_image, own_loss, own_order = (ops.reshape(x, (-1, 1)) for x in (images, losses, order))
        earlier_ties = ops.mul(ops.equal(losses, own_loss), ops.greater(own_order, order))
        ahead = ops.mul(ops.add(ops.greater(losses, own_loss), earlier_ties), ops.equal(images, own_image))
        dropped = ops.greater(ops.sum(ahead, (1,)), self.settings.roi_per_img - 0.5)
        no_label = ops.reshape(dropped, (-1, *labels.shape[1:]))
        no_weights = ops.reshape(dropped, (-1, 1, *weights.shape[2:]))
        return [
            ops.where(no_label, float(self.settings.ignore_label), labels),
            ops.where(no_weights, 0.0, weights),
        ]


@register("SoftmaxWithLossOHEM")
class SoftmaxWithLossOHEM(SoftmaxWithLoss):
    """SoftmaxWithLoss with a third top: each label's own loss, not normalised, or 0 if it is ignored."""

    arity = Arity(bottoms=2, tops=(1, 3))

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [*super().top_shapes(*bottoms), bottoms[1]]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        tops = super().compute(ops, bottoms, params)
        if len(self.spec.top) < 3:
            return tops
        terms, _ = self.terms(ops, *map(ops.detach, bottoms))
        return [*tops, ops.reshape(terms, bottoms[1].shape)]


@register("SmoothL1LossOHEM")
class SmoothL1LossOHEM(SmoothL1Loss):
    """R-FCN's form of SmoothL1Loss, with or without a `loss_param`. `sigma` is always 1."""

    arity = Arity(bottoms=(2, 3), tops=(1, 2))

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.sigma, self.per_position = 1, True


@register("FocalLoss")
class FocalLoss(Loss):
    """-`alpha` (1 - q)^`gamma` log q, with q = softmax(x)[label], summed and normalised.

    The classes lie along `axis`, or along that of a `softmax_param`. A second top gives the softmax.
    """

    arity = Arity(bottoms=2, tops=(1, 2))

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = settings = spec.focal_loss_param
        self.axis = settings.axis if settings.HasField("axis") else spec.softmax_param.axis
        require(settings.gamma >= 0, "gamma must not be negative")

    def check(self, *bottoms: Shape) -> None:
        class_axis(self.axis, *bottoms)

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x, labels), settings = bottoms, self.settings
        classes = Classes(ops, ops.remembered(x), labels, self.axis, ignored_label(self.spec.loss_param))
        logs = classes.of_label(ops.log_softmax(classes.scores, 1))
        focus = ops.pow(at_least(ops, ops.scale(ops.exp(logs), -1, 1), 1e-10), settings.gamma)
        terms = ops.scale(ops.mul(focus, at_least(ops, logs, log(TINY))), -settings.alpha)
        loss = self.normalized(ops, classes.masked(terms), classes.counted)
        if len(self.spec.top) < 2:
            return [loss]
        return [loss, ops.softmax(ops.detach(x), self.axis % len(x.shape))]
