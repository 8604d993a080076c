"""What the layers that compare class scores with labels have in common."""

from math import prod
from typing import Generic

import numpy as np

from ..core.errors import ShapeError
from ..core.shapes import Floats, Shape, canonical_axis
from ..ir.ops import KEEP, IndexRange, Ops, T
from ..proto.caffe_pb2 import AccuracyParameter, LossParameter


def ignored_label(settings: LossParameter | AccuracyParameter) -> int | None:
    return settings.ignore_label if settings.HasField("ignore_label") else None


def class_axis(axis: int, scores: Shape, labels: Shape) -> int:
    """The axis of the classes, counted from the front. It checks that each prediction has one label."""
    axis = canonical_axis(axis, scores)
    if (needed := prod(scores[:axis] + scores[axis + 1 :])) != prod(labels):
        raise ShapeError(
            f"scores of shape {scores}, with classes on axis {axis}, need {needed} labels, "
            f"but the labels have shape {labels}"
        )
    return axis


def counted(ops: Ops[T], labels: T, ignored: int | None) -> T | None:
    """1 for each label that is not the ignored one, and 0 for the others. None if no label is ignored."""
    return None if ignored is None else ops.scale(ops.equal(ops.trunc(labels), float(ignored)), -1, 1)


def softmax(scores: Floats) -> Floats:
    """The softmax of a NumPy array along its first axis."""
    chances = np.array(scores, order="C")  # NumPy reduces slowly along a short axis whose values are adjacent
    chances -= chances.max(0)
    np.exp(chances, out=chances)
    chances /= chances.sum(0)
    return chances


def sigmoid(scores: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-scores))


class Classes(Generic[T]):
    """Scores and their labels in one layout: scores as [outer, classes, inner], labels as [outer, 1, inner].

    "Outer" and "inner" stand for all the axes before and after that of the classes.
    """

    def __init__(self, ops: Ops[T], scores: T, labels: T, axis: int, ignored: int | None = None) -> None:
        axis = canonical_axis(axis, scores.shape)
        self.ops, self.count, inner = ops, scores.shape[axis], prod(scores.shape[axis + 1 :])
        self.scores = ops.reshape(scores, (KEEP, KEEP, -1) if axis == 1 else (-1, self.count, inner))
        labels = ops.reshape(ops.detach(labels), (-1, 1, inner))
        self.labels = ops.indices(labels, IndexRange(self.count, ignored=ignored))
        self.counted = counted(ops, labels, ignored)

    def numbers(self) -> T:
        """0, 1, 2 and so on, along the axis of the classes."""
        return self.ops.constant(np.arange(self.count)[:, None])

    def one_hot(self) -> T:
        return self.ops.equal(self.labels, self.numbers())

    def of_label(self, values: T) -> T:
        """From values that are laid out as the scores, the one at each label."""
        return self.ops.take_along(values, self.labels, 1)

    def masked(self, values: T) -> T:
        """The values, with 0 where the label is ignored."""
        return values if self.counted is None else self.ops.where(self.counted, values, 0.0)
