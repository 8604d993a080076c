"""Convolutions of every kind, and their gradients, as plain convolutions and correlations.

Some are quicker, or only possible, with a stride of 1 over *cells*. A cell is a block of pixels, one stride
wide and high, that is taken as the channels of a single pixel.
"""

from collections.abc import Hashable
from dataclasses import replace
from itertools import product
from math import gcd, prod
from typing import Any, Self

import numpy as np

from ....core.records import record
from ....core.shapes import Floats, Shape
from ....core.sizes import is_open, length, span
from ....ir.windows import Window
from ..kernels.toom_cook import WeightUse, best_form, cost, direct_cost, usual_shape
from .layouts import Layouts, cropped, flat_shape, split_up
from .nodes import Conv, Filters, Formula, Interleave, MapCorrelation, MapShape, Pair, ShortCuts, sliding
from .views import View

COPY_COST = 40  # of gathering one float into its cell, in multiplications
MAX_DEPTHWISE_PHASES = 16
VECTOR_CHANNELS = 16  # fill whole vectors on every processor


def filters_of(
    source: Floats | str, origin: Hashable, shape: Shape, groups: int, transposed: bool
) -> Filters:
    """For weights of [outputs, a group's inputs, rows, columns], or with inputs and outputs `transposed`."""
    first, second, height, width = shape
    taps = np.arange(height * width).reshape(height, width, 1)
    by_first, by_second = np.arange(first) * (second * taps.size), np.arange(second) * taps.size
    if not transposed:
        return Filters(source, origin, by_first, taps + by_second)
    outputs = np.add.outer(by_first[:: first // groups], by_second).ravel()
    return Filters(source, origin, outputs, taps + by_first[: first // groups])


@record
class Convolver:
    """A convolution's weights and settings, ready to be applied to a map."""

    layouts: Layouts
    filters: Filters
    window: Window
    groups: int
    bias: Floats | float | str
    short_cuts: ShortCuts

    @property
    def cell_kernel(self) -> Pair:
        return tuple(
            -(-taps // step) for taps, step in zip(self.window.kernel, self.window.stride, strict=True)
        )

    def sliding(self, window: Window, **tables: Any) -> Self:
        return replace(self, window=window, filters=replace(self.filters, **tables))

    def apply(self, view: View, x: MapShape, y: MapShape) -> View:
        settings = self.filters, self.window, self.groups, self.bias, self.short_cuts
        return self.layouts.add(Conv, [self.layouts.stored(view, x)], y, *settings)

    def convolve(self, view: View, x: MapShape, y: MapShape) -> View:
        """A large strided kernel, as nets begin with, becomes a small one over cells, for Winograd."""
        (down, across), (height, width), kernel = self.window.stride, self.window.kernel, self.cell_kernel
        rows, columns = (size + taps - 1 for size, taps in zip(y.size, kernel, strict=True))
        cells = MapShape(x.batch, x.channels * down * across, rows, columns)
        # The margins around open cells would vary with each size's remainder.
        if is_open(*y.size) or not self._cells_pay(*map(usual_shape, (x, cells, y))):
            return self.apply(view, x, y)
        whole = x._replace(height=rows * down, width=columns * across)
        padded = self.layouts.padded(self.layouts.aligned(view, x), whole, (0, 0, *self.window.pad))
        view = split_up(padded, (*x[:2], rows, down, columns, across)).transposed((0, 3, 5, 1, 2, 4))
        terms = np.pad(
            self.filters.terms, [(0, -height % down), (0, -width % across), (0, 0)], constant_values=-1
        )
        terms = terms.reshape(kernel[0], down, kernel[1], across, -1).swapaxes(1, 2).reshape(*kernel, -1)
        return self.sliding(sliding(kernel), terms=terms).apply(view, cells, y)

    def _cells_pay(self, x: MapShape, cells: MapShape, y: MapShape) -> bool:
        window, plain = self.window, sliding(self.cell_kernel)
        if max(window.stride) == 1 or max(*window.dilation, self.groups) > 1 or self.short_cuts == "none":
            return False
        use: WeightUse = "live" if self.filters.is_live else "fixed"
        form = best_form(cells.channels, 1, plain, y, use)
        budget = direct_cost(x.channels, window, y, use) - COPY_COST * prod(cells)
        return form is not None and cost(form, cells.channels, 1, plain, y, use) < budget

    def deconvolve(self, view: View, x: MapShape, y: MapShape) -> View:
        """Deconvolve: each pixel of x adds its filter to y."""
        phases, is_depthwise = prod(self.window.stride), x.channels == y.channels == self.groups
        if phases > (MAX_DEPTHWISE_PHASES if is_depthwise else 1) and has_whole_cells(self.window):
            return self._by_cells(view, x, y)
        return self._by_phases(view, x, y)

    def _by_cells(self, view: View, x: MapShape, y: MapShape) -> View:
        """Deconvolve by one convolution, each of whose output pixels is a cell of y."""
        layouts, groups, (down, across), kernel = (
            self.layouts,
            self.groups,
            self.window.stride,
            self.cell_kernel,
        )
        taps = self.filters.terms[:down, :across, 0].reshape(-1, 1)
        outputs = (self.filters.outputs.reshape(groups, 1, -1) + taps).ravel()
        window = sliding(kernel, pad=tuple(taps - 1 for taps in kernel))
        plain = self.sliding(window, outputs=outputs, terms=self.filters.terms[::down, ::across][::-1, ::-1])
        if isinstance(self.bias, str):
            biases = split_up(layouts.whole(self.bias), (groups, y.channels // groups)).repeated(1, len(taps))
            plain = replace(plain, bias=layouts.stored(biases, flat_shape(outputs.shape)))
        else:
            per_group = np.broadcast_to(self.bias, y.channels).reshape(groups, 1, -1)
            plain = replace(plain, bias=per_group.repeat(len(taps), axis=1).ravel())
        axes = zip(y.size, self.window.pad, self.window.stride, strict=True)
        rows, columns = (-(-(size + pad) // step) for size, pad, step in axes)
        cells = plain.apply(view, x, MapShape(y.batch, len(outputs), rows, columns))
        cells = split_up(cells, (y.batch, groups, down, across, y.channels // groups, rows, columns))
        whole = layouts.aligned(
            cells.transposed((0, 1, 4, 5, 2, 6, 3)), (*y[:2], rows * down, columns * across)
        )
        return cropped(whole, y, (0, 0, *self.window.pad))

    def _by_phases(self, view: View, x: MapShape, y: MapShape) -> View:
        """Deconvolve by a convolution for each *phase*: the pixels of y at one place in their cells."""
        window, parts = self.window, []
        starts = tuple(product(*(range(min(pair)) for pair in zip(window.stride, y.size, strict=True))))
        steps = tuple(d // gcd(d, stride) for d, stride in zip(window.dilation, window.stride, strict=True))
        for start in starts:
            shape = MapShape(
                *y[:2], *(length(span(*axis)) for axis in zip(start, y.size, window.stride, strict=True))
            )
            (rows, top), (columns, left) = (reaching(window, axis, start[axis]) for axis in (0, 1))
            if rows and columns:
                plain = Window((len(rows), len(columns)), (1, 1), (top, left), steps)
                parts.append(
                    self.sliding(plain, terms=self.filters.terms[rows][:, columns]).apply(view, x, shape)
                )
            else:
                parts.append(self._bias_alone(shape))
        if len(parts) == 1:
            return parts[0]
        return self.layouts.add(Interleave, [part.name for part in parts], y, starts, window.stride)

    def _bias_alone(self, y: MapShape) -> View:
        bias = self.bias
        if isinstance(bias, np.ndarray):
            bias = self.layouts.constant(bias, MapShape(1, y.channels)).name
        return self.layouts.add(Formula, [bias] if isinstance(bias, str) else [], y, bias)


def has_whole_cells(window: Window) -> bool:
    return max(window.dilation) == 1 and not any(map(int.__mod__, window.kernel, window.stride))


def reaching(window: Window, axis: int, start: int) -> tuple[list[int], int]:
    """The taps that reach a phase, in the order of the pixels that they come from, and the phase's pad."""
    reach, stride, dilation = start + window.pad[axis], window.stride[axis], window.dilation[axis]
    taps = [tap for tap in reversed(range(window.kernel[axis])) if (reach - tap * dilation) % stride == 0]
    return taps, (taps[0] * dilation - reach) // stride if taps else 0


def outer_sum(layouts: Layouts, a: str, b: str) -> View:
    """[a's channels, b's channels]: their products, summed over the pixels."""
    shape = MapShape(*(layouts.graph.shapes[name].channels for name in (a, b)))
    return layouts.add(MapCorrelation, [a, b], shape, sliding())


def weight_gradient(
    layouts: Layouts, x: str, dy: str, window: Window, groups: int, short_cuts: ShortCuts
) -> View:
    """A convolution's weight gradient, with its elements in the order of the weights'."""
    inputs, outputs = (layouts.graph.shapes[name].channels for name in (x, dy))
    taps, depthwise = prod(window.kernel), inputs == outputs == groups
    if window == sliding() and groups == 1 and inputs % VECTOR_CHANNELS == 0:
        return outer_sum(layouts, dy, x)  # which needs no transposing
    shape = MapShape(taps, outputs) if depthwise else MapShape(inputs * taps, outputs // groups)
    sums = layouts.add(MapCorrelation, [x, dy], shape, window, groups, depthwise, short_cuts)
    stacked = 1 if depthwise else groups
    return split_up(sums, (stacked, shape.batch // stacked, shape.channels)).transposed((0, 2, 1))
