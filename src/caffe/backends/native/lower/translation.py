"""Each traced operation that `support` admits, as nodes for the kernels or as a view of their maps."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from math import prod
from typing import Any, Literal

import numpy as np

from ....core.shapes import Floats, Shape
from ....ir.graph import Value, needed
from ....ir.ops import along
from ....ir.windows import Window
from ...session import Arrays
from ..kernels.functions import FUNCTIONS
from . import nodes as g
from .cells import Filters, convolve, deconvolve
from .layouts import Layouts, cropped, flat_shape, map_shape, split_up
from .views import IndexGrid, View

Broadcasted = tuple[Value, Shape] | float  # a value comes with the shape in which it broadcasts


def translate(nodes: list[Value], inputs: list[Value], outputs: list[Value], fixed: Arrays) -> g.NodeGraph:
    """`fixed` has the arrays of all the other values that the nodes read."""
    translation = Translation(inputs, fixed)
    for node in nodes:
        translation.translate(node)
    for value in outputs:
        translation.layouts.output(translation.view(value))
    return translation.layouts.graph


class Translation:
    """Has a method for each operation, which takes its result's shape and its arguments."""

    def __init__(self, inputs: list[Value], fixed: Arrays) -> None:
        self.layouts, self.fixed = Layouts(), fixed
        self.views = {x: self.layouts.input(x.shape) for x in inputs}

    def translate(self, value: Value) -> None:
        if value.op in FUNCTIONS:
            operands = [(x, x.shape) if isinstance(x, Value) else float(x) for x in value.args]
            self.views[value] = self.formula(value.shape, operands, lambda *names: (value.op, *names))
        else:
            self.views[value] = getattr(self, value.op)(value.shape, *value.args)

    def view(self, x: Value) -> View:
        """x's elements in order, on whichever axes."""
        if x not in self.views:
            self.views[x] = self.layouts.constant(self.fixed[x], flat_shape(x.shape))
        return self.views[x]

    def aligned(self, x: Value) -> View:
        return self.layouts.aligned(self.view(x), x.shape)

    def as_map(self, x: Value, shape: Shape = ()) -> str:
        wanted = map_shape(shape or x.shape)
        if x in self.fixed:
            return self.layouts.constant(self.fixed[x], wanted).name
        return self.layouts.stored(self.view(x), wanted)

    def are_flat(self, values: Sequence[Value]) -> bool:
        return all(x in self.fixed or self.layouts.is_flat(self.view(x)) for x in values)

    def node(self, kind: Callable[..., g.MapNode], shape: Shape, x: Value, *settings: object) -> View:
        return self.layouts.add(kind, [self.as_map(x)], map_shape(shape), *settings)

    def per_channel(self, x: Value | None, default: float) -> Floats | float:
        return default if x is None else self.fixed[x].reshape(-1)

    # Elementwise

    def formula(self, shape: Shape, operands: list[Broadcasted], spell: Callable[..., g.Expression]) -> View:
        """Maps broadcast where they lie. Other values are spread out, and then taken as flat."""
        values = dict(x for x in operands if isinstance(x, tuple))
        all_flat = self.are_flat(list(values)) and set(values.values()) == {shape}
        as_maps = len(shape) in (2, 4) and not all_flat

        def name(x: Value, own: Shape) -> str:
            own = (1,) * (len(shape) - len(own)) + own
            if as_maps:
                return self.as_map(x, own)
            view = self.view(x) if own == shape else self.layouts.aligned(self.view(x), own).broadcast(shape)
            return self.layouts.stored(view, flat_shape(shape))

        leaves = [name(*x) if isinstance(x, tuple) else x for x in operands]
        inputs = dict.fromkeys(leaf for leaf in leaves if isinstance(leaf, str))
        result = map_shape(shape) if as_maps else flat_shape(shape)
        return self.layouts.add(g.Formula, inputs, result, spell(*leaves))

    def is_per_channel(self, operand: Value | None, axis: int, shape: Shape) -> bool:
        if operand is None or operand not in self.fixed:
            return operand is None
        return len(shape) >= 2 and (prod(operand.shape) == 1 or (axis, operand.shape) == (1, shape[1:2]))

    def affine(self, shape: Shape, x: Value, scale: Value | None, bias: Value | None, axis: int) -> View:
        if len(shape) >= 2 and all(self.is_per_channel(y, axis, shape) for y in (scale, bias)):
            return self.node(g.Affine, shape, x, self.per_channel(scale, 1), self.per_channel(bias, 0))
        operands: list[Broadcasted] = [
            neutral if y is None else (y, along(axis, y.shape, len(shape)))
            for y, neutral in ((scale, 1.0), (bias, 0.0))
        ]
        return self.formula(shape, [(x, shape), *operands], lambda x, a, b: ("add", ("mul", x, a), b))

    def prelu(self, shape: Shape, x: Value, slopes: Value) -> View:
        if self.is_per_channel(slopes, 1, shape):
            return self.node(g.Prelu, shape, x, self.fixed[slopes].reshape(-1))
        operands: list[Broadcasted] = [(x, shape), (slopes, along(1, slopes.shape, len(shape)))]
        return self.formula(shape, operands, lambda *names: ("relu", *names))

    # Moving values about

    def identity(self, shape: Shape, x: Value) -> View:
        return self.view(x)

    def reshape(self, shape: Shape, x: Value, sizes: object) -> View:
        return self.view(x)

    def transpose(self, shape: Shape, x: Value, order: Shape) -> View:
        return self.aligned(x).transposed(order)

    def slice(self, shape: Shape, x: Value, axis: int, start: int, stop: int | None) -> View:
        return self.aligned(x).sliced(axis, range(x.shape[axis])[start:stop])

    def crop(self, shape: Shape, x: Value, like: Value, axis: int, offsets: Shape) -> View:
        return cropped(self.aligned(x), shape, (0,) * axis + offsets)

    def flip(self, shape: Shape, x: Value, axis: int) -> View:
        return self.aligned(x).sliced(axis, range(shape[axis])[::-1])

    def tile(self, shape: Shape, x: Value, axis: int, count: int) -> View:
        return self.aligned(x).repeated(axis, count)

    def take(self, shape: Shape, x: Value, indices: Value, axis: int) -> View:
        grid = IndexGrid.of(indices.args[0])
        assert grid
        return self.aligned(x).taken(axis, grid)

    def pad(self, shape: Shape, x: Value, before: Shape, after: Shape) -> View:
        return self.layouts.padded(self.aligned(x), shape, (0,) * (len(shape) - len(before)) + tuple(before))

    def repeat(self, shape: Shape, x: Value, factor: int) -> View:
        return self.aligned(x).repeated(4, factor).repeated(3, factor)

    def concat(self, shape: Shape, parts: Sequence[Value], axis: int) -> View:
        as_maps = len(shape) == 4 and not self.are_flat(parts)
        if as_maps and axis == 1:
            return self.layouts.add(g.ChannelConcat, map(self.as_map, parts), map_shape(shape))
        result = split_up(self.layouts.new(map_shape(shape) if as_maps else flat_shape(shape)), shape)
        ends = pairwise([0, *accumulate(x.shape[axis] for x in parts)])
        places = (result.sliced(axis, range(*pair)) for pair in ends)
        self.layouts.fill(result.name, zip(map(self.view, parts), places, strict=True))
        return result

    # Along axes

    def across(self, kind: type[g.MapNode], shape: Shape, x: Value, axes: Shape) -> View:
        """Apply a node that works on channels to these axes."""
        if len(shape) == 4 and axes == (1,):
            return self.node(kind, shape, x)
        order = [axis for axis in range(len(shape)) if axis not in axes] + list(axes)
        length = prod(x.shape[axis] for axis in axes)
        count = prod(x.shape) // length
        view = self.view(x) if order == sorted(order) else self.aligned(x).transposed(order)
        rows = self.layouts.stored(view, g.MapShape(count, length))
        result = self.layouts.add(kind, [rows], g.MapShape(count, prod(shape) // count))
        return split_up(result, tuple(shape[axis] for axis in order)).transposed(np.argsort(order).tolist())

    def softmax(self, shape: Shape, x: Value, axis: int) -> View:
        return self.across(g.ChannelSoftmax, shape, x, (axis,))

    def sum(self, shape: Shape, x: Value, axes: Shape) -> View:
        return self.across(g.Sum, shape, x, tuple(sorted(axes)))

    def mean(self, shape: Shape, x: Value, axes: Shape) -> View:
        if len(shape) == 4 and sorted(axes) == [2, 3]:
            return self.pool("mean", shape, x, None)
        sums, count = self.sum(shape, x, axes), prod(x.shape) / prod(shape)
        stored = self.layouts.graph.shapes[sums.name]
        means = self.layouts.add(g.Formula, [sums.name], stored, ("div", sums.name, count))
        return replace(sums, name=means.name)

    def lrn(self, shape: Shape, x: Value, span: int, alpha: float, beta: float, k: float) -> View:
        return self.node(g.Lrn, shape, x, span, float(alpha), float(beta), float(k))

    # Windows

    def pool(
        self,
        kind: Literal["max", "mean"],
        shape: Shape,
        x: Value,
        window: Window | None,
        count_pad: bool = True,
    ) -> View:
        return self.node(g.Pool, shape, x, kind, window or g.sliding(x.shape[2:]), count_pad)

    def max_pool(self, shape: Shape, x: Value, window: Window | None) -> View:
        return self.pool("max", shape, x, window)

    def mean_pool(self, shape: Shape, x: Value, window: Window | None, count_pad: bool) -> View:
        return self.pool("mean", shape, x, window, count_pad)

    def resize(self, shape: Shape, x: Value, to: object) -> View:
        return self.node(g.Resize, shape, x)

    def filters(self, weights: Value, bias: Value | None, window: Window, groups: int) -> Filters:
        return Filters(self.fixed[weights], origin(weights), self.per_channel(bias, 0), window, groups)

    def conv(self, shape: Shape, x: Value, *settings: Any) -> View:
        filters = self.filters(*settings)
        return convolve(self.layouts, self.view(x), filters, map_shape(x.shape), map_shape(shape))

    def deconv(self, shape: Shape, x: Value, *settings: Any) -> View:
        filters = self.filters(*settings)
        return deconvolve(self.layouts, self.view(x), filters, map_shape(x.shape), map_shape(shape))

    def linear(self, shape: Shape, x: Value, weights: Value, bias: Value | None, transposed: bool) -> View:
        """A flattened map is read where it lies, by a convolution that covers all of it."""
        view = self.view(x)
        source = self.layouts.graph.shapes[view.name]
        if source.batch != shape[0] or not self.layouts.is_whole(view):
            source = map_shape(x.shape)
        filters = self.filters(weights, bias, g.sliding(source.size), 1)
        if transposed:
            filters = filters._replace(weights=filters.weights.T, origin=(filters.origin, "transposed"))
        return filters.apply(self.layouts, view, source, map_shape(shape))


def origin(weights: Value) -> Hashable:
    """Equal for values that follow from the same parameters in the same way, in whichever trace."""
    numbers = {value: index for index, value in enumerate(needed([weights], lambda value: value.operands))}

    def plain(x: object) -> Hashable:
        if isinstance(x, Value):
            return "value", numbers[x]
        if isinstance(x, np.ndarray):
            return x.tobytes()
        return tuple(map(plain, x)) if isinstance(x, tuple) else x

    return tuple((value.op, value.shape, plain(value.args)) for value in numbers)
