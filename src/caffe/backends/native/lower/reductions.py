"""Operations along axes and over windows, as nodes."""

from dataclasses import replace
from math import prod
from typing import Literal

import numpy as np

from ....core.shapes import Shape
from ....ir.graph import Value
from ....ir.windows import Window
from ...session import Arrays
from . import nodes as g
from .elements import ElementTranslation
from .layouts import map_shape, split_up
from .views import View


class ReductionTranslation(ElementTranslation):
    def __init__(self, fixed: Arrays) -> None:
        super().__init__(fixed)
        self._maxima: dict[tuple[Value, Window], int] = {}  # each pooling's place among the nodes

    def across(self, kind: type[g.MapNode], shape: Shape, x: Value, axes: Shape, *settings: object) -> View:
        """Apply a node that works on channels to these axes."""
        if len(shape) in (3, 4) and axes == (1,):
            return self.node(kind, shape, x, *settings)
        order = [axis for axis in range(len(shape)) if axis not in axes] + list(axes)
        length = prod(x.shape[axis] for axis in axes)
        count = prod(x.shape) // length
        view = self.view(x) if order == sorted(order) else self.aligned(x).transposed(order)
        rows = self.layouts.stored(view, g.MapShape(count, length))
        result = self.layouts.add(kind, [rows], g.MapShape(count, prod(shape) // count), *settings)
        return split_up(result, tuple(shape[axis] for axis in order)).transposed(np.argsort(order).tolist())

    def softmax(self, shape: Shape, x: Value, axis: int) -> View:
        return self.across(g.ChannelSoftmax, shape, x, (axis,))

    def log_softmax(self, shape: Shape, x: Value, axis: int) -> View:
        return self.across(g.ChannelSoftmax, shape, x, (axis,), True)

    def sum(self, shape: Shape, x: Value, axes: Shape) -> View:
        if prod(shape) == prod(x.shape):
            return self.view(x)
        if len(shape) > 1 and prod(shape) == shape[1] == x.shape[1]:
            name = self.as_map(x)
            return self.layouts.add(g.ChannelSums, [name], g.MapShape(1, shape[1]), name, map_shape(x.shape))
        if len(shape) == 4 and shape == (*x.shape[:2], 1, 1):
            return self.pool("sum", shape, x, None)
        return self.across(g.Sum, shape, x, tuple(sorted(axes)))

    def mean(self, shape: Shape, x: Value, axes: Shape) -> View:
        if len(shape) == 4 and sorted(axes) == [2, 3]:
            return self.pool("mean", shape, x, None)
        if (count := prod(x.shape) / prod(shape)) == 1:
            return self.view(x)
        sums = self.sum(shape, x, axes)
        stored = self.layouts.graph.shapes[sums.name]
        means = self.layouts.add(g.Formula, [sums.name], stored, ("div", sums.name, count))
        return replace(sums, name=means.name)

    def moments(self, shape: Shape, x: Value) -> View:
        return self.node(g.Moments, shape, x)

    def lrn(self, shape: Shape, x: Value, span: int, alpha: float, beta: float, k: float) -> View:
        return self.node(g.Lrn, shape, x, span, float(alpha), float(beta), float(k))

    def neighbour_mean(self, shape: Shape, x: Value, span: int) -> View:
        return self.node(g.NeighbourMean, shape, x, span)

    def resize(self, shape: Shape, x: Value, to: object) -> View:
        return self.node(g.Resize, shape, x)

    def pool(
        self,
        kind: Literal["max", "mean", "sum"],
        shape: Shape,
        x: Value,
        window: Window | None,
        count_pad: bool = True,
    ) -> View:
        return self.node(g.Pool, shape, x, kind, window or g.sliding(x.shape[2:]), count_pad)

    def max_pool(self, shape: Shape, x: Value, window: Window | None) -> View:
        nodes, key = self.layouts.graph.nodes, (x, window or g.sliding(x.shape[2:]))
        if key not in self._maxima:
            self.pool("max", shape, x, window)
            self._maxima[key] = len(nodes) - 1
        return self.layouts.whole(nodes[self._maxima[key]].output)

    def max_pool_indices(self, shape: Shape, x: Value, window: Window) -> View:
        """The positions of the maxima, which the pooling's own node stores as it finds them."""
        self.max_pool(shape, x, window)
        nodes, place = self.layouts.graph.nodes, self._maxima[x, window]
        if len(nodes[place].writes) == 1:
            nodes[place] = replace(nodes[place], indices=self.layouts.new(map_shape(shape)).name)  # type: ignore[call-arg]
        return self.layouts.whole(nodes[place].writes[1])

    def max_pool_gradient(self, shape: Shape, dy: Value, indices: Value, size: Shape, window: Window) -> View:
        return self.layouts.add(g.PoolGradient, map(self.as_map, (dy, indices)), map_shape(shape), window)

    def mean_pool(self, shape: Shape, x: Value, window: Window | None, count_pad: bool) -> View:
        return self.pool("mean", shape, x, window, count_pad)

    def mean_pool_gradient(
        self, shape: Shape, dy: Value, size: Shape, window: Window, count_pad: bool
    ) -> View:
        areas = self.layouts.constant(window.areas(size, count_pad), g.MapShape(1, 1, *dy.shape[2:]))
        names = self.as_map(dy), areas.name
        shares = self.layouts.add(g.Formula, names, map_shape(dy.shape), ("div", *names))
        return self.layouts.add(g.PoolGradient, [shares.name], map_shape(shape), window)
