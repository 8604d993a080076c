"""Builds the graph of nodes, and copies elements whenever a kernel needs them laid out in another way."""

from collections.abc import Callable, Iterable
from math import prod
from typing import Any

import numpy as np

from ....core import shapes
from ....core.shapes import Floats
from ....core.sizes import always_equal, smaller, span
from .nodes import Copy, MapNode, MapShape, Move, NodeGraph
from .views import Axis, View


def map_shape(shape: shapes.Shape) -> MapShape:
    """The map for a value with a batch and channels. Any axes beyond the width are joined to it."""
    return MapShape(shape[0], shape[1], prod(shape[2:3]), prod(shape[3:]))


def flat_shape(shape: shapes.Shape) -> MapShape:
    return MapShape(1, prod(shape))


def split_up(view: View, shape: shapes.Shape) -> View:
    """Reshape a view to a shape that only divides its axes, which is always possible."""
    result = view.reshaped(shape)
    assert result is not None
    return result


def cropped(view: View, shape: shapes.Shape, offsets: shapes.Shape) -> View:
    for axis, (size, offset) in enumerate(zip(shape, offsets, strict=True)):
        view = view.sliced(axis, span(offset, offset + size))
    return view


def natural_shape(shape: shapes.Shape) -> MapShape:
    return map_shape(shape) if len(shape) == 4 else flat_shape(shape)


class Layouts:
    def __init__(self) -> None:
        self.graph = NodeGraph()
        self._copies: dict[tuple[View, MapShape], str] = {}

    def new(self, shape: MapShape) -> View:
        name = f"v{len(self.graph.shapes)}"
        self.graph.shapes[name] = shape
        return self.whole(name)

    def whole(self, name: str) -> View:
        return View.of(name, self.graph.shapes[name])

    def add(
        self, kind: Callable[..., MapNode], inputs: Iterable[str], shape: MapShape, *settings: Any
    ) -> View:
        result = self.new(shape)
        self.graph.nodes.append(kind(tuple(inputs), result.name, *settings))
        return result

    def input(self, shape: shapes.Shape) -> View:
        view = self.new(flat_shape(shape))
        self.graph.inputs.append(view.name)
        return view

    def output(self, view: View) -> None:
        self.graph.outputs.append(self._copy(view, flat_shape(view.shape)))

    def constant(self, array: Floats, shape: MapShape) -> View:
        view = self.new(shape)
        self.graph.constants[view.name] = array.astype(np.float32, copy=False).reshape(shape)
        return view

    def is_flat(self, view: View) -> bool:
        return self.graph.shapes[view.name].pixels == 1

    def is_whole(self, view: View) -> bool:
        """Whether the view is all of a map, in order, and any kernel may read that map."""
        return view.name not in self.graph.inputs and always_equal(
            view.merged(), self.whole(view.name).merged()
        )

    def stored(self, view: View, shape: MapShape) -> str:
        """The name of a map of this shape with the view's elements. It is a copy only if need be."""
        if self.is_whole(view) and self.graph.shapes[view.name] == shape:
            return view.name
        if (key := (view.merged(), shape)) not in self._copies:
            self._copies[key] = self._copy(view, shape)
        return self._copies[key]

    def aligned(self, view: View, shape: shapes.Shape) -> View:
        """The view's elements on exactly these axes."""
        if found := view.reshaped(shape):
            return found
        name = self.stored(view, natural_shape(shape))
        return split_up(self.whole(name), shape)

    def padded(self, view: View, shape: shapes.Shape, before: shapes.Shape) -> View:
        """A value of this shape with the view at these offsets, as far as it fits, and zeros around it."""
        zero = self.constant(np.zeros(1, np.float32), MapShape(1, 1))
        inner = result = split_up(self.new(natural_shape(shape)), shape)
        margins = []
        for axis, start in enumerate(before):
            start, stop = smaller(start, shape[axis]), smaller(start + view.shape[axis], shape[axis])
            margins += [inner.sliced(axis, span(0, start)), inner.sliced(axis, span(stop, shape[axis]))]
            inner, view = inner.sliced(axis, span(start, stop)), view.sliced(axis, span(0, stop - start))
        pairs = [(view, inner), *((View(zero.name, tuple(map(Axis, y.shape))), y) for y in margins)]
        self.fill(result.name, [pair for pair in pairs if 0 not in pair[1].shape])
        return result

    def fill(self, name: str, pairs: Iterable[tuple[View, View]]) -> None:
        """Make a new map by copying each source to its part of it."""
        moves = tuple(self._move(source, result) for source, result in pairs)
        self.graph.nodes.append(Copy(tuple(move.source.name for move in moves), name, moves))

    def _copy(self, view: View, shape: MapShape) -> str:
        result = self.new(shape)
        self.fill(result.name, [(view, result)])
        return result.name

    def _move(self, source: View, result: View) -> Move:
        source = source.merged()
        if like_source := result.reshaped(source.shape):
            return Move(source, like_source)
        if like_result := source.reshaped(result.shape):
            return Move(like_result, result)
        flat = self.stored(source, flat_shape(source.shape))
        return Move(split_up(self.whole(flat), result.shape), result)
