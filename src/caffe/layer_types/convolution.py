"""Convolution and its transpose, over any number of axes."""

from dataclasses import replace
from math import prod
from operator import add

import numpy as np

from ..core.errors import ShapeError
from ..core.shapes import Shape, canonical_axis
from ..ir.ops import KEEP, Ops, T
from ..ir.windows import Window
from ..proto.caffe_pb2 import FillerParameter, LayerParameter
from .arithmetic import require_equal
from .base import Arity, MathLayer, require
from .registry import register
from .traits import Pass, Reads
from .windows import gather_or_zero, has_margins, margins, padded_size, patches, per_axis, tap_positions

POINT = Window.covering((1,))


class Sliding(MathLayer):
    """The base of the layers that slide a convolution's window over their bottom.

    `axis` holds the channels. The axes before it are all batch axes, and those after it are spatial.
    """

    works_in_place = False

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = spec.convolution_param
        self._windows: dict[int, Window] = {}

    def geometry(self, x: Shape) -> tuple[int, Window]:
        """Returns the channel axis and the window, for a bottom of this shape."""
        axis = canonical_axis(self.settings.axis, x)
        if (axes := len(x) - axis - 1) not in self._windows:
            kernel, stride, pad, dilation = (
                per_axis(self.settings, name, axes, default)
                for name, default in [("kernel", None), ("stride", 1), ("pad", 0), ("dilation", 1)]
            )
            pad = (0,) * axes if has_margins(self.settings) else pad
            self._windows[axes] = Window(kernel, stride, pad, dilation)
        return axis, self._windows[axes]

    def overhang(self, window: Window, size: Shape) -> Shape:
        """How far the kernel may reach beyond the map, on each axis.

        Caffe's division rounds towards zero, so a kernel that is too large by less than its stride fits once.
        """
        axes = zip(size, window.extent, window.stride, window.pad, strict=True)
        excesses = ((extent - length - 2 * pad, stride) for length, extent, stride, pad in axes)
        return tuple(excess if 0 < excess < stride else 0 for excess, stride in excesses)

    def margins(self, window: Window, size: Shape) -> tuple[Shape, Shape]:
        """The zeros that go before and after the map, beyond the window's own padding."""
        none = (0,) * len(size)
        before, after = margins(self.settings, window, size) if has_margins(self.settings) else (none, none)
        return before, tuple(map(add, after, self.overhang(window, padded_size(size, before, after))))

    def output_size(self, window: Window, size: Shape) -> Shape:
        return window.output_size(padded_size(size, *self.margins(window, size)))

    def slide(self, ops: Ops[T], x: T, params: list[T], window: Window) -> T:
        """The top, for a bottom with one batch axis."""
        raise NotImplementedError

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        shape = bottoms[0].shape
        axis, window = self.geometry(shape)
        before, after = self.margins(window, shape[axis + 1 :])
        if before == after:
            window = replace(window, pad=tuple(map(add, window.pad, before)))
        else:
            bottoms = [ops.pad(x, before, after) for x in bottoms]
            shape = bottoms[0].shape
        if axis == 1:
            return [self.slide(ops, x, params, window) for x in bottoms]
        tops = [self.slide(ops, ops.reshape(x, (-1, *shape[axis:])), params, window) for x in bottoms]
        return [ops.reshape(y, (*shape[:axis], *y.shape[1:])) for y in tops]


@register("Im2col")
class Im2col(Sliding):
    """Each window of a convolution, laid out along the channels."""

    gives_every_gradient = True

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        (x,) = bottoms
        axis, window = self.geometry(x)
        return [(*x[:axis], x[axis] * prod(window.kernel), *self.output_size(window, x[axis + 1 :]))]

    def slide(self, ops: Ops[T], x: T, params: list[T], window: Window) -> T:
        return ops.reshape(patches(ops, x, window), (KEEP, -1, *window.output_size(x.shape[2:])))


@register("Convolution")
class Convolution(Sliding):
    """y = W * x + b, in `group` independent groups. Several bottoms share the one filter.

    `hole` is another name for `dilation`. `pad_t`, `pad_b`, `pad_l` and `pad_r` pad each side, in place of
    `pad`. `pad_type: 1` and `tf_pad` pad as TensorFlow does: for SAME the size is H / stride, rounded up, and
    the smaller half of the padding comes first.
    """

    backward_reads = Reads.BOTTOM
    wrong_in_place = Pass.FORWARD
    arity = Arity(bottoms=(1, None), tops=(1, None), paired=True)

    def channels(self, inputs: int) -> tuple[int, int]:
        """The number of outputs and of groups."""
        outputs, groups = self.settings.num_output, self.settings.group
        require(outputs and groups, "num_output and group must be positive")
        if inputs % groups or outputs % groups:
            raise ShapeError(f"{inputs} channels and {outputs} outputs cannot be split into {groups} groups")
        return outputs, groups

    def filter_channels(self, inputs: int) -> Shape:
        outputs, groups = self.channels(inputs)
        return outputs, inputs // groups

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        require_equal(bottoms)
        x = bottoms[0]
        axis, window = self.geometry(x)
        y = *x[:axis], self.channels(x[axis])[0], *self.output_size(window, x[axis + 1 :])
        return [y] * len(bottoms)

    def param_shapes(self, *bottoms: Shape) -> list[Shape]:
        axis, window = self.geometry(bottoms[0])
        inputs = bottoms[0][axis]
        shapes = [self.filter_channels(inputs) + window.kernel, self.channels(inputs)[:1]]
        return shapes[: 1 + self.settings.bias_term]

    def param_fillers(self) -> list[FillerParameter]:
        return [self.settings.weight_filler, self.settings.bias_filler]

    def slide(self, ops: Ops[T], x: T, params: list[T], window: Window) -> T:
        weights, bias = params[0], params[1] if self.settings.bias_term else None
        groups = self.channels(x.shape[1])[1]
        if 1 <= len(window.kernel) <= 3:
            return self.directly(ops, x, weights, bias, window, groups)
        y = self.as_product(ops, x, weights, window, groups)
        y = ops.reshape(y, (KEEP, KEEP, *self.output_size(window, x.shape[2:])))
        return y if bias is None else ops.affine(y, None, bias, 1)

    def directly(self, ops: Ops[T], x: T, weights: T, bias: T | None, window: Window, groups: int) -> T:
        return ops.conv(x, weights, bias, window, groups)

    def as_product(self, ops: Ops[T], x: T, weights: T, window: Window, groups: int) -> T:
        """The convolution as a matrix product, [N, outputs, cells]. Backends convolve only 1 to 3 axes."""
        columns = ops.reshape(patches(ops, x, window), (KEEP, x.shape[1] * prod(window.kernel), -1))
        return ops.conv(columns, ops.reshape(weights, (KEEP, -1, 1)), None, POINT, groups)


@register("Deconvolution")
class Deconvolution(Convolution):
    """The transpose of Convolution: each input cell adds its filter to the output."""

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        settings = self.settings
        require(not (settings.pad_type or settings.HasField("tf_pad")), "it takes no pad_type and no tf_pad")
        self.cut = (settings.pad_t, settings.pad_b), (settings.pad_l, settings.pad_r)

    def margins(self, window: Window, size: Shape) -> tuple[Shape, Shape]:
        return ((0,) * len(size),) * 2

    def output_size(self, window: Window, size: Shape) -> Shape:
        whole = window.transposed_size(size)
        if not has_margins(self.settings):
            return whole
        left = tuple(n - a - b for n, a, b in zip(whole, *margins(self.settings, window, size), strict=True))
        if any(length < 1 for length in left):
            raise ShapeError(f"its padding leaves nothing of an input of size {size}")
        return left

    def slide(self, ops: Ops[T], x: T, params: list[T], window: Window) -> T:
        y = super().slide(ops, x, params, window)
        for axis, (before, after) in enumerate(self.cut, 2):
            y = ops.slice(y, axis, before, -after or None) if before or after else y
        return y

    def filter_channels(self, inputs: int) -> Shape:
        outputs, groups = self.channels(inputs)
        return inputs, outputs // groups

    def directly(self, ops: Ops[T], x: T, weights: T, bias: T | None, window: Window, groups: int) -> T:
        return ops.deconv(x, weights, bias, window, groups)

    def as_product(self, ops: Ops[T], x: T, weights: T, window: Window, groups: int) -> T:
        cells, size = ops.reshape(x, (KEEP, KEEP, -1)), window.transposed_size(x.shape[2:])
        columns = ops.deconv(cells, ops.reshape(weights, (KEEP, -1, 1)), None, POINT, groups)
        # Each tap of each input cell lands on one output cell. The inverse of that is a gather.
        targets = tap_positions(window, size)
        sources = np.full((len(targets), prod(size) + 1), targets.size)
        np.put_along_axis(sources, targets, np.arange(targets.size).reshape(targets.shape), axis=1)
        landed = gather_or_zero(ops, ops.reshape(columns, (KEEP, -1, targets.size)), sources[:, :-1])
        return ops.sum(landed, (2,))
