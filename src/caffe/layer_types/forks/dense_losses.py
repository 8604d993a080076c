"""Losses and scores for nets that predict something at every pixel."""

from math import prod
from typing import ClassVar

from ...core.shapes import Shape
from ...ir.ops import KEEP, Ops, T
from ..base import Arity, MathLayer
from ..feeding.masks import ImageLabelmapData
from ..labels import Classes, class_axis
from ..losses import Loss, per_item, rows
from ..neighbourhood import Neighbourhood
from ..registry import only_if_chosen, register, registry
from .comparisons import below

IGNORED = -(1 << 24)  # stands for every ignored label


@register("SigmoidCrossEntropyBalanceLoss")
class BalancedLoss(Loss):
    """SigmoidCrossEntropyLoss that balances the targets 0 and 1: each is weighted by the other's share.

    The shares are counted within each item, and the sum is divided by the batch size. Any other target t adds
    no loss, but has the gradient sigmoid x - t.
    """

    negative_gain: ClassVar[float] = 1
    trains_others: ClassVar[bool] = True

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        x, targets = rows(ops, ops.remembered(bottoms[0])), rows(ops, ops.detach(bottoms[1]))
        positive, negative = ops.equal(targets, 1.0), ops.equal(targets, 0.0)
        ones, zeros = ops.sum(positive, (1,)), ops.sum(negative, (1,))
        both = ops.maximum(ops.add(ones, zeros), 1.0)
        weights = ops.add(
            ops.mul(positive, ops.div(zeros, both)),
            ops.mul(negative, ops.scale(ops.div(ones, both), self.negative_gain)),
        )
        terms = ops.mul(weights, ops.softplus(ops.mul(x, ops.scale(positive, -2, 1))))
        if self.trains_others:
            unweighted = ops.sub(ops.softplus(x), ops.mul(x, targets))
            terms = ops.with_gradient_of(terms, ops.where(ops.add(positive, negative), terms, unweighted))
        return [per_item(ops, terms)]


def fork_of_edges(layer: Neighbourhood) -> str | None:
    """The `fork` of the ImageLabelmapData layer that gives the targets, if one does."""
    source = layer.sources[1].layer.spec if len(layer.sources) == 2 else None
    return source.fork if source and issubclass(registry.kind_of(source), ImageLabelmapData) else None


@register("SigmoidCrossEntropyLoss", when=only_if_chosen)
class HedLoss(BalancedLoss):
    """HED's is SigmoidCrossEntropyBalanceLoss. It is selected if ImageLabelmapData gives the targets."""

    fork = "HED"

    @classmethod
    def meant_by(cls, layer: Neighbourhood) -> bool:
        return fork_of_edges(layer) in ("", "HED")


@register("SigmoidCrossEntropyLoss", when=only_if_chosen)
class RcfLoss(BalancedLoss):
    """RCF's is HED's with 1.1 times the weight for the target 0, and no gradient for those between 0 and 1.

    It is selected if the targets come from RCF's ImageLabelmapData.
    """

    fork = "RCF"
    negative_gain = 1.1
    trains_others = False

    @classmethod
    def meant_by(cls, layer: Neighbourhood) -> bool:
        return fork_of_edges(layer) == "RCF"


@register("L1Loss")
class L1Loss(Loss):
    """The sum of |d|, divided by the batch size. d is a - b, or the only bottom. A NaN counts as 0.

    With `l2_per_location` it sums sqrt(s + `epsilon`) over positions, s being the sum of d^2 over channels,
    or their mean with `l2_prescale_by_channels`. A |d| below `plateau`, or an s below its square, counts as
    0. `normalize_by_num_entries` divides by the number of positions that are not NaN instead.
    """

    arity = Arity(bottoms=(1, 2))
    label_bottoms = ()

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        return super().top_shapes(bottoms[0], bottoms[-1])

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        settings, channels = self.spec.l1_loss_param, prod(bottoms[0].shape[1:2])
        gap, *target = (ops.reshape(x, (KEEP, channels, -1)) for x in bottoms)
        gap = ops.remembered(ops.sub(gap, *target) if target else gap)
        known = ops.equal(gap, gap)
        gap = ops.where(known, gap, 0.0)
        if settings.l2_per_location:
            squares = ops.sum(ops.mul(gap, gap), (1,))
            squares = ops.scale(squares, 1 / channels if settings.l2_prescale_by_channels else 1)
            squares = ops.where(below(ops, squares, settings.plateau**2), 0.0, squares)
            terms = ops.sqrt(ops.add(squares, settings.epsilon))
        else:
            terms = ops.where(below(ops, ops.abs(gap), settings.plateau), 0.0, ops.abs(gap))
        if settings.normalize_by_num_entries:
            return [ops.div(ops.scale(ops.total(terms), channels), ops.maximum(ops.total(known), 1.0))]
        return [per_item(ops, terms)]


@register("SegAccuracy")
class SegAccuracy(MathLayer):
    """Three values: the share of right pixels, the mean recall of the classes that occur, and the mean IoU.

    A class that is neither present nor predicted has an IoU of 1. Of equal scores the later class is the
    prediction. Each `ignore_label` is left out. Without `reset`, the counts add up over all forwards.
    """

    is_metric = takes_empty = True
    arity = Arity(bottoms=2)
    works_in_place = False
    label_bottoms = (1,)

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        class_axis(1, *bottoms)
        return [(1, 1, 1, 3)]

    def state_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [] if self.spec.seg_accuracy_param.reset else [(3, bottoms[0][1], 1)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        scores, labels = map(ops.detach, bottoms)
        for ignored in self.spec.seg_accuracy_param.ignore_label:
            labels = ops.where(ops.equal(ops.trunc(labels), float(ignored)), float(IGNORED), labels)
        classes = Classes(ops, scores, labels, 1, IGNORED)
        actual = classes.masked(classes.one_hot())
        predicted = classes.masked(ops.equal(ops.top_k(classes.scores, 1, 1), classes.numbers()))
        counts = ops.concat([ops.sum(x, (0, 2)) for x in (ops.mul(actual, predicted), actual, predicted)], 0)
        if params:
            counts = ops.add(params[0], counts)
            ops.assign(params[0], counts)
        right, actual, predicted = (ops.slice(counts, 0, n, n + 1) for n in range(3))

        def share(part: T, whole: T) -> T:
            return ops.div(part, ops.maximum(whole, 1.0))

        union = ops.sub(ops.add(actual, predicted), right)
        results = [
            share(ops.sum(right, (1,)), ops.sum(actual, (1,))),
            share(ops.sum(share(right, actual), (1,)), ops.sum(ops.greater(actual, 0.0), (1,))),
            ops.mean(ops.where(ops.equal(union, 0.0), 1.0, share(right, union)), (1,)),
        ]
        return [ops.reshape(ops.concat(results, 2), (1, 1, 1, 3))]
