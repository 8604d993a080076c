"""Layers whose first top is a scalar to minimise."""

from collections.abc import Sequence
from math import log, prod

from ..core.errors import ShapeError
from ..core.shapes import Shape
from ..formats.blobs import read_blob_file
from ..ir.ops import KEEP, TINY, Ops, T
from ..proto.caffe_pb2 import LayerParameter, LossParameter
from .base import Arity, MathLayer, require
from .labels import Classes, class_axis, counted, ignored_label
from .registry import register

SMALLEST_PROBABILITY = 1e-20


def normalization(settings: LossParameter, default: int = LossParameter.VALID) -> int:
    """The mode of `loss_param`. Its older field `normalize` counts only if `normalization` is unset."""
    if settings.HasField("normalization"):
        return settings.normalization
    if settings.HasField("normalize"):
        return settings.VALID if settings.normalize else settings.BATCH_SIZE
    return default


def at_least(ops: Ops[T], x: T, floor: float) -> T:
    """max(x, floor) with the gradient of x. Caffe bounds the argument of a logarithm in this way."""
    return ops.with_gradient_of(ops.maximum(x, floor), x)


class Loss(MathLayer):
    """The base of the losses. The first bottom has the predictions, and usually the second the targets."""

    arity = Arity(bottoms=2)
    is_loss = takes_empty = True
    works_in_place = False
    label_bottoms: Sequence[int] = (1,)
    default_normalization: int = LossParameter.VALID

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        if not bottoms[0] or bottoms[0][:1] != bottoms[1][:1]:
            raise ShapeError(
                f"its bottoms must have one batch size, but they are {bottoms[0]} and {bottoms[1]}"
            )
        if 0 in bottoms[0][1:]:
            raise ShapeError(f"the items of its first bottom are empty, with the shape {bottoms[0]}")
        self.check(*bottoms)
        return [(), bottoms[0]]

    def check(self, *bottoms: Shape) -> None:
        """Raises a ShapeError for bottoms that do not fit. By default each value needs one target."""
        if prod(bottoms[0]) != prod(bottoms[1]):
            raise ShapeError(
                f"its bottoms must have equal counts, but they are {bottoms[0]} and {bottoms[1]}"
            )

    def normalized(self, ops: Ops[T], terms: T, counted: T | None) -> T:
        """Sums the terms, whose first axis is the batch, and divides as `loss_param` asks.

        `counted` is 1 for each term that is not ignored, or None if none is.
        """
        settings, total = self.spec.loss_param, ops.total(terms)
        mode = normalization(settings, self.default_normalization)
        if mode == settings.VALID and counted is not None:
            return ops.div(total, ops.maximum(ops.total(counted), 1.0))
        divisors: dict[int, float] = {
            settings.BATCH_SIZE: terms.shape[0],
            settings.NONE: 1,
            settings.PRE_FIXED: settings.pre_fixed_normalizer,
        }
        return ops.scale(total, 1 / max(divisors.get(mode, prod(terms.shape)), 1))


def per_item(ops: Ops[T], terms: T, factor: float = 1) -> T:
    """`factor` times the sum of the terms, divided by the batch size."""
    return ops.scale(ops.total(terms), factor / max(terms.shape[0], 1))


def rows(ops: Ops[T], x: T) -> T:
    """x as a matrix with a row for each item."""
    return ops.reshape(x, (KEEP, -1))


@register("SoftmaxWithLoss")
class SoftmaxWithLoss(Loss):
    """-log softmax(x)[label], summed and normalised. A second top gives the softmax.

    With `weight_by_label_freqs`, each term is multiplied by its label's `class_weighting`.
    """

    arity = Arity(bottoms=2, tops=(1, 2))

    def check(self, *bottoms: Shape) -> None:
        settings = self.spec.loss_param
        classes = bottoms[0][class_axis(self.spec.softmax_param.axis, *bottoms)]
        if settings.weight_by_label_freqs and len(settings.class_weighting) < classes:
            raise ShapeError(f"it has {len(settings.class_weighting)} class_weighting for {classes} classes")

    def terms(self, ops: Ops[T], x: T, labels: T) -> tuple[T, T | None]:
        """Returns each label's loss, and which labels are not ignored."""
        settings, axis = self.spec.loss_param, self.spec.softmax_param.axis
        classes = Classes(ops, ops.remembered(x), labels, axis, ignored_label(settings))
        terms = ops.scale(at_least(ops, classes.of_label(ops.log_softmax(classes.scores, 1)), log(TINY)), -1)
        if settings.weight_by_label_freqs:
            terms = ops.mul(terms, ops.take(ops.constant(settings.class_weighting), classes.labels, 0))
        return classes.masked(terms), classes.counted

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x, labels), axis = bottoms, self.spec.softmax_param.axis
        loss = self.normalized(ops, *self.terms(ops, x, labels))
        return [loss] if len(self.spec.top) < 2 else [loss, ops.softmax(ops.detach(x), axis % len(x.shape))]


@register("InfogainLoss")
class InfogainLoss(Loss):
    """-sum over k of H[label, k] log softmax(x)[k], normalised. H is a bottom, or read from `source`."""

    arity = Arity(bottoms=(2, 3), tops=(1, 2))

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = spec.infogain_loss_param
        if len(spec.bottom) == 2:
            require(self.settings.source, "it needs a source, or a third bottom, for its matrix")
            self.matrix = read_blob_file(self.settings.source).data

    def check(self, *bottoms: Shape) -> None:
        classes = bottoms[0][class_axis(self.settings.axis, bottoms[0], bottoms[1])]
        matrix = bottoms[2] if len(bottoms) == 3 else self.matrix.shape
        if prod(matrix) != classes**2:
            raise ShapeError(
                f"{classes} classes need a {classes} x {classes} matrix, but its shape is {matrix}"
            )

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        x, labels, *given = bottoms
        ignored = ignored_label(self.spec.loss_param)
        classes = Classes(ops, ops.remembered(x), labels, self.settings.axis, ignored)
        matrix = ops.detach(given[0]) if given else ops.constant(self.matrix)
        matrix = ops.reshape(matrix, (classes.count, -1))
        gains = ops.transpose(ops.take(matrix, rows(ops, classes.labels), 0), (0, 2, 1))
        logs = at_least(ops, ops.log_softmax(classes.scores, 1), log(SMALLEST_PROBABILITY))
        terms = ops.scale(ops.sum(ops.mul(gains, logs), (1,)), -1)
        loss = self.normalized(ops, classes.masked(terms), classes.counted)
        if len(self.spec.top) < 2:
            return [loss]
        return [loss, ops.softmax(ops.detach(x), self.settings.axis % len(x.shape))]


class OneLabelPerItem(Loss):
    def check(self, *bottoms: Shape) -> None:
        class_axis(1, (bottoms[0][0], prod(bottoms[0][1:])), bottoms[1])


@register("MultinomialLogisticLoss")
class MultinomialLogisticLoss(OneLabelPerItem):
    """The mean of -log p[label], the bottom being probabilities."""

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        classes = Classes(ops, rows(ops, bottoms[0]), bottoms[1], 1)
        chances = at_least(ops, classes.of_label(classes.scores), SMALLEST_PROBABILITY)
        return [per_item(ops, ops.log(chances), -1)]


@register("HingeLoss")
class HingeLoss(OneLabelPerItem):
    """The sum of max(0, 1 - t x), divided by the batch size. For L2 each term is squared.

    t is 1 for the label's class, and -1 for the others.
    """

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        classes, settings = Classes(ops, rows(ops, bottoms[0]), bottoms[1], 1), self.spec.hinge_loss_param
        signed = ops.mul(classes.scores, ops.scale(classes.one_hot(), -2, 1))
        margins = ops.relu(ops.remembered(ops.add(signed, 1.0)))
        return [per_item(ops, ops.mul(margins, margins) if settings.norm == settings.L2 else margins)]


@register("SigmoidCrossEntropyLoss")
class SigmoidCrossEntropyLoss(Loss):
    """-t log p - (1 - t) log(1 - p) with p = sigmoid x, summed and by default divided by the batch size."""

    fork = "Caffe"
    default_normalization = LossParameter.BATCH_SIZE

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        x, targets = rows(ops, ops.remembered(bottoms[0])), rows(ops, ops.detach(bottoms[1]))
        # For large x, softplus(x) - t x would lose the small terms that a well-trained net is left with.
        terms = ops.add(
            ops.mul(ops.softplus(ops.scale(x, -1)), targets),
            ops.mul(ops.softplus(x), ops.scale(targets, -1, 1)),
        )
        mask = counted(ops, targets, ignored_label(self.spec.loss_param))
        if mask is None:
            return [self.normalized(ops, terms, None)]
        return [self.normalized(ops, ops.where(mask, terms, 0.0), ops.remembered(mask))]


@register("EuclideanLoss")
class EuclideanLoss(Loss):
    """The sum of (a - b)^2 over the two bottoms a and b, divided by twice the batch size."""

    label_bottoms = ()

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        gap = ops.remembered(ops.sub(rows(ops, bottoms[0]), rows(ops, bottoms[1])))
        return [per_item(ops, ops.mul(gap, gap), 0.5)]


@register("ContrastiveLoss")
class ContrastiveLoss(Loss):
    """The mean of d^2 / 2 for a similar pair, and of max(`margin` - d, 0)^2 / 2 for any other.

    d is the distance between the first two bottoms, and the third is 0 where they are not similar.
    `legacy_version` uses max(`margin` - d^2, 0).
    """

    arity = Arity(bottoms=3)
    label_bottoms = (2,)

    def check(self, *bottoms: Shape) -> None:
        super().check(*bottoms)
        if prod(bottoms[2]) != bottoms[0][0]:
            raise ShapeError(f"{bottoms[0][0]} pairs need as many labels, but their shape is {bottoms[2]}")

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (a, b, similar), settings = bottoms, self.spec.contrastive_loss_param
        gap = ops.remembered(ops.sub(rows(ops, a), rows(ops, b)))
        square = ops.sum(ops.mul(gap, gap), (1,))
        if settings.legacy_version:
            apart = ops.relu(ops.scale(square, -1, settings.margin))
        else:
            distance = ops.sqrt(ops.detach(square))
            # Caffe keeps the root's gradient finite by adding to its divisor.
            distance = ops.with_gradient_of(distance, ops.div(square, ops.scale(distance, 2, 2e-4)))
            shortfall = ops.relu(ops.scale(distance, -1, settings.margin))
            apart = ops.mul(shortfall, shortfall)
        differ = ops.equal(ops.trunc(ops.reshape(ops.detach(similar), (-1, 1))), 0.0)
        return [per_item(ops, ops.where(differ, apart, square), 0.5)]
