"""Maxima and means of windows and of regions."""

from dataclasses import replace
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.shapes import Shape
from ..graph import INDEX, Value
from ..table import OperandGradients, Primitive, primitive
from ..windows import Window
from .movement import window_of

if TYPE_CHECKING:
    from ..tracer import Tracer


class Pooled(Primitive):
    def shape(self, x: Value, window: Window | None, *settings: Any) -> Shape:
        return x.shape[:2] + (window.output_size(x.shape[2:]) if window else (1,) * len(x.shape[2:]))

    def cost(self, y: Value) -> int:
        x, window, *_ = y.args
        return prod(y.shape) * prod(window.kernel) if window else prod(x.shape)


@primitive("max_pool")
class MaxPoolOp(Pooled):
    def gradient(
        self, ops: "Tracer", dy: Value, y: Value, x: Value, window: Window | None
    ) -> OperandGradients:
        window = window or Window.covering(x.shape[2:])
        return [
            ops.max_pool_gradient(dy, ops.remembered(ops.max_pool_indices(x, window)), x.shape[2:], window)
        ]


@primitive("max_pool_indices")
class MaxPoolIndicesOp(Pooled):
    """A window that lies wholly beyond the map has the index -1."""

    element_type = INDEX


@primitive("max_pool_gradient")
class MaxPoolGradientOp(Primitive):
    """Maps of the given size, to which each window adds its dy at its index."""

    index_args = (1,)

    def shape(self, dy: Value, indices: Value, size: Shape, window: Window) -> Shape:
        return dy.shape[:2] + size

    def definition(self, ops: "Tracer", dy: Value, indices: Value, size: Shape, window: Window) -> Value:
        planes = prod(dy.shape[:2]), prod(dy.shape[2:])
        # The index -1 counts from the end, where one more cell takes what belongs to no other.
        cells = ops.add_along(ops.reshape(dy, planes), ops.reshape(indices, planes), 1, prod(size) + 1)
        return ops.reshape(ops.slice(cells, 1, 0, -1), dy.shape[:2] + size)


@primitive("mean_pool")
class MeanPoolOp(Pooled):
    def gradient(
        self, ops: "Tracer", dy: Value, y: Value, x: Value, window: Window | None, count_pad: bool
    ) -> OperandGradients:
        size = x.shape[2:]
        if window is None or (window.kernel == size and not any(window.pad)):
            return [ops.broadcast(ops.div(dy, float(prod(size))), x.shape)]
        return [ops.mean_pool_gradient(dy, size, window, count_pad)]


@primitive("mean_pool_gradient")
class MeanPoolGradientOp(Primitive):
    """Maps of the given size, to whose cells each window adds its dy over its area."""

    def shape(self, dy: Value, size: Shape, window: Window, count_pad: bool) -> Shape:
        return dy.shape[:2] + size

    def definition(self, ops: "Tracer", dy: Value, size: Shape, window: Window, count_pad: bool) -> Value:
        shares = ops.div(dy, ops.constant(window.areas(size, count_pad)))
        planes = ops.reshape(shares, (-1, 1, *dy.shape[2:]))
        ones = ops.constant(np.ones((1, 1, *window.kernel)))
        spread = ops.deconv(planes, ones, None, replace(window, pad=(0,) * len(size), rounding="down"), 1)
        return ops.reshape(window_of(ops, spread, window.pad, size), dy.shape[:2] + size)

    def cost(self, y: Value) -> int:
        return prod(y.args[0].shape) * prod(y.args[2].kernel)


@primitive("roi_max_pool")
class RoiMaxPoolOp(Primitive):
    def shape(self, x: Value, regions: Value, size: Shape, scale: float) -> Shape:
        return regions.shape[0], x.shape[1], *size

    def gradient(
        self, ops: "Tracer", dy: Value, y: Value, x: Value, regions: Value, size: Shape, scale: float
    ) -> OperandGradients:
        """Each bin's gradient goes to its maximum, unless that lies beyond the region, as in Fast R-CNN."""
        items, channels, height, width = x.shape
        cells = ops.remembered(cells_of_maxima(ops, x, regions, size, scale))
        corners = ops.round(ops.mul(regions, float(scale)))
        by_channel = ops.transpose(dy, (1, 0, 2, 3))
        for column, places in zip((4, 3), np.indices((items, height, width))[1:], strict=True):
            last = ops.reshape(ops.slice(corners, 1, column, column + 1), (-1, 1, 1))
            own = ops.take(ops.constant([*places.flat, 0]), cells, 0)
            by_channel = ops.where(ops.greater(own, last), 0.0, by_channel)
        rows, count = (channels, -1), items * height * width
        sums = ops.add_along(ops.reshape(by_channel, rows), ops.reshape(cells, rows), 1, count + 1)
        maps = ops.reshape(ops.slice(sums, 1, 0, count), (channels, items, height, width))
        return [ops.transpose(maps, (1, 0, 2, 3))]


def cells_of_maxima(ops: "Tracer", x: Value, regions: Value, size: Shape, scale: float) -> Value:
    """[channels, regions, *size]: which of a channel's cells is each bin's first maximum, or their count.

    No backend's pooling tells that. So the cells are ranked, and the ranks are pooled.
    """
    items, channels, height, width = x.shape
    count = items * height * width
    values = ops.reshape(ops.transpose(x, (1, 0, 2, 3)), (channels, count))
    # Flipped, the earlier of equal cells ranks higher. Rank 0 is left for an empty bin.
    best_first = ops.scale(ops.top_k(ops.flip(values, 1), count, 1), -1, count - 1)
    ranks = ops.put_along(
        ops.broadcast(ops.constant(np.arange(count, 0, -1)), values.shape), best_first, count
    )
    maps = ops.transpose(ops.reshape(ranks, (channels, items, height, width)), (1, 0, 2, 3))
    pooled = ops.transpose(ops.roi_max_pool(maps, regions, size, scale), (1, 0, 2, 3))
    cells = ops.concat([best_first, ops.constant(np.full((channels, 1), count))], 1)
    found = ops.take_along(cells, ops.reshape(ops.scale(pooled, -1, count), (channels, -1)), 1)
    return ops.reshape(found, pooled.shape)
