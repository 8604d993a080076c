"""Layers that rank classes. No gradient passes them."""

from math import prod

from ..core.errors import ShapeError
from ..core.shapes import Shape, canonical_axis, with_size
from ..ir.ops import KEEP, Ops, T
from .base import Arity, MathLayer
from .labels import Classes, class_axis, counted, ignored_label
from .registry import register


def require_top_k(k: int, classes: int) -> None:
    if not 1 <= k <= classes:
        raise ShapeError(f"top_k must be from 1 to the {classes} classes, but it is {k}")


@register("Accuracy")
class Accuracy(MathLayer):
    """The share of labels whose class is among the `top_k` scores. A second top gives it for each class.

    A label whose score ties with a later class's ranks below it. A label that is out of range counts as
    wrong.
    """

    is_metric = True
    arity = Arity(bottoms=2, tops=(1, 2))
    works_in_place = False
    takes_empty = True

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        classes = bottoms[0][class_axis(self.spec.accuracy_param.axis, *bottoms)]
        require_top_k(self.spec.accuracy_param.top_k, classes)
        return [(), (classes,)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        settings = self.spec.accuracy_param
        scores, labels = map(ops.detach, bottoms)
        count = scores.shape[canonical_axis(settings.axis, scores.shape)]
        # -1 < label < count, since labels are truncated
        is_class = ops.mul(ops.greater(labels, -1.0), ops.greater(ops.scale(labels, -1), -float(count)))
        classes = Classes(ops, scores, ops.where(is_class, labels, 0.0), settings.axis)
        is_class, labels = (ops.reshape(x, (-1, 1, classes.scores.shape[2])) for x in (is_class, labels))
        counts = counted(ops, labels, ignored_label(settings))
        if counts is None:
            counts = ops.equal(is_class, is_class)  # all ones
        can_hit = ops.mul(is_class, counts)
        own = classes.of_label(classes.scores)
        later_ties = ops.mul(ops.equal(classes.scores, own), ops.greater(classes.numbers(), classes.labels))
        ahead = ops.sum(ops.add(ops.greater(classes.scores, own), later_ties), (1,))
        # A score that is NaN equals nothing, itself included, and is never right.
        right = ops.mul(ops.scale(ops.greater(ahead, settings.top_k - 0.5), -1, 1), ops.equal(own, own))
        tops = [ops.div(ops.total(ops.mul(right, can_hit)), ops.maximum(ops.total(counts), 1.0))]
        if len(self.spec.top) == 2:
            members = ops.mul(classes.one_hot(), can_hit)
            hits, sizes = (ops.sum(x, (0, 2)) for x in (ops.mul(members, right), members))
            tops.append(ops.reshape(ops.div(hits, ops.maximum(sizes, 1.0)), (-1,)))
        return tops


@register("ArgMax")
class ArgMax(MathLayer):
    """The indices of the `top_k` largest values along `axis`, or the values if `out_max_val`.

    Without `axis` each item is searched whole, and `out_max_val` gives both. Ties go to the higher index.
    """

    works_in_place = False

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        (x,), settings = bottoms, self.spec.argmax_param
        if settings.HasField("axis"):
            axis = canonical_axis(settings.axis, x)
            require_top_k(settings.top_k, x[axis])
            return [with_size(x, axis, settings.top_k)]
        require_top_k(settings.top_k, prod(x[canonical_axis(0, x) + 1 :]))
        return [(x[0], 1 + settings.out_max_val, settings.top_k, *[1] * (len(x) - 3))]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        x, settings = ops.detach(bottoms[0]), self.spec.argmax_param
        if settings.HasField("axis"):
            axis = canonical_axis(settings.axis, x.shape)
            best = ops.top_k(x, settings.top_k, axis)
            return [ops.take_along(x, best, axis) if settings.out_max_val else best]
        rows = ops.reshape(x, (KEEP, 1, -1))
        best = ops.top_k(rows, settings.top_k, 2)
        y = ops.concat([best, ops.take_along(rows, best, 2)], 1) if settings.out_max_val else best
        return [ops.reshape(y, (KEEP, KEEP, KEEP, *[1] * (len(x.shape) - 3)))]
