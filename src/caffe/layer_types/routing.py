"""Layers that copy, join, divide or select blobs, and compute nothing."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..core.blob import Blob
from ..core.errors import ShapeError
from ..core.shapes import Shape, canonical_axis, with_size
from ..ir.ops import IndexRange, Ops, T
from ..proto.caffe_pb2 import ConcatParameter, LayerParameter, SliceParameter
from .base import Arity, HostLayer, MathLayer, require
from .registry import register


def chosen_axis(settings: ConcatParameter | SliceParameter, older_name: str) -> int:
    if not settings.HasField(older_name):
        return settings.axis
    require(not settings.HasField("axis"), f"it takes either axis or {older_name}, not both")
    return getattr(settings, older_name)


@register("Split")
class Split(MathLayer):
    """Every top shares the bottom's data, and the bottom's diff is the sum of theirs."""

    keeps_positions = True
    arity = Arity(tops=(1, None))
    shares_data = True
    works_in_place = False

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [bottoms[0]] * len(self.spec.top)

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        return bottoms * len(self.spec.top)


@register("Silence")
class Silence(MathLayer):
    """Reads its bottoms and does nothing, so that they are not outputs of the net."""

    hides_bottoms = True
    arity = Arity(bottoms=(1, None), tops=0)

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        return []


@register("Concat")
class Concat(MathLayer):
    """The bottoms, one after another along `axis`."""

    arity = Arity(bottoms=(1, None))
    works_in_place = False
    takes_empty = True

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.axis = chosen_axis(spec.concat_param, "concat_dim")
        self.shares_data = self.shares_diff = len(spec.bottom) == 1

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        axis = canonical_axis(self.axis, bottoms[0])
        first, *others = ((len(x), with_size(x, axis, 0)) for x in bottoms)
        if any(other != first for other in others):
            shapes = ", ".join(map(str, bottoms))
            raise ShapeError(f"its bottoms may differ only on axis {axis}, but their shapes are {shapes}")
        return [with_size(bottoms[0], axis, sum(x[axis] for x in bottoms))]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        return bottoms if self.shares_data else [ops.concat(bottoms, self.axis % len(bottoms[0].shape))]


@register("Slice")
class Slice(MathLayer):
    """The bottom cut along `axis`, at each `slice_point` or into equal parts."""

    arity = Arity(tops=(1, None))
    works_in_place = False

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.axis = chosen_axis(spec.slice_param, "slice_dim")
        self.points, self.parts = list(spec.slice_param.slice_point), len(spec.top)
        self.shares_data = self.shares_diff = self.parts == 1
        given = len(self.points)
        require(
            given in (0, self.parts - 1), f"{self.parts} tops take {self.parts - 1} slice_point, not {given}"
        )
        require(all(a < b for a, b in pairwise([0, *self.points])), f"slice_point must rise: {self.points}")

    def starts(self, length: int) -> list[int]:
        if self.points and self.points[-1] > length:
            raise ShapeError(f"its slice_point {self.points[-1]} is beyond an axis of size {length}")
        if not self.points and length % self.parts:
            raise ShapeError(f"an axis of size {length} cannot be cut into {self.parts} equal parts")
        return [0, *self.points] if self.points else [i * length // self.parts for i in range(self.parts)]

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        (x,) = bottoms
        axis = canonical_axis(self.axis, x)
        return [
            with_size(x, axis, stop - start) for start, stop in pairwise([*self.starts(x[axis]), x[axis]])
        ]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,) = bottoms
        axis = canonical_axis(self.axis, x.shape)
        starts = self.starts(x.shape[axis])
        bounds = zip(starts, [*starts[1:], None], strict=True)
        return bottoms if self.shares_data else [ops.slice(x, axis, start, stop) for start, stop in bounds]


@register("BatchReindex")
class BatchReindex(MathLayer):
    """y[i] = x[index[i]], the indices being the second bottom."""

    arity = Arity(bottoms=2)
    works_in_place = False
    label_bottoms = (1,)

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        x, index = bottoms
        if len(index) != 1 or not x:
            raise ShapeError(f"it takes a batch and a list of indices, but the shapes are {x} and {index}")
        return [index + x[1:]]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        x, index = bottoms
        return [ops.take(x, ops.indices(index, IndexRange(x.shape[0], "index", "items")), 0)]


@register("Filter")
class Filter(HostLayer):
    """Each top holds the items of its bottom for which the last bottom is not 0."""

    arity = Arity(bottoms=(2, None), tops=(1, None))
    works_in_place = False

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        require(len(spec.top) == len(spec.bottom) - 1, "it takes a top for each bottom but the last")
        self.kept: NDArray | None = None

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        *sources, selector = bottom
        if any(x.shape[:1] != (selector.count,) for x in bottom):
            shapes = ", ".join(str(x.shape) for x in bottom)
            raise ShapeError(
                f"its last bottom must hold one value for each item, but the shapes are {shapes}"
            )
        # While the net is built the selector has no values yet. Later layers need a batch, so all are kept.
        self.kept = np.arange(selector.count) if self.kept is None else np.flatnonzero(selector.read())
        for x, y in zip(sources, top, strict=True):
            y.reshape(len(self.kept), *x.shape[1:])

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        for x, y in zip(bottom, top, strict=False):
            y.write(x.read()[self.kept])

    def backward(self, top: list[Blob], propagate_down: list[bool], bottom: list[Blob]) -> None:
        super().backward(top, propagate_down, bottom)
        for x, y, wanted in zip(bottom, top, propagate_down, strict=False):
            if wanted:
                x.diff[self.kept] = y.diff
