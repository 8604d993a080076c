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
    axis = canonical_axis(axis, scores)
    if (needed := prod(scores[:axis] + scores[axis + 1 :])) != prod(labels):
        raise ShapeError(
            f"scores of shape {scores}, with classes on axis {axis}, need {needed} labels, "
            f"but the labels have shape {labels}"
        )
    return axis


def counted(ops: Ops[T], labels: T, ignored: int | None) -> T | None:
    """1 for each label that counts and 0 for the others, or None if all do."""
    return None if ignored is None else ops.scale(ops.equal(ops.trunc(labels), float(ignored)), -1, 1)


def softmax(scores: Floats) -> Floats:
    """Of an array whose first axis holds the classes."""
    chances = np.array(scores, order="C")  # NumPy reduces slowly along a short axis whose values are adjacent
    chances -= chances.max(0)
    np.exp(chances, out=chances)
    chances /= chances.sum(0)
    return chances


def sigmoid(scores: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-scores))


class Classes(Generic[T]):
    """Scores as [outer, classes, inner], and labels as [outer, 1, inner]."""

    def __init__(self, ops: Ops[T], scores: T, labels: T, axis: int, ignored: int | None = None) -> None:
        axis = canonical_axis(axis, scores.shape)
        self.ops, self.count, inner = ops, scores.shape[axis], prod(scores.shape[axis + 1 :])
        self.scores = ops.reshape(scores, (KEEP, KEEP, -1) if axis == 1 else (-1, self.count, inner))
        labels = ops.reshape(ops.detach(labels), (-1, 1, inner))
        self.labels = ops.indices(labels, IndexRange(self.count, ignored=ignored))
        self.counted = counted(ops, labels, ignored)

    def numbers(self) -> T:
        return self.ops.constant(np.arange(self.count)[:, None])

    def one_hot(self) -> T:
        return self.ops.equal(self.labels, self.numbers())

    def of_label(self, values: T) -> T:
        return self.ops.take_along(values, self.labels, 1)

    def masked(self, values: T) -> T:
        return values if self.counted is None else self.ops.where(self.counted, values, 0.0)
