"""Turns the traced operations that `support` admits into nodes for the kernels, or into views of maps.

Each operation has a method of its name. `Translation` has the products, and inherits the other families.
"""

from collections.abc import Hashable
from dataclasses import replace
from math import prod
from typing import NamedTuple

import numpy as np

from ....core.shapes import Shape
from ....ir.graph import Value, needed
from ....ir.windows import Window
from ...session import Arrays
from . import nodes as g
from .layouts import flat_shape, map_shape, split_up
from .products import Convolver, filters_of, outer_sum, weight_gradient
from .views import View
from .volumes import VolumeTranslation, convolve_volume, deconvolve_volume, volume_weight_gradient
from .windows import VOLUME_AXES

KEY_WORDS = 2


class AllowedShortCuts(NamedTuple):
    """The short cuts that products may take."""

    forward: g.ShortCuts = "watched"
    backward: g.ShortCuts = "watched"


def translate(
    nodes: list[Value], inputs: list[Value], outputs: list[Value], fixed: Arrays, allowed: AllowedShortCuts
) -> g.NodeGraph:
    """`fixed` has an array for each value that the nodes read, except the inputs. Indices become floats."""
    translation, keys = Translation(fixed, allowed), keys_of(nodes)
    for x in inputs:
        translation.views[x] = translation.layouts.input((KEY_WORDS,) if x in keys else x.shape)
    for node in nodes:
        translation.translate(node)
    for value in outputs:
        translation.layouts.output(translation.view(value))
    return translation.layouts.graph


def keys_of(nodes: list[Value]) -> set[Value]:
    """The keys of random layers. Each is an int64, which the kernels are given as two words."""
    return {node.args[0] for node in nodes if node.op == "uniform"}


class Translation(VolumeTranslation):
    def __init__(self, fixed: Arrays, allowed: AllowedShortCuts) -> None:
        super().__init__(fixed)
        self._allowed = allowed

    def convolver(
        self,
        weights: Value,
        bias: Value | None,
        window: Window,
        groups: int,
        transposed: bool,
        shape: Shape = (),
    ) -> Convolver:
        """A `shape` is used in place of the weights' own."""
        is_fixed = weights in self.fixed
        source = np.ascontiguousarray(self.fixed[weights]) if is_fixed else self.as_flat(weights)
        first, second, *rows, columns = shape or weights.shape
        sizes = first, second, prod(rows), columns  # a 3-D filter's rows go on through its depth
        filters = filters_of(source, is_fixed and origin(weights), sizes, groups, transposed)
        biases = self.as_flat(bias) if bias and bias not in self.fixed else self.per_channel(bias, 0.0)
        return Convolver(self.layouts, filters, window, groups, biases, self._allowed.forward)

    def conv(
        self, shape: Shape, x: Value, weights: Value, bias: Value | None, window: Window, groups: int
    ) -> View:
        convolver = self.convolver(weights, bias, window, groups, transposed=False)
        if len(shape) == VOLUME_AXES:
            return convolve_volume(convolver, self.aligned(x), shape)
        return convolver.convolve(self.view(x), map_shape(x.shape), map_shape(shape))

    def deconv(
        self, shape: Shape, x: Value, weights: Value, bias: Value | None, window: Window, groups: int
    ) -> View:
        return self.deconvolved(self.convolver(weights, bias, window, groups, transposed=True), x, shape)

    def conv_input_gradient(
        self, shape: Shape, dy: Value, weights: Value, size: Shape, window: Window, groups: int
    ) -> View:
        convolver = self.convolver(weights, None, window, groups, transposed=True)
        return self.deconvolved(replace(convolver, short_cuts=self._allowed.backward), dy, shape)

    def deconvolved(self, convolver: Convolver, x: Value, shape: Shape) -> View:
        if len(shape) == VOLUME_AXES:
            return deconvolve_volume(convolver, self.aligned(x), shape)
        return convolver.deconvolve(self.view(x), map_shape(x.shape), map_shape(shape))

    def conv_weight_gradient(self, shape: Shape, dy: Value, x: Value, window: Window, groups: int) -> View:
        if len(shape) == VOLUME_AXES:
            volumes = self.aligned(x), self.aligned(dy)
            return self.flattened(
                volume_weight_gradient(self.layouts, *volumes, window, self._allowed.backward)
            )
        maps = self.as_map(x), self.as_map(dy)
        return self.flattened(weight_gradient(self.layouts, *maps, window, groups, self._allowed.backward))

    def outer_sum(self, shape: Shape, a: Value, b: Value) -> View:
        return self.flattened(outer_sum(self.layouts, self.as_map(a), self.as_map(b)))

    def flattened(self, gradient: View) -> View:
        """Stores a gradient flat, like the weights that the update will combine it with."""
        return self.layouts.whole(self.layouts.stored(gradient, flat_shape(gradient.shape)))

    def linear(self, shape: Shape, x: Value, weights: Value, bias: Value | None, transposed: bool) -> View:
        if weights not in self.fixed:
            return self.with_bias(self.linear_in_place(shape, x, weights, transposed), shape, bias)
        # A flattened map is read where it lies, by a convolution that covers all of it.
        view = self.view(x)
        source = self.layouts.graph.shapes[view.name]
        if source.batch != shape[0] or not self.layouts.is_whole(view) or transposed:
            source = map_shape(x.shape)
        sizes = (*weights.shape, 1, 1) if transposed else (shape[1], *source[1:])
        convolver = self.convolver(weights, bias, g.sliding(source.size), 1, transposed, sizes)
        return convolver.apply(view, source, map_shape(shape))

    def linear_in_place(self, shape: Shape, x: Value, weights: Value, transposed: bool) -> View:
        """Packing a large matrix in each run would take longer than using it. So x is packed instead."""
        if transposed:
            columns = self.layouts.stored(self.aligned(x).transposed((1, 0)), map_shape(x.shape[::-1]))
            return outer_sum(self.layouts, columns, self.as_map(weights))
        convolver = self.convolver(x, None, g.sliding(), 1, transposed=False, shape=(*x.shape, 1, 1))
        by_output = convolver.apply(self.view(weights), map_shape(weights.shape), map_shape(shape[::-1]))
        return split_up(by_output, shape[::-1]).transposed((1, 0))

    def with_bias(self, view: View, shape: Shape, bias: Value | None) -> View:
        if bias is None:
            return view
        names = self.layouts.stored(view, map_shape(shape)), self.as_flat(bias)
        return self.layouts.add(g.Formula, names, map_shape(shape), ("add", *names))


def origin(weights: Value) -> Hashable:
    """A key that is equal for values which follow from the same parameters in the same way, in any trace."""
    numbers = {value: index for index, value in enumerate(needed([weights], lambda value: value.operands))}

    def plain(x: object) -> Hashable:
        if isinstance(x, Value):
            return "value", numbers[x]
        if isinstance(x, np.ndarray):
            return x.tobytes()
        return tuple(map(plain, x)) if isinstance(x, tuple) else x

    return tuple((value.op, value.shape, plain(value.args)) for value in numbers)
