"""Pooling within regions of interest: rows [item, x1, y1, x2, y2] in input pixels, ends included."""

from math import prod
from typing import ClassVar

import numpy as np

from ...core.errors import ShapeError
from ...core.shapes import Shape
from ...ir.ops import KEEP, IndexRange, Ops, T
from ...proto.caffe_pb2 import LayerParameter
from ..base import Arity, MathLayer, require
from ..registry import register
from .common import require_axes


class RegionPooling(MathLayer):
    """The base of the layers that pool a map within each region. The top has an item for each region."""

    arity = Arity(bottoms=2)
    works_in_place = False
    label_bottoms = (1,)

    def region_shape(self, channels: int) -> Shape:
        """The shape of one item of the top, for a map with this many channels."""
        raise NotImplementedError

    def pool(self, ops: Ops[T], x: T, regions: T) -> T:
        raise NotImplementedError

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        x, regions = bottoms
        require_axes(regions, 2, 4)
        if 0 in require_axes(x, 4) and regions[0]:
            raise ShapeError(f"it has regions, but its first bottom is empty: the shape is {x}")
        return [(regions[0], *self.region_shape(x[1]))]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        # Not checked earlier, since published nets declare any shape for regions that a script will give.
        if prod((shape := tuple(bottoms[1].shape))[1:]) != 5:
            raise ShapeError(f"its second bottom must have 5 values for each region, but has shape {shape}")
        x, regions = bottoms[0], ops.reshape(ops.detach(bottoms[1]), (KEEP, 5))
        # This only adds a range check. Using its result would tie the graph to one batch size.
        ops.indices(ops.slice(regions, 1, 0, 1), IndexRange(x.shape[0], "image", "images"))
        return [self.pool(ops, x, regions)]


class BinnedRegions(RegionPooling):
    """Divides each region into `pooled_h` x `pooled_w` bins. `block` names the field with those settings."""

    block: ClassVar[str]

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = settings = getattr(spec, self.block)
        self.size = settings.pooled_h, settings.pooled_w
        require(all(self.size), "pooled_h and pooled_w must be positive")
        require(settings.spatial_scale > 0, "spatial_scale must be positive")

    def region_shape(self, channels: int) -> Shape:
        return channels, *self.size


def widened(ops: Ops[T], regions: T, ratio: float) -> T:
    """The regions, with each side moved outwards by this share of their size."""
    if not ratio:
        return regions
    items, low, high = (ops.slice(regions, 1, *columns) for columns in ((0, 1), (1, 3), (3, 5)))
    margin = ops.scale(ops.add(ops.sub(high, low), 1.0), ratio)
    return ops.concat([items, ops.sub(low, margin), ops.add(high, margin)], 1)


@register("ROIPooling")
class ROIPooling(BinnedRegions):
    """The maximum of each of `pooled_h` x `pooled_w` bins of each region, or 0 where a bin is empty.

    The bottoms are maps, and rows [item, x1, y1, x2, y2] that are multiplied by `spatial_scale` and rounded.
    Before that, `pad_ratio` moves each side out by that share of the region's size.
    """

    block = "roi_pooling_param"

    def pool(self, ops: Ops[T], x: T, regions: T) -> T:
        regions = widened(ops, regions, self.settings.pad_ratio)
        return ops.roi_max_pool(x, regions, self.size, self.settings.spatial_scale)


@register("PSROIPooling")
class PSROIPooling(RegionPooling):
    """y[c, i, j] is the mean of channel (c k + i) k + j over bin (i, j) of a region's k x k bins.

    k is `group_size`, and c is below `output_dim`. The bottoms are maps, and rows [item, x1, y1, x2, y2]
    that are rounded and multiplied by `spatial_scale`. An empty bin gives 0.
    """

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = settings = spec.psroi_pooling_param
        self.outputs, self.side = settings.output_dim, settings.group_size
        require(min(self.outputs, self.side) > 0, "output_dim and group_size must be positive")

    def region_shape(self, channels: int) -> Shape:
        if channels != (needed := self.outputs * self.side**2):
            raise ShapeError(
                f"output_dim {self.outputs} and group_size {self.side} need {needed} channels, "
                f"but there are {channels}"
            )
        return self.outputs, self.side, self.side

    def shares(self, ops: Ops[T], first: T, last: T, cells: T) -> T:
        """Along one axis, each cell's weight in each bin's mean, as [regions, bins, cells]."""
        scale = self.settings.spatial_scale
        start, stop = ops.mul(first, scale), ops.mul(ops.add(last, 1.0), scale)
        step = ops.div(ops.maximum(ops.sub(stop, start), 0.1), ops.constant(self.side))
        edges = ops.add(ops.mul(step, ops.constant(np.arange(self.side + 1))), start)
        edges = ops.reshape(edges, (KEEP, KEEP, 1))
        lows, highs = ops.slice(edges, 1, 0, -1), ops.slice(edges, 1, 1, None)
        inside = ops.mul(ops.greater(ops.add(cells, 1.0), lows), ops.greater(highs, cells))
        return ops.div(inside, ops.maximum(ops.sum(inside, (2,)), 1.0))

    def pool(self, ops: Ops[T], x: T, regions: T) -> T:
        # A bin's mean is (row weights) x map x (column weights). The batch is stacked as one tall map.
        corners = ops.round(ops.slice(regions, 1, 1, 5))
        left, top, right, bottom = (ops.slice(corners, 1, n, n + 1) for n in range(4))
        columns = self.shares(ops, left, right, ops.positions(x, 3))
        rows = ops.transpose(self.shares(ops, top, bottom, ops.positions(x, 2)), (0, 2, 1))
        items = ops.equal(ops.trunc(ops.slice(regions, 1, 0, 1)), ops.positions(x, 0))
        rows = ops.mul(ops.reshape(items, (KEEP, KEEP, 1, 1)), ops.reshape(rows, (KEEP, 1, -1, self.side)))

        bins = self.outputs, self.side, self.side
        cells = ops.reshape(ops.transpose(x, (0, 2, 3, 1)), (KEEP, KEEP, KEEP, *bins))  # n h w c i j
        cells = ops.reshape(ops.transpose(cells, (5, 2, 0, 1, 4, 3)), (KEEP, KEEP, -1))  # j w (n h i c)
        lines = ops.matmul(ops.transpose(columns, (1, 0, 2)), cells)
        lines = ops.reshape(lines, (KEEP, KEEP, -1, self.side, self.outputs))  # j region (n h) i c
        means = ops.sum(ops.mul(lines, ops.reshape(rows, (KEEP, -1, self.side, 1))), (2,))
        return ops.reshape(ops.transpose(means, (1, 4, 3, 0, 2)), (KEEP, *bins))
