"""An `Ops` that computes nothing but shapes, and records what it was asked for."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.shapes import Shape, with_size
from .graph import Value
from .ops import IndexRange, NewShape, Ops, Window, Zoom, resized, resolved


def like_first(op: str) -> Any:
    """An operation whose result has the shape of its first argument."""

    def record(self: "Tracer", x: Value, *args: object) -> Value:
        return Value(op, (x, *args), x.shape, self.layer)

    return record


def broadcasting(op: str) -> Any:
    def record(self: "Tracer", *args: Value | float) -> Value:
        shapes = {x.shape for x in args if isinstance(x, Value)}
        return Value(op, args, np.broadcast_shapes(*shapes) if len(shapes) > 1 else shapes.pop(), self.layer)

    return record


class Tracer(Ops[Value]):
    """Set `layer` before each `compute`. Afterwards, take that layer's effects from the three lists."""

    def __init__(self) -> None:
        self.layer = ""
        self.noise: list[Value] = []
        self.assigned: list[tuple[Value, Value]] = []
        self.checks: list[tuple[Value, IndexRange]] = []

    def record(self, op: str, shape: Shape, *args: object) -> Value:
        return Value(op, args, shape, self.layer)

    def constant(self, values: ArrayLike) -> Value:
        array = np.array(values, np.float32, order="C")
        return self.record("constant", array.shape, array)

    def positions(self, x: Value, axis: int) -> Value:
        return self.record("positions", (x.shape[axis],), x, axis)

    def uniform_like(self, x: Value) -> Value:
        self.noise.append(self.record("noise", x.shape, len(self.noise)))
        return self.noise[-1]

    def assign(self, target: Value, value: Value) -> None:
        self.assigned.append((target, value))

    def indices(self, x: Value, allowed: IndexRange) -> Value:
        self.checks.append((x, allowed))
        return self.record("indices", x.shape, x, allowed)

    def detach(self, x: Value) -> Value:
        return x

    def with_gradient_of(self, value: Value, stand_in: Value) -> Value:
        return value

    def clip_gradient(self, x: Value, bound: float) -> Value:
        return x

    add, sub, mul, div = map(broadcasting, ["add", "sub", "mul", "div"])
    greater, equal, maximum, where = map(broadcasting, ["greater", "equal", "maximum", "where"])
    pow, exp, log, sqrt, abs, floor = map(like_first, ["pow", "exp", "log", "sqrt", "abs", "floor"])
    tanh, sigmoid, softplus, elu, prelu = map(like_first, ["tanh", "sigmoid", "softplus", "elu", "prelu"])
    clip, flip, lrn, affine = map(like_first, ["clip", "flip", "lrn", "affine"])
    softmax, log_softmax = map(like_first, ["softmax", "log_softmax"])
    identity = like_first("identity")  # not one of `Ops`: it makes a second array of one value

    def relu(self, x: Value, slope: float = 0.0) -> Value:
        return self.record("relu", x.shape, x, slope)

    def reshape(self, x: Value, shape: NewShape) -> Value:
        result = resolved(shape, x.shape)
        return x if result == x.shape else self.record("reshape", result, x, tuple(shape))

    def transpose(self, x: Value, order: Sequence[int]) -> Value:
        return self.record("transpose", tuple(x.shape[axis] for axis in order), x, tuple(order))

    def concat(self, parts: Sequence[Value], axis: int) -> Value:
        shape = with_size(parts[0].shape, axis, sum(part.shape[axis] for part in parts))
        return self.record("concat", shape, tuple(parts), axis)

    def slice(self, x: Value, axis: int, start: int, stop: int | None) -> Value:
        shape = with_size(x.shape, axis, len(range(x.shape[axis])[start:stop]))
        return self.record("slice", shape, x, axis, start, stop)

    def crop(self, x: Value, like: Value, axis: int, offsets: Sequence[int]) -> Value:
        return self.record("crop", x.shape[:axis] + like.shape[axis:], x, like, axis, tuple(offsets))

    def tile(self, x: Value, axis: int, count: int) -> Value:
        return self.record("tile", with_size(x.shape, axis, x.shape[axis] * count), x, axis, count)

    def pad(self, x: Value, before: Shape, after: Shape) -> Value:
        first = len(x.shape) - len(before)
        sizes = tuple(map(sum, zip(x.shape[first:], before, after, strict=True)))
        return self.record("pad", x.shape[:first] + sizes, x, before, after)

    def take(self, x: Value, indices: Value, axis: int) -> Value:
        return self.record("take", x.shape[:axis] + indices.shape + x.shape[axis + 1 :], x, indices, axis)

    def take_along(self, x: Value, indices: Value, axis: int) -> Value:
        return self.record("take_along", indices.shape, x, indices, axis)

    def put_along(self, x: Value, indices: Value, length: int) -> Value:
        return self.record("put_along", (*x.shape[:-1], length), x, indices, length)

    def sum(self, x: Value, axes: Sequence[int]) -> Value:
        return self._reduce("sum", x, tuple(axes))

    def mean(self, x: Value, axes: Sequence[int]) -> Value:
        return self._reduce("mean", x, tuple(axes))

    def _reduce(self, op: str, x: Value, axes: Shape) -> Value:
        return self.record(
            op, tuple(1 if axis in axes else size for axis, size in enumerate(x.shape)), x, axes
        )

    def top_k(self, x: Value, k: int, axis: int) -> Value:
        return self.record("top_k", with_size(x.shape, axis, k), x, k, axis)

    def matmul(self, a: Value, b: Value) -> Value:
        return self.record("matmul", a.shape[:-1] + b.shape[-1:], a, b)

    def linear(self, x: Value, weights: Value, bias: Value | None, transposed: bool = False) -> Value:
        return self.record("linear", (x.shape[0], weights.shape[transposed]), x, weights, bias, transposed)

    def conv(self, x: Value, weights: Value, bias: Value | None, window: Window, groups: int) -> Value:
        shape = x.shape[0], weights.shape[0], *window.output_size(x.shape[2:])
        return self.record("conv", shape, x, weights, bias, window, groups)

    def deconv(self, x: Value, weights: Value, bias: Value | None, window: Window, groups: int) -> Value:
        shape = x.shape[0], weights.shape[1] * groups, *window.transposed_size(x.shape[2:])
        return self.record("deconv", shape, x, weights, bias, window, groups)

    def max_pool(self, x: Value, window: Window | None) -> Value:
        return self.record("max_pool", pooled(x.shape, window), x, window)

    def max_pool_indices(self, x: Value, window: Window) -> Value:
        return self.record("max_pool_indices", pooled(x.shape, window), x, window)

    def mean_pool(self, x: Value, window: Window | None, count_pad: bool = True) -> Value:
        return self.record("mean_pool", pooled(x.shape, window), x, window, count_pad)

    def roi_max_pool(self, x: Value, regions: Value, size: Shape, scale: float) -> Value:
        return self.record("roi_max_pool", (regions.shape[0], x.shape[1], *size), x, regions, size, scale)

    def resize(self, x: Value, to: Shape | Zoom | Value) -> Value:
        return self.record("resize", x.shape[:2] + resized(x.shape, to), x, to)

    def repeat(self, x: Value, factor: int) -> Value:
        return self.record("repeat", (*x.shape[:2], *(size * factor for size in x.shape[2:])), x, factor)


def pooled(shape: Shape, window: Window | None) -> Shape:
    return shape[:2] + (window.output_size(shape[2:]) if window else (1,) * len(shape[2:]))
