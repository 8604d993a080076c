"""Layers that put their bottom's values in another order."""

from collections.abc import Sequence

import numpy as np

from ...core.errors import ShapeError
from ...core.shapes import Shape, as_four_axes, canonical_axis
from ...ir.ops import KEEP, NewShape, Ops, T
from ...proto.caffe_pb2 import LayerParameter
from ..base import MathLayer, require, with_axes
from ..registry import register
from ..shaping import Reshaping
from .common import require_axes


@register("Permute")
class Permute(MathLayer):
    """Axis i of the top is axis `order`[i] of the bottom. Axes that are not listed follow in their order."""

    works_in_place = False

    def listed(self, x: Shape) -> Sequence[int]:
        return self.spec.permute_param.order

    def order(self, x: Shape) -> list[int]:
        listed = list(self.listed(x))
        require(len(set(listed)) == len(listed), f"it lists an axis twice: {listed}")
        if not all(0 <= axis < len(x) for axis in listed):
            raise ShapeError(f"it lists the axes {listed}, but its bottom has the shape {x}")
        return listed + [axis for axis in range(len(x)) if axis not in listed]

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        (x,) = bottoms
        return [tuple(x[axis] for axis in self.order(x))]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,) = bottoms
        order = self.order(x.shape)
        return [x if order == sorted(order) else ops.transpose(x, order)]


@register("Transpose")
class Transpose(Permute):
    """Axis i of the top is axis `dim`[i] of the bottom. Every axis must be listed."""

    def listed(self, x: Shape) -> Sequence[int]:
        if len(listed := self.spec.transpose_param.dim) != len(x):
            raise ShapeError(f"it takes a dim for each axis of the shape {x}, but has {len(listed)}")
        return listed


@register("Reverse")
class Reverse(MathLayer):
    """The bottom, backwards along `axis`."""

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        canonical_axis(self.spec.reverse_param.axis, bottoms[0])
        return [bottoms[0]]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,) = bottoms
        return [ops.flip(x, canonical_axis(self.spec.reverse_param.axis, x.shape))]


@register("Flip")
class Flip(MathLayer):
    """Each map mirrored left to right if `flip_width`, and top to bottom if `flip_height`."""

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [require_axes(bottoms[0], 4)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,), settings = bottoms, self.spec.flip_param
        x = ops.flip(x, 2) if settings.flip_height else x
        return [ops.flip(x, 3) if settings.flip_width else x]


@register("ShuffleChannel")
class ShuffleChannel(MathLayer):
    """Channel j G + i of the top is channel i C / G + j of the bottom, G being `group`."""

    keeps_positions = True
    works_in_place = False

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        x, groups = as_four_axes(bottoms[0]), self.spec.shuffle_channel_param.group
        require(groups, "group must be positive")
        if x[1] % groups:
            raise ShapeError(f"{x[1]} channels cannot be split into {groups} groups")
        return [x]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,), groups = bottoms, self.spec.shuffle_channel_param.group
        channels = as_four_axes(x.shape)[1]
        sources = np.arange(channels).reshape(groups, -1).T.ravel()
        return [ops.take(with_axes(ops, x, 4), ops.constant(sources), 1)]


@register("Reorg")
class Reorg(MathLayer):
    """Darknet's shuffle of (C, H, W) into (C s^2, H / s, W / s), or back with `reverse`. s is `stride`.

    It is not space-to-depth: each item is viewed as (C / s^2, H, s, W, s), and its axes are put in the
    order 2, 4, 0, 1, 3.
    """

    works_in_place = False

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.stride, self.reverse = spec.reorg_param.stride, spec.reorg_param.reverse
        require(self.stride, "it needs a positive stride")

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        items, channels, height, width = require_axes(bottoms[0], 4)
        s = self.stride
        if channels % s**2:
            raise ShapeError(f"stride {s} needs a multiple of {s**2} channels, but there are {channels}")
        if self.reverse:
            return [(items, channels // s**2, height * s, width * s)]
        if height % s or width % s:
            raise ShapeError(f"stride {s} does not divide a map of size {(height, width)}")
        return [(items, channels * s**2, height // s, width // s)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,), s = bottoms, self.stride
        width, item = x.shape[3], self.top_shapes(x.shape)[0][1:]
        if self.reverse:
            y = ops.transpose(ops.reshape(x, (KEEP, s, s, -1, width)), (0, 3, 1, 4, 2))
        else:
            y = ops.transpose(ops.reshape(x, (KEEP, -1, s, width, s)), (0, 2, 4, 1, 3))
        return [ops.reshape(y, (KEEP, *item))]


@register("Tiling")
class Tiling(MathLayer):
    """Depth to space, with t = `tile_dim`: y[c, i t + a, j t + b] = x[c t^2 + a t + b, i, j]."""

    works_in_place = False

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        items, channels, height, width = require_axes(bottoms[0], 4)
        t = self.spec.tiling_param.tile_dim
        require(t, "it needs a positive tile_dim")
        if channels % t**2:
            raise ShapeError(f"tile_dim {t} needs a multiple of {t**2} channels, but there are {channels}")
        return [(items, channels // t**2, height * t, width * t)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,), t = bottoms, self.spec.tiling_param.tile_dim
        tiles = ops.transpose(ops.reshape(x, (-1, t, t, *x.shape[2:])), (0, 3, 1, 4, 2))
        return [ops.reshape(tiles, (-1, *self.top_shapes(x.shape)[0][1:]))]


@register("Squeeze")
class Squeeze(Reshaping):
    """Drops each listed `axis`, or if none is listed, all of size 1. The top shares the bottom's memory."""

    def new_shape(self, x: Shape) -> NewShape:
        listed = {canonical_axis(axis, x) for axis in self.spec.squeeze_param.axis}
        if any(x[axis] != 1 for axis in listed):
            raise ShapeError(f"the axes {sorted(listed)} must have size 1, but the shape is {x}")
        gone = listed or {axis for axis, size in enumerate(x) if size == 1}
        first = min(gone, default=len(x))
        return [KEEP if axis < first else size for axis, size in enumerate(x) if axis not in gone]
