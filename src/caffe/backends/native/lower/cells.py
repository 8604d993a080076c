"""Convolutions of every kind. Some are quicker, or only possible, with a stride of 1 over *cells*.

A cell is a block of pixels, one stride wide and high, that is taken as the channels of a single pixel.
"""

from collections.abc import Hashable
from math import prod
from typing import NamedTuple

import numpy as np

from ....core.shapes import Floats
from ....ir.windows import Window
from ..kernels.toom_cook import best_form, cost, direct_cost
from .layouts import Layouts, cropped, split_up
from .nodes import Conv, MapShape, Pair, sliding
from .views import View

COPY_COST = 40  # of gathering one float into its cell, in multiplications


class Filters(NamedTuple):
    weights: Floats  # whose first two axes are those of the layer's
    origin: Hashable
    bias: Floats | float
    window: Window
    groups: int = 1
    filled: bool = False

    @property
    def cell_kernel(self) -> Pair:
        (height, width), (down, across) = self.window.kernel, self.window.stride
        return -(-height // down), -(-width // across)

    @property
    def has_partial_cells(self) -> bool:
        return any(map(int.__mod__, self.window.kernel, self.window.stride))

    def by_cells(self) -> Floats:
        """The weights, filled up with zeros, as [:, :, rows, rows of a cell, columns, columns of a cell]."""
        (height, width), (down, across) = self.window.kernel, self.window.stride
        whole = np.pad(self.weights, [(0, 0), (0, 0), (0, -height % down), (0, -width % across)])
        return whole.reshape(*whole.shape[:2], -1, down, whole.shape[3] // across, across)

    def apply(self, layouts: Layouts, view: View, x: MapShape, y: MapShape) -> View:
        taps = self.weights.reshape(y.channels, x.channels // self.groups, -1)
        settings = taps, self.origin, self.window, self.groups, 1.0, self.bias, self.filled
        return layouts.add(Conv, [layouts.stored(view, x)], y, *settings)


def convolve(layouts: Layouts, view: View, filters: Filters, x: MapShape, y: MapShape) -> View:
    """A large kernel with a stride, as nets begin with, is a small one over cells, which suits Winograd."""
    window, (down, across) = filters.window, filters.window.stride
    rows, columns = (size + taps - 1 for size, taps in zip(y.size, filters.cell_kernel, strict=True))
    cells = MapShape(x.batch, x.channels * down * across, rows, columns)
    if not cells_pay(filters, x, cells, y):
        return filters.apply(layouts, view, x, y)
    whole = x._replace(height=rows * down, width=columns * across)
    padded = layouts.padded(layouts.aligned(view, x), whole, (0, 0, *window.pad))
    view = split_up(padded, (*x[:2], rows, down, columns, across)).transposed((0, 3, 5, 1, 2, 4))
    weights = filters.by_cells().transpose(0, 3, 5, 1, 2, 4)
    origin = filters.origin, "gathering", window
    plain = Filters(weights, origin, filters.bias, sliding(filters.cell_kernel), 1, filters.has_partial_cells)
    return plain.apply(layouts, view, cells, y)


def cells_pay(filters: Filters, x: MapShape, cells: MapShape, y: MapShape) -> bool:
    window, plain = filters.window, sliding(filters.cell_kernel)
    if max(window.stride) == 1 or max(*window.dilation, filters.groups) > 1:
        return False
    form = best_form(cells.channels, 1, plain, y)
    budget = direct_cost(x.channels, window, y) - COPY_COST * prod(cells)
    return form is not None and cost(form, cells.channels, 1, plain, y) < budget


def deconvolve(layouts: Layouts, view: View, filters: Filters, x: MapShape, y: MapShape) -> View:
    """Each pixel of the convolution's result is a cell of the deconvolution's."""
    groups, (down, across), kernel = filters.groups, filters.window.stride, filters.cell_kernel
    weights = filters.by_cells()
    weights = weights.reshape(groups, -1, *weights.shape[1:]).transpose(0, 4, 6, 2, 1, 3, 5)[..., ::-1, ::-1]
    bias = np.broadcast_to(filters.bias, y.channels).reshape(groups, 1, -1).repeat(down * across, axis=1)
    window = sliding(kernel, pad=tuple(taps - 1 for taps in kernel))
    origin = filters.origin, "spreading", filters.window
    plain = Filters(weights, origin, bias.ravel(), window, groups, filters.has_partial_cells)
    rows, columns = window.output_size(x.size)
    cells = plain.apply(layouts, view, x, MapShape(y.batch, bias.size, rows, columns))
    cells = split_up(cells, (y.batch, groups, down, across, y.channels // groups, rows, columns))
    whole = layouts.aligned(cells.transposed((0, 1, 4, 5, 2, 6, 3)), (*y[:2], rows * down, columns * across))
    return cropped(whole, y, (0, 0, *filters.window.pad))
