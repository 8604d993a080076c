"""The layers that interpolate within regions of interest. Three of them are named ROIAlign."""

from functools import reduce
from itertools import product

import numpy as np

from ...core.shapes import Shape
from ...ir.ops import KEEP, LOWEST, Ops, T
from ..ambiguous import Ambiguous
from ..registry import only_if_chosen, register
from .comparisons import below, ceiling, clamped, within
from .regions import BinnedRegions, widened
from .sampling import SampleTaps, edge_taps, last_cell, read_cells, sample


def ends(ops: Ops[T], regions: T) -> list[tuple[T, T]]:
    """Returns the regions' first and last rows, and their first and last columns, each as [regions, 1]."""
    left, top, right, bottom = (ops.slice(regions, 1, n, n + 1) for n in range(1, 5))
    return [(top, bottom), (left, right)]


def items_of(ops: Ops[T], x: T, regions: T) -> T:
    """The index of each region's image, as [regions, 1, 1].

    One that is out of range becomes 0, because it is reported only after the graph has run.
    """
    items = ops.reshape(ops.trunc(ops.slice(regions, 1, 0, 1)), (KEEP, 1, 1))
    return ops.where(within(ops, items, 0, last_cell(ops, ops.length(x, 0))), items, 0.0)


def on_grid(ops: Ops[T], values: T, axis: int) -> T:
    """[regions, bins] as [regions, bins, 1] for the rows, or as [regions, 1, bins] for the columns."""
    return ops.reshape(values, (KEEP, 1, values.shape[1]) if axis else (KEEP, KEEP, 1))


class PointSampling(BinnedRegions):
    """Each cell of the top is one bilinear sample, or 0 if that is over half a cell outside the map."""

    def places(self, ops: Ops[T], first: T, last: T, bins: int) -> T:
        raise NotImplementedError

    def pool(self, ops: Ops[T], x: T, regions: T) -> T:
        taps: list[SampleTaps[T]] = []
        for axis, (first, last) in enumerate(ends(ops, regions)):
            places = on_grid(ops, self.places(ops, first, last, self.size[axis]), axis)
            length = ops.length(x, 2 + axis)
            taps.append(edge_taps(ops, places, length, within(ops, places, -0.5, ops.sub(length, 0.5))))
        return ops.transpose(sample(ops, x, items_of(ops, x, regions), *taps), (0, 3, 1, 2))


@register("ROIWarping")
class ROIWarping(PointSampling):
    """MNC's: a bilinear sample at the start of each of `pooled_h` x `pooled_w` bins of each region.

    The regions are multiplied by `spatial_scale` and rounded. Unlike in MNC, they get no gradient.
    """

    block = "roi_warping_param"

    def places(self, ops: Ops[T], first: T, last: T, bins: int) -> T:
        start, stop = (ops.round(ops.scale(end, self.settings.spatial_scale)) for end in (first, last))
        step = ops.div(ops.maximum(ops.sub(stop, start), 0.0), ops.constant(bins))
        return ops.add(start, ops.mul(step, ops.constant(np.arange(bins))))


class AlignedBins(BinnedRegions):
    block = "roi_align_param"

    def bins(self, ops: Ops[T], start: T, extent: T, axis: int, length: T) -> tuple[T, T, T]:
        """Along one axis: the bins' size, and their starts and stops within the map, as [regions, bins]."""
        step = ops.div(ops.maximum(extent, 1.0), ops.constant(self.size[axis]))
        edges = ops.add(start, ops.mul(step, ops.constant(np.arange(self.size[axis] + 1))))
        edges = clamped(ops, ops.where(ops.equal(edges, edges), edges, 0.0), 0, length)
        return step, ops.slice(edges, 1, 0, -1), ops.slice(edges, 1, 1, None)


@register("ROIAlign")
class MeanROIAlign(AlignedBins, Ambiguous):
    """Mask R-CNN's, as ncnn has it: the mean of a grid of bilinear samples in each bin of each region.

    The regions are multiplied by `spatial_scale`, and not rounded. A bin is cut to the map, and has as many
    samples along an axis as it is long, rounded up. Synopsys's has the same settings, so weights load only
    once `fork` has chosen between the two.
    """

    fork = "Mask R-CNN"
    needs_choice = True

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        self.warn(
            "it averages bilinear samples, as in Mask R-CNN, but Synopsys's fork computes otherwise. Weights "
            'load only once the layer says fork: "Mask R-CNN" or fork: "Synopsys".'
        )
        return super().top_shapes(*bottoms)

    def shares(self, ops: Ops[T], x: T, first: T, last: T, axis: int) -> T:
        """Along one axis, each cell's weight in each bin's mean, as [regions, bins, cells].

        The number of samples depends on the region, so they cannot be listed. But interpolation is linear:
        the n samples between two cells add up to n times one at their mean place.
        """
        scale = self.settings.spatial_scale
        start, extent = ops.scale(first, scale), ops.scale(ops.sub(last, first), scale)
        step, low, high = self.bins(ops, start, extent, axis, ops.length(x, 2 + axis))
        count = ceiling(ops, ops.sub(high, low))
        gap = ops.div(step, ops.maximum(count, 1.0))
        low, count, gap = (on_grid(ops, values, 0) for values in (low, count, gap))
        cells = ops.positions(x, 2 + axis)
        # How many samples lie before each cell, and before the next. The last cell takes all that are left.
        before = ops.relu(ceiling(ops, ops.sub(ops.div(ops.sub(cells, low), gap), 0.5)))
        before = ops.where(ops.greater(before, count), count, before)
        through = ops.concat([ops.slice(before, 2, 1, None), count], 2)
        between = ops.sub(through, before)
        past = ops.sub(ops.add(low, ops.mul(gap, ops.scale(ops.add(before, through), 0.5))), cells)
        onward = ops.slice(ops.mul(between, past), 2, 0, -1)
        total = ops.add(ops.sub(between, ops.pad(onward, (0,), (1,))), ops.pad(onward, (1,), (0,)))
        return ops.div(total if x.shape[2 + axis] > 1 else between, ops.maximum(count, 1.0))

    def pool(self, ops: Ops[T], x: T, regions: T) -> T:
        # A bin's mean is (row weights) x map x (column weights). The batch is stacked as one tall map.
        rows, columns = (self.shares(ops, x, *pair, axis) for axis, pair in enumerate(ends(ops, regions)))
        (count, channels, height, width), (down, across) = x.shape, self.size
        own = ops.equal(items_of(ops, x, regions), ops.positions(x, 0))
        rows = ops.mul(ops.reshape(own, (KEEP, 1, -1, 1)), ops.reshape(rows, (KEEP, KEEP, 1, height)))
        cells = ops.reshape(ops.transpose(x, (0, 2, 1, 3)), (-1, channels * width))
        lines = ops.matmul(ops.reshape(rows, (-1, count * height)), cells)
        y = ops.matmul(ops.reshape(lines, (-1, down * channels, width)), ops.transpose(columns, (0, 2, 1)))
        return ops.transpose(ops.reshape(y, (KEEP, down, channels, across)), (0, 2, 1, 3))


def nearness(ops: Ops[T], cells: T, start: T, extent: T) -> list[T]:
    """The cells' weights for the points -0.5 and 0.5, along an axis on which the region spans -1 to 1."""
    flat = ops.equal(extent, 0.0)
    unit = ops.scale(ops.div(ops.sub(cells, start), ops.where(flat, 1.0, extent)), 2, -1)
    unit = ops.where(flat, 0.0, ops.clip(unit, -1, 1))
    return [ops.relu(ops.scale(ops.abs(ops.sub(unit, point)), -1, 1)) for point in (-0.5, 0.5)]


@register("ROIAlign", when=only_if_chosen)
class CornerROIAlign(AlignedBins):
    """Synopsys's: the highest of four weighted sums of the first four whole cells of each bin.

    With the region spanning -1 to 1, each sum weighs the cells by their nearness to one of the points
    (+-0.5, +-0.5), on each axis by max(0, 1 - distance).
    """

    fork = "Synopsys"

    def pool(self, ops: Ops[T], x: T, regions: T) -> T:
        lengths = ops.length(x, 2), ops.length(x, 3)
        spans, firsts, counts = [], [], []  # for each axis: the region, and each bin's whole cells
        for axis, pair in enumerate(ends(ops, regions)):
            start, stop = (ops.scale(end, self.settings.spatial_scale) for end in pair)
            _, low, high = self.bins(ops, start, ops.add(ops.sub(stop, start), 1.0), axis, lengths[axis])
            spans.append([on_grid(ops, values, axis) for values in (start, ops.sub(stop, start))])
            firsts.append(on_grid(ops, ceiling(ops, low), axis))
            counts.append(on_grid(ops, ops.add(ops.sub(ops.floor(high), ceiling(ops, low)), 1.0), axis))
        width, cells, weights = ops.maximum(counts[1], 1.0), [], []
        for number in range(4):  # of the cell within its bin, row by row
            down = ops.floor(ops.div(ops.constant(number + 0.5), width))
            across = ops.scale(ops.mul(down, width), -1, number)
            place = ops.add(firsts[0], down), ops.add(firsts[1], across)
            exists = ops.greater(ops.mul(*counts), float(number))
            for at, length in zip(place, lengths, strict=True):
                exists = ops.mul(exists, below(ops, at, length))
            row, column = (clamped(ops, place[axis], 0, last_cell(ops, lengths[axis])) for axis in range(2))
            cells.append((row, column))
            by_axis = (nearness(ops, place[axis], *spans[axis]) for axis in range(2))
            weights.append([ops.mul(ops.mul(a, b), exists) for a, b in product(*by_axis)])
        values = read_cells(ops, x, items_of(ops, x, regions), cells)
        sums = [
            reduce(ops.add, map(ops.mul, values, (ops.reshape(w, (KEEP, KEEP, KEEP, 1)) for w in point)))
            for point in zip(*weights, strict=True)
        ]
        return ops.transpose(reduce(ops.maximum, sums), (0, 3, 1, 2))


@register("ROIAlign", when=lambda spec: spec.HasField("roi_pooling_param"))
class GridROIAlign(PointSampling):
    """MS-CNN's, with a `roi_pooling_param`: bilinear samples at the corners of each region's bins.

    So the top's size is `pooled_h` + 1 by `pooled_w` + 1. The regions are widened by `pad_ratio` and
    multiplied by `spatial_scale`, with pixels' centres at the halves. One without an area gives 0.
    """

    fork = "MS-CNN"
    block = "roi_pooling_param"

    def region_shape(self, channels: int) -> Shape:
        return channels, self.size[0] + 1, self.size[1] + 1

    def places(self, ops: Ops[T], first: T, last: T, bins: int) -> T:
        start, stop = (ops.scale(end, self.settings.spatial_scale, -0.5) for end in (first, last))
        step = ops.div(ops.sub(stop, start), ops.constant(bins))
        return ops.where(
            ops.greater(stop, start), ops.add(start, ops.mul(step, ops.constant(np.arange(bins + 1)))), LOWEST
        )

    def pool(self, ops: Ops[T], x: T, regions: T) -> T:
        return super().pool(ops, x, widened(ops, regions, self.settings.pad_ratio))
