"""Layers that learn where to read their bottom."""

from math import prod

import numpy as np

from ...core.errors import ShapeError
from ...core.shapes import Shape
from ...ir.ops import KEEP, Ops, T
from ...ir.windows import Window
from ...proto.caffe_pb2 import LayerParameter
from ..base import Arity, MathLayer, given_fields, require
from ..convolution import Convolution
from ..registry import register
from .common import require_axes, settings_as
from .sampling import channel, edge_taps, sample_maps, within_map, zero_padded_taps

THETAS = [f"theta_{row}_{column}" for row in (1, 2) for column in (1, 2, 3)]


@register("DeformableConvolution")
class DeformableConvolution(Convolution):
    """Convolution whose taps are moved by the second bottom, and read bilinearly, or as 0 outside the map.

    For each of the `deformable_group` groups of channels and each tap, that bottom has a channel of row
    offsets and then one of column offsets, at the top's size.
    """

    arity = Arity(bottoms=2)

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = settings_as(spec.deformable_convolution_param, type(self.settings))
        self.groups = spec.deformable_convolution_param.deformable_group
        require(self.groups, "deformable_group must be positive")
        require(self.settings.axis == 1, "its axis must be 1")

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        x, offsets = bottoms
        (y,) = super().top_shapes(require_axes(x, 4))
        if x[1] % self.groups:
            raise ShapeError(f"{x[1]} channels cannot be split into {self.groups} deformable groups")
        if offsets != (needed := (x[0], 2 * self.groups * prod(self.geometry(x)[1].kernel), *y[2:])):
            raise ShapeError(f"a bottom of shape {x} needs offsets of shape {needed}, but is given {offsets}")
        return [y]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        x, offsets = bottoms
        _, channels, *size = x.shape
        _, window = self.geometry(x.shape)
        (height, width), count = offsets.shape[2:], prod(window.kernel)
        offsets = ops.reshape(offsets, (-1, count, 2, height * width))
        taps = np.indices(window.kernel).reshape(2, -1, 1)
        cells = np.indices((height, width)).reshape(2, 1, -1)
        axes = []
        for axis in range(2):
            plain = cells[axis] * window.stride[axis] - window.pad[axis] + taps[axis] * window.dilation[axis]
            moves = ops.reshape(ops.slice(offsets, 2, axis, axis + 1), (KEEP, KEEP, -1))
            places, length = ops.add(moves, ops.constant(plain)), ops.length(x, 2 + axis)
            axes.append(edge_taps(ops, places, length, within_map(ops, places, length)))
        # Each group of channels counts as an item, and each tap of a channel becomes a channel.
        read = sample_maps(ops, ops.reshape(x, (-1, channels // self.groups, *size)), *axes)
        columns = ops.reshape(read, (-1, channels * count, height, width))
        weights, *bias = params
        weights = ops.reshape(weights, (KEEP, -1, 1, 1))
        pointwise = Window.covering((1, 1))
        return [ops.conv(columns, weights, bias[0] if bias else None, pointwise, self.settings.group)]


@register("SpatialTransformer")
class SpatialTransformer(MathLayer):
    """An affine warp: y[i, j] is x at ((p + 1) H / 2, (q + 1) W / 2), read bilinearly with zeros around it.

    (p, q) is theta (2 i / `output_H` - 1, 2 j / `output_W` - 1, 1). The second bottom has, row by row, those
    of theta's six entries that `theta_1_1` to `theta_2_3` do not fix. x has no gradient without
    `to_compute_dU`.
    """

    arity = Arity(bottoms=2)
    works_in_place = False

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = settings = spec.st_param
        require(settings.transform_type == "affine", 'transform_type must be "affine"')
        require(settings.sampler_type == "bilinear", 'sampler_type must be "bilinear"')
        require(min(settings.output_H, settings.output_W) >= 0, "output_H and output_W must be positive")
        self.fixed = {name: value for name, value in given_fields(settings).items() if name in THETAS}
        self.free = [name for name in THETAS if name not in self.fixed]
        require(self.free, "it fixes every entry of theta, so its second bottom has nothing to give")

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        x, theta = require_axes(bottoms[0], 4), bottoms[1]
        if theta[:1] != x[:1] or prod(theta[1:]) != len(self.free):
            raise ShapeError(
                f"it needs {len(self.free)} entries of theta for each of {x[0]} items, not {theta}"
            )
        return [(*x[:2], self.settings.output_H or x[2], self.settings.output_W or x[3])]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        x, theta = bottoms
        size = self.top_shapes(x.shape, theta.shape)[0][2:]
        # A product with a matrix of 0 and 1 puts the given entries of theta among the fixed ones.
        places = ops.constant([[name == free for free in self.free] for name in THETAS])
        fixed = ops.constant([self.fixed.get(name, 0) for name in THETAS])
        theta = ops.reshape(ops.linear(ops.reshape(theta, (KEEP, -1)), places, fixed), (-1, 3))
        grid = [*(2 * np.indices(size).reshape(2, -1) / np.reshape(size, (2, 1)) - 1), np.ones(prod(size))]
        points = ops.reshape(ops.linear(theta, ops.constant(grid), None, True), (-1, 2, *size))
        taps = []
        for axis in range(2):
            length = ops.length(x, 2 + axis)
            half = ops.scale(length, 0.5)
            taps.append(
                zero_padded_taps(ops, ops.add(ops.mul(channel(ops, points, axis), half), half), length)
            )
        return [sample_maps(ops, x if self.settings.to_compute_dU else ops.detach(x), *taps)]
